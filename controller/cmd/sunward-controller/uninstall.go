package main

import (
	"time"

	"github.com/spf13/cobra"

	"sunward.dev/sunward/controller/uninstall"
)

func newUninstallCommand(kubeconfig *string) *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Let all work go, and fail if anything still depends on Sunward",
		Long: "Ends the opt-in of namespaces, releases the held pods, resumes every job and stops the controller. Then\n" +
			"it names, and warns by an event, each pod, workload, node and route that still depends on Sunward, and\n" +
			"fails if there is one. While a node sleeps it changes nothing: run `wake` first. `helm uninstall` runs\n" +
			"both. See docs/reference/operations.md.",
		Example: "  sunward-controller uninstall --kubeconfig ~/.kube/config --namespace sunward",
		Args:    cobra.NoArgs,
	}
	namespace := command.Flags().String("namespace", "sunward", "Where Sunward is installed")
	patience := command.Flags().Duration("wait", time.Minute, "How long pending pods get to find a node")
	schedulerOnly := command.Flags().Bool("scheduler-only", false, "Only hand placement back to the cluster's scheduler, and leave the controller running")
	command.RunE = func(command *cobra.Command, _ []string) error {
		client, custom, err := connectBoth(*kubeconfig)
		if err != nil {
			return err
		}
		if *schedulerOnly {
			err = uninstall.EndPlacement(command.Context(), client, *namespace, *patience, command.OutOrStdout())
		} else {
			err = uninstall.Run(command.Context(), client, custom, adapters(command.Context(), custom), *namespace, *patience, command.OutOrStdout())
		}
		if err != nil {
			return failure{err}
		}
		return nil
	}
	return command
}
