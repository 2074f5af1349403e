package route

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/libscore"
)

// findService gives nil if the cache has none of that name.
func findService(env *loop.Env, namespace, name string) *v1.Service {
	service, _ := env.Informers.Core().V1().Services().Lister().Services(namespace).Get(name)
	return service
}

type label struct{ key, value string }

// podIndex holds ready pods by namespace and label, so that a pass reads each namespace once however
// many Services it has. Each pass starts with an empty one.
type podIndex map[string]map[label][]*v1.Pod

func (index podIndex) of(env *loop.Env, namespace string) map[label][]*v1.Pod {
	if index[namespace] == nil {
		byLabel := map[label][]*v1.Pod{}
		pods, _ := env.Informers.Core().V1().Pods().Lister().Pods(namespace).List(labels.Everything()) // A cache cannot fail.
		for _, pod := range slices.DeleteFunc(pods, func(pod *v1.Pod) bool { return !loop.IsReady(pod) }) {
			for key, value := range pod.Labels {
				byLabel[label{key, value}] = append(byLabel[label{key, value}], pod)
			}
		}
		index[namespace] = byLabel
	}
	return index[namespace]
}

// readyPods goes by the selector, and so gives only pods of the Service's own namespace.
func (index podIndex) readyPods(env *loop.Env, service *v1.Service) ([]*v1.Pod, error) {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == v1.ServiceTypeExternalName {
		return nil, fmt.Errorf("the Service %s selects no pods, so nothing tells where it runs", service.Name)
	}
	var candidates [][]*v1.Pod
	for key, value := range service.Spec.Selector {
		candidates = append(candidates, index.of(env, service.Namespace)[label{key, value}])
	}
	fewest := slices.MinFunc(candidates, func(a, b []*v1.Pod) int { return len(a) - len(b) })
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := slices.DeleteFunc(slices.Clone(fewest), func(pod *v1.Pod) bool { return !selector.Matches(labels.Set(pod.Labels)) })
	slices.SortFunc(pods, func(a, b *v1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, nil
}

// replicaOf counts on a pod's CPU request, which is all that it is sure to get.
func replicaOf(pod *v1.Pod) libscore.Replica {
	requests := loop.Requests(pod)
	return libscore.Replica{Node: pod.Spec.NodeName, PodUID: string(pod.UID), CPU: requests.Cpu().AsApproximateFloat64()}
}
