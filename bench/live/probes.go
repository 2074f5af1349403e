package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/live/rig"
)

// A probe is a pod that may wait only a moment.
const (
	probeNamespace = "probes"
	probeDelay     = 2 * time.Second
	probeInterval  = 200 * time.Millisecond
)

// probe sends probes for as long as a function runs, and prints how long they took. That counts
// from when the API server had created each, or from the leader's start if that was later.
func (b *holdBench) probe(ctx context.Context, phase string, during func(context.Context) error) error {
	created, done := map[string]time.Time{}, make(chan struct{})
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(done)
		return during(running)
	})
	group.Go(func() error {
		for {
			pod := waitingPod(probeNamespace, fmt.Sprint(phase, "-", len(created)), probeDelay)
			if err := rig.Create(running, b.Client.CoreV1().Pods(probeNamespace).Create, pod); err != nil {
				return err
			}
			created[pod.Name] = time.Now()
			select {
			case <-done:
				return nil
			case <-time.After(probeInterval):
			}
		}
	})
	if err := group.Wait(); err != nil {
		return err
	}
	lease, err := b.Client.CoordinationV1().Leases(rig.Namespace).Get(ctx, "sunward-scheduler", metav1.GetOptions{})
	if err != nil {
		return err
	}
	fmt.Printf("%-10s %d pods with a max delay of %v:", phase, len(created), probeDelay)
	for _, reason := range []string{"Released", "Scheduled"} {
		waits, err := b.waitsFor(ctx, reason, created, lease.Spec.AcquireTime.Time)
		if err != nil {
			return err
		}
		fmt.Printf("   %s after %.3f s (median), %.3f s (longest)", reason, waits[len(waits)/2].Seconds(), waits[len(waits)-1].Seconds())
	}
	fmt.Println()
	return b.DeletePods(ctx, probeNamespace)
}

// waitsFor gives the time to each pod's event of that reason, shortest first.
func (b *holdBench) waitsFor(ctx context.Context, reason string, created map[string]time.Time, led time.Time) (waits []time.Duration, _ error) {
	err := rig.Await(ctx, func() error {
		events, err := b.Client.EventsV1().Events(probeNamespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=" + reason})
		if err != nil {
			return err
		}
		waits = nil
		for _, event := range events.Items {
			if at, ours := created[event.Regarding.Name]; ours {
				waits = append(waits, max(min(event.EventTime.Sub(at), event.EventTime.Sub(led)), 0))
			}
		}
		if len(waits) < len(created) {
			return fmt.Errorf("only %d of %d probes were %s", len(waits), len(created), reason)
		}
		return nil
	})
	slices.Sort(waits)
	return waits, err
}
