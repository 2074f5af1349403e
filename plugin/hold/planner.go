package hold

import (
	"fmt"
	"math"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
	"sunward.dev/sunward/plugin/metrics"
)

// The queue serves pods in the order that it got them. So a pod joins it this long before its start,
// and is then ahead of any burst that came since.
const queueAhead = 30 * time.Second

// progress is how far the planner has come with a pod.
type progress struct {
	// As last read.
	pod *v1.Pod
	owners.Verdict
	hasDefaults bool    // Else its namespace is not known yet.
	dueS        float64 // Simulated.
	gone        bool
	runs        bool   // It was bound when first seen, and only has its job read.
	awaited     bool   // It has been among the planner's `awaiting`.
	gang        *gang  // Nil if it is planned alone.
	rules       string // Its NodeRulesKey, in a gang.

	hadOwnTerms      bool
	known            *owners.Answer // Nil until the API server has answered.
	planned          plan
	nodes            *account.NodeTable // That its candidates were last checked against.
	hold             *libscore.Hold     // Nil until it is planned.
	told             told
	speaksFor        owners.Owner // That gets its events too.
	usualUtilization float64      // As known at its first plan, so that no later sample is news.
}

// plan is all that libscore was told.
type plan struct {
	policy *libscore.Policy
	pod    libscore.Pod
	terms  libscore.Terms
	reach  account.Reach
}

func (p plan) equal(other plan) bool {
	return p.policy == other.policy && p.pod == other.pod && p.terms == other.terms && p.reach.Equal(other.reach)
}

func (p plan) request(now time.Time) (libscore.Request, libscore.Terms) {
	p.terms.Site, p.terms.SelectsPool = p.reach.Site, p.reach.SelectsPool
	return libscore.Request{Policy: p.policy, Pod: p.pod, Now: now, Candidates: p.reach.Candidates}, p.terms
}

// read takes a pod as it is now, and puts it on the agenda.
func (p *planner) read(w *waiter) {
	if w.gone {
		return
	}
	pod, err := p.pods.Pods(w.pod.Namespace).Get(w.pod.Name)
	deleted := err != nil || pod.UID != w.pod.UID
	if deleted || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
		if deleted || pod.Spec.NodeName == "" {
			p.account.DropHold(w.pod)
		}
		p.forget(w)
		return
	}
	if w.pod = pod; w.released {
		return
	}
	var defaults map[string]string
	if namespace, err := p.namespaces.Get(pod.Namespace); err == nil {
		defaults = describe.Defaults(namespace)
	} else if w.known != nil {
		defaults = w.known.Defaults
	}
	w.hasDefaults = defaults != nil
	running, _ := p.countPods(w.workload)
	w.Verdict = w.known.Judge(pod, defaults, owners.Around{OthersRun: running > 0, MaxPriority: p.maxPriority})
	p.noteJob(w)
	p.regroup(w)
	w.dueS = p.dueS(w)
	p.unplanned.put(w)
}

func (p *planner) forget(w *waiter) {
	w.gone = true
	p.unplanned.remove(w)
	p.asker.unasked.remove(w)
	p.stopSpeaking(w)
	p.leave(w)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.waiters, w.pod.UID)
	p.editWorkload(w.workload, func(entry *workload) { delete(entry.waiters, w) })
}

// Whoever takes a pod's annotation away wants it to run, and not to inherit another.
func (w *waiter) mayWait() bool {
	return w.Wishes.MayWait() && (!w.hadOwnTerms || describe.AsksToWait(w.pod.Annotations)) && !w.hasWaited()
}

// hasWaited is for a pod that exists only because the controller has let its job run.
func (w *waiter) hasWaited() bool {
	return describe.IsAdmitted(w.pod) || (w.known != nil && w.known.Job.Managed)
}

// isSettled is true if nothing that is still unread could make the pod wait.
func (w *waiter) isSettled() bool {
	if w.Exemption != "" {
		return w.hasDefaults
	}
	hasOwnTerms := w.hadOwnTerms || describe.AsksToWait(w.pod.Annotations)
	return !w.mayWait() && w.hasDefaults && (hasOwnTerms || !owners.QuestionOf(w.pod).HasOwners())
}

// A pod that its own terms may make due before its owners are read is planned without them.
func (p *planner) cannotAwaitOwners(w *waiter) bool {
	return w.hasDefaults && describe.AsksToWait(w.pod.Annotations) &&
		w.dueS <= p.account.Cluster().SimulatedS(p.clock.Now().Add(owners.Timeout))
}

// dueS is about when a pod must start. It only orders the work: libscore finds the latest start.
// Until a pod's owners are read, as in a scheduler that starts with no standby, only its annotations count.
func (p *planner) dueS(w *waiter) float64 {
	if !w.mayWait() || w.Exemption != "" {
		return math.Inf(-1)
	}
	cluster, dueS := p.account.Cluster(), math.Inf(1)
	if w.hold != nil {
		dueS = w.hold.LatestStartS()
	}
	terms := w.Terms(w.arrival)
	if w.Wishes.MaxDelayS > 0 {
		dueS = min(dueS, cluster.SimulatedS(owners.Earlier(terms.Since, terms.WorkflowSince))+w.Wishes.MaxDelayS)
	}
	if !w.Wishes.Deadline.IsZero() {
		dueS = min(dueS, float64(w.Wishes.Deadline.Unix())-w.Wishes.DurationS)
	}
	if !terms.FinishBy.IsZero() {
		dueS = min(dueS, cluster.SimulatedS(terms.FinishBy)-w.Wishes.DurationS)
	}
	return dueS
}

// reconcile brings a pod's hold in line with the pod as it was last read.
func (p *planner) reconcile(w *waiter) {
	if w.released || len(w.pod.Spec.SchedulingGates) > 0 {
		return
	}
	mayWait := w.mayWait()
	switch {
	case p.stage == standingBy:
		if !w.isSettled() || w.Wishes.Job != "" {
			p.asker.knows(w)
		}
	case p.awaitsJob(w):
	case p.ReleasesAll() && mayWait:
		p.tellSwitched(w)
		p.releaseUntold(w, "switch")
	case p.ReleasesAll():
		p.release(w)
	case !w.isSettled() && !p.asker.knows(w) && !p.cannotAwaitOwners(w):
	case w.Exemption != "" && (mayWait || (w.known != nil && w.known.Malformed)):
		p.tellExempt(w)
		p.releaseUntold(w, "exempt")
	case !mayWait:
		p.release(w)
	case w.known != nil && w.known.Err != nil:
		p.giveUp(w, w.known.Err)
	case w.gang != nil && w.gang.released:
		p.followReleased(w)
	default:
		w.hadOwnTerms = describe.AsksToWait(w.pod.Annotations)
		p.plan(w)
	}
}

func (p *planner) plan(w *waiter) {
	wishes := w.Wishes
	w.nodes = p.account.Nodes()
	if w.hold == nil {
		w.usualUtilization = p.account.UsualUtilization(wishes)
	}
	next := plan{
		policy: w.profile.Policies[wishes.Policy],
		pod:    p.account.WithDevices(w.pod, wishes).Assuming(w.usualUtilization).Pod,
		terms:  w.Terms(w.arrival),
		reach:  w.nodes.Reach(w.pod),
	}
	next.pod.Interruptible = false // Only the controller pauses and scales.
	if p.stage == awaitingData {
		next.terms.AwaitDataUntil = p.ledAt.Add(awaitDataFor)
	}
	if w.hold != nil && next.equal(w.planned) {
		return
	}
	if next.terms != w.planned.terms || next.pod != w.planned.pod {
		w.told.outdated = true
	}
	w.planned = next
	if w.gang != nil {
		w.rules = describe.NodeRulesKey(w.pod)
		p.markStale(w.gang)
		return
	}
	hold, err := p.account.Cluster().Hold(next.request(p.clock.Now()))
	if err != nil {
		p.giveUp(w, fmt.Errorf("planning it: %w", err))
		return
	}
	p.follow(w, hold)
}

func (p *planner) review() {
	for range plansPerTurn {
		hold, err := p.account.Cluster().ReviewHold(p.clock.Now())
		if err != nil {
			return
		}
		if g := p.gangs[hold.UID()]; g != nil {
			p.followGang(g, hold)
			continue
		}
		p.mutex.Lock()
		w := p.waiters[types.UID(hold.UID())]
		p.mutex.Unlock()
		if w != nil {
			p.follow(w, hold)
		}
	}
}

// follow acts on what libscore said.
func (p *planner) follow(w *waiter, hold *libscore.Hold) {
	w.hold = hold
	p.account.PutHold(w.pod, w.planned.pod, hold, w.arrival)
	if hold.Held() {
		p.mutex.Lock()
		w.latestStartS = hold.LatestStartS()
		p.mutex.Unlock()
		now := p.clock.Now()
		p.tellPlan(w, now)
		p.queueIfNear(w, p.nearS(now))
		return
	}
	p.tellRelease(w)
	metrics.Releases.WithLabelValues(hold.Reason()).Inc()
	p.admit(w)
}

func (p *planner) nearS(now time.Time) float64 {
	return p.account.Cluster().SimulatedS(now.Add(queueAhead))
}

func (p *planner) queueIfNear(w *waiter, nearS float64) {
	if w.hold.LatestStartS() <= nearS || (w.hold.StartS() <= nearS && !w.hold.AwaitsData()) {
		p.unpark(w.pod.UID)
	}
}

func (p *planner) release(w *waiter) {
	if hold := p.releaseHold(w); hold != nil {
		p.follow(w, hold)
	} else {
		p.admit(w)
	}
}

// releaseHold is nil for a pod that was never planned.
func (p *planner) releaseHold(w *waiter) *libscore.Hold {
	uid := string(w.pod.UID)
	if w.hold == nil {
		return nil
	}
	if w.gang != nil {
		uid = w.gang.uid
	}
	hold, err := p.account.Cluster().ReleaseHold(uid, p.clock.Now())
	if err != nil || w.gang == nil {
		return hold
	}
	return p.shares(w.gang, []*waiter{w})[0]
}

// giveUp lets a pod go whose limits are not known for sure.
func (p *planner) giveUp(w *waiter, err error) {
	p.tellFailure(w, err)
	p.releaseUntold(w, "failure")
}

// releaseUntold is for a cause that libscore does not know, and so cannot put in an event.
func (p *planner) releaseUntold(w *waiter, cause string) {
	if hold := p.releaseHold(w); hold != nil {
		w.hold = hold
		p.account.PutHold(w.pod, w.planned.pod, hold, w.arrival)
	}
	metrics.Releases.WithLabelValues(cause).Inc()
	p.admit(w)
}

func (p *planner) admit(w *waiter) {
	p.mutex.Lock()
	w.released, w.releasedAt = true, p.clock.Now()
	p.mutex.Unlock()
	p.stopSpeaking(w)
	p.checkStaleCondition(w.pod)
	p.asker.unasked.remove(w)
	p.unpark(w.pod.UID)
	w.profile.Queue.Activate(p.logger, map[string]*v1.Pod{string(w.pod.UID): w.pod})
	if w.gang != nil && !w.gang.released {
		p.releaseGang(w.gang)
	}
}
