package live

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

// shortlistWorld is large enough for shortlists, and each of its sites for a whole list.
//
//	reserved  the cleanest, and tainted NoSchedule
//	clean     the best for most pods, which tolerate its taint of PreferNoSchedule
//	near      a tenth dirtier, so that any preference outweighs the gap
//	far       beyond all preferences
//
// Every node runs a pod named after it that holds one host port. Only far-50's may be preempted.
type shortlistWorld struct {
	*world
	scheduler *rig.Scheduler
}

var hostPort = []v1.ContainerPort{{ContainerPort: 80, HostPort: 80}}

func newShortlistWorld(t *testing.T) *shortlistWorld {
	w := &shortlistWorld{world: newEmptyWorld(t, []rig.Site{
		{Name: "reserved", Nodes: 16, CarbonGPerKWh: 10}, {Name: "clean", Nodes: 20, CarbonGPerKWh: 100},
		{Name: "near", Nodes: 20, CarbonGPerKWh: 110}, {Name: "far", Nodes: 54, CarbonGPerKWh: 500},
	})}
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}, Value: 1000}
	w.must(rig.Create(w.ctx, w.Client.SchedulingV1().PriorityClasses().Create, class))

	nodes := rig.Nodes(w.sites)
	var residents []*v1.Pod
	for _, node := range nodes {
		site := siteOf(node.Name)
		node.Labels[v1.LabelTopologyZone] = site
		if effect, found := map[string]v1.TaintEffect{"reserved": v1.TaintEffectNoSchedule, "clean": v1.TaintEffectPreferNoSchedule}[site]; found {
			node.Spec.Taints = []v1.Taint{{Key: site, Effect: effect}}
		}
		resident := foreignPod(w.world, "on-"+node.Name, node.Name, "10m")
		resident.Labels, resident.Spec.Containers[0].Ports = map[string]string{"on": node.Name}, hostPort
		if node.Name != "far-50" {
			resident.Spec.PriorityClassName = class.Name
		}
		residents = append(residents, resident)
	}
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, nodes...))
	w.await(func() error { // Admission learns of the class a little later.
		_, err := w.pods.Create(w.ctx, residents[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
	w.create(residents...)
	w.createVolumeOn("far-7")
	w.createReplicaSet("must-spread", v1.DoNotSchedule)
	w.createReplicaSet("would-spread", v1.ScheduleAnyway)
	w.createReplicaSet("by-default", "")
	w.startServers()
	w.scheduler = w.startScheduler()
	return w
}

// createVolumeOn makes the claim "data", and binds it as the volume controller would.
func (w *shortlistWorld) createVolumeOn(node string) {
	core, size := w.Client.CoreV1(), v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
	w.must(rig.Create(w.ctx, core.PersistentVolumes().Create, &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: w.namespace},
		Spec: v1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes,
			PersistentVolumeSource: v1.PersistentVolumeSource{Local: &v1.LocalVolumeSource{Path: "/never-mounted"}},
			NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{
				NodeSelectorTerms: []v1.NodeSelectorTerm{matching(v1.LabelHostname, node)},
			}},
		},
	}))
	w.must(rig.Create(w.ctx, core.PersistentVolumeClaims(w.namespace).Create, &v1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data", Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec: v1.PersistentVolumeClaimSpec{
			AccessModes: modes, Resources: v1.VolumeResourceRequirements{Requests: size}, VolumeName: w.namespace,
		},
	}))
}

func (w *shortlistWorld) podWith(name string, edit func(*v1.PodSpec)) *v1.Pod {
	pod := w.pod(name)
	pod.Spec.Tolerations = []v1.Toleration{{Key: "clean", Operator: v1.TolerationOpExists}}
	edit(&pod.Spec)
	return pod
}

// outcomes names those of the shortlists that were tried while `run` ran.
func (w *shortlistWorld) outcomes(run func()) string {
	names := []string{"widened", "used", "all_nodes"}
	count := func(outcome string) float64 {
		return w.metric(w.scheduler, fmt.Sprintf("shortlists_total{outcome=%q}", outcome))
	}
	before := map[string]float64{}
	for _, name := range names {
		before[name] = count(name)
	}
	run()
	var seen []string
	for _, name := range names {
		if count(name) > before[name] {
			seen = append(seen, name)
		}
	}
	return strings.Join(seen, " ")
}

func beside(node string) v1.PodAffinityTerm {
	return v1.PodAffinityTerm{TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"on": node}}}
}

func TestAShortlistHidesNothing(t *testing.T) {
	w := newShortlistWorld(t)
	w.checkSinglePods()
	w.checkSpreading()
	w.checkAFullCluster()
}

func (w *shortlistWorld) checkSinglePods() {
	for _, row := range []struct {
		name, node, outcomes string
		edit                 func(*v1.PodSpec)
	}{
		{"plain", "clean-", "used", func(*v1.PodSpec) {}},
		{"selector", "far-", "used", func(pod *v1.PodSpec) { pod.NodeSelector = map[string]string{rig.SiteLabel: "far"} }},
		{"tolerates", "reserved-", "used", func(pod *v1.PodSpec) { pod.Tolerations[0].Key = "reserved" }},
		{"shuns", "near-", "all_nodes", func(pod *v1.PodSpec) { pod.Tolerations = nil }},
		{"prefers-node", "near-17.", "widened used", func(pod *v1.PodSpec) {
			pod.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{
				{Weight: 1, Preference: matching(v1.LabelHostname, "near-17")},
			}}}
		}},
		{"prefers-pod", "near-9.", "widened used", func(pod *v1.PodSpec) {
			pod.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{
				{Weight: 1, PodAffinityTerm: beside("near-9")},
			}}}
		}},
		{"requires-pod", "far-33.", "used", func(pod *v1.PodSpec) {
			pod.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{beside("far-33")}}}
		}},
		{"volume", "far-7.", "all_nodes", func(pod *v1.PodSpec) {
			pod.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{
				PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"},
			}}}
		}},
	} {
		got := w.outcomes(func() {
			w.create(w.podWith(row.name, row.edit))
			w.expectNote(row.name, " to "+row.node)
		})
		if got != row.outcomes {
			w.t.Errorf("%s: its shortlists were %q, want %q", row.name, got, row.outcomes)
		}
	}
	w.expectNote("plain", "Runners-up: near-", " at far ")
}

// createReplicaSet leaves it empty. Default spreading needs the scheduler to know it before its pods.
func (w *shortlistWorld) createReplicaSet(name string, spread v1.UnsatisfiableConstraintAction) {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	pod := w.podWith(name, func(pod *v1.PodSpec) {
		if spread != "" {
			pod.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: spread, LabelSelector: selector,
				NodeTaintsPolicy: ptr.To(v1.NodeInclusionPolicyHonor),
			}}
		}
	})
	pod.Labels = selector.MatchLabels
	pod.Annotations["sunward.dev/spread"] = "false" // So spreading is only points, which a list must allow for.
	w.must(rig.Create(w.ctx, w.Client.AppsV1().ReplicaSets(w.namespace).Create, rig.ReplicaSet(name, 0, pod)))
}

func (w *shortlistWorld) checkSpreading() {
	deploy := func(name string) counts {
		patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)
		_, err := w.Client.AppsV1().ReplicaSets(w.namespace).Patch(w.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		w.must(err)
		return w.awaitBound(name, replicas)
	}
	w.expect("required spreading", deploy("must-spread"), counts{"clean": 4, "near": 4, "far": 4})
	for _, name := range []string{"would-spread", "by-default"} {
		var got counts
		if outcomes := w.outcomes(func() { got = deploy(name) }); outcomes != "widened used" {
			w.t.Errorf("%s: the shortlists were %q", name, outcomes)
		}
		if got["near"] < replicas/4 || got["clean"] < replicas/2 || got["far"] > 0 {
			w.t.Errorf("%s: the pods should spread over the two good sites, but went to %v", name, got)
		}
	}

	// An autoscaler would react even to a brief mark, and each leaves an event.
	failures, err := w.Client.EventsV1().Events(w.namespace).List(w.ctx, metav1.ListOptions{FieldSelector: "reason=FailedScheduling"})
	w.must(err)
	for _, event := range failures.Items {
		w.t.Errorf("%s was marked unschedulable: %s", event.Regarding.Name, event.Note)
	}
}

func (w *shortlistWorld) checkAFullCluster() {
	w.create(
		w.podWith("large", func(pod *v1.PodSpec) {
			pod.Containers[0].Resources.Requests[v1.ResourceCPU] = *resource.NewQuantity(rig.NodeCPU, resource.DecimalSI)
		}),
		w.podWith("port", func(pod *v1.PodSpec) { pod.Containers[0].Ports = hostPort }))
	w.expectText("the event of a pod that is too large", w.events("large", "FailedScheduling")[0].Note, "94 Insufficient cpu")
	w.expectText("the event of a pod that finds no port", w.events("port", "FailedScheduling")[0].Note, "94 node(s) didn't have free ports")
	w.delete("large", "port")

	w.create(w.podWith("urgent", func(pod *v1.PodSpec) { pod.Containers[0].Ports, pod.PriorityClassName = hostPort, w.namespace }))
	w.expectNote("urgent", " to far-50.")
}
