package main

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
)

// mayAdoptGangs is false if the user has set the gate, or while its API was alpha and changed with each version.
func mayAdoptGangs(own *version.Version) bool {
	gates := utilfeature.DefaultMutableFeatureGate
	return own.AtLeast(version.MajorMinor(1, 37)) && !gates.Enabled(features.GenericWorkload) && !gates.ExplicitlySet(features.GenericWorkload)
}

// canListPodGroups covers both the API and the right. Without either, the gate would keep the
// scheduler waiting for ever for its cache.
func canListPodGroups(ctx context.Context, client kubernetes.Interface) bool {
	return client.Discovery().RESTClient().Get().AbsPath("/apis/scheduling.k8s.io/v1beta1/podgroups").
		Param("limit", "1").Timeout(10*time.Second).Do(ctx).Error() == nil
}

// adoptGangs turns Kubernetes' gang scheduling on where the cluster has it. Call it before the scheduler is built.
func adoptGangs(ctx context.Context, opts *options.Options, configuration *config.KubeSchedulerConfiguration) error {
	connection, err := clientcmd.BuildConfigFromFlags(opts.Master, configuration.ClientConnection.Kubeconfig)
	if err != nil {
		return nil // Building the scheduler will say so, after any fault in the arguments.
	}
	if client, err := kubernetes.NewForConfig(connection); err != nil || !canListPodGroups(ctx, client) {
		return nil
	}
	klog.FromContext(ctx).Info("Sunward honours PodGroups, since the cluster has them")
	return utilfeature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{string(features.GenericWorkload): true})
}

var errGangsFoundLate = errors.New("the API server answered late, and has PodGroups: start the scheduler again to honour them")
