// The live benchmark: speed and carbon with and without the plugin, and with and without its
// shortlist. Run it with `make bench-live` on an idle machine. `make bench-holds` gives it -held.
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
	spread    = flag.Bool("spread", false, "give the pods default spreading, as a Deployment's have")
)

func main() {
	flag.Parse()
	if flag.NArg() > 0 || *nodeCount < 2 || *podCount < 10 || *rounds < 1 {
		fmt.Fprintln(os.Stderr, "bench-live takes only flags, and needs a round, two nodes and ten pods")
		os.Exit(2)
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench-live:", err)
		os.Exit(1)
	}
}

func run() (err error) {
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
	if err = rig.Create(ctx, r.Client.CoreV1().Nodes().Create, rig.Nodes(sites)...); err == nil && *spread {
		err = createService(ctx, r)
	}
	if err != nil {
		return err
	}
	if *heldCount > 0 {
		return measureHolds(ctx, r, sites)
	}
	return compare(ctx, r, sites)
}
