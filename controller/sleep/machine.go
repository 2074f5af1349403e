package sleep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/power"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// A node that could not be put to sleep, or that someone switched on, is left alone this long.
const respite = time.Hour

// machine takes a node from draining to asleep, and from waking to awake. Each step is written on
// the node before it is carried out, so whoever comes next can go on from there.
type machine struct {
	*loop.Env
	limits
	inventory *power.Inventory
	// occupant gives a pod that is on a node or about to be, by the cache. Nil never powers off.
	occupant func(*v1.Node) *v1.Pod
}

type limits struct {
	drainWait, shutdownTimeout, wakeTimeout time.Duration
	requireFence                            bool
}

// memo spares repeats and waits. Losing it is safe.
type memo struct {
	fencedAt, poweredOnAt time.Time
	poweredOff            bool
}

// advance takes one step, and says when to come back if the node does not change; 0 for never.
func (m *machine) advance(ctx context.Context, node *v1.Node, memo *memo) (time.Duration, error) {
	if !isFenced(node) {
		memo.fencedAt, memo.poweredOff = time.Time{}, false
	}
	switch state := stateOf(node); {
	case state == awake:
		return m.rest(ctx, node)
	case state == draining:
		return m.drain(ctx, node, memo)
	case isFenced(node):
		return m.shutDown(ctx, node, memo)
	case state == waking:
		return m.boot(ctx, node, memo)
	default:
		memo.poweredOnAt = time.Time{}
		return 0, m.watchOver(ctx, node)
	}
}

func (m *machine) giveRespite(node *v1.Node) {
	if until := m.Clock.Now().Add(respite); until.After(timeOf(node, describe.AwakeUntilKey)) {
		stamp(describe.AwakeUntilKey, until)(node)
	}
}

// pollAfter asks less often the longer something has taken.
func (m *machine) pollAfter(since time.Time) time.Duration {
	return min(max(m.Clock.Since(since)/4, 50*time.Millisecond), 10*time.Second)
}

func (m *machine) rest(ctx context.Context, node *v1.Node) (_ time.Duration, err error) {
	if _, marked := node.Annotations[addedKey]; marked { // Someone has removed its state by hand.
		_, err = change(ctx, m.Client, node, m.enter(waking))
	} else if _, found := node.Annotations[describe.AwakeUntilKey]; found {
		if left := timeOf(node, describe.AwakeUntilKey).Sub(m.Clock.Now()); left > 0 {
			return left, nil
		}
		_, err = change(ctx, m.Client, node, drop(describe.AwakeUntilKey))
	}
	return 0, err
}

// needFor says why a node must be on whatever libscore plans, or nothing.
func (m *machine) needFor(node *v1.Node) string {
	if m.occupant == nil || !describe.Node(node).MaySleep {
		return "it may no longer sleep"
	}
	if pod := m.occupant(node); pod != nil {
		return fmt.Sprintf("pod %s/%s needs it", pod.Namespace, pod.Name)
	}
	return ""
}

func (m *machine) drain(ctx context.Context, node *v1.Node, memo *memo) (time.Duration, error) {
	if need := m.needFor(node); need != "" {
		return 0, m.stayAwake(ctx, node, need)
	}
	if !isFenced(node) || node.Spec.Unschedulable || !isUp(node) {
		return 0, m.stayAwake(ctx, node, "it was changed or stopped being ready")
	}
	since := timeOf(node, describe.PowerSinceKey)
	switch err := m.proveEmpty(ctx, node, memo); {
	case errors.Is(err, errSettling):
		return max(m.drainWait-m.Clock.Since(memo.fencedAt), time.Millisecond), nil
	case errors.As(err, new(occupiedError)):
		return 0, m.stayAwake(ctx, node, err.Error())
	case err != nil && m.Clock.Since(since) > m.shutdownTimeout:
		return 0, m.refuse(ctx, node, "fence", err)
	case errors.Is(err, errNoFence):
		return m.pollAfter(since), nil // The API server's own cache may be behind.
	case err != nil:
		return 0, err
	}

	// A driver that does not work now would not wake it either. And a machine that is off while its
	// node is ready is some other node's.
	driver, state, err := m.read(ctx, node)
	if err == nil && state != power.On {
		err = fmt.Errorf("its driver says %q of a node that is ready; does --power-config name the right machine?", state)
	}
	if err != nil {
		return 0, m.refuse(ctx, node, "driver", err)
	}
	return 0, m.powerOff(ctx, node, driver, memo, m.enter(asleep))
}

func (m *machine) stayAwake(ctx context.Context, node *v1.Node, why string) error {
	_, err := change(ctx, m.Client, node, m.reopen)
	if err == nil {
		transitions.WithLabelValues("cancelled").Inc()
		m.Say(node, "SleepCancelled", "It stays awake: %s.", why)
	}
	return err
}

func (m *machine) refuse(ctx context.Context, node *v1.Node, kind string, cause error) error {
	_, err := change(ctx, m.Client, node, m.reopen, m.giveRespite)
	if err == nil {
		faults.WithLabelValues(kind).Inc()
		m.Warn(node, "CannotSleep", "It stays awake for an hour: %v", cause)
	}
	return err
}

func (m *machine) read(ctx context.Context, node *v1.Node) (power.Driver, power.State, error) {
	driver, err := m.inventory.Driver(node.Name)
	if err != nil {
		return nil, "", err
	}
	state, err := driver.State(ctx)
	return driver, state, err
}

func (m *machine) powerOff(ctx context.Context, node *v1.Node, driver power.Driver, memo *memo, edits ...edit) error {
	// The deadline comes first, so that a process that stalls after the write sends nothing late.
	ctx, cancel := context.WithTimeout(ctx, min(2*power.RequestTimeout, m.shutdownTimeout))
	defer cancel()
	if _, err := change(ctx, m.Client, node, append(edits, stamp(powerOffAtKey, m.Clock.Now()))...); err != nil {
		return err
	}
	if err := driver.Set(ctx, power.Off); err != nil {
		faults.WithLabelValues("driver").Inc()
		return err
	}
	memo.poweredOff = true
	return nil
}

// shutDown sees a power-off through, even if the node is wanted again: a machine that has been told
// to shut down stays Ready for a while, and would take pods down with it.
func (m *machine) shutDown(ctx context.Context, node *v1.Node, memo *memo) (time.Duration, error) {
	requested := timeOf(node, powerOffAtKey)
	driver, state, err := m.read(ctx, node)
	if err == nil && state == power.Off {
		if _, err = change(ctx, m.Client, node, unfence, noteLastReport); err == nil {
			transitions.WithLabelValues(asleep).Inc()
			m.Say(node, "Asleep", "It is powered off.")
		}
		return 0, err
	}
	if m.Clock.Since(requested) > m.shutdownTimeout {
		cause := cmp.Or(err, errors.New("it is still on"))
		edits := []edit{unfence, m.enter(waking), m.giveRespite}
		if state != power.On { // It may be going down, and Ready only by an old report.
			edits = append(edits, noteLastReport)
		}
		_, err = change(ctx, m.Client, node, edits...)
		if err == nil {
			faults.WithLabelValues("shutdown").Inc()
			m.Warn(node, "CannotSleep", "It was not seen to power off in %v, and stays awake for an hour: %v", m.shutdownTimeout, cause)
		}
		return 0, err
	}

	// The request may have failed, or its sender may have died before sending it.
	if err == nil && state == power.On && !memo.poweredOff && m.occupant != nil &&
		m.Clock.Since(timeOf(node, describe.PowerSinceKey)) < m.shutdownTimeout && m.proveEmpty(ctx, node, memo) == nil {
		err = m.powerOff(ctx, node, driver, memo)
	}
	return m.pollAfter(requested), err
}

// watchOver wakes a sleeping node for reasons that are not libscore's.
func (m *machine) watchOver(ctx context.Context, node *v1.Node) error {
	if isUp(node) {
		return m.wake(ctx, node, "something else has switched it on", m.giveRespite)
	}
	if need := m.needFor(node); need != "" {
		return m.wake(ctx, node, need)
	}
	return nil
}

func (m *machine) wake(ctx context.Context, node *v1.Node, why string, edits ...edit) error {
	_, err := change(ctx, m.Client, node, append(edits, m.enter(waking))...)
	if err == nil {
		transitions.WithLabelValues(waking).Inc()
		m.Say(node, "Waking", "It is being woken: %s.", why)
	}
	return err
}

func (m *machine) boot(ctx context.Context, node *v1.Node, memo *memo) (time.Duration, error) {
	since := timeOf(node, describe.PowerSinceKey)
	if isUp(node) {
		_, err := change(ctx, m.Client, node, m.reopen)
		if err == nil {
			memo.poweredOnAt = time.Time{}
			transitions.WithLabelValues("awake").Inc()
			wakeSeconds.Observe(m.Clock.Since(since).Seconds())
			m.Say(node, "Awake", "It is ready after %v.", m.Clock.Since(since).Round(100*time.Millisecond))
		}
		return 0, err
	}
	// The mark closes it, so libscore wakes another. It is still tried, and welcome if it comes.
	_, failed := node.Annotations[describe.WakeFailedKey]
	step := libscore.NextWakeStep(since, memo.poweredOnAt, m.Clock.Now(), m.wakeTimeout, failed)
	if step.GiveUp {
		_, err := change(ctx, m.Client, node, stamp(describe.WakeFailedKey, m.Clock.Now()))
		if err == nil {
			faults.WithLabelValues("wake").Inc()
			m.Warn(node, "WakeFailed", "It is not ready after %v. Another node takes its place.", m.wakeTimeout)
		}
		return 0, err
	}

	if step.PowerOn {
		driver, state, err := m.read(ctx, node)
		if err == nil && state == power.Off {
			err = driver.Set(ctx, power.On)
		}
		if err != nil {
			faults.WithLabelValues("driver").Inc()
			return 0, err
		}
		memo.poweredOnAt = m.Clock.Now()
	}
	return step.Wait, nil
}
