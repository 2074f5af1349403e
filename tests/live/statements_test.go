package live

import (
	"fmt"
	"math"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sunward.dev/sunward/tests/live/rig"
)

func TestImpossibleStatementsAreIgnoredAndTheRestCharged(t *testing.T) {
	sites := []rig.Site{{Name: "clean", Nodes: 1, CarbonGPerKWh: 50, BatteryWh: 20000}, {Name: "dirty", Nodes: 1, CarbonGPerKWh: 500}}
	w := newWorld(t, sites, withOrdersAt(t, "dirty"))
	w.startScheduler()
	tiny := func(name, statement string) *v1.Pod {
		pod := w.pod(name, "sunward.dev/"+statement)
		pod.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("10m")
		return pod
	}

	// Were its link believed, it would go to its data.
	w.create(tiny("link", "talks-to=data/orders=100G"))
	w.expect("a pod with an impossible link", w.awaitBound("link", 1), counts{"clean": 1})
	byName := tiny("disk", "disk-rate=90G")
	byName.Spec.NodeName = "clean-1"
	w.create(tiny("start", "startup-wh=1e9"), byName, tiny("reader", "talks-to=data/orders=10k"))
	huge := w.pod("huge", "sunward.dev/utilization=0")
	huge.Spec.NodeName = "dirty-1"
	huge.Spec.Containers[0].Resources.Requests[v1.ResourceMemory] = resource.MustParse("9Ti")
	w.create(huge)
	// The node draws 370 Wh in half an hour.
	for _, name := range []string{"once", "twice"} {
		pod := tiny(name, "startup-wh=360")
		pod.Spec.NodeSelector = map[string]string{rig.SiteLabel: "clean"}
		w.create(pod)
		w.awaitBound(name, 1)
	}
	for pod, want := range map[string]string{
		"link": "Ignored its links of 100000 MB/s", "disk": "Ignored its disk rate of 90000 MB/s",
		"start": "at most 370 Wh", "twice": "other recent starts", "huge": "beyond the size of its node",
	} {
		w.expectText(pod+"'s warning", w.events(pod, "ImpossibleStatement")[0].Note, want)
	}

	var ledger rig.Ledger
	w.await(func() (err error) {
		if ledger, err = w.LedgerBy(w.ctx, w.scenario, "namespace"); err == nil && (ledger.Totals.Pods != 7 || ledger.Transfers.EnergyWh == 0) {
			err = fmt.Errorf("not all pods are booked: %+v", ledger)
		}
		return err
	})
	hours := (ledger.BookedUntilS - simulatedS(0)) / 3600
	own := ledger.Namespaces[0]
	if own.EnergyWh < 360 || own.EnergyWh > 360+hours {
		t.Errorf("the pods drew %g Wh in %g h, and one start of 360 Wh is possible", own.EnergyWh, hours)
	}
	if own.TransferEnergyWh > 0.036*hours || math.Abs(own.TransferEnergyWh-ledger.Transfers.EnergyWh) > 1e-6 {
		t.Errorf("the namespace pays for %g Wh of the %g Wh that transfers drew in %g h", own.TransferEnergyWh, ledger.Transfers.EnergyWh, hours)
	}
	if ledger.Totals.LoadWh > 361+(2*rig.NodeIdleW+1)*hours {
		t.Errorf("the sites drew %g Wh in %g h", ledger.Totals.LoadWh, hours)
	}
}
