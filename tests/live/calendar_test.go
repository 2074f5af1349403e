package live

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

func requesting(cores int64, pod *v1.Pod) *v1.Pod {
	pod.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = *resource.NewQuantity(cores, resource.DecimalSI)
	return pod
}

func selecting(node string, pod *v1.Pod) *v1.Pod {
	pod.Spec.NodeSelector = map[string]string{v1.LabelHostname: node}
	return pod
}

func TestPodsAreHeldWhileNodesSleepAndPodsMove(t *testing.T) {
	takesLong(t)
	sites := []rig.Site{{Name: "home", Nodes: 3}}
	w := newStoppedHoldWorld(t, sites, rig.Nodes(sites))
	machines := withMachines(w.world)
	w.ageJournal()
	w.patchNode("home-3", `{"spec": {"unschedulable": true}}`)
	w.deployMovable("web", 2, 1) // With no site data yet, the stock scores spread it.
	if nodes := nodesOf(w.awaitServing("web", counts{"home": 2})); len(nodes) != 2 {
		t.Fatal("web began on", nodes)
	}
	w.patchNode("home-3", `{"spec": {"unschedulable": false}}`)
	// A cordon's taint goes a moment later, and until then no start there has room.
	w.await(func() error {
		node, err := w.Client.CoreV1().Nodes().Get(w.ctx, "home-3", metav1.GetOptions{})
		if err == nil && len(node.Spec.Taints) > 0 {
			return fmt.Errorf("home-3 has the taints %v", node.Spec.Taints)
		}
		return err
	})

	w.startClock(fast * 2 / 3)
	w.create(selecting("home-3", w.batchPod("held-1", dayLong, hourLong)), requesting(8, w.batchPod("held-2", dayLong, hourLong)))
	holds := map[string]*rig.Hold{"held-1": w.awaitHeld("held-1"), "held-2": w.awaitHeld("held-2")}
	controller := machines.runSleepController("--policy=marginal", "--policy-parameter=reserve=0")

	// Web gathers on one node, and the holds keep neither of the others awake.
	w.awaitControllerMetrics(controller, `sunward_controller_moves_total{outcome="arrived"} 1`)
	busy := nodesOf(w.awaitServing("web", counts{"home": 2}))
	if len(busy) != 1 {
		t.Fatal("after a move, web is on", busy)
	}
	for _, node := range rig.Nodes(sites) {
		if !busy[node.Name] {
			machines.awaitPower(isAsleep, node.Name)
		}
	}
	w.awaitHeldCount(2)

	w.awaitBound("held", 2)
	machines.awaitPower(isAwake, "home-3")
	for name, hold := range holds {
		startS := w.awaitExplanation(name, "started", func(e rig.Explanation) bool { return e.StartS > 0 }).StartS
		if startS < simulatedS(rig.CleanFrom) || startS > hold.LatestStartS {
			t.Errorf("%s started %.1f h into the day", name, (startS-simulatedS(0))/3600)
		}
	}
}

func nodesOf[Pod comparable](pods map[Pod]string) map[string]bool {
	nodes := map[string]bool{}
	for _, node := range pods {
		nodes[node] = true
	}
	return nodes
}

func TestASleepingNodeWakesThoughAJobIsHeldForIt(t *testing.T) {
	sites := []rig.Site{{Name: "home", Nodes: 1}}
	node := rig.Node("home-1", "home")
	node.Status.Allocatable[v1.ResourceCPU] = resource.MustParse("16")
	w := newStoppedHoldWorld(t, sites, []*v1.Node{node})
	machines := withMachines(w.world)
	w.startClock(slow)
	w.create(requesting(14, w.batchPod("job", dayLong, hourLong)))
	if hold := w.awaitHeld("job"); hold.Planned.Node != "home-1" || hold.StartS < simulatedS(rig.CleanFrom) {
		t.Fatalf("the job is held as %+v", hold)
	}
	// The controller puts no node to sleep before it has read the holds.
	machines.runSleepController()
	machines.awaitPower(isAsleep, "home-1")

	w.create(requesting(4, w.pod("pending")))
	w.awaitBound("pending", 1)
	machines.expectPower(isAwake, "home-1")
	w.awaitHeld("job")
}

func TestNoHeldPodIsReleasedOntoTheRoomOfAMove(t *testing.T) {
	w := &holdWorld{schedulerName: "sunward",
		world: newWorld(t, []rig.Site{{Name: "clean", Nodes: 1, CarbonGPerKWh: 50}, {Name: "dirty", Nodes: 1, CarbonGPerKWh: 500}})}
	w.ageJournal()
	w.patchNode("clean-1", `{"spec": {"unschedulable": true}}`)
	w.deployMovable("web", 2, 1)
	w.scheduler = w.startScheduler()
	w.awaitServing("web", counts{"dirty": 2})
	// Binds are stamped in whole seconds, so a new scheduler would take one so late for the move's own.
	time.Sleep(3 * time.Second)

	// A move stays as it is if its controller dies before any scheduler has acknowledged it.
	w.scheduler.Kill()
	w.patchNode("clean-1", `{"spec": {"unschedulable": false}}`)
	controller := w.runController()
	w.awaitPublishedMoves("1")
	controller.Kill()
	w.restartScheduler()
	w.await(func() error {
		if count, err := w.Redis(w.ctx, "HLEN", "sunward:v1:claims"); count != "1" {
			return fmt.Errorf("%s moves are acknowledged: %v", count, err)
		}
		return nil
	})

	// Prices never change here, so only room can make it wait.
	w.create(selecting("clean-1", requesting(rig.NodeCPU, w.batchPod("whole", dayLong, hourLong))))
	hold := w.awaitHeld("whole")
	published, err := w.Redis(w.ctx, "HVALS", "sunward:v1:moves")
	w.must(err)
	var move struct {
		ExpiresWallS float64 `json:"expires_wall_s"`
	}
	w.must(json.Unmarshal([]byte(published), &move))
	status, err := w.Status(w.ctx)
	w.must(err)
	if earlyS := status.SimulatedS(time.Unix(int64(move.ExpiresWallS), 0)) - hold.StartS; earlyS > 0 {
		t.Errorf("it is planned to start %.0f s before the move's claim ends", earlyS)
	}
}
