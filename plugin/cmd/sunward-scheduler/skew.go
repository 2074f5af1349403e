package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/klog/v2"
)

// awaitServerVersion outwaits an API server that is down, as the scheduler itself would.
func awaitServerVersion(ctx context.Context, server discovery.ServerVersionInterface) (info *apiversion.Info, err error) {
	err = wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(context.Context) (bool, error) {
		var err error
		if info, err = server.ServerVersion(); err != nil {
			klog.FromContext(ctx).Error(err, "Sunward cannot ask the API server for its version yet")
		}
		return err == nil, nil
	})
	return info, err
}

// checkSkew applies Kubernetes' rule: a scheduler is never newer than its API server, and at most
// one minor version older. Outside it, the scheduler may wait for ever for an API that is not served.
func checkSkew(own *version.Version, info *apiversion.Info) error {
	// Vendors add to a minor version, as in "37+".
	text := cmp.Or(info.EmulationMajor, info.Major) + "." + cmp.Or(info.EmulationMinor, info.Minor)
	server, err := version.ParseGeneric(text)
	if err != nil {
		if server, err = version.ParseGeneric(info.GitVersion); err != nil {
			return fmt.Errorf("the API server's version %q cannot be read", info.GitVersion)
		}
	}
	if server.Major() == own.Major() && (server.Minor() == own.Minor() || server.Minor() == own.Minor()+1) {
		return nil
	}
	return fmt.Errorf("this scheduler is Kubernetes %[1]d.%[2]d and supports API servers %[1]d.%[2]d and %[1]d.%[3]d, "+
		"but the cluster's is %[4]d.%[5]d: use a build for it (make KUBE=%[4]d.%[5]d; docs/reference/install.md lists the versions)",
		own.Major(), own.Minor(), own.Minor()+1, server.Major(), server.Minor())
}
