package libscore

/*
#include <sunward/job.h>

static sw_job job_init(void) { return (sw_job)SW_JOB_INIT; }
*/
import "C"

import "unsafe"

// PodSet is like pods of a job.
type PodSet struct {
	Pod   Pod
	Count int
}

// Job is sw_job.
type Job struct {
	Sets     []PodSet
	Freedom  Freedom
	Progress Progress
}

// Progress is sw_job_progress. Times are simulated.
type Progress struct {
	Scale                 int
	SinceS, DoneS         float64
	Stretches, AskedScale int
	AskedS                float64
}

func (p *Progress) toC() *C.sw_job_progress {
	return &C.sw_job_progress{
		scale: C.int(p.Scale), since_s: C.double(p.SinceS), done_s: C.double(p.DoneS),
		stretches: C.int(p.Stretches), asked_scale: C.int(p.AskedScale), asked_s: C.double(p.AskedS),
	}
}

// TakeScale notes that all of the job's pods run at this scale from then on.
func (p *Progress) TakeScale(freedom Freedom, scale int, timeS float64) {
	c := p.toC()
	C.sw_job_take_scale(c, freedom.toC(), C.int(scale), C.double(timeS))
	*p = Progress{int(c.scale), float64(c.since_s), float64(c.done_s), int(c.stretches), int(c.asked_scale), float64(c.asked_s)}
}

func (l *loan) job(job Job) *C.sw_job {
	c := C.job_init()
	c.freedom, c.progress = *job.Freedom.toC(), *job.Progress.toC()
	if len(job.Sets) > 0 {
		sets := make([]C.sw_pod_set, len(job.Sets))
		for i, set := range job.Sets {
			sets[i] = C.sw_pod_set{pod: l.pod(set.Pod), count: C.int(set.Count)}
		}
		c.sets, c.set_count = &sets[0], C.size_t(len(sets))
		l.Pin(c.sets)
	}
	return &c
}

// JobPlan is what a job should do now and next.
type JobPlan struct{ c C.sw_job_plan }

// Hold is held while the job's pods should not run.
func (p *JobPlan) Hold() *Hold { return &Hold{p.c.hold} }

// Scale is the one to take now.
func (p *JobPlan) Scale() int { return int(p.c.scale) }

// IsFinal says that no review will change the plan.
func (p *JobPlan) IsFinal() bool { return bool(p.c.is_final) }

// String says what the job does now and next, and why.
func (p *JobPlan) String() string {
	var text [C.SW_DECISION_TEXT_SIZE]C.char
	C.sw_job_text(&p.c, &text[0], C.size_t(len(text)))
	return C.GoString(&text[0])
}

func (p *JobPlan) unless(status C.sw_status) (*JobPlan, error) {
	if err := check(status); err != nil {
		return nil, err
	}
	return p, nil
}

// PlanJob plans a job, or plans it again. The request's pod stands for the whole job. Reviews and
// releases are those of holds, under its UID.
func (c *Cluster) PlanJob(request Request, terms Terms, job Job) (*JobPlan, error) {
	var l loan
	defer l.Unpin()
	plan := new(JobPlan)
	return plan.unless(C.sw_cluster_plan_job(c.c, l.request(request), l.terms(terms), l.job(job), &plan.c))
}

// FindJob plans nothing, and gives ErrNotFound if there is no such job.
func (c *Cluster) FindJob(uid string) (*JobPlan, error) {
	var l loan
	defer l.Unpin()
	plan := new(JobPlan)
	return plan.unless(C.sw_cluster_find_job(c.c, l.text(uid), &plan.c))
}

// MakeRoom brings jobs back to their own size where they keep the request's pod from a node.
func (c *Cluster) MakeRoom(request Request) error {
	var l loan
	defer l.Unpin()
	return check(C.sw_cluster_make_room(c.c, l.request(request)))
}

// ForgetJob drops a job, which is kept until then even if it was released.
func (c *Cluster) ForgetJob(uid string) error {
	var l loan
	defer l.Unpin()
	return checkRemoval(C.sw_cluster_forget_job(c.c, l.text(uid)))
}

// ShareJob gives the part of a job's hold that falls to one pod like this, and the nodes that are
// reserved for so many of them. Where there is none, that is NoNode.
func (c *Cluster) ShareJob(pod Pod, count int) (*Hold, []NodeID, error) {
	var l loan
	defer l.Unpin()
	hold, nodes := new(Hold), make([]NodeID, count)
	err := check(C.sw_cluster_share_job(c.c, l.pod(pod), &hold.c, (*C.sw_node_id)(unsafe.SliceData(nodes)), C.size_t(count)))
	return hold, nodes, err
}

// For copies a share of a job's hold for one of its pods. The node may be empty.
func (h Hold) For(uid, node string) *Hold {
	setName(&h.c.uid, uid)
	setName(&h.c.planned.node, node)
	return &h
}

func setName(field *[C.SW_NAME_SIZE]C.char, name string) {
	clear(field[:])
	for i := range min(len(name), NameBytesMax) {
		field[i] = C.char(name[i])
	}
}
