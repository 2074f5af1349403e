package rig

import (
	"context"
	"encoding/json"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

const (
	schedulerName       = "sunward-scheduler"
	schedulerConfigFile = "/etc/sunward/scheduler/config.yaml"
)

// Object is a JSON or YAML map.
type Object = map[string]any

// Config is a KubeSchedulerConfiguration.
type Config Object

// Profile is the first profile.
func (c Config) Profile() Object { return c["profiles"].([]any)[0].(Object) }

// Args are the plugin's, in the first profile.
func (c Config) Args() Object {
	return c.Profile()["pluginConfig"].([]any)[0].(Object)["args"].(Object)
}

// SchedulerConfig is the chart's own, changed only in where it finds the API server and Redis.
func (r *Rig) SchedulerConfig(ctx context.Context) (Config, error) {
	container, err := r.DeploymentContainer(ctx, schedulerName)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(container.File(schedulerConfigFile))
	if err != nil {
		return nil, err
	}
	var config Config
	if err := yaml.Unmarshal(content, &config); err != nil {
		return nil, err
	}
	config["clientConnection"].(Object)["kubeconfig"] = container.Kubeconfig
	return config, nil
}

// Scheduler is a sunward-scheduler.
type Scheduler struct {
	*Process
	Container *Container
	endpoint  *rest.Config
}

// StartScheduler runs one with the chart's command and service account.
func (r *Rig) StartScheduler(config Config) (*Scheduler, error) {
	container, err := r.DeploymentContainer(context.Background(), schedulerName)
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(container.File(schedulerConfigFile), content, 0o600); err != nil {
		return nil, err
	}
	if !r.Gangs {
		container.Args = append(container.Args, "--feature-gates=GenericWorkload=false")
	}
	if config["enableProfiling"] == true {
		container.Args = append(container.Args, "--authorization-always-allow-paths=/debug/pprof/profile")
	}
	process, err := container.Start()
	if err != nil {
		return nil, err
	}
	return &Scheduler{Process: process, Container: container, endpoint: &rest.Config{
		Host:            "https://" + container.Addresses["https"],
		TLSClientConfig: rest.TLSClientConfig{Insecure: true}, // It signs its own certificate.
	}}, nil
}

// Get reads one of the scheduler's own endpoints, such as /metrics, with no token.
func (s *Scheduler) Get(ctx context.Context, path string) ([]byte, error) {
	client, err := kubernetes.NewForConfig(s.endpoint)
	if err != nil {
		return nil, err
	}
	return client.RESTClient().Get().RequestURI(path).DoRaw(ctx)
}

// DropLease spares the next scheduler the wait for a killed one's lease to run out.
func (r *Rig) DropLease(ctx context.Context) error {
	return r.Client.CoordinationV1().Leases(Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

// Metric reads one of the scheduler's own series, by its name and labels after the prefix.
func (s *Scheduler) Metric(ctx context.Context, series string) (float64, error) {
	text, err := s.Get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	return Metric(text, "sunward_scheduler_"+series)
}
