package hold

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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/internal/describe"
)

const (
	askingTimeout       = 10 * time.Second
	rememberWorkflowFor = 24 * time.Hour
	// Owners can be made to own each other.
	ownersMax = 6
)

// owner is zero for none.
type owner struct {
	schema.GroupVersionKind
	name string
	uid  types.UID // Empty if only a label names it.
}

// controllerOf leaves out the stand-in that a replay gives its pods.
func controllerOf(object metav1.Object) owner {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil || ref.APIVersion == "sunward.dev/v1" {
		return owner{}
	}
	return owner{schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), ref.Name, ref.UID}
}

func labelledOwner(pod *v1.Pod, kind schema.GroupKind) owner {
	if name := pod.Labels[ownerKinds[kind].label]; name != "" {
		return owner{GroupVersionKind: kind.WithVersion(ownerKinds[kind].version), name: name}
	}
	return owner{}
}

// question is the same for the pods whose answer is.
type question struct {
	namespace         string
	nearest, workflow owner
}

func questionOf(pod *v1.Pod) question {
	q := question{namespace: pod.Namespace}
	if !describe.IsService(pod) {
		q.nearest = cmp.Or(controllerOf(pod), labelledOwner(pod, taskRun))
		q.workflow = cmp.Or(labelledOwner(pod, argoWorkflow), labelledOwner(pod, pipelineRun))
	}
	return q
}

func (q question) hasOwners() bool { return q.nearest.name != "" || q.workflow.name != "" }

// findings is what a pod's owners say, but for their annotations.
type findings struct {
	limits
	hook      bool
	isStep    bool   // Its nearest owner runs its pods one after another.
	malformed bool   // An annotation is. That is told even if nothing else asks for a wait.
	unsure    string // Why they may not want the pod to wait, beyond what is known.
}

// answer is what the API server said about a pod's namespace and owners. It never changes.
type answer struct {
	question
	findings
	terms    map[string]string // The owners' annotations. The nearest owner's counts.
	defaults map[string]string // The namespace's.
	err      error
	at       time.Time
}

// limitsOf adds what only the pod can tell.
func (a *answer) limitsOf(pod *v1.Pod) limits {
	if a.workflow.GroupKind() != argoWorkflow && a.nearest.GroupKind() != argoWorkflow {
		return a.limits
	}
	// Argo writes a step's remaining time there, whichever template or default it comes from.
	timeout := cmp.Or(seconds(pod.Spec.ActiveDeadlineSeconds), a.stepTimeout)
	return a.tightest(limits{finishBy: after(pod.CreationTimestamp.Time, timeout)})
}

// owners reads them one by one, so that no cache of all Jobs is needed. It is safe for concurrent use.
type owners struct {
	client     kubernetes.Interface
	namespaces corelisters.NamespaceLister
	clock      clock.PassiveClock

	mutex     sync.Mutex
	workflows map[question]sighting   // Those that cannot be read, in case their pods are deleted.
	refusals  map[refusable]time.Time // Since when. Each try would be a line in the audit log.
}

type sighting struct{ since, last time.Time }

type refusable struct {
	namespace string
	kind      schema.GroupKind
}

var errNoRight = errors.New("the scheduler has no right to read it")

func newOwners(client kubernetes.Interface, namespaces corelisters.NamespaceLister, clock clock.PassiveClock) *owners {
	return &owners{client: client, namespaces: namespaces, clock: clock,
		workflows: map[question]sighting{}, refusals: map[refusable]time.Time{}}
}

// answer is for a pod that was created then.
func (o *owners) answer(ctx context.Context, q question, created time.Time) *answer {
	ctx, cancel := context.WithTimeout(ctx, askingTimeout)
	defer cancel()
	a := &answer{question: q, terms: map[string]string{}}
	a.err = o.gather(ctx, a, created)
	a.at = o.clock.Now()
	return a
}

func (o *owners) gather(ctx context.Context, a *answer, created time.Time) (err error) {
	if a.defaults, err = o.defaults(ctx, a.namespace); err != nil {
		return err
	}
	next, workflow, child := a.nearest, a.workflow, &metav1.ObjectMeta{}
	for depth := range ownersMax {
		if next = cmp.Or(next, workflow); next.name == "" {
			break
		}
		if next.GroupKind() == workflow.GroupKind() {
			workflow = owner{}
		}
		if child, err = o.read(ctx, a, next, child, depth); err != nil {
			return fmt.Errorf("reading its %s: %w", next.Kind, err)
		}
		next = controllerOf(child)
	}
	if a.workflow.name != "" && a.workflowSince.IsZero() {
		since, err := o.firstStep(ctx, a.namespace, a.workflow, created)
		if err != nil {
			return fmt.Errorf("listing its workflow's pods: %w", err)
		}
		a.limits = a.tightest(limits{workflowSince: since})
	}
	return nil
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

// read adds one owner to the answer. It gives the owner's metadata, which is empty if there is none to read.
func (o *owners) read(ctx context.Context, a *answer, who owner, child *metav1.ObjectMeta, depth int) (*metav1.ObjectMeta, error) {
	kind, known := ownerKinds[who.GroupKind()]
	a.isStep = a.isStep || (depth == 0 && kind.hasSteps)
	var object metav1.PartialObjectMetadata
	body, err := o.get(ctx, a.namespace, who)
	if err == nil {
		err = json.Unmarshal(body, &object)
	}
	// Whoever annotates an owner knows what owns that in turn. A namespace's delay knows of neither.
	doubt := func(what string) {
		if kind.timesOut || !describe.AsksToWait(a.terms) {
			a.doubt(who, what)
		}
	}
	switch gone := apierrors.IsNotFound(err) || (err == nil && who.uid != "" && object.UID != who.uid); {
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
		a.malformed = true
		a.doubt(who, "has a malformed annotation "+problem)
	}
	if !known {
		doubt("may have a timeout, which Sunward cannot read from that kind")
	}
	var found limits
	if kind.clock != nil {
		found, err = kind.clock(body, child)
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
func (a *answer) doubt(who owner, what string) {
	a.unsure = cmp.Or(a.unsure, fmt.Sprintf("its %.63s %.253s %s", who.Kind, who.name, what))
}

func (o *owners) get(ctx context.Context, namespace string, who owner) ([]byte, error) {
	kind, key := ownerKinds[who.GroupKind()], refusable{namespace, who.GroupKind()}
	version := cmp.Or(kind.version, who.Version)
	resource, _ := meta.UnsafeGuessKindToResource(who.GroupVersionKind)
	o.mutex.Lock()
	_, refused := o.refusals[key]
	o.mutex.Unlock()
	// Anyone may write a reference, so it must not become another path.
	if refused || len(validation.IsDNS1123Subdomain(who.Group))+len(validation.IsDNS1123Label(version))+
		len(validation.IsDNS1123Label(resource.Resource))+len(validation.IsDNS1123Subdomain(who.name)) > 0 {
		return nil, errNoRight
	}
	body, err := o.client.Discovery().RESTClient().Get().
		AbsPath("/apis", who.Group, version, "namespaces", namespace, resource.Resource, who.name).
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if !apierrors.IsForbidden(err) {
		return body, err
	}
	if !kind.essential {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.refusals[key] = o.clock.Now()
	}
	return nil, errNoRight
}

// firstStep stands in for the creation of a workflow that cannot be read.
func (o *owners) firstStep(ctx context.Context, namespace string, workflow owner, stepCreated time.Time) (time.Time, error) {
	steps, err := o.client.CoreV1().Pods(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: ownerKinds[workflow.GroupKind()].label + "=" + workflow.name, ResourceVersion: "0"})
	if err != nil {
		return time.Time{}, err
	}
	since := stepCreated
	for i := range steps.Items {
		since = earlier(since, steps.Items[i].CreationTimestamp.Time)
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	key := question{namespace: namespace, workflow: workflow}
	since = earlier(since, o.workflows[key].since)
	o.workflows[key] = sighting{since, o.clock.Now()}
	return since, nil
}

func (o *owners) forgetOld(now time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.workflows, func(_ question, s sighting) bool { return now.Sub(s.last) > rememberWorkflowFor })
	maps.DeleteFunc(o.refusals, func(_ refusable, at time.Time) bool { return now.Sub(at) > askAgainAfter })
}
