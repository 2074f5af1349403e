package sunward

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// An API server takes 100 requests at once on a connection. Each request beyond that dials one of
// its own, and nearly all are dropped after their TLS handshake. Watches and events need room too.
const bindsInFlightMax = 32

// pacedProfile keeps a burst of binds on the connections that are open.
type pacedProfile struct {
	framework.Framework
	inFlight chan struct{}
}

func (p pacedProfile) RunBindPlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	select {
	case p.inFlight <- struct{}{}:
	case <-ctx.Done():
		return fwk.AsStatus(context.Cause(ctx))
	}
	defer func() { <-p.inFlight }()
	return p.Framework.RunBindPlugins(ctx, state, pod, node)
}
