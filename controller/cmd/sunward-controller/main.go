// sunward-controller acts on what libscore decides: it powers nodes off and on, moves pods, weights
// routes, and starts, pauses and scales jobs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/component-base/cli"

	"sunward.dev/sunward/controller/job"
	"sunward.dev/sunward/controller/kueue"
	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/move"
	"sunward.dev/sunward/controller/route"
	"sunward.dev/sunward/controller/sleep"
	"sunward.dev/sunward/internal/libscore"
)

// failure is an error that is not the fault of flags or configuration.
type failure struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process.
	command := newCommand()
	command.SetContext(ctx)
	err := cli.RunNoErrOutput(command)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "sunward-controller:", err)
	if errors.As(err, new(failure)) {
		os.Exit(1)
	}
	os.Exit(2)
}

func newCommand() *cobra.Command {
	o := options{store: libscore.DefaultStoreOptions(), jobs: new(job.Loop)}
	loops := []loop.Loop{new(sleep.Loop), new(move.Loop), new(route.Loop), &kueue.Loop{Jobs: o.jobs}, o.jobs}
	o.store.Role = libscore.RoleController
	command := &cobra.Command{
		Use: "sunward-controller",
		Long: "Sunward " + libscore.Version + ": powers empty nodes off and on, moves pods to cheaper nodes, weights\n" +
			"routes, and starts, pauses and scales jobs. Each is off until a flag turns it on.\n" +
			"See sleep.md, routing.md, jobs.md and kueue.md in docs/reference.\n\n" +
			"Give it the scheduler's --policy, --policy-parameter, --default-site, --stale-after, --spread and\n" +
			"--max-held-priority, as the chart does. Waits and timeouts are wall time. --moves-per-hour and\n" +
			"--move-time follow a replay's clock.",
		Example:           "  sunward-controller --redis redis:6379 --power-config power.yaml --migrate --dry-run",
		Version:           libscore.Version,
		Args:              cobra.NoArgs,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE:              func(command *cobra.Command, _ []string) error { return run(command.Context(), o, loops) },
	}
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	command.SilenceUsage = true
	command.PersistentFlags().StringVar(&o.kubeconfig, "kubeconfig", "", "Reach the cluster by this `FILE` (default: the pod's service account)")

	flags := command.Flags()
	flags.StringVar(&o.namespace, "namespace", "sunward", "The controller's own, which holds its lease")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "Act only while holding the lease, and exit with status 1 on losing it")
	flags.StringVar(&o.leaseName, "lease-name", "sunward-controller", "The lease's `NAME`")
	flags.StringVar(&o.listen, "listen", "", "Serve /metrics, /healthz and /readyz at this `[HOST]:PORT`; a standby is ready, also without Redis")
	flags.StringVar(&o.policy, "policy", libscore.DefaultPolicy, "The scheduler's policy, by `NAME`")
	flags.StringToStringVar(&o.parameters, "policy-parameter", nil, "Its parameters, as `KEY=VALUE`")
	flags.StringVar(&o.defaultSite, "default-site", "", "The site of nodes without the label sunward.dev/site, by `NAME`")
	flags.BoolVar(&o.spread, "spread", true, "Keep a service's replicas apart, as the scheduler's argument of this name says")
	flags.DurationVar(&o.useInterval, "use-interval", 30*time.Second, "Read what pods use from the metrics API this often; 0 for never")
	flags.DurationVar(&o.staleAfter, "stale-after", time.Duration(o.store.StaleAfterS)*time.Second, "A site counts as unknown this long after its last update")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Say what would be done, in events and the log, and change nothing")
	redis := flag.NewFlagSet("redis", flag.ContinueOnError)
	o.store.AddFlags(redis)
	flags.AddGoFlagSet(redis)
	for _, each := range loops {
		each.AddFlags(flags)
	}
	command.AddCommand(newWakeCommand(&o.kubeconfig), newResumeCommand(&o.kubeconfig), newUninstallCommand(&o.kubeconfig))
	return command
}
