package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/controller/fakebmc"
	"sunward.dev/sunward/tests/live/rig"
)

const (
	packs     = "sunward.dev/spread=false"
	poolLabel = "pool"
	stock     = "stock"
)

// withStock adds a profile without the plugin, which is the stock scheduler.
func withStock(config rig.Config) {
	config["profiles"] = append(config["profiles"].([]any), rig.Object{"schedulerName": stock})
}

// zones makes a site of each zone, each twice as dirty as the one before.
func zones(nodes int, names ...string) (sites []rig.Site) {
	for i, name := range names {
		sites = append(sites, rig.Site{Name: name, Nodes: nodes, CarbonGPerKWh: float64(int(50) << i)})
	}
	return sites
}

func (w *world) replica(app string, annotations ...string) *v1.Pod {
	pod := w.pod("", annotations...)
	pod.Labels = map[string]string{"app": app}
	return pod
}

// deployment is named after the pod's app.
func (w *world) deployment(pod *v1.Pod, replicas int) {
	set := rig.ReplicaSet(pod.Labels["app"], replicas, pod)
	w.must(rig.Create(w.ctx, w.Client.AppsV1().Deployments(w.namespace).Create, &appsv1.Deployment{
		ObjectMeta: set.ObjectMeta,
		Spec:       appsv1.DeploymentSpec{Replicas: set.Spec.Replicas, Selector: set.Spec.Selector, Template: set.Spec.Template},
	}))
}

// layout counts an app's pods.
type layout struct{ byZone, byNode counts }

func (l layout) mostOnANode() int { return slices.Max(slices.Collect(maps.Values(l.byNode))) }

// awaitLayout waits until just so many pods have the labels, and all are bound.
func (w *world) awaitLayout(labels string, count int) (l layout) {
	w.t.Helper()
	w.await(func() error {
		list, err := w.pods.List(w.ctx, metav1.ListOptions{LabelSelector: labels, FieldSelector: "spec.nodeName!="})
		if err != nil {
			return err
		}
		l = layout{counts{}, counts{}}
		for _, pod := range list.Items {
			l.byZone[siteOf(pod.Spec.NodeName)]++
			l.byNode[pod.Spec.NodeName]++
		}
		if len(list.Items) != count {
			return fmt.Errorf("%d pods with %s are bound, not %d: %v", len(list.Items), labels, count, l.byNode)
		}
		return nil
	})
	return l
}

func total(byZone counts) (sum int) {
	for _, inZone := range byZone {
		sum += inZone
	}
	return sum
}

func (w *world) expectApart(labels string, want counts) {
	w.t.Helper()
	got := w.awaitLayout(labels, total(want))
	if !maps.Equal(want, anyThreeZones) || len(got.byZone) != 3 {
		w.expect(labels, got.byZone, want)
	}
	if got.mostOnANode() > (total(want)+9)/10 {
		w.t.Errorf("%s crowds a node: %v", labels, got.byNode)
	}
}

func (w *world) expectPacked(labels string, count int) {
	w.t.Helper()
	w.expect(labels, w.awaitLayout(labels, count).byZone, counts{w.sites[0].Name: count})
}

// spreadWorld has the zones a to e. Each zone's nodes are dealt in turn to the pools, and only a and b
// have the pool "two". The first node of the pool "odd" is larger than the others.
type spreadWorld struct{ *world }

func newSpreadWorld(t *testing.T, nodesInZone int) spreadWorld {
	w := spreadWorld{newEmptyWorld(t, zones(nodesInZone, "a", "b", "c", "d", "e"))}
	nodes := rig.Nodes(w.sites)
	for i, node := range nodes {
		zone, pool := siteOf(node.Name), []string{"karpenter", "odd", "two"}[i%nodesInZone%3]
		node.Labels[v1.LabelTopologyZone] = zone
		if pool == "karpenter" {
			node.Labels["karpenter.sh/nodepool"] = "default"
		}
		if pool != "two" || zone < "c" {
			node.Labels[poolLabel] = pool
		}
	}
	delete(nodes[1].Labels, rig.TypeLabel)
	nodes[1].Status.Allocatable[v1.ResourceCPU] = resource.MustParse("96")
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, nodes...))
	w.startServers()
	return w
}

// besideStock deploys an app under each scheduler, and fails if the stock one spans more of three
// zones or nodes.
func (w spreadWorld) besideStock(app string, want counts, edit func(*v1.Pod)) {
	w.t.Helper()
	count := total(want)
	ours, theirs := w.replica(app), w.replica(app+"-"+stock)
	theirs.Spec.SchedulerName = stock
	for _, pod := range []*v1.Pod{ours, theirs} {
		edit(pod)
		w.deployment(pod, count)
	}
	w.expectApart("app="+app, want)
	got, other := w.awaitLayout("app="+app, count), w.awaitLayout("app="+theirs.Labels["app"], count)
	w.t.Logf("%-16s Sunward %v on %d nodes, stock %v on %d", app, got.byZone, len(got.byNode), other.byZone, len(other.byNode))
	if len(got.byZone) < min(3, len(other.byZone)) || len(got.byNode) < min(3, len(other.byNode)) {
		w.t.Errorf("%s is narrower than under the stock scheduler", app)
	}
}

func inPool(pool string) func(*v1.Pod) {
	return func(pod *v1.Pod) { pod.Spec.NodeSelector = map[string]string{poolLabel: pool} }
}

func spreadsOverZones(pod *v1.Pod) {
	pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: v1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
	}}
}

func avoidsItsZone(pod *v1.Pod) {
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: v1.PodAffinityTerm{
			TopologyKey: v1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		}}},
	}}
}

var (
	threeCleanest = counts{"a": 1, "b": 1, "c": 1}
	anyThreeZones = counts{"one": 1, "another": 1, "a third": 1}
	everyZone     = counts{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1}
)

func TestServicesStaySpread(t *testing.T) {
	for name, nodesInZone := range map[string]int{"all nodes": 9, "shortlists": 24} {
		t.Run(name, func(t *testing.T) {
			w := newSpreadWorld(t, nodesInZone)
			scheduler := w.startScheduler(withStock)
			for i := range 2 {
				// There a node in use can be cheaper than an empty one in a cleaner zone.
				w.besideStock(fmt.Sprint("karpenter", i), anyThreeZones, inPool("karpenter"))
				w.besideStock(fmt.Sprint("odd", i), threeCleanest, inPool("odd"))
			}
			w.besideStock("two-zones", counts{"a": 3, "b": 3}, inPool("two"))
			w.besideStock("twelve", counts{"a": 4, "b": 4, "c": 4}, func(*v1.Pod) {})
			w.besideStock("spreads", everyZone, spreadsOverZones)
			w.besideStock("avoids", everyZone, avoidsItsZone)
			w.checkSpreadingOverHosts()
			w.checkOtherKinds()
			w.checkARollout()
			used, failed := w.metric(scheduler, `shortlists_total{outcome="used"}`), w.metric(scheduler, `shortlists_total{outcome="all_nodes"}`)
			if (used >= 50) != (name == "shortlists") || failed > 0 {
				t.Errorf("%g shortlists were used, and %g failed", used, failed)
			}
			w.checkAFailedList()
			w.checkOptOuts()
		})
	}
}

// In a pool that an autoscaler runs, carbon would fill one node of the cleanest zone.
func (w spreadWorld) checkSpreadingOverHosts() {
	for _, kind := range []v1.UnsatisfiableConstraintAction{v1.ScheduleAnyway, v1.DoNotSchedule} {
		app := strings.ToLower(string(kind))
		for i := range 5 {
			pod := w.replica(app)
			inPool("karpenter")(pod)
			spreadsOverZones(pod)
			spread := &pod.Spec.TopologySpreadConstraints[0]
			pod.Name, spread.TopologyKey, spread.WhenUnsatisfiable = fmt.Sprint(app, i), v1.LabelHostname, kind
			w.create(pod)
		}
		if got := w.awaitLayout("app="+app, 5); got.mostOnANode() > 1 {
			w.t.Errorf("%s: want a node for each pod, got %v", kind, got.byNode)
		}
	}
}

func (w spreadWorld) checkOtherKinds() {
	sets, set := w.Client.AppsV1().StatefulSets(w.namespace), rig.ReplicaSet("db", 3, w.replica("db"))
	w.must(rig.Create(w.ctx, sets.Create, &appsv1.StatefulSet{
		ObjectMeta: set.ObjectMeta,
		Spec:       appsv1.StatefulSetSpec{Replicas: set.Spec.Replicas, Selector: set.Spec.Selector, Template: set.Spec.Template},
	}))
	w.t.Cleanup(func() { w.must(sets.Delete(context.Background(), "db", rig.AtOnce)) })
	w.expectApart("app=db", threeCleanest)
	w.expectNote("db-1", " to b-", "Spreading came first")

	// Another scheduler's replica counts, until it is being deleted.
	named := func(name string) *v1.Pod { return w.pod(name, "sunward.dev/service=named") }
	foreign := named("foreign")
	foreign.Spec.SchedulerName, foreign.Spec.NodeName, foreign.Finalizers = "another", "a-1", []string{"sunward.dev/test"}
	w.create(foreign)
	w.create(named("second"))
	w.expectNote("second", " to b-")
	w.must(w.pods.Delete(w.ctx, "foreign", metav1.DeleteOptions{}))
	w.create(named("third"))
	w.expectNote("third", " to a-")
	_, err := w.pods.Patch(w.ctx, "foreign", types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
	w.must(err)

	// Preferences outrank carbon for a pod that is no replica, too.
	for i := range len(everyZone) {
		pod := w.replica("loose")
		pod.Name = fmt.Sprint("loose-", i)
		spreadsOverZones(pod)
		w.create(pod)
	}
	w.expectApart("app=loose", everyZone)
}

func (w spreadWorld) checkARollout() {
	w.deployment(w.replica("rolls"), 3)
	w.expectApart("app=rolls", threeCleanest)
	patch := `{"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}}`
	_, err := w.Client.AppsV1().Deployments(w.namespace).Patch(w.ctx, "rolls", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	w.must(err)
	w.expectApart("app=rolls,revision=2", threeCleanest)
}

// libscore knows nothing of ports, so it lists zone c, in which none is free.
func (w spreadWorld) checkAFailedList() {
	for _, node := range rig.Nodes(w.sites[2:3]) {
		holder := foreignPod(w.world, "on-"+node.Name, node.Name, "10m")
		holder.Spec.Containers[0].Ports = hostPort
		w.create(holder)
	}
	w.besideStock("port", counts{"a": 1, "b": 1, "d": 1}, func(pod *v1.Pod) { pod.Spec.Containers[0].Ports = hostPort })

	// The rule gives way before a pod goes without a node.
	cornered := w.replica("cornered")
	cornered.Spec.NodeSelector = map[string]string{v1.LabelHostname: "e-1"}
	w.deployment(cornered, 3)
	w.expect("with one node", w.awaitLayout("app=cornered", 3).byNode, counts{"e-1": 3})
}

func (w spreadWorld) checkOptOuts() {
	pod := w.replica("packed", packs)
	spreadsOverZones(pod)
	w.deployment(pod, 3)
	w.expectPacked("app=packed", 3)

	patch := `{"metadata": {"annotations": {"sunward.dev/spread": "false"}}}`
	_, err := w.Client.CoreV1().Namespaces().Patch(w.ctx, w.namespace, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	w.must(err)
	w.deployment(w.replica("insists", "sunward.dev/spread=true"), 3)
	w.expectApart("app=insists", threeCleanest)
	w.deployment(w.replica("inherits"), 3)
	w.expectPacked("app=inherits", 3)
}

func TestTheRuleNeedsNeitherWeightNorData(t *testing.T) {
	w := newSpreadWorld(t, 3)
	// Every stock score is for zone e.
	drawn := func(app string) *v1.Pod {
		pod := w.replica(app, "sunward.dev/spread=true")
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{
			{Weight: 100, Preference: matching(v1.LabelTopologyZone, "e")},
		}}}
		return pod
	}
	scheduler := w.startScheduler(func(config rig.Config) {
		config.Args()["spread"], config.Args()["staleAfter"] = false, "3s"
		config.Profile()["plugins"] = rig.Object{"multiPoint": rig.Object{"enabled": []rig.Object{
			{"name": "NodeAffinity", "weight": 100}, {"name": "Sunward", "weight": 1},
		}}}
	})
	w.deployment(drawn("light"), 3)
	w.expectApart("app=light", counts{"e": 1, "a": 1, "b": 1})

	packed := drawn("packed")
	packed.Annotations = nil
	w.deployment(packed, 3)
	w.expect("by the argument", w.awaitLayout("app=packed", 3).byZone, counts{"e": 3})

	w.serve.Kill()
	w.awaitMetric(scheduler, "fresh_sites", 0)
	w.deployment(drawn("blind"), 3)
	if got := w.awaitLayout("app=blind", 3).byZone; len(got) != 3 || got["e"] != 1 {
		t.Errorf("with no data, the replicas went to %v", got)
	}
	w.awaitMetric(scheduler, `placements_total{basis="no_data"}`, 3)
}

func (w *world) labelZones() {
	for _, node := range rig.Nodes(w.sites) {
		w.patchNode(node.Name, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, v1.LabelTopologyZone, siteOf(node.Name)))
	}
}

func TestNodesWakeUntilAServiceSpansThreeZones(t *testing.T) {
	w := newSleepWorld(t, zones(1, "a", "b", "c", "d"))
	w.labelZones()
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}, Value: 1000}
	w.must(rig.Create(w.ctx, w.Client.SchedulingV1().PriorityClasses().Create, class))
	w.create(foreignPod(w.world, "humble", "a-1", "1"))
	w.startScheduler()
	controller := w.runSleepController()
	w.awaitPower(isAsleep, "b-1", "c-1", "d-1")

	// No node is worth waking for a replica that could not go there.
	tied := w.replica("tied")
	tied.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{
		{TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: tied.Labels}},
	}}}
	w.deployment(tied, 3)
	w.expectPacked("app=tied", 3)
	w.deployment(w.replica("packed", packs), 3)
	w.expectPacked("app=packed", 3)
	w.expectPower(isAsleep, "b-1", "c-1", "d-1")

	thaw, release := context.WithCancel(w.ctx)
	defer release()
	for _, node := range []string{"b-1", "c-1", "d-1"} {
		w.freeze(thaw, node, fakebmc.Booted, true)
	}
	web := w.replica("web")
	web.Spec.PriorityClassName = class.Name
	w.deployment(web, 3)
	w.await(func() error {
		waiting, err := w.pods.List(w.ctx, metav1.ListOptions{LabelSelector: "app=web", FieldSelector: "spec.nodeName="})
		if err != nil || len(waiting.Items) != 2 || strings.Count(waiting.String(), "waits for a node to wake") != 2 {
			return fmt.Errorf("want two replicas that say why they wait: %v, %v", waiting, err)
		}
		return nil
	})
	release()
	if got := w.awaitLayout("app=web", 3).byZone; len(got) != 3 {
		t.Errorf("the replicas went to %v", got)
	}
	w.awaitBound("humble", 1)
	if woken := strings.Count(controller.Log(), `reason="Waking"`); woken != 2 {
		t.Errorf("%d nodes were woken, not 2", woken)
	}

	// A replica takes an awake node after all once the other is out of the question.
	controller.Kill()
	asleep := w.sites[slices.IndexFunc(w.sites, func(site rig.Site) bool { return w.power(site.Name+"-1") == isAsleep })].Name
	w.create(foreignPod(w.world, "first", "a-1", "1", "sunward.dev/service=pair"))
	last := w.pod("last", "sunward.dev/service=pair")
	last.Spec.Affinity = requireNodes(v1.LabelTopologyZone, "a", asleep)
	w.create(last)
	w.expectText("its first event", w.events("last", "FailedScheduling")[0].Note, "waits for a node to wake")
	w.patchNode(asleep+"-1", `{"spec": {"unschedulable": true}}`)
	w.expectNote("last", " to a-1")
}

func TestMovesKeepTheSpread(t *testing.T) {
	w := newWorld(t, []rig.Site{
		{Name: "clean", Nodes: 3, CarbonGPerKWh: 50}, {Name: "b", Nodes: 1, CarbonGPerKWh: 400},
		{Name: "c", Nodes: 1, CarbonGPerKWh: 450}, {Name: "d", Nodes: 1, CarbonGPerKWh: 500},
	})
	w.labelZones()
	w.ageJournal()
	cordon := func(closed bool) {
		for _, node := range rig.Nodes(w.sites[:1]) {
			w.patchNode(node.Name, fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, closed))
		}
	}
	cordon(true)
	w.startScheduler()
	w.deployment(w.replica("web", movable), 3)
	w.deployment(w.replica("packed", movable, packs), 3)
	w.awaitServing("web", counts{"b": 1, "c": 1, "d": 1})
	w.awaitLayout("app=packed", 3)

	// By the time that all three of the packed app have moved, the other has had as many chances.
	cordon(false)
	controller := w.runController()
	w.awaitServing("packed", counts{"clean": 3})
	w.awaitPublishedMoves("0")
	if got := w.awaitLayout("app=web", 3).byZone; len(got) != 3 || got["clean"] != 1 || strings.Contains(controller.Log(), "MovedElsewhere") {
		t.Errorf("the replicas moved to %v", got)
	}
}
