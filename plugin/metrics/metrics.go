// Package metrics holds what Sunward adds to the scheduler's /metrics. Every label has a few fixed
// values.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/component-base/metrics/legacyregistry"
)

// What decided where a pod went. With no data or an error, Sunward fell back on the stock scores.
var (
	placements       = counters("placements_total", "Pods bound, by what chose their node.", "basis")
	PlacedByScore    = placements.WithLabelValues("scored")
	PlacedOnOnlyNode = placements.WithLabelValues("one_node")
	PlacedNoOpinion  = placements.WithLabelValues("no_opinion")
	PlacedNoData     = placements.WithLabelValues("no_data")
	PlacedAfterError = placements.WithLabelValues("error")
)

// What became of each shortlist. One that is widened is counted again.
var (
	shortlists        = counters("shortlists_total", "Shortlists, by whether they settled the pod's node.", "outcome")
	ShortlistUsed     = shortlists.WithLabelValues("used")
	ShortlistWidened  = shortlists.WithLabelValues("widened")
	ShortlistAllNodes = shortlists.WithLabelValues("all_nodes")
)

// Releases is by libscore's name for the reason, or else "switch", "exempt" or "failure".
var Releases = counters("releases_total", "Pods let go after a hold was considered, by reason.", "reason")

// State is what a process says of itself at each scrape.
type State struct {
	Leading, Shadow, RedisConnected, MetricsAPIUp, ReleaseAll bool
	FreshSites, RefusedValues                                 uint64
	HeldPods, OverduePods, MeasuredPods                       int
}

var readings = []struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
	read        func(State) float64
}{
	{describe("leading", "1 if this process publishes to Redis."), prometheus.GaugeValue,
		func(s State) float64 { return oneIf(s.Leading) }},
	{describe("shadow", "1 in shadow mode."), prometheus.GaugeValue,
		func(s State) float64 { return oneIf(s.Shadow) }},
	{describe("redis_connected", "1 if the last exchange with Redis was answered."), prometheus.GaugeValue,
		func(s State) float64 { return oneIf(s.RedisConnected) }},
	{describe("fresh_sites", "Sites whose data is fresh."), prometheus.GaugeValue,
		func(s State) float64 { return float64(s.FreshSites) }},
	{describe("refused_values_total", "Values in Redis that were malformed or too large."), prometheus.CounterValue,
		func(s State) float64 { return float64(s.RefusedValues) }},
	{describe("held_pods", "Pods held for a better start."), prometheus.GaugeValue,
		func(s State) float64 { return float64(s.HeldPods) }},
	{describe("overdue_pods", "Pods still held past their latest start."), prometheus.GaugeValue,
		func(s State) float64 { return float64(s.OverduePods) }},
	{describe("release_all", "1 while the switch lets all held pods go."), prometheus.GaugeValue,
		func(s State) float64 { return oneIf(s.ReleaseAll) }},
	{describe("metrics_api_up", "1 if the last reading of the metrics API worked."), prometheus.GaugeValue,
		func(s State) float64 { return oneIf(s.MetricsAPIUp) }},
	{describe("measured_pods", "Pods that count by their measured use."), prometheus.GaugeValue,
		func(s State) float64 { return float64(s.MeasuredPods) }},
}

// Register adds the metrics to those that Kubernetes serves. Call it once.
func Register(state func() State) {
	legacyregistry.Registerer().MustRegister(placements, shortlists, Releases, stateCollector(state))
}

type stateCollector func() State

func (stateCollector) Describe(out chan<- *prometheus.Desc) {
	for _, reading := range readings {
		out <- reading.description
	}
}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	state := c()
	for _, reading := range readings {
		out <- prometheus.MustNewConstMetric(reading.description, reading.kind, reading.read(state))
	}
}

const prefix = "sunward_scheduler_"

func counters(name, help, label string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{label})
}

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, nil, nil)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
