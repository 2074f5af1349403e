package libscore

/*
#include <sunward/move.h>

static sw_move_request move_request_init(void) { return (sw_move_request)SW_MOVE_REQUEST_INIT; }
*/
import "C"

import (
	"math"
	"time"
)

// MoveInterval is how often to plan moves, in simulated time.
const MoveInterval = C.SW_MOVE_INTERVAL_S * time.Second

// MovablePod is a running pod that may be moved now. Nil candidates mean every node.
type MovablePod struct {
	Pod        Pod
	Moved      time.Time // Zero for never.
	Candidates []NodeID
}

// MoveRequest is sw_move_request.
type MoveRequest struct {
	Policy   *Policy
	Now      time.Time
	MoveTime time.Duration // Simulated.
	Pods     []MovablePod
}

// Move is sw_move.
type Move struct {
	Pod          int // Index into the request's.
	From, To     NodeID
	Reason       string
	Saving, Cost float64
	Settled      time.Time
}

// PlanMoves gives up to `limit` moves, which all fit together. It changes nothing.
func (c *Cluster) PlanMoves(request MoveRequest, limit int) ([]Move, error) {
	var l loan
	defer l.Unpin()
	in := C.move_request_init()
	in.policy, in.wall_s, in.move_s = request.Policy.c, wallS(request.Now), C.double(request.MoveTime.Seconds())
	pods := make([]C.sw_movable_pod, len(request.Pods)+1)
	l.Pin(&pods[0])
	in.pods, in.pod_count = &pods[0], C.size_t(len(request.Pods))
	for i, pod := range request.Pods {
		pods[i].pod, pods[i].moved_wall_s = l.pod(pod.Pod), C.double(math.Inf(-1))
		pods[i].candidates, pods[i].candidate_count = l.candidates(pod.Candidates)
		setWallS(&pods[i].moved_wall_s, pod.Moved)
	}

	out := make([]C.sw_move, limit+1)
	var count C.size_t
	if err := check(C.sw_cluster_plan_moves(c.c, &in, &out[0], C.size_t(limit), &count)); err != nil {
		return nil, err
	}
	moves := make([]Move, count)
	for i, move := range out[:count] {
		moves[i] = Move{
			Pod: int(move.pod), From: NodeID(move.from), To: NodeID(move.to),
			Reason: C.GoString(C.sw_move_reason_text(move.reason)),
			Saving: float64(move.saving), Cost: float64(move.cost),
			Settled: time.UnixMicro(int64(move.settled_wall_s * 1e6)),
		}
	}
	return moves, nil
}

// VacatePod is EndPod for a pod that was evicted, and so says nothing of how long pods run.
func (c *Cluster) VacatePod(uid string, end time.Time) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_cluster_vacate(c.c, l.text(uid), wallS(end)))
}
