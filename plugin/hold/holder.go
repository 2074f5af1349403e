// Package hold keeps pods out of the scheduling queue until their start. Package owners says which
// pods may wait, and libscore for how long. The queue only looks a pod up here. One goroutine follows
// the pods and, in the leader, has them planned, keeps the timer and lets them go.
package hold

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/informer"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
)

// Profile is the part of a scheduler that a pod belongs to.
type Profile struct {
	Queue    fwk.PodActivator
	Events   events.EventRecorder
	Policies map[string]*libscore.Policy // By name; "" is the profile's own.
}

// Holder is one for a process, however many profiles it has. It is safe for concurrent use.
type Holder struct {
	account     *account.Account
	pods        corelisters.PodLister
	namespaces  corelisters.NamespaceLister
	clock       clock.PassiveClock
	maxPriority int32
	profiles    map[string]Profile // By name. Set before the informers start.
	conditions  workqueue.TypedRateLimitingInterface[podKey]
	unpark      func(types.UID)
	wake        chan struct{}
	leads       atomic.Bool
	releaseAll  atomic.Bool
	binds       atomic.Uint64 // Seen so far, by any scheduler.

	// Taken under the queue's lock, so never held while planning or calling the queue.
	mutex     sync.Mutex
	waiters   map[types.UID]*waiter
	workloads map[workloadKey]*workload
	changed   []*waiter // Oldest change first.
	unread    []*v1.Pod // Bound, and nothing is known of their jobs.
	endedJobs []string  // Their notes can go.
}

// waiter is a pod that may have to wait, from when the queue first asks until it is bound or gone.
type waiter struct {
	profile  Profile
	arrival  time.Time
	seen     time.Time // By this process.
	workload workloadKey

	// Guarded by the holder's mutex.
	namespace    string
	changed      bool
	released     bool
	releasedAt   time.Time
	latestStartS float64          // 0 until it is planned.
	condition    *v1.PodCondition // Nil until its plan is told.

	progress // The planner's own.
}

// New follows the informers once they are started. No pod that must wait gets through before Lead.
func New(account *account.Account, factory informers.SharedInformerFactory, clock clock.PassiveClock, maxPriority int32) (*Holder, error) {
	core := factory.Core().V1()
	h := &Holder{
		account:     account,
		pods:        core.Pods().Lister(),
		namespaces:  core.Namespaces().Lister(),
		clock:       clock,
		maxPriority: maxPriority,
		conditions:  newConditionQueue(),
		workloads:   map[workloadKey]*workload{},
		unpark:      func(types.UID) {},
		wake:        make(chan struct{}, 1),
		waiters:     map[types.UID]*waiter{},
	}
	_, podsErr := informer.Follow(core.Pods().Informer(), h.podChanged)
	_, namespacesErr := informer.Follow(core.Namespaces().Informer(), h.namespaceChanged)
	return h, errors.Join(podsErr, namespacesErr)
}

// Admits tells whether a pod may be scheduled now, and has it planned if it is new. It does no I/O.
func (h *Holder) Admits(pod *v1.Pod, profile Profile) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if w := h.waiters[pod.UID]; w != nil {
		return w.released
	}
	if pod.Spec.NodeName != "" || !h.mayWait(pod) {
		return true
	}
	now := h.clock.Now()
	w := &waiter{profile: profile, arrival: describe.Arrival(pod, now), seen: now, workload: workloadOf(pod), namespace: pod.Namespace}
	w.pod, w.hadOwnTerms = pod, describe.AsksToWait(pod.Annotations)
	h.waiters[pod.UID] = w
	h.editWorkload(w.workload, func(entry *workload) { entry.waiters[w] = struct{}{} })
	h.markChanged(w)
	return false
}

// Holds tells whether a pod is being kept out of the queue.
func (h *Holder) Holds(pod *v1.Pod) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	w := h.waiters[pod.UID]
	return w != nil && !w.released
}

// FreeSince is when a pod was let into the queue.
func (h *Holder) FreeSince(pod *v1.Pod) time.Time {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if w := h.waiters[pod.UID]; w != nil && w.released {
		return w.releasedAt
	}
	return pod.CreationTimestamp.Time
}

// Count tells how many pods are held, and how many of those should have been let go by now.
func (h *Holder) Count() (held, overdue int) {
	nowS := h.account.Cluster().SimulatedS(h.clock.Now())
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, w := range h.waiters {
		if !w.released && w.latestStartS != 0 {
			held++
			if nowS > w.latestStartS {
				overdue++
			}
		}
	}
	return held, overdue
}

// ReleasesAll tells whether the switch is on.
func (h *Holder) ReleasesAll() bool { return h.releaseAll.Load() }

func (h *Holder) mayWait(pod *v1.Pod) bool {
	// Even a gang with no delay must be known as one before its first pod is placed.
	if describe.AsksToWait(pod.Annotations) || describe.InPodGroup(pod) {
		return true
	}
	if describe.IsService(pod) {
		return false
	}
	if owners.QuestionOf(pod).HasOwners() {
		return true // One of them may ask for it.
	}
	// At start a pod may be seen before its namespace. The planner then finds out.
	namespace, err := h.namespaces.Get(pod.Namespace)
	return err != nil || describe.AsksToWait(namespace.Annotations)
}

// Lead lets Run plan and release pods. Call it once this process leads.
func (h *Holder) Lead() {
	h.leads.Store(true)
	h.wakeUp()
}

func (h *Holder) wakeUp() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// markChanged needs the mutex.
func (h *Holder) markChanged(w *waiter) {
	if !w.changed {
		w.changed = true
		h.changed = append(h.changed, w)
	}
	h.wakeUp()
}

func (h *Holder) markAllChanged() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, w := range h.waiters {
		h.markChanged(w)
	}
}

func (h *Holder) podChanged(before, after *v1.Pod) {
	h.countRunning(before, after)
	h.checkStaleCondition(after)
	if before == nil {
		return // The queue brings it.
	}
	if after != nil && before.Spec.NodeName != after.Spec.NodeName {
		h.binds.Add(1)
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if w := h.waiters[before.UID]; w != nil {
		h.markChanged(w)
	}
}

func (h *Holder) namespaceChanged(before, after *v1.Namespace) {
	if after == nil || (before != nil && maps.Equal(before.Annotations, after.Annotations)) {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, w := range h.waiters {
		if w.namespace == after.Name {
			h.markChanged(w)
		}
	}
}
