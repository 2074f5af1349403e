package sunward

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// keepApart leaves the nodes among which carbon may choose: of those that keep the pod's service
// spread, the ones that its own preferences rate best. It leaves at least one, if given any.
func (p *Plugin) keepApart(ctx context.Context, state fwk.CycleState, pod *v1.Pod, s *scoring, nodes nodeList) nodeList {
	if s.wishes.Service != "" {
		if allowed, err := p.account.Cluster().Spread(p.request(s, nodes.ids)); err == nil {
			nodes = nodes.keep(func(i int) bool { return allowed[i] })
		}
	}
	if preferences := p.preferences(pod, s); len(preferences) > 0 && len(nodes.infos) > 1 {
		// A plugin that fails here fails again when the scheduler asks it, unless it is muted.
		points, ok := p.stock.rate(ctx, state, pod, preferences, nodes.infos)
		if s.preferred = ok; ok {
			best := slices.Max(points)
			nodes = nodes.keep(func(i int) bool { return points[i] == best })
		}
	}
	return nodes
}

// preferences names the stock plugins whose say about this pod outranks carbon.
func (p *Plugin) preferences(pod *v1.Pod, s *scoring) (plugins []string) {
	if s.wishes.Packs {
		return nil
	}
	if describe.HasSpreading(pod, v1.ScheduleAnyway) {
		plugins = append(plugins, names.PodTopologySpread)
	}
	if describe.AvoidsPods(pod) {
		plugins = append(plugins, names.InterPodAffinity)
	}
	return plugins
}

// spent names the stock plugins that have nothing to add once the nodes are kept apart. The rule
// stands in for Kubernetes' built-in spreading, except where the stock scores decide alone.
func (p *Plugin) spent(pod *v1.Pod, s *scoring) (plugins []string) {
	if s.preferred {
		plugins = p.preferences(pod, s)
	}
	if s.wishes.Service != "" && s.err == nil && p.stock.builtInSpreading && len(pod.Spec.TopologySpreadConstraints) == 0 {
		plugins = append(plugins, names.PodTopologySpread)
	}
	return plugins
}

// nodeList has each node in both forms.
type nodeList struct {
	infos []fwk.NodeInfo
	ids   []libscore.NodeID
}

func (s *scoring) listOf(infos []fwk.NodeInfo) nodeList {
	ids := make([]libscore.NodeID, len(infos))
	for i, info := range infos {
		ids[i] = s.table.ID(info.Node().Name)
	}
	return nodeList{infos, ids}
}

// eligibleOf leaves the nodes, awake or not, that the pod's selector, required node affinity and
// tolerations allow.
func (s *scoring) eligibleOf(pod *v1.Pod, infos []fwk.NodeInfo) nodeList {
	nodes, eligible := s.listOf(infos), s.table.Eligible(pod)
	if eligible == nil {
		return nodes
	}
	return nodes.keep(func(i int) bool {
		_, found := slices.BinarySearch(eligible, nodes.ids[i])
		return found
	})
}

func (l nodeList) keep(keeps func(i int) bool) nodeList {
	kept := nodeList{make([]fwk.NodeInfo, 0, len(l.ids)), make([]libscore.NodeID, 0, len(l.ids))}
	for i, id := range l.ids {
		if keeps(i) {
			kept.infos, kept.ids = append(kept.infos, l.infos[i]), append(kept.ids, id)
		}
	}
	return kept
}
