package describe

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

func TestNodeRules(t *testing.T) {
	tainted := func(key string, effect v1.TaintEffect) v1.NodeSpec {
		return v1.NodeSpec{Taints: []v1.Taint{{Key: key, Effect: effect}}}
	}
	asleep := values{PowerStateKey: PowerAsleep}
	for _, row := range []struct {
		name             string
		annotations      values
		node             v1.NodeSpec
		allowed, shunned bool
	}{
		{"tainted", nil, tainted("gpu", v1.TaintEffectNoSchedule), false, false},
		{"tolerated", nil, tainted("ours", v1.TaintEffectNoExecute), true, false},
		{"only a preference", nil, tainted("gpu", v1.TaintEffectPreferNoSchedule), true, true},
		{"a tolerated preference", nil, tainted("ours", v1.TaintEffectPreferNoSchedule), true, false},
		{"cordoned", nil, v1.NodeSpec{Unschedulable: true}, false, false},
		{"failed", nil, tainted(v1.TaintNodeUnreachable, v1.TaintEffectNoExecute), false, false},
		{"asleep", asleep, tainted(v1.TaintNodeUnreachable, v1.TaintEffectNoExecute), true, false},
		{"asleep and tainted", asleep, tainted("gpu", v1.TaintEffectNoSchedule), false, false},
	} {
		pod := &v1.Pod{Spec: v1.PodSpec{Tolerations: []v1.Toleration{{Key: "ours", Operator: v1.TolerationOpExists}}}}
		node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: row.annotations}, Spec: row.node}
		allowed, shunned := NodeRules(klog.Background(), pod)(node), Shuns(klog.Background(), pod, node)
		if allowed != row.allowed || shunned != row.shunned {
			t.Errorf("%s: allowed is %t, and shunned %t", row.name, allowed, shunned)
		}
	}
}

func TestIsPinned(t *testing.T) {
	requiring := func(key string) *v1.Affinity {
		return &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
			NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: []v1.NodeSelectorRequirement{{Key: key}}}},
		}}}
	}
	spreading := func(action v1.UnsatisfiableConstraintAction) v1.PodSpec {
		return v1.PodSpec{TopologySpreadConstraints: []v1.TopologySpreadConstraint{{WhenUnsatisfiable: action}}}
	}
	for _, row := range []struct {
		name, owner string
		spec        v1.PodSpec
		want        bool
	}{
		{"plain", "ReplicaSet", v1.PodSpec{}, false},
		{"a daemon", "DaemonSet", v1.PodSpec{}, true},
		{"any Linux node", "", v1.PodSpec{NodeSelector: values{v1.LabelOSStable: "linux"}, Affinity: requiring(v1.LabelArchStable)}, false},
		{"a selector", "", v1.PodSpec{NodeSelector: values{"pool": "a"}}, true},
		{"node affinity", "", v1.PodSpec{Affinity: requiring("pool")}, true},
		{"pod anti-affinity", "", v1.PodSpec{Affinity: &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{}},
		}}}, true},
		{"a claimed volume", "", v1.PodSpec{Volumes: []v1.Volume{{
			VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{}},
		}}}, true},
		{"required spreading", "", spreading(v1.DoNotSchedule), true},
		{"preferred spreading", "", spreading(v1.ScheduleAnyway), false},
	} {
		pod := ownedPod(row.owner, "owner", nil)
		pod.Spec = row.spec
		if got := IsPinned(pod); got != row.want {
			t.Errorf("%s: got %t", row.name, got)
		}
	}
}
