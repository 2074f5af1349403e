package hold

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/metrics"
)

const (
	// Any change to the cluster may bring a review forward, so the timer is set at least this often.
	pauseMax = 100 * time.Millisecond
	// Reviews stop after this long, so that changes to pods get their turn.
	reviewSlice = 50 * time.Millisecond
	// Between looks at nodes, owners and events, none of which is urgent.
	sweepEvery = time.Second
	// A Job's activeDeadlineSeconds and a CronJob's schedule may be edited.
	askAgainAfter = 5 * time.Minute
	// How long a new leader waits for site data before it lets pods go for want of it.
	awaitDataFor = 5 * time.Second
	// And for the earlier leader's holds. It is within the second that libscore allows for a bind.
	awaitTakeoverFor = 300 * time.Millisecond
)

// progress is how far the planner has come with a pod.
type progress struct {
	pod              *v1.Pod
	hadOwnTerms      bool
	asking           bool
	known            *answer // Nil until the API server has answered.
	planned          plan
	hold             *libscore.Hold // Nil until it is planned.
	told             told
	usualUtilization float64 // As known at its first plan, so that no later sample is news.
}

// plan is all that libscore was told.
type plan struct {
	policy     *libscore.Policy
	pod        libscore.Pod
	terms      libscore.Terms
	candidates []libscore.NodeID
}

func (p plan) equal(other plan) bool {
	return p.policy == other.policy && p.pod == other.pod && p.terms == other.terms &&
		slices.Equal(p.candidates, other.candidates)
}

type planner struct {
	*Holder
	logger         klog.Logger
	owners         *owners
	nodes          *account.NodeTable // As of the last sweep.
	tookOver       chan struct{}
	awaitDataUntil time.Time // Zero once the data is in, or the time is up.
	swept          time.Time
}

// Run plans and releases pods until ctx is done. Call it once this process leads.
func (h *Holder) Run(ctx context.Context, client kubernetes.Interface) {
	p := &planner{
		Holder:         h,
		logger:         klog.FromContext(ctx),
		owners:         newOwners(client),
		tookOver:       make(chan struct{}),
		awaitDataUntil: time.Now().Add(awaitDataFor),
	}
	h.lead()
	go p.awaitTakeover(ctx)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.wake:
		case <-timer.C:
		}
		p.checkData()
		p.sweep()
		for _, w := range p.takeChanged() {
			p.reconcile(ctx, w)
		}
		p.review()
		timer.Reset(h.account.Cluster().UntilNextReview(time.Now(), pauseMax))
	}
}

func (p *planner) awaitTakeover(ctx context.Context) {
	defer close(p.tookOver)
	// Running out of time costs at most the record of a saving.
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, awaitTakeoverFor, true,
		func(context.Context) (bool, error) { return p.account.Health().TookOver, nil })
}

func (p *planner) checkData() {
	if p.awaitDataUntil.IsZero() {
		return
	}
	if health := p.account.Health(); (health.Connected && health.FreshSites > 0) || time.Now().After(p.awaitDataUntil) {
		p.awaitDataUntil = time.Time{}
		p.markAllChanged()
	}
}

func (p *planner) takeChanged() []*waiter {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	changed := p.changed
	p.changed = nil
	for _, w := range changed {
		w.changed = false
		if w.answer != nil {
			w.take(w.answer)
			w.answer = nil
		}
	}
	return changed
}

// take keeps an earlier answer if asking again failed.
func (w *waiter) take(a *answer) {
	if a.err != nil && w.known != nil {
		w.known.at = time.Now()
	} else {
		w.known = a
	}
	w.asking = false
}

func (p *planner) sweep() {
	now := time.Now()
	if now.Sub(p.swept) < sweepEvery {
		return
	}
	p.swept = now
	p.owners.forgetOldWorkflows(now)
	nodes := p.account.Nodes()
	nodesChanged := nodes != p.nodes
	p.nodes = nodes

	p.mutex.Lock()
	waiters := slices.Collect(maps.Values(p.waiters))
	for _, w := range waiters {
		if w.hold != nil && !w.released && (nodesChanged || w.known.isOld(now)) {
			p.markChanged(w)
		}
	}
	p.mutex.Unlock()

	for _, w := range waiters {
		if w.hold != nil && w.hold.Held() {
			p.tellPlan(w, now)
		}
	}
}

// reconcile brings a pod's hold in line with the pod as it is now.
func (p *planner) reconcile(ctx context.Context, w *waiter) {
	pod, err := p.pods.Pods(w.pod.Namespace).Get(w.pod.Name)
	gone := err != nil || pod.UID != w.pod.UID
	if gone || pod.Spec.NodeName != "" || pod.DeletionTimestamp != nil {
		if gone || pod.Spec.NodeName == "" {
			p.account.DropHold(w.pod)
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.waiters, w.pod.UID)
		return
	}
	w.pod = pod
	if w.released || len(pod.Spec.SchedulingGates) > 0 {
		return
	}
	if p.ReleasesAll() {
		p.tellSwitched(w)
		p.releaseUntold(w, "switch")
		return
	}
	if w.known == nil {
		p.ask(ctx, w)
		return
	}

	wishes := describe.Pod(pod, p.defaults(w))
	// Whoever takes a pod's annotation away wants it to run, and not to inherit another.
	hasOwnTerms := describe.AsksToWait(pod.Annotations)
	withdrawn := w.hadOwnTerms && !hasOwnTerms
	w.hadOwnTerms = hasOwnTerms
	switch {
	case withdrawn || !wishes.MayWait():
		p.release(w)
	case w.known.err != nil:
		p.giveUp(w, w.known.err)
	default:
		p.plan(w, wishes)
		if !w.released && w.known.isOld(time.Now()) {
			p.ask(ctx, w)
		}
	}
}

func (p *planner) defaults(w *waiter) map[string]string {
	if namespace, err := p.namespaces.Get(w.pod.Namespace); err == nil {
		return describe.Defaults(namespace)
	}
	return w.known.defaults
}

// ask finds out about the pod's namespace and owners, and marks the pod as changed once it has.
func (p *planner) ask(ctx context.Context, w *waiter) {
	if w.asking {
		return
	}
	w.asking = true
	pod := w.pod
	go func() {
		a := &answer{}
		namespace, err := p.namespaces.Get(pod.Namespace)
		if err != nil {
			namespace, a.err = p.owners.namespace(ctx, pod.Namespace)
		}
		if a.err == nil {
			a.defaults = describe.Defaults(namespace)
			if describe.Pod(pod, a.defaults).MayWait() {
				a.limits, a.err = p.owners.limits(ctx, pod)
				a.at = time.Now()
				<-p.tookOver
			}
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		w.answer = a
		p.markChanged(w)
	}()
}

func (p *planner) plan(w *waiter, wishes describe.Wishes) {
	if w.hold == nil {
		w.usualUtilization = p.account.UsualUtilization(wishes)
	}
	next := plan{
		policy: w.profile.Policies[wishes.Policy],
		pod:    wishes.Assuming(w.usualUtilization).Pod,
		terms: libscore.Terms{
			Since:          w.arrival,
			MaxDelayS:      wishes.MaxDelayS,
			Deadline:       wishes.Deadline,
			FinishBy:       w.known.finishBy,
			WorkflowSince:  w.known.workflowSince,
			AwaitDataUntil: p.awaitDataUntil,
		},
		candidates: p.account.Nodes().Eligible(w.pod),
	}
	if w.hold != nil && next.equal(w.planned) {
		return
	}
	if next.terms != w.planned.terms || next.pod != w.planned.pod {
		w.told.outdated = true
	}
	w.planned = next
	hold, err := p.account.Cluster().Hold(
		libscore.Request{Policy: next.policy, Pod: next.pod, Now: time.Now(), Candidates: next.candidates}, next.terms)
	if err != nil {
		p.giveUp(w, fmt.Errorf("planning it: %w", err))
		return
	}
	p.follow(w, hold)
}

func (p *planner) review() {
	for start := time.Now(); time.Since(start) < reviewSlice; {
		hold, err := p.account.Cluster().ReviewHold(time.Now())
		if err != nil {
			return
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
		p.tellPlan(w, time.Now())
		return
	}
	p.tellRelease(w)
	metrics.Releases.WithLabelValues(hold.Reason()).Inc()
	p.admit(w)
}

func (p *planner) release(w *waiter) {
	if hold, err := p.account.Cluster().ReleaseHold(string(w.pod.UID), time.Now()); err == nil {
		p.follow(w, hold)
	} else {
		p.admit(w)
	}
}

// giveUp lets a pod go whose limits are not known for sure.
func (p *planner) giveUp(w *waiter, err error) {
	p.tellFailure(w, err)
	p.releaseUntold(w, "failure")
}

// releaseUntold is for a cause that libscore does not know, and so cannot put in an event.
func (p *planner) releaseUntold(w *waiter, cause string) {
	if hold, err := p.account.Cluster().ReleaseHold(string(w.pod.UID), time.Now()); err == nil {
		w.hold = hold
		p.account.PutHold(w.pod, w.planned.pod, hold, w.arrival)
	}
	metrics.Releases.WithLabelValues(cause).Inc()
	p.admit(w)
}

func (p *planner) admit(w *waiter) {
	p.mutex.Lock()
	w.released = true
	p.mutex.Unlock()
	w.profile.Handle.Activate(p.logger, map[string]*v1.Pod{string(w.pod.UID): w.pod})
}
