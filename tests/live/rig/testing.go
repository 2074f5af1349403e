package rig

import (
	"context"
	"slices"
	"strings"
	"testing"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// MustAwait is Await for a test, which it ends if the check never passes.
func MustAwait(ctx context.Context, t testing.TB, check func() error) {
	t.Helper()
	Must(t, Await(ctx, check))
}

// Own takes the result of starting a process, and kills that process when the test ends.
func Own(t testing.TB, process *Process, startErr error) *Process {
	t.Helper()
	Must(t, startErr)
	t.Cleanup(process.Kill)
	return process
}

// OwnWithRights is Own for a program of the chart's, whose rights must be enough for whatever the test does.
// The test fails if the program has logged a refusal, or any of the other faults.
func OwnWithRights(t testing.TB, process *Process, otherFaults ...string) {
	faults := append([]string{"forbidden"}, otherFaults...)
	t.Cleanup(func() {
		process.Kill()
		for line := range strings.Lines(process.Log()) {
			if slices.ContainsFunc(faults, func(fault string) bool { return strings.Contains(line, fault) }) {
				t.Error("Sunward logged:", line)
			}
		}
	})
}
