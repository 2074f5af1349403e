package rig

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Labels that the rig's nodes carry.
const (
	SiteLabel = "sunward.dev/site"
	TypeLabel = "sunward.dev/node-type"
)

// Node makes a node of the scenario's one type. It is born ready, which saves KWOK a write.
func Node(name, site string) *v1.Node {
	room := v1.ResourceList{
		v1.ResourceCPU:    *resource.NewQuantity(NodeCPU, resource.DecimalSI),
		v1.ResourceMemory: resource.MustParse("256Gi"),
		v1.ResourcePods:   resource.MustParse("110"),
	}
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			v1.LabelHostname: name, SiteLabel: site, TypeLabel: nodeType,
		}},
		Status: v1.NodeStatus{Capacity: room, Allocatable: room, Conditions: []v1.NodeCondition{
			{Type: v1.NodeReady, Status: v1.ConditionTrue},
		}},
	}
}

// Nodes makes the nodes of the sites, named as a scenario names them.
func Nodes(sites []Site) []*v1.Node {
	var nodes []*v1.Node
	for _, site := range sites {
		for i := range site.Nodes {
			nodes = append(nodes, Node(fmt.Sprintf("%s-%d", site.Name, i+1), site.Name))
		}
	}
	return nodes
}

// Pod makes a pod for Sunward that requests one core.
func Pod(namespace, name string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{}},
		Spec: v1.PodSpec{
			SchedulerName: "sunward",
			Containers: []v1.Container{{
				Name:  "work",
				Image: "never-pulled",
				Resources: v1.ResourceRequirements{Requests: v1.ResourceList{
					v1.ResourceCPU:    resource.MustParse("1"),
					v1.ResourceMemory: resource.MustParse("1Gi"),
				}},
			}},
		},
	}
}

// Pods makes pods named PREFIX-1 and onwards.
func Pods(namespace, prefix string, count int) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = Pod(namespace, fmt.Sprintf("%s-%d", prefix, i+1))
	}
	return pods
}

// ReplicaSet makes one of such pods, and selects them by all their labels.
func ReplicaSet(name string, replicas int, pod *v1.Pod) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: ptr.To(int32(replicas)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec},
		},
	}
}

// Create sends objects through a client's Create method, several at a time.
func Create[T any](ctx context.Context, create func(context.Context, T, metav1.CreateOptions) (T, error), objects ...T) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, object := range objects {
		group.Go(func() error {
			_, err := create(ctx, object, metav1.CreateOptions{})
			return err
		})
	}
	return group.Wait()
}

// AtOnce deletes without a grace period.
var AtOnce = *metav1.NewDeleteOptions(0)

// DeletePods empties a namespace of pods.
func (r *Rig) DeletePods(ctx context.Context, namespace string) error {
	return r.Client.CoreV1().Pods(namespace).DeleteCollection(ctx, AtOnce, metav1.ListOptions{})
}
