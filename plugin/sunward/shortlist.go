package sunward

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/metrics"
)

const (
	shortlistKey fwk.StateKey = Name + "/shortlist"

	// Kubernetes, too, looks at every node of a smaller cluster.
	shortlistFromNodes = 100
)

var _ fwk.PreFilterPlugin = (*Plugin)(nil)

// shortlist is one try at placing a pod on a few nodes. A PreFilter result is final: if no listed
// node fits, the pod is marked unschedulable, and preemption sees no other. So PreFilter lists nodes
// only within withShortlists, which keeps the answer only if all nodes would have given the same.
type shortlist struct {
	scoreboard *scoreboard

	// Set by PreFilter. There is no list if nodes is nil.
	owner string
	reach int
	nodes map[string]libscore.ListedNode

	proven bool // Set by PreScore: a leading node passed the filters.
}

func (l *shortlist) Clone() fwk.StateData { return l }

// schedulePod is the scheduler's filtering and scoring. How it is given the pod varies by version.
type schedulePod[Pod any] = func(context.Context, framework.Framework, fwk.CycleState, Pod) (scheduler.ScheduleResult, error)

// withShortlists tries a list first in the profiles that have a scoreboard. All tries happen in one
// cycle, so nothing outside sees one that fails.
func withShortlists[Pod any](schedule schedulePod[Pod], scoreboards map[string]*scoreboard) schedulePod[Pod] {
	return func(ctx context.Context, profile framework.Framework, state fwk.CycleState, pod Pod) (scheduler.ScheduleResult, error) {
		board := scoreboards[profile.ProfileName()]
		if board == nil {
			return schedule(ctx, profile, state, pod)
		}
		for list := (&shortlist{scoreboard: board}); ; list = (&shortlist{scoreboard: board, reach: list.reach}) {
			state.Write(shortlistKey, list)
			result, err := schedule(ctx, profile, state, pod)
			state.Delete(shortlistKey)
			if list.nodes == nil {
				return result, err
			}
			if err != nil || !list.proven {
				break
			}
			// Only now is it known which of the other plugins have a say about this pod.
			reach := board.learnReach(list.owner, state)
			if reach <= list.reach {
				metrics.ShortlistUsed.Inc()
				return result, nil
			}
			metrics.ShortlistWidened.Inc()
			list.reach = reach
			state.Delete(scoringKey)
		}
		metrics.ShortlistAllNodes.Inc()
		state.Delete(scoringKey)
		return schedule(ctx, profile, state, pod)
	}
}

// PreFilter narrows the choice to libscore's shortlist, where there is one.
func (p *Plugin) PreFilter(_ context.Context, state fwk.CycleState, pod *v1.Pod, all []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	noList := fwk.NewStatus(fwk.Skip)
	list := read[*shortlist](state, shortlistKey)
	// A daemon or a nominated pod has its node already.
	if list == nil || len(all) < shortlistFromNodes || pod.Status.NominatedNodeName != "" || describe.IsDaemon(pod) {
		return nil, noList
	}
	s := p.newScoring(pod)
	if s.table.Len() < len(all) {
		return nil, noList // A node that libscore has not heard of must have its chance.
	}
	list.owner = s.wishes.Owner
	list.reach = max(list.reach, list.scoreboard.lastReach(list.owner))
	s.candidates = s.table.Eligible(pod)
	terms := libscore.ShortlistTerms{Weight: list.scoreboard.weight, Reach: list.reach}
	// A list of most nodes saves little, and may cost a second try.
	listed, err := p.account.Cluster().Shortlist(p.request(s), terms, len(all)/2)
	if err != nil {
		return nil, noList
	}

	names := make(sets.Set[string], len(listed))
	list.nodes = make(map[string]libscore.ListedNode, len(listed))
	for _, node := range listed {
		name := s.table.Name(node.ID)
		names.Insert(name)
		list.nodes[name] = node
	}
	state.Write(scoringKey, s)
	return &fwk.PreFilterResult{NodeNames: names}, nil
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// score gives the nodes that passed the filters the scores that they have among all nodes.
func (l *shortlist) score(logger klog.Logger, pod *v1.Pod, nodes []fwk.NodeInfo) []uint8 {
	scores := make([]uint8, len(nodes))
	for i, node := range nodes {
		listed := l.nodes[node.Node().Name]
		scores[i] = listed.Score
		// A node with a PreferNoSchedule taint has lost points that the list counted on.
		l.proven = l.proven || (listed.Leads && !describe.Shuns(logger, pod, node.Node()))
	}
	return scores
}
