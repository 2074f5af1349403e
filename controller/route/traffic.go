package route

import (
	"math"
	"time"

	"sunward.dev/sunward/controller/route/haproxy"
	"sunward.dev/sunward/internal/libscore"
)

// traffic follows the counters of one HAProxy backend.
type traffic struct {
	at       time.Time
	servers  map[string]serverTraffic
	known    bool
	ratePerS float64
}

type serverTraffic struct {
	libscore.Traffic
	requests, failures int64 // As last read.
}

func (t *traffic) observe(servers []haproxy.Server, now time.Time, settleS float64) {
	elapsed, before := now.Sub(t.at), t.servers
	t.at, t.servers = now, map[string]serverTraffic{}
	var requests int64
	complete := before != nil && elapsed > 0
	for _, server := range servers {
		seen, found := before[server.Name]
		added, failed := server.Requests-seen.requests, server.Failures-seen.failures
		if added < 0 || failed < 0 { // HAProxy has reloaded.
			seen, complete = serverTraffic{}, false
		} else if found {
			seen.Add(added, failed, elapsed, haproxy.AveragedRequests)
			requests += added
		}
		seen.requests, seen.failures = server.Requests, server.Failures
		t.servers[server.Name] = seen
	}
	if !complete {
		return
	}
	if !t.known {
		t.ratePerS = math.NaN()
	}
	t.ratePerS, t.known = libscore.SmoothRate(t.ratePerS, requests, elapsed, settleS), true
}

// measured gives a server's response time, the rate at which it held and its failures, or zeros.
func (t *traffic) measured(server haproxy.Server) (responseS, ratePerS, failedShare float64) {
	seen := t.servers[server.Name]
	ratePerS, failedShare, known := seen.Averages()
	if !known || server.ResponseTime == 0 {
		return 0, 0, 0
	}
	return server.ResponseTime.Seconds(), ratePerS, failedShare
}
