package sleep

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/pflag"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/power"
	"sunward.dev/sunward/internal/describe"
)

// WakeAll is the command that wakes every node. It needs neither Redis nor the lease: it takes the
// same guarded steps as a running controller, and keeps that from undoing them.
type WakeAll struct {
	machine
	configFile string
	keepFor    time.Duration
}

// AddFlags comes first.
func (w *WakeAll) AddFlags(flags *pflag.FlagSet) {
	w.addFlags(flags, &w.configFile)
	flags.DurationVar(&w.keepFor, "for", time.Hour, "Keep the nodes awake for this long")
}

// Configure checks the flags.
func (w *WakeAll) Configure() error {
	if w.configFile == "" {
		return errors.New("--power-config is missing")
	}
	if w.keepFor <= 0 {
		return errors.New("--for must be above 0")
	}
	return w.configure(w.configFile)
}

// Run returns when every node is awake or has failed, and names those that have.
func (w *WakeAll) Run(ctx context.Context, client kubernetes.Interface) (count int, _ error) {
	w.Env = &loop.Env{Client: client, Clock: clock.RealClock{}}
	list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, w.shutdownTimeout+w.wakeTimeout)
	defer cancel()
	until := w.Clock.Now().Add(w.keepFor)
	failures := make([]error, len(list.Items))
	var running sync.WaitGroup
	for i, node := range list.Items {
		if node.Labels[describe.SleepLabel] == "true" || !isRestored(&node) {
			count++
			running.Go(func() {
				if err := w.wakeOne(ctx, node.Name, until); err != nil {
					failures[i] = fmt.Errorf("node %s is not awake: %w", node.Name, err)
				}
			})
		}
	}
	running.Wait()
	return count, errors.Join(failures...)
}

func isRestored(node *v1.Node) bool {
	_, marked := node.Annotations[addedKey]
	return stateOf(node) == awake && !marked
}

func (w *WakeAll) wakeOne(ctx context.Context, name string, until time.Time) error {
	var memo memo
	problem := errors.New("it did not become ready")
	for began, kept := w.Clock.Now(), false; ; {
		node, err := w.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && !kept {
			node, err = change(ctx, w.Client, node, stamp(describe.AwakeUntilKey, until))
			kept = err == nil
		}
		if apierrors.IsNotFound(err) || err == nil && isRestored(node) {
			return nil
		}
		if err == nil {
			_, err = w.advance(ctx, node, &memo)
		}
		if apierrors.IsForbidden(err) || errors.Is(err, power.ErrNoDriver) {
			return err
		}
		if err != nil && !apierrors.IsConflict(err) && ctx.Err() == nil {
			problem = err
		}
		select {
		case <-ctx.Done():
			return problem
		case <-time.After(w.pollAfter(began)):
		}
	}
}
