package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sunward.dev/sunward/tests/live/rig"
)

// openADR is a server with at most one event.
type openADR struct {
	*httptest.Server
	events atomic.Value
}

func newOpenADR(t *testing.T) *openADR {
	server := &openADR{}
	server.events.Store("[]")
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/events" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, server.events.Load())
	}))
	t.Cleanup(server.Close)
	return server
}

func (s *openADR) announce(start time.Time, length time.Duration, limitW float64) {
	s.events.Store(fmt.Sprintf(`[{"id": "e", "programID": "p",
 "payloadDescriptors": [{"payloadType": "IMPORT_CAPACITY_LIMIT", "units": "KW"}],
 "intervalPeriod": {"start": %q, "duration": "PT%.0fS"},
 "intervals": [{"id": 0, "payloads": [{"type": "IMPORT_CAPACITY_LIMIT", "values": [%g]}]}]}]`,
		start.UTC().Format(time.RFC3339), length.Seconds(), limitW/1000))
}

func usingCores(cores int64) func(*batchv1.Job) {
	return func(job *batchv1.Job) {
		job.Spec.Template.Spec.Containers[0].Resources.Requests = v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(cores, resource.DecimalSI)}
		job.Spec.Template.Annotations = terms("sunward.dev/utilization=1")
	}
}

func (w *jobWorld) bookedAfter(at time.Time) (ledger rig.Ledger) {
	w.t.Helper()
	time.Sleep(time.Until(at))
	w.await(func() (err error) {
		if ledger, err = w.Ledger(w.ctx, w.scenario); err == nil && ledger.BookedUntilS < float64(at.Unix()) {
			err = fmt.Errorf("the books reach %.0f, not %d", ledger.BookedUntilS, at.Unix())
		}
		return err
	})
	return ledger
}

// bookedW is the site's mean draw over the first steps that are booked after that time.
func (w *jobWorld) bookedW(from time.Time) float64 {
	w.t.Helper()
	first := w.bookedAfter(from)
	last := w.bookedAfter(time.Unix(int64(first.BookedUntilS)+4, 0))
	return (last.Totals.LoadWh - first.Totals.LoadWh) * 3600 / (last.BookedUntilS - first.BookedUntilS)
}

func (w *jobWorld) awaitLimits(parts ...string) {
	w.t.Helper()
	w.await(func() error {
		text, err := w.Limit(w.ctx)
		for _, part := range parts {
			if err == nil && !strings.Contains(text, part) {
				err = fmt.Errorf("sunward limit does not say %q: %s", part, text)
			}
		}
		return err
	})
}

// The nodes idle at 200 W, the job that did not opt in adds 100 W, and each of the others 400 W.
func TestAnOpenADREventPausesJobsAndTheyResume(t *testing.T) {
	takesLong(t)
	const limitW, unmovedW, fullW = 500, 300, 1100
	utility := newOpenADR(t)
	w := newJobWorld(t)
	for _, node := range []string{"home-1", "home-2"} {
		w.patchNode(node, `{"metadata": {"labels": {"sunward.dev/sleep": null}}}`)
	}
	var err error
	w.scenario, err = w.WriteLimitedScenario([]rig.Site{{Name: "home", Nodes: 2, CarbonGPerKWh: 300}}, utility.URL)
	w.must(err)
	w.startServe()
	w.awaitMetric(w.scheduler, "fresh_sites", 1)
	w.restartController()

	w.startJob("fixed", nil, usingCores(10))
	jobs := []string{"first", "second"}
	awaitAll := func(what string, holds func(jobState) bool) {
		t.Helper()
		for _, name := range jobs {
			w.awaitJob(name, what, holds)
		}
	}
	for _, name := range jobs {
		w.startJob(name, terms(dayLong, "sunward.dev/duration=6h", pausable), sized(2, 2), usingCores(20))
	}
	awaitAll("running", runsAt(1, 2, 2))
	if before := w.bookedW(time.Now().Add(time.Second)); before < fullW-1 {
		t.Fatalf("before the event, the site draws %.0f W", before)
	}

	start, length := time.Now().Add(8*time.Second).Truncate(time.Second), 16*time.Second
	utility.announce(start, length, limitW)
	awaitAll("paused", isPaused)
	w.expectText("why it paused", w.events("first", "JobPaused")[0].Note, "import limit")
	w.expectJob("fixed", "left alone", isAlone)
	during := w.bookedW(start)
	if t.Logf("in the event, the site draws %.0f W", during); during > limitW {
		t.Errorf("in the event, the site draws %.0f W, and may draw %d", during, limitW)
	}
	awaitAll("resumed", func(s jobState) bool { return runsAt(1, 2, 2)(s) && s.Progress.Stretches == 2 })
	for _, name := range jobs {
		if resumed := w.stateOf(name).Progress.AskedS; resumed < float64(start.Add(length).Unix()) {
			t.Errorf("job %s resumed at %.0f, before the event's end", name, resumed)
		}
	}

	// By hand, and lower than the site can go. It outlasts serve.
	_, err = w.Limit(w.ctx, "home", "--watts", "250", "--for", "1h")
	w.must(err)
	awaitAll("paused by hand", isPaused)
	w.serve.Kill()
	w.startServe()
	w.awaitLimits("Set by hand", "home: 250 W", fmt.Sprintf("%d W missing", unmovedW-250))
	_, err = w.Limit(w.ctx, "home", "--clear")
	w.must(err)
	awaitAll("resumed again", func(s jobState) bool { return runsAt(1, 2, 2)(s) && s.Progress.Stretches == 3 })
}
