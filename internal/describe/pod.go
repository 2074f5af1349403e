package describe

import (
	"cmp"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"sunward.dev/sunward/internal/libscore"
)

// Wishes is what a pod asks for.
type Wishes struct {
	libscore.Pod
	Policy   string   // Empty for the profile's own.
	Problems []string // One sentence for each annotation that was ignored.

	Extended map[v1.ResourceName]int64 // Its requests of extended resources, which DRA may stand behind.

	Movable   bool
	Packs     bool // It is not kept apart from other pods, at a cost in carbon.
	StatesUse bool // Its utilization is not the built-in one.

	Deadline  time.Time // Zero for none.
	MaxDelayS float64   // Likewise.
	AtOnce    bool      // Its max delay is 0.

	Freedom libscore.Freedom // None if any annotation is malformed.
}

// MayWait is false for a pod with any malformed annotation: its owner meant something else.
func (w Wishes) MayWait() bool {
	return (w.MaxDelayS > 0 || !w.Deadline.IsZero()) && !w.AtOnce && len(w.Problems) == 0
}

// Assuming fills in what pods like this one use, unless it says so itself. 0 means unknown.
func (w Wishes) Assuming(utilization float64) Wishes {
	if !w.StatesUse && utilization > 0 {
		w.Utilization = utilization
	}
	return w
}

// scopeLinks names groups as scopedGroup does.
func scopeLinks(namespace string, wishes *Wishes) {
	if wishes.TalksTo == "" {
		return
	}
	var err error
	if wishes.TalksTo, err = libscore.ScopeLinks(wishes.TalksTo, namespace); err != nil {
		wishes.Problems = append(wishes.Problems, fmt.Sprintf(
			"Ignored the annotation %s: with its groups' namespaces, it is longer than %d bytes.",
			talksToKey, libscore.NameBytesMax))
	}
}

// AsksToMove tells whether the pod itself opts in, whatever its namespace says.
func AsksToMove(pod *v1.Pod) bool { return pod.Annotations[movableKey] == "true" }

// Pod reads a pod's requests and annotations. An annotation that is missing or malformed comes
// from the namespace's defaults, and failing that has its built-in value. A service's pod
// inherits no deadline and no max delay.
func Pod(pod *v1.Pod, defaults map[string]string) Wishes {
	// The stock scores' own reckoning. It follows a resize, and takes a container that requests no
	// CPU to need 100m, without which such a pod would cost nothing anywhere.
	requests := (&framework.PodInfo{Pod: pod}).CalculateResource()
	extended := requests.Resource.GetScalarResources()
	wishes := Wishes{Pod: libscore.Pod{
		UID:         string(pod.UID),
		Tenant:      pod.Namespace,
		CPU:         float64(requests.Non0CPU) / 1000,
		MemoryGiB:   float64(requests.Resource.GetMemory()) / bytesPerGiB,
		GPU:         requestedGPUs(extended),
		Utilization: 1,
		Daemon:      IsDaemon(pod),
		Job:         JobOf(pod),
	}, Extended: extended, Freedom: libscore.NoFreedom}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		wishes.Owner = string(owner.UID)
	}

	sources := []struct {
		owner  string
		values map[string]string
	}{{"pod", pod.Annotations}, {"namespace", defaults}}
	service := IsService(pod)
	for _, annotation := range annotations {
		sources := sources
		if service && (annotation.key == deadlineKey || annotation.key == maxDelayKey) {
			sources = sources[:1]
		}
		for _, source := range sources {
			value, found := source.values[annotation.key]
			if !found {
				continue
			}
			if annotation.read(value, &wishes) {
				break
			}
			wishes.Problems = append(wishes.Problems, fmt.Sprintf(
				"Ignored the %s's annotation %s: %.40q is not %s.",
				source.owner, annotation.key, value, annotation.expected))
		}
	}
	wishes.Group = scopedGroup(pod.Namespace, cmp.Or(wishes.Group, ownerGroup(pod)))
	wishes.Service = serviceOf(pod, &wishes)
	scopeLinks(pod.Namespace, &wishes)
	if len(wishes.Problems) > 0 {
		wishes.Freedom = libscore.NoFreedom
	}
	if wishes.Job != "" {
		// Only a job with time to lose is ever stopped.
		wishes.Interruptible = wishes.Freedom.Interrupts() && wishes.MayWait()
		wishes.JobSite = admittedSite(pod)
	}
	return wishes
}

// Start is when a pod began to count, given that it is first seen bound at `now`.
func Start(pod *v1.Pod, now time.Time) time.Time {
	recorded := pod.CreationTimestamp.Time // All there is for a pod that was created on its node.
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionTrue &&
			!condition.LastTransitionTime.IsZero() {
			recorded = condition.LastTransitionTime.Time
		}
	}
	// Kubernetes records whole seconds, which are minutes of a fast replay. For a bind that has
	// only just happened, our own clock is nearer.
	if recorded.IsZero() || now.Sub(recorded) < 2*time.Second {
		return now
	}
	return recorded
}

// Ended tells whether a pod has run to its end.
func Ended(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}
