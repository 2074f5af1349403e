// Package sleep powers empty nodes off, and on again when they are needed. libscore chooses them.
// All that must last is on the Node. Each state is written before it is acted on, and only if the
// Node is unchanged since it was read:
//
//  1. draining, with the taint and the fence's label. A bind is tried, as a dry run, until the API
//     server refuses it. A taint alone would stop neither a bind that is under way, nor a pod that
//     tolerates everything or names its node.
//  2. After the drain wait, the node's pods are listed. Any but DaemonSet and mirror pods cancel
//     the sleep, as does a pending pod that could use the node.
//  3. asleep, and the driver is asked to power off.
//  4. The fence's label goes, once the driver says that the power is off.
//  5. waking, and the driver is asked to power on.
//  6. The state and the taint go, once the node is ready by a report newer than the power-off.
//
// A controller that is killed leaves the fence up, and the next repeats 1 and 2 before it sends anything.
package sleep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/power"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// Each may wait on a BMC that does not answer, so there are many.
const workers = 64

// Loop is a loop.Loop. Its planner starts drains and wakes, and its workers see them through.
type Loop struct {
	machine
	configFile   string
	awakeMin     int
	zoneInterval time.Duration

	queue  workqueue.TypedRateLimitingInterface[string]
	replan chan struct{}
	memos  sync.Map // By node name. The queue gives a node to one worker at a time.
	trials trials
	spares spares
}

func (m *machine) addFlags(flags *pflag.FlagSet, configFile *string) {
	flags.StringVar(configFile, "power-config", "", "Power nodes through the BMCs or webhooks in this `FILE`")
	flags.DurationVar(&m.shutdownTimeout, "shutdown-timeout", 5*time.Minute, "The longest that a machine can take to power off")
	flags.DurationVar(&m.wakeTimeout, "wake-timeout", 10*time.Minute, "Give up on a node that is not ready this long after it was woken")
}

func (m *machine) configure(configFile string) (err error) {
	if m.shutdownTimeout <= 0 || m.wakeTimeout <= 0 {
		return errors.New("--shutdown-timeout and --wake-timeout must be above 0")
	}
	if m.inventory, err = power.Load(configFile); err != nil {
		return fmt.Errorf("--power-config: %w", err)
	}
	return nil
}

// AddFlags is part of loop.Loop.
func (l *Loop) AddFlags(flags *pflag.FlagSet) {
	l.addFlags(flags, &l.configFile)
	flags.IntVar(&l.awakeMin, "min-awake", 2, "Of the nodes that may sleep, keep `N` awake")
	flags.DurationVar(&l.zoneInterval, "sleep-interval", libscore.SleepInterval, "In each zone, put one node to sleep in this time; 0 for no limit")
	flags.DurationVar(&l.drainWait, "drain-wait", 45*time.Second, "Wait this long for binds in flight before checking that a node is empty; the API server ends a bind after 34s")
	flags.BoolVar(&l.requireFence, "require-fence", true, "Power a node off only while the API server refuses pods for it; if false, only a taint and --drain-wait keep them away")
}

// Configure is part of loop.Loop.
func (l *Loop) Configure() (bool, error) {
	if l.awakeMin < 0 || l.drainWait < 0 || l.zoneInterval < 0 {
		return false, errors.New("--min-awake, --sleep-interval and --drain-wait must be 0 or more")
	}
	if l.configFile == "" {
		return false, nil
	}
	return true, l.configure(l.configFile)
}

// Prepare is part of loop.Loop.
func (l *Loop) Prepare(env *loop.Env) error {
	core := env.Informers.Core().V1()
	l.Env, l.occupant = env, l.findOccupant
	l.replan, l.spares.byPod = make(chan struct{}, 1), map[types.UID]spare{}
	l.queue = workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](100*time.Millisecond, 30*time.Second))
	_, nodesErr := core.Nodes().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(node any) { l.queue.Add(node.(*v1.Node).Name) },
		UpdateFunc: func(old, node any) {
			l.queue.Add(node.(*v1.Node).Name)
			if stateOf(old.(*v1.Node)) != stateOf(node.(*v1.Node)) {
				l.askForPlan()
			}
		},
		DeleteFunc: l.onNodeDeleted,
	})
	_, podsErr := core.Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    l.onPod,
		UpdateFunc: func(_, pod any) { l.onPod(pod) },
	})
	return errors.Join(nodesErr, podsErr)
}

func (l *Loop) onNodeDeleted(object any) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	if node, ok := object.(*v1.Node); ok {
		l.memos.Delete(node.Name)
		if state := stateOf(node); state == asleep || state == waking {
			faults.WithLabelValues("deleted").Inc()
			klog.ErrorS(nil, "A sleeping node was deleted, so Sunward cannot wake its machine", "node", node.Name)
		}
	}
}

func (l *Loop) onPod(object any) {
	pod := object.(*v1.Pod)
	if node := l.Node(cmp.Or(pod.Spec.NodeName, pod.Status.NominatedNodeName)); node != nil && stateOf(node) != awake {
		l.queue.Add(node.Name)
	}
	if describe.LacksNode(pod) {
		l.askForPlan()
	}
}

func (l *Loop) askForPlan() {
	select {
	case l.replan <- struct{}{}:
	default:
	}
}

func (l *Loop) findOccupant(node *v1.Node) *v1.Pod {
	if pods := l.PodsOn(node.Name); len(pods) > 0 {
		return pods[0]
	}
	for _, pod := range l.PodsOn("") {
		// A scheduler names its choice there while it binds volumes, which can take minutes.
		if pod.Status.NominatedNodeName == node.Name {
			return pod
		}
		// Better to stop a drain than to wake a node.
		if describe.LacksNode(pod) && stateOf(node) == draining && !l.trials.refused(node.Name, pod.UID) &&
			describe.NodeRules(klog.Background(), pod)(node) && l.Covers(node, l.Needs(pod)) &&
			l.spares.take(pod.UID, node.Name, l.Clock.Now()) {
			return pod
		}
	}
	return nil
}

// Run is part of loop.Loop. It leaves sleeping nodes as they are, for the next leader.
func (l *Loop) Run(ctx context.Context) {
	var running sync.WaitGroup
	if !l.DryRun {
		for range workers {
			running.Go(func() {
				for l.work(ctx) {
				}
			})
		}
	}
	running.Go(func() { wait.UntilWithContext(ctx, l.reloadInventory, 30*time.Second) })
	newPlanner(l).run(ctx)
	l.queue.ShutDown()
	running.Wait()
}

func (l *Loop) reloadInventory(context.Context) {
	if err := l.inventory.Reload(); err != nil {
		faults.WithLabelValues("driver").Inc()
		klog.ErrorS(err, "Sunward goes on with the earlier --power-config")
	}
}

func (l *Loop) work(ctx context.Context) bool {
	name, closed := l.queue.Get()
	if closed || ctx.Err() != nil {
		return false
	}
	defer l.queue.Done(name)
	node := l.Node(name)
	if node == nil {
		l.queue.Forget(name)
		return true
	}
	kept, _ := l.memos.LoadOrStore(name, new(memo))
	again, err := l.advance(ctx, node, kept.(*memo))
	switch {
	case err == nil:
		l.queue.Forget(name)
		if again > 0 {
			l.queue.AddAfter(name, again)
		}
	case ctx.Err() == nil:
		if !apierrors.IsConflict(err) {
			klog.ErrorS(err, "Sunward will try again to power a node", "node", name, "state", stateOf(node))
		}
		l.queue.AddRateLimited(name)
	}
	return true
}
