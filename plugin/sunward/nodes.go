package sunward

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/libscore"
)

// nodeList has each node in both forms.
type nodeList struct {
	table *account.NodeTable
	infos []fwk.NodeInfo
	ids   []libscore.NodeID
}

func listOf(table *account.NodeTable, infos []fwk.NodeInfo) nodeList {
	ids := make([]libscore.NodeID, len(infos))
	for i, info := range infos {
		ids[i] = table.ID(info.Node().Name)
	}
	return nodeList{table, infos, ids}
}

func (p *Plugin) snapshot() []fwk.NodeInfo {
	all, _ := p.handle.SnapshotSharedLister().NodeInfos().List() // It is in memory.
	return all
}

// eligible gives the nodes, awake or not, that the pod's selector, required node affinity and
// tolerations allow. Only the scheduling cycle may call it.
func (p *Plugin) eligible(pod *v1.Pod, table *account.NodeTable) nodeList {
	if all := p.snapshot(); p.lastNodes.table != table || !slices.Equal(p.lastNodes.infos, all) {
		p.lastNodes = listOf(table, slices.Clone(all))
	}
	nodes, eligible := p.lastNodes, table.Eligible(pod)
	if eligible == nil {
		return nodes
	}
	return nodes.keep(func(i int) bool {
		_, found := slices.BinarySearch(eligible, nodes.ids[i])
		return found
	})
}

func (l nodeList) keep(keeps func(i int) bool) nodeList {
	first := 0
	for first < len(l.ids) && keeps(first) {
		first++
	}
	if first == len(l.ids) {
		return l
	}
	kept := nodeList{l.table, make([]fwk.NodeInfo, 0, len(l.ids)), make([]libscore.NodeID, 0, len(l.ids))}
	for i, id := range l.ids {
		if i < first || (i > first && keeps(i)) {
			kept.infos, kept.ids = append(kept.infos, l.infos[i]), append(kept.ids, id)
		}
	}
	return kept
}

// standIns gives one node for each set that a pod's own spreading cannot tell apart, and for each
// node the index of its stand-in. Reading the labels of thousands of nodes is what makes spreading slow.
func (l nodeList) standIns(pod *v1.Pod) (standIns []fwk.NodeInfo, of []int) {
	var keys []string
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		keys = append(keys, spread.TopologyKey)
	}
	byHost := slices.Contains(keys, v1.LabelHostname)
	domains, count := l.table.Domains(keys)
	ofDomain := slices.Repeat([]int{-1}, count)
	of = make([]int, len(l.ids))
	for i, id := range l.ids {
		if int(id) < len(domains) && !(byHost && hasNeighbour(l.infos[i], pod)) {
			if of[i] = ofDomain[domains[id]]; of[i] >= 0 {
				continue
			}
			ofDomain[domains[id]] = len(standIns)
		}
		of[i], standIns = len(standIns), append(standIns, l.infos[i])
	}
	return standIns, of
}
