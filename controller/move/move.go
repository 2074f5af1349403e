// Package move evicts pods that opted in, so that their owners make them again on better nodes.
// libscore chooses the moves, and the scheduler keeps the room.
package move

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	batchlisters "k8s.io/client-go/listers/batch/v1"
	policylisters "k8s.io/client-go/listers/policy/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

const (
	ownerIndex = "owner"
	apiTimeout = 30 * time.Second
)

// Loop is a loop.Loop. All its work is done by one goroutine.
type Loop struct {
	*loop.Env
	enabled      bool
	movesPerHour int
	moveTime     time.Duration
	schedulers   []string

	pods    cache.Indexer
	jobs    batchlisters.JobLister
	budgets policylisters.PodDisruptionBudgetLister
	journal journalFile
	moves   []*move // Under way, in the order of the plan.
}

// AddFlags is part of loop.Loop.
func (l *Loop) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&l.enabled, "migrate", false, "Move the pods that opt in")
	flags.IntVar(&l.movesPerHour, "moves-per-hour", 60, "Evict at most `N` pods in any hour")
	flags.DurationVar(&l.moveTime, "move-time", 2*time.Minute, "How long a moving pod is taken to load both nodes")
	flags.StringSliceVar(&l.schedulers, "scheduler-name", []string{"sunward"}, "Move only the pods of Sunward's profiles, which have these `NAMES`")
}

// Configure is part of loop.Loop.
func (l *Loop) Configure() (bool, error) {
	if l.movesPerHour < 1 || l.movesPerHour > entriesMax {
		return false, fmt.Errorf("--moves-per-hour must be from 1 to %d", entriesMax)
	}
	if l.moveTime < 0 || l.moveTime > 24*time.Hour {
		return false, errors.New("--move-time must be from 0 to 24h")
	}
	return l.enabled, nil
}

// Prepare is part of loop.Loop.
func (l *Loop) Prepare(env *loop.Env) error {
	l.Env, l.pods = env, env.Informers.Core().V1().Pods().Informer().GetIndexer()
	l.jobs = env.Informers.Batch().V1().Jobs().Lister()
	l.budgets = env.Informers.Policy().V1().PodDisruptionBudgets().Lister()
	l.journal.client = env.Client.CoreV1().ConfigMaps(env.Namespace)
	return l.pods.AddIndexers(cache.Indexers{
		ownerIndex: func(pod any) ([]string, error) { return []string{string(ownerOf(pod.(*v1.Pod)))}, nil },
	})
}

// Run is part of loop.Loop. Moves that it leaves published expire by themselves.
func (l *Loop) Run(ctx context.Context) {
	var planned time.Time
	for {
		if health := l.Account.Health(); health.Connected && (health.TookOver || l.DryRun) &&
			l.Clock.Since(planned) >= l.wallTime(libscore.MoveInterval) {
			planned = l.Clock.Now()
			l.try(ctx, l.plan)
		}
		l.advance(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(l.wallTime(5*time.Second), 25*time.Millisecond), 500*time.Millisecond)):
		}
	}
}

func (l *Loop) try(ctx context.Context, step func(context.Context) error) bool {
	limited, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	err := step(limited)
	if err != nil && ctx.Err() == nil {
		klog.ErrorS(err, "Sunward has trouble moving pods")
	}
	return err == nil
}

func (l *Loop) wallTime(simulated time.Duration) time.Duration {
	return l.Account.Cluster().WallTime(simulated)
}

// siblings are the live pods of a pod's owner.
func (l *Loop) siblings(pod *v1.Pod) (pods []*v1.Pod) {
	if owner := ownerOf(pod); owner != "" {
		objects, _ := l.pods.ByIndex(ownerIndex, string(owner)) // The index exists.
		for _, object := range objects {
			pods = append(pods, object.(*v1.Pod))
		}
	}
	return pods
}

func (l *Loop) familyOf(pod *v1.Pod) (f family) {
	for _, sibling := range l.siblings(pod) {
		f.add(sibling)
	}
	return f
}

func (l *Loop) obstacleTo(pod *v1.Pod, f family) obstacle {
	around := circumstances{schedulers: l.schedulers, family: f, packs: l.Account.Wishes(pod).Packs}
	if name := describe.Job(pod); name != "" {
		around.job, _ = l.jobs.Jobs(pod.Namespace).Get(name)
	}
	around.budgets, _ = l.budgets.PodDisruptionBudgets(pod.Namespace).List(labels.Everything()) // It is in memory.
	return obstacleTo(pod, around)
}
