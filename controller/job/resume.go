package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/retry"
)

// ResumeAll lets every job that Sunward has taken run to its end, at its own size, and names each. One that its user
// suspended stays so. It needs no controller, and one that runs takes none of them back. It tries all before it fails.
func ResumeAll(ctx context.Context, client dynamic.Interface, adapters []Adapter, out io.Writer) (count int, _ error) {
	var failures []error
	for _, adapter := range adapters {
		resource := client.Resource(adapter.Resource())
		err := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, options)
		}).EachListItem(ctx, metav1.ListOptions{}, func(listed runtime.Object) error {
			object := listed.(*unstructured.Unstructured)
			name := fmt.Sprintf("%s %s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
			if done, err := resume(ctx, resource.Namespace(object.GetNamespace()), adapter, object); err != nil {
				failures = append(failures, fmt.Errorf("resuming %s: %w", name, err))
			} else if done != "" {
				fmt.Fprintf(out, "%s %s.\n", name, done)
				count++
			}
			return nil
		})
		if err != nil && !apierrors.IsNotFound(err) { // A cluster need not have the kind.
			failures = append(failures, fmt.Errorf("listing %s: %w", adapter.Resource().GroupResource(), err))
		}
	}
	return count, errors.Join(failures...)
}

func resume(ctx context.Context, client dynamic.ResourceInterface, adapter Adapter, object *unstructured.Unstructured) (done string, err error) {
	name, backoff := object.GetName(), retry.DefaultRetry
	backoff.Steps = 20 // A job that starts has its status written many times.
	err = retry.RetryOnConflict(backoff, func() (err error) {
		if object == nil {
			if object, err = client.Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
		}
		job, err := adapter.Read(object)
		if object = nil; err != nil || job == nil || job.Ended || job.Foreign {
			done = ""
			return err
		}
		stored, next, _ := stateOf(job, nil)
		if (!hasState(job) || stored.Released != "") && !(job.Gated && job.Suspended) {
			return nil // After a conflict, a running controller has finished what the last try began.
		}
		order := next.release(byCommand).order(job, stored)
		if done = "runs to its end, at its own size"; order.Suspend {
			done = "stays suspended, as its user wants"
		} else if job.Remote != nil && !job.Remote.Assigned {
			done = "is offered to " + strings.Join(order.Nominees, ", ")
		}
		_, err = adapter.Write(ctx, client, job, order)
		return err
	})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	return done, err
}
