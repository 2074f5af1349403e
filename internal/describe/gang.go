package describe

import (
	"reflect"

	v1 "k8s.io/api/core/v1"
)

// Kubernetes 1.35 has the field under its earlier name.
var podGroupField, _ = reflect.TypeFor[v1.PodSpec]().FieldByNameFunc(func(name string) bool {
	return name == "SchedulingGroup" || name == "WorkloadRef"
})

// InPodGroup tells whether a pod is under Kubernetes' own gang scheduling.
func InPodGroup(pod *v1.Pod) bool {
	return !reflect.ValueOf(&pod.Spec).Elem().FieldByIndex(podGroupField.Index).IsNil()
}
