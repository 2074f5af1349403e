package dra

import (
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	if err := yaml.UnmarshalStrict([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func withClasses(t *testing.T) *Inventory {
	inventory := NewInventory()
	for _, text := range []string{
		`{metadata: {name: whole}, spec: {selectors: [cel: {expression: "device.driver == 'gpu.nvidia.com'"}]}}`,
		`{metadata: {name: mig}, spec: {selectors: [cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"}]}}`,
		`{metadata: {name: acme}, spec: {extendedResourceName: acme.com/gpu, selectors: [cel: {expression: 'device.driver=="cards.acme.com"'}]}}`,
		`{metadata: {name: nic}, spec: {extendedResourceName: acme.com/nic, selectors: [cel: {expression: "device.driver == 'dra.net'"}]}}`,
	} {
		inventory.SetClass(parse[resourcev1.DeviceClass](t, text))
	}
	return inventory
}

func addSlices(t *testing.T, inventory *Inventory, specs ...string) {
	for i, spec := range specs {
		slice := parse[resourcev1.ResourceSlice](t, "spec: {"+spec+"}")
		slice.Name = string(rune('a' + i))
		inventory.SetSlice(slice)
	}
}

const (
	nvidia = "nodeName: node, driver: gpu.nvidia.com, "
	mig3   = "attributes: {profile: {string: 3g.20gb}}"
	onCard = "consumesCounters: [{counterSet: card, counters: {}}]"
)

func TestANodesGPUs(t *testing.T) {
	const remembers = `annotations: {sunward.dev/dra-gpus: '{"gpu.nvidia.com": 4}'`
	for _, row := range []struct {
		name, metadata string
		slices         []string
		want           float64
	}{
		{"two slices of a pool", "", []string{nvidia + "devices: [name: a, name: b]", nvidia + "devices: [name: c]"}, 3},
		{"an older generation", "", []string{nvidia + "devices: [name: a, name: b]", nvidia + "pool: {generation: 1}, devices: [name: a]"}, 1},
		{"a driver that a class calls GPUs", "", []string{"nodeName: node, driver: cards.acme.com, devices: [name: a]"}, 1},
		{"other devices", "", []string{"nodeName: node, driver: dra.net, devices: [name: a]"}, 0},
		{"a MIG device", "", []string{nvidia + "devices: [{name: a, " + mig3 + "}]"}, 3.0 / 7},
		{"the partitions of one card", "", []string{nvidia + "devices: [{name: a, " + onCard + ", " + mig3 + "}, {name: b, " + onCard + "}]"}, 1},
		{"slices that have gone", remembers + "}", nil, 4},
		{"slices that are going", remembers + ", sunward.dev/power-state: asleep}", []string{nvidia + "devices: [name: a]"}, 4},
		{"slices that are back", remembers + "}", []string{nvidia + "devices: [name: a]"}, 1},
		{"a spoilt note", `annotations: {sunward.dev/dra-gpus: '{"a": 1e30, "b": -1}'}`, nil, 0},
	} {
		inventory := withClasses(t)
		addSlices(t, inventory, row.slices...)
		node := parse[v1.Node](t, "metadata: {name: node, "+row.metadata+"}")
		if got := inventory.NodeGPUs(node); got != row.want {
			t.Errorf("%s: got %g, want %g", row.name, got, row.want)
		}
		if row.metadata == "" {
			node.Annotations = map[string]string{RememberedKey: inventory.Remember("node")}
			if got := withClasses(t).NodeGPUs(node); got != row.want {
				t.Errorf("%s, remembered: got %g, want %g", row.name, got, row.want)
			}
		}
	}
}

func TestANodeOffersOnlyItsOwnDriversClasses(t *testing.T) {
	inventory, node := withClasses(t), parse[v1.Node](t, "metadata: {name: node}")
	addSlices(t, inventory, nvidia+"devices: [name: a, name: b]")
	if whole := resourceOfClass("whole"); !inventory.Offers(node, whole, 2) || inventory.Offers(node, whole, 3) || inventory.Offers(node, "acme.com/gpu", 1) {
		t.Error("it has two of NVIDIA's, and no others")
	}
}

func TestAClaimsGPUs(t *testing.T) {
	asks := func(request string) string { return "spec: {devices: {requests: [{" + request + "}]}}" }
	got := func(result string) string {
		return "status: {allocation: {devices: {results: [{driver: gpu.nvidia.com, " + result + "}]}}}"
	}
	for _, row := range []struct {
		name, claim string
		want        float64
	}{
		{"a count", asks("exactly: {deviceClassName: whole, count: 3}"), 3},
		{"all", asks("exactly: {deviceClassName: acme, allocationMode: All}"), 1},
		{"some MIG device", asks("exactly: {deviceClassName: mig}"), 1.0 / 7},
		{"another device", asks("exactly: {deviceClassName: nic}"), 0},
		{"a monitor", asks("exactly: {deviceClassName: whole, adminAccess: true}"), 0},
		{"the least of its choices", asks("firstAvailable: [{deviceClassName: whole, count: 4}, {deviceClassName: acme, count: 2}]"), 2},
		{"a given MIG device", got("device: part"), 3.0 / 7},
		{"a given share", got("device: big, shareID: x, consumedCapacity: {memory: 20Gi}"), 0.25},
		{"one whose slice is away", got("device: away"), 1},
		{"one on the network", got("device: far"), 0},
	} {
		inventory := withClasses(t)
		addSlices(t, inventory, nvidia+"devices: [{name: part, "+mig3+"}, {name: big, capacity: {memory: {value: 80Gi}}}]",
			"allNodes: true, driver: gpu.nvidia.com, devices: [name: far]")
		inventory.SetClaim(parse[resourcev1.ResourceClaim](t, "{metadata: {name: c}, "+row.claim+"}"))
		if got := inventory.ClaimedGPUs(Claim{Key: types.NamespacedName{Name: "c"}}, "node"); math.Abs(got-row.want) > 1e-9 {
			t.Errorf("%s: got %g, want %g", row.name, got, row.want)
		}
	}
}

func TestExtendedResourcesCountOnce(t *testing.T) {
	requests := map[v1.ResourceName]int64{"nvidia.com/gpu": 1, "acme.com/gpu": 2, "acme.com/nic": 4, resourceOfClass("whole"): 8}
	if got := withClasses(t).ExtendedGPUs(requests); got != 10 {
		t.Errorf("got %g beside the one that describe counts, want 10", got)
	}
}
