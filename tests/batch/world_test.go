// Package batch tests jobs among real neighbours: Kueue, Karpenter, JobSet and the stock scheduler. Each test has
// a control plane of its own. `make test-batch` runs them, and they log what they measure.
package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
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
	namespace = "team"
	speed     = 240 // An hour takes 15 seconds.
	gangPods  = 4
	// Every pod of a test's job has this label, with the job's name.
	jobLabel = "test/job"
)

// A job that `pauses` needs all of the first spell and most of the second. The last is there to be waited for in vain.
var (
	first, second = rig.Spell{From: 4 * time.Hour, Until: 7 * time.Hour}, rig.Spell{From: 14 * time.Hour, Until: 17 * time.Hour}
	last          = rig.Spell{From: 44 * time.Hour, Until: 47 * time.Hour}

	waits  = terms{"max-delay": "47h", "duration": "2h"}
	pauses = terms{"max-delay": "24h", "duration": "5h", "pausable": "true", "resume-time": "10m"}
)

var home = []rig.Site{{Name: "home", Nodes: 2}}

// terms are Sunward's annotations, without their prefix.
type terms map[string]string

func (t terms) with(changes terms) terms {
	changed := maps.Clone(t)
	maps.Copy(changed, changes)
	return changed
}

func (t terms) annotations() map[string]string {
	annotations := map[string]string{}
	for key, value := range t {
		annotations["sunward.dev/"+key] = value
	}
	return annotations
}

// world is a control plane with the chart. Its methods fail the test on any error.
type world struct {
	*rig.Rig
	t             *testing.T
	ctx           context.Context
	tools         string
	schedulerName string
	kueueConfig   string // More of it.
	scheduler     *rig.Scheduler
	controller    *rig.Controller
	scenario      rig.Scenario
	clock         rig.Status
	isSetUp       func()
}

// Setting up takes a core, and would starve the tests whose clocks run if several did at once.
var settingUp sync.Mutex

func chartValues(controller rig.Object) rig.Object {
	values := rig.ChartValues()
	values["controller"] = controller
	return values
}

// newWorld runs none of Sunward's programs yet. The variable names the folder of the control plane's.
func newWorld(t *testing.T, toolsVariable string, values rig.Object) *world {
	if os.Getenv("SUNWARD_OLD_TOOLS") == "" {
		t.Skip("run make test-batch")
	}
	t.Parallel()
	w := &world{t: t, ctx: t.Context(), tools: os.Getenv(toolsVariable), schedulerName: "sunward"}
	settingUp.Lock()
	w.isSetUp = sync.OnceFunc(settingUp.Unlock)
	t.Cleanup(w.isSetUp)
	w.up(values)
	return w
}

// up installs no chart if there are no values.
func (w *world) up(values rig.Object) {
	t := w.t
	var err error
	w.Rig, err = rig.UpWith(w.ctx, true, w.tools, values)
	w.must(err)
	t.Cleanup(func() {
		if t.Failed() {
			objects, _ := w.Kubectl(context.Background(), "get", "--namespace", namespace, "events,jobs,pods,nodes")
			_, _ = w.WriteFile("objects-*.txt", []byte(objects))
			t.Log("The logs and events are in", w.Dir)
		}
		w.must(w.Down(t.Failed()))
	})
	w.kubectl("create", "namespace", namespace)
}

func (w *world) addNodes(sites []rig.Site) {
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, rig.Nodes(sites)...))
}

// startSunward starts all but serve, which has the clock.
func (w *world) startSunward() {
	w.own(w.StartRedis(w.ctx))
	config, err := w.SchedulerConfig(w.ctx)
	w.must(err)
	w.scheduler, err = w.StartScheduler(config)
	w.must(err)
	w.ownWithRights(w.scheduler.Process)
	w.must(w.scheduler.AwaitLog(w.ctx, "Sunward leads"))
	w.startController()
}

func (w *world) startController(flags ...string) {
	var err error
	w.controller, err = w.StartController(w.ctx, flags...)
	w.must(err)
	w.ownWithRights(w.controller.Process)
	w.must(w.controller.AwaitLog(w.ctx, "controller leads"))
	w.must(w.controller.AwaitLog(w.ctx, "Sunward follows jobs"))
}

// startClock comes last, so that the first spell is still far off.
func (w *world) startClock(sites []rig.Site, spells ...rig.Spell) {
	var err error
	w.scenario, err = w.WriteCleanSpells(sites, speed, spells...)
	w.must(err)
	w.own(w.StartServe(w.ctx, w.scenario))
	w.clock, err = w.Status(w.ctx)
	w.must(err)
	w.isSetUp()
	w.awaitTime(10 * time.Minute) // The programs read Redis ten times a second.
}

func (w *world) must(err error)           { w.t.Helper(); rig.Must(w.t, err) }
func (w *world) await(check func() error) { w.t.Helper(); rig.MustAwait(w.ctx, w.t, check) }

func (w *world) own(p *rig.Process, err error) *rig.Process {
	w.t.Helper()
	return rig.Own(w.t, p, err)
}

// ownWithRights is for a program of the chart's, whose rights must be enough.
func (w *world) ownWithRights(process *rig.Process) {
	rig.OwnWithRights(w.t, process, "is incomplete", "trouble with a job")
}

func (w *world) kubectl(args ...string) string {
	w.t.Helper()
	text, err := w.Kubectl(w.ctx, args...)
	w.must(err)
	return text
}

// apply takes YAML, or an object. It outwaits a webhook or a definition that is not served yet.
func (w *world) apply(manifest any) {
	w.t.Helper()
	text, isText := manifest.(string)
	if !isText {
		content, err := json.Marshal(manifest)
		w.must(err)
		text = string(content)
	}
	file, err := w.WriteFile("manifest-*.yaml", []byte(text))
	w.must(err)
	w.await(func() error {
		_, err := w.Kubectl(w.ctx, "apply", "--server-side", "--force-conflicts", "--validate=false", "--filename", file)
		return err
	})
}

// get reads what lies at a path of the API.
func (w *world) get(path string, into any) error {
	body, err := w.Client.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(w.ctx)
	return errors.Join(err, json.Unmarshal(body, into))
}

// at gives the simulated time since the scenario's start.
func (w *world) at(wall time.Time) time.Duration {
	return time.Unix(int64(w.clock.SimulatedS(wall)), 0).Sub(rig.ScenarioStart).Round(time.Minute)
}

func (w *world) now() time.Duration { return w.at(time.Now()) }

// awaitTime makes the checks all the while.
func (w *world) awaitTime(simulated time.Duration, meanwhile ...func() error) {
	w.t.Helper()
	for ; w.now() < simulated; time.Sleep(500 * time.Millisecond) {
		for _, check := range meanwhile {
			// A check that was slow may have seen a later time.
			if err := check(); err != nil && w.now() < simulated {
				w.t.Fatalf("at %v: %v", w.now(), err)
			}
		}
	}
}

// gang makes an Indexed Job, whose pods request a core each.
func (w *world) gang(name string, pods int32, t terms) *batchv1.Job {
	spec := rig.Pod(namespace, name).Spec
	spec.SchedulerName, spec.RestartPolicy = w.schedulerName, v1.RestartPolicyNever
	return &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: t.annotations()},
		Spec: batchv1.JobSpec{
			Parallelism: &pods, Completions: &pods, CompletionMode: ptr.To(batchv1.IndexedCompletion),
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{jobLabel: name}}, Spec: spec},
		},
	}
}

func (w *world) submit(jobs ...*batchv1.Job) {
	w.t.Helper()
	w.must(rig.Create(w.ctx, w.Client.BatchV1().Jobs(namespace).Create, jobs...))
}

func (w *world) podsOf(job string) []v1.Pod {
	list, err := w.Client.CoreV1().Pods(namespace).List(w.ctx, metav1.ListOptions{LabelSelector: jobLabel + "=" + job})
	w.must(err)
	return list.Items
}

// has is a check that a job has so many pods, and that all of them run.
func (w *world) has(job string, want int) func() error {
	return func() error {
		pods, running := w.podsOf(job), 0
		for _, pod := range pods {
			if pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil {
				running++
			}
		}
		if len(pods) != want || running != want {
			return fmt.Errorf("%s has %d pods, of which %d run, and should have %d", job, len(pods), running, want)
		}
		return nil
	}
}

// awaitRun expects all pods of a job to be made within a spell, and to run before its end.
func (w *world) awaitRun(job string, pods int, within rig.Spell) {
	w.t.Helper()
	w.await(w.has(job, pods))
	from, until := last.Until, time.Duration(0)
	for _, pod := range w.podsOf(job) {
		// Kubernetes rounds down to a second.
		from, until = min(from, w.at(pod.CreationTimestamp.Add(time.Second))), max(until, w.at(pod.Status.StartTime.Time))
	}
	if w.t.Logf("%s runs from %v, for a window from %v", job, until, within.From); from < within.From || until >= within.Until {
		w.t.Errorf("the pods of %s began from %v to %v, which is not within %v", job, from, until, within)
	}
}

// awaitPause expects a job to stop as the first spell ends.
func (w *world) awaitPause(job string) {
	w.t.Helper()
	w.await(w.has(job, 0))
	if w.t.Logf("%s has no pods by %v", job, w.now()); w.now() < first.Until-time.Hour || w.now() > first.Until+3*time.Hour {
		w.t.Errorf("%s should pause at about %v", job, first.Until)
	}
}

// finish does a kubelet's part at the end of a job's work.
func (w *world) finish(job string) {
	for _, pod := range w.podsOf(job) {
		_, err := w.Client.CoreV1().Pods(namespace).Patch(w.ctx, pod.Name, types.MergePatchType,
			[]byte(`{"status": {"phase": "Succeeded"}}`), metav1.PatchOptions{}, "status")
		w.must(err)
	}
}

// bookedJob is a row of `sunward ledger --by job`.
type bookedJob struct {
	Name          string
	Pods, Resumes int
	EndS          *float64 `json:"end_s"`
	CarbonG       float64  `json:"carbon_g"`
	SavedCarbonG  *float64 `json:"saved_carbon_g"`
}

// awaitBooked expects a job to have saved at least half. Its spells are ten times as clean as its arrival.
func (w *world) awaitBooked(job string, pods, resumes int) (found bookedJob) {
	w.t.Helper()
	w.await(func() error {
		var ledger struct{ Jobs []bookedJob }
		w.must(w.AskLedger(w.ctx, w.scenario, &ledger, "ledger", "--by", "job"))
		for _, found = range ledger.Jobs {
			if found.Name == job && found.EndS != nil && found.SavedCarbonG != nil {
				return nil
			}
		}
		return fmt.Errorf("the ledger has no saving for %s: %+v", job, ledger.Jobs)
	})
	w.t.Logf("%s is booked with %.1f g CO2, and a saving of %.1f g", job, found.CarbonG, *found.SavedCarbonG)
	if found.Pods != pods || found.Resumes != resumes || found.CarbonG <= 0 || *found.SavedCarbonG < found.CarbonG {
		w.t.Errorf("%s should be booked with %d pods, %d resumes and most of its carbon saved, not as %+v", job, pods, resumes, found)
	}
	return found
}
