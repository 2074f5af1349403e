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

// readyPods goes by the selector, and so gives only pods of the Service's own namespace.
func readyPods(env *loop.Env, service *v1.Service) ([]*v1.Pod, error) {
	if len(service.Spec.Selector) == 0 || service.Spec.Type == v1.ServiceTypeExternalName {
		return nil, fmt.Errorf("the Service %s selects no pods, so nothing tells where it runs", service.Name)
	}
	pods, err := env.Informers.Core().V1().Pods().Lister().Pods(service.Namespace).List(labels.SelectorFromSet(service.Spec.Selector))
	pods = slices.DeleteFunc(pods, func(pod *v1.Pod) bool { return !loop.IsReady(pod) })
	slices.SortFunc(pods, func(a, b *v1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, err
}

// replicaOf counts on a pod's CPU request, which is all that it is sure to get.
func replicaOf(pod *v1.Pod) libscore.Replica {
	requests := loop.Requests(pod)
	return libscore.Replica{Node: pod.Spec.NodeName, PodUID: string(pod.UID), CPU: requests.Cpu().AsApproximateFloat64()}
}
