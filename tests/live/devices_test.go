package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	gpuDriver   = "gpu.nvidia.com" // Also its class's name.
	gpuResource = "nvidia.com/gpu"
	// What a GPU of a node with no known type draws.
	gpuIdleW, gpuBusyW = 30, 220
)

var oneGPU = resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{
	{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: gpuDriver}},
}}}

// installDriver makes the class, and the claim "shared" and the template "own" for one GPU each.
func (w *world) installDriver() {
	api := w.Client.ResourceV1()
	w.t.Cleanup(func() {
		w.withdrawGPUs()
		w.must(api.DeviceClasses().Delete(context.Background(), gpuDriver, rig.AtOnce))
	})
	w.must(errors.Join(
		rig.Create(w.ctx, api.DeviceClasses().Create, &resourcev1.DeviceClass{
			ObjectMeta: metav1.ObjectMeta{Name: gpuDriver},
			Spec: resourcev1.DeviceClassSpec{ExtendedResourceName: ptr.To(gpuResource), Selectors: []resourcev1.DeviceSelector{
				{CEL: &resourcev1.CELDeviceSelector{Expression: "device.driver == '" + gpuDriver + "'"}},
			}},
		}),
		rig.Create(w.ctx, api.ResourceClaims(w.namespace).Create, &resourcev1.ResourceClaim{
			ObjectMeta: metav1.ObjectMeta{Name: "shared"}, Spec: oneGPU,
		}),
		rig.Create(w.ctx, api.ResourceClaimTemplates(w.namespace).Create, &resourcev1.ResourceClaimTemplate{
			ObjectMeta: metav1.ObjectMeta{Name: "own"}, Spec: resourcev1.ResourceClaimTemplateSpec{Spec: oneGPU},
		}),
	))
}

func (w *world) offerGPUs(node string, count int) {
	slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: resourcev1.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, ResourceSliceCount: 1},
	}}
	for i := range count {
		slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{Name: fmt.Sprint("gpu-", i)})
	}
	w.must(rig.Create(w.ctx, w.Client.ResourceV1().ResourceSlices().Create, slice))
}

func (w *world) withdrawGPUs() {
	w.must(w.Client.ResourceV1().ResourceSlices().DeleteCollection(context.Background(), rig.AtOnce, metav1.ListOptions{}))
}

// withGPU asks for one through "shared", "own" or an extended resource, and for next to no CPU.
func withGPU(pod *v1.Pod, through string) *v1.Pod {
	resources := &pod.Spec.Containers[0].Resources
	resources.Requests[v1.ResourceCPU] = resource.MustParse("1m")
	claim := v1.PodResourceClaim{Name: "gpu"}
	switch through {
	case "shared":
		claim.ResourceClaimName = &through
	case "own":
		claim.ResourceClaimTemplateName = &through
	default:
		resources.Limits = v1.ResourceList{v1.ResourceName(through): resource.MustParse("1")}
		return pod
	}
	pod.Spec.ResourceClaims, resources.Claims = []v1.PodResourceClaim{claim}, []v1.ResourceClaim{{Name: "gpu"}}
	return pod
}

func (w *world) awaitLoadW(what, site string, wantW float64) {
	w.t.Helper()
	w.await(func() error {
		loadsW, err := w.LoadsW(w.ctx)
		if err == nil && math.Abs(loadsW[site]-wantW) > 0.5 {
			err = fmt.Errorf("%s: site %s draws %g W, not %g W", what, site, loadsW[site], wantW)
		}
		return err
	})
}

func TestGPUsOfDRAAreRoomForHeldPodsAndDrawWatts(t *testing.T) {
	w := newHoldWorld(t, slow)
	w.installDriver()
	w.offerGPUs("home-3", 4)
	node := rig.Node("home-3", "home")
	delete(node.Labels, rig.TypeLabel)
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, node))
	const estimatedIdleW = rig.NodeCPU*0.269 + 256*0.147
	const idleW = 2*rig.NodeIdleW + estimatedIdleW + 4*gpuIdleW
	w.awaitLoadW("with idle GPUs", "home", idleW)

	ways := map[string]string{
		"extended": gpuResource, "implicit": resourcev1.ResourceDeviceClassPrefix + gpuDriver, "template": "own", "claim": "shared",
	}
	for name, through := range ways {
		w.create(withGPU(w.batchPod(name, dayLong, hourLong), through))
	}
	for name := range ways {
		if node := w.awaitHeld(name).Planned.Node; node != "home-3" {
			t.Errorf("pod %s is planned on %q, which has no GPU", name, node)
		}
	}

	for name := range ways {
		w.annotate(name, "sunward.dev/max-delay", "null")
		w.awaitBound(name, 1)
	}
	w.awaitLoadW("with four in use", "home", idleW+4*gpuBusyW)
	w.create(withGPU(w.batchPod("sharer"), "shared"))
	w.awaitBound("sharer", 1)
	w.delete("template")
	w.awaitLoadW("with a claim that two share", "home", idleW+3*gpuBusyW)
	w.delete("claim", "extended")
	w.awaitLoadW("once its first user has gone", "home", idleW+2*gpuBusyW)
}

func TestANodeWithUnknownGPUsIsTriedForAClaim(t *testing.T) {
	w := newSleepWorld(t, oneNodeEach("only"))
	w.installDriver()
	w.startScheduler()
	w.runSleepController()
	w.awaitPower(isAsleep, "only-1")

	w.create(withGPU(w.pod("claim"), "own"))
	w.awaitPower(isAwake, "only-1")
	w.offerGPUs("only-1", 1)
	w.awaitBound("claim", 1)
}

func TestANodeWakesForGPUsWhoseSlicesHaveGone(t *testing.T) {
	w := newSleepWorld(t, oneNodeEach("bare", "first", "second"))
	w.installDriver()
	w.offerGPUs("first-1", 1)
	w.offerGPUs("second-1", 1)
	w.startScheduler()
	first := w.runSleepController()
	w.awaitPower(isAsleep, "bare-1", "first-1", "second-1")
	w.withdrawGPUs()
	first.Kill()
	w.runSleepController()

	w.create(withGPU(w.pod("extended"), gpuResource), withGPU(w.pod("claim"), "own"))
	w.awaitPower(isAwake, "first-1", "second-1")
	w.offerGPUs("first-1", 1)
	w.offerGPUs("second-1", 1)
	w.expect("the pods", w.awaitBound("", 2), counts{"first": 1, "second": 1})
	w.expectPower(isAsleep, "bare-1")
}
