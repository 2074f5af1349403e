package owners

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

const tektonDefaultTimeout = time.Hour

// ownerKind is what Sunward knows of a kind of owner.
type ownerKind struct {
	version string // To read it in. Empty for the one that its reference names.
	label   string // Its pods have this label, with its name.

	repeats   bool // It starts one run after another, so no delay counts from its creation.
	hasSteps  bool
	timesOut  bool // Even if nobody asks for that.
	essential bool // Unless it can be read, not even a pod's own annotation holds the pod.

	// clock reads its timeouts from its JSON. `child` is what it owns.
	clock func(body []byte, child *metav1.ObjectMeta) (limits, error)
	// pods reads from its JSON the pods that run together. Nil for a kind that is no job.
	pods func(body []byte) ([]PodSet, error)
}

var (
	jobSet       = schema.GroupKind{Group: "jobset.x-k8s.io", Kind: "JobSet"}
	argoWorkflow = schema.GroupKind{Group: "argoproj.io", Kind: "Workflow"}
	pipelineRun  = schema.GroupKind{Group: "tekton.dev", Kind: "PipelineRun"}
	taskRun      = schema.GroupKind{Group: "tekton.dev", Kind: "TaskRun"}
)

// The chart grants the right to read each of these.
var ownerKinds = map[schema.GroupKind]ownerKind{
	{Group: "batch", Kind: "Job"}:                {essential: true, clock: decoding(limitsOfJob), pods: podsOfJob},
	{Group: "batch", Kind: "CronJob"}:            {essential: true, repeats: true, clock: limitsOfCronJob},
	jobSet:                                       {pods: PodsOfJobSet},
	{Group: "argoproj.io", Kind: "CronWorkflow"}: {repeats: true},

	argoWorkflow: {version: "v1alpha1", label: "workflows.argoproj.io/workflow", hasSteps: true, clock: decoding(limitsOfWorkflow)},
	pipelineRun:  {version: "v1", label: "tekton.dev/pipelineRun", hasSteps: true, timesOut: true, clock: decoding(limitsOfPipelineRun)},
	taskRun:      {version: "v1", label: "tekton.dev/taskRun", timesOut: true, clock: decoding(limitsOfTaskRun)},
}

// limits is what a pod's owners add to its own terms, in wall time. Each is zero for none.
type limits struct {
	since, finishBy, workflowSince time.Time
	stepTimeout                    time.Duration // The shortest of an Argo Workflow's templates.
}

// tightest is in UTC, so that equal limits compare equal.
func (l limits) tightest(other limits) limits {
	return limits{
		since:         Earlier(l.since, other.since).UTC(),
		finishBy:      Earlier(l.finishBy, other.finishBy).UTC(),
		workflowSince: Earlier(l.workflowSince, other.workflowSince).UTC(),
		stepTimeout:   Shorter(l.stepTimeout, other.stepTimeout),
	}
}

func decoding[T any](read func(*T) limits) func([]byte, *metav1.ObjectMeta) (limits, error) {
	return func(body []byte, _ *metav1.ObjectMeta) (limits, error) {
		object := new(T)
		if err := json.Unmarshal(body, object); err != nil {
			return limits{}, err
		}
		return read(object), nil
	}
}

func limitsOfJob(job *batchv1.Job) limits {
	found := limits{finishBy: after(started(job.Status.StartTime, &job.ObjectMeta), seconds(job.Spec.ActiveDeadlineSeconds))}
	// Its pods run one after another, like the steps of a workflow.
	if ptr.Deref(job.Spec.Completions, 0) > ptr.Deref(job.Spec.Parallelism, 1) {
		found.workflowSince = job.CreationTimestamp.Time
	}
	return found
}

func limitsOfCronJob(body []byte, job *metav1.ObjectMeta) (found limits, err error) {
	var cronJob batchv1.CronJob
	if err = json.Unmarshal(body, &cronJob); err == nil {
		found.finishBy, err = nextRun(&cronJob, job)
	}
	return found, err
}

// nextRun is when the run after this Job's is due, or zero if none ever is.
func nextRun(cronJob *batchv1.CronJob, job *metav1.ObjectMeta) (time.Time, error) {
	zone, err := time.LoadLocation(ptr.Deref(cronJob.Spec.TimeZone, "UTC"))
	if err != nil {
		return time.Time{}, err
	}
	schedule, err := cron.ParseStandard(cronJob.Spec.Schedule)
	if err != nil {
		return time.Time{}, err
	}
	due, err := time.Parse(time.RFC3339, job.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	if err != nil {
		due = job.CreationTimestamp.Time // It was started by hand.
	}
	return schedule.Next(due.In(zone)), nil
}

type workflowSpec struct {
	ActiveDeadlineSeconds *int64
	Templates             []struct{ Timeout string }
}

type workflowObject struct {
	Metadata metav1.ObjectMeta
	Spec     workflowSpec
	Status   struct {
		StartedAt                  *metav1.Time
		StoredWorkflowTemplateSpec workflowSpec
	}
}

func limitsOfWorkflow(workflow *workflowObject) (found limits) {
	start := started(workflow.Status.StartedAt, &workflow.Metadata)
	for _, spec := range []workflowSpec{workflow.Spec, workflow.Status.StoredWorkflowTemplateSpec} {
		found = found.tightest(limits{finishBy: after(start, seconds(spec.ActiveDeadlineSeconds))})
		for _, template := range spec.Templates {
			// One that names a parameter is no duration yet. Its pod has the value.
			timeout, _ := time.ParseDuration(template.Timeout)
			if count, err := strconv.ParseInt(template.Timeout, 10, 64); err == nil {
				timeout = seconds(&count)
			}
			found = found.tightest(limits{stepTimeout: timeout})
		}
	}
	return found
}

type tektonRun struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Timeout  *metav1.Duration
		Timeouts struct{ Pipeline, Tasks, Finally *metav1.Duration }
	}
	Status struct{ StartTime, FinallyStartTime *metav1.Time }
}

func limitsOfTaskRun(run *tektonRun) limits {
	return limits{finishBy: after(started(run.Status.StartTime, &run.Metadata), durationOr(run.Spec.Timeout, tektonDefaultTimeout))}
}

func limitsOfPipelineRun(run *tektonRun) limits {
	start, timeouts := started(run.Status.StartTime, &run.Metadata), run.Spec.Timeouts
	whole, finally := durationOr(timeouts.Pipeline, tektonDefaultTimeout), durationOr(timeouts.Finally, 0)
	phaseEnd := after(start, durationOr(timeouts.Tasks, whole-finally))
	if run.Status.FinallyStartTime != nil {
		phaseEnd = after(run.Status.FinallyStartTime.Time, finally)
	}
	return limits{finishBy: Earlier(after(start, whole), phaseEnd)}
}

func durationOr(duration *metav1.Duration, otherwise time.Duration) time.Duration {
	return ptr.Deref(duration, metav1.Duration{Duration: otherwise}).Duration
}

func started(start *metav1.Time, object *metav1.ObjectMeta) time.Time {
	return ptr.Deref(start, object.CreationTimestamp).Time
}

// seconds is 0 for no limit. Beyond a century it is none, and would overflow.
func seconds(count *int64) time.Duration {
	if count == nil || *count >= 100*365*86400 {
		return 0
	}
	return time.Duration(*count) * time.Second
}

// after is zero if there is no timeout.
func after(start time.Time, timeout time.Duration) time.Time {
	if timeout <= 0 {
		return time.Time{}
	}
	return start.Add(timeout)
}

// Earlier ignores a zero time.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Shorter ignores a zero duration.
func Shorter[T time.Duration | float64](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }
