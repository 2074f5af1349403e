package hold

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"sunward.dev/sunward/internal/informer"
)

// Switch names the ConfigMap that lets all held pods go. It is zero for none.
type Switch struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// FollowSwitch obeys the ConfigMap until ctx is done.
func (h *Holder) FollowSwitch(ctx context.Context, client kubernetes.Interface, name Switch) {
	if name != (Switch{}) {
		informer.FollowSwitch(ctx, client, name.Namespace, name.Name, h.setReleaseAll)
	}
}

func (h *Holder) setReleaseAll(on bool) {
	if h.releaseAll.Swap(on) != on {
		h.markAllChanged()
	}
}
