package sunward

import (
	"context"
	"math"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"sunward.dev/sunward/plugin/metrics"
)

// schedulePod is the scheduler's filtering and scoring. How it is given the pod varies by version.
type schedulePod[Pod any] = func(context.Context, framework.Framework, fwk.CycleState, Pod) (scheduler.ScheduleResult, error)

// withTries tries a shortlist first where a profile has a scoreboard, and then all nodes. All tries
// happen in one cycle, so nothing outside sees one that fails.
func withTries[Pod any](schedule schedulePod[Pod], plugins map[string]*Plugin) schedulePod[Pod] {
	return func(ctx context.Context, profile framework.Framework, state fwk.CycleState, pod Pod) (scheduler.ScheduleResult, error) {
		p := plugins[profile.ProfileName()]
		if p == nil {
			return schedule(ctx, profile, state, pod)
		}
		for reach := 0; p.scoreboard != nil; {
			t := &try{Framework: profile, plugin: p, list: &shortlist{reach: reach}}
			result, err := schedule(ctx, t, state, pod)
			if t.list.nodes == nil {
				return result, err
			}
			if err == nil && t.list.whole && result.FeasibleNodes == 1 {
				metrics.ShortlistUsed.Inc()
				return result, nil
			}
			if err != nil || !t.list.proven {
				metrics.ShortlistAllNodes.Inc()
				break
			}
			// Only now is it known which of the other plugins have a say about this pod.
			if reach = p.scoreboard.learnReach(t.scoring.wishes.Owner, state); reach <= t.list.reach {
				metrics.ShortlistUsed.Inc()
				return result, nil
			}
			metrics.ShortlistWidened.Inc()
		}
		return schedule(ctx, &try{Framework: profile, plugin: p}, state, pod)
	}
}

// try is a profile as the scheduler sees it in one try at placing a pod. It does what a plugin
// cannot: it acts after all other plugins, and takes nodes out between filtering and scoring.
type try struct {
	framework.Framework
	plugin  *Plugin
	list    *shortlist // Nil to try all nodes.
	scoring *scoring
}

func (t *try) listed() bool { return t.list != nil && t.list.nodes != nil }

// short is a list that takes less time to work through than it takes to wake other threads. It is
// scored outside the framework, so Kubernetes' own timings of the Score extension point leave it out.
func (t *try) short() bool { return t.listed() && len(t.list.nodes) < shortlistFromNodes }

func (t *try) RunPreFilterPlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod) (*fwk.PreFilterResult, *fwk.Status, sets.Set[string]) {
	t.scoring = t.plugin.newScoring(pod)
	state.Write(scoringKey, t.scoring)
	result, status, narrowing := t.Framework.RunPreFilterPlugins(ctx, state, pod)
	if !status.IsSuccess() {
		return result, status, narrowing
	}
	if wait := t.plugin.awaitWake(ctx, state, pod, t.scoring); wait != nil {
		return nil, wait, nil
	}
	// Another plugin may have named the nodes already, as for a daemon.
	if t.list != nil && result.AllNodes() {
		result = t.plugin.fill(ctx, state, pod, t.scoring, t.list)
	}
	return result, status, narrowing
}

// Parallelizer serves only the filters.
func (t *try) Parallelizer() fwk.Parallelizer {
	if t.short() {
		return inTurn{}
	}
	return t.Framework.Parallelizer()
}

type inTurn struct{}

func (inTurn) Until(ctx context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for i := 0; i < pieces && ctx.Err() == nil; i++ {
		work(i)
	}
}

func (t *try) RunPreScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, feasible []fwk.NodeInfo) *fwk.Status {
	p, s := t.plugin, t.scoring
	if nodes := listOf(s.table, feasible); t.listed() {
		s.nodes, s.candidates, s.shortlisted = nodes.infos, nodes.ids, true
		s.scores = t.list.score(ctx, pod, feasible)
	} else {
		p.score(s, p.keepApart(ctx, state, pod, s, nodes))
	}
	spent := p.spent(pod, s)
	status := t.Framework.RunPreScorePlugins(ctx, state, muted(pod, spent), s.nodes)
	state.GetSkipScorePlugins().Insert(spent...)
	return status
}

// RunScorePlugins answers for every feasible node, in order, as extenders need. One that was taken
// out is beyond the reach of any score.
func (t *try) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, feasible []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	if t.short() {
		if totals, ok := t.plugin.stock.scoreInTurn(ctx, state, pod, feasible); ok {
			return totals, nil
		}
	}
	kept, status := t.Framework.RunScorePlugins(ctx, state, pod, t.scoring.nodes)
	if !status.IsSuccess() || len(kept) == len(feasible) {
		return kept, status
	}
	all := make([]fwk.NodePluginScores, len(feasible))
	for i, node := range feasible {
		if name := node.Node().Name; len(kept) > 0 && kept[0].Name == name {
			all[i], kept = kept[0], kept[1:]
		} else {
			all[i] = fwk.NodePluginScores{Name: name, TotalScore: math.MinInt64 / 2}
		}
	}
	return all, status
}
