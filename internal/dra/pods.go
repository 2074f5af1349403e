package dra

import (
	"math"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
)

// Claim is one entry of a pod's resourceClaims.
type Claim struct {
	Key      types.NamespacedName // With no name until it has been made from its template.
	template string
}

// ClaimsOf leaves out those that turned out not to be needed.
func ClaimsOf(pod *v1.Pod) (claims []Claim) {
	seen := map[string]bool{}
	for _, entry := range pod.Spec.ResourceClaims {
		name, needed := ptr.Deref(entry.ResourceClaimName, ""), true
		for _, status := range pod.Status.ResourceClaimStatuses {
			if status.Name == entry.Name && name == "" {
				name, needed = ptr.Deref(status.ResourceClaimName, ""), status.ResourceClaimName != nil
			}
		}
		if needed && (name == "" || !seen[name]) {
			seen[name] = true
			claims = append(claims, Claim{types.NamespacedName{Namespace: pod.Namespace, Name: name}, ptr.Deref(entry.ResourceClaimTemplateName, "")})
		}
	}
	return claims
}

// ExtendedGPUs counts the requests that stand for a GPU class, but for those that describe knows.
func (i *Inventory) ExtendedGPUs(requests map[v1.ResourceName]int64) float64 {
	var worth float64
	for name, count := range requests {
		if describe.GPUSlices(name) == 0 {
			worth += float64(i.resources[name].slices) * float64(count)
		}
	}
	return worth / describe.SlicesPerGPU
}

func (i *Inventory) requestsOf(claim Claim) []resourcev1.DeviceRequest {
	if object := i.claims[claim.Key]; object != nil {
		return object.Spec.Devices.Requests
	}
	if template := i.templates[types.NamespacedName{Namespace: claim.Key.Namespace, Name: claim.template}]; template != nil {
		return template.Spec.Spec.Devices.Requests
	}
	return nil
}

// ClaimedGPUs counts what a claim was given on that node, or until then the least that it asks for.
func (i *Inventory) ClaimedGPUs(claim Claim, node string) float64 {
	var worth float64
	if object := i.claims[claim.Key]; object != nil && object.Status.Allocation != nil {
		for _, result := range object.Status.Allocation.Devices.Results {
			worth += i.allocated(result, node)
		}
	} else {
		for _, request := range i.requestsOf(claim) {
			worth += i.requested(request)
		}
	}
	return worth / describe.SlicesPerGPU
}

// A request for all devices has no count, and gets at least one.
func (i *Inventory) worthOf(class string, count int64, capacity *resourcev1.CapacityRequirements) float64 {
	each := float64(i.resources[resourceOfClass(class)].slices)
	if capacity != nil { // It may get only a part of each device.
		each = min(each, 1)
	}
	return each * float64(max(count, 1))
}

// requested is the least that a request could be given, so of several choices the smallest.
func (i *Inventory) requested(request resourcev1.DeviceRequest) float64 {
	if exactly := request.Exactly; exactly != nil && !ptr.Deref(exactly.AdminAccess, false) {
		return i.worthOf(exactly.DeviceClassName, exactly.Count, exactly.Capacity)
	}
	var least float64
	for at, choice := range request.FirstAvailable {
		if worth := i.worthOf(choice.DeviceClassName, choice.Count, choice.Capacity); at == 0 || worth < least {
			least = worth
		}
	}
	return least
}

// allocated counts a device that several claims share by this claim's part, and admin access as nothing.
func (i *Inventory) allocated(result resourcev1.DeviceRequestAllocationResult, node string) float64 {
	if ptr.Deref(result.AdminAccess, false) || !i.isGPUDriver(result.Driver) {
		return 0
	}
	for _, place := range []string{"", node} {
		for slice, device := range i.devices(place) {
			if device.Name != result.Device || slice.Spec.Driver != result.Driver || slice.Spec.Pool.Name != result.Pool {
				continue
			}
			if place == "" { // It is no part of the node.
				return 0
			}
			return float64(slicesOf(device)) * shareOf(result, device)
		}
	}
	if result.ShareID != nil {
		return 0
	}
	return describe.SlicesPerGPU
}

// shareOf is the least part that a claim takes of any capacity of a device that several share. So
// the shares never add up to more than the device.
func shareOf(result resourcev1.DeviceRequestAllocationResult, device *resourcev1.Device) float64 {
	if result.ShareID != nil && len(result.ConsumedCapacity) == 0 {
		return 0
	}
	share := 1.0
	for name, taken := range result.ConsumedCapacity {
		if whole := device.Capacity[name].Value; !whole.IsZero() {
			share = min(share, taken.AsApproximateFloat64()/whole.AsApproximateFloat64())
		}
	}
	return math.Floor(share*1000) / 1000
}

// Classes gives the extended resources of the GPU classes without which a claim cannot be met.
func (i *Inventory) Classes(claim Claim) (resources []v1.ResourceName) {
	for _, request := range i.requestsOf(claim) {
		if request.Exactly != nil && i.requested(request) > 0 {
			resources = append(resources, resourceOfClass(request.Exactly.DeviceClassName))
		}
	}
	return resources
}
