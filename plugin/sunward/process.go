package sunward

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/hold"
	"sunward.dev/sunward/plugin/metrics"
)

// Process is what the profiles of one scheduler share: one account, and so one writer to Redis.
// Register NewPlugin, build the scheduler, and call Attach before running it. Or call only Shadow.
//
// Nothing here is freed. Informers and binds use it until the process exits.
type Process struct {
	// LabelKeys are published with each pod. Set them first.
	LabelKeys describe.LabelKeys

	account  *account.Account // Nil if no profile has the plugin.
	holder   *hold.Holder     // Nil in shadow mode.
	settings settings
	plugins  map[string]*Plugin      // By profile.
	profiles map[string]hold.Profile // Those with the plugin.
	leads    atomic.Bool
	warn     func(pod *v1.Pod, text string)
}

// NewPlugin is the plugin's factory, which the scheduler calls once for each profile.
func (p *Process) NewPlugin(ctx context.Context, object runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
	args, settings, policies, err := readArgs(object)
	if err != nil {
		return nil, err
	}
	if err := p.open(ctx, settings, handle.SharedInformerFactory()); err != nil {
		policies.close()
		return nil, fmt.Errorf("args: %w", err)
	}
	klog.FromContext(ctx).Info("Sunward serves a profile", "version", libscore.Version,
		"profile", handle.ProfileName(), "policy", policies[""].Name(), "redis", settings.store.Address)
	plugin := &Plugin{handle: handle, account: p.account, holder: p.holder, policies: policies, shortlists: ptr.Deref(args.Shortlist, true)}
	plugin.log.startsUntil = time.Now().Add(account.StartPatience)
	p.plugins[handle.ProfileName()] = plugin
	p.profiles[handle.ProfileName()] = plugin.profile()
	p.warn = plugin.warnOfStatements
	return plugin, nil
}

func (p *Process) open(ctx context.Context, settings settings, factory informers.SharedInformerFactory) (err error) {
	if p.account == nil {
		p.plugins, p.profiles = map[string]*Plugin{}, map[string]hold.Profile{}
		if err = p.openAccount(ctx, settings, factory); err == nil {
			p.holder, err = hold.New(p.account, factory, clock.RealClock{}, settings.maxHeldPriority)
		}
	} else if settings != p.settings {
		err = fmt.Errorf("all but policy, policies and shortlist must be as in profile %q", slices.Min(slices.Collect(maps.Keys(p.plugins))))
	}
	return err
}

func (p *Process) openAccount(ctx context.Context, settings settings, factory informers.SharedInformerFactory) (err error) {
	p.settings = settings
	if p.account, err = account.New(ctx, settings.store, factory); err == nil {
		p.account.DefaultSite, p.account.Packs = settings.defaultSite, settings.packs
		p.account.LabelKeys, p.account.MaxHeldPriority = p.LabelKeys, settings.maxHeldPriority
	}
	return err
}

// Attach does what a plugin cannot do from inside: it takes over the Scheduled event, narrows the
// nodes to try, paces binds, parks held pods outside the queue, and learns when this
// process leads.
func (p *Process) Attach(ctx context.Context, sched *scheduler.Scheduler, configuration *config.KubeSchedulerConfiguration, client kubernetes.Interface) error {
	if p.account == nil {
		return nil
	}
	p.account.FollowDevices(ctx, client)
	// An extender's scores are beyond what a shortlist can allow for.
	extended := slices.ContainsFunc(sched.Extenders, fwk.Extender.IsPrioritizer)
	bindsInFlight := make(chan struct{}, bindsInFlightMax)
	for _, profile := range configuration.Profiles {
		name := profile.SchedulerName
		plugin, ours := p.plugins[name]
		if !ours {
			continue
		}
		plugins := sched.Profiles[name].ListPlugins()
		if err := checkEnabled(plugins); err != nil {
			return fmt.Errorf("profile %q: %w", name, err)
		}
		plugin.honoursGangs = slices.ContainsFunc(plugins.PreEnqueue.Enabled, func(plugin config.Plugin) bool { return plugin.Name == gangPlugin })
		if percentage := ptr.Deref(profile.PercentageOfNodesToScore, ptr.Deref(configuration.PercentageOfNodesToScore, 0)); percentage != 100 {
			klog.FromContext(ctx).Error(errHiddenNodes, "Sunward may miss the cleanest site", "profile", name, "percentageOfNodesToScore", percentage)
		}
		plugin.stock = newStockPlugins(ctx, sched.Profiles[name], profile.PluginConfig)
		if plugin.shortlists && !extended {
			plugin.scoreboard = newScoreboard(plugins.Score.Enabled, profile.PluginConfig)
		}
		sched.Profiles[name] = quieten(pacedProfile{sched.Profiles[name], bindsInFlight}, sched.Profiles[name].EventRecorder())
	}
	sched.SchedulePod = withTries(sched.SchedulePod, p.plugins)

	sched.SchedulingQueue = leadersQueue{p.holder.Park(sched.SchedulingQueue, p.profiles), func() {
		p.account.WarnWith(p.warn)
		p.lead(ctx, client)
		go p.holder.FollowSwitch(ctx, client, p.settings.releaseSwitch)
		p.holder.Lead()
		go p.holder.ShowConditions(ctx, client)
	}}
	go p.holder.Run(ctx, client)
	p.report(ctx)
	return nil
}

var errHiddenNodes = errors.New("above 100 nodes, only a sample is scored unless percentageOfNodesToScore is 100")

// leadersQueue tells when the scheduler starts its queue, which only the leader does. One that
// loses its lease exits.
type leadersQueue struct {
	queue.SchedulingQueue
	lead func()
}

func (q leadersQueue) Run(logger klog.Logger) {
	q.SchedulingQueue.Run(logger)
	q.lead()
}

func (p *Process) lead(ctx context.Context, client kubernetes.Interface) {
	p.leads.Store(p.account.Lead(ctx))
	go p.account.FollowSuccesses(ctx, client)
	go p.account.FollowUse(ctx, client, p.settings.usageInterval)
}

// report starts the metrics, and the log of the link to Redis.
func (p *Process) report(ctx context.Context) {
	metrics.Register(p.state)
	var before libscore.Health
	var link account.RedisLog
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		now := p.account.Health()
		link.Tell(klog.FromContext(ctx), now, time.Now())
		logFreshSites(klog.FromContext(ctx), before, now)
		before = now
	}, 250*time.Millisecond)
}

func (p *Process) state() metrics.State {
	redis, use := p.account.Health(), p.account.UseHealth()
	state := metrics.State{
		Leading: p.Leads(), Shadow: p.holder == nil,
		RedisConnected: redis.Connected, FreshSites: redis.FreshSites, RefusedValues: redis.RefusedValues,
		MetricsAPIUp: use.Up, MeasuredPods: use.MeasuredPods,
	}
	if p.holder != nil {
		state.HeldPods, state.OverduePods = p.holder.Count()
		state.ReleaseAll = p.holder.ReleasesAll()
	}
	return state
}

// checkEnabled refuses a profile that would quietly score without counting, or the like.
func checkEnabled(plugins *config.Plugins) error {
	points := []struct {
		name string
		set  config.PluginSet
	}{
		{"preScore", plugins.PreScore}, {"score", plugins.Score}, {"reserve", plugins.Reserve},
		{"postBind", plugins.PostBind}, {"preEnqueue", plugins.PreEnqueue},
	}
	for _, point := range points {
		if !slices.ContainsFunc(point.set.Enabled, func(plugin config.Plugin) bool { return plugin.Name == Name }) {
			return fmt.Errorf("%s is not enabled at %s: enable it under multiPoint", Name, point.name)
		}
	}
	return nil
}
