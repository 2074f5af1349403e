package hold

import (
	"fmt"
	"math"
	"time"

	v1 "k8s.io/api/core/v1"

	"sunward.dev/sunward/internal/informer"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
)

const (
	reasonHeld     = "Held"
	reasonReleased = "Released"
	reasonNotHeld  = "NotHeld"

	// A plan is news if its start has moved this far, or to another site. Each review moves it a bit.
	materialMoveS = 30 * 60
	tellAtMost    = time.Minute
	// The API server drops an event after an hour.
	tellAtLeast = 45 * time.Minute
	// An event costs the API server as much as a bind does. Those beyond this wait for a later sweep.
	heldEventsPerS, heldEventsAtOnce = 25, 250
)

// told is what a pod's events say so far.
type told struct {
	hold     *libscore.Hold
	at       time.Time
	count    int
	outdated bool // The pod or its terms have changed since.
}

func (t told) isDue(hold *libscore.Hold, now time.Time) bool {
	if t.hold == nil || t.outdated {
		return true
	}
	moved := math.Abs(hold.StartS()-t.hold.StartS()) >= materialMoveS || hold.Site() != t.hold.Site()
	return now.Sub(t.at) >= tellAtLeast || (moved && now.Sub(t.at) >= tellAtMost)
}

func (p *planner) tellPlan(w *waiter, now time.Time) {
	if w.hold.AwaitsData() || !w.told.isDue(w.hold, now) || !p.heldNews.TryAccept() {
		return
	}
	w.told = told{hold: w.hold, at: now, count: w.told.count + 1}
	// The recorder folds events of one reason and action into the first, and drops their notes.
	action := fmt.Sprint("Plan", w.told.count)
	p.tell(w, v1.EventTypeNormal, reasonHeld, action, w.planText())
	if who := owners.QuestionOf(w.pod).Nearest; w.speaksFor.UID == "" && who.UID != "" && !p.spokenFor[who.UID] {
		p.spokenFor[who.UID], w.speaksFor = true, who
	}
	if w.speaksFor.UID != "" {
		p.tellOwner(w, reasonHeld, action, w.planText())
	}

	condition := conditionFor(w.hold, w.planText(), w.arrival)
	p.mutex.Lock()
	w.condition = condition
	p.mutex.Unlock()
	p.checkCondition(w.pod)
}

func (w *waiter) planText() string {
	if w.gang == nil {
		return w.hold.String()
	}
	return fmt.Sprintf("%.900s It starts with its gang of %d pods, and the figures are its share.", w.hold, w.gang.pods)
}

func (p *planner) tellOwner(w *waiter, reason, action, note string) {
	who := w.speaksFor
	regarding := &v1.ObjectReference{APIVersion: who.GroupVersion().String(), Kind: who.Kind, Namespace: w.pod.Namespace, Name: who.Name, UID: who.UID}
	w.profile.Events.Eventf(regarding, w.pod, v1.EventTypeNormal, reason, action, "Pod %s: %.750s", w.pod.Name, note)
}

// stopSpeaking lets the next pod that is told of its plan speak for the owner.
func (p *planner) stopSpeaking(w *waiter) {
	if w.speaksFor.UID == "" {
		return
	}
	if w.released && p.heldNews.TryAccept() {
		p.tellOwner(w, reasonReleased, "Releasing", "No longer held.")
	}
	delete(p.spokenFor, w.speaksFor.UID)
	w.speaksFor = owners.Owner{}
}

func (p *planner) tellRelease(w *waiter) {
	p.tell(w, v1.EventTypeNormal, reasonReleased, "Releasing", w.planText())
}

func (p *planner) tellSwitched(w *waiter) {
	p.tell(w, v1.EventTypeNormal, reasonReleased, "Releasing", "Runs now, because the switch "+informer.ReleaseAllKey+" is on.")
}

func (p *planner) tellExempt(w *waiter) {
	kind, reason := v1.EventTypeNormal, reasonNotHeld
	if w.hold != nil {
		reason = reasonReleased
	}
	if w.Doubtful {
		kind = v1.EventTypeWarning
	}
	p.tell(w, kind, reason, "Releasing", "Runs now, because "+w.Exemption+".")
}

func (p *planner) tellFailure(w *waiter, err error) {
	p.tell(w, v1.EventTypeWarning, reasonNotHeld, "Releasing", fmt.Sprintf("Runs at once, after a failure in %.200s.", err.Error()))
}

func (p *planner) tell(w *waiter, kind, reason, action, note string) {
	w.profile.Events.Eventf(w.pod, nil, kind, reason, action, "%s", note)
}
