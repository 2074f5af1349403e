package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/controller/job"
	"sunward.dev/sunward/controller/kueue"
	"sunward.dev/sunward/controller/loop"
)

// adapters are those of every kind of job that Sunward can take.
func adapters(ctx context.Context, client dynamic.Interface) []job.Adapter {
	return append(job.Builtin(), kueue.Releaser(ctx, client))
}

func newResumeCommand(kubeconfig *string) *cobra.Command {
	var leavesKueue bool
	command := &cobra.Command{
		Use:   "resume",
		Short: "Let every job run to its end, at its own size",
		Long: "Resumes each job that waits or pauses for Sunward, gives each its own size back, and names them. Sunward\n" +
			"changes them no more. A job that its user suspended stays so. One that MultiKueue has yet to place is offered to\n" +
			"every cluster that it may use. It works with or without a running controller.",
		Example: "  sunward-controller resume --kubeconfig ~/.kube/config",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			client, custom, err := connectBoth(*kubeconfig)
			if err != nil {
				return err
			}
			ctx, out := command.Context(), command.OutOrStdout()
			// An account may well have no right to a kind that the cluster lacks.
			present := slices.DeleteFunc(adapters(ctx, custom), func(adapter job.Adapter) bool {
				served, err := job.IsServed(client, adapter.Resource())
				return !served && err == nil
			})
			count, err := job.ResumeAll(ctx, custom, present, out)
			if leavesKueue {
				kueue.AwaitStarts(ctx, custom)
				err = errors.Join(err, kueue.LeaveQueues(ctx, custom, out))
			}
			if err != nil {
				return failure{err}
			}
			fmt.Fprintf(out, "Jobs that Sunward has let go: %d. It keeps none.\n", count)
			if queues, _ := kueue.Queues(ctx, custom); len(queues) > 0 { // It is only advice.
				fmt.Fprintf(out, "New jobs of the ClusterQueues %v still need a controller's answer. If none runs, add --leave-kueue.\n", queues)
			}
			if advice, _ := kueue.DispatcherAdvice(ctx, custom); advice != "" {
				fmt.Fprintf(out, "New jobs of MultiKueue's still need a controller. If none runs, %s.\n", advice)
			}
			return nil
		},
	}
	command.Flags().BoolVar(&leavesKueue, "leave-kueue", false, "Also take Sunward's check out of Kueue's ClusterQueues, so that their new jobs need no controller")
	return command
}

// resumeUnplanned lets go of the jobs that an earlier controller took, and this one does not plan. Most
// controllers that plan none have no right to them, so it asks first.
func resumeUnplanned(ctx context.Context, env *loop.Env, planned *job.Loop) {
	_ = wait.PollUntilContextCancel(ctx, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		custom, err := dynamic.NewForConfig(env.Config)
		left := slices.DeleteFunc(adapters(ctx, custom), func(adapter job.Adapter) bool {
			resource := adapter.Resource()
			if err != nil || planned.Plans(resource) {
				return true
			}
			var review *authorizationv1.SelfSubjectAccessReview
			review, err = env.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
				Spec: authorizationv1.SelfSubjectAccessReviewSpec{
					ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "patch", Group: resource.Group, Resource: resource.Resource},
				},
			}, metav1.CreateOptions{})
			return err != nil || !review.Status.Allowed
		})
		if err == nil {
			_, err = job.ResumeAll(ctx, custom, left, os.Stderr)
		}
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Sunward cannot resume the jobs that it no longer plans")
		}
		return err == nil, nil
	})
}
