package sunward

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// stockPlugins asks a profile's other plugins one at a time, where the scheduler could only ask all.
type stockPlugins struct {
	filters          map[string]fwk.FilterPlugin
	scorers          map[string]scorer
	builtInSpreading bool // The profile has no default constraints of its own.

	// A second PodTopologySpread, and what it takes the cluster to be.
	nearSpreading fwk.PreScorePlugin
	neighbourhood *neighbourhood
}

type scorer struct {
	fwk.ScorePlugin // Nil if it is not to be had.
	weight          int64
}

func newStockPlugins(ctx context.Context, profile framework.Framework, arguments []config.PluginConfig) stockPlugins {
	another := func(name string, handle fwk.Handle) fwk.Plugin {
		var args runtime.Object
		if at := slices.IndexFunc(arguments, func(plugin config.PluginConfig) bool { return plugin.Name == name }); at >= 0 {
			args = arguments[at].Args
		}
		plugin, _ := plugins.NewInTreeRegistry()[name](ctx, args, handle) // It fails only if the profile does without it.
		return plugin
	}
	// Only this list gives the plugins themselves. It has all stock ones but two that only score,
	// and those keep nothing from one pod to the next, so a second of each does as well.
	found := map[string]fwk.Plugin{}
	for _, plugin := range profile.EnqueueExtensions() {
		found[plugin.Name()] = plugin
	}
	for _, name := range []string{names.ImageLocality, names.NodeResourcesBalancedAllocation} {
		found[name] = another(name, profile)
	}

	stock := stockPlugins{filters: map[string]fwk.FilterPlugin{}, scorers: map[string]scorer{}, neighbourhood: &neighbourhood{Handle: profile}}
	stock.nearSpreading, _ = another(names.PodTopologySpread, stock.neighbourhood).(fwk.PreScorePlugin)
	enabled := profile.ListPlugins()
	for _, entry := range enabled.Filter.Enabled {
		if filter, ok := found[entry.Name].(fwk.FilterPlugin); ok {
			stock.filters[entry.Name] = filter
		}
	}
	for _, entry := range enabled.Score.Enabled {
		plugin, _ := found[entry.Name].(fwk.ScorePlugin)
		stock.scorers[entry.Name] = scorer{plugin, int64(entry.Weight)}
	}
	stock.builtInSpreading = !slices.ContainsFunc(arguments, func(plugin config.PluginConfig) bool {
		args, ok := plugin.Args.(*config.PodTopologySpreadArgs)
		return ok && args.DefaultingType == config.ListDefaulting
	})
	return stock
}

// filtersInPlay gives those of the chosen filters that have a say about the pod whose PreFilter has run.
func (s stockPlugins) filtersInPlay(state fwk.CycleState, chosen func(name string) bool) (filters []fwk.FilterPlugin) {
	for name, filter := range s.filters {
		if chosen(name) && !state.GetSkipFilterPlugins().Has(name) {
			filters = append(filters, filter)
		}
	}
	return filters
}

func passes(ctx context.Context, state fwk.CycleState, pod *v1.Pod, filters []fwk.FilterPlugin, node fwk.NodeInfo) bool {
	for _, filter := range filters {
		if filter.Filter(ctx, state, pod, node).IsRejected() {
			return false
		}
	}
	return true
}

// points gives a plugin's weighted score for each node, after its PreScore. It is nil on a failure.
func (s scorer) points(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) fwk.NodeScoreList {
	scores := make(fwk.NodeScoreList, len(nodes))
	for i, node := range nodes {
		score, status := s.Score(ctx, state, pod, node)
		if !status.IsSuccess() {
			return nil
		}
		scores[i] = fwk.NodeScore{Name: node.Node().Name, Score: score}
	}
	if more := s.ScoreExtensions(); more != nil && !more.NormalizeScore(ctx, state, pod, scores).IsSuccess() {
		return nil
	}
	for i := range scores {
		scores[i].Score *= s.weight
	}
	return scores
}

// scoreInTurn is the profile's RunScorePlugins on one thread. It is false if only that will do.
func (s stockPlugins) scoreInTurn(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, bool) {
	totals := make([]fwk.NodePluginScores, len(nodes))
	for i, node := range nodes {
		totals[i].Name = node.Node().Name
	}
	for name, plugin := range s.scorers {
		if state.GetSkipScorePlugins().Has(name) {
			continue
		}
		if plugin.ScorePlugin == nil {
			return nil, false
		}
		scores := plugin.points(ctx, state, pod, nodes)
		if scores == nil {
			return nil, false
		}
		for i := range totals {
			totals[i].TotalScore += scores[i].Score
		}
	}
	return totals, true
}

// rate adds up the points that the named plugins give each node. It is false if one fails.
func (s stockPlugins) rate(ctx context.Context, state fwk.CycleState, pod *v1.Pod, named []string, nodes nodeList) ([]int64, bool) {
	totals := make([]int64, len(nodes.ids))
	for _, name := range named {
		plugin, enabled := s.scorers[name].ScorePlugin.(fwk.PreScorePlugin)
		if !enabled {
			continue
		}
		rated, at := nodes.infos, func(i int) int { return i }
		if name == names.PodTopologySpread && s.nearSpreading != nil {
			s.neighbourhood.surround(pod)
			standIns, of := nodes.standIns(pod)
			plugin, rated, at = s.nearSpreading, standIns, func(i int) int { return of[i] }
		}
		if status := plugin.PreScore(ctx, state, pod, rated); status.IsSkip() {
			continue
		} else if !status.IsSuccess() {
			return nil, false
		}
		scores := s.scorers[name].points(ctx, state, pod, rated)
		if scores == nil {
			return nil, false
		}
		for i := range totals {
			totals[i] += scores[at(i)].Score
		}
	}
	return totals, true
}

// A pod with a constraint of its own gets no default ones, and a required one is not scored.
var unscoredSpreading = []v1.TopologySpreadConstraint{{WhenUnsatisfiable: v1.DoNotSchedule}}

// muted is a pod about which the named plugins have nothing to work out in PreScore. There is no
// other way to keep them from walking all nodes.
func muted(pod *v1.Pod, named []string) *v1.Pod {
	if len(named) == 0 {
		return pod
	}
	quiet := *pod
	if slices.Contains(named, names.PodTopologySpread) {
		quiet.Spec.TopologySpreadConstraints = unscoredSpreading
	}
	if slices.Contains(named, names.InterPodAffinity) {
		quiet.Spec.Affinity = &v1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	return &quiet
}
