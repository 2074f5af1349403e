package hold

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// DefaultMaxPriority is the highest priority of a pod that inherits a delay, unless configured.
const DefaultMaxPriority = 1000

// facts is all that the rule looks at.
type facts struct {
	pod         *v1.Pod
	owners      findings // Zero until they are read.
	othersRun   bool     // Another pod of its workload is bound.
	maxPriority int32
}

// exemptions are the pods that an owner's or a namespace's delay does not hold. Each gives its reason.
var exemptions = []func(facts) (applies bool, why string){
	func(f facts) (bool, string) {
		if priority := ptr.Deref(f.pod.Spec.Priority, 0); priority > f.maxPriority {
			return true, fmt.Sprintf("its priority of %d is above %d", priority, f.maxPriority)
		}
		return false, ""
	},
	func(f facts) (bool, string) {
		return controllerOf(f.pod).Kind == "Pod" || f.pod.Labels["spark-role"] == "executor", "the pod that started it waits for it"
	},
	func(f facts) (bool, string) {
		// Steps do not all run at once, so none can be waiting for another.
		return f.othersRun && !f.owners.isStep, "other pods of its workload are running, and may wait for it"
	},
	func(f facts) (bool, string) {
		return f.owners.hook || isHook(f.pod.Annotations), "it is a hook, which a release waits for"
	},
	func(f facts) (bool, string) {
		return f.pod.Labels["dag_id"] != "" && f.pod.Labels["task_id"] != "", "Airflow waits for it to start"
	},
	func(f facts) (bool, string) {
		return f.pod.Labels["workflows.argoproj.io/component"] != "", "it is no step, and Argo waits for it"
	},
	func(f facts) (bool, string) { return f.owners.unsure != "", f.owners.unsure },
}

func isHook(annotations map[string]string) bool {
	return annotations["helm.sh/hook"] != "" || annotations["argocd.argoproj.io/hook"] != ""
}

// exemption says why a pod with no terms of its own must not wait, or is empty.
func (f facts) exemption() string {
	for _, row := range exemptions {
		if applies, why := row(f); applies {
			return why
		}
	}
	return ""
}
