// Package job carries out libscore's plans for whole jobs: it suspends, resumes and resizes them. All that must
// outlast the process is in an annotation on each job.
package job

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	corelisters "k8s.io/client-go/listers/core/v1"
	schedulinglisters "k8s.io/client-go/listers/scheduling/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/informer"
	"sunward.dev/sunward/internal/owners"
)

const (
	// A worker mostly waits for the API server.
	workers    = 8
	apiTimeout = 15 * time.Second
	// How long a new leader waits for site data before it lets jobs go for want of it.
	awaitDataFor = 5 * time.Second
	// Any change to the cluster may bring a review forward, so the timer is set at least this often.
	pauseMax     = 100 * time.Millisecond
	measureEvery = 500 * time.Millisecond
)

// Loop is a loop.Loop.
type Loop struct {
	*loop.Env
	enabled     bool
	steered     bool
	switchName  string
	maxPriority int32
	webhook     webhook
	adapters    []Adapter

	dynamic    dynamic.Interface
	sources    []*source
	pods       cache.Indexer
	namespaces corelisters.NamespaceLister
	priorities schedulinglisters.PriorityClassLister
	owners     *owners.Reader
	queue      workqueue.TypedRateLimitingInterface[key]

	leads, releasesAll, knowsSwitch atomic.Bool

	mutex    sync.Mutex
	records  map[key]*record
	followed map[string]*record // By the UID that their pods and libscore know.
}

// Add gives the loop one more kind of job, and so turns it on. Call it before Configure.
func (l *Loop) Add(adapter Adapter) { l.adapters = append(l.adapters, adapter) }

// Plans tells whether the loop has an adapter for a resource.
func (l *Loop) Plans(resource schema.GroupVersionResource) bool {
	return slices.ContainsFunc(l.adapters, func(adapter Adapter) bool { return adapter.Resource() == resource })
}

// AddFlags is part of loop.Loop.
func (l *Loop) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&l.enabled, "jobs", false, "Start, pause and scale the Jobs and JobSets that opt in")
	flags.StringVar(&l.switchName, "switch", "sunward-switch", "The ConfigMap in --namespace whose releaseAll resumes every job, by `NAME`")
	flags.Int32Var(&l.maxPriority, "max-held-priority", owners.DefaultMaxPriority, "A job above this priority waits only if its pod template asks to")
	flags.BoolVar(&l.steered, "own-placement", true, "Sunward's scheduler takes a job to its planned site. If false, each is planned where most of its nodes are")
	l.webhook.addFlags(flags)
}

// Configure is part of loop.Loop.
func (l *Loop) Configure() (bool, error) {
	if l.enabled {
		l.adapters = append(l.adapters, Builtin()...)
	}
	if l.switchName == "" {
		return false, errors.New("--switch must name a ConfigMap, which need not exist")
	}
	return len(l.adapters) > 0, l.webhook.configure(l.enabled)
}

// Prepare is part of loop.Loop.
func (l *Loop) Prepare(env *loop.Env) (err error) {
	l.Env, l.records, l.followed = env, map[key]*record{}, map[string]*record{}
	l.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](10*time.Millisecond, 5*time.Second))
	if l.dynamic, err = dynamic.NewForConfig(env.Config); err != nil {
		return err
	}
	for _, adapter := range l.adapters {
		s, err := l.newSource(adapter)
		if err != nil {
			return err
		}
		l.sources = append(l.sources, s)
	}
	pods, namespaces := env.Informers.Core().V1().Pods().Informer(), env.Informers.Core().V1().Namespaces()
	l.pods, l.namespaces, l.priorities = pods.GetIndexer(), namespaces.Lister(), env.Informers.Scheduling().V1().PriorityClasses().Lister()
	l.owners = owners.NewReader(env.Client, l.namespaces, env.Clock)
	l.owners.Who = "the controller"

	_, podsErr := informer.Follow(pods, func(before, after *v1.Pod) {
		if after != nil && describe.LacksNode(after) && (before == nil || !describe.LacksNode(before)) {
			l.makeRoom(after)
		}
		if before == nil {
			before = after
		} else if after != nil && runs(before) == runs(after) {
			return
		}
		l.enqueueFollowed(describe.JobOf(before))
	})
	_, namespacesErr := informer.Follow(namespaces.Informer(), func(before, after *v1.Namespace) {
		if before != nil && after != nil && !handsDownSame(before, after) {
			l.enqueueRecords(func(r *record) bool { return r.key.name.Namespace == after.Name })
		}
	})
	return errors.Join(podsErr, namespacesErr, l.webhook.listen(), l.pods.AddIndexers(cache.Indexers{
		jobIndex: func(pod any) ([]string, error) { return []string{describe.JobOf(pod.(*v1.Pod))}, nil },
	}))
}

// Serve is part of loop.Server: a standby follows the jobs too, and answers the API server.
func (l *Loop) Serve(ctx context.Context) {
	for _, s := range l.sources {
		go l.watch(ctx, s)
	}
	go informer.FollowSwitch(ctx, l.Client, l.Namespace, l.switchName, func(on bool) {
		l.knowsSwitch.Store(true)
		if l.releasesAll.Swap(on) != on {
			l.enqueueRecords(func(*record) bool { return true })
		}
	})
	l.webhook.serve(ctx, l.Env, l.admit)
}

// Run is part of loop.Loop. It leaves jobs as they are, for the next leader.
func (l *Loop) Run(ctx context.Context) {
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, awaitDataFor, true, func(context.Context) (bool, error) {
		health := l.Account.Health()
		return health.Connected && health.FreshSites > 0 && (health.TookOver || l.DryRun) && l.knowsSwitch.Load(), nil
	}) // Without them, it does what it can.
	l.leads.Store(true)
	for _, s := range l.sources {
		l.LookAgain(s.Resource())
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for l.work(ctx) {
			}
		})
	}
	l.review(ctx)
	l.queue.ShutDown()
	running.Wait()
}

func (l *Loop) work(ctx context.Context) bool {
	k, over := l.queue.Get()
	if over {
		return false
	}
	defer l.queue.Done(k)
	if ctx.Err() != nil {
		return false
	}
	limited, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	again, err := l.reconcile(limited, k)
	if err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			klog.ErrorS(err, "Sunward has trouble with a job", "job", k.String())
		}
		l.queue.AddRateLimited(k)
		return true
	}
	if l.queue.Forget(k); again > 0 {
		l.queue.AddAfter(k, again)
	}
	return true
}

// review lets libscore plan again whatever is due, and has the workers carry that out.
func (l *Loop) review(ctx context.Context) {
	cluster, nodes := l.Account.Cluster(), l.Account.Nodes()
	var measured, read time.Time
	for ctx.Err() == nil {
		now := l.Clock.Now()
		if hold, err := cluster.ReviewHold(now); err == nil {
			l.enqueueFollowed(hold.UID())
		} else {
			time.Sleep(max(cluster.UntilNextReview(now, pauseMax), time.Millisecond))
		}
		if now.Sub(measured) < measureEvery {
			continue
		}
		measured = now
		l.measure()
		if latest := l.Account.Nodes(); latest != nodes || now.Sub(read) > readAgainAfter {
			nodes, read = latest, now
			l.owners.ForgetOld(now)
			l.enqueueRecords(func(r *record) bool { return r.standing != "" })
		}
	}
}

// Nothing opts in there, so that the cluster and Sunward can start without Sunward.
func (l *Loop) leavesAlone(namespace string) bool {
	return namespace == metav1.NamespaceSystem || namespace == l.Namespace
}

func (l *Loop) enqueue(k key) {
	if l.leads.Load() {
		l.queue.Add(k)
	}
}

func (l *Loop) enqueueFollowed(uid string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r := l.followed[uid]; r != nil {
		l.enqueue(r.key)
	}
}

func (l *Loop) enqueueRecords(chosen func(*record) bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for k, r := range l.records {
		if chosen(r) {
			l.enqueue(k)
		}
	}
}

func (l *Loop) recordOf(k key) *record {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.records[k]
}

func (l *Loop) newRecord(k key, uid types.UID) *record {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.records[k] = &record{key: k, uid: uid}
	return l.records[k]
}

func (l *Loop) drop(r *record, end time.Time) {
	l.end(r, end)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.records, r.key)
}

// follow has a job looked at whenever its pods or its plan change.
func (l *Loop) follow(r *record, uid string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r.jobUID, l.followed[uid] = uid, r
}

// unfollow is false if the job was not followed, or another object stands for it by now.
func (l *Loop) unfollow(r *record) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if r.standing = ""; l.followed[r.jobUID] != r {
		return false
	}
	delete(l.followed, r.jobUID)
	return true
}
