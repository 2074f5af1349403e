package sunward

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"sunward.dev/sunward/internal/libscore"
)

const wakePollInterval = 500 * time.Millisecond

// awaitWake rejects a replica for now if only a sleeping node would spread its service. The pod is
// then Unschedulable, which is what the controller wakes nodes for, and preemption finds no node.
func (p *Plugin) awaitWake(ctx context.Context, state fwk.CycleState, pod *v1.Pod, s *scoring) *fwk.Status {
	if s.wishes.Service == "" || pod.Status.NominatedNodeName != "" || !p.waits(pod, s, s.table.Eligible(pod)) {
		return nil
	}
	// A volume or a required rule may keep it off the sleeping nodes anyway. Their taints will go.
	filters := p.stock.filtersInPlay(state, func(name string) bool { return name != names.TaintToleration })
	nodes := p.eligible(pod, s.table)
	nodes = nodes.keep(func(i int) bool { return passes(ctx, state, pod, filters, nodes.infos[i]) })
	if len(nodes.ids) == 0 || !p.waits(pod, s, nodes.ids) {
		return nil
	}
	wait := &scoring{wishes: s.wishes, table: s.table, candidates: nodes.ids}
	p.waiting.Store(pod.UID, wait)
	go p.activateAfter(klog.FromContext(ctx), pod, wait)
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "waits for a node to wake, so that its service is spread").WithPlugin(Name)
}

func (p *Plugin) waits(pod *v1.Pod, s *scoring, candidates []libscore.NodeID) bool {
	waits, _ := p.account.Cluster().SpreadWaits(p.request(s, candidates), pod.CreationTimestamp.Time)
	return waits
}

// activateAfter asks until libscore ends the wait, as it does at the latest after a set time. No one
// event would do: the wait also ends with a failed wake, or with another replica's place.
func (p *Plugin) activateAfter(logger klog.Logger, pod *v1.Pod, wait *scoring) {
	for waits := true; waits; waits = p.waits(pod, wait, wait.candidates) {
		time.Sleep(wakePollInterval)
		if latest, _ := p.waiting.Load(pod.UID); latest != wait {
			return
		}
		if table := p.account.Nodes(); table != wait.table {
			wait.candidates = slices.Clone(wait.candidates) // The scheduling cycle and other waits may share them.
			for i, id := range wait.candidates {
				wait.candidates[i] = table.ID(wait.table.Name(id))
			}
			wait.table = table
		}
	}
	p.waiting.CompareAndDelete(pod.UID, wait)
	p.handle.Activate(logger, map[string]*v1.Pod{pod.Name: pod})
}
