package hold

import (
	"context"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/internal/informer"
)

const releaseAllKey = "releaseAll"

// Switch names the ConfigMap that lets all held pods go. It is zero for none.
type Switch struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// FollowSwitch obeys the ConfigMap until ctx is done. While that does not exist, the switch is off.
func (h *Holder) FollowSwitch(ctx context.Context, client kubernetes.Interface, name Switch) {
	if name == (Switch{}) {
		return
	}
	logger := klog.FromContext(ctx).WithValues("configMap", klog.KRef(name.Namespace, name.Name))
	source := coreinformers.NewFilteredConfigMapInformer(client, name.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name.Name).String()
	})
	_, err := informer.Follow(source, func(_, configMap *v1.ConfigMap) {
		on, err := isOn(configMap)
		if err != nil {
			logger.Error(err, "Sunward takes its switch to be off", "key", releaseAllKey)
		}
		if h.setReleaseAll(on) {
			logger.Info("Sunward's switch has changed", releaseAllKey, on)
		}
	})
	if err != nil {
		logger.Error(err, "Sunward cannot follow its switch")
		return
	}
	source.RunWithContext(ctx)
}

func isOn(configMap *v1.ConfigMap) (bool, error) {
	if configMap == nil || configMap.Data[releaseAllKey] == "" {
		return false, nil
	}
	return strconv.ParseBool(strings.TrimSpace(configMap.Data[releaseAllKey]))
}

func (h *Holder) setReleaseAll(on bool) (changed bool) {
	if h.releaseAll.Swap(on) == on {
		return false
	}
	h.markAllChanged()
	return true
}
