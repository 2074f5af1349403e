package sleep

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

const (
	planInterval = 20 * time.Second // Simulated.
	// A burst of pods gets one plan.
	planPauseMin = 25 * time.Millisecond
	// If the cache does not catch up with a write, nodes are still woken after this long.
	cachePatience = 5 * time.Second
	// The fence costs each bind a check for every node behind it.
	fencedMax      = 64
	dryRunInterval = 10 * time.Minute
)

// planner asks libscore what to do, and takes the first step of it.
type planner struct {
	*Loop
	written   map[string]string // The resource version that a node had before the last round's write.
	writtenAt time.Time
	began     time.Time
	suggested map[string]time.Time // By node, in a dry run.
}

func newPlanner(l *Loop) *planner {
	return &planner{Loop: l, began: l.Clock.Now(), written: map[string]string{}, suggested: map[string]time.Time{}}
}

func (p *planner) run(ctx context.Context) {
	for ctx.Err() == nil {
		began := p.Clock.Now()
		if err := p.round(ctx); err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Sunward could not carry out its plan for sleep")
		}
		// However large the cluster, planning takes no more than half of a core.
		pause := time.After(min(max(p.Clock.Since(began), planPauseMin), time.Second))
		select {
		case <-ctx.Done():
		case <-p.replan:
		case <-time.After(min(p.Account.Cluster().WallTime(planInterval), 5*time.Second)):
		}
		select {
		case <-ctx.Done():
		case <-pause:
		}
	}
}

// seesOwnWrites keeps a plan from waking a second node for one pod, or sleeping below the minimum.
func (p *planner) seesOwnWrites() bool {
	maps.DeleteFunc(p.written, func(name, before string) bool {
		node := p.Node(name)
		if node == nil {
			return true
		}
		known, _ := p.Account.Node(name)
		now := describe.Node(node)
		return node.ResourceVersion != before && known.State == now.State && known.Closed == now.Closed && known.MaySleep == now.MaySleep
	})
	return len(p.written) == 0
}

func (p *planner) round(ctx context.Context) error {
	current := p.seesOwnWrites()
	if !current && p.Clock.Since(p.writtenAt) < cachePatience {
		p.askForPlan()
		return nil
	}
	table, nodes, now := p.Account.Nodes(), p.Nodes(), p.Clock.Now()
	p.trials.note(nodes, p.PodsOn(""), p.Account.AwaitsDevices, now)
	fenced := survey(nodes)
	steps, err := p.Account.Cluster().PlanSleep(libscore.SleepRequest{
		Policy: p.Policy, Now: now, AwakeMin: p.awakeMin, Waiting: p.waitingPods(table, nodes),
		WatchedSince: p.began, ZoneInterval: p.zoneInterval,
	}, len(nodes))
	if err != nil {
		return err
	}

	// Without Redis the controller knows of no holds, so it only wakes.
	maySleep := current && p.Account.Health().Connected
	var writes errgroup.Group
	writes.SetLimit(16)
	written := make([]*v1.Node, len(steps))
	for i, step := range steps {
		node := p.Node(table.Name(step.Node))
		if node == nil || step.Sleep && (!maySleep || fenced >= fencedMax) {
			continue
		}
		if p.DryRun {
			p.suggest(node, step)
			continue
		}
		if step.Sleep {
			fenced++
		}
		writes.Go(func() error {
			err := p.begin(ctx, node, step)
			if err == nil {
				written[i] = node
			} else if apierrors.IsConflict(err) || errors.Is(err, errOutdated) {
				p.askForPlan()
				return nil
			}
			return err
		})
	}
	err = writes.Wait()
	for _, node := range written {
		if node != nil {
			p.written[node.Name], p.writtenAt = node.ResourceVersion, p.Clock.Now()
		}
	}
	return err
}

var errOutdated = errors.New("the plan was made for another state of the node")

func (p *planner) begin(ctx context.Context, node *v1.Node, step libscore.PowerStep) error {
	switch state := stateOf(node); {
	case !step.Sleep && state == asleep:
		return p.wake(ctx, node, step.Reason)
	case !step.Sleep || state != awake || !describe.Node(node).MaySleep:
		return errOutdated
	}
	if _, err := p.inventory.Driver(node.Name); err != nil {
		return p.refuse(ctx, node, "driver", err)
	}
	_, err := change(ctx, p.Client, node, shut, remember(p.Account.DeviceNotes(node.Name)), p.enter(draining))
	if err == nil {
		transitions.WithLabelValues(draining).Inc()
		p.Say(node, "Draining", "It is going to sleep: %s.", step.Reason)
		if node.Spec.ProviderID != "" {
			p.Warn(node, "CloudManaged", "It has a provider ID. Make sure that no cloud controller or health check removes it while it is off.")
		}
	}
	return err
}

func (p *planner) suggest(node *v1.Node, step libscore.PowerStep) {
	maps.DeleteFunc(p.suggested, func(_ string, at time.Time) bool { return p.Clock.Since(at) > dryRunInterval })
	if _, said := p.suggested[node.Name]; said {
		return
	}
	p.suggested[node.Name] = p.Clock.Now()
	if !step.Sleep {
		p.Say(node, "WouldWake", "Dry run: it would be woken: %s.", step.Reason)
	} else if _, err := p.inventory.Driver(node.Name); err != nil {
		p.Warn(node, "CannotSleep", "Dry run: %v", err)
	} else {
		p.Say(node, "WouldSleep", "Dry run: it would go to sleep: %s.", step.Reason)
	}
}

// survey sets the gauges, and counts the nodes behind the fence.
func survey(nodes []*v1.Node) (fenced int) {
	counts := map[string]float64{}
	for _, node := range nodes {
		if isFenced(node) {
			fenced++
		}
		if _, failed := node.Annotations[describe.WakeFailedKey]; failed {
			counts["failed"]++
		} else if state := stateOf(node); state != awake || node.Labels[describe.SleepLabel] == "true" {
			counts[cmp.Or(state, "awake")]++
		}
	}
	for _, state := range []string{"awake", draining, asleep, waking, "failed"} {
		nodesByState.WithLabelValues(state).Set(counts[state])
	}
	return fenced
}
