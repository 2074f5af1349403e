package sunward

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
)

// stockPlugins asks a profile's other plugins one at a time, where the scheduler could only ask all.
type stockPlugins struct {
	filters          map[string]fwk.FilterPlugin
	scorers          map[string]scorer
	builtInSpreading bool // The profile has no default constraints of its own.
}

type scorer struct {
	scorePlugin
	weight int64
}

type scorePlugin interface {
	fwk.PreScorePlugin
	fwk.ScorePlugin
}

func newStockPlugins(profile framework.Framework, arguments []config.PluginConfig) stockPlugins {
	stock := stockPlugins{filters: map[string]fwk.FilterPlugin{}, scorers: map[string]scorer{}}
	enabled := profile.ListPlugins()
	// Only this list gives the plugins themselves. It has every stock plugin that filters.
	for _, plugin := range profile.EnqueueExtensions() {
		name := plugin.Name()
		isIt := func(entry config.Plugin) bool { return entry.Name == name }
		if filter, ok := plugin.(fwk.FilterPlugin); ok && slices.ContainsFunc(enabled.Filter.Enabled, isIt) {
			stock.filters[name] = filter
		}
		if score, ok := plugin.(scorePlugin); ok {
			if at := slices.IndexFunc(enabled.Score.Enabled, isIt); at >= 0 {
				stock.scorers[name] = scorer{score, int64(enabled.Score.Enabled[at].Weight)}
			}
		}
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

// rate adds up the points that the named plugins give each node. It is false if one fails.
func (s stockPlugins) rate(ctx context.Context, state fwk.CycleState, pod *v1.Pod, plugins []string, nodes []fwk.NodeInfo) ([]int64, bool) {
	points, scores := make([]int64, len(nodes)), make(fwk.NodeScoreList, len(nodes))
	for _, name := range plugins {
		plugin, enabled := s.scorers[name]
		if !enabled {
			continue
		}
		status := plugin.PreScore(ctx, state, pod, nodes)
		if status.IsSkip() {
			continue
		}
		for i := 0; i < len(nodes) && status.IsSuccess(); i++ {
			scores[i].Name = nodes[i].Node().Name
			scores[i].Score, status = plugin.Score(ctx, state, pod, nodes[i])
		}
		if !status.IsSuccess() || !plugin.ScoreExtensions().NormalizeScore(ctx, state, pod, scores).IsSuccess() {
			return nil, false
		}
		for i := range scores {
			points[i] += plugin.weight * scores[i].Score
		}
	}
	return points, true
}

// A pod with a constraint of its own gets no default ones, and a required one is not scored.
var unscoredSpreading = []v1.TopologySpreadConstraint{{WhenUnsatisfiable: v1.DoNotSchedule}}

// muted is a pod about which the named plugins have nothing to work out in PreScore. There is no
// other way to keep them from walking all nodes.
func muted(pod *v1.Pod, plugins []string) *v1.Pod {
	if len(plugins) == 0 {
		return pod
	}
	quiet := *pod
	if slices.Contains(plugins, names.PodTopologySpread) {
		quiet.Spec.TopologySpreadConstraints = unscoredSpreading
	}
	if slices.Contains(plugins, names.InterPodAffinity) {
		quiet.Spec.Affinity = &v1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	return &quiet
}
