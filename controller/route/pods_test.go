package route

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"sunward.dev/sunward/controller/loop"
)

type set = map[string]string

func readyPod(namespace, name string, labels set) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels},
		Spec:       v1.PodSpec{NodeName: "n"},
		Status: v1.PodStatus{
			Phase:      v1.PodRunning,
			Conditions: []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}},
		},
	}
}

func envWith(t testing.TB, pods ...*v1.Pod) *loop.Env {
	env := &loop.Env{Informers: informers.NewSharedInformerFactory(fake.NewClientset(), 0)}
	for _, pod := range pods {
		if err := env.Informers.Core().V1().Pods().Informer().GetStore().Add(pod); err != nil {
			t.Fatal(err)
		}
	}
	return env
}

func serviceFor(selector set) *v1.Service {
	return &v1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Spec: v1.ServiceSpec{Selector: selector}}
}

func TestServicesShareOneIndexOfPods(t *testing.T) {
	starting := readyPod("shop", "starting", set{"app": "web"})
	starting.Status.Conditions = nil
	env, index := envWith(t, starting,
		readyPod("shop", "c", set{"app": "web", "track": "stable"}),
		readyPod("shop", "b", set{"app": "web", "track": "canary"}),
		readyPod("shop", "a", set{"app": "api", "track": "canary"}),
		readyPod("bank", "d", set{"app": "web", "track": "canary"}),
	), podIndex{}
	for _, row := range []struct {
		selector set
		want     []string
	}{
		{set{"app": "web", "track": "canary"}, []string{"b"}},
		{set{"app": "web"}, []string{"b", "c"}},
		{set{"track": "canary"}, []string{"a", "b"}},
		{set{"app": "api", "track": "stable"}, nil},
		{set{"app": "web", "tier": ""}, nil},
	} {
		pods, err := index.readyPods(env, serviceFor(row.selector))
		var names []string
		for _, pod := range pods {
			names = append(names, pod.Name)
		}
		if err != nil || !slices.Equal(names, row.want) {
			t.Errorf("%v selects %v, %v", row.selector, names, err)
		}
	}
}

// One pass over Services of ten pods each, which share a namespace and a label.
func BenchmarkFindingPods(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var services []*v1.Service
			var pods []*v1.Pod
			for i := range count {
				labels := set{"app": fmt.Sprint(i), "part-of": "shop"}
				services = append(services, serviceFor(labels))
				for replica := range 10 {
					pods = append(pods, readyPod("shop", fmt.Sprint(i, "-", replica), labels))
				}
			}
			env := envWith(b, pods...)
			for b.Loop() {
				index := podIndex{}
				for _, service := range services {
					if found, _ := index.readyPods(env, service); len(found) != 10 {
						b.Fatalf("found %d pods", len(found))
					}
				}
			}
		})
	}
}
