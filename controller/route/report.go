package route

import (
	"errors"
	"sync/atomic"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/libscore"
)

var (
	routesMetric = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "sunward_controller_routes", Help: "HAProxy backends and HTTPRoute rules that ask for weights, by their state.",
	}, []string{"proxy", "state"})
	failuresMetric = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "sunward_controller_route_failures_total", Help: "Passes in which some weights could not be read or set.",
	}, []string{"proxy"})
)

func init() { legacyregistry.MustRegister(routesMetric, failuresMetric) }

// Reasons for the user's own weights that are no fault.
var (
	errNotAsked = errors.New("it does not opt in")
	errLeaving  = errors.New("the controller is stopping")
)

// The states of routesMetric.
const (
	stateWeighted = "weighted"
	stateTooSlow  = "too_slow"
	stateTooBusy  = "too_busy"
	stateOwn      = "own_weights"
)

// outcome is what a pass came to for one group of targets.
type outcome struct {
	state, reason, note string
	shares              string // For people.
	why                 error  // Nil unless the user's own weights hold.
}

func weighted(state libscore.RouteState, shares string) outcome {
	switch state {
	case libscore.TooSlow:
		return outcome{state: stateTooSlow, reason: "RouteTooSlow", shares: shares,
			note: "No weights meet the latency limit, so Sunward sets them for response time alone"}
	case libscore.TooBusy:
		return outcome{state: stateTooBusy, reason: "RouteTooBusy", shares: shares,
			note: "The load is over the limit everywhere, so Sunward sets the weights by CPU alone"}
	}
	return outcome{state: stateWeighted, reason: "RouteWeighted", shares: shares, note: "Sunward sets the weights"}
}

func unweighted(why error) outcome {
	return outcome{state: stateOwn, reason: "RouteOwnWeights", note: "Its own weights hold: " + why.Error(), why: why}
}

// reporter says each outcome once, until it changes.
type reporter struct {
	env   *loop.Env
	proxy string

	said, saying map[[2]string]outcome // By object and part, in the last pass and this.
	weighting    map[string]bool       // Namespaces, in this pass.
	weighted     atomic.Pointer[map[string]bool]
	failure      string
}

func newReporter(env *loop.Env, proxy string) *reporter {
	return &reporter{env: env, proxy: proxy, saying: map[[2]string]outcome{}, weighting: map[string]bool{}}
}

// routesIn may be called at any time.
func (r *reporter) routesIn(namespace string) bool {
	namespaces := r.weighted.Load()
	return namespaces != nil && (*namespaces)[namespace]
}

func (r *reporter) tell(object loop.Object, part string, now outcome) {
	key := [2]string{klog.KObj(object).String(), part}
	r.saying[key] = now
	if now.why == nil {
		r.weighting[object.GetNamespace()] = true
	}
	if before := r.said[key]; before.note == now.note && (!r.env.DryRun || before.shares == now.shares) {
		return
	}
	note := now.note
	if r.env.DryRun && now.why == nil {
		note = "Dry run. " + note + ", and would give " + now.shares
	}
	if now.state == stateWeighted || now.why == errNotAsked || now.why == errLeaving {
		r.env.Say(object, now.reason, "%s: %s.", part, note)
	} else {
		r.env.Warn(object, now.reason, "%s: %s.", part, note)
	}
}

func (r *reporter) endPass(err error) {
	counts := map[string]float64{stateWeighted: 0, stateTooSlow: 0, stateTooBusy: 0, stateOwn: 0}
	for _, each := range r.saying {
		counts[each.state]++
	}
	for state, count := range counts {
		routesMetric.WithLabelValues(r.proxy, state).Set(count)
	}
	namespaces := r.weighting
	r.weighted.Store(&namespaces)
	r.said, r.saying, r.weighting = r.saying, map[[2]string]outcome{}, map[string]bool{}

	failures := failuresMetric.WithLabelValues(r.proxy)
	if err == nil {
		r.failure = ""
		return
	}
	failures.Inc()
	if err.Error() != r.failure {
		r.failure = err.Error()
		klog.ErrorS(err, "Sunward cannot read or set some weights", "proxy", r.proxy)
	}
}
