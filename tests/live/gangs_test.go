package live

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

func gangOf(ranks int32, cores int64) func(*batchv1.Job) {
	return func(job *batchv1.Job) {
		job.Spec.Completions, job.Spec.Parallelism, job.Spec.CompletionMode = &ranks, &ranks, ptr.To(batchv1.IndexedCompletion)
		job.Spec.Template.Spec = requesting(cores, &v1.Pod{Spec: job.Spec.Template.Spec}).Spec
	}
}

func (w *world) expectNoErrors(log string) {
	w.t.Helper()
	for line := range strings.Lines(log) {
		if strings.HasPrefix(line, "E") {
			w.t.Error("a healthy start logged:", line)
		}
	}
}

// Each site has room for the four ranks and no more. Planned one by one, they would fill both.
func TestAGangStartsTogetherDespiteSleepAndFailover(t *testing.T) {
	takesLong(t)
	sites := []rig.Site{{Name: "east", Nodes: 2}, {Name: "west", Nodes: 2}}
	w := &holdWorld{world: newEmptyWorld(t, sites), schedulerName: "sunward"}
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, rig.Nodes(sites)...))
	machines := withMachines(w.world)
	// As in an install, Redis may come after the scheduler.
	w.scheduler = w.launchScheduler()
	w.must(w.scheduler.AwaitLog(w.ctx, logLeads))
	w.startRedis()
	w.startClock(fast * 2 / 3)
	w.expectNoErrors(w.scheduler.Log())

	w.startJob("ranks", map[string]string{maxDelayKey: "24h", "sunward.dev/duration": "3h"}, gangOf(4, rig.NodeCPU/2))
	ranks, ranksOn := w.awaitPodsOf("ranks", 4), map[string]int{}
	first := w.awaitHeld(ranks[0])
	for _, rank := range ranks {
		listed := w.awaitListed(rank)
		w.expectNear("a rank's start", listed.StartS, first.StartS, 0)
		w.expectNear("a rank's saving", listed.SavingCarbonG, rig.NodeCPU/2*rig.CoreW*3*(rig.DirtyGPerKWh-rig.CleanGPerKWh)/1000.0, 100) // And a part of its node's idle draw.
		ranksOn[w.awaitHeld(rank).Planned.Node]++
	}
	if site := siteOf(first.Planned.Node); ranksOn[site+"-1"] != 2 || ranksOn[site+"-2"] != 2 {
		t.Error("the ranks' room is on", ranksOn)
	}

	machines.runSleepController("--policy=marginal", "--policy-parameter=reserve=0")
	machines.awaitPower(isAsleep, "east-1", "east-2", "west-1", "west-2")
	w.restartScheduler()

	if bySite := w.awaitBound("ranks", 4); len(bySite) != 1 {
		t.Error("the ranks run at", bySite)
	}
	for _, rank := range ranks {
		started := w.awaitExplanation(rank, "started", func(e rig.Explanation) bool { return e.StartS > 0 })
		if started.StartS < simulatedS(rig.CleanFrom) || started.StartS > first.LatestStartS {
			t.Errorf("%s started %.1f h into the day", rank, (started.StartS-simulatedS(0))/3600)
		}
		w.expectNear("a rank's release", started.Hold.StartS, w.awaitExplanation(ranks[0], "released", func(rig.Explanation) bool { return true }).Hold.StartS, 0)
	}
}

func TestAGangWithNoDelayStaysAtOneSite(t *testing.T) {
	w := &holdWorld{schedulerName: "sunward",
		world: newWorld(t, []rig.Site{{Name: "clean", Nodes: 1, CarbonGPerKWh: 50}, {Name: "dirty", Nodes: 3, CarbonGPerKWh: 500}})}
	machines := withMachines(w.world)
	w.awaitFreshSites(w.startScheduler(), 2)
	w.startJob("first", nil, gangOf(3, rig.NodeCPU/2))
	w.expect("a gang that the clean site cannot hold", w.awaitBound("first", 3), counts{"dirty": 3})

	// The clean node stays awake with room for one rank, and the dirty site has room for the rest once it wakes.
	w.create(selecting("clean-1", w.pod("resident")))
	w.awaitBound("resident", 1)
	machines.runSleepController()
	machines.awaitPower(isAsleep, w.emptyNode("dirty", 3))
	w.startJob("second", nil, gangOf(3, rig.NodeCPU/2))
	w.expect("a gang that needs a sleeping node", w.awaitBound("second", 3), counts{"dirty": 3})

	// No site has room for all, and it is not stranded.
	w.startJob("third", map[string]string{maxDelayKey: "1m"}, gangOf(2, rig.NodeCPU/2))
	w.awaitBound("third", 1)
}

// emptyNode names one of a site's nodes that has none of this test's pods.
func (w *world) emptyNode(site string, nodes int) string {
	w.t.Helper()
	for i := 1; i <= nodes; i++ {
		name := fmt.Sprint(site, "-", i)
		list, err := w.pods.List(w.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
		if w.must(err); len(list.Items) == 0 {
			return name
		}
	}
	w.t.Fatal("no node is empty at", site)
	return ""
}

func TestPodsWaitOnAPoolWithNoNodes(t *testing.T) {
	const poolLabel = "karpenter.sh/nodepool"
	poolNode := func(name string) *v1.Node {
		node := rig.Node(name, "home")
		node.Labels[poolLabel] = "gpu"
		return node
	}
	inPool := func(pod *v1.Pod) { pod.Spec.NodeSelector = map[string]string{poolLabel: "gpu"} }
	w := newStoppedHoldWorld(t, home, append(rig.Nodes(home), poolNode("home-3")))
	w.startClock(slow)
	w.start("early", inPool, annotated(maxDelayKey, "24h"))
	if node := w.awaitHeld("early").Planned.Node; node != "home-3" {
		t.Errorf("it is planned on %q", node)
	}

	w.must(w.Client.CoreV1().Nodes().Delete(w.ctx, "home-3", rig.AtOnce))
	w.awaitExplanation("early", "held with no node", func(e rig.Explanation) bool { return e.Hold.Held && e.Hold.Planned.Node == "" })
	w.startJob("late", map[string]string{maxDelayKey: "24h"}, gangOf(2, 1), func(job *batchv1.Job) {
		job.Spec.Template.Spec.NodeSelector = map[string]string{poolLabel: "gpu"}
	})
	pods := append(w.awaitPodsOf("late", 2), "early")
	w.restartScheduler() // It has never seen a node of the pool.
	w.awaitMetric(w.scheduler, "held_pods", 3)
	for _, pod := range pods {
		if hold := w.awaitHeld(pod); hold.Planned.Site != "home" || hold.StartS < simulatedS(rig.CleanFrom) {
			t.Errorf("%s is held as %+v", pod, hold)
		}
	}

	w.annotate("early", maxDelayKey, `"0"`)
	w.annotate(pods[0], maxDelayKey, `"0"`)
	for _, pod := range pods {
		if reason := w.awaitCondition(pod, v1.PodScheduled, true).Reason; reason != v1.PodReasonUnschedulable {
			t.Errorf("an autoscaler would see %s as %s", pod, reason)
		}
	}
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, poolNode("home-4")))
	w.awaitBound("", 3)
}
