package account

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/internal/podmetrics"
)

// UseHealth is how the last reading of the metrics API went.
type UseHealth struct {
	Up           bool
	MeasuredPods int
}

// FollowUse counts pods by what the metrics API says that they use, until ctx is done. With an
// interval of 0 it returns at once.
func (a *Account) FollowUse(ctx context.Context, client kubernetes.Interface, interval time.Duration) {
	if interval == 0 {
		return
	}
	logged := ""
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		samples, err := podmetrics.Read(ctx, client.Discovery().RESTClient())
		a.measure(samples, err == nil, time.Now())

		news := "Sunward reads what pods use from the metrics API"
		if errors.Is(err, podmetrics.ErrAbsent) {
			news, err = "Sunward counts pods by their requests, since the cluster has no metrics API", nil
		} else if err != nil {
			news = "Sunward cannot read the metrics API, and falls back on requests"
		}
		if news != logged && err != nil {
			a.logger.Error(err, news)
		} else if news != logged {
			a.logger.Info(news)
		}
		logged = news
	}, interval)
}

// UseHealth is zero before the first reading.
func (a *Account) UseHealth() UseHealth {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.useHealth
}

// UsualUtilization is what pods like this one were measured to use, or 0 if that is not known.
func (a *Account) UsualUtilization(wishes describe.Wishes) float64 {
	if wishes.Group == "" && wishes.Owner == "" {
		return 0
	}
	return a.useBook.Expect(wishes.Pod, time.Now())
}

// measure takes the lock for one pod at a time, so that scheduling goes on meanwhile.
func (a *Account) measure(samples podmetrics.Samples, up bool, now time.Time) {
	a.mutex.Lock()
	uids := slices.Collect(maps.Keys(a.pods))
	a.mutex.Unlock()

	health := UseHealth{Up: up}
	for _, uid := range uids {
		if a.measurePod(uid, samples, now) {
			health.MeasuredPods++
		}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.useHealth = health
}

func (a *Account) measurePod(uid types.UID, samples podmetrics.Samples, now time.Time) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	entry := a.pods[uid]
	if entry == nil || !entry.bound {
		return false
	}
	stay := &entry.stay
	sample := samples[types.NamespacedName{Namespace: stay.Namespace, Name: stay.Name}]
	if sample == nil && entry.use == (libscore.PodUse{}) {
		return false
	}
	var err error
	entry.use, err = a.useBook.Follow(entry.use, stay.Pod, stay.Start, sample, now)
	a.reportPod(err, entry.object)
	if measured, cores := entry.use.Measured(); measured != stay.Pod.Measured || cores != stay.Pod.MeasuredCPU {
		a.recount(entry)
	}
	return stay.Pod.Measured
}
