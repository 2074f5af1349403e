package live

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/tests/live/rig"
)

const (
	pausable = "sunward.dev/pausable=true"
	given    = describe.JobStateKey + "={}"
)

// The grid turns every six seconds, so a busy machine that misses a spell gets the next.
func TestJobsFollowTheGridThroughEveryFault(t *testing.T) {
	takesLong(t)
	w := newJobWorld(t)
	machines := withMachines(w.world)
	w.patchNode("home-1", `{"metadata": {"labels": {"sunward.dev/sleep": null}}}`)
	w.flags = []string{"--power-config", machines.powerConfig, "--min-awake=0", "--drain-wait=100ms"}
	var err error
	w.scenario, err = w.WriteCleanSpells(w.sites, 1200, everyOtherTwoHours()...)
	w.must(err)
	w.startServe()
	w.awaitMetric(w.scheduler, "fresh_sites", 1)
	w.restartController()
	w.installOwnerAPIs() // JobSet's, after the controller has started.

	// Half of their time is clean, so these must run at twice their size to pause in the rest.
	scaling := terms("sunward.dev/duration=200h", "sunward.dev/max-delay=60h", pausable, "sunward.dev/max-scale=2")
	w.ageJournal()
	w.startJob("gang", scaling, sized(2, 2), on("home-1"), func(job *batchv1.Job) { job.Spec.Template.Annotations = terms(movable) })
	w.startJob("fixed", scaling, sized(2, 2), on("home-2"), func(job *batchv1.Job) {
		job.Spec.CompletionMode, job.Annotations = nil, terms("sunward.dev/duration=200h", "sunward.dev/max-delay=400h", pausable, "sunward.dev/max-scale=2")
	})
	w.startJob("queue", scaling, sized(2, 4), on("home-1"), func(job *batchv1.Job) {
		job.Annotations = terms("sunward.dev/duration=100h", "sunward.dev/max-delay=60h", pausable, "sunward.dev/max-scale=4")
	})
	w.startJob("brief", terms(dayLong, "sunward.dev/duration=30m"), on("home-1"), func(job *batchv1.Job) {
		job.Spec.Template.Annotations = terms("kwok.sunward.dev/run-for=1s")
	})
	w.must(w.controller.AwaitLog(w.ctx, "jobsets.jobset"))
	w.post("/apis/jobset.x-k8s.io/v1alpha2/namespaces/"+w.namespace+"/jobsets", `{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet,
 metadata: {name: set, annotations: {sunward.dev/duration: 200h, sunward.dev/max-delay: 400h, sunward.dev/pausable: "true"}},
 spec: {replicatedJobs: [{name: ranks, replicas: 2, template: {spec: {template: {spec: {containers: [{name: work}]}}}}}]}}`)
	w.expectJob("jobsets/set", "taken", func(s jobState) bool { return s.Taken })

	w.restartController()
	w.awaitJob("gang", "twice its size", runsAt(2, 4, 4))
	w.awaitControllerMetrics(w.controller, `sunward_controller_unmovable_pods{reason="whole_job"} 4`)
	w.awaitJob("queue", "as wide as it has completions", runsAt(2, 4, 4))
	w.awaitJob("fixed", "running at its own size", runsAt(1, 2, 2))
	w.awaitJob("jobsets/set", "resumed", func(s jobState) bool { return !s.Suspend })
	brief := w.awaitJob("brief", "started", isReleased("best_start", false))
	if at := time.Unix(int64(brief.Progress.AskedS), 0).Sub(rig.ScenarioStart); at%(4*time.Hour) < 2*time.Hour {
		t.Errorf("the job that only waits began after %v, when the grid is dirty", at)
	}

	w.restartController()
	w.awaitJob("gang", "paused at its own size", func(s jobState) bool { return isPaused(s) && s.Parallelism == 2 && s.Completions == 2 })
	w.awaitJob("queue", "paused with all its completions", func(s jobState) bool { return isPaused(s) && s.Parallelism == 2 && s.Completions == 4 })
	w.awaitJob("jobsets/set", "paused", func(s jobState) bool { return s.Suspend })
	before := w.awaitJob("fixed", "paused", isPaused)
	machines.awaitPower(isAsleep, "home-2")

	w.restartController()
	after := w.awaitJob("fixed", "resumed", func(s jobState) bool { return runsAt(1, 2, 2)(s) && s.Progress.Stretches > before.Progress.Stretches })
	if before.Progress.DoneS <= 0 || after.Progress.DoneS < before.Progress.DoneS {
		t.Errorf("its work went from %g s to %g s", before.Progress.DoneS, after.Progress.DoneS)
	}
	w.checkThatRoomIsGivenBack()
	w.awaitJob("gang", "twice its size again", runsAt(2, 4, 4))
	w.patchJob("gang", `{"spec": {"suspend": true}}`)
	w.awaitJob("gang", "its user's, at its own size", func(s jobState) bool { return isReleased("user_suspended", true)(s) && s.Completions == 2 })
	w.expectText("the jobs in Redis", w.redisText("HVALS", "sunward:v1:jobs"), `"fixed"`, `"JobSet"`)

	// The plan outlasts serve and Redis.
	w.awaitJob("fixed", "paused", isPaused)
	w.serve.Kill()
	w.awaitJob("fixed", "resumed without serve", runsAt(1, 2, 2))
	w.redis.Kill()
	w.controller.Kill()
	w.startJob("meanwhile", terms("sunward.dev/max-delay=1m"))
	w.expectJob("meanwhile", "left to run while no controller does", isAlone)
	w.startJob("overdue", terms("sunward.dev/max-delay=1s", given), suspended)
	w.restartController()
	for _, name := range []string{"overdue", "queue", "fixed", "jobsets/set"} {
		w.awaitJob(name, "running without Redis", func(s jobState) bool { return !s.Suspend })
	}
	w.expectJob("meanwhile", "left alone", isAlone)
	w.expectJob("gang", "still its user's", isReleased("user_suspended", true))
}

// The other pod may come only as the gang pauses anyway, and then another is sent.
func (w *jobWorld) checkThatRoomIsGivenBack() {
	for try := range 5 {
		w.awaitJob("gang", "twice its size", runsAt(2, 4, 4))
		w.startJob(fmt.Sprint("crowded-", try), nil, on("home-1"), func(job *batchv1.Job) {
			job.Spec.Template.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: v1.LabelHostname}},
			}}
		})
		if !w.awaitJob("gang", "at its own size", func(s jobState) bool { return s.Parallelism == 2 }).Suspend {
			return
		}
	}
	w.t.Error("the gang kept its larger size while a pod found no room on its node")
}

func on(node string) func(*batchv1.Job) {
	return func(job *batchv1.Job) {
		job.Spec.Template.Spec.NodeSelector = map[string]string{v1.LabelHostname: node}
	}
}

func (w *world) redisText(words ...string) string {
	w.t.Helper()
	text, err := w.Redis(w.ctx, words...)
	w.must(err)
	return text
}

// At this speed a job has soon run long enough to be paused, and the clean spell never comes.
const minutesPass = 60

func TestJobsStayTheirUsers(t *testing.T) {
	takesLong(t)
	w := newJobWorld(t)
	t.Cleanup(w.restoreChart)
	defer w.scheduler.Kill() // Before it loses its rights.
	w.startClock(minutesPass)
	w.startJob("early", terms(dayLong, hourLong, pausable), placedByHand)
	w.startJob("early-whole", terms(dayLong, hourLong), placedByHand)
	w.expectJob("early", "left to run while no controller does", isAlone)
	w.awaitJob("early", "running", func(jobState) bool { return serves(w.get(w.awaitPodOf("early"))) })
	w.restartController()

	w.checkWhoIsTaken()
	w.awaitJob("early", "paused", isPaused)
	w.checkThatUsersWin()
	w.expectJob("early-whole", "left alone, since it cannot pause", isAlone)
	w.checkWaysOut()
}

func placedByHand(job *batchv1.Job) { job.Spec.Template.Spec.NodeName = "home-1" }

func (w *jobWorld) checkWhoIsTaken() {
	cronJob, err := w.Client.BatchV1().CronJobs(w.namespace).Create(w.ctx, &batchv1.CronJob{
		ObjectMeta: metav1.ObjectMeta{Name: "yearly", Annotations: terms(dayLong, hourLong)},
		Spec: batchv1.CronJobSpec{Schedule: "0 0 29 2 *", Suspend: ptr.To(true),
			JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: v1.PodTemplateSpec{Spec: w.batchPod("").Spec}}}},
	}, metav1.CreateOptions{})
	w.must(err)
	anyScheduler := func(job *batchv1.Job) { job.Spec.Template.Spec.SchedulerName = "" }
	w.startJob("by-template", nil, anyScheduler, func(job *batchv1.Job) { job.Spec.Template.Annotations = terms(dayLong, hourLong) })
	w.startJob("by-cronjob", nil, anyScheduler, func(job *batchv1.Job) {
		job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))}
	})
	urgent := new(v1.Pod)
	w.priority(2000)(urgent)
	for name, edit := range map[string]func(*batchv1.Job){
		"plain":     func(job *batchv1.Job) { job.Annotations = nil },
		"malformed": func(job *batchv1.Job) { job.Annotations["sunward.dev/pausable"] = "yes" },
		"hook":      func(job *batchv1.Job) { job.Annotations["helm.sh/hook"] = "pre-install" },
		"queued":    func(job *batchv1.Job) { job.Labels = terms("kueue.x-k8s.io/queue-name=main") },
		"foreign":   func(job *batchv1.Job) { job.Spec.ManagedBy = ptr.To("example.com/other") },
	} {
		w.startJob(name, terms(dayLong, hourLong), edit)
		w.expectJob(name, "left to run", isAlone)
	}
	w.expectText("the warning", w.events("malformed", "JobNotPlanned")[0].Note, "sunward.dev/pausable", "runs at once")
	w.expectText("the hook's event", w.events("hook", "JobNotPlanned")[0].Note, "it is a hook")
	w.startJob("urgent", terms(dayLong, hourLong), func(job *batchv1.Job) { job.Spec.Template.Spec.PriorityClassName = urgent.Spec.PriorityClassName })
	w.startJob("hurried", terms(dayLong, hourLong), func(job *batchv1.Job) { job.Spec.ActiveDeadlineSeconds = ptr.To[int64](3600 / minutesPass) })
	for _, name := range []string{"urgent", "hurried"} {
		w.awaitJob(name, "running", func(s jobState) bool { return !s.Suspend })
	}

	w.optIn(w.namespace)
	setDelay := func(value string) {
		_, err = w.Client.CoreV1().Namespaces().Patch(w.ctx, w.namespace, types.MergePatchType,
			fmt.Appendf(nil, `{"metadata": {"annotations": {"sunward.dev/max-delay": %s}}}`, value), metav1.PatchOptions{})
		w.must(err)
	}
	setDelay(`"24h"`)
	for _, name := range []string{"by-template", "by-cronjob"} {
		w.events(name, "JobWaits")
	}
	w.startJob("by-namespace", nil, anyScheduler)
	w.events("by-namespace", "JobWaits")
	setDelay("null")
	w.awaitJob("by-namespace", "let go with the namespace's delay", isReleased("withdrawn", false))
}

func (w *jobWorld) checkThatUsersWin() {
	w.startJob("users", terms(dayLong, hourLong, pausable), suspended)
	for _, name := range []string{"resumed", "declared", "pruned", "resized", "original"} {
		w.startWaiting(name, sized(2, 2))
	}
	w.patchJob("resumed", `{"spec": {"suspend": false}}`)
	w.patchJob("pruned", `{"metadata": {"annotations": {"sunward.dev/job-state": null}}}`)
	w.patchJob("resized", `{"spec": {"parallelism": 3, "completions": 3}}`)
	jobs := w.Client.BatchV1().Jobs(w.namespace)
	_, err := jobs.Patch(w.ctx, "declared", types.ApplyPatchType, []byte(`{apiVersion: batch/v1, kind: Job, spec: {suspend: true}}`),
		metav1.PatchOptions{FieldManager: "git"})
	w.must(err)
	original, err := jobs.Get(w.ctx, "original", metav1.GetOptions{})
	w.must(err)
	w.startJob("copy", original.Annotations, sized(2, 2), suspended)

	w.awaitJob("resumed", "its user's", isReleased("user_resumed", false))
	w.awaitJob("declared", "its user's", isReleased("user_suspended", true))
	w.awaitJob("pruned", "known again", func(s jobState) bool { return s.Taken && s.Suspend })
	w.events("resized", "JobResized")
	w.events("copy", "JobWaits")
	w.awaitControllerMetrics(w.controller, `sunward_controller_job_releases_total{reason="user_resumed"} 1`, `sunward_controller_jobs{state="paused"} 1`)
}

func (w *jobWorld) checkWaysOut() {
	expectFreed := func(how string, names ...string) {
		w.t.Helper()
		for _, name := range names {
			w.awaitJob(name, "let go by the "+how, func(s jobState) bool { return isReleased(how, false)(s) && s.Parallelism <= 2 })
		}
		w.expectJob("users", "suspended", func(s jobState) bool { return s.Suspend && !s.Taken })
		w.expectJob("declared", "suspended", isReleased("user_suspended", true))
	}
	w.setReleaseAll(`"true"`)
	expectFreed("switch", "early", "original", "copy", "by-cronjob")
	w.expectJob("resized", "at its new size", func(s jobState) bool { return s.Parallelism == 3 })
	w.awaitWebhook(false)
	w.setReleaseAll("null")
	w.awaitWebhook(true)

	standby, err := w.StartStandby(w.ctx)
	w.own(standby.Process, err)
	w.awaitWebhook(true)
	w.startWaiting("commanded")
	standby.Kill()
	w.controller.Kill()
	leave := func(name string) []string {
		w.startJob(name+"-waiting", terms(dayLong, hourLong, given), suspended)
		w.startScaled(name + "-scaled")
		return []string{name + "-waiting", name + "-scaled"}
	}
	names := leave("command")
	said, err := w.ControllerCommand(w.ctx, "resume")
	w.must(err)
	w.expectText("the command's answer", said, "Job "+w.namespace+"/commanded runs", "has let go: 3.")
	expectFreed("command", append(names, "commanded")...)

	names = leave("flag")
	w.controller = w.runController("--dry-run")
	w.startJob("rehearsed", terms(dayLong, hourLong))
	w.expectText("the dry run's event", w.events("rehearsed", "WouldPlan")[0].Note, "runs at once")
	w.events(names[0], "JobNotChanged")
	w.expectJob("rehearsed", "left to run", isAlone)
	w.controller.Kill()
	w.controller = w.runController("--jobs=false", "--job-webhook-listen=", "--job-webhook-cert-dir=")
	expectFreed("command", names...)
	w.controller.Kill()

	names = leave("off")
	logs, err := w.helmWithHooks([]string{"upgrade", "sunward", "../../manifests/chart", "--reuse-values",
		"--set=controller.jobs.enabled=false", "--disable-openapi-validation"}, "")
	w.must(err)
	w.expectText("the hook's log", logs, "has let go: 2.")
	expectFreed("command", names...)

	w.scheduler.Kill()
	// Jobs that name Sunward's scheduler then make it refuse, as they should.
	names = leave("uninstall")
	logs, _ = w.uninstall(rig.WebhookPowerConfig("http://"+w.controller.Address), "--wait=0s")
	w.expectText("the uninstall's log", logs, "/uninstall-waiting runs")
	expectFreed("command", names...)
}
