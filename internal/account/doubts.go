package account

import (
	v1 "k8s.io/api/core/v1"

	"sunward.dev/sunward/internal/libscore"
)

// WarnWith sets who is told, from now on, of each bound pod whose statements are not believed. It is
// called with the account locked.
func (a *Account) WarnWith(warn func(pod *v1.Pod, text string)) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.warn = warn
}

// believed gives a stay as it is to be published. Serve judges each statement again, by the same
// limits, but does not see a namespace's starts together.
func (a *Account) believed(entry *podEntry) libscore.Stay {
	stay := entry.stay
	pod := &stay.Pod
	// The requests of a pod that we have just placed fit its node.
	if stay.Decision != nil && pod.StartupWh == 0 && pod.DiskMBPerS == 0 && pod.NetworkMBPerS == 0 && pod.TalksTo == "" {
		return stay
	}
	doubts := a.cluster.PodDoubts(stay.Pod)
	if doubts.TooManyStarts {
		stay.Pod.StartupWh = 0
	}
	if doubts.Text != "" && doubts.Text != entry.doubts && a.warn != nil {
		a.warn(entry.object, doubts.Text)
	}
	entry.doubts = doubts.Text
	return stay
}
