package describe

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/internal/libscore"
)

// A CronJob names each Job after itself and the minute, since 1970, at which it was due.
var cronJobRun = regexp.MustCompile(`^(.+)-\d{8}$`)

// IsService tells whether a pod is meant to run for good.
func IsService(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return keepsReplicas(owner) || (owner != nil && owner.Kind == "DaemonSet") || pod.Spec.RestartPolicy == v1.RestartPolicyAlways
}

func keepsReplicas(owner *metav1.OwnerReference) bool {
	return owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "ReplicationController" || owner.Kind == "StatefulSet")
}

// SucceedsOnDelete is for pods that do no real work and have no status, such as a replay's. One that
// is evicted has not run to its end.
func SucceedsOnDelete(pod *v1.Pod) bool {
	return pod.Annotations[annotationPrefix+"succeeds-on-delete"] == "true" && !IsEvicted(pod)
}

// IsEvicted tells whether a pod is ended by an eviction, a preemption or the like.
func IsEvicted(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition v1.PodCondition) bool {
		return condition.Type == v1.DisruptionTarget && condition.Status == v1.ConditionTrue
	})
}

// Job names the Job that a pod belongs to, or is empty.
func Job(pod *v1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "Job" && owner.APIVersion == "batch/v1" {
		return owner.Name
	}
	return ""
}

// ownerGroup reads only the pod, so that every pod can be grouped without asking the API server.
func ownerGroup(pod *v1.Pod) string {
	if job := Job(pod); job != "" {
		if match := cronJobRun.FindStringSubmatch(job); match != nil {
			return "cronjob/" + match[1]
		}
		return "job/" + job
	}
	labels := pod.Labels
	if workflow := labels["workflows.argoproj.io/workflow"]; workflow != "" {
		// A step is named after its workflow, and that after its CronWorkflow or generateName.
		step := strings.TrimPrefix(pod.Annotations["workflows.argoproj.io/node-name"], workflow)
		if dash := strings.LastIndex(workflow, "-"); dash > 0 {
			workflow = workflow[:dash]
		}
		return "argo/" + workflow + step
	}
	if task := cmp.Or(labels["tekton.dev/pipelineTask"], labels["tekton.dev/task"]); task != "" {
		return "tekton/" + labels["tekton.dev/pipeline"] + "/" + task
	}
	return ""
}

// scopedGroup keeps one namespace's pods from teaching another's.
func scopedGroup(namespace, group string) string {
	if group == "" {
		return ""
	}
	if scoped := namespace + "/" + group; len(scoped) <= libscore.NameBytesMax {
		return scoped
	}
	return fmt.Sprintf("%s/%x", namespace, sha256.Sum256([]byte(group)))
}

// Arrival is when a pod was created, given that it is first seen at `now`. As in Start, our own
// clock is finer than the whole second that Kubernetes records.
func Arrival(pod *v1.Pod, now time.Time) time.Time {
	recorded := pod.CreationTimestamp.Time
	switch age := now.Sub(recorded); {
	case recorded.IsZero() || age < time.Second:
		return now
	case age < 2*time.Second:
		return recorded.Add(time.Second)
	}
	return recorded
}
