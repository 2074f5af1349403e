package account

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/testbed"
)

func TestAClusterThatRefusesDRAIsCountedAsBefore(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusForbidden} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		defer server.Close()
		f := newFixture(t)
		f.FollowDevices(t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}))
		ctx, cancel := context.WithTimeout(t.Context(), devicesPatience/2)
		defer cancel()
		if !f.Synced(ctx) {
			t.Errorf("after a %d, the account waits for DRA", status)
		}
		if gpu := f.Wishes(sharer("p", "")).GPU; gpu != 0 {
			t.Errorf("after a %d, a claim has %g GPUs", status, gpu)
		}
	}
}

func sharer(uid, node string) *v1.Pod {
	pod := testbed.Pod(uid, node, 1)
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimName: ptr.To("shared")}}
	return pod
}

func TestASharedClaimCountsOnceWhoeverComesAndGoes(t *testing.T) {
	f := newFixture(t)
	locked := func(change func()) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		change()
	}
	a, b := sharer("a", ""), sharer("b", "")
	expect := func(when string, want ...float64) {
		t.Helper()
		var got []float64
		for _, pod := range []*v1.Pod{a, b} {
			counted, found := f.Counted(pod.UID)
			if !found {
				counted = f.Wishes(pod).Pod
			}
			got = append(got, counted.GPU)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", when, got, want)
		}
	}
	locked(func() { f.setPod(a); f.setPod(b) })
	table := f.Nodes()
	locked(func() {
		f.devices.SetClass(&resourcev1.DeviceClass{
			ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: resourcev1.DeviceClassSpec{ExtendedResourceName: ptr.To("nvidia.com/gpu")},
		})
		claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shared"}}
		claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: "gpu", Count: 2}}}
		f.devices.SetClaim(claim)
		f.claimChanged(claim)
	})
	if f.Nodes() == table {
		t.Error("nothing tells a held pod of its claim")
	}
	expect("while both wait", 2, 0)
	f.Reserve(b, f.Wishes(b), "a1", nil)
	expect("when the second is placed first", 0, 2)
	locked(func() { f.setPod(sharer("a", "a1")) })
	expect("when both are placed", 2, 0)
	locked(func() { f.removePod(a) })
	expect("when the first has ended", 0, 2)
	f.Unreserve(b)
	if len(f.devices.claimants)+len(f.devices.users) > 0 {
		t.Errorf("left over: %+v", f.devices)
	}
}
