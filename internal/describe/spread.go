package describe

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PackByDefault changes a namespace's defaults, unless they say whether to spread.
func PackByDefault(defaults map[string]string) {
	if !has(defaults, spreadKey) {
		defaults[spreadKey] = "false"
	}
}

// serviceOf is what a pod is a replica of. Each revision of a Deployment has a controller of its own.
func serviceOf(pod *v1.Pod, wishes *Wishes) string {
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case wishes.Packs || wishes.Daemon || pod.DeletionTimestamp != nil:
	case wishes.Service != "":
		return scopedGroup(pod.Namespace, wishes.Service)
	case keepsReplicas(owner):
		return string(owner.UID)
	}
	return ""
}

// HasSpreading tells whether a pod has spreading of its own, of the required or the preferred kind.
func HasSpreading(pod *v1.Pod, kind v1.UnsatisfiableConstraintAction) bool {
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(spread v1.TopologySpreadConstraint) bool {
		return spread.WhenUnsatisfiable == kind
	})
}

// AvoidsPods tells whether a pod has preferred anti-affinity.
func AvoidsPods(pod *v1.Pod) bool {
	affinity := pod.Spec.Affinity
	return affinity != nil && affinity.PodAntiAffinity != nil &&
		len(affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0
}
