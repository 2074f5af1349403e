package kueue

import (
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"sunward.dev/sunward/controller/job"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 300e6, time.UTC)

// Parts of a Workload's status.
const (
	reserved = `{type: QuotaReserved, status: "True", lastTransitionTime: "2030-01-01T11:58:00Z"}`
	admitted = reserved + `, {type: Admitted, status: "True"}`
	stopping = admitted + `, {type: Evicted, status: "True", reason: AdmissionCheck}`
	aside    = `{type: Evicted, status: "True", reason: AdmissionCheck}, {type: Requeued, status: "False"}`
	requeued = `{type: Evicted, status: "True", reason: AdmissionCheck}, {type: Requeued, status: "True", message: Back}`

	isPending = `{name: sunward, state: Pending}`
	isReady   = `{name: sunward, state: Ready}`
	// It has asked for a backoff until 12:00:50.
	isRetry = `{name: sunward, state: Retry, lastTransitionTime: "2030-01-01T11:59:50Z", requeueAfterSeconds: 60}`
	// Its backoff is over.
	wasRetry = `{name: sunward, state: Retry, lastTransitionTime: "2030-01-01T11:50:00Z", requeueAfterSeconds: 60}`
)

func object(t *testing.T, kind, text string) *unstructured.Unstructured {
	t.Helper()
	body, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", api, kind, text))
	made := new(unstructured.Unstructured)
	if must(t, err); made.UnmarshalJSON(body) != nil {
		t.Fatal("no object:", text)
	}
	return made
}

func ofJob(t *testing.T, conditions, checks, more string) *unstructured.Unstructured {
	return object(t, "Workload", `metadata: {namespace: team, name: w, uid: of-workload,
		ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: of-job, controller: true}]},
		spec: {podSets: [{name: main, count: 4, template: {}}]},
		status: {conditions: [`+conditions+`], admissionChecks: [`+checks+`], `+more+`}`)
}

func backoffUntil(clock string) string {
	return `requeueState: {requeueAt: "2030-01-01T` + clock + `Z"}`
}

func newClient(objects ...runtime.Object) *fake.FakeDynamicClient {
	return fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		workloads: "WorkloadList", clusterQueues: "ClusterQueueList", admissionChecks: "AdmissionCheckList",
		multiKueueConfigs: "MultiKueueConfigList", multiKueueClusters: "MultiKueueClusterList",
	}, objects...)
}

func newAdapter(startsIn time.Duration) *adapter {
	return &adapter{clock: clocktesting.NewFakePassiveClock(now), step: time.Minute, until: func(time.Time, float64) time.Duration { return startsIn }}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// carryOut gives the Workload as the order leaves it, and checks that the same order again costs no request.
func carryOut(t *testing.T, a *adapter, given *unstructured.Unstructured, order job.Order) (*unstructured.Unstructured, status) {
	t.Helper()
	client := newClient(given)
	for range 2 {
		client.ClearActions()
		read, err := a.Read(given)
		must(t, err)
		given, err = a.Write(t.Context(), client.Resource(workloads).Namespace("team"), read, order)
		must(t, err)
	}
	if again := client.Actions(); len(again) > 0 {
		t.Error("the same order again costs", again)
	}
	s, err := parseStatus(given)
	must(t, err)
	return given, s
}

func TestTheAnswer(t *testing.T) {
	const runs, later = -1, 5 * time.Hour
	for name, row := range map[string]struct {
		conditions, check, more string
		startsIn                time.Duration
		want                    string
	}{
		"it may run":                            {reserved, isPending, "", runs, "Ready"},
		"it may run, and has no quota yet":      {"", isPending, "", runs, "Ready"},
		"it is let go during a backoff":         {aside, isRetry, backoffUntil("12:00:50"), runs, "Ready"},
		"it waits, and has no quota yet":        {"", isPending, "", later, "Pending"},
		"it waits after all":                    {"", isReady, "", later, "Pending"},
		"it waits, and has quota":               {reserved, isPending, "", later, "Retry"},
		"it has just been evicted":              {stopping, isPending, "", later, "Retry 60"},
		"it has just lost its quota":            {aside, isPending, "", later, "Retry 60"},
		"Kueue was quicker":                     {requeued, isPending, "", later, "Pending"},
		"it has been preempted":                 {admitted + `, {type: Evicted, status: "True", reason: Preempted}`, isPending, "", later, "Pending"},
		"it starts within a step":               {aside, isPending, "", 20500 * time.Millisecond, "Retry 20"},
		"it is about to start":                  {reserved, isPending, "", time.Second, "Pending"},
		"it pauses":                             {admitted, isReady, "", later, "Retry"},
		"it pauses for a moment":                {admitted, isReady, "", 0, "Retry"},
		"Kueue has yet to evict it":             {admitted, wasRetry, "", later, "Retry 60"},
		"its backoff is young":                  {aside, isPending, backoffUntil("12:00:40"), later, "Pending"},
		"its backoff is about to end":           {aside, isPending, backoffUntil("12:00:10"), later, "Retry 60"},
		"its pods take longer than its backoff": {stopping, isPending, backoffUntil("12:00:10"), later, "Retry 60"},
		"its backoff ends with its wait":        {aside, isPending, backoffUntil("12:00:10"), 10 * time.Second, "Pending"},
		"its backoff has ended":                 {requeued, isPending, backoffUntil("11:59:59"), later, "Pending"},
		"Kueue has yet to renew its backoff":    {aside, isRetry, backoffUntil("12:00:05"), later, "Retry 60"},
		"Kueue has renewed its backoff":         {aside, isRetry, backoffUntil("12:00:50"), later, "Pending"},
		"a renewal was left half done":          {requeued, wasRetry, "", later, "Pending"},
	} {
		t.Run(name, func(t *testing.T) {
			const other = `{name: a-provisioner, state: Ready, podSetUpdates: [{name: main, labels: {a: b}}]}, `
			written, s := carryOut(t, newAdapter(row.startsIn), ofJob(t, row.conditions, other+row.check, row.more),
				job.Order{Suspend: row.startsIn != runs, State: "the state", Plan: new(libscore.JobPlan)})
			_, own := s.own()
			if got := strings.TrimSuffix(fmt.Sprint(own.State, " ", own.RequeueAfterSeconds), " 0"); got != row.want {
				t.Errorf("the check is %q, want %q", got, row.want)
			}
			if state := written.GetAnnotations()[describe.JobStateKey]; state != "the state" {
				t.Errorf("the state is %q", state)
			}
			if !strings.Contains(fmt.Sprint(written.Object["status"]), "labels:map[a:b]") {
				t.Error("the other check has changed:", written.Object["status"])
			}
		})
	}
}

func TestARetryCountsFromNow(t *testing.T) {
	_, s := carryOut(t, newAdapter(time.Hour), ofJob(t, aside,
		`{name: sunward, state: Pending, lastTransitionTime: "2030-01-01T09:00:00Z", retryCount: 3}`, ""), job.Order{Suspend: true})
	if _, own := s.own(); own.LastTransitionTime.Unix() != now.Unix() || own.RequeueAfterSeconds != 60 || own.RetryCount != 3 {
		t.Errorf("the check is %+v", own)
	}
}

func TestOnlyAWorkloadThatKueuePutAsideForGoodIsNudged(t *testing.T) {
	for check, want := range map[string]bool{wasRetry: true, isPending: false} {
		_, s := carryOut(t, newAdapter(0), ofJob(t, requeued, check, ""), job.Order{})
		if nudged := s.Conditions[1].Message != "Back"; nudged != want {
			t.Errorf("with %s, its conditions are %+v", check, s.Conditions)
		}
	}
}

func TestWhatAdmittedPodsAreTold(t *testing.T) {
	marked := ofJob(t, reserved, isPending, "")
	must(t, unstructured.SetNestedSlice(marked.Object, []any{map[string]any{"name": "main", "template": map[string]any{
		"metadata": map[string]any{"annotations": map[string]any{describe.AdmittedKey: "south"}},
	}}}, "spec", "podSets"))
	for name, row := range map[string]struct {
		given      *unstructured.Unstructured
		site, want string
	}{
		"planned":             {ofJob(t, reserved, isPending, ""), "north", "[{main map[sunward.dev/admitted:north]}]"},
		"not planned":         {ofJob(t, reserved, isPending, ""), "", "[{main map[sunward.dev/admitted:any]}]"},
		"Ready already":       {ofJob(t, reserved, isReady, ""), "north", "[]"},
		"running already":     {ofJob(t, admitted, isPending, ""), "north", "[]"},
		"a copy of a running": {marked, "north", "[]"},
	} {
		_, s := carryOut(t, newAdapter(0), row.given, job.Order{Site: row.site})
		if _, own := s.own(); own.State != ready || fmt.Sprint(own.PodSetUpdates) != row.want {
			t.Errorf("%s: the check is %+v, want it Ready with %s", name, own, row.want)
		}
	}
}

func TestReading(t *testing.T) {
	edited := func(given *unstructured.Unstructured, value any, path ...string) *unstructured.Unstructured {
		must(t, unstructured.SetNestedField(given.Object, value, path...))
		return given
	}
	withState := func(given *unstructured.Unstructured) *unstructured.Unstructured {
		return edited(given, "{}", "metadata", "annotations", describe.JobStateKey)
	}
	for name, row := range map[string]struct {
		given *unstructured.Unstructured
		want  string
	}{
		"another check's":          {ofJob(t, reserved, `{name: other, state: Pending}`, ""), ""},
		"new":                      {ofJob(t, "", isPending, ""), "of-job 4 suspended"},
		"let go":                   {ofJob(t, "", isReady, ""), "of-job 4"},
		"running before the check": {ofJob(t, admitted, isPending, ""), "of-job 4"},
		"told to pause":            {ofJob(t, admitted, isRetry, ""), "of-job 4 suspended"},
		"preempted":                {ofJob(t, stopping, isPending, ""), "of-job 4 suspended"},
		"in a backoff":             {ofJob(t, aside, isPending, backoffUntil("12:00:50")), "of-job 4 suspended look-at-12:00:20"},
		"past its renewal":         {ofJob(t, aside, isPending, backoffUntil("12:00:10")), "of-job 4 suspended"},
		"without its flavor":       {withState(ofJob(t, aside, "", "")), "of-job 4 suspended"},
		"admitted without Sunward": {withState(ofJob(t, admitted, "", "")), "of-job 4 foreign"},
		"partly done":              {ofJob(t, admitted, isReady, `reclaimablePods: [{name: main, count: 3}]`), "of-job 1"},
		"partly admitted":          {ofJob(t, admitted, isReady, `admission: {podSetAssignments: [{name: main, count: 2}]}`), "of-job 2"},
		"finished":                 {ofJob(t, `{type: Finished, status: "True"}`, isReady, ""), "of-job 4 ended"},
		"deactivated":              {edited(ofJob(t, "", isPending, ""), false, "spec", "active"), "of-job 4 suspended withheld"},
		"of another kind": {edited(ofJob(t, "", isPending, ""), []any{map[string]any{"apiVersion": "ray.io/v1", "kind": "RayJob", "controller": true}},
			"metadata", "ownerReferences"), "of-workload 4 suspended unplannable"},
	} {
		read, err := newAdapter(0).Read(row.given)
		must(t, err)
		var got string
		if read != nil {
			got = fmt.Sprint(read.UID, " ", read.Sets[0].Count)
			for i, is := range []bool{read.Suspended, read.Foreign, read.Withheld, read.Ended, read.Unplannable, !read.LookAt.IsZero()} {
				if is {
					got += " " + []string{"suspended", "foreign", "withheld", "ended", "unplannable", read.LookAt.UTC().Format("look-at-15:04:05")}[i]
				}
			}
		}
		if got != row.want {
			t.Errorf("%s: read as %q, want %q", name, got, row.want)
		}
	}
}

func TestTheCommandFreesEveryUnansweredJob(t *testing.T) {
	var objects []runtime.Object
	for name, check := range map[string]string{"new": isPending, "retried": isRetry, "others": `{name: other, state: Pending}`} {
		each := ofJob(t, reserved, check, "")
		each.SetName(name)
		objects = append(objects, each)
	}
	client, said := newClient(objects...), new(strings.Builder)
	for _, want := range []int{2, 0} {
		if count, err := job.ResumeAll(t.Context(), client, []job.Adapter{Releaser(t.Context(), client)}, said); err != nil || count != want {
			t.Errorf("it frees %d jobs, want %d: %v\n%s", count, want, err, said)
		}
	}
	for name, want := range map[string]string{"new": ready, "retried": ready, "others": pending} {
		freed, err := client.Resource(workloads).Namespace("team").Get(t.Context(), name, metav1.GetOptions{})
		must(t, err)
		if s, _ := parseStatus(freed); s.AdmissionChecks[0].State != want {
			t.Errorf("%s has %+v, want %s", name, s.AdmissionChecks, want)
		}
	}
}

func TestTheCommandNamesAJobWhoseCheckTheControllerAnswersFirst(t *testing.T) {
	client, said := newClient(ofJob(t, reserved, isPending, "")), new(strings.Builder)
	client.PrependReactor("patch", workloads.Resource, func(action clienttesting.Action) (bool, runtime.Object, error) {
		if action.GetSubresource() != "status" {
			return false, nil, nil
		}
		_, _, err := clienttesting.ObjectReaction(client.Tracker())(action)
		must(t, err)
		return true, nil, apierrors.NewConflict(workloads.GroupResource(), "w", nil)
	})
	if count, err := job.ResumeAll(t.Context(), client, []job.Adapter{Releaser(t.Context(), client)}, said); err != nil || count != 1 {
		t.Errorf("it frees %d jobs: %v\n%s", count, err, said)
	}
}

func TestLeavingKeepsAQueuesOtherChecks(t *testing.T) {
	queue := func(name, checks string) runtime.Object {
		return object(t, "ClusterQueue", `metadata: {name: `+name+`}, spec: {admissionChecksStrategy: {admissionChecks: [`+checks+`]}}`)
	}
	client, said := newClient(queue("ours", `{name: sunward}`), queue("both", `{name: sunward}, {name: b, onFlavors: [f]}`), queue("theirs", `{name: b}`)), new(strings.Builder)
	must(t, LeaveQueues(t.Context(), client, said))
	for name, want := range map[string]string{
		"ours":   "map[]",
		"both":   "map[admissionChecksStrategy:map[admissionChecks:[map[name:b onFlavors:[f]]]]]",
		"theirs": "map[admissionChecksStrategy:map[admissionChecks:[map[name:b]]]]",
	} {
		left, err := client.Resource(clusterQueues).Get(t.Context(), name, metav1.GetOptions{})
		must(t, err)
		if got := fmt.Sprint(left.Object["spec"]); got != want || strings.Contains(said.String(), name) == (name == "theirs") {
			t.Errorf("%s has %s, want %s; the command said:\n%s", name, got, want, said)
		}
	}
}

func TestOnlySunwardsOwnCheckIsActivated(t *testing.T) {
	for whose, want := range map[string]bool{controllerName: true, "example.com/other": false} {
		checks := newClient(object(t, "AdmissionCheck", `metadata: {name: sunward}, spec: {controllerName: `+whose+`}`)).Resource(admissionChecks)
		failed := activate(t.Context(), checks)
		check, err := checks.Get(t.Context(), CheckName, metav1.GetOptions{})
		must(t, err)
		if s, _ := parseStatus(check); s.is("Active") != want || (failed == nil) != want {
			t.Errorf("the check of %s has %+v: %v", whose, s.Conditions, failed)
		}
	}
}

func TestOnlyAWorkloadThatKeepsQuotaIsUnanswered(t *testing.T) {
	answered := []*unstructured.Unstructured{
		ofJob(t, "", isPending, ""), ofJob(t, reserved, isReady, ""), ofJob(t, stopping, isPending, ""),
		ofJob(t, admitted, isPending, ""), ofJob(t, reserved, `{name: other, state: Pending}`, ""),
	}
	if got := longestUnanswered(answered, nil, now); got != 0 {
		t.Error("none is unanswered, but the longest is", got)
	}
	if got := longestUnanswered(append(answered, ofJob(t, reserved, isPending, "")), nil, now).Truncate(time.Second); got != 2*time.Minute {
		t.Error("one has had quota for two minutes, but the longest is", got)
	}
}

func TestAJobSetGoesByTheUIDThatItsPodsGive(t *testing.T) {
	read, err := newAdapter(0).Read(object(t, "Workload", `metadata: {namespace: team, name: w,
		ownerReferences: [{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, name: s, uid: of-set, controller: true}]},
		status: {admissionChecks: [`+isPending+`]}`))
	if must(t, err); read.UID != "jobset/team/of-set" {
		t.Error("it goes by", read.UID)
	}
}
