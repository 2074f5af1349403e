package main

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	namespace = metav1.NamespaceDefault
	siteCount = 28
)

// sites spreads the nodes over sites that all differ, and whose batteries give plans work to do.
func sites(nodes int) []rig.Site {
	list := make([]rig.Site, min(siteCount, nodes))
	for i := range list {
		share := (nodes + i) / len(list)
		list[i] = rig.Site{
			Name:          siteName(i),
			Nodes:         share,
			CarbonGPerKWh: float64(100 + 20*i),
			SolarW:        float64(share * rig.NodeIdleW * (1 + i%4) / 2),
			BatteryWh:     float64(share * 500),
		}
	}
	return list
}

func siteName(index int) string { return fmt.Sprint("site", index+1) }

// nodes are in a zone for each site.
func nodes(sites []rig.Site) []*v1.Node {
	list := rig.Nodes(sites)
	for _, node := range list {
		node.Labels[v1.LabelTopologyZone] = node.Labels[rig.SiteLabel]
	}
	return list
}

// addedCarbonGPerH is what so many busy cores add to the sites' emissions in the long run. The sun
// never changes here, so by then no battery has a part in it.
func addedCarbonGPerH(sites []rig.Site, cores map[string]int64) (sum float64) {
	for _, site := range sites {
		shortfallW := float64(site.Nodes*rig.NodeIdleW) - site.SolarW
		addedW := max(shortfallW+float64(cores[site.Name]*rig.CoreW), 0) - max(shortfallW, 0)
		sum += addedW / 1000 * site.CarbonGPerKWh
	}
	return sum
}
