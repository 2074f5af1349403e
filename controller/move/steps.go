package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

const (
	// A move that has not begun by then is given up. It covers a wake, and waiting for a budget.
	lifetime        = 30 * time.Minute // Simulated.
	lifetimeWallMin = 20 * time.Second
	// The room is kept so much longer, for the owner to make the next pod, beside the grace period.
	replacementTime = 10 * time.Minute // Simulated.
	retryInterval   = 2 * time.Second
	journalMemory   = 24 * time.Hour // Simulated. No cool-down is longer.
)

// A move is published in Redis, which wakes its target. Once the scheduler has acknowledged that it keeps
// the room, and the target is awake, the pod and the room are checked again. The move is then entered in
// the journal and the pod is evicted. It is withdrawn when the owner's next pod is bound.
type move struct {
	libscore.Move
	pod              *v1.Pod
	target           string
	expires, retryAt time.Time

	roomUntil time.Time   // Zero until it is published.
	earlier   []types.UID // The owner's pods at the first try to evict.
	evicted   bool
	waitsFor  string
}

func (m *move) String() string {
	return fmt.Sprintf("move from %s to %s: %s (saves %.3g for a cost of %.3g)", m.pod.Spec.NodeName, m.target, m.Reason, m.Saving, m.Cost)
}

func (m *move) await(what string) {
	if m.waitsFor != what {
		m.waitsFor = what
		klog.InfoS("A move waits", "for", what, "pod", klog.KObj(m.pod), "target", m.target)
	}
}

// advance runs one move of each owner at a time, since the scheduler knows a next pod only by that.
func (l *Loop) advance(ctx context.Context) {
	busy := map[types.UID]bool{}
	l.moves = slices.DeleteFunc(l.moves, func(m *move) bool {
		owner, over := ownerOf(m.pod), false
		if ctx.Err() == nil && !busy[owner] && l.Clock.Now().After(m.retryAt) {
			ok := l.try(ctx, func(ctx context.Context) (err error) {
				over, err = l.step(ctx, m)
				return err
			})
			if !ok {
				m.retryAt = l.Clock.Now().Add(retryInterval)
			}
		}
		busy[owner] = busy[owner] || !over
		return over
	})
}

func (l *Loop) step(ctx context.Context, m *move) (over bool, _ error) {
	siblings := l.siblings(m.pod)
	i := slices.IndexFunc(siblings, func(pod *v1.Pod) bool { return pod.UID == m.pod.UID })
	leaving := i < 0 || siblings[i].DeletionTimestamp != nil
	// An eviction can take effect although its answer was lost.
	if m.evicted = m.evicted || leaving && m.earlier != nil; m.evicted {
		return l.awaitReplacement(m, siblings)
	}
	if leaving {
		return l.giveUp(m, "the pod has ended")
	}
	m.pod = siblings[i]
	if l.Clock.Now().After(m.expires) {
		return l.giveUp(m, "it waited too long for "+cmp.Or(m.waitsFor, "its turn"))
	}
	found := l.obstacleTo(m.pod, l.familyOf(m.pod))
	if found != none && !found.passes() || !l.Account.Wishes(m.pod).Movable {
		return l.giveUp(m, "the pod may no longer be moved")
	}
	target := l.Node(m.target)
	if target == nil || describe.Node(target).Closed || !describe.NodeRules(klog.Background(), m.pod)(target) {
		return l.giveUp(m, "the target no longer takes it")
	}

	store := l.Account.Store()
	if m.roomUntil.IsZero() {
		grace := time.Duration(ptr.Deref(m.pod.Spec.TerminationGracePeriodSeconds, 0)) * time.Second
		until := m.expires.Add(max(l.wallTime(replacementTime), lifetimeWallMin) + grace)
		if err := store.PutMove(l.Account.Wishes(m.pod).Pod, m.target, until); err != nil {
			return false, err
		}
		m.roomUntil = until
	}
	switch {
	case store.MoveState(string(m.pod.UID)) != libscore.MoveAcknowledged:
		m.await("the scheduler")
	case target.Annotations[describe.PowerStateKey] != "" || l.Account.AwaitsDevices(m.target):
		m.await("the target to wake")
	case found != none:
		m.await("its disruption budget, or its owner's other pods")
	case !l.Covers(target, l.Needs(append(l.AllPodsOn(m.target), m.pod)...)):
		return l.giveUp(m, "the target has no room left")
	default:
		return l.evict(ctx, m, siblings)
	}
	return false, nil
}

func (l *Loop) evict(ctx context.Context, m *move, siblings []*v1.Pod) (over bool, _ error) {
	m.waitsFor = "the API server to accept its eviction"
	if err := l.journal.load(ctx); err != nil {
		return false, err
	}
	now := l.Clock.Now()
	l.journal.add(m.pod, now, now.Add(-l.wallTime(journalMemory)))
	if err := l.journal.save(ctx); err != nil {
		return false, err
	}
	if m.earlier == nil {
		if err := errors.Join(l.settle(ctx, m.pod.Spec.NodeName, m.Settled), l.settle(ctx, m.target, m.Settled)); err != nil {
			return false, err
		}
	}
	if l.Account.Store().MoveState(string(m.pod.UID)) != libscore.MoveAcknowledged {
		return false, nil
	}
	m.earlier = nil
	for _, pod := range siblings {
		m.earlier = append(m.earlier, pod.UID)
	}

	// Left to itself, client-go would wait out a budget's Retry-After and try again.
	err := l.Client.CoreV1().RESTClient().Post().MaxRetries(0).
		Namespace(m.pod.Namespace).Resource("pods").Name(m.pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: m.pod.Namespace, Name: m.pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &m.pod.UID}},
		}).Do(ctx).Error()
	switch {
	case err == nil:
		m.evicted = true
		evictions.WithLabelValues("accepted").Inc()
		l.Say(m.pod, "Moving", "It is evicted to %s.", m)
		return false, nil
	case apierrors.IsTooManyRequests(err):
		evictions.WithLabelValues("postponed").Inc()
		m.waitsFor, m.retryAt = "its disruption budget", l.Clock.Now().Add(retryInterval)
		return false, nil
	case apierrors.IsNotFound(err) || apierrors.IsConflict(err):
		return l.giveUp(m, "the pod has ended")
	}
	evictions.WithLabelValues("failed").Inc()
	return false, fmt.Errorf("evicting %s: %w", klog.KObj(m.pod), err)
}

// settle keeps libscore from moving pods off a node until a move's cost is recovered.
func (l *Loop) settle(ctx context.Context, name string, until time.Time) error {
	if node := l.Node(name); node == nil || !until.After(describe.Node(node).Settled) {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, describe.SettledUntilKey, until.UTC().Format(time.RFC3339Nano))
	_, err := l.Client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (l *Loop) awaitReplacement(m *move, siblings []*v1.Pod) (over bool, _ error) {
	i := slices.IndexFunc(siblings, func(pod *v1.Pod) bool { return pod.Spec.NodeName != "" && !slices.Contains(m.earlier, pod.UID) })
	switch {
	case i >= 0 && siblings[i].Spec.NodeName == m.target:
		l.Say(siblings[i], "Moved", "It replaces %s, which was on %s.", m.pod.Name, m.pod.Spec.NodeName)
		return l.finish(m, "arrived")
	case i >= 0:
		l.Warn(siblings[i], "MovedElsewhere", "It replaces %s, but was meant for %s.", m.pod.Name, m.target)
		return l.finish(m, "elsewhere")
	case l.Clock.Now().After(m.roomUntil):
		l.Warn(m.pod, "NotReplaced", "No new pod of its owner was bound in time. The room on %s is let go.", m.target)
		return l.finish(m, "not_replaced")
	}
	return false, nil
}

func (l *Loop) giveUp(m *move, why string) (over bool, _ error) {
	l.Say(m.pod, "MoveCancelled", "It does not move to %s: %s.", m.target, why)
	return l.finish(m, "cancelled")
}

func (l *Loop) finish(m *move, outcome string) (over bool, _ error) {
	moves.WithLabelValues(outcome).Inc()
	return true, l.Account.Store().RemoveMove(string(m.pod.UID))
}
