// Package informer holds what the scheduler and the controller share in following the API server.
package informer

import (
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// LivePodSelector is the field selector for pods that have not ended.
const LivePodSelector = "status.phase!=" + string(v1.PodSucceeded) + ",status.phase!=" + string(v1.PodFailed)

// LivePods keeps no more in memory than a scheduler does. Give it to a factory's InformerFor.
func LivePods(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
	informer := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, resync, cache.Indexers{}, func(options *metav1.ListOptions) {
		options.FieldSelector = LivePodSelector
	})
	_ = informer.SetTransform(DropManagedFields) // It fails only once an informer runs.
	return informer
}

// DropManagedFields is an informer's transform.
func DropManagedFields(object any) (any, error) {
	if accessor, err := meta.Accessor(object); err == nil {
		accessor.SetManagedFields(nil)
	}
	return object, nil
}

// Follow reports each change, with nil for the side on which the object does not exist.
func Follow[T metav1.Object](informer cache.SharedInformer, changed func(before, after T)) (cache.InformerSynced, error) {
	var none T
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { changed(none, object.(T)) },
		UpdateFunc: func(old, object any) {
			before, after := old.(T), object.(T)
			// After a broken watch, a deletion and a creation under one name arrive as an update.
			if before.GetUID() != after.GetUID() {
				changed(before, none)
				before = none
			}
			changed(before, after)
		},
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				object = tombstone.Obj
			}
			if before, ok := object.(T); ok {
				changed(before, none)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return registration.HasSynced, nil
}
