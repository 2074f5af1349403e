package job

import (
	"cmp"
	"errors"
	"reflect"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// question is all that libscore is told of a job, but for the time.
type question struct {
	request libscore.Request
	terms   libscore.Terms
	job     libscore.Job
}

func (l *Loop) questionOf(r *record, job *Job, s state, v verdict) (q question, err error) {
	if r.planned == nil {
		r.usualUtilization = l.Account.UsualUtilization(v.Wishes) // So that no later sample is news.
		r.arrival = describe.Arrival(v.pod, l.Clock.Now())
	}
	nodes := l.Account.Nodes()
	var reaches []account.Reach
	for i, set := range job.Sets {
		pod := l.Account.WithDevices(v.pods[i], v.wishes[i]).Assuming(r.usualUtilization).Pod
		q.job.Sets = append(q.job.Sets, libscore.PodSet{Pod: pod, Count: s.ownCount(job, set)})
		reaches = append(reaches, nodes.Reach(v.pods[i]))
		if v.pods[i] == v.pod {
			q.request.Pod = pod
		}
	}
	q.job.Freedom, q.job.Progress = s.freedom(job, v.Wishes.Freedom), libscore.Progress(s.Progress)

	whole := &q.request.Pod
	whole.UID, whole.Job = job.UID, job.UID
	if rounds := s.rounds(job, r.reading.owner); rounds > 1 {
		// What its group has taught is one pod's time, too.
		whole.DurationS, whole.Group = whole.DurationS*float64(rounds), ""
	}
	reach := nodes.ReachOfAll(reaches)
	q.request.Candidates, q.terms = reach.Candidates, v.Terms(r.arrival)
	q.terms.Site, q.terms.SelectsPool = reach.Site, reach.SelectsPool
	if s.Progress.Stretches > 0 {
		q.terms.Site = cmp.Or(reach.Site, s.Site)
	}
	if q.terms.Site == "" && !l.steered {
		q.terms.Site = nodes.LargestSite(reach)
	}
	// Its pods are no steps that each take a share of the time: it is planned whole.
	if q.terms.WorkflowSince.Equal(v.pod.CreationTimestamp.Time) {
		q.terms.WorkflowSince = time.Time{}
	}
	if !v.Wishes.MayWait() {
		q.terms.MaxDelayS = 1 // It is released, but libscore takes no job without a term.
	}
	q.request.Policy, err = l.PolicyNamed(v.Wishes.Policy)
	return q, err
}

// rounds is how many times one pod's duration the job takes. The owner is nil unless it stands for another object.
func (s state) rounds(job, owner *Job) int {
	if owner != nil {
		return max(owner.Size.rounds(), owner.Rounds)
	}
	return max(s.Size.rounds(), job.Rounds)
}

// makeRoom keeps what jobs took beyond their own size from standing in another pod's way.
func (l *Loop) makeRoom(pod *v1.Pod) {
	if !l.leads.Load() {
		return
	}
	request := libscore.Request{Policy: l.Policy, Pod: l.Account.Wishes(pod).Pod, Now: l.Clock.Now(), Candidates: l.Account.Nodes().Eligible(pod)}
	if err := l.Account.Cluster().MakeRoom(request); err != nil {
		klog.ErrorS(err, "Sunward cannot make room for a pod", "pod", klog.KObj(pod))
	}
}

// plan asks libscore again only if there is news. Else it takes the plan as the last review left it.
func (l *Loop) plan(r *record, job *Job, s state, v verdict, now time.Time) (plan *libscore.JobPlan, err error) {
	cluster := l.Account.Cluster()
	if v.pod != nil {
		q, err := l.questionOf(r, job, s, v)
		if err != nil {
			return nil, err
		}
		if r.planned == nil || q.request.Policy != r.planned.request.Policy || !reflect.DeepEqual(q, *r.planned) {
			request := q.request
			request.Now = now
			if _, err := cluster.PlanJob(request, q.terms, q.job); err != nil {
				return nil, err
			}
			r.planned = &q
		}
	}
	if s.Released != "" {
		if _, err := cluster.ReleaseHold(job.UID, now); err != nil {
			return nil, err
		}
	}
	return cluster.FindJob(job.UID)
}

// publish tells the account and Redis of a job as its state has been written.
func (l *Loop) publish(r *record, job *Job, s state) {
	if r.planned == nil || r.plan == nil {
		return
	}
	note := account.JobNote{Site: s.Site, Interruptible: r.planned.job.Freedom.Interrupts()}
	if s.isGang(job) {
		note.GangPods = podCount(job.Sets)
	}
	l.Account.SetJob(job.UID, note)
	l.put(r, s.Progress)
}

func (l *Loop) put(r *record, p progress) {
	subject, q := r.reading.subject, *r.planned
	q.job.Progress = libscore.Progress(p)
	r.report(l.Account.Store().PutJob(libscore.PublishedJob{
		Plan: r.plan, Job: q.job, Terms: q.terms, Pod: q.request.Pod,
		Namespace: subject.GetNamespace(), Name: subject.GetName(), Kind: subject.GetKind(), Arrival: r.arrival,
	}))
}

// end closes the books on a job that has ended or gone.
func (l *Loop) end(r *record, at time.Time) {
	if !l.unfollow(r) {
		return
	}
	if !r.shortSince.IsZero() && r.shortSince.Before(at) {
		at = r.shortSince // Its pods ended before it said so.
	}
	if r.planned != nil && r.plan != nil && r.state != nil {
		p := r.state.Progress
		p.take(r.planned.job.Freedom, 0, l.Account.Cluster().SimulatedS(at))
		l.put(r, p)
		r.report(l.Account.Store().EndJob(r.jobUID, at))
	}
	r.report(l.Account.Cluster().ForgetJob(r.jobUID))
	l.Account.ForgetJob(r.jobUID)
}

func (r *record) report(err error) {
	if err != nil && !errors.Is(err, libscore.ErrNotFound) {
		klog.ErrorS(err, "Sunward's account of a job is incomplete", "job", r.key.String())
	}
}
