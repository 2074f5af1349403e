// Package live tests the scheduler with a real etcd, kube-apiserver, KWOK, Redis and sunward serve.
// The tests share one control plane and take turns; each has its own nodes and other servers.
package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"sunward.dev/sunward/tests/live/rig"
)

// Nil if the tests were not started through make.
var shared *rig.Rig

func TestMain(m *testing.M) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)

	os.Setenv("SUNWARD_POD_GROUPS", "1") // For the control plane, whenever it starts.
	var err error
	if shared, err = rig.Up(context.Background(), true); errors.Is(err, rig.ErrNoPrograms) {
		os.Exit(m.Run()) // Each test skips, and says why.
	} else if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}

	finished := make(chan int)
	go func() { finished <- m.Run() }()
	code := 1
	select {
	case code = <-finished:
	case <-interrupts:
	}
	if code != 0 {
		fmt.Fprintln(os.Stderr, "The logs are in", shared.Dir)
	}
	if err := shared.Down(code != 0); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// takesLong marks a test of 20 s or more, which a plain `make test` leaves out.
func takesLong(t *testing.T) {
	if testing.Short() {
		t.Skip("a long test: run make test-live, or make test LONG=1")
	}
}
