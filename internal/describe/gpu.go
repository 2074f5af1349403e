package describe

import (
	"strings"

	v1 "k8s.io/api/core/v1"
)

// SlicesPerGPU is into how many MIG slices NVIDIA's largest cards split.
// Sums of whole slices are exact in any order.
const SlicesPerGPU = 7

// GPUSlices is what one unit of a resource is worth: 0 unless it is a GPU or a part of one.
func GPUSlices(name v1.ResourceName) int64 {
	switch name {
	case "nvidia.com/gpu", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe", "habana.ai/gaudi":
		return SlicesPerGPU
	}
	// As in nvidia.com/mig-3g.20gb.
	profile, isMIG := strings.CutPrefix(string(name), "nvidia.com/mig-")
	if isMIG && len(profile) > 1 && profile[0] >= '1' && profile[0] <= '7' && profile[1] == 'g' {
		return int64(profile[0] - '0')
	}
	return 0
}

func allocatableGPUs(node *v1.Node) float64 {
	var slices int64
	for name, quantity := range node.Status.Allocatable {
		slices += GPUSlices(name) * quantity.Value()
	}
	return float64(slices) / SlicesPerGPU
}

func requestedGPUs(requests map[v1.ResourceName]int64) float64 {
	var slices int64
	for name, count := range requests {
		slices += GPUSlices(name) * count
	}
	return float64(slices) / SlicesPerGPU
}
