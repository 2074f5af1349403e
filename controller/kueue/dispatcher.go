package kueue

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/controller/job"
)

// DispatcherName is for multiKueue.dispatcherName in Kueue's configuration.
const DispatcherName = "sunward.dev/dispatcher"

// Kueue's own names.
const (
	originLabel      = "kueue.x-k8s.io/multikueue-origin"
	admissionManager = "kueue-admission"
)

// remoteOf is nil for a workload that Sunward does not dispatch.
func (a *adapter) remoteOf(w *workload) (*job.Remote, error) {
	s := &w.Status
	if a.fleet == nil || !slices.ContainsFunc(s.AdmissionChecks, func(c check) bool { return c.Name != CheckName }) {
		return nil, nil
	}
	f, err := a.fleet()
	if err != nil {
		return nil, fmt.Errorf("finding MultiKueue's clusters: %w", err)
	}
	workers := f.workersOf(s, w.sets())
	if len(workers) == 0 {
		return nil, nil
	}
	return &job.Remote{Workers: workers, Patience: a.patience, Queued: !s.keepsQuota(), Assigned: s.ClusterName != ""}, nil
}

// nominate writes as Kueue does: a list that another manager owned could not be cleared by Kueue's apply, and no worker
// could then take the job. Such an apply drops whatever it leaves out, so it has the whole status, and fails if that has changed.
func nominate(ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, names []string) (*unstructured.Unstructured, error) {
	s, err := parseStatus(object)
	isNew := func(name string) bool { return !slices.Contains(s.NominatedClusterNames, name) }
	if err != nil || s.ClusterName != "" || !slices.ContainsFunc(names, isNew) {
		return object, err
	}
	fields := maps.Clone(object.Object["status"].(map[string]any)) // It has MultiKueue's check.
	fields["nominatedClusterNames"] = names
	body, err := json.Marshal(map[string]any{
		"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(), "status": fields,
		"metadata": map[string]any{"name": object.GetName(), "resourceVersion": object.GetResourceVersion()},
	})
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, object.GetName(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: admissionManager, Force: ptr.To(true)}, "status")
}
