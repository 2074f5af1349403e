// Package testbed gives the unit tests a real Redis, and informers that need no API server.
package testbed

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	cachetesting "k8s.io/client-go/tools/cache/testing"
)

// Await polls until the condition holds.
func Await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// Redis is a server that lasts as long as the test.
type Redis struct {
	Address string
	t       *testing.T
}

// StartRedis publishes one node type, which draws 100 W and 10 W for each of its 16 cores.
func StartRedis(t *testing.T) *Redis {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Redis{listener.Addr().String(), t}
	listener.Close()
	host, port, _ := net.SplitHostPort(r.Address)
	server := exec.CommandContext(t.Context(), "redis-server", "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	Await(t, "Redis", func() bool { return r.command("PING").Run() == nil })
	r.Do("HSET", "sunward:v1:node_types", "server", `{"watts": [100, 260]}`)
	return r
}

func (r *Redis) command(words ...string) *exec.Cmd {
	return exec.Command("redis-cli", append([]string{"-e", "-u", "redis://" + r.Address}, words...)...)
}

// Do gives the reply to a command, with a line for each element.
func (r *Redis) Do(words ...string) string {
	r.t.Helper()
	reply, err := r.command(words...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v: %s", words, err, reply)
	}
	return strings.TrimSpace(string(reply))
}

// SetSite publishes a site that has only a grid connection.
func (r *Redis) SetSite(name string, carbonGPerKWh float64, updated time.Time) {
	r.Do("HSET", "sunward:v1:sites", name,
		fmt.Sprintf(`{"updated_wall_s": %d, "carbon_g_per_kwh": %g}`, updated.Unix(), carbonGPerKWh))
}

// Informers is a factory whose objects come from the sources.
type Informers struct {
	informers.SharedInformerFactory
	Namespaces, Nodes, Pods *cachetesting.FakeControllerSource
}

// NewInformers does not start them.
func NewInformers() Informers {
	factory := informers.NewSharedInformerFactory(nil, 0)
	source := func(kind runtime.Object) *cachetesting.FakeControllerSource {
		source := cachetesting.NewFakeControllerSource()
		factory.InformerFor(kind, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
			return cache.NewSharedIndexInformer(source, kind, 0, cache.Indexers{})
		})
		return source
	}
	return Informers{factory, source(&v1.Namespace{}), source(&v1.Node{}), source(&v1.Pod{})}
}

// Node makes a node of the one type.
func Node(name, site string) *v1.Node {
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   name,
			Labels: map[string]string{"sunward.dev/site": site, "sunward.dev/node-type": "server"},
		},
		Status: v1.NodeStatus{Allocatable: v1.ResourceList{
			v1.ResourceCPU: resource.MustParse("16"), v1.ResourceMemory: resource.MustParse("64Gi"),
		}},
	}
}

// Pod makes the pod team/work, which is bound unless node is empty.
func Pod(uid, node string, cpu int64) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "work", UID: types.UID(uid)},
		Spec: v1.PodSpec{NodeName: node, Containers: []v1.Container{{Resources: v1.ResourceRequirements{
			Requests: v1.ResourceList{v1.ResourceCPU: *resource.NewQuantity(cpu, resource.DecimalSI)},
		}}}},
	}
}
