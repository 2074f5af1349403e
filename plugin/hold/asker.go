package hold

import (
	"context"
	"maps"
	"time"

	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/internal/owners"
)

const (
	questionsAtOnce = 16
	// The pods of one Job come together, and share an answer for this long.
	shareAnswerFor = 5 * time.Second
	// Owners may be edited. The more pods wait, the longer each goes between two reads.
	askAgainAfterMin, askAgainAfterMax = 10 * time.Second, 5 * time.Minute
	askAgainLaterPerPod                = 100 * time.Millisecond
	// Owners that were read together must not all be read again together, at the cost of binds.
	askAgainPerS = 100
)

// asker has owners read in the background, for the most urgent pod first, and once for like pods.
// Only the planner calls it.
type asker struct {
	reader  *owners.Reader
	clock   clock.PassiveClock
	wakeUp  func()        // Asks for a turn, from any goroutine.
	changed func(*waiter) // Its `known` has news.

	unasked agenda
	asked   map[owners.Question][]*waiter // Under way.
	answers chan *owners.Answer
	recent  map[owners.Question]*owners.Answer
	again   flowcontrol.PassiveRateLimiter
}

func newAsker(reader *owners.Reader, clock clock.PassiveClock, wakeUp func(), changed func(*waiter)) *asker {
	return &asker{
		reader: reader, clock: clock, wakeUp: wakeUp, changed: changed,
		asked:   map[owners.Question][]*waiter{},
		answers: make(chan *owners.Answer, questionsAtOnce),
		recent:  map[owners.Question]*owners.Answer{},
		again:   flowcontrol.NewTokenBucketPassiveRateLimiterWithClock(askAgainPerS, askAgainPerS, clock),
	}
}

// knows is false if the pod has to wait for its answer.
func (a *asker) knows(w *waiter) bool {
	// A failure that a standby met may be long past.
	if w.known != nil && w.known.Err != nil && !a.isRecent(w.known) {
		w.known = nil
	}
	if w.known != nil {
		return true
	}
	if q := owners.QuestionOf(w.pod); w.hasDefaults && !q.HasOwners() {
		w.known = &owners.Answer{Question: q}
		return true
	}
	a.unasked.put(w)
	a.wakeUp()
	return false
}

// refresh asks again if the pod's answer is old.
func (a *asker) refresh(w *waiter, now time.Time, waiters int) {
	every := min(max(time.Duration(waiters)*askAgainLaterPerPod, askAgainAfterMin), askAgainAfterMax)
	if w.known == nil || !w.known.HasOwners() || now.Sub(w.known.At) <= every {
		return
	}
	if shared := a.recent[w.known.Question]; a.isRecent(shared) {
		a.deliver(w, shared)
	} else if a.again.TryAccept() {
		a.unasked.put(w)
	}
}

func (a *asker) isRecent(found *owners.Answer) bool {
	return found != nil && a.clock.Since(found.At) <= shareAnswerFor
}

// turn hands out the answers that have come, and asks on. It is true if it could have asked more.
func (a *asker) turn(ctx context.Context) bool {
	for len(a.answers) > 0 {
		found := <-a.answers
		a.recent[found.Question] = found
		for _, w := range a.asked[found.Question] {
			a.deliver(w, found)
		}
		delete(a.asked, found.Question)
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
	q := owners.QuestionOf(pod)
	if shared := a.recent[q]; a.isRecent(shared) {
		a.deliver(w, shared)
		return
	}
	if a.asked[q] == nil {
		go func() {
			a.answers <- a.reader.Read(ctx, q, pod.CreationTimestamp.Time)
			a.wakeUp()
		}()
	}
	a.asked[q] = append(a.asked[q], w)
}

// deliver keeps an earlier answer if asking again failed.
func (a *asker) deliver(w *waiter, found *owners.Answer) {
	before := w.known
	if before == nil || before.Err != nil {
		w.known = found
		a.changed(w)
	} else if found.Err != nil {
		kept := *before
		kept.At, w.known = found.At, &kept
	} else if w.known = found; !found.SaysSame(before) {
		a.changed(w)
	}
}

func (a *asker) forgetOld(now time.Time) {
	maps.DeleteFunc(a.recent, func(_ owners.Question, found *owners.Answer) bool { return !a.isRecent(found) })
	a.reader.ForgetOld(now)
}
