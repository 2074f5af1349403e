package hold

import (
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"

	"sunward.dev/sunward/internal/describe"
)

// Park gives the scheduler a queue that keeps held pods outside. The real one walks all the pods
// that it has, under its lock, at every bind and for every node that joins. Call it before Run,
// with the profiles that have the plugin.
func (h *Holder) Park(inner queue.SchedulingQueue, profiles map[string]Profile) queue.SchedulingQueue {
	return park(h, inner, inner.Add, inner.Update, profiles)
}

// Scope is a logger or a context, by the version of Kubernetes.
func park[Scope any](h *Holder, inner queue.SchedulingQueue, add func(Scope, *v1.Pod), update func(Scope, *v1.Pod, *v1.Pod), profiles map[string]Profile) queue.SchedulingQueue {
	p := &parking[Scope]{SchedulingQueue: inner, holder: h, add: add, update: update, parked: map[types.UID]parked[Scope]{}}
	h.unpark, h.profiles = p.unpark, profiles
	if older, ok := any(inner).(interface{ Delete(*v1.Pod) }); ok {
		return any(parkingBefore137[Scope]{p, older.Delete}).(queue.SchedulingQueue)
	}
	newer := any(inner).(interface{ Delete(klog.Logger, *v1.Pod) })
	return any(parkingSince137[Scope]{p, newer.Delete}).(queue.SchedulingQueue)
}

type parking[Scope any] struct {
	queue.SchedulingQueue
	holder *Holder
	add    func(Scope, *v1.Pod)
	update func(Scope, *v1.Pod, *v1.Pod)

	// Held while a pod is added, so that the queue gets that before the pod's next change.
	mutex  sync.Mutex
	parked map[types.UID]parked[Scope]
}

type parked[Scope any] struct {
	scope Scope
	pod   *v1.Pod
}

func (p *parking[Scope]) Add(scope Scope, pod *v1.Pod) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// The queue must have all of a gang, or it would try a part and mark that unschedulable.
	if profile, ours := p.holder.profiles[pod.Spec.SchedulerName]; ours && !describe.InPodGroup(pod) && !p.holder.Admits(pod, profile) {
		p.parked[pod.UID] = parked[Scope]{scope, pod}
	} else {
		p.add(scope, pod)
	}
}

func (p *parking[Scope]) Update(scope Scope, before, after *v1.Pod) {
	// After a broken watch, another pod may have taken the name.
	if p.forget(before) {
		p.Add(scope, after)
	} else {
		p.update(scope, before, after)
	}
}

// forget is true if the pod was parked.
func (p *parking[Scope]) forget(pod *v1.Pod) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_, found := p.parked[pod.UID]
	delete(p.parked, pod.UID)
	return found
}

// unpark hands a pod to the queue, where PreEnqueue still keeps it until it is released.
func (p *parking[Scope]) unpark(uid types.UID) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if entry, found := p.parked[uid]; found {
		delete(p.parked, uid)
		p.add(entry.scope, entry.pod)
	}
}

type parkingBefore137[Scope any] struct {
	*parking[Scope]
	delete func(*v1.Pod)
}

func (p parkingBefore137[Scope]) Delete(pod *v1.Pod) {
	p.forget(pod)
	p.delete(pod)
}

type parkingSince137[Scope any] struct {
	*parking[Scope]
	delete func(klog.Logger, *v1.Pod)
}

func (p parkingSince137[Scope]) Delete(logger klog.Logger, pod *v1.Pod) {
	p.forget(pod)
	p.delete(logger, pod)
}
