package describe

import (
	"cmp"
	"encoding/json"
	"reflect"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/internal/libscore"
)

const (
	// JobStateKey is on a job that the controller manages. It is a JSON object.
	JobStateKey = annotationPrefix + "job-state"
	// AdmittedKey is on the pods that Kueue admitted through Sunward's check. It names their site, or is AnySite.
	AdmittedKey = annotationPrefix + "admitted"
	// AnySite is for a job that was admitted with no plan.
	AnySite = "any"

	// A JobSet gives its pods these labels.
	JobSetNameLabel = "jobset.sigs.k8s.io/jobset-name"
	JobSetUIDLabel  = "jobset.sigs.k8s.io/jobset-uid"
)

// Kubernetes 1.35 has the field under its earlier name.
var podGroupField, _ = reflect.TypeFor[v1.PodSpec]().FieldByNameFunc(func(name string) bool {
	return name == "SchedulingGroup" || name == "WorkloadRef"
})

func podGroupRef(pod *v1.Pod) reflect.Value {
	return reflect.ValueOf(&pod.Spec).Elem().FieldByIndex(podGroupField.Index)
}

// InPodGroup tells whether a pod is under Kubernetes' own gang scheduling.
func InPodGroup(pod *v1.Pod) bool { return !podGroupRef(pod).IsNil() }

// PodGroup names a pod's PodGroup, or is empty. Before Kubernetes 1.36 that is a path within a Workload.
func PodGroup(pod *v1.Pod) (name string) {
	ref := podGroupRef(pod)
	if ref.IsNil() {
		return ""
	}
	for i := range ref.Elem().NumField() {
		if part := reflect.Indirect(ref.Elem().Field(i)); part.Kind() == reflect.String && part.String() != "" {
			if name != "" {
				name += "/"
			}
			name += part.String()
		}
	}
	return name
}

// JobOf gives a UID for the pod's JobSet, or else that of its Job, or else one for its PodGroup. It is
// empty for any other pod.
func JobOf(pod *v1.Pod) string {
	if jobSet := JobSetOf(pod); jobSet != "" {
		return jobSet
	}
	if Job(pod) != "" {
		return string(metav1.GetControllerOfNoCopy(pod).UID)
	}
	return PodGroupOf(pod)
}

// JobSetOf is the JobSetID of the pod's JobSet, or empty. An old JobSet tells its pods only its name.
func JobSetOf(pod *v1.Pod) string {
	if name := pod.Labels[JobSetNameLabel]; name != "" {
		return JobSetID(pod.Namespace, cmp.Or(pod.Labels[JobSetUIDLabel], name))
	}
	return ""
}

// JobSetID is the UID that a JobSet goes by. Anyone may write a label, so one counts only within its namespace.
func JobSetID(namespace, uid string) string { return scopedGroup("jobset/"+namespace, uid) }

// PodGroupOf stands in for the UID of the pod's PodGroup, which a pod knows only by name. It is empty for none.
func PodGroupOf(pod *v1.Pod) string {
	if !InPodGroup(pod) {
		return ""
	}
	return scopedGroup("podgroup/"+pod.Namespace, PodGroup(pod))
}

// JobSite reads from a job's annotations where the controller has planned it, if anywhere.
func JobSite(annotations map[string]string) string {
	var state struct{ Site string }
	_ = json.Unmarshal([]byte(annotations[JobStateKey]), &state) // It is the controller that warns of a broken state.
	return siteName(state.Site)
}

// IsAdmitted tells whether a pod has had its wait in Kueue.
func IsAdmitted(pod *v1.Pod) bool { return has(pod.Annotations, AdmittedKey) }

func admittedSite(pod *v1.Pod) string {
	if site := pod.Annotations[AdmittedKey]; site != AnySite {
		return siteName(site)
	}
	return ""
}

// siteName drops a name for which libscore would refuse the whole pod.
func siteName(name string) string {
	if len(name) > libscore.NameBytesMax {
		return ""
	}
	return name
}
