package describe

import (
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"sunward.dev/sunward/internal/libscore"
)

func podFromYAML(t *testing.T, text string) *v1.Pod {
	pod := new(v1.Pod)
	if err := yaml.Unmarshal([]byte("{"+text+"}"), pod); err != nil {
		t.Fatal(err)
	}
	pod.Namespace = "team"
	return pod
}

func TestFreedom(t *testing.T) {
	all := values{maxDelayKey: "1d", pausableKey: "true", resumeTimeKey: "10m", maxScaleKey: "2", scaleEfficiencyKey: "0.8"}
	want := libscore.Freedom{Pausable: true, ResumeS: 600, MaxScale: 2, ScaleEfficiency: 0.8}
	inherited := values{}
	if problem := AddHoldTerms(inherited, all); problem != "" {
		t.Error(problem)
	}
	job := func(annotations values) *v1.Pod {
		pod := ownedPod("Job", "train", annotations)
		pod.OwnerReferences[0].UID = "u"
		return pod
	}
	for _, got := range []Wishes{Pod(job(all), nil), Pod(job(nil), inherited)} {
		if got.Freedom != want || !got.Interruptible || !got.MayWait() {
			t.Errorf("got %+v", got)
		}
	}
	if got := Pod(job(values{pausableKey: "true"}), nil); got.Interruptible {
		t.Error("a job with no time to lose may be interrupted")
	}
	for _, row := range [][2]string{
		{pausableKey, "yes"}, {resumeTimeKey, "-1m"}, {resumeTimeKey, "25h"}, {maxScaleKey, "0"}, {maxScaleKey, "1.5"},
		{maxScaleKey, "17"}, {scaleEfficiencyKey, "80%"}, {scaleEfficiencyKey, "1.1"}, {scaleEfficiencyKey, "NaN"},
	} {
		malformed := values{row[0]: row[1]}
		got := Pod(job(malformed), all)
		if got.MayWait() || got.Interruptible || got.Freedom != libscore.NoFreedom ||
			!strings.Contains(strings.Join(got.Problems, ""), row[0]) || !strings.Contains(AddHoldTerms(values{}, malformed), row[0]) {
			t.Errorf("%v: got %+v", row, got)
		}
	}
}

func TestJobOf(t *testing.T) {
	const ofJob = "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, uid: job-uid, controller: true}]"
	// Kubernetes 1.35 reads the second field.
	const inGroup = "spec: {schedulingGroup: {podGroupName: ranks}, workloadRef: {name: ranks}}"
	for text, want := range map[string]string{
		``:                                      "",
		`metadata: {` + ofJob + `}`:             "job-uid",
		`metadata: {` + ofJob + `}, ` + inGroup: "job-uid",
		inGroup:                                 "podgroup/team/ranks",
		`metadata: {labels: {jobset.sigs.k8s.io/jobset-name: set, jobset.sigs.k8s.io/jobset-uid: set-uid}, ` + ofJob + `}`: "jobset/team/set-uid",
		`metadata: {labels: {jobset.sigs.k8s.io/jobset-name: set}, ` + ofJob + `}`:                                         "jobset/team/set",
		`metadata: {ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, uid: other, controller: true}]}`:  "",
	} {
		if got := JobOf(podFromYAML(t, text)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestJobSite(t *testing.T) {
	for state, want := range map[string]string{
		`{"site": "home", "other": 1}`: "home", `{}`: "", `{"site": 7}`: "", `broken`: "", `{"site": "` + strings.Repeat("x", 300) + `"}`: "",
	} {
		if got := JobSite(values{JobStateKey: state}); got != want {
			t.Errorf("%.40s: got %q", state, got)
		}
	}
}

func TestPool(t *testing.T) {
	terms := func(rules ...string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{" +
			strings.Join(rules, "}]}, {matchExpressions: [{") + "}]}]}}}"
	}
	const atA, atB = "key: sunward.dev/site, operator: In, values: [a]", "key: sunward.dev/site, operator: In, values: [b]"
	const anyPool = "key: karpenter.sh/nodepool, operator: Exists"
	for _, row := range []struct {
		spec, site  string
		selectsPool bool
	}{
		{"", "", false},
		{"nodeSelector: {sunward.dev/site: a, topology.kubernetes.io/zone: z}", "a", false},
		{"nodeSelector: {topology.kubernetes.io/zone: z, eks.amazonaws.com/nodegroup: gpu}", "z", true},
		{"nodeSelector: {cloud.google.com/gke-nodepool: gpu}", "", true},
		{"nodeSelector: {kubernetes.azure.com/agentpool: gpu}", "", true},
		{`nodeSelector: {sunward.dev/autoscaled: "true"}`, "", true},
		{`nodeSelector: {sunward.dev/autoscaled: "false"}`, "", false},
		{terms(atA, atA), "a", false},
		{terms(atA, atB), "", false},
		{terms(atA, anyPool), "", false},
		{terms(anyPool), "", true},
		{terms("key: karpenter.sh/nodepool, operator: NotIn, values: [gpu]"), "", false},
	} {
		spec := &podFromYAML(t, "spec: {"+row.spec+"}").Spec
		_, site := SiteRule(spec)
		if selectsPool := SelectsPool(spec); site != row.site || selectsPool != row.selectsPool {
			t.Errorf("%s: got %q and %t", row.spec, site, selectsPool)
		}
	}
}
