package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

// newState, on a job that is created suspended, gives it to Sunward.
const newState = "{}"

// Why a job is no longer planned, beyond libscore's reasons. Each is also a metric's label.
const (
	userSuspended = "user_suspended"
	userResumed   = "user_resumed"
	withdrawn     = "withdrawn"
	malformed     = "malformed"
	exempt        = "exempt"
	copied        = "copied"
	finishing     = "finishing"
	failure       = "failure"
	bySwitch      = "switch"
	byCommand     = "command"
)

// state is the annotation. It is written together with the spec, so a spec that differs is somebody else's work.
type state struct {
	UID      string   `json:"uid"`                // The object's. With another, the state is new or a copy.
	Size     Size     `json:"size,omitzero"`      // Its own.
	Scale    int      `json:"scale"`              // As written to the spec. 0 if Sunward suspends it.
	Fixed    bool     `json:"fixed,omitempty"`    // It is scaled no more.
	Declared string   `json:"declared,omitempty"` // The declarations that have been seen, with spaces between.
	Site     string   `json:"site,omitempty"`     // Where it is planned, or has run.
	Released string   `json:"released,omitempty"` // Why. Its spec is never touched again.
	Progress progress `json:"progress,omitzero"`  // In simulated seconds.

	// For a remote job: how many workers it is offered to, and since what wall time.
	Nominees    int   `json:"nominees,omitempty"`
	NominatedMs int64 `json:"nominatedMs,omitempty"`
}

// progress is libscore.Progress.
type progress struct {
	Scale      int     `json:"scale"`
	SinceS     float64 `json:"sinceS"`
	DoneS      float64 `json:"doneS"`
	Stretches  int     `json:"stretches"`
	AskedScale int     `json:"askedScale"`
	AskedS     float64 `json:"askedS"`
}

var errNoState = errors.New("it has no state")

func parseState(job *Job) (s state, err error) {
	text, found := job.Object.GetAnnotations()[describe.JobStateKey]
	if !found {
		return s, errNoState
	}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return state{}, err
	}
	p := s.Progress
	if min(s.Scale, p.Scale, p.AskedScale, p.Stretches, s.Size.Parallelism, s.Size.Completions) < 0 ||
		max(s.Scale, p.Scale, p.AskedScale) > libscore.ScaleMax || max(p.Stretches, s.Size.Parallelism, s.Size.Completions) >= 1<<31 ||
		max(len(s.Site), len(s.Released)) > libscore.NameBytesMax {
		return state{}, errors.New("a value is out of range")
	}
	return s, nil
}

func (s state) String() string {
	text, _ := json.Marshal(s) // Its numbers are finite.
	return string(text)
}

func (s state) isOf(job *Job) bool { return s.UID != "" && s.UID == string(job.Object.GetUID()) }

// firstState takes a job as it stands.
func firstState(job *Job) state {
	s := state{UID: string(job.Object.GetUID()), Size: job.Size, Declared: strings.Join(declarations(job), " ")}
	if !job.Suspended {
		s.Scale = 1
	}
	return s
}

// inherit keeps of a new or copied state only what Sunward did to the spec.
func (s state) inherit(job *Job) state {
	own := firstState(job)
	if own.Scale = min(s.Scale, 1); s.Released != "" {
		own.Scale = 1
	}
	if s.Scale > 1 && s.Size.at(s.Scale) == job.Size {
		own.Size, own.Scale = s.Size, s.Scale
	}
	return own
}

// declarations has a mark for each apply that sets spec.suspend. Only a new one shows that a user has suspended a
// job which was suspended already: had it set false, the job would run. Sunward's own patches only take marks away.
func declarations(job *Job) (marks []string) {
	var applied struct{ Spec struct{ Suspend bool } }
	_ = json.Unmarshal([]byte(job.Object.GetAnnotations()[v1.LastAppliedConfigAnnotation]), &applied) // Most have none.
	if applied.Spec.Suspend {
		marks = append(marks, "client")
	}
	for _, entry := range job.Object.GetManagedFields() {
		if appliesSuspend(entry) {
			at := ptr.Deref(entry.Time, metav1.Time{}) // An apply that changed no value has none.
			marks = append(marks, fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, entry.Manager, "@", at.Unix()))))
		}
	}
	return marks
}

func appliesSuspend(entry metav1.ManagedFieldsEntry) bool {
	var fields struct {
		Spec struct {
			Suspend *struct{} `json:"f:suspend"`
		} `json:"f:spec"`
	}
	if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
		return false
	}
	text, err := entry.FieldsV1.MarshalJSON()
	return err == nil && json.Unmarshal(text, &fields) == nil && fields.Spec.Suspend != nil
}

// yieldToUser makes the state agree with what others have done to the job.
func (s state) yieldToUser(job *Job) state {
	if s.Released != "" {
		return s
	}
	if written, own := s.Size.at(s.Scale), job.Size; own != written {
		// Completions that Sunward raised are not the user's. Kubernetes lets them change only to the
		// parallelism, and none at all would end the job.
		if own.Completions == written.Completions && written.Completions != s.Size.Completions && own.Parallelism > 0 {
			own.Completions = own.Parallelism
		}
		s.Size, s.Scale, s.Fixed = own, min(s.Scale, 1), true
	}
	marks, seen := declarations(job), strings.Fields(s.Declared)
	declaresAnew := slices.ContainsFunc(marks, func(mark string) bool { return !slices.Contains(seen, mark) })
	switch {
	case job.Withheld:
		return s.release(userSuspended)
	case job.Gated:
	case job.Suspended && (s.Scale > 0 || declaresAnew):
		return s.release(userSuspended)
	case !job.Suspended && s.Scale == 0:
		return s.release(userResumed)
	}
	s.Declared = strings.Join(marks, " ")
	return s
}

// release lets a job run to its end, at its own size.
func (s state) release(why string) state {
	if s.Released == "" {
		s.Released, s.Scale = why, 1
	}
	return s
}

// runOut lets a job that is finishing end at the size that it has. A gang gives up the ranks that have not
// joined it yet, which would find no peers.
func (s state) runOut(job *Job) state {
	if s.Released = finishing; s.isGang(job) {
		s.Scale = min(s.Scale, max(s.Progress.Scale, 1))
	}
	return s
}

// order takes a job from its stored state to this one.
func (s state) order(job *Job, stored state) Order {
	order := Order{Suspend: s.Scale == 0 || s.Released == userSuspended, Size: s.Size.at(s.Scale), State: s.String(), Site: s.Site}
	if stored.Released != "" {
		order.Suspend, order.Size = job.Suspended, job.Size
	}
	if job.Gated && s.Released != "" {
		order.Suspend = false
	}
	if job.Remote != nil && s.Released != "" {
		order.Nominees = job.Remote.all()
	}
	return order
}

// stateOf gives the state that is stored, and what it should be in view of the job. `last` is what this process
// last wrote, or nil. The error is errNoState for a job that is not Sunward's, or else says what was malformed.
func stateOf(job *Job, last *state) (stored, next state, err error) {
	stored, err = parseState(job)
	switch {
	case err == nil && stored.isOf(job):
	case last != nil: // Some tools prune or replace the annotations that they do not know.
		stored, err = *last, nil
	case errors.Is(err, errNoState) && !job.Gated:
		return stored, stored, err
	case errors.Is(err, errNoState), err == nil && job.Gated:
		stored, err = firstState(job), nil
	case err != nil:
		stored = firstState(job)
		return stored, stored.yieldToUser(job).release(malformed), err
	default:
		if stored = stored.inherit(job); stored.Scale > 0 {
			return stored, stored.yieldToUser(job).release(copied), nil
		}
	}
	return stored, stored.yieldToUser(job), nil
}

// bound keeps the progress within what can have happened, whoever wrote it and on whatever clock.
func (p *progress) bound(createdS, nowS float64) {
	within := func(timeS float64) float64 { return min(max(timeS, min(createdS, nowS)), nowS) }
	if p.Stretches > 0 || p.Scale > 0 {
		p.SinceS = within(p.SinceS)
	} else {
		p.SinceS = 0
	}
	if p.AskedS != 0 {
		p.AskedS = within(p.AskedS)
	}
	p.DoneS = min(max(p.DoneS, 0), max(p.SinceS-createdS, 0)*libscore.ScaleMax)
}

func (p *progress) take(freedom libscore.Freedom, scale int, timeS float64) {
	(*libscore.Progress)(p).TakeScale(freedom, scale, max(timeS, p.SinceS))
}
