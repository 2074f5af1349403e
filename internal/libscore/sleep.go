package libscore

/*
#include <sunward/sleep.h>

static sw_sleep_request sleep_request_init(void) { return (sw_sleep_request)SW_SLEEP_REQUEST_INIT; }
*/
import "C"

import "time"

// WaitingPod is a pod that no awake node has taken. Nil candidates mean every node.
type WaitingPod struct {
	Pod        Pod
	Policy     *Policy // Nil for the request's.
	Candidates []NodeID
}

// SleepRequest is sw_sleep_request.
type SleepRequest struct {
	Policy   *Policy
	Now      time.Time
	AwakeMin int
	Waiting  []WaitingPod

	WatchedSince time.Time
	ZoneInterval time.Duration
}

// SleepInterval is the ZoneInterval that suits Kubernetes' defaults.
const SleepInterval = C.SW_SLEEP_INTERVAL_S * time.Second

// PowerStep wakes a node, or puts it to sleep.
type PowerStep struct {
	Node   NodeID
	Sleep  bool
	Reason string
}

// PlanSleep gives up to `limit` steps, those that wake first. It changes nothing.
func (c *Cluster) PlanSleep(request SleepRequest, limit int) ([]PowerStep, error) {
	var l loan
	defer l.Unpin()
	in := C.sleep_request_init()
	in.policy, in.wall_s, in.awake_min = request.Policy.c, wallS(request.Now), C.size_t(request.AwakeMin)
	in.zone_interval_s = C.double(request.ZoneInterval.Seconds())
	setWallS(&in.watched_since_wall_s, request.WatchedSince)
	waiting := make([]C.sw_waiting_pod, len(request.Waiting)+1)
	l.Pin(&waiting[0])
	in.waiting, in.waiting_count = &waiting[0], C.size_t(len(request.Waiting))
	for i, pod := range request.Waiting {
		waiting[i].pod = l.pod(pod.Pod)
		waiting[i].candidates, waiting[i].candidate_count = l.candidates(pod.Candidates)
		if pod.Policy != nil {
			waiting[i].policy = pod.Policy.c
		}
	}

	out := make([]C.sw_power_step, limit+1)
	var count C.size_t
	if err := check(C.sw_cluster_plan_sleep(c.c, &in, &out[0], C.size_t(limit), &count)); err != nil {
		return nil, err
	}
	steps := make([]PowerStep, count)
	for i, step := range out[:count] {
		steps[i] = PowerStep{NodeID(step.node), step.reason == C.SW_SLEEP_EMPTY, C.GoString(C.sw_power_reason_text(step.reason))}
	}
	return steps, nil
}

// WallTime is how long a simulated duration takes by the cluster's clock.
func (c *Cluster) WallTime(simulated time.Duration) time.Duration {
	if speed := float64(C.sw_cluster_clock(c.c).speed); speed > 0 {
		return time.Duration(float64(simulated) / speed)
	}
	return simulated
}
