package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/tests/live/rig"
)

const (
	heldNamespace = "held"
	joiningNodes  = 50
	// After a change, probes go on for this long, while the held pods are planned again.
	aftermath = 10 * time.Second
)

// holdBench has a leader on sites whose clean spell is ten hours off.
type holdBench struct {
	*rig.Rig
	sites  []rig.Site
	config rig.Config
	leader *rig.Scheduler
}

func measureHolds(ctx context.Context, r *rig.Rig, sites []rig.Site) error {
	for i := range sites {
		sites[i].SolarW, sites[i].BatteryWh = 0, 0 // With spare power, no pod would wait.
	}
	scenario, err := r.WriteCleanSpell(sites, 1)
	if err != nil {
		return err
	}
	stop, err := startServers(ctx, r, scenario)
	if err != nil {
		return err
	}
	defer stop()
	for _, name := range []string{heldNamespace, probeNamespace} {
		if err := rig.Create(ctx, r.Client.CoreV1().Namespaces().Create, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); err != nil {
			return err
		}
	}
	b := &holdBench{Rig: r, sites: sites}
	if b.config, err = sunward.config(ctx, r); err != nil {
		return err
	}
	if b.leader, err = r.StartScheduler(b.config); err != nil {
		return err
	}
	defer func() { b.leader.Kill() }()
	if err := b.leader.AwaitLog(ctx, "Sunward is connected to Redis"); err != nil {
		return err
	}
	return b.run(ctx)
}

func (b *holdBench) run(ctx context.Context) error {
	fmt.Printf("%d nodes at %d sites, %d pods held, %d ordinary pods a round\n\n", *nodeCount, len(b.sites), *heldCount, *podCount)
	without, err := b.bindRounds(ctx, "none held")
	if err != nil {
		return err
	}
	if err := b.probe(ctx, "burst", b.holdPods); err != nil {
		return err
	}
	with, err := b.bindRounds(ctx, "all held")
	if err != nil {
		return err
	}
	if err := b.probe(ctx, "joining", b.joinNodes); err != nil {
		return err
	}
	if err := b.failOver(ctx); err != nil {
		return err
	}
	fmt.Printf("\nRatios of the medians\n%-40s binds/s %.3f   CPU %.3f\n", "all held / none held", with.bindsPerS/without.bindsPerS, with.cpuMs/without.cpuMs)
	return nil
}

// waitingPod has a Job of its own, which costs a read, though the Job does not exist.
func waitingPod(namespace, name string, maxDelay time.Duration) *v1.Pod {
	pod := rig.Pod(namespace, name)
	pod.Labels, pod.Spec.RestartPolicy = podLabels, v1.RestartPolicyNever
	pod.Annotations = map[string]string{"sunward.dev/max-delay": maxDelay.String(), "sunward.dev/duration": "1h"}
	job := &metav1.ObjectMeta{Name: name, UID: types.UID(name)}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	return pod
}

// holdPods keeps every other pod to one site, and leaves the rest free.
func (b *holdBench) holdPods(ctx context.Context) error {
	pods := make([]*v1.Pod, *heldCount)
	for i := range pods {
		pods[i] = waitingPod(heldNamespace, fmt.Sprint("held-", i), 24*time.Hour)
		if i%2 == 0 {
			pods[i].Spec.NodeSelector = map[string]string{rig.SiteLabel: b.sites[i/2%len(b.sites)].Name}
		}
	}
	if err := rig.Create(ctx, b.Client.CoreV1().Pods(heldNamespace).Create, pods...); err != nil {
		return err
	}
	return b.awaitAllHeld(ctx)
}

// awaitAllHeld allows for probes that are held for a moment.
func (b *holdBench) awaitAllHeld(ctx context.Context) error {
	return b.leader.Await(ctx, func() error {
		metrics, err := b.leader.Get(ctx, "/metrics")
		held, heldErr := rig.Metric(metrics, "sunward_scheduler_held_pods")
		reply, redisErr := b.Redis(ctx, "HLEN", "sunward:v1:holds")
		if published, _ := strconv.Atoi(reply); min(int(held), published) < *heldCount {
			return errors.Join(fmt.Errorf("%g pods are held, and Redis has %d", held, published), err, heldErr, redisErr)
		}
		return nil
	})
}

func (b *holdBench) joinNodes(ctx context.Context) error {
	for i := range joiningNodes {
		site := b.sites[i%len(b.sites)].Name
		if err := rig.Create(ctx, b.Client.CoreV1().Nodes().Create, rig.Node(fmt.Sprintf("%s-new%d", site, i), site)); err != nil {
			return err
		}
		time.Sleep(probeInterval)
	}
	time.Sleep(aftermath)
	return b.awaitAllHeld(ctx)
}

// failOver leaves the cluster without a leader until the first probes are overdue.
func (b *holdBench) failOver(ctx context.Context) error {
	standby, err := b.StartScheduler(b.config)
	if err != nil {
		return err
	}
	first := b.leader
	defer first.Kill()
	b.leader = standby
	if err := awaitReady(ctx, standby); err != nil {
		return err
	}
	first.Kill()
	return b.probe(ctx, "failover", func(ctx context.Context) error {
		time.Sleep(2 * probeDelay)
		if err := errors.Join(b.DropLease(ctx), b.awaitAllHeld(ctx)); err != nil {
			return err
		}
		time.Sleep(aftermath)
		return nil
	})
}

// bindRounds gives the medians.
func (b *holdBench) bindRounds(ctx context.Context, name string) (round, error) {
	var results []round
	for range *rounds {
		result, err := b.bindRound(ctx)
		if err != nil {
			return round{}, err
		}
		results = append(results, result)
		fmt.Printf("%-10s %7.1f binds/s, %.3f ms of CPU each\n", name, result.bindsPerS, result.cpuMs)
	}
	return medians(results), nil
}

// bindRound stops the scheduler while the pods are created, so that this is not measured.
func (b *holdBench) bindRound(ctx context.Context) (result round, err error) {
	bound, err := watchBinds(ctx, b.Rig)
	if err != nil {
		return result, err
	}
	defer bound.Stop()
	before, err := b.leader.CPUTime()
	if err := errors.Join(err, b.leader.Paused(func() error {
		return rig.Create(ctx, b.Client.CoreV1().Pods(namespace).Create, pods(*podCount)...)
	})); err != nil {
		return result, err
	}
	if result.bindsPerS, _, err = followBinds(bound, *podCount); err != nil {
		return result, err
	}
	after, err := b.leader.CPUTime()
	result.cpuMs = 1000 * (after - before).Seconds() / float64(*podCount)
	bound.Stop()
	return result, errors.Join(err, b.DeletePods(ctx, namespace))
}
