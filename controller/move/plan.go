package move

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/internal/libscore"
)

// plan adds libscore's moves to those under way.
func (l *Loop) plan(ctx context.Context) error {
	if err := l.journal.load(ctx); err != nil {
		return err
	}
	table, now := l.Account.Nodes(), l.Clock.Now()
	pods := l.movablePods()
	allowed := l.movesPerHour - l.journal.countAfter(now.Add(-l.wallTime(time.Hour)))
	for _, m := range l.moves {
		if !m.evicted {
			allowed--
		}
	}
	if allowed <= 0 || len(pods) == 0 {
		return nil
	}

	request := libscore.MoveRequest{Policy: l.Policy, Now: now, MoveTime: l.moveTime}
	lastMove := l.journal.lastMoves()
	for _, pod := range pods {
		request.Pods = append(request.Pods, libscore.MovablePod{Pod: l.counted(pod), Moved: lastMove(pod), Candidates: table.Eligible(pod)})
	}
	planned, err := l.Account.Cluster().PlanMoves(request, allowed)
	for _, plan := range planned {
		m := &move{
			Move: plan, pod: pods[plan.Pod], target: table.Name(plan.To),
			expires: now.Add(max(l.wallTime(lifetime), lifetimeWallMin)),
		}
		if l.DryRun {
			moves.WithLabelValues("dry_run").Inc()
			l.Say(m.pod, "WouldMove", "Dry run: it would be evicted to %s.", m)
		} else {
			l.moves = append(l.moves, m)
		}
	}
	return err
}

// counted has the pod's measured use, if there is one.
func (l *Loop) counted(pod *v1.Pod) libscore.Pod {
	if counted, found := l.Account.Counted(pod.UID); found {
		return counted
	}
	return l.Account.Wishes(pod).Pod
}

// movablePods come in a fixed order, and include none of an owner that has a move under way.
func (l *Loop) movablePods() (pods []*v1.Pod) {
	busy, families, left := map[types.UID]bool{}, map[types.UID]family{}, map[obstacle]float64{}
	for _, m := range l.moves {
		busy[ownerOf(m.pod)] = true
	}
	for _, object := range l.pods.List() {
		pod := object.(*v1.Pod)
		owner := ownerOf(pod)
		if pod.Spec.NodeName == "" || busy[owner] || !l.Account.Wishes(pod).Movable {
			continue
		}
		if _, counted := families[owner]; !counted {
			families[owner] = l.familyOf(pod)
		}
		if found := l.obstacleTo(pod, families[owner]); found != none {
			left[found]++
		} else {
			pods = append(pods, pod)
		}
	}
	for _, each := range obstacles {
		unmovable.WithLabelValues(string(each)).Set(left[each])
	}
	slices.SortFunc(pods, func(a, b *v1.Pod) int { return cmp.Compare(a.UID, b.UID) })
	return pods
}
