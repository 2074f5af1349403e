package describe

import (
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func ownedPod(kind, owner string, annotations values) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Annotations: annotations}}
	if kind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: kind, Name: owner, Controller: ptr.To(true)}}
	}
	return pod
}

func TestWhoMayWait(t *testing.T) {
	delay := values{maxDelayKey: "6h"}
	for _, row := range []struct {
		name, owner    string
		pod, namespace values
		want           bool
	}{
		{"no terms", "Job", values{"sunward.dev/duration": "1h"}, nil, false},
		{"max delay", "", delay, nil, true},
		{"deadline", "", values{deadlineKey: "2030-01-31T06:00:00+01:00"}, nil, true},
		{"a deadline without a zone", "", values{deadlineKey: "2030-01-31T06:00:00"}, nil, false},
		{"inherited", "Job", nil, delay, true},
		{"opted out", "Job", values{maxDelayKey: "0"}, values{deadlineKey: "2030-01-31T06:00:00Z"}, false},
		{"malformed, with a default", "Job", values{maxDelayKey: "soon"}, delay, false},
		{"another annotation is malformed", "Job", values{maxDelayKey: "6h", "sunward.dev/startup-wh": "-1"}, nil, false},
		{"a ReplicaSet's", "ReplicaSet", nil, delay, false},
		{"a StatefulSet's", "StatefulSet", nil, delay, false},
		{"a DaemonSet's", "DaemonSet", nil, delay, false},
		{"a service that asks for it", "ReplicaSet", delay, nil, true},
	} {
		if got := Pod(ownedPod(row.owner, "x", row.pod), row.namespace).MayWait(); got != row.want {
			t.Errorf("%s: got %t", row.name, got)
		}
	}
}

func TestInputBytes(t *testing.T) {
	const refused = -1
	for value, want := range map[string]float64{
		"1500000": 1.5e6, "2Gi": 2 << 30, "3M": 3e6, "1e9": 1e9, "1e-999999999": 0,
		"1e999999999": refused, "-1": refused, "NaN": refused, "2GB": refused, "": refused,
	} {
		wishes := Wishes{}
		wishes.InputBytes = refused
		if readInputBytes(value, &wishes); wishes.InputBytes != want {
			t.Errorf("%q: got %g, want %g", value, wishes.InputBytes, want)
		}
	}
}

func TestGroups(t *testing.T) {
	labelled := func(labels, annotations values) *v1.Pod {
		pod := ownedPod("", "", annotations)
		pod.Labels = labels
		return pod
	}
	for want, pod := range map[string]*v1.Pod{
		"":                     ownedPod("ReplicaSet", "web-5d4", nil),
		"team/mine":            ownedPod("Job", "once", values{"sunward.dev/group": "mine"}),
		"team/job/once-2024":   ownedPod("Job", "once-2024", nil),
		"team/cronjob/back-up": ownedPod("Job", "back-up-29123456", nil),
		"team/argo/etl[1].load": labelled(values{"workflows.argoproj.io/workflow": "etl-x7k2p"},
			values{"workflows.argoproj.io/node-name": "etl-x7k2p[1].load"}),
		"team/tekton/ci/build": labelled(values{"tekton.dev/pipeline": "ci", "tekton.dev/pipelineTask": "build"}, nil),
	} {
		if got := Pod(pod, nil).Group; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	long := strings.Repeat("x", 300)
	if a, b := scopedGroup("team", long+"a"), scopedGroup("team", long+"b"); a == b || len(a) > 253 {
		t.Errorf("long names became %q and %q", a, b)
	}
}

func TestArrival(t *testing.T) {
	created := time.Unix(1717200000, 0)
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
	for seen, want := range map[time.Duration]time.Duration{
		400 * time.Millisecond: 400 * time.Millisecond, 1500 * time.Millisecond: time.Second, time.Hour: 0,
	} {
		if got := Arrival(pod, created.Add(seen)).Sub(created); got != want {
			t.Errorf("seen after %v: got %v, want %v", seen, got, want)
		}
	}
}

func TestAnEvictedPodDoesNotSucceed(t *testing.T) {
	pod := ownedPod("", "", values{"sunward.dev/succeeds-on-delete": "true"})
	deleted := SucceedsOnDelete(pod)
	pod.Status.Conditions = []v1.PodCondition{{Type: v1.DisruptionTarget, Status: v1.ConditionTrue}}
	if evicted := SucceedsOnDelete(pod); !deleted || evicted {
		t.Errorf("got %t when it is deleted, and %t when it is evicted", deleted, evicted)
	}
}
