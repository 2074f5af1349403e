package hold

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/describe"
)

const (
	askingTimeout       = 10 * time.Second
	rememberWorkflowFor = 24 * time.Hour
)

// limits is what a pod's owners add to its own terms, in wall time. Each is zero for none.
type limits struct{ finishBy, workflowSince time.Time }

// question is the same for the pods whose answer is.
type question struct {
	namespace, job string
	jobUID         types.UID
	workflow       describe.Workflow // Zero for none.
}

func questionOf(pod *v1.Pod) question {
	q := question{namespace: pod.Namespace, job: describe.Job(pod)}
	if q.job != "" {
		q.jobUID = metav1.GetControllerOfNoCopy(pod).UID
	}
	q.workflow, _ = describe.WorkflowOf(pod)
	return q
}

func (q question) hasOwners() bool { return q.job != "" || q.workflow.Name != "" }

// answer is what the API server said about a pod's namespace and owners. It never changes.
type answer struct {
	question
	limits
	defaults map[string]string
	err      error
	at       time.Time
}

// owners asks only about pods that may wait, so that no cache of all Jobs is needed. It is safe for
// concurrent use.
type owners struct {
	client     kubernetes.Interface
	namespaces corelisters.NamespaceLister
	clock      clock.PassiveClock

	mutex     sync.Mutex
	workflows map[describe.Workflow]sighting // Those that cannot be read, in case their pods are deleted.
}

type sighting struct{ since, last time.Time }

func newOwners(client kubernetes.Interface, namespaces corelisters.NamespaceLister, clock clock.PassiveClock) *owners {
	return &owners{client: client, namespaces: namespaces, clock: clock, workflows: map[describe.Workflow]sighting{}}
}

// answer is for a pod that was created then.
func (o *owners) answer(ctx context.Context, q question, created time.Time) *answer {
	ctx, cancel := context.WithTimeout(ctx, askingTimeout)
	defer cancel()
	a := &answer{question: q}
	if a.defaults, a.err = o.defaults(ctx, q.namespace); a.err == nil {
		a.limits, a.err = o.limits(ctx, q, created)
	}
	a.at = o.clock.Now()
	return a
}

func (o *owners) defaults(ctx context.Context, name string) (map[string]string, error) {
	namespace, err := o.namespaces.Get(name)
	if err != nil {
		if namespace, err = o.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return nil, fmt.Errorf("reading its namespace: %w", err)
		}
	}
	return describe.Defaults(namespace), nil
}

func (o *owners) limits(ctx context.Context, q question, created time.Time) (found limits, err error) {
	if q.job != "" {
		if found, err = o.jobLimits(ctx, q.namespace, q.job); err != nil {
			return found, fmt.Errorf("reading its Job or CronJob: %w", err)
		}
	}
	if q.workflow.Name != "" {
		since, err := o.workflowSince(ctx, q.workflow, created)
		if err != nil {
			return found, fmt.Errorf("reading its workflow: %w", err)
		}
		found.workflowSince = earlier(found.workflowSince, since)
	}
	return found, nil
}

// An owner that is gone sets no limit.
func (o *owners) jobLimits(ctx context.Context, namespace, name string) (limits, error) {
	job, err := o.client.BatchV1().Jobs(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return limits{}, nil
	} else if err != nil {
		return limits{}, err
	}
	found := limitsOfJob(job)
	owner := metav1.GetControllerOfNoCopy(job)
	if owner == nil || owner.Kind != "CronJob" {
		return found, nil
	}
	cronJob, err := o.client.BatchV1().CronJobs(namespace).Get(ctx, owner.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	next, err := nextRun(cronJob, job)
	found.finishBy = earlier(found.finishBy, next)
	return found, err
}

func limitsOfJob(job *batchv1.Job) (found limits) {
	start := ptr.Deref(job.Status.StartTime, job.CreationTimestamp).Time
	// Beyond a century it is no limit, and would overflow.
	if seconds := job.Spec.ActiveDeadlineSeconds; seconds != nil && *seconds < 100*365*86400 {
		found.finishBy = start.Add(time.Duration(*seconds) * time.Second)
	}
	// Its pods run one after another, like the steps of a workflow.
	if ptr.Deref(job.Spec.Completions, 0) > ptr.Deref(job.Spec.Parallelism, 1) {
		found.workflowSince = start
	}
	return found
}

// nextRun is when the run after this Job's is due, or zero if none ever is.
func nextRun(cronJob *batchv1.CronJob, job *batchv1.Job) (time.Time, error) {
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

// workflowSince is when the workflow was created or, if it cannot be found, its first step.
func (o *owners) workflowSince(ctx context.Context, workflow describe.Workflow, stepCreated time.Time) (time.Time, error) {
	body, err := o.client.Discovery().RESTClient().Get().
		AbsPath("/apis", workflow.API, "namespaces", workflow.Namespace, workflow.Resource, workflow.Name).
		SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").DoRaw(ctx)
	var object metav1.PartialObjectMetadata
	if err == nil && json.Unmarshal(body, &object) == nil && !object.CreationTimestamp.IsZero() {
		return object.CreationTimestamp.Time, nil
	}

	steps, err := o.client.CoreV1().Pods(workflow.Namespace).List(ctx,
		metav1.ListOptions{LabelSelector: workflow.Label + "=" + workflow.Name, ResourceVersion: "0"})
	if err != nil {
		return time.Time{}, err
	}
	since := stepCreated
	for i := range steps.Items {
		since = earlier(since, steps.Items[i].CreationTimestamp.Time)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	since = earlier(since, o.workflows[workflow].since)
	o.workflows[workflow] = sighting{since, o.clock.Now()}
	return since, nil
}

func (o *owners) forgetOldWorkflows(now time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.workflows, func(_ describe.Workflow, s sighting) bool { return now.Sub(s.last) > rememberWorkflowFor })
}

// earlier ignores a zero time.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
