package libscore

// #include <sunward/use.h>
import "C"

import "time"

// UseSample is sw_use_sample.
type UseSample struct {
	CPU  float64
	Time time.Time
}

// PodUse is sw_pod_use. The zero value is a pod that has not been measured.
type PodUse struct{ c C.sw_pod_use }

// Measured tells whether a recent sample stands in for the pod's requests, and gives its cores.
func (u PodUse) Measured() (bool, float64) { return bool(u.c.measured), float64(u.c.cpu) }

// UseBook is sw_use_book. All but Close is safe for concurrent use.
type UseBook struct{ c *C.sw_use_book }

// NewUseBook makes an empty book.
func NewUseBook() (*UseBook, error) {
	var c *C.sw_use_book
	if err := check(C.sw_use_book_new(&c)); err != nil {
		return nil, err
	}
	return &UseBook{c}, nil
}

// Close frees the book.
func (b *UseBook) Close() {
	C.sw_use_book_free(b.c)
	b.c = nil
}

// Follow gives a running pod's use after a reading. The sample is nil if the reading had none.
func (b *UseBook) Follow(use PodUse, pod Pod, start time.Time, sample *UseSample, now time.Time) (PodUse, error) {
	var l loan
	defer l.Unpin()
	var in *C.sw_use_sample
	if sample != nil {
		in = &C.sw_use_sample{cpu: C.double(sample.CPU), wall_s: wallS(sample.Time)}
	}
	err := check(C.sw_use_follow(b.c, l.pod(pod), wallS(start), in, wallS(now), &use.c))
	return use, err
}

// Expect gives the utilization of pods like this one, or 0 if that is not known.
func (b *UseBook) Expect(pod Pod, now time.Time) float64 {
	var l loan
	defer l.Unpin()
	var utilization C.double
	C.sw_use_expect(b.c, l.pod(pod), wallS(now), &utilization)
	return float64(utilization)
}
