package account

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"sunward.dev/sunward/internal/libscore"
)

// PutHold publishes a pod's plan or release.
func (a *Account) PutHold(pod *v1.Pod, requests libscore.Pod, hold *libscore.Hold, arrival time.Time) {
	a.reportPod(a.store.PutHold(hold, requests, pod.Namespace, pod.Name, arrival), pod)
}

// DropHold frees the room reserved for a pod that was deleted before it was bound.
func (a *Account) DropHold(pod *v1.Pod) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.pods[pod.UID] == nil {
		a.reportPod(a.cluster.ForgetPod(string(pod.UID)), pod)
	}
	a.reportPod(a.store.RemoveHold(string(pod.UID)), pod)
}

// FollowSuccesses tells the store which pods ran to their end, until ctx is done. The scheduler's
// own informer cannot: there a pod that ends is deleted, in the state that it had before.
func (a *Account) FollowSuccesses(ctx context.Context, client kubernetes.Interface) {
	informer := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = "status.phase=" + string(v1.PodSucceeded)
	})
	// Finished pods may linger by the thousand, so keep no more than their names.
	err := informer.SetTransform(func(object any) (any, error) {
		if pod, ok := object.(*v1.Pod); ok {
			object = &v1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion,
			}}
		}
		return object, nil
	})
	note := func(object any) {
		pod := object.(*v1.Pod)
		a.reportPod(a.store.NoteSuccess(string(pod.UID)), pod)
	}
	if err == nil {
		_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    note,
			UpdateFunc: func(_, object any) { note(object) },
		})
	}
	if err != nil {
		a.logger.Error(err, "Sunward learns no run times")
		return
	}
	informer.RunWithContext(ctx)
}
