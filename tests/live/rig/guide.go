package rig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"sunward.dev/sunward/tests/guide"
)

// Reader follows the guide on a rig that has no chart, and does what the guide leaves to kubelets and a registry.
type Reader struct {
	*guide.Reader
	rig        *Rig
	ctx        context.Context
	pods       []*Process
	serve      *Container
	serveLog   func() string
	controller *Controller
}

// NewReader gives the cluster four GPU nodes in Frankfurt.
func (r *Rig) NewReader(ctx context.Context, dir string) (*Reader, error) {
	inner, err := guide.NewReader(ctx, r.root, dir, r.bin, r.tools)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Mkdir(filepath.Join(dir, ".kube"), 0o700), os.Symlink(r.Kubeconfig(), filepath.Join(dir, ".kube", "config"))); err != nil {
		return nil, err
	}
	var nodes []*v1.Node
	for i := range 4 {
		node := Node(fmt.Sprint("node-", i+1), "")
		node.Labels = map[string]string{v1.LabelHostname: node.Name, v1.LabelInstanceTypeStable: "g5.16xlarge", v1.LabelTopologyRegion: "eu-central-1"}
		node.Status.Capacity["nvidia.com/gpu"] = resource.MustParse("1")
		nodes = append(nodes, node)
	}
	if err := Create(ctx, r.Client.CoreV1().Nodes().Create, nodes...); err != nil {
		return nil, err
	}

	g := &Reader{Reader: inner, rig: r, ctx: ctx}
	g.Env = append(g.Env, "REGISTRY=registry.example", "KEY=key")
	g.InCluster, g.Type = true, g.typeLocally
	g.Meanwhile = map[string]func() error{
		"the pods start": func() error { return g.startPods("", "--set=series.carbon={feed: auto, url: '"+g.Feeds.URL+"'}") },
		// The clock all but stands, so that a plan's times and figures are the same in each run.
		"the pods start, at 18:00 on the grid of examples/jobs": func() error {
			scenario := filepath.Join(r.root, "examples/jobs/scenario.yaml")
			// Kubernetes rounds a job's creation down to a second, which must not fall before 18:00.
			began := fmt.Sprint("--start-at=", time.Now().Unix()-1)
			return g.startPods(scenario, "--speed=0.001", began, "--set=sites.south.nodes=null", "--set=sites.south.name=cluster")
		},
		"Sunward is installed with job control": func() error {
			_, err := g.Run("helm install sunward oci://$REGISTRY/charts/sunward -n sunward --create-namespace --set controller.jobs.enabled=true")
			return err
		},
		"the controller stops": func() error {
			g.controller.Kill()
			return nil
		},
		"the ledger fills": g.fillLedger,
	}
	return g, nil
}

// Close stops all that the reader has started.
func (g *Reader) Close() {
	g.stopPods()
	g.Reader.Close()
}

// StartOver leaves the cluster without the chart, and without jobs or pods.
func (g *Reader) StartOver() error {
	g.stopPods()
	_, err := g.Run("helm uninstall sunward -n sunward --no-hooks --ignore-not-found && kubectl delete jobs,pods --all -A --wait=false")
	return err
}

// typeLocally lets the checkout's chart stand for the pushed one, and a process for serve's pod.
func (g *Reader) typeLocally(command string, run func(string) (string, error)) (string, error) {
	if strings.HasPrefix(command, "helm ") {
		command = strings.NewReplacer("oci://$REGISTRY/charts/sunward", "manifests/chart --disable-openapi-validation", " --wait", "").Replace(command)
		return g.rig.withWebhookOnLoopback(g.ctx, false, func() (string, error) { return run(command) })
	}
	inPod, isExec := strings.CutPrefix(command, "kubectl -n sunward exec deploy/sunward-serve -- ")
	isLogs := command == "kubectl -n sunward logs deploy/sunward-serve"
	switch {
	case !isExec && !isLogs:
		return run(command)
	case g.serve == nil:
		return "", errors.New("serve's pod has not started")
	case isLogs:
		return g.serveLog(), nil
	}
	local := strings.NewReplacer("sunward-redis:6379", g.rig.redisAddress, "/var/lib/sunward", g.serve.File("/var/lib/sunward"))
	for _, variable := range g.serve.Env {
		if strings.HasPrefix(variable, "SUNWARD_") {
			inPod = variable + " " + inPod
		}
	}
	return run(local.Replace(inPod))
}

func (g *Reader) stopPods() {
	for _, process := range g.pods {
		process.Kill()
	}
	g.pods = nil
}

// startPods runs each program that the chart now has. Serve keeps the chart's scenario unless another is given.
func (g *Reader) startPods(scenario string, serveFlags ...string) error {
	g.stopPods()
	if err := g.rig.DropLease(g.ctx); err != nil {
		return err
	}
	redis, err := g.rig.DeploymentContainer(g.ctx, "sunward-redis")
	if err != nil {
		return err
	}
	if _, err := g.start(redis, "Ready to accept"); err != nil {
		return err
	}

	if g.serve, err = g.rig.DeploymentContainer(g.ctx, "sunward-serve"); err != nil {
		return err
	}
	if scenario != "" {
		g.serve.Args[2] = scenario
	}
	g.serve.Args = append(g.serve.Args, serveFlags...)
	g.serve.Env = append(g.serve.Env, "https_proxy="+g.Feeds.URL)
	serve, err := g.start(g.serve, "serving")
	if err != nil {
		return err
	}
	g.serveLog = serve.Log
	return errors.Join(g.startScheduler(), g.startController())
}

// start returns once the container has logged that text.
func (g *Reader) start(container *Container, ready string) (*Process, error) {
	process, err := container.Start()
	if err != nil {
		return nil, err
	}
	g.pods = append(g.pods, process)
	return process, process.AwaitLog(g.ctx, ready)
}

// startScheduler returns once it has data and, if it schedules, a namespace's label gives it pods.
func (g *Reader) startScheduler() error {
	config, err := g.rig.SchedulerConfig(g.ctx)
	if err != nil {
		return err
	}
	scheduler, err := g.rig.StartScheduler(config)
	if err != nil {
		return err
	}
	g.pods = append(g.pods, scheduler.Process)
	if err := scheduler.Await(g.ctx, func() error {
		if fresh, _ := scheduler.Metric(g.ctx, "fresh_sites"); fresh == 0 {
			return errors.New("the scheduler has no fresh site")
		}
		return nil
	}); err != nil || !g.rig.HasOptIn(g.ctx) {
		return err
	}
	return g.awaitOutput("sunward", `kubectl label namespace default --overwrite sunward.dev/enabled=true >&2
		kubectl -n sunward get pods -l app.kubernetes.io/name=sunward-scheduler -o name |
			xargs kubectl -n sunward patch --subresource=status -p '{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}' >&2
		kubectl run probe --image=none --dry-run=server -o jsonpath='{.spec.schedulerName}'`)
}

// startController returns once its webhook suspends jobs.
func (g *Reader) startController() (err error) {
	if _, err := g.rig.Client.AppsV1().Deployments(Namespace).Get(g.ctx, controllerName, metav1.GetOptions{}); err != nil {
		return unlessAbsent(err)
	}
	if g.controller, err = g.rig.StartController(g.ctx); err != nil {
		return err
	}
	g.pods = append(g.pods, g.controller.Process)
	for _, text := range []string{"controller leads", "Sunward follows jobs"} {
		if err := g.controller.AwaitLog(g.ctx, text); err != nil {
			return err
		}
	}
	return g.awaitOutput("true", `kubectl create job probe --image=none --dry-run=client -o yaml |
		kubectl annotate --local -f - -o yaml sunward.dev/max-delay=1h | kubectl create -f - --dry-run=server -o jsonpath='{.spec.suspend}'`)
}

func (g *Reader) awaitOutput(end, script string) error {
	return Await(g.ctx, func() error {
		text, err := g.Run(script)
		if err == nil && !strings.HasSuffix(text, end) {
			err = fmt.Errorf("%s\nprints %q, which does not end in %q", script, text, end)
		}
		return err
	})
}

// fillLedger gives serve's volume half a day of three sites, whose figures never change.
func (g *Reader) fillLedger() (err error) {
	g.stopPods()
	if g.serve, err = g.rig.DeploymentContainer(g.ctx, "sunward-serve"); err != nil {
		return err
	}
	ledger, err := os.ReadFile(filepath.Join(g.rig.root, "tests/release/0.1.0/ledger.db"))
	if err != nil {
		return err
	}
	return os.WriteFile(g.serve.File("/var/lib/sunward/ledger.db"), ledger, 0o600)
}
