package sunward

import (
	"slices"

	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/utils/lru"
)

const (
	pointsPerWeight     = 100
	rememberedOwnersMax = 4096
)

// scoreboard is how one profile's plugins add up a node's points, as far as a shortlist must know.
type scoreboard struct {
	weight int // Sunward's.
	// By how much the scores for resources can differ from libscore's model of them.
	resourceReach int
	others        []config.Plugin // Those that may have a say about a pod.
	reaches       *lru.Cache      // By owner. Its next pod most likely has the same.
}

// newScoreboard takes the score plugins in force, and the arguments of all.
func newScoreboard(plugins []config.Plugin, arguments []config.PluginConfig) *scoreboard {
	board := &scoreboard{reaches: lru.New(rememberedOwnersMax)}
	var resourceWeights []int32
	for _, plugin := range plugins {
		switch plugin.Name {
		case Name:
			board.weight = int(plugin.Weight)
		case names.NodeResourcesFit, names.NodeResourcesBalancedAllocation:
			resourceWeights = append(resourceWeights, plugin.Weight)
		case names.TaintToleration: // See shortlist.score.
		case names.ImageLocality: // No wish of the pod's, and it never says that it has no say.
		default:
			board.others = append(board.others, plugin)
		}
	}
	if !slices.Equal(resourceWeights, []int32{1, 1}) || slices.ContainsFunc(arguments, changesResourceScores) {
		board.resourceReach = 2 * pointsPerWeight
		for _, weight := range resourceWeights {
			board.resourceReach += int(weight) * pointsPerWeight
		}
	}
	return board
}

func changesResourceScores(plugin config.PluginConfig) bool {
	stock := []config.ResourceSpec{{Name: "cpu", Weight: 1}, {Name: "memory", Weight: 1}}
	switch args := plugin.Args.(type) {
	case *config.NodeResourcesFitArgs:
		strategy := args.ScoringStrategy
		return strategy != nil && (strategy.Type != config.LeastAllocated || !slices.Equal(strategy.Resources, stock))
	case *config.NodeResourcesBalancedAllocationArgs:
		return !slices.Equal(args.Resources, stock)
	}
	return false
}

// learnReach adds up the plugins that had a say in the scoring that has just run. Kubernetes tells that
// only afterwards, so the first pod of an owner with preferences is tried twice.
func (b *scoreboard) learnReach(owner string, state fwk.CycleState) int {
	reach := b.resourceReach
	for _, plugin := range b.others {
		skipped := state.GetSkipScorePlugins()
		if plugin.Name == names.VolumeBinding || plugin.Name == names.DynamicResources {
			skipped = state.GetSkipFilterPlugins() // They score a pod without claims too, the same everywhere.
		}
		if !skipped.Has(plugin.Name) {
			reach += int(plugin.Weight) * pointsPerWeight
		}
	}
	if owner != "" {
		b.reaches.Add(owner, reach)
	}
	return reach
}

// lastReach is only a guess, which spares most pods a second try.
func (b *scoreboard) lastReach(owner string) int {
	if reach, found := b.reaches.Get(owner); found {
		return reach.(int)
	}
	return b.resourceReach
}
