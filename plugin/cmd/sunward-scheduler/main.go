// sunward-scheduler is kube-scheduler with the Sunward plugin. It takes the same flags and the
// same configuration file.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/component-base/cli"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/compatibility"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"
	"k8s.io/component-base/version/verflag"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/sunward"
)

// failure is an error that is not the fault of flags or configuration.
type failure struct{ error }

func main() {
	err := cli.RunNoErrOutput(newCommand())
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "sunward-scheduler:", err)
	if errors.As(err, new(failure)) {
		os.Exit(1)
	}
	os.Exit(2)
}

// newCommand stands in for app.NewSchedulerCommand, which gives no access to the scheduler between
// building and running it.
func newCommand() *cobra.Command {
	opts := options.NewOptions()
	var shadow, booksOnly bool
	var process sunward.Process
	command := &cobra.Command{
		Use: "sunward-scheduler",
		Long: "Sunward " + libscore.Version + ": kube-scheduler with a plugin that places pods where energy is cleanest.\n" +
			"See docs/reference/scheduler.md for the file that --config names.\n\n" +
			"Examples:\n  sunward-scheduler --config config.yaml\n  sunward-scheduler --config config.yaml --shadow",
		Args:              cobra.NoArgs,
		PersistentPreRunE: func(*cobra.Command, []string) error { return opts.ComponentGlobalsRegistry.Set() },
		RunE:              func(*cobra.Command, []string) error { return run(opts, &process, shadow, booksOnly) },
	}
	opts.Flags.FlagSet("sunward").BoolVar(&shadow, "shadow", false,
		"Schedule nothing and only watch, so that sunward report can tell what Sunward would have saved")
	opts.Flags.FlagSet("sunward").BoolVar(&booksOnly, "books-only", false,
		"As --shadow, for a cluster that keeps its own scheduler: sunward report counts what jobs saved, but does not estimate other placements")
	opts.Flags.FlagSet("sunward").Var(&process.LabelKeys, "record-labels",
		"Up to 8 labels, joined by commas, that sunward report may group pods by. A namespace's value counts before its pods'")
	global := opts.Flags.FlagSet("global")
	verflag.AddFlags(global)
	globalflag.AddGlobalFlags(global, command.Name(), logs.SkipLoggingConfigurationFlags())
	for _, flags := range opts.Flags.FlagSets {
		command.Flags().AddFlagSet(flags)
	}
	cliflag.SetUsageAndHelpFunc(command, *opts.Flags, 100)
	return command
}

func run(opts *options.Options, process *sunward.Process, shadow, booksOnly bool) error {
	verflag.PrintAndExitIfRequested()
	gates := opts.ComponentGlobalsRegistry.FeatureGateFor(compatibility.DefaultKubeComponent)
	if err := logsapi.ValidateAndApply(opts.Logs, gates); err != nil {
		return err
	}
	// Kubernetes logs an error unless some metric's labels are limited. No metric has this name.
	if opts.Metrics.AllowListMapping == nil && opts.Metrics.AllowListMappingManifest == "" {
		opts.Metrics.AllowListMapping = map[string]string{"sunward_none,none": "none"}
	}
	configuration, err := loadConfigFile(opts.ConfigFile)
	if err != nil {
		return err
	}
	ctx := server.SetupSignalContext()
	if shadow || booksOnly {
		return runShadow(ctx, opts, process, configuration, booksOnly)
	}
	own := opts.ComponentGlobalsRegistry.EffectiveVersionFor(compatibility.DefaultKubeComponent).EmulationVersion()
	if mayAdoptGangs(own) {
		if err := adoptGangs(ctx, opts, configuration); err != nil {
			return err
		}
	}
	return runScheduler(ctx, opts, process, own)
}

func runScheduler(ctx context.Context, opts *options.Options, process *sunward.Process, own *version.Version) error {
	var argsErr error // Setup passes on only the text of an error.
	config, sched, err := app.Setup(ctx, opts, app.WithPlugin(sunward.Name,
		func(ctx context.Context, args runtime.Object, handle fwk.Handle) (plugin fwk.Plugin, _ error) {
			plugin, argsErr = process.NewPlugin(ctx, args, handle)
			return plugin, argsErr
		}))
	if argsErr != nil {
		return err
	}
	if err != nil {
		return failure{err}
	}
	if err := checkLease(&config.ComponentConfig); err != nil {
		return err
	}
	if err := process.Attach(ctx, sched, &config.ComponentConfig, config.Client); err != nil {
		return err
	}
	serverVersion, err := awaitServerVersion(ctx, config.Client.Discovery())
	if err != nil {
		return nil // It was asked to stop.
	}
	if err := checkSkew(own, serverVersion); err != nil {
		return err
	}
	if mayAdoptGangs(own) && canListPodGroups(ctx, config.Client) {
		return failure{errGangsFoundLate}
	}
	// Run gives an error even when it was asked to stop.
	if err := app.Run(ctx, config, sched); ctx.Err() == nil {
		return failure{err}
	}
	return nil
}
