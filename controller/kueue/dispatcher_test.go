package kueue

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"sunward.dev/sunward/controller/job"
	"sunward.dev/sunward/internal/describe"
)

const (
	isMulti = `{name: multi, state: Pending}`
	ours    = "multiKueue: {dispatcherName: " + DispatcherName + "}"
)

// newManager has the workers a, which is active and at the site north, b, which is not active, and c, which is missing.
// The fake cannot apply, so each apply is taken to replace the status, as one by its only manager would.
func newManager(t *testing.T, objects ...runtime.Object) *fake.FakeDynamicClient {
	client := newClient(append(objects,
		object(t, "AdmissionCheck", `metadata: {name: multi}, spec: {controllerName: kueue.x-k8s.io/multikueue, parameters: {name: all}}`),
		object(t, "AdmissionCheck", `metadata: {name: other}, spec: {controllerName: example.com/other, parameters: {name: all}}`),
		object(t, "MultiKueueConfig", `metadata: {name: all}, spec: {clusters: [a, b, c]}`),
		object(t, "MultiKueueCluster", `metadata: {name: a, labels: {topology.kubernetes.io/region: north}}, status: {conditions: [{type: Active, status: "True"}]}`),
		object(t, "MultiKueueCluster", `metadata: {name: b}, status: {conditions: [{type: Active, status: "False"}]}`),
	)...)
	client.PrependReactor("patch", "workloads", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch := action.(clienttesting.PatchActionImpl)
		if patch.PatchType != types.ApplyPatchType {
			return false, nil, nil
		}
		var applied struct{ Status map[string]any }
		must(t, json.Unmarshal(patch.Patch, &applied))
		stored, err := client.Tracker().Get(workloads, patch.Namespace, patch.Name)
		must(t, err)
		stored.(*unstructured.Unstructured).Object["status"] = applied.Status
		return true, stored, client.Tracker().Update(workloads, stored, patch.Namespace)
	})
	return client
}

func configIn(namespace, text string) runtime.Object {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": namespace, "name": configMapName},
		"data": map[string]any{configKey: text},
	}}
}

// kueueWith is a Kueue that runs in kueue-system with that configuration.
func kueueWith(text string) []runtime.Object {
	return []runtime.Object{configIn("kueue-system", text), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": validatingWebhooks.GroupVersion().String(), "kind": "ValidatingWebhookConfiguration",
		"metadata": map[string]any{"name": webhooksName},
		"webhooks": []any{map[string]any{"clientConfig": map[string]any{"service": map[string]any{"namespace": "kueue-system"}}}},
	}}}
}

func TestAWorkloadsWorkers(t *testing.T) {
	const all = "[{a {north true false}} {b {b false false}} {c {c false false}}]"
	for _, row := range []struct{ conditions, checks, more, selector, want string }{
		{reserved, isPending, "", "", "<nil>"},
		{reserved, isPending + `, {name: other, state: Pending}`, "", "", "<nil>"},
		{reserved, isMulti, "", "", all + " queued false, assigned false"},
		{"", isMulti, "", "", all + " queued true, assigned false"},
		{admitted, isMulti, "clusterName: a", "", all + " queued false, assigned true"},
		{reserved, isMulti, "nominatedClusterNames: [b]", "b", "[{b {b false true}}] queued false, assigned false"},
		{reserved, isMulti, "", "north", "[{a {north true false}}] queued false, assigned false"},
		{reserved, isMulti, "", "nowhere", all + " queued false, assigned false"},
	} {
		given := ofJob(t, row.conditions, row.checks, row.more)
		if row.selector != "" {
			given.Object["spec"].(map[string]any)["podSets"].([]any)[0].(map[string]any)["template"] = map[string]any{
				"spec": map[string]any{"nodeSelector": map[string]any{describe.SiteLabel: row.selector}},
			}
		}
		read, err := Releaser(t.Context(), newManager(t)).Read(given)
		must(t, err)
		got := "<nil>"
		if r := read.Remote; r != nil {
			got = fmt.Sprintf("%v queued %v, assigned %v", r.Workers, r.Queued, r.Assigned)
		}
		if got != row.want || read.Foreign {
			t.Errorf("%+v gives %s", row, got)
		}
	}
}

func TestTheCommandOffersAJobToAllWorkers(t *testing.T) {
	for name, row := range map[string]struct {
		conditions, checks, more string
		config                   []runtime.Object
		want                     string
	}{
		"new":                         {reserved, isMulti, "", kueueWith(ours), "[a b c]"},
		"with no quota yet":           {"", isMulti, "", nil, "[a b c]"},
		"offered to one":              {reserved, isMulti, "nominatedClusterNames: [b]", nil, "[a b c]"},
		"put aside":                   {aside, isRetry + ", " + isMulti, "", nil, "[a b c]"},
		"running":                     {admitted, isMulti, "clusterName: a", nil, "[]"},
		"left to Kueue's own":         {reserved, isMulti, "", kueueWith("kind: Configuration"), "[]"},
		"beside a tenant's ConfigMap": {reserved, isMulti, "", []runtime.Object{configIn("team", "kind: Configuration")}, "[a b c]"},
	} {
		t.Run(name, func(t *testing.T) {
			given := ofJob(t, row.conditions, row.checks, row.more)
			before, _ := parseStatus(given)
			client, said := newManager(t, append(row.config, given)...), new(strings.Builder)
			for range 2 {
				said.Reset()
				_, err := job.ResumeAll(t.Context(), client, []job.Adapter{Releaser(t.Context(), client)}, said)
				must(t, err)
			}
			stored, err := client.Tracker().Get(workloads, "team", "w")
			must(t, err)
			s, _ := parseStatus(stored.(*unstructured.Unstructured))
			if _, own := s.own(); fmt.Sprint(s.NominatedClusterNames) != row.want || own != nil && (own.State != ready || own.PodSetUpdates != nil) {
				t.Errorf("it is left with %+v", s)
			}
			if len(s.Conditions) != len(before.Conditions) || len(s.AdmissionChecks) != len(before.AdmissionChecks) || said.Len() > 0 {
				t.Errorf("it has lost some of its status, or is freed twice: %+v\n%s", s, said)
			}
		})
	}
}

func TestAJobIsFreedWithoutTheRightToListWorkers(t *testing.T) {
	client := newManager(t)
	client.PrependReactor("list", multiKueueConfigs.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(multiKueueConfigs.GroupResource(), "", nil)
	})
	read, err := Releaser(t.Context(), client).Read(ofJob(t, reserved, isPending+`, {name: other, state: Pending}`, ""))
	if err != nil || read.Foreign || read.Remote != nil {
		t.Errorf("it is read as %+v: %v", read, err)
	}
}

func TestOnlyAKueueThatNamesSunwardDependsOnIt(t *testing.T) {
	for config, want := range map[string]bool{
		"multiKueue:\n  dispatcherName: " + DispatcherName:     true,
		"# multiKueue:\n#   dispatcherName: " + DispatcherName: false,
		"multiKueue: {dispatcherName: example.com/other}":      false,
		"[": false,
	} {
		advice, err := DispatcherAdvice(t.Context(), newClient(kueueWith(config)...))
		if must(t, err); strings.Contains(advice, "kueue-system/"+configMapName) != want {
			t.Errorf("%q gives the advice %q", config, advice)
		}
	}
}

func TestOnlyTheConfigMapBesideKueuesManagerCounts(t *testing.T) {
	for name, row := range map[string]struct {
		objects []runtime.Object
		want    dispatcherSetting
	}{
		"no Kueue":                  {[]runtime.Object{configIn("team", ours)}, dispatcherSetting{}},
		"its ConfigMap is renamed":  {append(kueueWith(ours)[1:], configIn("team", ours)), dispatcherSetting{}},
		"it has its own dispatcher": {append(kueueWith("{}"), configIn("team", ours)), dispatcherSetting{"kueue-system/" + configMapName, ""}},
		"it names Sunward":          {append(kueueWith(ours), configIn("a-team", ours)), dispatcherSetting{"kueue-system/" + configMapName, DispatcherName}},
	} {
		if got, err := readDispatcher(t.Context(), newClient(row.objects...)); err != nil || got != row.want {
			t.Errorf("%s: got %+v, want %+v: %v", name, got, row.want, err)
		}
	}
}

func TestAWorkloadThatNoWorkerIsOfferedIsUnanswered(t *testing.T) {
	f, err := listFleet(t.Context(), newManager(t))
	must(t, err)
	waiting := ofJob(t, reserved, isMulti, "")
	waiting.SetAnnotations(map[string]string{describe.JobStateKey: `{"uid": "of-workload", "scale": 0}`})
	answered := []*unstructured.Unstructured{
		waiting, ofJob(t, "", isMulti, ""), ofJob(t, reserved, isMulti, "nominatedClusterNames: [a]"),
		ofJob(t, admitted, isMulti, "clusterName: a"), ofJob(t, reserved, `{name: other, state: Pending}`, ""),
	}
	if got := longestUnanswered(answered, f, now); got != 0 {
		t.Error("all are answered, but the longest wait is", got)
	}
	if got := longestUnanswered(append(answered, ofJob(t, reserved, isMulti, "")), f, now).Truncate(time.Second); got != 2*time.Minute {
		t.Error("the longest wait is", got)
	}
}

func TestAWorkloadFromAManagerDoesNotWaitAgain(t *testing.T) {
	sent := ofJob(t, reserved, isPending, "")
	sent.SetLabels(map[string]string{originLabel: "multikueue"})
	if read, err := newAdapter(0).Read(sent); err != nil || !read.Unplannable {
		t.Errorf("it is read as %+v: %v", read, err)
	}
}
