package describe

import (
	"regexp"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
)

const awaitsSite = "waits for nodes to wake, so that its gang is together at site "

var awaitedSite = regexp.MustCompile(awaitsSite + `"([^"]*)"`)

// The scheduler's words for a volume claim that is missing or unbound, which no node can cure.
var lacksClaim = regexp.MustCompile(`persistentvolumeclaim "|unbound immediate PersistentVolumeClaims`)

// LacksNode is for a pod that a scheduler has found no node for. A held or gated pod is not one.
func LacksNode(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil &&
		slices.ContainsFunc(pod.Status.Conditions, func(condition v1.PodCondition) bool {
			return condition.Type == v1.PodScheduled && condition.Reason == v1.PodReasonUnschedulable &&
				!lacksClaim.MatchString(condition.Message)
		})
}

// AwaitsSite is why the scheduler leaves a gang's pod unschedulable for now.
func AwaitsSite(site string) string { return awaitsSite + strconv.Quote(site) }

// AwaitedSite reads that back from the pod, for the controller that wakes nodes. It is empty for any other pod.
func AwaitedSite(pod *v1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if match := awaitedSite.FindStringSubmatch(condition.Message); match != nil && condition.Type == v1.PodScheduled {
			return match[1]
		}
	}
	return ""
}
