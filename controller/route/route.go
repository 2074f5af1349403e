// Package route gives proxies the weights that libscore works out: HAProxy through its runtime API,
// and any Gateway through its HTTPRoutes. Whenever it has no answer, the user's own weights return.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/route/haproxy"
)

const (
	// Passes are at least this far apart, however many pods come and go.
	intervalMin = 100 * time.Millisecond
	// Within a pod's usual 30 s to shut down.
	handBackTimeout = 20 * time.Second
	handBackRetry   = time.Second
	passTimeout     = time.Minute
)

// router keeps the weights of one kind of proxy. Its methods are called in turn.
type router interface {
	// start returns once the router can work, or ctx is done.
	start(ctx context.Context)
	weigh(ctx context.Context) error
	// handBack puts all the users' own weights back. Once deposed, it leaves alone what the next
	// leader may have recorded.
	handBack(ctx context.Context, deposed bool) error
}

// Loop is the controller's routing job.
type Loop struct {
	addresses    []string
	backendFlags map[string]string
	configMap    string
	gateway      bool
	interval     time.Duration

	proxies []haproxy.Client
	owners  map[string]types.NamespacedName
	routers []*running
}

type running struct {
	router
	reports *reporter
	wake    chan struct{}
}

// AddFlags is part of loop.Loop.
func (l *Loop) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&l.addresses, "route-haproxy", nil, "Weight the servers of the HAProxy whose runtime API is at this `HOST:PORT` or socket path; may be repeated")
	flags.StringToStringVar(&l.backendFlags, "route-haproxy-backend", nil, "Whose a backend is, unless its name says so, as `BACKEND=NAMESPACE/SERVICE`")
	flags.StringVar(&l.configMap, "route-configmap", JournalName, "Keep HAProxy's own weights in the ConfigMap of this `NAME`")
	flags.BoolVar(&l.gateway, "route-gateway", false, "Weight the backends of Gateway API HTTPRoutes")
	flags.DurationVar(&l.interval, "route-interval", 5*time.Second, "How often weights are worked out; a pod that stops being ready does not wait for it")
}

// Configure is part of loop.Loop.
func (l *Loop) Configure() (bool, error) {
	if l.interval < intervalMin {
		return false, fmt.Errorf("--route-interval: %v is less than %v", l.interval, intervalMin)
	}
	for _, address := range l.addresses {
		proxy, err := haproxy.New(address)
		if err != nil {
			return false, fmt.Errorf("--route-haproxy: %w", err)
		}
		if !slices.Contains(l.proxies, proxy) {
			l.proxies = append(l.proxies, proxy)
		}
	}
	if len(l.backendFlags) > 0 && len(l.proxies) == 0 {
		return false, errors.New("--route-haproxy-backend needs --route-haproxy")
	}
	l.owners = map[string]types.NamespacedName{}
	for backend, owner := range l.backendFlags {
		namespace, name, _ := strings.Cut(owner, "/")
		if namespace == "" || name == "" {
			return false, fmt.Errorf("--route-haproxy-backend: %q is not NAMESPACE/SERVICE", owner)
		}
		l.owners[backend] = types.NamespacedName{Namespace: namespace, Name: name}
	}
	return l.gateway || len(l.proxies) > 0, nil
}

// Prepare is part of loop.Loop.
func (l *Loop) Prepare(env *loop.Env) error {
	env.Informers.Core().V1().Services().Informer()
	if len(l.proxies) > 0 {
		reports := newReporter(env, "haproxy")
		l.add(newHAProxyRouter(env, reports, l.proxies, l.owners, l.configMap), reports)
	}
	if l.gateway {
		reports := newReporter(env, "gateway")
		gateway, err := newGatewayRouter(env, reports)
		if err != nil {
			return err
		}
		l.add(gateway, reports)
	}

	// Requests to a backend that has lost its pods fail, so that cannot wait for the next pass.
	_, err := env.Informers.Core().V1().Pods().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, after any) {
			if loop.IsReady(before.(*v1.Pod)) && !loop.IsReady(after.(*v1.Pod)) {
				l.wakeFor(after)
			}
		},
		DeleteFunc: l.wakeFor,
	})
	return err
}

func (l *Loop) add(r router, reports *reporter) {
	l.routers = append(l.routers, &running{r, reports, make(chan struct{}, 1)})
}

func (l *Loop) wakeFor(pod any) {
	name, _ := cache.DeletionHandlingObjectToName(pod) // The informer holds only pods.
	for _, each := range l.routers {
		if each.reports.routesIn(name.Namespace) {
			select {
			case each.wake <- struct{}{}:
			default:
			}
		}
	}
}

// Run is part of loop.Loop.
func (l *Loop) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, each := range l.routers {
		all.Go(func() {
			each.keepWeights(ctx, l.interval)
			each.leave(ctx)
		})
	}
	all.Wait()
}

func (r *running) keepWeights(ctx context.Context, interval time.Duration) {
	r.start(ctx)
	for ctx.Err() == nil {
		pass, cancel := context.WithTimeout(ctx, passTimeout)
		if err := r.weigh(pass); ctx.Err() == nil {
			r.reports.endPass(err)
		}
		cancel()
		pause(ctx, intervalMin, nil)
		pause(ctx, interval-intervalMin, r.wake)
	}
}

func (r *running) leave(ctx context.Context) {
	deposed := errors.Is(context.Cause(ctx), loop.ErrLeaseLost)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handBackTimeout)
	defer cancel()
	for ctx.Err() == nil {
		err := r.handBack(ctx, deposed)
		r.reports.endPass(err)
		if err == nil {
			return
		}
		pause(ctx, handBackRetry, nil)
	}
}

func pause(ctx context.Context, duration time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(duration):
	}
}
