package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/tests/live/rig"
)

// variant is one configuration of the one binary.
type variant struct {
	name                 string
	withPlugin, allNodes bool
}

func (v variant) config(ctx context.Context, r *rig.Rig) (rig.Config, error) {
	config, err := r.SchedulerConfig(ctx)
	if err != nil {
		return nil, err
	}
	// A busy API server must not cost it the lease.
	maps.Copy(config["leaderElection"].(rig.Object), rig.Object{"leaseDuration": "10m", "renewDeadline": "5m", "retryPeriod": "1s"})
	config["enableProfiling"] = *profiles != ""
	config.Args()["shortlist"] = !v.allNodes
	if !v.withPlugin {
		delete(config.Profile(), "plugins")
		delete(config.Profile(), "pluginConfig")
		if !v.allNodes {
			delete(config.Profile(), "percentageOfNodesToScore")
		}
	}
	return config, nil
}

// round is what one scheduler did with a full queue.
type round struct {
	bindsPerS   float64
	algorithmMs float64 // For a pod, by the scheduler's own metric: filtering and scoring, in wall time.
	cpuMs       float64 // For a pod, by the whole process.
	carbonGPerH float64
}

// runRound keeps the lease from the scheduler until that has read all nodes and pods, so that
// neither creating nor reading them is measured.
func runRound(ctx context.Context, r *rig.Rig, sites []rig.Site, v variant, pods []*v1.Pod) (result round, err error) {
	config, err := v.config(ctx, r)
	if err != nil {
		return result, err
	}
	if v.withPlugin {
		scenario, err := r.WriteScenario(sites)
		if err != nil {
			return result, err
		}
		stop, err := startServers(ctx, r, scenario)
		if err != nil {
			return result, err
		}
		defer stop()
	}
	client := r.Client.CoreV1().Pods(namespace)
	if err := rig.Create(ctx, client.Create, pods...); err != nil {
		return result, err
	}
	bound, err := watchBinds(ctx, r)
	if err != nil {
		return result, err
	}
	defer bound.Stop()

	if err := holdLease(ctx, r); err != nil {
		return result, err
	}
	scheduler, err := r.StartScheduler(config)
	if err != nil {
		return result, err
	}
	result, err = measure(ctx, r, scheduler, bound, sites, len(pods))
	bound.Stop()
	scheduler.Kill()
	if strings.Contains(scheduler.Log(), "Sunward gives no scores") {
		err = errors.Join(err, errors.New("the plugin skipped pods, which would flatter it"))
	}
	return result, errors.Join(err, r.DropLease(ctx), r.DeletePods(ctx, namespace))
}

// startServers starts them afresh and in real time, so that each round finds the same batteries.
func startServers(ctx context.Context, r *rig.Rig, scenario rig.Scenario) (stop func(), err error) {
	scenario.Speed = 1
	redis, err := r.StartRedis(ctx)
	if err != nil {
		return nil, err
	}
	serve, err := r.StartServe(ctx, scenario)
	if err != nil {
		redis.Kill()
		return nil, err
	}
	return func() { serve.Kill(); redis.Kill() }, nil
}

// watchBinds resumes where it was, since the API server drops a watch that falls behind.
func watchBinds(ctx context.Context, r *rig.Rig) (watch.Interface, error) {
	bound := cache.NewListWatchFromClient(r.Client.CoreV1().RESTClient(), "pods", namespace, fields.OneTermNotEqualSelector("spec.nodeName", ""))
	list, err := r.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, bound)
}

func holdLease(ctx context.Context, r *rig.Rig) error {
	return rig.Create(ctx, r.Client.CoordinationV1().Leases(rig.Namespace).Create, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "sunward-scheduler"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: ptr.To("the benchmark"), LeaseDurationSeconds: ptr.To[int32](3600), RenewTime: ptr.To(metav1.NowMicro()),
		},
	})
}

// awaitReady waits until a scheduler has read all nodes and pods.
func awaitReady(ctx context.Context, scheduler *rig.Scheduler) error {
	return scheduler.Await(ctx, func() error {
		_, err := scheduler.Get(ctx, "/readyz")
		return err
	})
}

// measure counts CPU time from before the first pod. A scheduler can be far ahead of its binds, so
// no later moment would do.
func measure(ctx context.Context, r *rig.Rig, scheduler *rig.Scheduler, bound watch.Interface, sites []rig.Site, podCount int) (result round, err error) {
	if err := awaitReady(ctx, scheduler); err != nil {
		return result, err
	}
	before, err := scheduler.CPUTime()
	if err := errors.Join(err, r.DropLease(ctx)); err != nil {
		return result, err
	}
	var profiling errgroup.Group
	if *profiles != "" {
		profiling.Go(func() error { return saveProfile(ctx, scheduler) })
	}
	bindsPerS, cores, err := followBinds(bound, podCount)
	if err != nil {
		return result, err
	}
	after, cpuErr := scheduler.CPUTime()
	algorithm, err := algorithmMs(ctx, scheduler)
	return round{
		bindsPerS:   bindsPerS,
		algorithmMs: algorithm,
		cpuMs:       1000 * (after - before).Seconds() / float64(podCount),
		carbonGPerH: addedCarbonGPerH(sites, cores),
	}, errors.Join(cpuErr, err, profiling.Wait())
}

// saveProfile names the file by the time, so that the files sort as the rounds do.
func saveProfile(ctx context.Context, scheduler *rig.Scheduler) error {
	profile, err := scheduler.Get(ctx, "/debug/pprof/profile?seconds=8")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*profiles, time.Now().Format("150405.pprof")), profile, 0o600)
}

// followBinds gives their rate from the first to the last, and the cores bound at each site.
func followBinds(bound watch.Interface, podCount int) (perS float64, cores map[string]int64, err error) {
	var first time.Time
	cores = map[string]int64{}
	for seen := 0; seen < podCount; {
		select {
		case event := <-bound.ResultChan():
			pod, ok := event.Object.(*v1.Pod)
			if !ok {
				return 0, nil, fmt.Errorf("the watch broke after %d binds: %v", seen, event.Object)
			}
			if event.Type != watch.Added {
				continue
			}
			site, _, _ := strings.Cut(pod.Spec.NodeName, "-")
			cores[site] += pod.Spec.Containers[0].Resources.Requests.Cpu().Value()
			if seen++; seen == 1 {
				first = time.Now()
			}
		case <-time.After(rig.Patience):
			return 0, nil, fmt.Errorf("only %d of %d pods were bound", seen, podCount)
		}
	}
	return float64(podCount-1) / time.Since(first).Seconds(), cores, nil
}

func algorithmMs(ctx context.Context, scheduler *rig.Scheduler) (float64, error) {
	const histogram = "scheduler_scheduling_algorithm_duration_seconds"
	metrics, err := scheduler.Get(ctx, "/metrics")
	sumS, sumErr := rig.Metric(metrics, histogram+"_sum")
	count, countErr := rig.Metric(metrics, histogram+"_count")
	return 1000 * sumS / count, errors.Join(err, sumErr, countErr)
}
