// The live benchmark: speed and carbon with and without the plugin, and with and without its
// shortlist. Run it with `make bench-live` on an idle machine. `make bench-holds` gives it -held.
//
// By default, the stock scheduler with its default sampling takes turns with Sunward, and each round prints:
//
//   - Binds a second, from a full queue. The API server shares the machine, so this is the noisiest figure.
//   - The mean of the scheduler's own scheduling_algorithm_duration_seconds: filtering and scoring, in wall time.
//   - The whole process's CPU time for each pod, from taking the lease to the last bind.
//   - What the placed pods add to the sites' emissions, once the batteries have settled.
//
// With -held, that many pods are held, each with a Job of its own. Pods with a max delay of 2 s arrive during
// that burst, while nodes join and across a failover. It prints how long they took to be released and bound,
// and the rate of ordinary binds against that with none held.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"sunward.dev/sunward/tests/live/rig"
)

var (
	nodeCount = flag.Int("nodes", 5000, "nodes in the cluster")
	podCount  = flag.Int("pods", 1500, "pods in a round")
	rounds    = flag.Int("rounds", 3, "rounds with the plugin, and as many without")
	allNodes  = flag.Bool("all-nodes", true, "add a round of each in which every node is scored")
	heldCount = flag.Int("held", 0, "instead, time releases and binds with so many pods held")
	spread    = flag.Bool("spread", false, "the same as -workloads large")
	kinds     = flag.String("workloads", "plain", "all, or some of these, joined by commas:"+workloadHelp())
	profiles  = flag.String("profiles", "", "write a CPU profile of the first seconds of each round to this `folder`")
)

func main() {
	flag.Parse()
	if flag.NArg() > 0 || *nodeCount < 2 || *podCount < 10 || *rounds < 1 {
		fmt.Fprintln(os.Stderr, "bench-live takes only flags, and needs a round, two nodes and ten pods")
		os.Exit(2)
	}
	if *spread {
		*kinds = "large"
	}
	chosen, err := chooseWorkloads(*kinds)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench-live:", err)
		os.Exit(2)
	}
	if err := run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench-live:", err)
		os.Exit(1)
	}
}

func run(chosen []workload) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	r, err := rig.Up(ctx, false)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, r.Down(err != nil)); err != nil {
			err = fmt.Errorf("%w\nThe logs are in %s", err, r.Dir)
		}
	}()

	sites := sites(*nodeCount)
	if err := rig.Create(ctx, r.Client.CoreV1().Nodes().Create, nodes(sites)...); err != nil {
		return err
	}
	if *heldCount > 0 {
		return measureHolds(ctx, r, sites)
	}
	libscoreMs, err := planAndScoreMs(ctx, r)
	for i := 0; i < len(chosen) && err == nil; i++ {
		err = compare(ctx, r, sites, chosen[i], libscoreMs)
	}
	return err
}
