package describe

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// A node that has one of these belongs to a pool that an autoscaler may grow from nothing.
var poolLabels = []string{
	"karpenter.sh/nodepool",
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"cloud.google.com/gke-nodepool", "cloud.google.com/compute-class",
	"kubernetes.azure.com/agentpool", "agentpool",
	"kops.k8s.io/instancegroup",
	"doks.digitalocean.com/node-pool",
	autoscaledLabel,
}

// SelectsPool tells whether a pod's selector or required node affinity selects an autoscaler's pool.
func SelectsPool(spec *v1.PodSpec) bool {
	return slices.ContainsFunc(poolLabels, func(label string) bool {
		values, required := requiredValues(spec, label)
		return required && (label != autoscaledLabel || slices.Equal(values, []string{"true"}))
	})
}

// SiteRule gives the first label that names sites and that a pod allows just one value of. A site
// that is named by another label than Sunward's own holds only for nodes that lack the labels which count before it.
func SiteRule(spec *v1.PodSpec) (label, value string) {
	for _, label := range append([]string{SiteLabel}, siteLabels...) {
		if values, _ := requiredValues(spec, label); len(values) > 1 {
			break
		} else if len(values) == 1 {
			return label, values[0]
		}
	}
	return "", ""
}

// SelectedPools names the pools that a pod is confined to, as NodePools does. It is empty if it names none.
func SelectedPools(spec *v1.PodSpec) (pools []string) {
	for _, label := range poolLabels {
		values, _ := requiredValues(spec, label)
		for _, value := range values {
			pools = append(pools, label+"="+value)
		}
		if len(pools) > 0 {
			break
		}
	}
	return pools
}

// NodePools names the pools that a node is in.
func NodePools(node *v1.Node) (pools []string) {
	for _, label := range poolLabels {
		if value := node.Labels[label]; value != "" {
			pools = append(pools, label+"="+value)
		}
	}
	return pools
}

// requiredValues tells whether a pod's node must have a label, and with which values. None means any.
func requiredValues(spec *v1.PodSpec, label string) (values []string, required bool) {
	if value, found := spec.NodeSelector[label]; found {
		return []string{value}, true
	}
	selector := requiredNodes(spec)
	if selector == nil {
		return nil, false
	}
	anyValue := false
	// A node has to meet only one of the terms.
	for _, term := range selector.NodeSelectorTerms {
		if rule := ruleOn(term, label, v1.NodeSelectorOpIn); rule != nil {
			values = append(values, rule.Values...)
		} else if ruleOn(term, label, v1.NodeSelectorOpExists) != nil {
			anyValue = true
		} else {
			return nil, false
		}
	}
	if anyValue {
		return nil, true
	}
	slices.Sort(values)
	return slices.Compact(values), len(values) > 0
}

func ruleOn(term v1.NodeSelectorTerm, label string, operator v1.NodeSelectorOperator) *v1.NodeSelectorRequirement {
	for i, rule := range term.MatchExpressions {
		if rule.Key == label && rule.Operator == operator {
			return &term.MatchExpressions[i]
		}
	}
	return nil
}
