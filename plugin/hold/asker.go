package hold

import (
	"context"
	"maps"
	"time"

	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/clock"
)

const (
	questionsAtOnce = 16
	// The pods of one Job come together, and share an answer for this long.
	shareAnswerFor = 5 * time.Second
	// Owners may be edited. The more pods wait, the longer each goes between two reads.
	askAgainAfter, askAgainAtMost = 5 * time.Minute, 10 * time.Second
	askAgainLaterPerPod           = 100 * time.Millisecond
	// Owners that were read together must not all be read again together, at the cost of binds.
	askAgainPerS = 100
)

// asker has owners read in the background, for the most urgent pod first, and once for like pods.
// Only the planner calls it.
type asker struct {
	owners  *owners
	clock   clock.PassiveClock
	wakeUp  func()        // Asks for a turn, from any goroutine.
	changed func(*waiter) // Its `known` has news.

	unasked agenda
	asked   map[question][]*waiter // Under way.
	answers chan *answer
	recent  map[question]*answer
	again   flowcontrol.PassiveRateLimiter
}

func newAsker(owners *owners, clock clock.PassiveClock, wakeUp func(), changed func(*waiter)) *asker {
	return &asker{
		owners: owners, clock: clock, wakeUp: wakeUp, changed: changed,
		asked:   map[question][]*waiter{},
		answers: make(chan *answer, questionsAtOnce),
		recent:  map[question]*answer{},
		again:   flowcontrol.NewTokenBucketPassiveRateLimiterWithClock(askAgainPerS, askAgainPerS, clock),
	}
}

// knows is false if the pod has to wait for its answer.
func (a *asker) knows(w *waiter) bool {
	// A failure that a standby met may be long past.
	if w.known != nil && w.known.err != nil && !a.isRecent(w.known) {
		w.known = nil
	}
	if w.known != nil {
		return true
	}
	if q := questionOf(w.pod); w.hasDefaults && !q.hasOwners() {
		w.known = &answer{question: q}
		return true
	}
	a.unasked.put(w)
	a.wakeUp()
	return false
}

// refresh asks again if the pod's answer is old.
func (a *asker) refresh(w *waiter, now time.Time, waiters int) {
	every := min(max(time.Duration(waiters)*askAgainLaterPerPod, askAgainAtMost), askAgainAfter)
	if w.known == nil || !w.known.hasOwners() || now.Sub(w.known.at) <= every {
		return
	}
	if shared := a.recent[w.known.question]; a.isRecent(shared) {
		a.deliver(w, shared)
	} else if a.again.TryAccept() {
		a.unasked.put(w)
	}
}

func (a *asker) isRecent(found *answer) bool {
	return found != nil && a.clock.Since(found.at) <= shareAnswerFor
}

// turn hands out the answers that have come, and asks on. It is true if it could have asked more.
func (a *asker) turn(ctx context.Context) bool {
	for len(a.answers) > 0 {
		found := <-a.answers
		a.recent[found.question] = found
		for _, w := range a.asked[found.question] {
			a.deliver(w, found)
		}
		delete(a.asked, found.question)
	}
	for range readsPerTurn {
		if a.unasked.isEmpty() || len(a.asked) == questionsAtOnce {
			return false
		}
		a.ask(ctx, a.unasked.take())
	}
	return true
}

func (a *asker) ask(ctx context.Context, w *waiter) {
	pod := w.pod
	q := questionOf(pod)
	if shared := a.recent[q]; a.isRecent(shared) {
		a.deliver(w, shared)
		return
	}
	if a.asked[q] == nil {
		go func() {
			a.answers <- a.owners.answer(ctx, q, pod.CreationTimestamp.Time)
			a.wakeUp()
		}()
	}
	a.asked[q] = append(a.asked[q], w)
}

// deliver keeps an earlier answer if asking again failed.
func (a *asker) deliver(w *waiter, found *answer) {
	before := w.known
	if before == nil || before.err != nil {
		w.known = found
		a.changed(w)
	} else if found.err != nil {
		kept := *before
		kept.at, w.known = found.at, &kept
	} else if w.known = found; found.findings != before.findings || !maps.Equal(found.terms, before.terms) {
		a.changed(w)
	}
}

func (a *asker) forgetOld(now time.Time) {
	maps.DeleteFunc(a.recent, func(_ question, found *answer) bool { return !a.isRecent(found) })
	a.owners.forgetOld(now)
}
