package sunward

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/plugin/hold"
)

const (
	gangPlugin  = "GangScheduling"
	noGangsNote = "It is in a PodGroup, and this scheduler started without gang scheduling, so it might bind only a part of the group. " +
		"Leave the pod to the default scheduler, or start Sunward's again with the right to read PodGroups and the gate GenericWorkload."
)

var (
	_ fwk.PreEnqueuePlugin  = (*Plugin)(nil)
	_ fwk.EnqueueExtensions = (*Plugin)(nil)
)

// PreEnqueue keeps a held pod out of the queue. Unlike a failed Filter, that sets no condition and
// preempts nothing, so no autoscaler adds a node for the pod.
func (p *Plugin) PreEnqueue(_ context.Context, pod *v1.Pod) *fwk.Status {
	if !p.honoursGangs && describe.InPodGroup(pod) {
		p.handle.EventRecorder().Eventf(pod, nil, v1.EventTypeWarning, "FailedScheduling", "Scheduling", noGangsNote)
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, noGangsNote)
	}
	if p.holder.Admits(pod, p.profile()) {
		return nil
	}
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "held for a better start")
}

func (p *Plugin) profile() hold.Profile {
	return hold.Profile{Queue: p.handle, Events: p.handle.EventRecorder(), Policies: p.policies}
}

// EventsToRegister names a rare event, since without this method the cluster's every change would
// stir the held pods. It is the holder that activates a pod; there is no event for time passing.
func (p *Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{{
		Event: fwk.ClusterEvent{Resource: fwk.Pod, ActionType: fwk.UpdatePodSchedulingGatesEliminated},
		QueueingHintFn: func(_ klog.Logger, pod *v1.Pod, _, _ any) (fwk.QueueingHint, error) {
			if p.holder.Holds(pod) {
				return fwk.QueueSkip, nil
			}
			return fwk.Queue, nil
		},
	}}, nil
}
