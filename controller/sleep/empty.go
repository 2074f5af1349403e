package sleep

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/informer"
)

const (
	apiTimeout = 30 * time.Second

	// No such pod exists, and RBAC lets the controller bind no other.
	probePod = "sunward-fence-probe"
	// As in manifests/chart/files/fence.yaml.
	fenceMessage = "Sunward is powering this node off"
)

var (
	errNoFence  = errors.New("the API server would still bind pods to it; is the admission policy sunward-fence installed?")
	errSettling = errors.New("binds may still be in flight")
)

type occupiedError struct{ pod *v1.Pod }

func (e occupiedError) Error() string {
	return fmt.Sprintf("pod %s/%s is on it", e.pod.Namespace, e.pod.Name)
}

// proveEmpty gives nil only if a fenced node has no pod and can get none. The fence refuses new
// binds, those admitted before it end within the drain wait, and the list after that is not cached.
func (m *machine) proveEmpty(ctx context.Context, node *v1.Node, memo *memo) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if m.requireFence {
		if err := m.probeFence(ctx, node); err != nil {
			memo.fencedAt = time.Time{}
			return err
		}
	}
	if memo.fencedAt.IsZero() {
		memo.fencedAt = m.Clock.Now()
	}
	if m.Clock.Since(memo.fencedAt) < m.drainWait {
		return errSettling
	}
	pods, err := m.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx,
		metav1.ListOptions{FieldSelector: "spec.nodeName=" + node.Name + "," + informer.LivePodSelector})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; !describe.IsDaemon(pod) {
			return occupiedError{pod}
		}
	}
	return nil
}

// probeFence tries a bind, as a dry run. Admission comes before the search for the pod.
func (m *machine) probeFence(ctx context.Context, node *v1.Node) error {
	err := m.Client.CoreV1().Pods(m.Namespace).Bind(ctx, &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: probePod},
		Target:     v1.ObjectReference{Kind: "Node", Name: node.Name},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return errNoFence
	case strings.Contains(err.Error(), fenceMessage):
		return nil
	}
	return fmt.Errorf("probing the fence: %w", err)
}
