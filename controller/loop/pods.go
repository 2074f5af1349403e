package loop

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"sunward.dev/sunward/internal/describe"
)

const nodeIndex = "node"

// PodIndexers are those of the shared pod informer.
var PodIndexers = cache.Indexers{
	cache.NamespaceIndex: cache.MetaNamespaceIndexFunc,
	nodeIndex:            func(pod any) ([]string, error) { return []string{pod.(*v1.Pod).Spec.NodeName}, nil },
}

// AllPodsOn gives a node's pods from the cache. With no node's name, it gives those not bound.
func (e *Env) AllPodsOn(node string) (pods []*v1.Pod) {
	objects, _ := e.Informers.Core().V1().Pods().Informer().GetIndexer().ByIndex(nodeIndex, node) // The index exists.
	for _, object := range objects {
		pods = append(pods, object.(*v1.Pod))
	}
	return pods
}

// PodsOn leaves out DaemonSet and mirror pods.
func (e *Env) PodsOn(node string) []*v1.Pod {
	return slices.DeleteFunc(e.AllPodsOn(node), describe.IsDaemon)
}

// IsReady is false for a pod that is terminating, whatever its status says.
func IsReady(pod *v1.Pod) bool {
	return pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" &&
		slices.ContainsFunc(pod.Status.Conditions, func(condition v1.PodCondition) bool {
			return condition.Type == v1.PodReady && condition.Status == v1.ConditionTrue
		})
}
