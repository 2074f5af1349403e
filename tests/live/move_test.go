package live

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	journalName = "sunward-controller-moves"
	movable     = "sunward.dev/movable=true"
)

// ageJournal is as if the controller had run for long. A new one takes every pod to have only just moved.
func (w *world) ageJournal() {
	journals := w.Client.CoreV1().ConfigMaps(rig.Namespace)
	w.must(rig.Create(w.ctx, journals.Create, &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: journalName},
		Data:       map[string]string{"moves.json": `{"version": 1, "since": "2020-01-01T00:00:00Z"}`},
	}))
	w.t.Cleanup(func() { w.must(journals.Delete(context.Background(), journalName, metav1.DeleteOptions{})) })
}

// deployMovable makes replicas that may share a node. It also makes a budget, unless minAvailable is 0.
func (w *world) deployMovable(name string, replicas int, minAvailable int32) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	w.deployment(w.replica(name, movable, packs), replicas)
	if minAvailable > 0 {
		w.must(rig.Create(w.ctx, w.Client.PolicyV1().PodDisruptionBudgets(w.namespace).Create, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector, MinAvailable: ptr.To(intstr.FromInt32(minAvailable))},
		}))
	}
}

func serves(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil
}

// awaitServing waits until an app has just these pods at each site, and gives their nodes.
func (w *world) awaitServing(app string, want counts) (nodes map[types.UID]string) {
	w.t.Helper()
	w.await(func() error {
		list, err := w.pods.List(w.ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		if err != nil {
			return err
		}
		got := counts{}
		nodes = map[types.UID]string{}
		for _, pod := range list.Items {
			if !serves(&pod) {
				return fmt.Errorf("%s does not serve", pod.Name)
			}
			got[siteOf(pod.Spec.NodeName)]++
			nodes[pod.UID] = pod.Spec.NodeName
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("%s is at %v, not %v", app, got, want)
		}
		return nil
	})
	return nodes
}

// fewestServing replays an app's history from a list of its pods until it has only the last ones.
func (w *world) fewestServing(app string, first *v1.PodList, last map[types.UID]string) int {
	serving := map[types.UID]string{}
	for _, pod := range first.Items {
		serving[pod.UID] = pod.Spec.NodeName
	}
	changes, err := w.pods.Watch(w.ctx, metav1.ListOptions{
		LabelSelector: "app=" + app, ResourceVersion: first.ResourceVersion, TimeoutSeconds: ptr.To(int64(rig.Patience.Seconds())),
	})
	w.must(err)
	defer changes.Stop()
	fewest := len(serving)
	for !maps.Equal(serving, last) {
		change := <-changes.ResultChan()
		pod, ok := change.Object.(*v1.Pod)
		if !ok {
			w.t.Fatal("the watch ended:", change.Object)
		}
		if delete(serving, pod.UID); change.Type != watch.Deleted && serves(pod) {
			serving[pod.UID] = pod.Spec.NodeName
		}
		fewest = min(fewest, len(serving))
	}
	return fewest
}

func (w *world) awaitPublishedMoves(want string) {
	w.t.Helper()
	w.await(func() error {
		if count, err := w.Redis(w.ctx, "HLEN", "sunward:v1:moves"); count != want {
			return fmt.Errorf("%s moves are published, not %s: %v", count, want, err)
		}
		return nil
	})
}

func TestPodsMoveWithinBudgetsAndNeverBounce(t *testing.T) {
	w := newWorld(t, []rig.Site{{Name: "clean", Nodes: 1, CarbonGPerKWh: 50}, {Name: "dirty", Nodes: 1, CarbonGPerKWh: 500}})
	w.ageJournal()
	w.patchNode("clean-1", `{"spec": {"unschedulable": true}}`)
	w.deployMovable("web", 3, 2)
	w.deployMovable("full", 2, 2)
	w.deployMovable("lone", 1, 0)
	scheduler := w.startScheduler()
	w.awaitServing("web", counts{"dirty": 3})
	full, lone := w.awaitServing("full", counts{"dirty": 2}), w.awaitServing("lone", counts{"dirty": 1})
	first, err := w.pods.List(w.ctx, metav1.ListOptions{LabelSelector: "app=web"})
	w.must(err)

	// With no scheduler to acknowledge it, a move is published and nothing is evicted.
	scheduler.Kill()
	w.must(w.DropLease(w.ctx))
	w.patchNode("clean-1", `{"spec": {"unschedulable": false}}`)
	controller := w.runController()
	w.awaitPublishedMoves("1")
	w.must(controller.AwaitLog(w.ctx, `"A move waits" for="the scheduler"`))
	if strings.Contains(controller.Log(), `reason="Moving"`) {
		t.Error("a pod was evicted before any scheduler kept its room")
	}
	w.launchScheduler()
	web := w.awaitServing("web", counts{"clean": 3})
	if fewest := w.fewestServing("web", first, web); fewest != 2 {
		t.Errorf("web was down to %d pods, with a budget of 2", fewest)
	}
	w.awaitControllerMetrics(controller, `sunward_controller_moves_total{outcome="arrived"} 3`,
		`sunward_controller_unmovable_pods{reason="disruption_budget"} 2`, `sunward_controller_unmovable_pods{reason="lone_replica"} 1`)

	// The sites trade places under a new controller. Only pods that have not moved yet may follow.
	w.awaitPublishedMoves("0") // One that is left would keep pods on its target until it expired.
	controller.Kill()
	w.deployMovable("fresh", 3, 0)
	w.awaitServing("fresh", counts{"clean": 3})
	for node, site := range map[string]string{"clean-1": "dirty", "dirty-1": "clean"} {
		w.patchNode(node, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}, "annotations": {"sunward.dev/settled-until": null}}}`, rig.SiteLabel, site))
	}
	controller = w.runController()
	w.awaitServing("fresh", counts{"dirty": 3})
	w.awaitControllerMetrics(controller, `sunward_controller_moves_total{outcome="arrived"} 3`)
	if !maps.Equal(web, w.awaitServing("web", counts{"clean": 3})) || strings.Contains(controller.Log(), "/web-") {
		t.Error("a pod that had just moved was moved again")
	}
	if !maps.Equal(full, w.awaitServing("full", counts{"dirty": 2})) || !maps.Equal(lone, w.awaitServing("lone", counts{"dirty": 1})) {
		t.Error("a lone replica, or a pod with no budget to spare, was evicted")
	}
}
