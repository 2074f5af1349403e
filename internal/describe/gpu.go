package describe

import (
	"strings"

	v1 "k8s.io/api/core/v1"
)

// NVIDIA's largest cards split into seven MIG slices. Sums of whole slices are exact in any order.
const slicesPerGPU = 7

// gpuSlices is what one unit of a resource is worth: 0 unless it is a GPU or a part of one.
func gpuSlices(name v1.ResourceName) int64 {
	switch name {
	case "nvidia.com/gpu", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe", "habana.ai/gaudi":
		return slicesPerGPU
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
		slices += gpuSlices(name) * quantity.Value()
	}
	return float64(slices) / slicesPerGPU
}

func requestedGPUs(requests map[v1.ResourceName]int64) float64 {
	var slices int64
	for name, count := range requests {
		slices += gpuSlices(name) * count
	}
	return float64(slices) / slicesPerGPU
}
