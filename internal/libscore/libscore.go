// Package libscore binds the C library of that name. It converts, calls and maps errors: all
// energy arithmetic, and every decision that rests on it, are on the other side. `make libscore`
// writes link.go, which says where the library is.
package libscore

/*
#cgo CFLAGS: -I${SRCDIR}/../../include
#include <sunward/clock.h>
#include <sunward/energy.h>
*/
import "C"

import (
	"runtime"
	"time"
	"unsafe"
)

// Version is Sunward's version.
const Version = C.SW_VERSION

// NameBytesMax limits every name that libscore is given.
const NameBytesMax = C.SW_NAME_SIZE - 1

// QuantityMax limits every amount.
const QuantityMax = C.SW_QUANTITY_MAX

// Error is a status other than SW_OK.
type Error int

// The errors that callers tell apart.
const (
	ErrInvalid   Error = C.SW_EINVAL
	ErrNotFound  Error = C.SW_ENOTFOUND
	ErrStale     Error = C.SW_ESTALE
	ErrNoOpinion Error = C.SW_ENOOPINION
)

func (e Error) Error() string { return C.GoString(C.sw_strerror(C.sw_status(e))) }

func check(status C.sw_status) error {
	if status == C.SW_OK {
		return nil
	}
	return Error(status)
}

// checkRemoval is check for calls where what is already gone is no fault.
func checkRemoval(status C.sw_status) error {
	if status == C.SW_ENOTFOUND {
		return nil
	}
	return check(status)
}

// loan holds the Go memory that one call's arguments point to. libscore keeps none of it.
type loan struct{ runtime.Pinner }

func (l *loan) text(s string) *C.char {
	bytes := make([]byte, len(s)+1)
	for i := range len(s) {
		// A NUL would end the text early, and so turn a malformed value into a valid one.
		if bytes[i] = s[i]; s[i] == 0 {
			bytes[i] = '?'
		}
	}
	l.Pin(&bytes[0])
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}

func wallS(t time.Time) C.double { return C.double(t.UnixMicro()) / 1e6 }

// setWallS leaves the field at its default for a zero time.
func setWallS(field *C.double, t time.Time) {
	if !t.IsZero() {
		*field = wallS(t)
	}
}

// ParseDuration reads "90s", "1h30m" or "1.5d" as seconds, as a scenario file would.
func ParseDuration(text string) (float64, error) {
	var l loan
	defer l.Unpin()
	var durationS C.double
	err := check(C.sw_duration_parse(l.text(text), &durationS))
	return float64(durationS), err
}
