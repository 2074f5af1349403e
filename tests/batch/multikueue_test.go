package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	// The grid of "steady" has this at all hours. That of "sunny" is dirtier, but for its spells.
	steadyGPerKWh  = 200
	spillPatience  = 25 * time.Second
	staleAfter     = "--stale-after=30s"
	sunwardsChoice = "multiKueue: {dispatcherName: sunward.dev/dispatcher}"
)

// manager has two queues of MultiKueue's, of which only "checked" names Sunward's check too.
type manager struct {
	*world
	workers      map[string]*world
	redis, serve *rig.Process
}

// becomeWorker starts Kueue and nothing of Sunward's. Its two queues have that quota each.
func (w *world) becomeWorker(name string, cores int) {
	w.up(nil)
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, rig.Node("only", name)))
	w.startKueue("batch/job", "job")
	w.apply(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}`)
	w.addQueueWith("plain", cores, "BestEffortFIFO")
	w.addQueueWith("checked", cores, "BestEffortFIFO")
}

func (m *manager) join(name string, w *world) {
	kubeconfig, err := w.WriteFile("kubeconfig-*", []byte(w.kubectl("config", "view", "--raw", "--flatten")))
	w.must(err)
	m.apply(fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueCluster,
  metadata: {name: %s-cluster, labels: {topology.kubernetes.io/region: %[1]s}},
  spec: {clusterSource: {kubeConfig: {locationType: Path, location: %q}}}}`, name, kubeconfig))
}

func newManager(t *testing.T, spells ...rig.Spell) *manager {
	m := &manager{world: newWorld(t, "SUNWARD_TOOLS", chartValues(plansJobs)), workers: map[string]*world{}}
	m.schedulerName, m.kueueConfig = "", sunwardsChoice
	var starting sync.WaitGroup
	for name, cores := range map[string]int{"steady": 1, "sunny": 50} {
		w := &world{t: t, ctx: m.ctx, tools: m.tools}
		m.workers[name] = w
		starting.Go(func() { w.becomeWorker(name, cores) })
	}
	starting.Go(func() { m.startKueue("batch/job", "job") })
	if starting.Wait(); t.Failed() {
		t.FailNow()
	}
	for name, w := range m.workers {
		m.join(name, w)
	}
	m.setKueueConfigMap("default")
	m.setKueueConfigMap(namespace) // A tenant's, which must count for nothing.
	// Kueue's own webhooks have URLs here. This one has no rules, and only says where Kueue runs.
	m.apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: kueue-validating-webhook-configuration}
webhooks:
  - {name: unused.kb.io, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: kueue}}}`)
	_, err := m.UpgradeChart(m.ctx, chartValues(rig.Object{
		"kueue": rig.Object{"step": kueueStep.String()}, "multiKueue": rig.Object{"enabled": true, "patience": spillPatience.String()},
	}))
	m.must(err)
	m.apply(`
apiVersion: v1
kind: List
items:
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: any}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueConfig, metadata: {name: both}, spec: {clusters: [steady-cluster, sunny-cluster]}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: AdmissionCheck
    metadata: {name: multikueue}
    spec: {controllerName: kueue.x-k8s.io/multikueue, parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: both}}`)
	m.redis = m.own(m.StartRedis(m.ctx))
	m.startController(staleAfter)
	m.addQueueWith("plain", 50, "BestEffortFIFO", "multikueue")
	m.addQueueWith("checked", 50, "BestEffortFIFO", "multikueue", "sunward")
	m.kubectl("wait", "--for=condition=Active", "--timeout=2m", "--all", "multikueueclusters")
	m.writeGrids(spells)
	return m
}

// setKueueConfigMap stands for the one that Kueue's manifests would mount.
func (m *manager) setKueueConfigMap(in string) {
	m.apply(rig.Object{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": rig.Object{"namespace": in, "name": "kueue-manager-config"},
		"data": rig.Object{"controller_manager_config.yaml": sunwardsChoice},
	})
}

func (m *manager) writeGrids(spells []rig.Spell) {
	var err error
	m.scenario, err = m.WriteCleanSpells([]rig.Site{{Name: "steady", Nodes: 1}, {Name: "sunny", Nodes: 1}}, speed/2, spells...)
	m.must(err)
	content, err := os.ReadFile(m.scenario.File)
	var scenario rig.Object
	m.must(errors.Join(err, json.Unmarshal(content, &scenario)))
	scenario["sites"].([]any)[0].(rig.Object)["grid"] = rig.Object{"carbon": steadyGPerKWh}
	content, err = json.Marshal(scenario)
	m.must(errors.Join(err, os.WriteFile(m.scenario.File, content, 0o600)))
}

func (m *manager) startServe() {
	var err error
	m.serve = m.own(m.StartServe(m.ctx, m.scenario))
	m.clock, err = m.Status(m.ctx)
	m.must(err)
	m.isSetUp()
	m.awaitTime(m.now() + 10*time.Minute) // The controller reads Redis ten times a second.
}

// job has one pod, which needs no scheduler in a worker.
func (m *manager) job(queue, name string, t terms) *batchv1.Job {
	job := m.queued(queue, name, 1, t)
	job.Spec.Template.Spec.NodeName = "only"
	return job
}

// awaitRunning gives the worker in which the job's pod runs.
func (m *manager) awaitRunning(job string) (worker string) {
	m.t.Helper()
	since := time.Now()
	m.await(func() error {
		s := m.workloadOf(job).Status
		if worker = strings.TrimSuffix(s.ClusterName, "-cluster"); worker == "" {
			return fmt.Errorf("no worker has %s: %+v", job, s)
		}
		return errors.Join(m.workers[worker].has(job, 1)(), m.has(job, 0)())
	})
	m.t.Logf("%s runs in %s by %v, after a wait of %.1f s", job, worker, m.now(), time.Since(since).Seconds())
	return worker
}

// awaitDone has the job run and succeed, and the manager hear of that.
func (m *manager) awaitDone(job string) (worker string) {
	m.t.Helper()
	worker = m.awaitRunning(job)
	m.workers[worker].finish(job)
	m.await(func() error {
		if s := m.workloadOf(job).Status; !meta.IsStatusConditionTrue(s.Conditions, "Finished") {
			return fmt.Errorf("%s has not finished: %+v", job, s)
		}
		return nil
	})
	return worker
}

func (m *manager) expectDoneIn(job, want string) {
	m.t.Helper()
	if got := m.awaitDone(job); got != want {
		m.t.Errorf("%s ran in %s, and should have in %s", job, got, want)
	}
}

// awaitSaid expects an event of the job's to have the text.
func (m *manager) awaitSaid(job, reason, text string) {
	m.t.Helper()
	selector := "involvedObject.name=" + m.workloadOf(job).Metadata.Name + ",reason=" + reason
	m.await(func() error {
		events, err := m.Client.CoreV1().Events(namespace).List(m.ctx, metav1.ListOptions{FieldSelector: selector})
		m.must(err)
		var said []string
		for _, event := range events.Items {
			if said = append(said, event.Message); strings.Contains(event.Message, text) {
				m.t.Logf("%s, %s: %s", job, reason, event.Message)
				return nil
			}
		}
		return fmt.Errorf("%s has no event %s with %q, but %q", job, reason, text, said)
	})
}

func (m *manager) isOfferedToNone(job string) func() error {
	return func() error {
		if s := m.workloadOf(job).Status; s.ClusterName != "" || len(s.NominatedClusterNames) > 0 {
			return fmt.Errorf("%s should wait: %+v", job, s)
		}
		return nil
	}
}

func (m *manager) submitToWait(queue, name string) {
	m.t.Helper()
	m.submit(m.job(queue, name, waits))
	m.awaitSaid(name, "JobWaits", "at sunny")
	m.must(m.isOfferedToNone(name)())
}

func TestMultiKueuesJobsGoToTheCleanerCluster(t *testing.T) {
	spell := rig.Spell{From: 5 * time.Hour, Until: 8 * time.Hour}
	m := newManager(t, spell, last)
	m.startServe()
	const toBoth = "offered to steady-cluster, sunny-cluster."

	t.Log("-- The place and the time")
	m.submit(m.job("checked", "patient", terms{"max-delay": "24h", "duration": "30m"}), m.job("plain", "first", nil))
	if worker := m.awaitRunning("first"); worker != "steady" {
		t.Fatal("the first job runs in", worker)
	}
	m.submit(m.job("plain", "spilled", nil))
	m.awaitSaid("patient", "JobWaits", "at sunny")
	m.await(m.isAside("patient"))
	m.awaitSaid("spilled", "JobNominated", "offered to steady-cluster.")
	m.controller.Kill() // The next one finds both jobs' state on their Workloads.
	m.startController(staleAfter)
	m.awaitSaid("spilled", "JobSpilled", "offered to sunny-cluster too")
	m.expectDoneIn("spilled", "sunny")
	m.expectDoneIn("first", "steady")

	pinned := m.job("checked", "pinned", nil)
	pinned.Spec.Template.Spec.NodeSelector = map[string]string{"topology.kubernetes.io/region": "sunny"}
	m.submit(pinned)
	m.expectDoneIn("pinned", "sunny")

	m.awaitTime(spell.From-15*time.Minute, m.isOfferedToNone("patient"))
	m.awaitSaid("patient", "JobNominated", "offered to sunny-cluster.")
	m.expectDoneIn("patient", "sunny")
	m.awaitTime(spell.Until)

	t.Log("-- The switch")
	setSwitch := func(value string) {
		m.kubectl("patch", "--namespace", rig.Namespace, "configmap", "sunward-switch", "--patch", `{"data": {"releaseAll": `+value+`}}`)
	}
	m.submitToWait("plain", "switched")
	setSwitch(`"true"`)
	m.awaitSaid("switched", "JobNominated", toBoth)
	m.awaitDone("switched")
	setSwitch("null")

	t.Log("-- No controller")
	fires := m.startPrometheus()
	m.submitToWait("checked", "waiting")
	m.await(fires(false))
	m.controller.Kill()
	m.submit(m.job("plain", "unanswered", nil))
	m.await(fires(true))
	m.awaitTime(m.now()+20*time.Minute, m.isOfferedToNone("unanswered"), m.isOfferedToNone("waiting"))
	if said, err := m.tryCommand("", "resume"); err != nil || !strings.Contains(said, "ConfigMap default/kueue-manager-config") {
		t.Error("the command should say how to free new jobs too:", err)
	}
	m.awaitDone("unanswered")
	m.awaitDone("waiting")
	m.startController(staleAfter)

	t.Log("-- No serve")
	m.submitToWait("plain", "unserved")
	m.serve.Kill()
	m.awaitSaid("unserved", "JobNominated", toBoth)
	m.awaitDone("unserved")
	m.startServe()

	t.Log("-- The cleaner cluster is down")
	m.must(m.workers["steady"].Down(true))
	m.kubectl("wait", "--for=condition=Active=false", "--timeout=2m", "multikueuecluster/steady-cluster")
	m.submit(m.job("plain", "diverted", nil))
	m.awaitSaid("diverted", "JobNominated", "offered to sunny-cluster.")
	m.expectDoneIn("diverted", "sunny")

	t.Log("-- No Redis")
	m.submitToWait("plain", "unread")
	m.redis.Kill()
	m.submit(m.job("checked", "new", nil))
	m.expectDoneIn("new", "sunny")
	m.awaitSaid("unread", "JobNominated", "no fresh site data")
	m.expectDoneIn("unread", "sunny")

	t.Log("-- Leaving")
	_, err := m.UpgradeChart(m.ctx, chartValues(rig.Object{"kueue": rig.Object{"enabled": true}}), "--dry-run=server")
	if !strings.Contains(fmt.Sprint(err), "default/kueue-manager-config") {
		t.Error("an upgrade that takes the dispatcher from under Kueue gave", err)
	}
	m.controller.Kill()
	m.submit(m.job("plain", "leaving", nil))
	m.workloadOf("leaving")
	hooks, err := m.Helm(m.ctx, "get", "hooks", "sunward")
	m.must(err)
	m.apply(hooks)
	if said, err := m.tryCommand("sunward-uninstall", "uninstall"); err == nil || !strings.Contains(said, "nothing was changed") {
		t.Error("the uninstall should be refused while Kueue names the dispatcher")
	}
	// Where Kueue's configuration is not to be found, it frees the jobs that there are.
	m.kubectl("delete", "--namespace", "default", "configmap", "kueue-manager-config")
	m.command("sunward-uninstall", "uninstall")
	m.expectDoneIn("leaving", "sunny")
}
