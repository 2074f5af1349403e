package live

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

const replicas = 12

func matching(key string, values ...string) v1.NodeSelectorTerm {
	return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: key, Operator: v1.NodeSelectorOpIn, Values: values}}}
}

func requireNodes(key string, values ...string) *v1.Affinity {
	return &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{matching(key, values...)}},
	}}
}

// deploy lets a Deployment that has opted out of spreading choose between the best site and another,
// and says how many of its pods went to the other.
func (w *world) deploy(name, other string, prefer func(pod *v1.Pod)) int {
	name += "-" + other
	template := w.replica(name, packs)
	// So small that the stock scores for resources stay level.
	template.Spec.Containers[0].Resources.Requests = v1.ResourceList{
		v1.ResourceCPU: resource.MustParse("10m"), v1.ResourceMemory: resource.MustParse("10Mi"),
	}
	template.Spec.Affinity = requireNodes(rig.SiteLabel, "best", other)
	prefer(template)
	w.deployment(template, replicas)
	return w.awaitBound(name+"-", replicas)[other]
}

// docs/reference/scheduler.md says that a preference wins up to about 1.4 times the best cost. With -v this
// prints how many of 12 pods went to the costlier of two sites:
//
//	Cost against the best     1.05  1.1  1.2  1.3  1.4  1.5  2
//	No preference                0    0    0    0    0    0  0
//	Preferred node affinity     12   12   12   12   12    0  0
//	Preferred spreading          5    5    4    3    2    0  0
func TestPreferencesWinWhileTheGapIsSmall(t *testing.T) {
	percents := []int{105, 110, 120, 130, 140, 150, 200}
	sites := []rig.Site{{Name: "best", Nodes: replicas, CarbonGPerKWh: 100}}
	for _, percent := range percents {
		sites = append(sites, rig.Site{Name: fmt.Sprint("at", percent), Nodes: replicas, CarbonGPerKWh: float64(percent)})
	}
	w := newWorld(t, sites)
	w.startScheduler()

	t.Logf("Of %d pods, those at the costlier site:", replicas)
	for _, percent := range percents {
		other := fmt.Sprint("at", percent)
		plain := w.deploy("plain", other, func(*v1.Pod) {})
		affinity := w.deploy("affinity", other, func(pod *v1.Pod) {
			pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = []v1.PreferredSchedulingTerm{
				{Weight: 100, Preference: matching(rig.SiteLabel, other)},
			}
		})
		spread := w.deploy("spread", other, func(pod *v1.Pod) {
			pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: rig.SiteLabel, WhenUnsatisfiable: v1.ScheduleAnyway,
				LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			}}
		})
		t.Logf("cost %d%%: no preference %2d, preferred affinity %2d, preferred spreading %2d", percent, plain, affinity, spread)

		if plain != 0 {
			t.Errorf("at %d%%, pods with no preference went to the costlier site", percent)
		}
		if percent <= 120 && (affinity != replicas || spread < replicas/4) {
			t.Errorf("at %d%%, preferences should win", percent)
		}
		if percent >= 200 && affinity+spread != 0 {
			t.Errorf("at %d%%, preferences should lose", percent)
		}
	}
}
