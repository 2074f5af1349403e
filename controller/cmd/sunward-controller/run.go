package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/controller/job"
	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/informer"
	"sunward.dev/sunward/internal/libscore"
)

type options struct {
	kubeconfig, namespace, leaseName, listen, policy, defaultSite string
	parameters                                                    map[string]string
	useInterval, staleAfter                                       time.Duration
	leaderElect, dryRun, spread                                   bool
	store                                                         libscore.StoreOptions
	jobs                                                          *job.Loop
}

// run frees nothing of libscore's: informers use it until the process exits.
func run(ctx context.Context, o options, loops []loop.Loop) error {
	if o.store.Address == "" {
		return errors.New("--redis is missing")
	}
	if o.useInterval != 0 && o.useInterval < time.Second {
		return errors.New("--use-interval must be 0, or 1s or more")
	}
	if o.store.StaleAfterS = o.staleAfter.Seconds(); o.staleAfter < time.Second || o.staleAfter > 24*time.Hour {
		return errors.New("--stale-after must be from 1s to 24h")
	}
	loops, err := enabledOf(loops)
	if err != nil {
		return err
	}
	env, err := newEnv(ctx, o)
	if err != nil {
		return err
	}
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: env.Client.EventsV1()})
	defer broadcaster.Shutdown()
	env.Events = broadcaster.NewRecorder(scheme.Scheme, "sunward-controller")
	if err := broadcaster.StartRecordingToSinkWithContext(ctx); err != nil {
		return failure{err}
	}
	for _, each := range loops {
		if err := each.Prepare(env); err != nil {
			return failure{err}
		}
	}

	var ready atomic.Bool
	if o.listen != "" {
		listener, err := net.Listen("tcp", o.listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		defer serveHTTP(listener, &ready).Close()
	}
	go followRedis(ctx, env.Account)
	env.Informers.Start(ctx.Done())
	env.Informers.WaitForCacheSync(ctx.Done())
	if !env.Account.Synced(ctx) {
		return nil
	}
	var renewed renewal
	env.HasLeader = func() bool { return ctx.Err() == nil && (!o.leaderElect || renewed.isRecent()) }
	for _, each := range loops {
		if server, serves := each.(loop.Server); serves {
			go server.Serve(ctx)
		}
	}
	ready.Store(true)

	act := func(ctx context.Context) {
		klog.InfoS("Sunward's controller leads", "version", libscore.Version, "loops", len(loops), "dryRun", o.dryRun)
		leading.Set(1)
		var running sync.WaitGroup
		if !o.dryRun {
			env.Account.Store().Lead()
			running.Go(func() { resumeUnplanned(ctx, env, o.jobs) })
		}
		running.Go(func() { env.Account.FollowUse(ctx, env.Client, o.useInterval) })
		for _, each := range loops {
			running.Go(func() { each.Run(ctx) })
		}
		<-ctx.Done()
		running.Wait()
	}
	if !o.leaderElect {
		act(ctx)
		return nil
	}
	return whileLeading(ctx, env.Config, o, &renewed, act)
}

func enabledOf(loops []loop.Loop) (enabled []loop.Loop, _ error) {
	for _, each := range loops {
		on, err := each.Configure()
		if err != nil {
			return nil, err
		}
		if on {
			enabled = append(enabled, each)
		}
	}
	return enabled, nil
}

// connect reads no default kubeconfig: a program that switches machines off must be told where.
func connect(kubeconfig string) (config *rest.Config, client kubernetes.Interface, err error) {
	if kubeconfig != "" {
		config, err = clientcmd.BuildConfigFromFlags("", kubeconfig)
	} else if config, err = rest.InClusterConfig(); errors.Is(err, rest.ErrNotInCluster) {
		err = errors.New("it is needed outside a pod")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	config.QPS, config.Burst = 200, 400
	typed := rest.CopyConfig(config)
	typed.ContentType = runtime.ContentTypeProtobuf
	client, err = kubernetes.NewForConfig(typed)
	return config, client, err
}

// connectBoth is for a command that also reads kinds which have no typed client.
func connectBoth(kubeconfig string) (kubernetes.Interface, dynamic.Interface, error) {
	config, client, err := connect(kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	custom, err := dynamic.NewForConfig(config)
	return client, custom, err
}

func newEnv(ctx context.Context, o options) (_ *loop.Env, err error) {
	env := &loop.Env{Clock: clock.RealClock{}, Namespace: o.namespace, DryRun: o.dryRun}
	if env.Policy, err = newPolicy(o.policy, o.parameters); err != nil {
		return nil, err
	}
	if env.Config, env.Client, err = connect(o.kubeconfig); err != nil {
		return nil, err
	}
	env.Informers = informers.NewSharedInformerFactoryWithOptions(env.Client, 0, informers.WithTransform(informer.DropManagedFields))
	if err := env.Informers.InformerFor(&v1.Pod{}, informer.LivePods).AddIndexers(loop.PodIndexers); err != nil {
		return nil, failure{err}
	}
	if env.Account, err = account.New(ctx, o.store, env.Informers); err != nil {
		return nil, err
	}
	env.Account.DefaultSite, env.Account.Packs = o.defaultSite, !o.spread
	env.Account.FollowDevices(ctx, env.Client)
	return env, nil
}

func newPolicy(name string, parameters map[string]string) (*libscore.Policy, error) {
	policy, err := libscore.NewPolicy(name)
	if err != nil {
		return nil, fmt.Errorf("--policy: %q is not one of %v", name, libscore.PolicyNames())
	}
	for key, value := range parameters {
		if err := policy.Set(key, value); err != nil {
			return nil, fmt.Errorf("--policy-parameter %s: %w", key, err)
		}
	}
	return policy, nil
}

func followRedis(ctx context.Context, of *account.Account) {
	var log account.RedisLog
	wait.UntilWithContext(ctx, func(context.Context) {
		now := of.Health()
		log.Tell(klog.Background(), now, time.Now())
		if now.Connected {
			redisConnected.Set(1)
		} else {
			redisConnected.Set(0)
		}
	}, time.Second)
}
