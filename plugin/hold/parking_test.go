package hold

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/queuesort"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// inScope gives what this version of the queue takes first: a context or a logger.
func inScope[Scope any](t *testing.T, _ func(Scope, *v1.Pod)) Scope {
	if scope, ok := t.Context().(Scope); ok {
		return scope
	}
	return any(klog.Background()).(Scope)
}

func TestHeldPodsStayOutsideTheRealQueue(t *testing.T) {
	metrics.Register()
	f := newFixture(t)
	parking := f.Park(queue.NewTestQueue(t.Context(), new(queuesort.PrioritySort).Less), map[string]Profile{"": f.profile})
	scope := inScope(t, parking.Add)
	expectQueued := func(want ...string) {
		t.Helper()
		var names []string
		pods, _ := parking.PendingPods()
		for _, pod := range pods {
			names = append(names, pod.Name+pod.Labels["edit"])
		}
		if slices.Sort(names); !slices.Equal(names, want) {
			t.Errorf("the queue has %v, not %v", names, want)
		}
	}

	held, deleted := waitingPod("held", "24h", "a", ""), waitingPod("deleted", "24h", "a", "")
	ordinary, foreign := waitingPod("ordinary", "", "a", ""), waitingPod("foreign", "24h", "a", "")
	ordinary.Annotations, ordinary.Spec.RestartPolicy, foreign.Spec.SchedulerName = nil, v1.RestartPolicyAlways, "other"
	f.holdAll(held, deleted)
	for _, pod := range []*v1.Pod{held, deleted, ordinary, foreign} {
		parking.Add(scope, pod)
	}
	edited := held.DeepCopy()
	edited.Labels = map[string]string{"edit": "-edited"}
	parking.Update(scope, held, edited)
	switch remove := any(parking.Delete).(type) {
	case func(*v1.Pod):
		remove(deleted)
	case func(klog.Logger, *v1.Pod):
		remove(klog.Background(), deleted)
	}
	expectQueued("foreign", "ordinary")

	f.setReleaseAll(true)
	f.turnUntil("the releases", func() bool { return len(f.released) == 2 })
	expectQueued("foreign", "held-edited", "ordinary")
}
