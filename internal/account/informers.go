package account

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"sunward.dev/sunward/internal/informer"
)

func (a *Account) follow(factory informers.SharedInformerFactory) error {
	core := factory.Core().V1()
	return errors.Join(
		handle(a, core.Namespaces().Informer(), a.setNamespace, a.removeNamespace),
		handle(a, core.Nodes().Informer(), a.setNode, a.removeNode),
		handle(a, core.Pods().Informer(), a.setPod, a.removePod),
	)
}

type apiObject interface {
	metav1.Object
	comparable
}

// handle follows an informer that the account waits for.
func handle[T apiObject](a *Account, source cache.SharedInformer, set, remove func(T)) error {
	synced, err := followLocked(a, source, set, remove)
	if err == nil {
		a.handlers = append(a.handlers, synced)
	}
	return err
}

// followLocked turns an informer's events into calls of set and remove, made under the account's lock.
func followLocked[T apiObject](a *Account, source cache.SharedInformer, set, remove func(T)) (cache.InformerSynced, error) {
	return informer.Follow(source, func(before, after T) {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		var none T
		if after == none {
			remove(before)
		} else {
			set(after)
		}
	})
}
