package live

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"sunward.dev/sunward/tests/live/rig"
)

const faultSpeed = 1200 // So a pod may wait for three to six seconds.

// faultWorld has two schedulers and serve, which find Redis through a sentinel, and a steady load.
type faultWorld struct {
	*world
	failover   *rig.Failover
	config     rig.Config
	schedulers [2]*rig.Scheduler
	clock      rig.Status
	load       *steadyLoad
}

func TestEachPartIsKilledUnderLoad(t *testing.T) {
	takesLong(t)
	// This puts it after the other tests, which must not meet a new API server.
	t.Parallel()
	w := newFaultWorld(t)
	w.awaitHeldPod()

	w.kill("the leading scheduler", func() { w.leader().Kill() })
	w.kill("serve", func() {
		w.serve.Kill()
		before := len(w.load.pods())
		w.keepUntil(func() error { return w.load.checkBound(before) }) // Held pods too.
		w.startServe()
	})
	w.kill("the Redis master", func() { w.must(w.failover.KillMaster(w.ctx)) })
	// A pod that starts and ends while no scheduler can watch is beyond any ledger.
	w.load.deleting.Store(false)
	apiKilled := time.Now()
	w.kill("the API server", func() { w.must(w.RestartAPIServer()) })
	w.load.deleting.Store(true)

	ledger := w.finish()
	w.expectEachPodBookedOnce(ledger, apiKilled)
	w.expectNoPodHeldTooLong(ledger)
}

func newFaultWorld(t *testing.T) *faultWorld {
	w := &faultWorld{world: newWorld(t, twoSites)}
	w.serve.Kill()
	w.redis.Kill()
	var err error
	w.failover, err = w.StartFailover(w.ctx)
	t.Cleanup(w.failover.Kill)
	w.must(err)
	w.scenario, err = w.WriteFallingCarbon(w.sites, faultSpeed)
	w.must(err)
	w.startServe()

	w.config, err = w.SchedulerConfig(w.ctx)
	w.must(err)
	redis, election := w.config.Args()["redis"].(rig.Object), w.config["leaderElection"].(rig.Object)
	redis["address"], redis["sentinelMaster"] = w.failover.Address, rig.SentinelMaster
	election["leaseDuration"], election["renewDeadline"], election["retryPeriod"] = "3s", "2500ms", "300ms"
	w.keepUntil(func() (err error) {
		if w.clock, err = w.Status(w.ctx); err == nil && w.clock.Clock.Speed != faultSpeed {
			err = errors.New("serve has published no clock")
		}
		return err
	})
	w.load = w.startLoad()
	return w
}

func (w *faultWorld) startServe() { w.serve = w.own(w.StartServeUnder(w.ctx, w.failover, w.scenario)) }

// keepUntil waits, and meanwhile replaces each scheduler that has exited, as its Deployment would.
func (w *faultWorld) keepUntil(check func() error) {
	w.t.Helper()
	w.await(func() error {
		for i, old := range w.schedulers {
			if old != nil && old.Running() {
				continue
			}
			scheduler, err := w.StartScheduler(w.config)
			if err != nil {
				return err
			}
			w.schedulers[i] = scheduler
			w.t.Cleanup(func() {
				scheduler.Kill()
				if log := scheduler.Log(); strings.Contains(log, "panic: ") || strings.Contains(log, "during cgo execution") {
					w.t.Error("a scheduler crashed:\n", log)
				}
			})
		}
		return check()
	})
}

// leader waits until the other scheduler could take over.
func (w *faultWorld) leader() (leader *rig.Scheduler) {
	w.keepUntil(func() error {
		for i, scheduler := range w.schedulers {
			if strings.Contains(scheduler.Log(), logLeads) {
				leader = scheduler
				_, err := w.schedulers[1-i].Get(w.ctx, "/readyz")
				return err
			}
		}
		return errors.New("no scheduler leads")
	})
	return leader
}

func (w *faultWorld) awaitHeldPod() {
	w.keepUntil(func() error {
		status, err := w.Status(w.ctx)
		if err == nil && status.Scheduler.HeldPods == 0 {
			err = errors.New("no pod is held")
		}
		return err
	})
}

// kill returns once a pod that came after the fault is in the ledger, so that every part works.
func (w *faultWorld) kill(part string, fault func()) {
	w.t.Helper()
	start := time.Now()
	fault()
	w.awaitProbe()
	w.t.Logf("%.1f s after %s was killed, a new pod was in the ledger", time.Since(start).Seconds(), part)
}

func (w *faultWorld) awaitProbe() {
	w.t.Helper()
	probe := w.load.add(0)
	w.keepUntil(func() error {
		ledger, err := w.PodLedger(w.ctx, w.scenario)
		if err == nil && !slices.ContainsFunc(ledger.Pods, func(pod rig.BookedPod) bool { return pod.Name == probe }) {
			err = fmt.Errorf("pod %s is not in the ledger", probe)
		}
		return err
	})
}

// finish waits until every pod has been bound, has ended and is booked.
func (w *faultWorld) finish() (ledger rig.PodLedger) {
	w.load.creating.Store(false)
	w.keepUntil(func() error { return w.load.checkBound(len(w.load.pods())) })
	w.load.add(0) // So that each hold has a plain pod after it.
	w.keepUntil(func() (err error) {
		if ledger, err = w.PodLedger(w.ctx, w.scenario); err != nil {
			return err
		}
		booked := map[string]bool{}
		for _, pod := range ledger.Pods {
			booked[pod.Name] = pod.EndS > 0 && pod.EndS <= ledger.BookedUntilS
		}
		for _, pod := range w.load.pods() {
			if !pod.deleted || !booked[pod.name] {
				return fmt.Errorf("%+v has not ended in the ledger", pod)
			}
		}
		return nil
	})
	return ledger
}

// A pod's energy may fall short only in a marked gap. A bind whose reply died with the API server is
// learned of late, and up to two wall seconds of that get no mark.
func (w *faultWorld) expectEachPodBookedOnce(ledger rig.PodLedger, apiKilled time.Time) {
	if got, want := len(ledger.Pods), len(w.load.pods()); got != want {
		w.t.Errorf("the ledger has %d pods, not %d", got, want)
	}
	const unmarkedWh = rig.CoreW * 2.0 * faultSpeed / 3600
	exact := 0
	for _, pod := range ledger.Pods {
		wantWh := rig.CoreW * (pod.EndS - pod.StartS) / 3600
		excused := pod.EndS > w.clock.SimulatedS(apiKilled) && wantWh-pod.EnergyWh < unmarkedWh+1e-3
		for _, gap := range ledger.Gaps {
			excused = excused || gap.FromS < pod.EndS && pod.StartS < gap.ToS
		}
		switch {
		case math.Abs(pod.EnergyWh-wantWh) < 1e-3:
			exact++
		case pod.EnergyWh > wantWh || !excused:
			w.t.Errorf("pod %s ran for %.3f Wh, and is booked with %.3f Wh", pod.Name, wantWh, pod.EnergyWh)
		}
	}
	w.t.Logf("%d pods are booked, %d of them with exactly their energy; gaps: %+v", len(ledger.Pods), exact, ledger.Gaps)
}

// Nothing is bound without a leader and an API server. So the yardstick for a release is the bind of
// the first plain pod that came after the latest start, which also allows for a slow machine.
func (w *faultWorld) expectNoPodHeldTooLong(ledger rig.PodLedger) {
	const slackS = 5 * faultSpeed
	startS := map[string]float64{}
	for _, pod := range ledger.Pods {
		startS[pod.Name] = pod.StartS
	}
	pods := w.load.pods()
	held, late, worstS := 0, 0, math.Inf(-1)
	for _, pod := range pods {
		if pod.maxDelay == 0 {
			continue
		}
		release, err := w.Release(w.ctx, w.scenario, w.namespace+"/"+pod.name)
		w.must(err)
		latestS := w.clock.SimulatedS(pod.created) + pod.maxDelay.Seconds()
		limitS, releasedS := latestS, startS[pod.name]
		if release != nil {
			held++
			releasedS = release.StartS
			if release.LatestStartS > latestS {
				w.t.Errorf("the latest start of pod %s has moved by %.0f s", pod.name, release.LatestStartS-latestS)
			}
		}
		if i := slices.IndexFunc(pods, func(plain loadPod) bool {
			return plain.maxDelay == 0 && w.clock.SimulatedS(plain.created) > latestS
		}); i >= 0 {
			limitS = startS[pods[i].name]
		}
		if startS[pod.name] > latestS {
			late++
		}
		if worstS = max(worstS, releasedS-limitS); release != nil && releasedS > limitS+slackS {
			w.t.Errorf("pod %s was held %.1f wall seconds too long", pod.name, (releasedS-limitS)/faultSpeed)
		}
	}
	if held == 0 {
		w.t.Error("the ledger has no hold")
	}
	w.t.Logf("%d pods were held and %d started late; the worst release was %+.2f wall seconds from its yardstick", held, late, worstS/faultSpeed)
}
