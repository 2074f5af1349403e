// Package owners holds the rule of who may wait, for the scheduler and the controller. It reads what owns a
// pod: the terms that the pod inherits, the timeouts that bound its wait, and the gang that it is in.
package owners

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/internal/describe"
)

const (
	// Timeout limits one reading of a pod's owners.
	Timeout             = 10 * time.Second
	rememberWorkflowFor = 24 * time.Hour
	askAgainAfter       = 5 * time.Minute
	// Owners can be made to own each other.
	ownersMax = 6
)

// Owner is zero for none.
type Owner struct {
	schema.GroupVersionKind
	Name string
	UID  types.UID // Empty if only a label names it.
}

// ControllerOf leaves out the stand-in that a replay gives its pods.
func ControllerOf(object metav1.Object) Owner {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil || ref.APIVersion == "sunward.dev/v1" {
		return Owner{}
	}
	return Owner{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), ref.Name, ref.UID}
}

func labelledOwner(pod *v1.Pod, kind schema.GroupKind) Owner {
	if name := pod.Labels[ownerKinds[kind].label]; name != "" {
		return Owner{GroupVersionKind: kind.WithVersion(ownerKinds[kind].version), Name: name}
	}
	return Owner{}
}

// Question is the same for the pods whose answer is.
type Question struct {
	namespace         string
	Nearest, workflow Owner
	podGroup          string
}

// QuestionOf reads only the pod.
func QuestionOf(pod *v1.Pod) Question {
	q := Question{namespace: pod.Namespace, podGroup: describe.PodGroup(pod)}
	if !describe.IsService(pod) {
		q.Nearest = cmp.Or(ControllerOf(pod), labelledOwner(pod, taskRun))
		q.workflow = cmp.Or(labelledOwner(pod, argoWorkflow), labelledOwner(pod, pipelineRun))
	}
	return q
}

// HasOwners tells whether there is anything to read.
func (q Question) HasOwners() bool {
	return q.Nearest.Name != "" || q.workflow.Name != "" || q.podGroup != ""
}

// findings is what a pod's owners say, but for their annotations.
type findings struct {
	limits
	Job       Job
	hook      bool
	isStep    bool   // Its nearest owner runs its pods one after another.
	Malformed bool   // An annotation is. That is told even if nothing else asks for a wait.
	unsure    string // Why they may not want the pod to wait, beyond what is known.
}

// Answer is what the API server said about a pod's namespace and owners. It never changes.
type Answer struct {
	Question
	findings
	terms    map[string]string // The owners' annotations. The nearest owner's counts.
	Defaults map[string]string // The namespace's.
	Sets     []PodSet          // The pods that its gang runs together.
	Err      error
	At       time.Time
}

// Unsure says what is in doubt about the owners, or is empty.
func (a *Answer) Unsure() string { return a.unsure }

// SaysSame tells whether two answers make the same of every pod.
func (a *Answer) SaysSame(other *Answer) bool {
	return a.findings == other.findings && maps.Equal(a.terms, other.terms)
}

// limitsOf adds what only the pod can tell.
func (a *Answer) limitsOf(pod *v1.Pod) limits {
	if a.workflow.GroupKind() != argoWorkflow && a.Nearest.GroupKind() != argoWorkflow {
		return a.limits
	}
	// Argo writes a step's remaining time there, whichever template or default it comes from.
	timeout := cmp.Or(seconds(pod.Spec.ActiveDeadlineSeconds), a.stepTimeout)
	return a.tightest(limits{finishBy: after(pod.CreationTimestamp.Time, timeout)})
}

// Reader reads them one by one, so that no cache of all Jobs is needed. It is safe for concurrent use.
type Reader struct {
	Who string // Whose rights a message speaks of.

	client     kubernetes.Interface
	namespaces corelisters.NamespaceLister
	clock      clock.PassiveClock

	mutex     sync.Mutex
	workflows map[Question]sighting   // Those that cannot be read, in case their pods are deleted.
	refusals  map[refusable]time.Time // Since when. Each try would be a line in the audit log.
}

type sighting struct{ since, last time.Time }

type refusable struct {
	namespace string
	kind      schema.GroupKind
}

var errNoRight = errors.New("has no right to read it")

// NewReader asks for a namespace only if the lister lacks it.
func NewReader(client kubernetes.Interface, namespaces corelisters.NamespaceLister, clock clock.PassiveClock) *Reader {
	return &Reader{Who: "the scheduler", client: client, namespaces: namespaces, clock: clock,
		workflows: map[Question]sighting{}, refusals: map[refusable]time.Time{}}
}

// Read is for a pod that was created then.
func (o *Reader) Read(ctx context.Context, q Question, created time.Time) *Answer {
	return o.answer(ctx, q, created, nil)
}

// ReadWorkload is for a Job or a JobSet in hand, which need not exist yet. It also gives a stand-in for
// the pods that a template of it will make.
func (o *Reader) ReadWorkload(ctx context.Context, kind schema.GroupVersionKind, body []byte, template *v1.PodTemplateSpec) (*Answer, *v1.Pod) {
	var object unstructured.Unstructured
	err := json.Unmarshal(body, &object.Object)
	if created := object.GetCreationTimestamp(); err == nil && created.IsZero() {
		object.SetCreationTimestamp(metav1.NewTime(o.clock.Now()))
		body, err = json.Marshal(object.Object)
	}
	object.SetName(cmp.Or(object.GetName(), object.GetGenerateName(), "unnamed"))
	pod := StandIn(kind, &object, template)
	if err != nil {
		return &Answer{Err: fmt.Errorf("reading its %s: %w", kind.Kind, err), At: o.clock.Now()}, pod
	}
	q := QuestionOf(pod)
	q.podGroup = "" // Whoever has the workload knows its pods.
	return o.answer(ctx, q, pod.CreationTimestamp.Time, body), pod
}

// answer takes the nearest owner's JSON, or nil to ask for it.
func (o *Reader) answer(ctx context.Context, q Question, created time.Time, nearest []byte) *Answer {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	a := &Answer{Question: q, terms: map[string]string{}}
	a.Err = o.gather(ctx, a, created, nearest)
	a.At = o.clock.Now()
	return a
}

func (o *Reader) gather(ctx context.Context, a *Answer, created time.Time, body []byte) (err error) {
	if a.Defaults, err = o.defaults(ctx, a.namespace); err != nil {
		return err
	}
	next, workflow, child := a.Nearest, a.workflow, &metav1.ObjectMeta{}
	for depth := range ownersMax {
		if next = cmp.Or(next, workflow); next.Name == "" {
			break
		}
		if next.GroupKind() == workflow.GroupKind() {
			workflow = Owner{}
		}
		if child, err = o.read(ctx, a, next, body, child, depth); err != nil {
			return fmt.Errorf("reading its %s: %w", next.Kind, err)
		}
		next, body = ControllerOf(child), nil
	}
	if a.podGroup != "" {
		o.readPodGroup(ctx, a)
	}
	if a.workflow.Name != "" && a.workflowSince.IsZero() {
		since, err := o.firstStep(ctx, a.namespace, a.workflow, created)
		if err != nil {
			return fmt.Errorf("listing its workflow's pods: %w", err)
		}
		a.limits = a.tightest(limits{workflowSince: since})
	}
	return nil
}

func (o *Reader) defaults(ctx context.Context, name string) (map[string]string, error) {
	namespace, err := o.namespaces.Get(name)
	if err != nil {
		if namespace, err = o.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err != nil {
			return nil, fmt.Errorf("reading its namespace: %w", err)
		}
	}
	return describe.Defaults(namespace), nil
}

// read adds one owner to the answer. It gives the owner's metadata, which is empty if there is none to read.
func (o *Reader) read(ctx context.Context, a *Answer, who Owner, body []byte, child *metav1.ObjectMeta, depth int) (_ *metav1.ObjectMeta, err error) {
	kind, known := ownerKinds[who.GroupKind()]
	a.isStep = a.isStep || (depth == 0 && kind.hasSteps)
	var object metav1.PartialObjectMetadata
	if body == nil {
		body, err = o.get(ctx, a.namespace, who)
	}
	if err == nil {
		err = json.Unmarshal(body, &object)
	}
	// Whoever annotates an owner knows what owns that in turn. A namespace's delay knows of neither.
	doubt := func(what string) {
		if kind.timesOut || !describe.AsksToWait(a.terms) {
			a.doubt(who, what)
		}
	}
	switch gone := apierrors.IsNotFound(err) || (err == nil && who.UID != "" && object.UID != who.UID); {
	case gone && known && !kind.timesOut:
		return &metav1.ObjectMeta{}, nil // It sets no limit.
	case gone:
		doubt("is not found, so its timeouts are unknown")
		return &metav1.ObjectMeta{}, nil
	case errors.Is(err, errNoRight) && !kind.essential:
		doubt("may have a timeout, and " + err.Error())
		return &metav1.ObjectMeta{}, nil
	case err != nil:
		return nil, err
	}

	a.hook = a.hook || isHook(object.Annotations)
	if problem := describe.AddHoldTerms(a.terms, object.Annotations); problem != "" {
		a.Malformed = true
		a.doubt(who, "has a malformed annotation "+problem)
	}
	if !known {
		doubt("may have a timeout, which Sunward cannot read from that kind")
	}
	var found limits
	if kind.clock != nil {
		found, err = kind.clock(body, child)
	}
	if kind.pods != nil && err == nil {
		err = a.noteJob(&object.ObjectMeta, body, kind.pods)
	}
	// An unknown kind that owns a run may well repeat it.
	if !kind.repeats && (known || depth == 0) {
		found.since = object.CreationTimestamp.Time
	}
	if kind.hasSteps {
		found.workflowSince = found.since
	}
	a.isStep = a.isStep || (depth == 0 && !found.workflowSince.IsZero())
	a.limits = a.tightest(found)
	return &object.ObjectMeta, err
}

// doubt keeps the first.
func (a *Answer) doubt(who Owner, what string) {
	a.unsure = cmp.Or(a.unsure, fmt.Sprintf("its %.63s %.253s %s", who.Kind, who.Name, what))
}

func (o *Reader) get(ctx context.Context, namespace string, who Owner) ([]byte, error) {
	kind, key := ownerKinds[who.GroupKind()], refusable{namespace, who.GroupKind()}
	version := cmp.Or(kind.version, who.Version)
	resource, _ := meta.UnsafeGuessKindToResource(who.GroupVersionKind)
	o.mutex.Lock()
	_, refused := o.refusals[key]
	o.mutex.Unlock()
	// Anyone may write a reference, so it must not become another path.
	if refused || len(validation.IsDNS1123Subdomain(who.Group))+len(validation.IsDNS1123Label(version))+
		len(validation.IsDNS1123Label(resource.Resource))+len(validation.IsDNS1123Subdomain(who.Name)) > 0 {
		return nil, fmt.Errorf("%s %w", o.Who, errNoRight)
	}
	body, err := o.client.Discovery().RESTClient().Get().
		AbsPath("/apis", who.Group, version, "namespaces", namespace, resource.Resource, who.Name).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if !apierrors.IsForbidden(err) {
		return body, err
	}
	if !kind.essential {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.refusals[key] = o.clock.Now()
	}
	return nil, fmt.Errorf("%s %w", o.Who, errNoRight)
}

// firstStep stands in for the creation of a workflow that cannot be read.
func (o *Reader) firstStep(ctx context.Context, namespace string, workflow Owner, stepCreated time.Time) (time.Time, error) {
	steps, err := o.client.CoreV1().Pods(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: ownerKinds[workflow.GroupKind()].label + "=" + workflow.Name, ResourceVersion: "0"})
	if err != nil {
		return time.Time{}, err
	}
	since := stepCreated
	for i := range steps.Items {
		since = Earlier(since, steps.Items[i].CreationTimestamp.Time)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	key := Question{namespace: namespace, workflow: workflow}
	since = Earlier(since, o.workflows[key].since)
	o.workflows[key] = sighting{since, o.clock.Now()}
	return since, nil
}

// ForgetOld keeps the reader small. Call it now and then.
func (o *Reader) ForgetOld(now time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.workflows, func(_ Question, s sighting) bool { return now.Sub(s.last) > rememberWorkflowFor })
	maps.DeleteFunc(o.refusals, func(_ refusable, at time.Time) bool { return now.Sub(at) > askAgainAfter })
}
