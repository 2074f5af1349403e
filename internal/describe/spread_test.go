package describe

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func TestWhatAPodIsAReplicaOf(t *testing.T) {
	type values = map[string]string
	for _, row := range []struct {
		name, kind     string
		own, namespace values
		packs, deleted bool
		want           string
		problems       int
	}{
		{name: "a ReplicaSet's", kind: "ReplicaSet", want: "uid"},
		{name: "a ReplicationController's", kind: "ReplicationController", want: "uid"},
		{name: "a StatefulSet's", kind: "StatefulSet", want: "uid"},
		{name: "a Job's", kind: "Job"},
		{name: "being deleted", kind: "ReplicaSet", deleted: true},
		{name: "named", kind: "Job", own: values{serviceKey: "web"}, want: "team/web"},
		{name: "a name before the owner", kind: "ReplicaSet", own: values{serviceKey: "web"}, want: "team/web"},
		{name: "a daemon", kind: "DaemonSet", namespace: values{serviceKey: "web"}},
		{name: "opted out", kind: "ReplicaSet", own: values{spreadKey: "false", serviceKey: "web"}},
		{name: "its namespace opted out", kind: "ReplicaSet", namespace: values{spreadKey: "false"}},
		{name: "the cluster opted out", kind: "ReplicaSet", packs: true},
		{name: "its namespace opted in again", kind: "ReplicaSet", packs: true, namespace: values{spreadKey: "true"}, want: "uid"},
		{name: "opted in again", kind: "ReplicaSet", packs: true, own: values{spreadKey: "true"}, want: "uid"},
		{name: "malformed", kind: "ReplicaSet", own: values{spreadKey: "no"}, want: "uid", problems: 1},
	} {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Annotations: row.own,
			OwnerReferences: []metav1.OwnerReference{{Kind: row.kind, UID: "uid", Controller: ptr.To(true)}},
		}}
		if row.deleted {
			pod.DeletionTimestamp = &metav1.Time{}
		}
		defaults := Defaults(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: row.namespace}})
		if row.packs {
			PackByDefault(defaults)
		}
		if got := Pod(pod, defaults); got.Service != row.want || len(got.Problems) != row.problems {
			t.Errorf("%s: got %q and %q", row.name, got.Service, got.Problems)
		}
	}
}
