package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	fast = 1800 // The clean spell comes after 20 s, and lasts 8 s.
	slow = 60   // It comes after the test has ended.
	// At the slow speed: an hour's run with its margin, a minute to start, and a wall second to bind.
	leadS = 3600*1.28 + 60 + slow
)

func TestAHeldPodRuns(t *testing.T) {
	inHoldWorlds(t, fast, map[string]func(*holdWorld){
		"in the clean spell, and teaches its group": runsInTheSpellAndTeaches,

		"though Redis is down":            bindsDespite(func(w *holdWorld) { w.redis.Kill() }, true),
		"though the forecast has run out": bindsDespite(func(w *holdWorld) { w.serve.Kill() }, true),
		"though the scheduler restarts":   bindsDespite((*holdWorld).restartScheduler, true),
		"though it restarts with no Redis": bindsDespite(func(w *holdWorld) {
			w.redis.Kill()
			w.restartScheduler()
		}, false),
	})
}

func runsInTheSpellAndTeaches(w *holdWorld) {
	t := w.t
	const group = "sunward.dev/group=nightly"
	w.create(
		w.batchPod("first", "sunward.dev/deadline=2024-06-02T00:00:00Z", hourLong, group, "kwok.sunward.dev/run-for=2s"),
		w.batchPod("plain"), w.batchPod("evicted", "sunward.dev/group=cut-short"))
	w.awaitHeld("first")
	w.awaitBound("plain", 1)
	w.awaitBound("evicted", 1)
	w.delete("evicted")
	w.expectText("the Held event", w.events("first", "Held")[0].Note, "Held until 2024-06-01", "a saving of")

	first := w.awaitExplanation("first", "booked", func(e rig.Explanation) bool { return e.Hold.Saved != nil })
	if first.StartS < simulatedS(rig.CleanFrom) || first.StartS >= simulatedS(rig.CleanUntil) {
		t.Errorf("it started %.1f h into the day", (first.StartS-simulatedS(0))/3600)
	}
	cleanS := min(first.EndS, simulatedS(rig.CleanUntil)) - first.StartS
	w.expectNear("the saving in grams", first.Hold.Saved.CarbonG,
		rig.CoreW*cleanS/3600*(rig.DirtyGPerKWh-rig.CleanGPerKWh)/1000, 0.01)
	w.expectText("the Released event", w.events("first", "Released")[0].Note, "best start")

	w.serve.Stop()
	w.redis.Kill()
	w.startRedis()
	w.startServe()
	w.restartScheduler()
	const farOff = "sunward.dev/deadline=2024-06-30T00:00:00Z"
	w.create(w.batchPod("second", farOff, group), w.batchPod("unknown", farOff, "sunward.dev/group=cut-short"))
	w.expectText("the event of an evicted pod's successor", w.events("unknown", "Released")[0].Note, "run time is unknown")
	w.awaitBound("unknown", 1)
	w.annotate("second", "sunward.dev/deadline", "null")
	if note := w.events("second", "Released")[0].Note; strings.Contains(note, "run time is unknown") {
		t.Error("the group's history was lost:", note)
	}
	w.await(func() error {
		second, err := w.Explanation(w.ctx, w.scenario, w.namespace+"/second")
		if ranS := first.EndS - first.StartS; err == nil && math.Abs(second.Decision.ExpectedRunS-ranS) > 1 {
			err = fmt.Errorf("after a run of %.0f s, %.0f s are expected", ranS, second.Decision.ExpectedRunS)
		}
		return err
	})
}

// bindsDespite expects the pod by its latest start, and if the plan can survive not before the spell.
func bindsDespite(fail func(*holdWorld), planSurvives bool) func(*holdWorld) {
	return func(w *holdWorld) {
		w.create(w.batchPod("held", "sunward.dev/max-delay=47h", hourLong))
		hold := w.awaitHeld("held")
		fail(w)
		w.awaitBound("held", 1)
		boundS := w.clock.SimulatedS(time.Now())
		if boundS > hold.LatestStartS {
			w.t.Errorf("it bound %.0f s after its latest start", boundS-hold.LatestStartS)
		}
		if boundS < simulatedS(rig.CleanFrom) && planSurvives {
			w.t.Errorf("it bound %.0f s before the clean spell", simulatedS(rig.CleanFrom)-boundS)
		}
	}
}

func TestTheSwitchLetsAllHeldPodsGo(t *testing.T) {
	w := newHoldWorld(t, slow)
	w.create(w.batchPod("held-1", dayLong), w.batchPod("held-2", dayLong))
	w.awaitMetric(w.scheduler, "held_pods", 2)
	w.awaitMetric(w.scheduler, "overdue_pods", 0)
	metrics, err := w.scheduler.Get(w.ctx, "/metrics")
	w.must(err)
	if gated, _ := rig.Metric(metrics, `scheduler_pending_pods{queue="gated"}`); gated != 0 {
		t.Errorf("%g pods with hours to wait are in the queue, where each bind walks over them", gated)
	}

	turn := func(value string) {
		patch := fmt.Appendf(nil, `{"data": {"releaseAll": %s}}`, value)
		_, err := w.Client.CoreV1().ConfigMaps(rig.Namespace).Patch(context.Background(), "sunward-switch", types.MergePatchType, patch, metav1.PatchOptions{})
		w.must(err)
	}
	t.Cleanup(func() { turn("null") })
	turn(`"true"`)
	w.awaitBound("held", 2)
	w.expectText("the Released event", w.events("held-1", "Released")[0].Note, "switch releaseAll")
	w.create(w.batchPod("meanwhile", dayLong))
	w.awaitBound("meanwhile", 1)
	w.awaitMetric(w.scheduler, `releases_total{reason="switch"}`, 3)
	w.awaitMetric(w.scheduler, "held_pods", 0)
	w.awaitMetric(w.scheduler, "release_all", 1)

	turn(`"false"`)
	w.awaitMetric(w.scheduler, "release_all", 0)
	w.create(w.batchPod("afterwards", dayLong))
	w.awaitHeld("afterwards")
}

func TestAnnotationsDecideWhoWaits(t *testing.T) {
	w := newHoldWorld(t, slow)
	_, err := w.Client.CoreV1().Namespaces().Patch(w.ctx, w.namespace, types.MergePatchType,
		[]byte(`{"metadata": {"annotations": {"sunward.dev/max-delay": "30h"}}}`), metav1.PatchOptions{})
	w.must(err)
	w.restartScheduler() // Nothing else tells when it has seen the namespace's annotation.
	picky := w.batchPod("picky", dayLong)
	picky.Spec.NodeSelector = map[string]string{v1.LabelHostname: "home-2"}
	w.create(w.batchPod("freed", dayLong), w.batchPod("changed", dayLong), w.batchPod("deleted", dayLong), picky,
		w.batchPod("malformed", "sunward.dev/max-delay=soon"), w.batchPod("opted-out", "sunward.dev/max-delay=0"))
	w.awaitHeldCount(4)
	w.create(w.batchPod("inherits"), w.pod("service"))
	w.awaitHeld("inherits")
	for _, name := range []string{"service", "malformed", "opted-out"} {
		w.awaitBound(name, 1)
	}
	w.expectText("the warning", w.events("malformed", "InvalidAnnotation")[0].Note, `"soon" is not a duration`)
	if node := w.awaitHeld("picky").Planned.Node; node != "home-2" {
		t.Errorf("a pod that selects home-2 is planned on %q", node)
	}

	w.annotate("freed", "sunward.dev/max-delay", "null")
	w.awaitBound("freed", 1)
	w.delete("deleted")
	w.awaitHeldCount(3)

	before := w.awaitHeld("changed")
	w.annotate("changed", "sunward.dev/max-delay", `"20h"`)
	after := w.awaitExplanation("changed", "planned again", func(e rig.Explanation) bool { return e.Hold.LatestStartS < before.LatestStartS })
	w.expectNear("the new latest start", after.Hold.LatestStartS, before.LatestStartS-4*3600, 1)
	w.await(func() error {
		if count := len(w.events("changed", "Held")); count != 2 {
			return fmt.Errorf("two plans gave %d events", count)
		}
		return nil
	})
}

func TestAStandbyTellsNothingOfAHeldPod(t *testing.T) {
	w := newHoldWorld(t, slow)
	standby := w.launchScheduler()
	w.must(standby.Await(w.ctx, func() error {
		_, err := standby.Get(w.ctx, "/readyz")
		return err
	}))
	w.create(w.batchPod("held", dayLong))
	w.awaitHeld("held")
	w.annotate("held", "sunward.dev/max-delay", "null")
	w.events("held", "Scheduled")
	if held, released := w.events("held", "Held"), w.events("held", "Released"); len(held) != 1 || len(released) != 1 {
		t.Errorf("got %d Held and %d Released events", len(held), len(released))
	}
}

func TestOwnersLimitTheWait(t *testing.T) {
	w := newHoldWorld(t, slow)
	jobs, cronJobs := w.Client.BatchV1().Jobs(w.namespace), w.Client.BatchV1().CronJobs(w.namespace)
	t.Cleanup(func() {
		ctx, all := context.Background(), metav1.ListOptions{}
		withPods := metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)}
		w.must(errors.Join(jobs.DeleteCollection(ctx, withPods, all), cronJobs.DeleteCollection(ctx, withPods, all)))
	})
	job := func(name string, activeDeadlineS *int64) *batchv1.Job {
		pod := w.batchPod("", dayLong, hourLong)
		return &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: batchv1.JobSpec{
			ActiveDeadlineSeconds: activeDeadlineS,
			Template:              v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: pod.Annotations}, Spec: pod.Spec},
		}}
	}

	nextRun := time.Now().Add(15 * time.Minute).Truncate(time.Minute)
	inKolkata := nextRun.In(time.FixedZone("", 5*3600+1800))
	cronJob, err := cronJobs.Create(w.ctx, &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: "daily"}, Spec: batchv1.CronJobSpec{
		Schedule:    fmt.Sprintf("%d %d * * *", inKolkata.Minute(), inKolkata.Hour()),
		TimeZone:    ptr.To("Asia/Kolkata"),
		JobTemplate: batchv1.JobTemplateSpec{Spec: job("", nil).Spec},
	}}, metav1.CreateOptions{})
	w.must(err)
	run := job("daily-29000000", nil)
	run.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))}
	created := time.Now()
	w.must(rig.Create(w.ctx, jobs.Create, run, job("roomy", ptr.To[int64](900)), job("tight", ptr.To[int64](120))))

	w.awaitBound("tight", 1)
	w.expectNear("the CronJob's latest start", w.awaitHeld(w.awaitPodOf(run.Name)).LatestStartS, w.clock.SimulatedS(nextRun)-leadS, 1)
	// The Job started between its creation, in whole seconds, and now.
	latestS := w.awaitHeld(w.awaitPodOf("roomy")).LatestStartS
	fromS, toS := w.clock.SimulatedS(created.Add(899*time.Second))-leadS, w.clock.SimulatedS(time.Now().Add(900*time.Second))-leadS
	w.expectNear("the Job's latest start", latestS, (fromS+toS)/2, (toS-fromS)/2+1)

	step := func(name, label string) *rig.Hold {
		pod := w.batchPod(name, dayLong)
		pod.Labels = map[string]string{label: "flow"}
		w.create(pod)
		return w.awaitHeld(name)
	}
	const argo, tekton = "workflows.argoproj.io/workflow", "tekton.dev/pipelineRun"
	firstOfArgo, firstOfTekton := step("argo-1", argo), step("tekton-1", tekton)
	second := time.Now().Unix()
	w.restartScheduler()
	time.Sleep(time.Until(time.Unix(second+1, 0))) // Kubernetes records whole seconds, and the later steps' must differ.
	w.expectNear("a later Argo step's latest start", step("argo-2", argo).LatestStartS, firstOfArgo.LatestStartS, 1)
	w.expectNear("a later Tekton step's latest start", step("tekton-2", tekton).LatestStartS, firstOfTekton.LatestStartS, 1)
}
