// Package loop is how a job, such as sleep or routing, plugs into sunward-controller.
//
// To add one, implement Loop in a package of its own, and add it to the list in newCommand, in
// cmd/sunward-controller/main.go. Keep it off until one of its flags turns it on. Its Env has the shared informers,
// libscore's cluster and an event recorder. It runs only while its process leads, so whatever the next leader needs
// must be on Kubernetes objects. Honour Env.DryRun, register metrics with component-base's legacyregistry, and give
// the job its rights in the chart's controller-rbac.yaml.
package loop

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/pflag"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"

	"sunward.dev/sunward/internal/account"
	"sunward.dev/sunward/internal/libscore"
)

// ErrLeaseLost is the cause of the end of Run's context when another process may already lead.
var ErrLeaseLost = errors.New("lost the lease")

// Loop is one of the controller's jobs.
type Loop interface {
	// AddFlags comes first.
	AddFlags(flags *pflag.FlagSet)
	// Configure checks the flags, and says whether they turn the loop on. An error is the user's.
	Configure() (enabled bool, err error)
	// Prepare asks for informers, which have not started yet. A standby calls it too, so it must
	// write nothing.
	Prepare(env *Env) error
	// Run starts once this process leads and every informer of Env.Informers has synced. It
	// returns when ctx is done and its last request has ended: only then is the lease given up.
	Run(ctx context.Context)
}

// Server is a Loop with work that a standby does too.
type Server interface {
	// Serve starts once every informer of Env.Informers has synced.
	Serve(ctx context.Context)
}

// Env is what the loops share.
type Env struct {
	Config    *rest.Config // For other clients, such as a dynamic one.
	Client    kubernetes.Interface
	Informers informers.SharedInformerFactory // Its pod informer leaves out pods that have ended.
	Account   *account.Account                // Knows every node and bound pod, and reads Redis.
	Policy    *libscore.Policy
	HasLeader func() bool // This replica or another has just renewed the lease. For use from Serve on.
	Clock     clock.PassiveClock
	Events    events.EventRecorder
	Namespace string // The controller's own.
	DryRun    bool   // Say what would be done, in events and the log, and change nothing.

	mutex    sync.Mutex
	policies map[string]*libscore.Policy
}

// PolicyNamed gives the policy that a pod asks for. Any but the controller's own has its default parameters.
// The same name always gives the same pointer.
func (e *Env) PolicyNamed(name string) (_ *libscore.Policy, err error) {
	if name == "" || name == e.Policy.Name() {
		return e.Policy, nil
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.policies == nil {
		e.policies = map[string]*libscore.Policy{}
	}
	if e.policies[name] == nil {
		e.policies[name], err = libscore.NewPolicy(name)
	}
	return e.policies[name], err
}
