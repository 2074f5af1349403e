package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/controller/route/haproxy"
	"sunward.dev/sunward/internal/libscore"
)

// haproxyRouter weights the servers of backends whose Service opts in. Only the operator says where
// HAProxy is and whose a backend is, and no text of a Service's author is ever sent to it.
type haproxyRouter struct {
	env     *loop.Env
	reports *reporter
	proxies []haproxy.Client
	owners  map[string]types.NamespacedName
	journal journal
	farms   map[backendID]*farm
}

// farm is one backend of one HAProxy, as last read.
type farm struct {
	haproxy.Backend
	proxy   haproxy.Client
	owner   types.NamespacedName
	service *v1.Service // Nil if there is none.
	terms   libscore.RouteTerms
	refusal error // Why it gets no weights, whatever libscore would say.

	traffic traffic
	shares  shares
	// By server, the weights that it may have from Sunward: two after a write that got no answer, and
	// none that are known after a restart.
	written map[string][]int
}

func idOf(proxy haproxy.Client, backend string) backendID {
	return backendID(backend + "@" + proxy.String())
}

func newHAProxyRouter(env *loop.Env, reports *reporter, proxies []haproxy.Client, owners map[string]types.NamespacedName, configMap string) *haproxyRouter {
	return &haproxyRouter{
		env: env, reports: reports, proxies: proxies, owners: owners, farms: map[backendID]*farm{},
		journal: journal{configMaps: env.Client.CoreV1().ConfigMaps(env.Namespace), name: configMap},
	}
}

func (h *haproxyRouter) start(context.Context) {}

func (h *haproxyRouter) weigh(ctx context.Context) error { return h.pass(ctx, nil) }

func (h *haproxyRouter) handBack(ctx context.Context, deposed bool) error {
	h.journal.disowned = deposed
	if h.env.DryRun || h.journal.isEmpty() {
		return nil
	}
	// A proxy that has none of Sunward's weights need not answer.
	if err := h.pass(ctx, errLeaving); !h.journal.isEmpty() {
		return err
	}
	return nil
}

func (h *haproxyRouter) pass(ctx context.Context, refusal error) error {
	if err := h.journal.load(ctx); err != nil {
		return err
	}
	var current []*farm
	var errs []error
	for _, proxy := range h.proxies {
		farms, err := h.read(ctx, proxy)
		if err != nil {
			errs = append(errs, fmt.Errorf("HAProxy at %s: %w", proxy, err))
		}
		current = append(current, farms...)
	}
	// Pods serve the requests of every proxy, those that did not answer just now included.
	ratesPerS := map[types.NamespacedName]float64{}
	for _, f := range h.farms {
		ratesPerS[f.owner] += f.traffic.ratePerS
	}
	index := podIndex{}
	for _, f := range current {
		f.refusal = cmp.Or(refusal, f.refusal)
		errs = append(errs, h.settle(ctx, index, f, ratesPerS[f.owner]))
	}
	if !h.env.DryRun {
		errs = append(errs, h.journal.save(ctx))
	}
	return errors.Join(errs...)
}

// ownerOf goes by the flags, and else by a name of the form NAMESPACE_SERVICE[_ANYTHING].
func (h *haproxyRouter) ownerOf(backend string) types.NamespacedName {
	if owner, found := h.owners[backend]; found {
		return owner
	}
	namespace, rest, _ := strings.Cut(backend, "_")
	name, _, _ := strings.Cut(rest, "_")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// read gives the backends that ask for weights or still have them, and forgets the proxy's others.
func (h *haproxyRouter) read(ctx context.Context, proxy haproxy.Client) (farms []*farm, _ error) {
	backends, err := proxy.Backends(ctx)
	if err != nil {
		return nil, err
	}
	now, kept := h.env.Clock.Now(), map[backendID]bool{}
	for _, backend := range backends {
		id, owner := idOf(proxy, backend.Name), h.ownerOf(backend.Name)
		service := findService(h.env, owner.Namespace, owner.Name)
		asks := service != nil && asksForWeights(service.Annotations)
		if !asks && h.journal.backends[id] == nil {
			continue
		}
		if h.farms[id] == nil {
			h.farms[id] = &farm{proxy: proxy, owner: owner, written: map[string][]int{}}
		}
		f := h.farms[id]
		f.Backend, f.service, f.refusal = backend, service, errNotAsked
		if asks {
			f.terms, f.refusal = readTerms(service.Annotations)
		}
		if f.refusal == nil && !backend.FollowsWeights() {
			f.refusal = fmt.Errorf("HAProxy balances it by %s, and not by roundrobin, leastconn or random", backend.Algorithm)
		}
		if f.refusal == nil {
			f.traffic.observe(backend.Servers, now, f.terms.SettleS)
		} else {
			f.traffic = traffic{}
		}
		farms, kept[id] = append(farms, f), true
	}

	gone := func(id backendID) bool { return !kept[id] && strings.HasSuffix(string(id), string(idOf(proxy, ""))) }
	maps.DeleteFunc(h.farms, func(id backendID, _ *farm) bool { return gone(id) })
	for id := range h.journal.backends {
		if gone(id) {
			h.journal.put(id, nil)
		}
	}
	return farms, nil
}

func (h *haproxyRouter) settle(ctx context.Context, index podIndex, f *farm, serviceRatePerS float64) (err error) {
	if f.refusal == nil && !f.traffic.known {
		return nil // A rate takes two readings.
	}
	id := idOf(f.proxy, f.Name)
	own := f.ownWeights(h.journal.backends[id])
	targets := make([]target, len(f.Servers))
	for i, server := range f.Servers {
		targets[i] = target{name: server.Name, present: server.Weight, own: own[server.Name].Own}
	}

	result := f.decide(h.env, index, targets, serviceRatePerS)
	if !h.env.DryRun {
		if result.why == nil || h.journal.backends[id] != nil {
			h.journal.put(id, own)
		}
		if result.why == nil {
			if err := h.journal.save(ctx); err != nil {
				result = f.shares.giveUp(targets, err)
			}
		}
		if err = f.write(ctx, targets); err != nil {
			return fmt.Errorf("HAProxy at %s: %w", f.proxy, err)
		}
		if result.why != nil {
			h.journal.put(id, nil)
		}
	}
	if f.service != nil {
		h.reports.tell(f.service, "HAProxy backend "+string(id), result)
	}
	return nil
}

// ownWeights takes any weight that Sunward did not set for the user's.
func (f *farm) ownWeights(recorded map[string]ownWeight) map[string]ownWeight {
	own := map[string]ownWeight{}
	for _, server := range f.Servers {
		weight, found := recorded[server.Name]
		written, sure := f.written[server.Name]
		if !found || weight.Configured != server.ConfiguredWeight || (sure && !slices.Contains(written, server.Weight)) {
			weight = ownWeight{Own: server.Weight, Configured: server.ConfiguredWeight}
		}
		own[server.Name] = weight
	}
	return own
}

func (f *farm) decide(env *loop.Env, index podIndex, targets []target, serviceRatePerS float64) outcome {
	if f.refusal != nil {
		return f.shares.giveUp(targets, f.refusal)
	}
	pods, err := index.readyPods(env, f.service)
	if err != nil {
		return f.shares.giveUp(targets, err)
	}
	terms := f.terms
	if math.IsNaN(terms.RatePerS) {
		terms.RatePerS = serviceRatePerS
	}
	byName, byAddress := indexPods(pods)
	for i, server := range f.Servers {
		pod, each := cmp.Or(byName[server.Name], byAddress[server.Address]), &targets[i]
		if each.ready = pod != nil; each.ready && server.InService {
			each.Replicas = []libscore.Replica{replicaOf(pod)}
		}
		each.MeasuredS, each.MeasuredRatePerS, each.FailedShare = f.traffic.measured(server)
		if f.traffic.ratePerS > 0 { // Other proxies are taken to share out as this one does.
			each.MeasuredRatePerS = min(each.MeasuredRatePerS*terms.RatePerS/f.traffic.ratePerS, libscore.QuantityMax)
		}
	}
	return f.shares.advance(env, terms, haproxy.WeightMax, targets)
}

func indexPods(pods []*v1.Pod) (byName map[string]*v1.Pod, byAddress map[netip.Addr]*v1.Pod) {
	byName, byAddress = map[string]*v1.Pod{}, map[netip.Addr]*v1.Pod{}
	for _, pod := range pods {
		byName[pod.Name] = pod
		for _, ip := range pod.Status.PodIPs {
			if address, err := netip.ParseAddr(ip.IP); err == nil {
				byAddress[address] = pod
			}
		}
	}
	return byName, byAddress
}

// write raises weights before it lowers any, so that they are never all zero on the way.
func (f *farm) write(ctx context.Context, targets []target) error {
	clear(f.written)
	for _, each := range targets {
		f.written[each.name] = []int{each.present}
	}
	slices.SortStableFunc(targets, func(a, b target) int { return cmp.Compare(b.Weight-b.present, a.Weight-a.present) })
	for _, each := range targets {
		if each.Weight == each.present {
			continue
		}
		f.written[each.name] = []int{each.present, each.Weight}
		if err := f.proxy.SetWeight(ctx, f.Name, each.name, each.Weight); err != nil {
			return err
		}
		f.written[each.name] = []int{each.Weight}
	}
	return nil
}
