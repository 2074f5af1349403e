package live

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/controller/uninstall"
	"sunward.dev/sunward/tests/live/rig"
)

func (w *holdWorld) uninstall(powerConfig string, flags ...string) (logs string, helmErr error) {
	return w.helmWithHooks([]string{"uninstall", "sunward"}, powerConfig, flags...)
}

// helmWithHooks runs Helm, and is the kubelet of its hooks' pods. It gives their logs.
func (w *holdWorld) helmWithHooks(args []string, powerConfig string, flags ...string) (logs string, helmErr error) {
	done := make(chan error, 1)
	go func() {
		_, err := w.Helm(w.ctx, append(args, "--timeout=10m")...)
		done <- err
	}()
	pods := w.Client.CoreV1().Pods(rig.Namespace)
	for {
		select {
		case helmErr = <-done:
			return logs, helmErr
		case <-time.After(100 * time.Millisecond):
		}
		list, err := pods.List(w.ctx, metav1.ListOptions{LabelSelector: "job-name", FieldSelector: "status.phase=Pending"})
		w.must(err)
		for _, pod := range list.Items {
			container, err := w.PodContainer(w.ctx, pod.Spec)
			w.must(err)
			if pod.Labels["job-name"] == "sunward-wake" {
				w.must(os.WriteFile(container.File("/etc/sunward/power/power.yaml"), []byte(powerConfig), 0o600))
			} else {
				container.Args = append(container.Args, flags...)
			}
			process, phase := w.own(container.Start()), v1.PodSucceeded
			if process.ExitCode() != 0 {
				phase = v1.PodFailed
			} else if pod.Labels["job-name"] == "sunward-uninstall" {
				w.scheduler.Kill() // From here on Helm may stop it at any moment.
			}
			logs += process.Log()
			_, err = pods.Patch(w.ctx, pod.Name, types.MergePatchType,
				fmt.Appendf(nil, `{"status": {"phase": %q}}`, phase), metav1.PatchOptions{}, "status")
			w.must(err)
		}
	}
}

// addSleepingNode adds "spare", which becomes ready only once its webhook is told to power it on.
func (w *world) addSleepingNode() (powerConfig string) {
	nodes := w.Client.CoreV1().Nodes()
	node := rig.Node("spare", "home")
	node.Labels["sunward.dev/sleep"] = "true"
	node.Annotations = map[string]string{"sunward.dev/power-state": "asleep", "sunward.dev/power-since": time.Now().Format(time.RFC3339)}
	node.Spec.Taints = []v1.Taint{{Key: "sunward.dev/asleep", Effect: v1.TaintEffectNoSchedule}}
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionUnknown}}
	w.must(rig.Create(w.ctx, nodes.Create, node))

	var on atomic.Bool
	webhook := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var order struct{ Power string }
		if json.NewDecoder(request.Body).Decode(&order) == nil && order.Power == "on" {
			on.Store(true)
			if _, err := nodes.PatchStatus(w.ctx, node.Name, fmt.Appendf(nil,
				`{"status": {"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": %q}]}}`,
				time.Now().Format(time.RFC3339))); err != nil {
				w.t.Error(err)
			}
		}
		fmt.Fprintf(reply, `{"version": 1, "power": %q}`, map[bool]string{true: "on", false: "off"}[on.Load()])
	}))
	w.t.Cleanup(webhook.Close)
	return rig.WebhookPowerConfig(webhook.URL)
}

func TestUninstallingStrandsNothingUnannounced(t *testing.T) {
	takesLong(t)
	w := newHoldWorld(t, 1)
	t.Cleanup(func() {
		w.scheduler.Kill()
		w.restoreChart()
	})
	w.optIn(w.namespace)
	hasOptIn := w.HasOptIn(w.ctx)
	powerConfig := w.addSleepingNode()

	huge := w.pod("huge")
	huge.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("1000")
	w.create(huge)
	labels := map[string]string{"app": "web"}
	deployments := w.Client.AppsV1().Deployments(w.namespace)
	w.must(rig.Create(w.ctx, deployments.Create, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: w.pod("web").Spec},
		},
	}))

	configMaps := w.Client.CoreV1().ConfigMaps(rig.Namespace)
	w.must(rig.Create(w.ctx, configMaps.Create, &v1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "sunward-routes"}, Data: map[string]string{"haproxy.json": "{}"},
	}))

	logs, err := w.uninstall(powerConfig, "--wait=0s")
	w.must(configMaps.Delete(w.ctx, "sunward-routes", rig.AtOnce))
	if err == nil {
		t.Fatal("the uninstall left a pod and a Deployment without a scheduler:", logs)
	}
	w.expectText("the hook's log", logs, "Pod "+w.namespace+"/huge:", "Deployment "+w.namespace+"/web:", "HAProxy still has")
	w.expectText("the pod's event", w.events("huge", "SunwardLeaving")[0].Note, "create it again")
	w.expectText("the Deployment's event", w.events("web", "SunwardLeaving")[0].Note, "remove schedulerName")
	node, err := w.Client.CoreV1().Nodes().Get(w.ctx, "spare", metav1.GetOptions{})
	if w.must(err); node.Status.Conditions[0].Status != v1.ConditionTrue || len(node.Spec.Taints) > 0 {
		t.Errorf("the sleeping node has conditions %v and taints %v", node.Status.Conditions, node.Spec.Taints)
	}
	w.awaitScheduler(v1.DefaultSchedulerName)
	w.place("after-the-refusal", 1)

	// The way back, as docs/reference/operations.md gives it.
	_, err = w.Helm(w.ctx, "rollback", "sunward", fmt.Sprint(w.revision()), "--force-conflicts")
	w.must(err)
	w.setReleaseAll("null")
	if hasOptIn {
		w.awaitScheduler("sunward")
	}
	if scale, err := w.Client.AppsV1().Deployments(rig.Namespace).GetScale(w.ctx, "sunward-controller", metav1.GetOptions{}); err != nil || scale.Spec.Replicas != 2 {
		t.Errorf("after the rollback, the controller has %v: %v", scale.Spec, err)
	}

	w.delete("huge")
	w.must(deployments.Delete(w.ctx, "web", rig.AtOnce))
	w.restartScheduler() // So that it has surely seen the switch turned back.
	w.create(w.batchPod("held", dayLong, hourLong))
	w.awaitHeld("held")

	if logs, err = w.uninstall(powerConfig); err != nil {
		t.Fatal(err, logs)
	}
	if w.get("held").Spec.NodeName == "" {
		t.Error("the held pod was left without a node")
	}
	w.awaitScheduler(v1.DefaultSchedulerName)
	left, err := w.Kubectl(w.ctx, "get", "--all-namespaces", "--output=name", "--selector=app.kubernetes.io/part-of=sunward",
		"deployments,jobs,services,configmaps,secrets,serviceaccounts,roles,clusterroles,clusterrolebindings,persistentvolumeclaims")
	if w.must(err); left != "persistentvolumeclaim/sunward-ledger\n" {
		t.Errorf("only the ledger should be left, not:\n%s", left)
	}
}

func (w *world) revision() int {
	text, err := w.Helm(w.ctx, "get", "metadata", "sunward", "--output=json")
	w.must(err)
	var metadata struct{ Revision int }
	w.must(json.Unmarshal([]byte(text), &metadata))
	return metadata.Revision
}

func TestTheChartsShadowModeKeepsTheBooks(t *testing.T) {
	w := newWorld(t, twoSites)
	values := rig.ChartValues()
	values["shadow"] = true
	delete(values, "controller")
	plan, err := w.UpgradeChart(w.ctx, values, "--dry-run=server")
	w.must(err)
	w.expectText("an upgrade that ends scheduling", plan, "helm.sh/hook: pre-upgrade")

	w.upgradeChart(values, "--no-hooks")
	pod := w.pod("another-schedulers")
	pod.Spec.SchedulerName, pod.Spec.NodeName = v1.DefaultSchedulerName, "dirty-1"
	w.create(pod)
	scheduler := w.launchScheduler()
	w.awaitProbes(scheduler.Container, scheduler.Process)
	w.awaitCores("in shadow mode", counts{"dirty": 1})
}

func TestNoUpgradeStrandsASleepingNode(t *testing.T) {
	w := newWorld(t, twoSites)
	w.addSleepingNode()
	shadow, dry := rig.ChartValues(), rig.ChartValues()
	shadow["shadow"] = true
	delete(shadow, "controller")
	dry["controller"].(rig.Object)["dryRun"] = true
	for _, values := range []rig.Object{shadow, dry} {
		_, err := w.UpgradeChart(w.ctx, values, "--dry-run=server")
		w.expectText("the upgrade's error", fmt.Sprint(err), "node spare sleeps")
	}

	var said strings.Builder
	err := uninstall.Run(w.ctx, w.Client, nil, nil, rig.Namespace, 0, &said)
	w.expectText("the uninstall's answer", fmt.Sprint(said.String(), err), "Node spare:", "nothing was changed")
	scale, err := w.Client.AppsV1().Deployments(rig.Namespace).GetScale(w.ctx, "sunward-controller", metav1.GetOptions{})
	if w.must(err); scale.Spec.Replicas == 0 {
		t.Error("the controller was stopped")
	}

	for left, wantRefusal := range map[time.Duration]bool{time.Minute: true, time.Hour: false} {
		w.patchNode("spare", fmt.Sprintf(`{"metadata": {"annotations": {"sunward.dev/power-state": null, "sunward.dev/awake-until": %q}}}`,
			time.Now().Add(left).UTC().Format(time.RFC3339Nano)))
		if _, err := w.UpgradeChart(w.ctx, dry, "--dry-run=server"); (err != nil) != wantRefusal {
			t.Errorf("with the node kept awake for %v, the upgrade gave %v", left, err)
		}
	}
}

func TestEndingPlacementStrandsNoPodAndKeepsTheSwitch(t *testing.T) {
	w := newHoldWorld(t, 1)
	w.upgradeChart(rig.ChartValues()) // For its cleanup, which brings the opt-in back.
	values := rig.ChartValues()
	values["placement"] = "cluster"
	delete(values, "controller")
	plan, err := w.UpgradeChart(w.ctx, values, "--dry-run=server")
	w.must(err)
	w.expectText("an upgrade that ends placement", plan, "name: sunward-end-placement", "helm.sh/hook: pre-upgrade", "--scheduler-only")

	huge := w.pod("huge")
	huge.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = resource.MustParse("1000")
	w.create(huge)
	var said strings.Builder
	err = uninstall.EndPlacement(w.ctx, w.Client, rig.Namespace, 0, &said)
	w.expectText("the hook's answer", fmt.Sprint(said.String(), err), "Pod "+w.namespace+"/huge:", "depend on Sunward")
	w.delete("huge")

	w.restartScheduler() // So that it has surely seen the switch turned back.
	w.create(w.batchPod("held", dayLong, hourLong))
	w.awaitHeld("held")
	w.must(uninstall.EndPlacement(w.ctx, w.Client, rig.Namespace, rig.Patience, &said))
	if w.get("held").Spec.NodeName == "" {
		t.Error("the held pod was left without a node")
	}
	configMap, err := w.Client.CoreV1().ConfigMaps(rig.Namespace).Get(w.ctx, "sunward-switch", metav1.GetOptions{})
	if w.must(err); len(configMap.Data) > 0 {
		t.Error("the switch is left at", configMap.Data)
	}
}
