package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/owners"
)

var errNoPods = errors.New("it has no pods to start")

// Remote is for a gated job that runs in one of several other clusters, where its pods cannot be followed.
type Remote struct {
	Workers  []Worker      // That it may use.
	Patience time.Duration // How long its nominees have to admit it, before one more is added.
	Queued   bool          // It has yet to pass its own queue, so no worker would be offered it.
	Assigned bool          // A worker has admitted it.
}

// Worker is another cluster.
type Worker struct {
	Name string
	libscore.Worker
}

// names gives those of the workers that are chosen, by their index.
func (r *Remote) names(chosen func(int) bool) (names []string) {
	for i, worker := range r.Workers {
		if chosen(i) {
			names = append(names, worker.Name)
		}
	}
	return names
}

func (r *Remote) all() []string { return r.names(func(int) bool { return true }) }

// Nominees are the workers that it has been offered to.
func (r *Remote) Nominees() []string {
	return r.names(func(i int) bool { return r.Workers[i].Nominated })
}

// Waits tells whether Sunward has decided that the job of this object should not run yet.
func Waits(object *unstructured.Unstructured) bool {
	job := &Job{Object: object}
	s, err := parseState(job)
	return err == nil && s.isOf(job) && s.Scale == 0
}

// dispatch is steer for a remote job. libscore keeps no plan for it, so each look plans anew.
func (l *Loop) dispatch(ctx context.Context, r *record, job *Job, now time.Time) (again time.Duration, err error) {
	l.end(r, now) // Its queue may only just have become one of MultiKueue's.
	if job.Remote.Assigned || job.Withheld {
		return 0, l.write(ctx, r, job, Order{State: job.Object.GetAnnotations()[describe.JobStateKey]})
	}
	stored, err := parseState(job)
	if err != nil || !stored.isOf(job) {
		stored = state{UID: string(job.Object.GetUID()), Scale: 1}
	}
	next := stored
	if l.releasesAll.Load() {
		next = next.release(bySwitch)
	}
	var found libscore.Nomination
	var cause string
	if next.Released == "" {
		v, unread := l.judgeRemote(ctx, r, job, now)
		if unread != nil && now.Sub(r.unreadSince) < readPatience {
			return 0, unread
		}
		if found, err = l.nominate(r, job, stored, v, now); err != nil {
			next, cause = next.release(failure), "It cannot be planned: "+err.Error()+"."
		}
	}

	before, order := job.Remote.Nominees(), next.order(job, stored)
	if next.Released == "" {
		order = Order{Plan: found.Plan, Suspend: found.Plan.Hold().Held()}
		if next.Scale, again = 1, found.ReviewIn; order.Suspend {
			next.Scale = 0
		} else if job.Remote.Queued {
			again = 0
		} else {
			order.Nominees = job.Remote.names(func(i int) bool { return found.Nominated[i] })
		}
		if next.Nominees = len(order.Nominees); next.Nominees > len(before) {
			next.NominatedMs = now.UnixMilli()
		}
		order.State = next.String()
	}
	if err := l.write(ctx, r, job, order); err != nil {
		return 0, l.refused(ctx, r, job, stored, stored, err)
	}
	l.tellDispatch(r, job, before, order)
	if next.Released != stored.Released {
		releases.WithLabelValues(next.Released).Inc()
		l.Say(job.Object, "JobReleased", "%s Sunward chooses no cluster for it any more.", cmp.Or(cause, releaseTexts[next.Released]))
	}
	return again, nil
}

// judgeRemote goes by a job's templates alone if its owners are not to be had. Then it does not wait.
func (l *Loop) judgeRemote(ctx context.Context, r *record, job *Job, now time.Time) (v verdict, unread error) {
	if !job.Unplannable && !l.leavesAlone(job.Object.GetNamespace()) {
		if v, unread = l.judgeAfresh(ctx, r, job, now); unread == nil {
			if reason, text := v.objection(); reason != "" {
				l.tellObjection(r, job, v, reason, text)
			}
			return v, nil
		}
	}
	for _, set := range job.Sets {
		v.pod = owners.StandIn(job.Object.GroupVersionKind(), job.Object, set.Template)
		v.Wishes = describe.Pod(v.pod, nil)
		v.pods, v.wishes = append(v.pods, v.pod), append(v.wishes, v.Wishes)
	}
	v.Wishes.AtOnce = true
	return v, unread
}

func (l *Loop) nominate(r *record, job *Job, stored state, v verdict, now time.Time) (libscore.Nomination, error) {
	if v.pod == nil {
		return libscore.Nomination{}, errNoPods
	}
	q, err := l.questionOf(r, job, state{}, v)
	if err != nil {
		return libscore.Nomination{}, err
	}
	var terms *libscore.Terms
	if reason, _ := v.objection(); reason == "" {
		terms = &q.terms
	}
	workers := libscore.Workers{Patience: job.Remote.Patience}
	for _, worker := range job.Remote.Workers {
		workers.List = append(workers.List, worker.Worker)
	}
	// The state is written first. If its nominees were not, nobody's turn has begun.
	if len(job.Remote.Nominees()) >= stored.Nominees {
		workers.NominatedAt = time.UnixMilli(stored.NominatedMs)
	}
	q.request.Now = now
	return l.Account.Cluster().NominateJob(q.request, terms, q.job, workers)
}

// tellDispatch reports what has just been written.
func (l *Loop) tellDispatch(r *record, job *Job, before []string, order Order) {
	if order.Suspend {
		if hold := order.Plan.Hold(); r.isNewStart(hold.StartS()) {
			r.toldStartS = hold.StartS()
			l.Say(job.Object, "JobWaits", "%s", hold)
		}
		return
	}
	added := slices.DeleteFunc(slices.Clone(order.Nominees), func(name string) bool { return slices.Contains(before, name) })
	for _, name := range added {
		nominations.WithLabelValues(name).Inc()
	}
	switch names := strings.Join(added, ", "); {
	case len(added) == 0:
	case order.Plan == nil:
		l.Say(job.Object, "JobNominated", "It is offered to %s.", names)
	case len(before) > 0:
		l.Say(job.Object, "JobSpilled", "It has not been admitted by %s, so it is offered to %s too.", strings.Join(before, ", "), names)
	default:
		l.Say(job.Object, "JobNominated", "It is offered to %s. %s", names, order.Plan.Hold())
	}
}
