package libscore

// #include <sunward/traffic.h>
import "C"

import (
	"time"
	"unsafe"
)

// SmoothRate gives a service's rate after more requests. Start with NaN.
func SmoothRate(ratePerS float64, requests int64, elapsed time.Duration, settleS float64) float64 {
	return float64(C.sw_rate_smooth(C.double(ratePerS), C.double(requests), C.double(elapsed.Seconds()), C.double(settleS)))
}

// Traffic is sw_traffic. The zero value has seen no request.
type Traffic struct{ c C.sw_traffic }

// Add averages over about the last `window` requests.
func (t *Traffic) Add(requests, failures int64, elapsed time.Duration, window int) {
	t.c = C.sw_traffic_add(t.c, C.double(requests), C.double(failures), C.double(elapsed.Seconds()), C.double(window))
}

// Averages is false before the first request.
func (t *Traffic) Averages() (ratePerS, failedShare float64, known bool) {
	return float64(t.c.rate_per_s), float64(t.c.failed_share), t.c.requests > 0
}

// WeightChange is sw_weight_change.
type WeightChange struct {
	Present, Weight int
	Share           float64
}

// WorthWriting is false while all shares are near the present ones.
func WorthWriting(changes []WeightChange) bool {
	c := make([]C.sw_weight_change, len(changes))
	for i, change := range changes {
		c[i] = C.sw_weight_change{present: C.uint32_t(change.Present), weight: C.uint32_t(change.Weight), share: C.double(change.Share)}
	}
	return bool(C.sw_weights_worth_writing(unsafe.SliceData(c), C.size_t(len(c))))
}
