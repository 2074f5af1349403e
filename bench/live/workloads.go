package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

const smallReplicas = 5

// workload is one kind of pod.
type workload struct {
	name, title string
	replicas    int // Of each Deployment, at most. 0 for pods of none.
	constrain   func(pod *v1.Pod, deployment int)
}

var workloads = []workload{
	{name: "plain", title: "plain pods"},
	{name: "small", title: "many small Deployments", replicas: smallReplicas},
	{name: "large", title: "one large Deployment", replicas: 1 << 30},
	{"prefer-spread", "small Deployments with ScheduleAnyway over zones", smallReplicas, spreadOverZones(v1.ScheduleAnyway)},
	{"must-spread", "small Deployments with DoNotSchedule over zones", smallReplicas, spreadOverZones(v1.DoNotSchedule)},
	{"zone", "small Deployments with required affinity to three zones", smallReplicas, requireZones},
}

func workloadNames() string {
	var names []string
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return strings.Join(names, ",")
}

func workloadHelp() (text string) {
	for _, w := range workloads {
		text += fmt.Sprintf("\n%-14s %s", w.name, w.title)
	}
	return text + "\n"
}

func chooseWorkloads(names string) (chosen []workload, _ error) {
	if names == "all" {
		return workloads, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		at := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if at < 0 {
			return nil, fmt.Errorf("-workloads: %q is not one of %s", name, workloadNames())
		}
		chosen = append(chosen, workloads[at])
	}
	return chosen, nil
}

func spreadOverZones(kind v1.UnsatisfiableConstraintAction) func(*v1.Pod, int) {
	return func(pod *v1.Pod, _ int) {
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: kind, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
		}}
	}
}

func requireZones(pod *v1.Pod, deployment int) {
	zones := v1.NodeSelectorRequirement{Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn}
	for i := range 3 {
		zones.Values = append(zones.Values, siteName((deployment+i)%min(siteCount, *nodeCount)))
	}
	pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
		NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: []v1.NodeSelectorRequirement{zones}}},
	}}}
}

// KWOK leaves pods with this label alone. Its status writes would slow both sides, and blur the ratios.
var podLabels = map[string]string{"sunward.dev/replay": "bench"}

// pods request 1 to 16 cores, so that they use up the best sites' surplus and have to move on.
func pods(count int) []*v1.Pod {
	list := rig.Pods(namespace, "pod", count)
	for i, pod := range list {
		pod.Labels = maps.Clone(podLabels)
		pod.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = *resource.NewQuantity(int64(1+i%16), resource.DecimalSI)
	}
	return list
}

// prepare gives the pods, and creates their ReplicaSets, from which the stock scheduler takes its
// default spreading. No controller runs here.
func (w workload) prepare(ctx context.Context, r *rig.Rig, count int) ([]*v1.Pod, error) {
	list := pods(count)
	if w.replicas == 0 {
		return list, nil
	}
	var set *appsv1.ReplicaSet
	for i, pod := range list {
		name := fmt.Sprint(w.name, "-", i/w.replicas)
		pod.Labels["app"] = name
		if w.constrain != nil {
			w.constrain(pod, i/w.replicas)
		}
		if i%w.replicas == 0 {
			var err error
			if set, err = r.Client.AppsV1().ReplicaSets(namespace).Create(ctx, rig.ReplicaSet(name, 0, pod), metav1.CreateOptions{}); err != nil {
				return nil, err
			}
		}
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	}
	return list, nil
}
