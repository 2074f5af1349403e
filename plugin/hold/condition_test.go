package hold

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// showConditions gives each patch. The API server answers only once the test has taken it.
func (f *fixture) showConditions() <-chan string {
	patches := make(chan string)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case patches <- string(body):
		case <-r.Context().Done():
		}
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, `{"apiVersion": "v1", "kind": "Pod"}`)
	}))
	f.t.Cleanup(api.Close)
	go f.ShowConditions(f.t.Context(), kubernetes.NewForConfigOrDie(&rest.Config{Host: api.URL, QPS: -1}))
	return patches
}

func TestNoReleaseWaitsForConditions(t *testing.T) {
	f := newFixture(t)
	f.showConditions()
	f.holdAll(append(patientPods(many, noJob), waitingPod("due", "3h", "a", ""))...)
	f.pass(3 * time.Hour)
	f.expectReleasedWithin(1, "due")
	if backlog := f.conditions.Len(); backlog < heldEventsAtOnce-1 {
		t.Errorf("only %d conditions were still to be written", backlog)
	}
}

func TestAConditionThatCrossesTheReleaseIsCleared(t *testing.T) {
	f := newFixture(t)
	f.profiles = map[string]Profile{"": f.profile}
	pod := waitingPod("due", "3h", "a", "")
	f.holdAll(pod)
	patches := f.showConditions()
	if patch := <-patches; !strings.Contains(patch, `"reason":"BetterStart"`) {
		t.Fatal("the first patch is", patch)
	}
	f.pass(3 * time.Hour)
	f.expectReleasedWithin(1, "due")

	written := pod.DeepCopy()
	written.Status.Conditions = []v1.PodCondition{{Type: conditionHeld, Status: v1.ConditionTrue}}
	f.informers.Pods.Modify(written)
	select {
	case patch := <-patches:
		if !strings.Contains(patch, `"$patch":"delete"`) {
			t.Error("the second patch is", patch)
		}
	case <-time.After(time.Minute):
		t.Error("the condition stays")
	}
}

func TestAConditionWaitsForALullInTheBinds(t *testing.T) {
	for binds, want := range map[uint64]int{0: 0, 3: 3, 1000: lullTriesMax} {
		var count atomic.Uint64
		count.Store(min(binds, 1))
		sleeps := 0
		p := pace{limit: flowcontrol.NewFakeAlwaysRateLimiter(), binds: &count, sleep: func(time.Duration) {
			sleeps++
			count.Store(min(count.Load()+1, binds))
		}}
		if err := p.wait(t.Context()); err != nil || sleeps != want {
			t.Errorf("through %d binds it slept %d times, and gave %v", binds, sleeps, err)
		}
	}
}

func TestAJobGetsOneEventForAllItsPods(t *testing.T) {
	const pods = 20
	f := newFixture(t)
	if f.holdAll(patientPods(pods, func(string) string { return "job" })...); len(f.events) != pods+1 {
		t.Errorf("%d pods of a Job gave %d events", pods, len(f.events))
	}
}
