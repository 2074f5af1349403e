package libscore

/*
#include <sunward/route.h>

static sw_service service_init(void) { return (sw_service)SW_SERVICE_INIT; }
*/
import "C"

import "time"

// ErrNoReplicas means that no backend of a service can take a request.
const ErrNoReplicas Error = C.SW_ENOFIT

// LatencyModel is sw_latency_model. The zero value stands for the queueing model.
type LatencyModel struct{ IdleS, QueueS, Saturation float64 }

func (m LatencyModel) toC() C.sw_latency_model {
	return C.sw_latency_model{idle_s: C.double(m.IdleS), queue_s: C.double(m.QueueS), saturation: C.double(m.Saturation)}
}

// Check refuses the zero value too.
func (m LatencyModel) Check() error {
	c := m.toC()
	return check(C.sw_latency_check(&c))
}

// RouteTerms is the part of sw_service that its owner states. RatePerS is NaN if unknown.
type RouteTerms struct {
	RatePerS, RequestCPUS, Alpha, MaxLoad, LatencyLimitS, SettleS float64
	Latency                                                       LatencyModel
}

// DefaultRouteTerms are libscore's.
func DefaultRouteTerms() RouteTerms {
	c := C.service_init()
	return RouteTerms{
		RatePerS: float64(c.rate_per_s), RequestCPUS: float64(c.request_cpu_s), Alpha: float64(c.alpha),
		MaxLoad: float64(c.max_load), LatencyLimitS: float64(c.latency_limit_s), SettleS: float64(c.settle_s),
	}
}

// Replica is sw_replica.
type Replica struct {
	Node, PodUID string
	CPU          float64
}

// Backend is sw_backend. Route changes Share, and sets Weight.
type Backend struct {
	Replicas                    []Replica
	MeasuredS, MeasuredRatePerS float64
	FailedShare, Share          float64
	Weight                      int
}

// Service is sw_service.
type Service struct {
	RouteTerms
	Policy    *Policy
	Now       time.Time
	ElapsedS  float64
	WeightMax int
	Backends  []Backend
}

// RouteState is sw_route_state.
type RouteState int

// Whether the backends can take all requests within the service's limits.
const (
	WithinLimits RouteState = C.SW_ROUTE_WITHIN_LIMITS
	TooSlow      RouteState = C.SW_ROUTE_TOO_SLOW
	TooBusy      RouteState = C.SW_ROUTE_TOO_BUSY
)

// Route moves the backends' shares toward the best ones. After an error they are as they were.
func (c *Cluster) Route(service Service) (RouteState, error) {
	var l loan
	defer l.Unpin()
	var replicas []C.sw_replica
	backends := make([]C.sw_backend, len(service.Backends))
	for i, backend := range service.Backends {
		backends[i] = C.sw_backend{
			replica_count: C.size_t(len(backend.Replicas)), share: C.double(backend.Share),
			measured_s: C.double(backend.MeasuredS), measured_rate_per_s: C.double(backend.MeasuredRatePerS),
			failed_share: C.double(backend.FailedShare),
		}
		for _, replica := range backend.Replicas {
			replicas = append(replicas, C.sw_replica{node: l.text(replica.Node), pod: l.text(replica.PodUID), cpu: C.double(replica.CPU)})
		}
	}
	if len(replicas) == 0 {
		return 0, ErrNoReplicas
	}

	s := C.service_init()
	s.policy, s.wall_s, s.weight_max = service.Policy.c, wallS(service.Now), C.uint32_t(service.WeightMax)
	s.elapsed_s, s.settle_s = C.double(service.ElapsedS), C.double(service.SettleS)
	s.rate_per_s, s.request_cpu_s = C.double(service.RatePerS), C.double(service.RequestCPUS)
	s.alpha, s.max_load = C.double(service.Alpha), C.double(service.MaxLoad)
	s.latency_limit_s, s.latency = C.double(service.LatencyLimitS), service.Latency.toC()
	s.backends, s.backend_count = &backends[0], C.size_t(len(backends))
	s.replicas, s.replica_count = &replicas[0], C.size_t(len(replicas))
	l.Pin(s.backends)
	l.Pin(s.replicas)

	var state C.sw_route_state
	if err := check(C.sw_cluster_route(c.c, &s, &state)); err != nil {
		return 0, err
	}
	for i, backend := range backends {
		service.Backends[i].Share, service.Backends[i].Weight = float64(backend.share), int(backend.weight)
	}
	return RouteState(state), nil
}
