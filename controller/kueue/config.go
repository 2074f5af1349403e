package kueue

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// As Kueue's manifests and its chart name them. The checks of Sunward's chart look for the same.
const (
	webhooksName  = "kueue-validating-webhook-configuration"
	configMapName = "kueue-manager-config"
	configKey     = "controller_manager_config.yaml"
)

var (
	validatingWebhooks = admissionv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	configMaps         = v1.SchemeGroupVersion.WithResource("configmaps")
)

// dispatcherSetting is zero if Kueue's configuration is not where its manifests and its chart put it.
type dispatcherSetting struct{ configMap, name string }

func (d dispatcherSetting) isAnother() bool { return d.configMap != "" && d.name != DispatcherName }

// findManager gives the namespace in which Kueue's manager serves its webhooks, or none. Any tenant can make a
// ConfigMap of Kueue's name, but only an administrator can say where the API server's webhooks are.
func findManager(ctx context.Context, client dynamic.Interface) (namespace string, _ error) {
	object, err := client.Resource(validatingWebhooks).Get(ctx, webhooksName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	var configuration admissionv1.ValidatingWebhookConfiguration
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configuration)
	for _, webhook := range configuration.Webhooks {
		if service := webhook.ClientConfig.Service; service != nil {
			return service.Namespace, err
		}
	}
	return "", err
}

func readDispatcher(ctx context.Context, client dynamic.Interface) (none dispatcherSetting, _ error) {
	object := new(unstructured.Unstructured)
	namespace, err := findManager(ctx, client)
	if err == nil && namespace != "" {
		object, err = client.Resource(configMaps).Namespace(namespace).Get(ctx, configMapName, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) { // The controller's own account has no right to them.
		return none, nil
	} else if err != nil {
		return none, fmt.Errorf("looking for Kueue's configuration: %w", err)
	}
	var config struct {
		MultiKueue struct{ DispatcherName string }
	}
	text, has, _ := unstructured.NestedString(object.Object, "data", configKey)
	if !has || yaml.Unmarshal([]byte(text), &config) != nil {
		return none, nil
	}
	return dispatcherSetting{namespace + "/" + configMapName, config.MultiKueue.DispatcherName}, nil
}

// DispatcherAdvice says how to make MultiKueue do without Sunward. It is empty if nothing shows that it cannot.
func DispatcherAdvice(ctx context.Context, client dynamic.Interface) (string, error) {
	setting, err := readDispatcher(ctx, client)
	if setting.name != DispatcherName {
		return "", err
	}
	return fmt.Sprintf("take multiKueue.dispatcherName out of the ConfigMap %s, and restart Kueue", setting.configMap), nil
}
