package live

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"sunward.dev/sunward/controller/route/haproxy"
	"sunward.dev/sunward/tests/live/rig"
)

var routeWatch = flag.Duration("route-watch", 0, "Measure for this long how steady the routing shares are")

// At these terms the service uses one core, and the cleanest replica takes 70% of that.
var oneCoreOfRequests = []string{"route=true", "route-alpha=1", "route-request-cpu=10ms", "route-rate=100", "route-settle=300ms"}

func (w *world) startRouting(args ...string) *rig.Process {
	controller, err := w.StartController(w.ctx, append([]string{"--route-interval=100ms"}, args...)...)
	w.must(err)
	rig.OwnWithRights(w.t, controller.Process)
	return controller.Process
}

// httpRoute sends to each replica's own Service.
type httpRoute struct {
	*world
	client dynamic.ResourceInterface
}

func (w *world) newHTTPRoute(weights ...int) httpRoute {
	routes, err := w.InstallHTTPRoutes(w.ctx)
	w.must(err)
	var refs []any
	for i, site := range routeSites {
		refs = append(refs, map[string]any{"name": site.Name, "port": int64(80), "weight": int64(weights[i])})
	}
	route := httpRoute{w, routes.Namespace(w.namespace)}
	w.await(func() error {
		_, err := route.client.Create(w.ctx, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": map[string]any{"name": "web"},
			"spec": map[string]any{"rules": []any{map[string]any{"backendRefs": refs}}},
		}}, metav1.CreateOptions{})
		return err
	})
	w.t.Cleanup(func() { w.must(route.client.Delete(context.Background(), "web", rig.AtOnce)) })
	return route
}

func (r httpRoute) patch(kind types.PatchType, patch []byte) *unstructured.Unstructured {
	object, err := r.client.Patch(r.ctx, "web", kind, patch, metav1.PatchOptions{})
	r.must(err)
	return object
}

func (r httpRoute) annotate(pairs ...string) {
	r.patch(types.MergePatchType, routeAnnotations(pairs...))
}

func (r httpRoute) get() *unstructured.Unstructured {
	object, err := r.client.Get(r.ctx, "web", metav1.GetOptions{})
	r.must(err)
	return object
}

func lastRule(route *unstructured.Unstructured) map[string]any {
	rules, _, _ := unstructured.NestedSlice(route.Object, "spec", "rules")
	return rules[len(rules)-1].(map[string]any)
}

func (r httpRoute) weights() (weights []int) {
	for _, ref := range lastRule(r.get())["backendRefs"].([]any) {
		weights = append(weights, int(ref.(map[string]any)["weight"].(int64)))
	}
	return weights
}

// The steps build on each other, as starting the servers takes longer than most steps.
func TestRouting(t *testing.T) {
	takesLong(t)
	w := newWorld(t, routeSites)
	w.createReplicas()
	farm, route := w.newWebFarm(), w.newHTTPRoute(3, 2, 1)
	flags := []string{"--route-gateway", "--route-haproxy", farm.proxy.API}
	stopLoad := farm.generateLoad(200)

	route.annotate(oneCoreOfRequests...)
	w.annotateService("web", "route=true", "route-alpha=1", "route-request-cpu=1h", "route-settle=500ms")
	controller := w.startRouting(append(flags, "--dry-run")...)
	w.must(controller.AwaitLog(w.ctx, "would give clean:80 70%, middle:80 30%, dirty:80 0%"))
	w.must(controller.AwaitLog(w.ctx, "would give clean 33%, slot1 33%, slot2 33%"))
	controller.Kill()
	if !exactly(configuredWeights...)(farm.weights()) || !exactly(3, 2, 1)(route.weights()) {
		t.Fatalf("after a dry run the weights are %v and %v", farm.weights(), route.weights())
	}

	controller = w.startRouting(flags...)
	farm.expectSettling()
	w.annotateService("web", oneCoreOfRequests...)
	awaitBoth := func(what string, shares ...float64) {
		t.Helper()
		w.awaitWeights(what+", in HAProxy", farm.weights, near(shares...))
		w.awaitWeights(what+", on the route", route.weights, func(weights []int) bool {
			return near(shares...)(weights) && slices.Max(weights) <= 999 // The most that AWS takes.
		})
	}
	awaitBoth("with a stated rate", 0.7, 0.3, 0)
	route.expectEditsToSurvive()

	w.setReady("clean", v1.ConditionFalse)
	isOut := func(weights []int) bool { return weights[0] == 0 }
	w.awaitWeights("with no ready pod, in HAProxy", farm.weights, isOut)
	w.awaitWeights("with no ready pod, on the route", route.weights, isOut)
	w.setReady("clean", v1.ConditionTrue)
	awaitBoth("with the pod back", 0.7, 0.3, 0)

	// The user's edits, here and above, are now the own weights.
	awaitOwn := func(what string) {
		t.Helper()
		w.awaitWeights(what+", in HAProxy", farm.weights, exactly(10, 20, 200))
		w.awaitWeights(what+", on the route", route.weights, exactly(3, 2, 9999))
	}
	stopLoad()
	farm.editWeight("slot2", 200)
	farm.expectTrafficToFollow()
	stopLoad = farm.generateLoad(200)

	w.annotateService("web", "route=false")
	route.annotate("route=false")
	awaitOwn("after opting out")
	w.annotateService("web", "route=true")
	route.annotate("route=true")
	awaitBoth("after opting in again", 0.7, 0.3, 0)

	controller.Kill()
	w.annotateService("web", "route-alpha=1; disable frontend requests")
	route.annotate("route-alpha=high")
	controller = w.startRouting(append(flags, "--stale-after=2s")...)
	awaitOwn("after a crash, and with a bad annotation")
	w.must(controller.AwaitLog(w.ctx, "is not a number from 0 to 1"))
	w.annotateService("web", "route-alpha=1")
	route.annotate("route-alpha=1")
	awaitBoth("after the restart", 0.7, 0.3, 0)

	w.serve.Kill()
	awaitOwn("with stale data")
	controller.Stop()
	w.startServe()
	controller = w.startRouting(flags...)
	awaitBoth("with fresh data", 0.7, 0.3, 0)
	w.awaitWeights("once they have settled", farm.weights, exactly(256, 107, 2))

	stopLoad()
	farm.proxy.Kill()
	farm.client.CloseIdleConnections()
	farm.startProxy()
	stopLoad = farm.generateLoad(200)
	awaitBoth("after HAProxy's restart", 0.7, 0.3, 0)
	farm.expectSlowBackendToLose()

	if status := controller.Stop(); status != 0 {
		t.Errorf("the controller exited with %d", status)
	}
	if !exactly(configuredWeights...)(farm.weights()) || !exactly(3, 2, 9999)(route.weights()) {
		t.Errorf("after shutdown the weights are %v and %v", farm.weights(), route.weights())
	}
	journal, err := w.Client.CoreV1().ConfigMaps(rig.Namespace).Get(w.ctx, "sunward-routes", metav1.GetOptions{})
	w.must(err)
	if record := route.get().GetAnnotations()["sunward.dev/own-weights"]; record != "" || len(journal.Data) > 0 {
		t.Errorf("records are left: %s %v", record, journal.Data)
	}
	if weights := farm.weightsOf("strangers"); !slices.Equal(weights, configuredWeights) {
		t.Errorf("a backend that did not opt in has the weights %v", weights)
	}
	stopLoad()
	t.Logf("%d of %d requests failed", farm.failed.Load(), farm.sent.Load())
	if farm.failed.Load() > 0 {
		t.Fail()
	}
}

// HAProxy's own word for each algorithm decides whether a backend is weighted.
func TestRoutingKnowsHAProxysAlgorithms(t *testing.T) {
	w := newEmptyWorld(t, nil)
	follows := map[string]bool{"roundrobin": true, "leastconn": true, "random": true, "static-rr": false, "source": false, "first": false}
	configuration := "  default_backend random"
	for algorithm := range follows {
		configuration += fmt.Sprintf("\nbackend %s\n  balance %[1]s\n  server s 127.0.0.1:1", algorithm)
	}
	proxy, err := rig.NewHAProxy()
	w.must(err)
	if err = w.StartHAProxy(w.ctx, proxy, configuration); errors.Is(err, rig.ErrNoHAProxy) {
		t.Skip(err)
	}
	w.must(err)
	t.Cleanup(proxy.Process.Kill)
	client, err := haproxy.New(proxy.API)
	w.must(err)
	backends, err := client.Backends(w.ctx)
	if err != nil || len(backends) != len(follows) {
		t.Fatal(backends, err)
	}
	for _, backend := range backends {
		if backend.FollowsWeights() != follows[backend.Name] {
			t.Errorf("%s is reported as %s, and taken wrongly", backend.Name, backend.Algorithm)
		}
	}
}

// expectSettling goes by the rate that HAProxy counts, which a busy machine may make low or uneven.
func (f *webFarm) expectSettling() {
	f.awaitWeights("with more requests than cores", f.weights, exactly(256, 256, 256))

	f.annotateService("web", "route-request-cpu=0.05ms")
	seen := f.awaitWeights("with few requests", f.weights, func(weights []int) bool { return weights[2] <= 2 })
	for i := 1; i < len(seen); i++ {
		if seen[i][0] < seen[i-1][0] || seen[i][1] > seen[i-1][1] || seen[i][2] > seen[i-1][2] {
			f.t.Errorf("the weights swung: %v", seen)
		}
	}
	f.t.Logf("the weights settled by %v", seen)
}

// editWeight tries until the controller has seen the edit: HAProxy has no conditional write, so one
// between the controller's read and its write is lost.
func (f *webFarm) editWeight(server string, weight int) {
	f.await(func() error {
		_, err := f.proxy.Ask(fmt.Sprintf("set weight %s/%s %d", f.backend, server, weight))
		f.must(err)
		f.awaitWeights("after an edit", f.weights, near(0.7, 0.3, 0))
		journal, err := f.Client.CoreV1().ConfigMaps(rig.Namespace).Get(f.ctx, "sunward-routes", metav1.GetOptions{})
		if err == nil && !strings.Contains(journal.Data["haproxy.json"], fmt.Sprintf(`%q:{"own":%d`, server, weight)) {
			err = fmt.Errorf("the edit is not in %v", journal.Data)
		}
		return err
	})
}

func (f *webFarm) expectTrafficToFollow() {
	weights := []int{256, 107, 2} // 70%, the rest, and a trickle.
	f.awaitWeights("once settled", f.weights, exactly(weights...))
	answers := make([]int, 1500)
	var senders sync.WaitGroup
	for part := range slices.Chunk(answers, len(answers)/4) {
		senders.Go(func() {
			for i := range part {
				part[i] = f.request()
			}
		})
	}
	senders.Wait()
	served := make([]int, len(f.servers))
	for _, server := range answers {
		served[max(server, 0)]++ // Failures are counted elsewhere.
	}
	f.t.Logf("at weights of %v the servers got %v requests", weights, served)
	for i, want := range sharesOf(weights) {
		if got := sharesOf(served)[i]; math.Abs(got-want) > max(0.05*want, 0.01) {
			f.t.Errorf("server %d got %.3f of the requests, and not %.3f", i, got, want)
		}
	}
}

func (f *webFarm) expectSlowBackendToLose() {
	f.annotateService("web", "route-latency-limit=60ms")
	f.servers[0].delay.Store(int64(time.Second))
	start := time.Now()
	seen := f.awaitWeights("with a slow backend", f.weights, func(weights []int) bool { return sharesOf(weights)[0] < 0.1 })
	f.t.Logf("the slow backend's share fell from %.2f to %.2f in %.1f s",
		sharesOf(seen[0])[0], sharesOf(seen[len(seen)-1])[0], time.Since(start).Seconds())
	f.servers[0].delay.Store(0)
}

// expectEditsToSurvive edits the rules, which are written as one, while the controller keeps
// changing them too. Each edit first tests that the one before is still there.
func (r httpRoute) expectEditsToSurvive() {
	const rule = "/spec/rules/0"
	r.patch(types.JSONPatchType, []byte(`[{"op": "add", "path": "`+rule+`/matches/0/path/value", "value": "/0"}]`))
	edits, writes, before := 0, 0, r.weights()
	for deadline := time.Now().Add(rig.Patience); writes < 8; edits++ {
		if time.Now().After(deadline) {
			r.t.Fatalf("the controller wrote only %d times during %d edits", writes, edits)
		}
		r.patch(types.JSONPatchType, fmt.Appendf(nil, `[
			{"op": "test", "path": "%s/matches/0/path/value", "value": "/%d"},
			{"op": "replace", "path": "%[1]s/matches/0/path/value", "value": "/%[3]d"},
			{"op": "replace", "path": "/metadata/annotations/sunward.dev~1route-rate", "value": "%d"}]`,
			rule, edits, edits+1, 20+writes%2*180))
		if now := r.weights(); !slices.Equal(now, before) {
			writes, before = writes+1, now
		}
		time.Sleep(time.Duration(edits%8) * 5 * time.Millisecond) // To meet the controller at every point of its pass.
	}
	r.t.Logf("%d edits survived %d writes of the controller", edits, writes)

	r.annotate("route-rate=100")
	r.patch(types.JSONPatchType, []byte(`[
		{"op": "replace", "path": "`+rule+`/backendRefs/2/weight", "value": 9999},
		{"op": "add", "path": "`+rule+`", "value": {"name": "new", "backendRefs": [{"name": "clean", "port": 80}]}}]`))
	r.awaitWeights("after an edit of a weight", r.weights, near(0.7, 0.3, 0))
}

// TestRoutingShares measures, with real queues at the backends and nothing stated but the terms.
func TestRoutingShares(t *testing.T) {
	if *routeWatch == 0 {
		t.Skip("a measurement: give -route-watch=60s")
	}
	w := newWorld(t, routeSites)
	w.createReplicas()
	farm := w.newWebFarm()
	for _, server := range farm.servers {
		server.delay.Store(int64(10 * time.Millisecond))
		server.work.Store(int64(4 * time.Millisecond))
	}
	w.annotateService("web", "route=true", "route-request-cpu=5ms", "route-settle=5s")
	controller := w.startRouting("--route-interval=500ms", "--route-haproxy", farm.proxy.API)
	stop := farm.generateLoad(200)

	var history [][]float64
	for range int(routeWatch.Seconds()) {
		time.Sleep(time.Second)
		history = append(history, sharesOf(farm.weights()))
	}
	stop()
	controller.Stop()
	for i, site := range routeSites {
		var shares []float64
		for _, each := range history {
			shares = append(shares, each[i])
		}
		late := shares[len(shares)/2:]
		t.Logf("%s: %.3f to %.3f in the second half; by the second: %.2f", site.Name, slices.Min(late), slices.Max(late), shares)
	}
	t.Logf("%d of %d requests failed", farm.failed.Load(), farm.sent.Load())
}
