package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"sunward.dev/sunward/tests/live/rig"
)

// Lines of the scheduler's log.
const (
	logLeads     = "Sunward leads"
	logConnected = "Sunward is connected to Redis"
	logNoRedis   = "Sunward has trouble with Redis"
	logNoScores  = "Sunward gives no scores"
)

var twoSites = []rig.Site{{Name: "clean", Nodes: 2, CarbonGPerKWh: 50}, {Name: "dirty", Nodes: 2, CarbonGPerKWh: 500}}

// counts holds a number for each site. A site left out has 0.
type counts = map[string]int

// world is one test's namespace, nodes and servers. Its methods fail the test on any error.
type world struct {
	*rig.Rig
	t            *testing.T
	ctx          context.Context
	namespace    string
	pods         typedv1.PodInterface
	sites        []rig.Site
	scenario     rig.Scenario
	redis, serve *rig.Process
}

// newWorld creates the sites' nodes, and starts Redis and serve but no scheduler.
func newWorld(t *testing.T, sites []rig.Site, edits ...func(*rig.Scenario)) *world {
	w := newEmptyWorld(t, sites)
	w.must(rig.Create(w.ctx, w.Client.CoreV1().Nodes().Create, rig.Nodes(sites)...))
	w.startServers(edits...)
	return w
}

// newEmptyWorld has only a namespace.
func newEmptyWorld(t *testing.T, sites []rig.Site) *world {
	if shared == nil {
		t.Skip(rig.ErrNoPrograms)
	}
	w := &world{Rig: shared, t: t, ctx: t.Context(), sites: sites}
	core := w.Client.CoreV1()
	namespace, err := core.Namespaces().Create(w.ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	w.must(err)
	w.namespace, w.pods = namespace.Name, core.Pods(namespace.Name)
	t.Cleanup(func() {
		ctx, all := context.Background(), metav1.ListOptions{}
		w.must(errors.Join(
			w.Client.AppsV1().Deployments(w.namespace).DeleteCollection(ctx, rig.AtOnce, all),
			w.Client.AppsV1().ReplicaSets(w.namespace).DeleteCollection(ctx, rig.AtOnce, all),
			w.DeletePods(ctx, w.namespace),
			core.Nodes().DeleteCollection(ctx, rig.AtOnce, all),
			w.DropLease(ctx),
		))
	})
	return w
}

func (w *world) startServers(edits ...func(*rig.Scenario)) {
	var err error
	w.scenario, err = w.WriteScenario(w.sites)
	w.must(err)
	for _, edit := range edits {
		edit(&w.scenario)
	}
	w.startRedis()
	w.startServe()
}

func (w *world) must(err error)           { w.t.Helper(); rig.Must(w.t, err) }
func (w *world) await(check func() error) { w.t.Helper(); rig.MustAwait(w.ctx, w.t, check) }

func (w *world) own(p *rig.Process, err error) *rig.Process {
	w.t.Helper()
	return rig.Own(w.t, p, err)
}

func (w *world) startRedis() { w.redis = w.own(w.StartRedis(w.ctx)) }
func (w *world) startServe() { w.serve = w.own(w.StartServe(w.ctx, w.scenario)) }

// launchScheduler does not wait for it. Whatever the test does, its RBAC must be enough.
func (w *world) launchScheduler(edits ...func(rig.Config)) *rig.Scheduler {
	config, err := w.SchedulerConfig(w.ctx)
	w.must(err)
	for _, edit := range edits {
		edit(config)
	}
	scheduler, err := w.StartScheduler(config)
	w.must(err)
	rig.OwnWithRights(w.t, scheduler.Process, "account is incomplete")
	return scheduler
}

// startScheduler returns once it leads and has read the sites.
func (w *world) startScheduler(edits ...func(rig.Config)) *rig.Scheduler {
	w.t.Helper()
	scheduler := w.launchScheduler(edits...)
	w.must(scheduler.AwaitLog(w.ctx, logLeads))
	w.must(scheduler.AwaitLog(w.ctx, logConnected))
	return scheduler
}

func (w *world) metric(scheduler *rig.Scheduler, series string) float64 {
	w.t.Helper()
	value, err := scheduler.Metric(w.ctx, series)
	w.must(err)
	return value
}

func (w *world) awaitMetric(scheduler *rig.Scheduler, series string, want float64) {
	w.t.Helper()
	w.await(func() error {
		got, err := scheduler.Metric(w.ctx, series) // It may not listen yet.
		if err == nil && got != want {
			err = fmt.Errorf("%s is %g, not %g", series, got, want)
		}
		return err
	})
}

func (w *world) pod(name string, annotations ...string) *v1.Pod {
	pod := rig.Pod(w.namespace, name)
	for _, annotation := range annotations {
		key, value, _ := strings.Cut(annotation, "=")
		pod.Annotations[key] = value
	}
	return pod
}

func (w *world) create(pods ...*v1.Pod) {
	w.t.Helper()
	w.must(rig.Create(w.ctx, w.pods.Create, pods...))
}

func (w *world) delete(names ...string) {
	for _, name := range names {
		w.must(w.pods.Delete(w.ctx, name, rig.AtOnce))
	}
}

func (w *world) patchNode(name, patch string) {
	_, err := w.Client.CoreV1().Nodes().Patch(w.ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	w.must(err)
}

// siteOf reads the site from a node's name.
func siteOf(node string) string { return node[:strings.LastIndex(node, "-")] }

// awaitBound waits for so many pods whose names start with the prefix, and counts them by site.
func (w *world) awaitBound(prefix string, count int) (bySite counts) {
	w.t.Helper()
	w.await(func() error {
		list, err := w.pods.List(w.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			return err
		}
		bySite = counts{}
		bound := 0
		for _, pod := range list.Items {
			if strings.HasPrefix(pod.Name, prefix) {
				bySite[siteOf(pod.Spec.NodeName)]++
				bound++
			}
		}
		if bound != count {
			return fmt.Errorf("%d pods named %s* are bound, not %d", bound, prefix, count)
		}
		return nil
	})
	return bySite
}

// place creates plain pods and says where they went.
func (w *world) place(prefix string, count int) counts {
	w.t.Helper()
	w.create(rig.Pods(w.namespace, prefix, count)...)
	return w.awaitBound(prefix, count)
}

func (w *world) expect(what string, got, want counts) {
	w.t.Helper()
	if !maps.Equal(got, want) {
		w.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// checkLoads expects the load of so many busy cores at each site.
func (w *world) checkLoads(what string, loadsW map[string]float64, cores counts) error {
	for _, site := range w.sites {
		wantW := float64(site.Nodes*rig.NodeIdleW + cores[site.Name]*rig.CoreW)
		if math.Abs(loadsW[site.Name]-wantW) > 0.1 {
			return fmt.Errorf("%s: site %s draws %g W, not %g W", what, site.Name, loadsW[site.Name], wantW)
		}
	}
	return nil
}

// awaitCores waits until what the scheduler has published adds up to those loads.
func (w *world) awaitCores(what string, cores counts) {
	w.t.Helper()
	w.await(func() error {
		loadsW, err := w.LoadsW(w.ctx)
		if err != nil {
			return err
		}
		return w.checkLoads(what, loadsW, cores)
	})
}

// awaitRecovery waits until serve, too, books those loads and has counted so many pods in all.
func (w *world) awaitRecovery(what string, cores counts, pods int) {
	w.t.Helper()
	start := time.Now()
	w.awaitCores(what, cores)
	published := time.Since(start)

	var before rig.Ledger
	w.await(func() error {
		now, err := w.Ledger(w.ctx, w.scenario)
		if err != nil {
			return err
		}
		defer func() { before = now }()
		if before.Sites == nil || now.BookedUntilS == before.BookedUntilS || now.Totals.Pods != pods {
			return fmt.Errorf("%s: want new steps and %d pods in the ledger, got %+v", what, pods, now)
		}
		loadsW, hours := map[string]float64{}, (now.BookedUntilS-before.BookedUntilS)/3600
		for i, site := range now.Sites {
			loadsW[site.Name] = (site.LoadWh - before.Sites[i].LoadWh) / hours
		}
		return w.checkLoads(what+", in the ledger", loadsW, cores)
	})
	w.t.Logf("%s: the loads were right in Redis after %.1f s, and in the ledger after %.1f s",
		what, published.Seconds(), time.Since(start).Seconds())
}

// events gives a pod's events of one reason, once it has any.
func (w *world) events(pod, reason string) (found []eventsv1.Event) {
	w.t.Helper()
	w.await(func() error {
		list, err := w.Client.EventsV1().Events(w.namespace).List(w.ctx,
			metav1.ListOptions{FieldSelector: "regarding.name=" + pod + ",reason=" + reason})
		if err != nil {
			return err
		}
		if found = list.Items; len(found) == 0 {
			return fmt.Errorf("pod %s has no %s event", pod, reason)
		}
		return nil
	})
	return found
}

func (w *world) expectText(what, text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%s lacks %q: %s", what, part, text)
		}
	}
}

func (w *world) expectNote(pod string, parts ...string) {
	w.t.Helper()
	w.expectText(pod+"'s event", w.events(pod, "Scheduled")[0].Note, parts...)
}

func (w *world) awaitDecision(pod string) rig.Decision {
	w.t.Helper()
	var found rig.Explanation
	w.await(func() (err error) {
		if found, err = w.Explanation(w.ctx, w.scenario, w.namespace+"/"+pod); err == nil && len(found.Decision.Options) == 0 {
			err = fmt.Errorf("pod %s has no decision", pod)
		}
		return err
	})
	return found.Decision
}

func (w *world) expectExplained(pod string, parts ...string) {
	w.t.Helper()
	var text string
	w.await(func() (err error) {
		text, err = w.Explain(w.ctx, w.namespace+"/"+pod)
		return err
	})
	w.expectText(pod+"'s explanation", text, parts...)
}
