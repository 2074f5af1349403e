package sunward

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// neighbourhood is a profile's handle in which the cluster has only some nodes. Spreading counts
// only pods of one namespace, so it need not read the labels of nodes that have none.
type neighbourhood struct {
	fwk.Handle
	nodes []fwk.NodeInfo
}

// surround keeps the nodes that bear on a pod's spreading. With none at all, the plugin would rate nothing.
func (n *neighbourhood) surround(pod *v1.Pod) {
	all, _ := n.Handle.SnapshotSharedLister().NodeInfos().List() // It is in memory.
	n.nodes = n.nodes[:0]
	for i, node := range all {
		if i == 0 || hasNeighbour(node, pod) {
			n.nodes = append(n.nodes, node)
		}
	}
}

func hasNeighbour(node fwk.NodeInfo, pod *v1.Pod) bool {
	return slices.ContainsFunc(node.GetPods(), func(other fwk.PodInfo) bool { return other.GetPod().Namespace == pod.Namespace })
}

func (n *neighbourhood) SnapshotSharedLister() fwk.SharedLister {
	return neighbourSnapshot{n.Handle.SnapshotSharedLister(), n}
}

type neighbourSnapshot struct {
	fwk.SharedLister
	of *neighbourhood
}

func (s neighbourSnapshot) NodeInfos() fwk.NodeInfoLister {
	return neighbourLister{s.SharedLister.NodeInfos(), s.of}
}

type neighbourLister struct {
	fwk.NodeInfoLister
	of *neighbourhood
}

func (l neighbourLister) List() ([]fwk.NodeInfo, error) { return l.of.nodes, nil }
