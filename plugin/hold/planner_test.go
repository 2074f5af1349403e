package hold

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	clocktesting "k8s.io/utils/clock/testing"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
	"sunward.dev/sunward/internal/testbed"
)

const (
	many      = 10 * plansPerTurn // A backlog of several turns.
	thousands = 5000
)

// fixture is a standby whose turns the test takes. Its one site gets cleaner after two hours, and
// again after six. Its API server has only the objects that a test gives it.
type fixture struct {
	*planner
	t         *testing.T
	time      *clocktesting.FakePassiveClock
	informers testbed.Informers
	redis     *testbed.Redis
	profile   Profile
	events    chan string
	released  []string
	unparked  map[types.UID]bool

	apiMutex  sync.Mutex
	askedJobs []string
	objects   map[string]string // JSON, by name.
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, time: clocktesting.NewFakePassiveClock(time.Now()), informers: testbed.NewInformers(), unparked: map[types.UID]bool{}}
	redis := testbed.StartRedis(t)
	f.redis, f.objects = redis, map[string]string{}
	redis.Do("HSET", "sunward:v1:sites", "home", fmt.Sprintf(
		`{"updated_wall_s": %d, "time_s": %[1]d, "carbon_g_per_kwh": 500, "forecasts": {"carbon_g_per_kwh": [%s%s10]}}`,
		time.Now().Unix(), strings.Repeat("500,", 4), strings.Repeat("200,", 8)))
	f.informers.Namespaces.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "team"}})
	f.informers.Nodes.Add(poolNode("a-1", "a"))
	f.informers.Nodes.Add(poolNode("b-1", "b"))

	books, err := account.New(t.Context(), libscore.StoreOptions{Address: redis.Address, RefreshS: 0.01, StaleAfterS: 86400}, f.informers)
	f.must(err)
	policy, err := libscore.NewPolicy("marginal")
	f.must(err)
	t.Cleanup(func() { f.informers.Shutdown(); books.Close(); policy.Close() })
	holder, err := New(books, f.informers, f.time, owners.DefaultMaxPriority)
	f.must(err)
	holder.unpark = func(uid types.UID) { f.unparked[uid] = true }
	recorder := events.NewFakeRecorder(10 * many)
	f.events, f.profile = recorder.Events, Profile{Queue: f, Events: recorder, Policies: map[string]*libscore.Policy{"": policy}}

	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.apiMutex.Lock()
		defer f.apiMutex.Unlock()
		f.askedJobs = append(f.askedJobs, path.Base(r.URL.Path))
		if body, found := f.objects[path.Base(r.URL.Path)]; found {
			fmt.Fprint(w, body)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(api.Close)
	f.planner = newPlanner(t.Context(), holder, kubernetes.NewForConfigOrDie(&rest.Config{Host: api.URL, QPS: -1}))
	f.informers.Start(t.Context().Done())
	books.Lead(t.Context())
	testbed.Await(t, "the site", func() bool { health := books.Health(); return health.FreshSites == 1 && health.TookOver })
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) Activate(_ klog.Logger, pods map[string]*v1.Pod) {
	for _, pod := range pods {
		f.released = append(f.released, pod.Name)
	}
}

func poolNode(name, pool string) *v1.Node {
	node := testbed.Node(name, "home")
	node.Labels["pool"] = pool
	return node
}

func waitingPod(name, maxDelay, pool, job string) *v1.Pod {
	pod := testbed.Pod(name, "", 0)
	pod.Name, pod.Annotations = name, map[string]string{"sunward.dev/max-delay": maxDelay, "sunward.dev/duration": "10m"}
	pod.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("10m")
	pod.Spec.NodeSelector = map[string]string{"pool": pool}
	if job != "" {
		owner := &metav1.ObjectMeta{Name: job, UID: types.UID(job)}
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, batchv1.SchemeGroupVersion.WithKind("Job"))}
	}
	return pod
}

// patientPods may wait a day in pool a.
func patientPods(count int, jobOf func(name string) string) (pods []*v1.Pod) {
	for i := range count {
		name := fmt.Sprint("patient-", i)
		pods = append(pods, waitingPod(name, "24h", "a", jobOf(name)))
	}
	return pods
}

func noJob(string) string { return "" }

func (f *fixture) add(pods ...*v1.Pod) {
	for i, pod := range pods {
		f.informers.Pods.Add(pod)
		if i%50 == 0 || i == len(pods)-1 { // The fake watch has a short buffer.
			testbed.Await(f.t, "the pod", func() bool { _, err := f.pods.Pods(pod.Namespace).Get(pod.Name); return err == nil })
		}
	}
	for _, pod := range pods {
		if f.Admits(pod, f.profile) {
			f.t.Fatalf("%s was admitted before it was planned", pod.Name)
		}
	}
}

func (f *fixture) join(name, pool string) {
	f.informers.Nodes.Add(poolNode(name, pool))
	testbed.Await(f.t, "the node", func() bool { return f.account.Nodes().ID(name) != libscore.NoNode })
}

func (f *fixture) pass(duration time.Duration) { f.time.SetTime(f.time.Now().Add(duration)) }

func (f *fixture) heldCount() int {
	held, _ := f.Count()
	return held
}

func (f *fixture) turnUntil(what string, condition func() bool) {
	f.t.Helper()
	testbed.Await(f.t, what, func() bool {
		f.turn(f.t.Context())
		return condition()
	})
}

func (f *fixture) holdAll(pods ...*v1.Pod) {
	f.Lead()
	f.add(pods...)
	f.turnUntil("all to be held", func() bool { return f.heldCount() == len(pods) })
}

func (f *fixture) sweepOnce() {
	f.pass(sweepEvery)
	f.turnUntil("the sweep", func() bool {
		f.pass(pauseShort)
		return len(f.sweep.left) == 0 && f.unplanned.isEmpty()
	})
}

func (f *fixture) expectReleasedWithin(turns int, name string) {
	f.t.Helper()
	for i := 0; i < turns && len(f.released) == 0; i++ {
		f.turn(f.t.Context())
	}
	if !slices.Equal(f.released, []string{name}) {
		f.t.Errorf("%d turns released %v, not %s", turns, f.released, name)
	}
}

func TestANewLeaderStartsWithTheMostUrgent(t *testing.T) {
	f := newFixture(t)
	f.add(patientPods(thousands, noJob)...)
	f.pass(time.Second)
	f.add(waitingPod("urgent", "2s", "a", "job"))
	f.turnUntil("the standby to read the Job", func() bool { return f.waiters["urgent"].known != nil })
	if f.heldCount() > 0 || len(f.released) > 0 || len(f.events) > 0 {
		t.Error("a standby has planned a pod")
	}

	f.pass(15 * time.Second)
	f.Lead()
	f.expectReleasedWithin(thousands/readsPerTurn+1, "urgent")
	if held := f.heldCount(); held >= plansPerTurn {
		t.Errorf("%d others were planned by then", held)
	}
}

func TestAnUrgentPodDoesNotWaitForTheOthersToBePlannedAgain(t *testing.T) {
	f := newFixture(t)
	f.holdAll(patientPods(thousands, noJob)...)
	f.join("a-2", "a")
	f.pass(sweepEvery)
	f.turn(t.Context())
	f.add(waitingPod("urgent", "2s", "a", ""))
	f.pass(2 * time.Second)
	f.expectReleasedWithin(1, "urgent")
	replanned := 0
	for _, w := range f.waiters {
		if len(w.planned.reach.Candidates) == 2 {
			replanned++
		}
	}
	if replanned < plansPerTurn/2 || replanned > 2*plansPerTurn {
		t.Errorf("two turns planned %d pods on the new node", replanned)
	}
}

func TestADueReleaseComesBeforeAnyBacklog(t *testing.T) {
	f := newFixture(t)
	f.holdAll(append(patientPods(many, noJob), waitingPod("due", "3h", "a", ""))...)
	f.join("a-2", "a")
	f.markAllChanged()
	f.pass(3 * time.Hour)
	f.expectReleasedWithin(1, "due")
}

func TestANodeThatJoinsHasOnlyItsOwnPodsPlannedAgain(t *testing.T) {
	f := newFixture(t)
	f.holdAll(waitingPod("a", "24h", "a", ""), waitingPod("b", "24h", "b", ""))
	a, b := f.waiters["a"], f.waiters["b"]
	planOfB := b.hold
	f.join("a-2", "a")
	f.sweepOnce()
	if len(a.planned.reach.Candidates) != 2 || b.hold != planOfB {
		t.Errorf("a has the nodes %v; b was planned again: %v", a.planned.reach.Candidates, b.hold != planOfB)
	}
}

func TestAPodJoinsTheQueueShortlyBeforeItsStart(t *testing.T) {
	f := newFixture(t)
	f.holdAll(waitingPod("soon", "3h", "a", ""), waitingPod("later", "24h", "a", ""))
	if f.sweepOnce(); len(f.unparked) > 0 {
		t.Error("hours ahead, the queue has", f.unparked)
	}
	f.time.SetTime(time.Unix(int64(f.waiters["soon"].hold.StartS()), 0).Add(-queueAhead / 2))
	if f.sweepOnce(); !f.unparked["soon"] || f.unparked["later"] || len(f.released) > 0 {
		t.Errorf("the queue has %v, and %v are released", f.unparked, f.released)
	}
}

func TestThePodsOfAJobShareOneRead(t *testing.T) {
	f := newFixture(t)
	f.holdAll(patientPods(many, func(string) string { return "job" })...)
	f.pass(askAgainAfterMax)
	f.sweepOnce()
	f.turnUntil("the second answer", func() bool { return len(f.asker.asked) == 0 })
	f.apiMutex.Lock()
	defer f.apiMutex.Unlock()
	if len(f.askedJobs) != 2 {
		t.Errorf("the Job was read %d times, and not once at first and once again", len(f.askedJobs))
	}
}

func TestTheOwnerOfTheMostUrgentPodIsReadFirst(t *testing.T) {
	f := newFixture(t)
	f.Lead()
	f.apiMutex.Lock() // No answer comes yet.
	f.add(patientPods(many, func(name string) string { return name })...)
	f.turnUntil("all to wait for their owners", f.unplanned.isEmpty)
	f.add(waitingPod("urgent", "1m", "a", "urgent"))
	f.turn(t.Context())
	f.apiMutex.Unlock()

	testbed.Await(t, "the first answers", func() bool { return len(f.asker.answers) == questionsAtOnce })
	if f.turn(t.Context()); f.asker.asked[owners.QuestionOf(f.waiters["urgent"].pod)] == nil {
		t.Error("it was not asked about next")
	}
}

func TestADuePodDoesNotWaitForASlowAPIServer(t *testing.T) {
	f := newFixture(t)
	f.Lead()
	f.apiMutex.Lock() // No answer comes.
	defer f.apiMutex.Unlock()
	f.add(waitingPod("patient", "24h", "a", "patient"), waitingPod("urgent", "2s", "a", "urgent"))
	f.pass(time.Second)
	f.expectReleasedWithin(1, "urgent")
	if f.heldCount() > 0 {
		t.Error("a pod with time to spare was planned before its Job was read")
	}
}

func TestAPodIsHeldAndToldOfBeforeItsOwnerIsRead(t *testing.T) {
	f := newFixture(t)
	f.holdAll(waitingPod("first", "3h", "a", ""))
	f.time.SetTime(time.Unix(int64(f.waiters["first"].hold.StartS()), 0).Add(-5 * time.Second))
	f.apiMutex.Lock() // No answer comes.
	defer f.apiMutex.Unlock()
	f.add(waitingPod("urgent", "9s", "b", "job"))
	f.pass(awaitJobFor)
	f.turnUntil("it to be held", func() bool { return f.heldCount() == 2 })
	if !f.spokenFor["job"] {
		t.Error("its Job got no event")
	}
}

func TestHeldEventsArePacedAndNoneIsLost(t *testing.T) {
	f := newFixture(t)
	if f.holdAll(patientPods(many, noJob)...); len(f.events) != heldEventsAtOnce {
		t.Errorf("%d events came at once", len(f.events))
	}
	f.pass(time.Minute)
	if f.sweepOnce(); len(f.events) != many {
		t.Errorf("%d pods have %d events", many, len(f.events))
	}
}

func TestAStandbyKeepsOnlyPendingPods(t *testing.T) {
	f := newFixture(t)
	pod := func(name string) *v1.Pod { return waitingPod(name, "1h", "a", "") }
	f.add(pod("bound"), pod("deleted"), pod("pending"))
	bound := pod("bound")
	bound.Spec.NodeName = "a-1"
	f.informers.Pods.Modify(bound)
	f.informers.Pods.Delete(pod("deleted"))
	f.turnUntil("both pods to be forgotten", func() bool { return !f.Holds(bound) && !f.Holds(pod("deleted")) })

	f.Admits(pod("deleted"), f.profile) // From a queue that is behind.
	if f.turn(t.Context()); len(f.waiters) != 1 || !f.Holds(pod("pending")) {
		t.Errorf("it has %d pods", len(f.waiters))
	}
}
