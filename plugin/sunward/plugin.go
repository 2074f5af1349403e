// Package sunward is the kube-scheduler plugin. Whenever libscore has no answer, the stock scores
// decide. The plugin turns a pod away only while it is held (enqueue.go), while it waits for a node to
// wake (wake.go), or if it is in a PodGroup that this scheduler could not bind whole.
package sunward

import (
	"context"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/hold"
)

// Name is the plugin's name in a scheduler's configuration.
const Name = "Sunward"

const (
	scoringKey     fwk.StateKey = Name + "/scoring"
	reservationKey fwk.StateKey = Name + "/reservation"
)

// Plugin serves one profile. It has no SignPod, which turns the scheduler's batching off: each
// placement changes the next pod's scores.
type Plugin struct {
	handle    fwk.Handle
	account   *account.Account
	holder    *hold.Holder
	policies  policySet
	log       scoringLog
	lastNodes nodeList // All nodes, as eligible last saw them.
	waiting   sync.Map // The pods that wait for a node to wake, by UID.

	shortlists bool // The args allow them.
	// Set by Attach.
	stock        stockPlugins
	scoreboard   *scoreboard // Nil for no shortlists.
	honoursGangs bool
}

var (
	_ fwk.PreFilterPlugin = (*Plugin)(nil)
	_ fwk.PreScorePlugin  = (*Plugin)(nil)
	_ fwk.ScorePlugin     = (*Plugin)(nil)
	_ fwk.ScoreExtensions = (*Plugin)(nil)
	_ fwk.ReservePlugin   = (*Plugin)(nil)
	_ fwk.PostBindPlugin  = (*Plugin)(nil)
)

// scoring is what a try leaves for NormalizeScore and Reserve.
type scoring struct {
	wishes      describe.Wishes
	table       *account.NodeTable
	nodes       []fwk.NodeInfo    // Nil until they are scored.
	candidates  []libscore.NodeID // One for each of nodes.
	scores      []uint8           // Likewise, unless err is set.
	err         error
	shortlisted bool
	preferred   bool   // The pod's own preferences have chosen the nodes.
	awaits      string // Why it waits for a node to wake.
}

// hasCompany tells whether other pods bear on where this one may go: its service's, or its job's.
func (s *scoring) hasCompany() bool {
	return s.wishes.Service != "" || s.wishes.GangPods > 1 || s.wishes.Interruptible
}

// reservation is what Reserve leaves for PostBind.
type reservation struct {
	uncontested bool               // There was no choice to make.
	scoringErr  error              // Why the stock scores decided alone.
	decision    *libscore.Decision // Nil if libscore could not explain.
	problems    []string
	keptApart   bool
}

// Only preemption clones the state, and it reads neither.
func (s *scoring) Clone() fwk.StateData     { return s }
func (r *reservation) Clone() fwk.StateData { return r }

// read gives nil if nothing was written.
func read[T fwk.StateData](state fwk.CycleState, key fwk.StateKey) T {
	data, _ := state.Read(key)
	typed, _ := data.(T)
	return typed
}

// Name implements fwk.Plugin.
func (p *Plugin) Name() string { return Name }

// PreFilter has nothing to do, and is there for the configurations that enable it by name.
func (p *Plugin) PreFilter(context.Context, fwk.CycleState, *v1.Pod, []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	return nil, fwk.NewStatus(fwk.Skip)
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// PreScore scores all nodes in one call, unless the try has.
func (p *Plugin) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	s := read[*scoring](state, scoringKey)
	if s == nil {
		s = p.newScoring(pod)
		state.Write(scoringKey, s)
		p.score(s, listOf(s.table, nodes))
	}
	p.log.note(klog.FromContext(ctx), s.err, time.Now())
	if s.err != nil {
		return fwk.NewStatus(fwk.Skip)
	}
	return nil
}

// Score leaves the work to NormalizeScore. Looking up each node here, by its name, would cost more
// than all else that the plugin does.
func (p *Plugin) Score(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status) {
	return 0, nil
}

// ScoreExtensions implements fwk.ScorePlugin.
func (p *Plugin) ScoreExtensions() fwk.ScoreExtensions { return p }

// NormalizeScore copies in what PreScore found.
func (p *Plugin) NormalizeScore(_ context.Context, state fwk.CycleState, _ *v1.Pod, list fwk.NodeScoreList) *fwk.Status {
	s := read[*scoring](state, scoringKey)
	if s == nil || s.err != nil {
		return nil
	}
	for i, entry := range list {
		// The scheduler keeps PreScore's order, but does not promise to.
		if i < len(s.nodes) && s.nodes[i].Node().Name == entry.Name {
			list[i].Score = int64(s.scores[i])
		} else if score, scored := s.scoreOf(entry.Name); scored {
			list[i].Score = int64(score)
		}
	}
	return nil
}

// Reserve explains the choice, and then counts the pod. PreScore has not run if only one node
// fits, or if the pod's nominated node does.
func (p *Plugin) Reserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	s := read[*scoring](state, scoringKey)
	if s == nil {
		s = p.newScoring(pod)
	}
	uncontested := s.nodes == nil
	if uncontested {
		s.candidates = []libscore.NodeID{s.table.ID(node)}
	}

	decision, err := p.account.Cluster().Explain(p.request(s, s.candidates), s.table.ID(node))
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Sunward cannot explain a placement", "node", node, "err", err)
	} else if s.err != nil {
		decision.MarkUnscored() // Even if fresh data has come since.
	} else if s.shortlisted {
		decision.SetScores(s.scoreOf) // Explain saw only the list.
	}
	state.Write(reservationKey, &reservation{uncontested, s.err, decision, s.wishes.Problems, s.wishes.Service != "" || s.preferred})
	p.account.Reserve(pod, s.wishes, node, decision)
	return nil
}

// Unreserve stops counting a pod whose bind failed.
func (p *Plugin) Unreserve(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) {
	p.account.Unreserve(pod)
}

// PostBind publishes the pod, and tells its owner why it went there.
func (p *Plugin) PostBind(_ context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	p.account.Bind(pod)
	if r := read[*reservation](state, reservationKey); r != nil {
		r.count()
		r.announce(p.handle.EventRecorder(), pod, node)
	}
}

func (p *Plugin) newScoring(pod *v1.Pod) *scoring {
	return &scoring{wishes: p.account.Wishes(pod), table: p.account.Nodes()}
}

func (p *Plugin) score(s *scoring, nodes nodeList) {
	s.nodes, s.candidates = nodes.infos, nodes.ids
	s.scores, s.err = p.account.Cluster().Score(p.request(s, s.candidates))
}

// scoreOf is false for a node that was not scored.
func (s *scoring) scoreOf(node string) (uint8, bool) {
	at := slices.IndexFunc(s.nodes, func(info fwk.NodeInfo) bool { return info.Node().Name == node })
	if at < 0 {
		return 0, false
	}
	return s.scores[at], true
}

func (p *Plugin) request(s *scoring, candidates []libscore.NodeID) libscore.Request {
	return libscore.Request{Policy: p.policies[s.wishes.Policy], Pod: s.wishes.Pod, Now: time.Now(), Candidates: candidates}
}
