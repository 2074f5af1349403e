package account

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// Pools that come and go under new names must not fill the memory.
const poolsMax = 4096

// Reach is where a pod may run, on nodes that exist or that an autoscaler would add.
type Reach struct {
	Candidates  []libscore.NodeID // As from Eligible.
	Site        string            // The only one, or empty.
	SelectsPool bool
}

// Equal tells whether two are the same.
func (r Reach) Equal(other Reach) bool {
	return r.Site == other.Site && r.SelectsPool == other.SelectsPool && slices.Equal(r.Candidates, other.Candidates)
}

// Reach reads a pod's rules in the light of the nodes. The caller must not change its candidates.
func (t *NodeTable) Reach(pod *v1.Pod) Reach {
	key := describe.NodeRulesKey(pod)
	if known, found := t.reaches.Get(key); found {
		return known.(Reach)
	}
	reach := Reach{Candidates: t.Eligible(pod), SelectsPool: describe.SelectsPool(&pod.Spec)}
	reach.Site = t.onlySite(pod, reach)
	t.reaches.Add(key, reach)
	return reach
}

// onlySite is the site that a pod's selector names. For a pod that has no node now, it is else where its
// pool's nodes were while this process ran, or else the default site.
func (t *NodeTable) onlySite(pod *v1.Pod, reach Reach) string {
	label, value := describe.SiteRule(&pod.Spec)
	if label == describe.SiteLabel {
		return value
	}
	var sites []string
	if label != "" {
		// A zone need not be named as its site is, but its nodes tell.
		for _, node := range t.objects {
			if node != nil && node.Labels[label] == value {
				sites = append(sites, describe.Site(node, t.defaultSite))
			}
		}
	}
	if hasNodes := len(t.ids) > 0 && !slices.Contains(reach.Candidates, libscore.NoNode); hasNodes {
		return theOnly(sites)
	}
	if len(sites) == 0 {
		for _, pool := range describe.SelectedPools(&pod.Spec) {
			if site, seen := t.poolSites[pool]; seen {
				sites = append(sites, site)
			}
		}
	}
	switch {
	case len(sites) > 0 && (label == "" || theOnly(sites) != ""):
		return theOnly(sites)
	case t.defaultSite != "":
		return t.defaultSite
	}
	return value
}

// LargestSite has most of the nodes within a reach, and so is where another scheduler most likely puts a pod.
// It is empty if there are none.
func (t *NodeTable) LargestSite(reach Reach) (largest string) {
	counts := map[string]int{}
	for id, node := range t.objects {
		if _, found := slices.BinarySearch(reach.Candidates, libscore.NodeID(id)); t.open[id] && (found || reach.Candidates == nil) {
			counts[describe.Site(node, t.defaultSite)]++
		}
	}
	delete(counts, "")
	for site, count := range counts {
		if count > counts[largest] || count == counts[largest] && site < largest {
			largest = site
		}
	}
	return largest
}

func theOnly(sites []string) string {
	if sites = slices.Compact(sites); len(sites) == 1 {
		return sites[0]
	}
	return ""
}

// notePools remembers where a pool's nodes are, for when it has none.
func (a *Account) notePools(node *v1.Node, site string) {
	if site == "" {
		return // Its labels are still to come.
	}
	for _, pool := range describe.NodePools(node) {
		if before, seen := a.poolSites[pool]; seen && before != site {
			a.poolSites[pool] = ""
		} else if !seen {
			if len(a.poolSites) == poolsMax {
				clear(a.poolSites)
			}
			a.poolSites[pool] = site
		}
	}
}

// ReachOfAll is where pods with these reaches can run together: the nodes of any of them, at the
// sites that all of them have a node at. Where there is no such site, it is all their nodes.
func (t *NodeTable) ReachOfAll(reaches []Reach) (all Reach) {
	if len(reaches) == 1 {
		return reaches[0]
	}
	var named []string
	used, users, withNodes := make([]bool, len(t.objects)), map[string]int{}, 0
	for _, reach := range reaches {
		all.SelectsPool = all.SelectsPool || reach.SelectsPool
		if reach.Site != "" {
			named = append(named, reach.Site)
		}
		sites := map[string]bool{}
		for id, node := range t.objects {
			if _, found := slices.BinarySearch(reach.Candidates, libscore.NodeID(id)); node != nil && (found || reach.Candidates == nil) {
				used[id], sites[describe.Site(node, t.defaultSite)] = true, true
			}
		}
		for site := range sites {
			users[site]++
		}
		withNodes += min(len(sites), 1)
	}
	all.Site = theOnly(named)
	shared := slices.Contains(slices.Collect(maps.Values(users)), withNodes)
	for id, node := range t.objects {
		if used[id] && (!shared || users[describe.Site(node, t.defaultSite)] == withNodes) {
			all.Candidates = append(all.Candidates, libscore.NodeID(id))
		}
	}
	if all.Candidates == nil {
		all.Candidates = []libscore.NodeID{libscore.NoNode}
	}
	return all
}
