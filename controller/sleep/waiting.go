package sleep

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// trials remembers since when pods wait, and when nodes were last on offer to them.
type trials struct {
	mutex   sync.Mutex
	now     time.Time // Of the last note.
	offered map[string]time.Time
	bare    map[string]time.Time // When a node was last seen without its devices.
	// The condition's own time would include any that the pod spent behind a scheduling gate.
	waitingSince map[types.UID]time.Time
}

func (t *trials) note(nodes []*v1.Node, unbound []*v1.Pod, awaitsDevices func(node string) bool, now time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	offered, bare := make(map[string]time.Time, len(nodes)), map[string]time.Time{}
	for _, node := range nodes {
		usableSince := timeOf(node, describe.PowerSinceKey)
		if awaitsDevices(node.Name) {
			bare[node.Name], usableSince = now, now
		} else if at := t.bare[node.Name]; at.After(usableSince) {
			bare[node.Name], usableSince = at, at
		}
		if stateOf(node) == awake && libscore.IsOnOffer(usableSince, now) {
			offered[node.Name] = now
		} else if at, found := t.offered[node.Name]; found {
			offered[node.Name] = at
		}
	}
	waitingSince := map[types.UID]time.Time{}
	for _, pod := range unbound {
		if describe.LacksNode(pod) {
			waitingSince[pod.UID] = cmp.Or(t.waitingSince[pod.UID], now)
		}
	}
	t.now, t.offered, t.bare, t.waitingSince = now, offered, bare, waitingSince
}

func (t *trials) refused(node string, pod types.UID) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	since, waits := t.waitingSince[pod]
	offered, wasOffered := t.offered[node]
	return waits && wasOffered && libscore.WasPassedOver(since, offered, t.now)
}

// spares lets each waiting pod stop one drain, and not all that are under way.
type spares struct {
	mutex sync.Mutex
	byPod map[types.UID]spare
}

type spare struct {
	node string
	at   time.Time
}

func (s *spares) take(pod types.UID, node string, now time.Time) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	maps.DeleteFunc(s.byPod, func(_ types.UID, taken spare) bool { return now.Sub(taken.at) > libscore.SchedulerPatience })
	if _, found := s.byPod[pod]; !found {
		s.byPod[pod] = spare{node, now}
	}
	return s.byPod[pod].node == node
}

// waitingPods come oldest first.
func (p *planner) waitingPods(table *account.NodeTable, nodes []*v1.Node) (waiting []libscore.WaitingPod) {
	pods := p.PodsOn("")
	slices.SortFunc(pods, func(a, b *v1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.UID, b.UID))
	})
	for _, pod := range pods {
		if !describe.LacksNode(pod) {
			continue
		}
		requests, eligible, wishes := p.Needs(pod), table.Eligible(pod), p.Account.Wishes(pod)
		// If no node is known to have what it claims, one that sleeps still may. They are tried in turn.
		if len(pod.Spec.ResourceClaims) > 0 && !slices.ContainsFunc(nodes, func(node *v1.Node) bool { return p.Covers(node, requests) }) {
			requests, wishes.GPU = loop.Requests(pod), describe.Pod(pod, nil).GPU
		}
		var candidates []libscore.NodeID
		site := describe.AwaitedSite(pod)
		for _, node := range nodes {
			if site != "" && describe.Site(node, p.Account.DefaultSite) != site {
				continue
			}
			id := table.ID(node.Name)
			_, listed := slices.BinarySearch(eligible, id)
			if (listed || eligible == nil) && !p.trials.refused(node.Name, pod.UID) && p.Covers(node, requests) {
				candidates = append(candidates, id)
			}
		}
		if len(candidates) > 0 {
			policy, _ := p.PolicyNamed(wishes.Policy) // describe has checked the name.
			waiting = append(waiting, libscore.WaitingPod{Pod: wishes.Pod, Policy: policy, Candidates: candidates})
		}
	}
	return waiting
}
