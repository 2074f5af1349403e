package sunward

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// Kubernetes, too, looks at every node of a smaller cluster.
const shortlistFromNodes = 100

// shortlist is the few nodes of one try. If none of them fits, the scheduler would mark the pod
// unschedulable, and preemption would see no other. So withTries keeps the answer only if all nodes
// would have given the same.
type shortlist struct {
	reach  int
	nodes  map[string]libscore.ListedNode // Nil if there is no list.
	whole  bool                           // It has the only candidate, which is not scored.
	proven bool                           // A leading node passed the filters.
}

// fill narrows the choice to libscore's shortlist. It is nil where there is none.
func (p *Plugin) fill(ctx context.Context, state fwk.CycleState, pod *v1.Pod, s *scoring, list *shortlist) *fwk.PreFilterResult {
	all := p.snapshot()
	// A daemon or a nominated pod has its node already.
	if len(all) < shortlistFromNodes || pod.Status.NominatedNodeName != "" || s.wishes.Daemon {
		return nil
	}
	if s.table.Len() < len(all) {
		return nil // A node that libscore has not heard of must have its chance.
	}
	list.reach = max(list.reach, p.scoreboard.lastReach(s.wishes.Owner))
	terms := libscore.ShortlistTerms{Weight: p.scoreboard.weight, Reach: list.reach}
	candidates := p.listable(ctx, state, pod, s)
	// A list of most nodes saves little, and may cost a second try.
	listed, err := p.account.Cluster().Shortlist(p.request(s, candidates), terms, len(all)/2)
	if err != nil {
		return nil
	}

	result := &fwk.PreFilterResult{NodeNames: make(sets.Set[string], len(listed))}
	list.nodes, list.whole = make(map[string]libscore.ListedNode, len(listed)), len(candidates) == 1
	for _, node := range listed {
		name := s.table.Name(node.ID)
		result.NodeNames.Insert(name)
		list.nodes[name] = node
	}
	return result
}

// listable gives the candidates for a list. libscore keeps a service spread by itself, but knows
// nothing of a pod's own rules about other pods, which would throw out most lists.
func (p *Plugin) listable(ctx context.Context, state fwk.CycleState, pod *v1.Pod, s *scoring) []libscore.NodeID {
	required := describe.HasSpreading(pod, v1.DoNotSchedule) || describe.RequiresOtherPods(pod)
	if !required && len(p.preferences(pod, s)) == 0 {
		return s.table.Eligible(pod)
	}
	nodes := p.eligible(pod, s.table)
	nodes = nodes.keep(func(i int) bool { return s.table.IsOpen(nodes.ids[i]) })
	if filters := p.stock.filtersInPlay(state, func(name string) bool { return name == names.PodTopologySpread }); filters != nil && describe.HasSpreading(pod, v1.DoNotSchedule) {
		standIns, of := nodes.standIns(pod)
		passed := make([]bool, len(standIns))
		for i, node := range standIns {
			passed[i] = passes(ctx, state, pod, filters, node)
		}
		nodes = nodes.keep(func(i int) bool { return passed[of[i]] })
	}
	if filters := p.stock.filtersInPlay(state, func(name string) bool { return name == names.InterPodAffinity }); filters != nil {
		nodes = nodes.keep(func(i int) bool { return passes(ctx, state, pod, filters, nodes.infos[i]) })
	}
	if len(nodes.ids) == 0 {
		return []libscore.NodeID{libscore.NoNode}
	}
	return p.keepApart(ctx, state, pod, s, nodes).ids
}

// score gives the nodes that passed the filters the scores that they have among all nodes.
func (l *shortlist) score(ctx context.Context, pod *v1.Pod, nodes []fwk.NodeInfo) []uint8 {
	scores := make([]uint8, len(nodes))
	for i, node := range nodes {
		listed := l.nodes[node.Node().Name]
		scores[i] = listed.Score
		// A node with a PreferNoSchedule taint has lost points that the list counted on.
		l.proven = l.proven || (listed.Leads && !describe.Shuns(klog.FromContext(ctx), pod, node.Node()))
	}
	return scores
}
