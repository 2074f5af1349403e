package route

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/libscore"
)

// target is something that a proxy gives a weight to: a server, or a backendRef.
type target struct {
	libscore.Backend
	name         string
	present, own int  // Weights. One whose own is 0 is being drained, and stays at 0.
	ready        bool // It has a ready pod, though the proxy may not be using it.
}

// shares remembers a group of targets between passes, more exactly than their weights can.
type shares struct {
	byName map[string]float64
	at     time.Time
}

// advance sets each target's Weight: libscore's, or its own if the outcome is not weighted.
func (s *shares) advance(env *loop.Env, terms libscore.RouteTerms, weightMax int, targets []target) outcome {
	service := libscore.Service{RouteTerms: terms, Policy: env.Policy, Now: env.Clock.Now(), WeightMax: weightMax}
	if env.DryRun {
		service.ElapsedS = math.Inf(1) // To say where the shares would end up.
	} else if s.byName != nil {
		service.ElapsedS = service.Now.Sub(s.at).Seconds()
	}
	for _, each := range targets {
		if each.Share = s.byName[each.name]; s.byName == nil {
			each.Share = float64(each.present)
		}
		if each.own == 0 {
			each.Replicas = nil
		}
		service.Backends = append(service.Backends, each.Backend)
	}

	state, err := env.Account.Cluster().Route(service)
	if err != nil {
		return s.giveUp(targets, explain(err, env.Policy))
	}
	s.byName, s.at = map[string]float64{}, service.Now
	var listed []string
	for i, backend := range service.Backends {
		each := &targets[i]
		s.byName[each.name], each.Share, each.Weight = backend.Share, backend.Share, backend.Weight
		// So that the proxy can fall back on it, and a user's 0 is never taken for Sunward's.
		if each.ready && each.own > 0 {
			each.Weight = max(each.Weight, 1)
		}
		listed = append(listed, fmt.Sprintf("%s %.0f%%", each.name, 100*backend.Share))
	}
	return weighted(state, strings.Join(listed, ", "))
}

// giveUp sets each target's Weight to its own.
func (s *shares) giveUp(targets []target, why error) outcome {
	*s = shares{}
	for i := range targets {
		targets[i].Weight = targets[i].own
	}
	return unweighted(why)
}

func explain(err error, policy *libscore.Policy) error {
	switch err {
	case libscore.ErrStale:
		return errors.New("a pod's site has no fresh data")
	case libscore.ErrNoReplicas:
		return errors.New("no backend has a ready pod")
	case libscore.ErrNoOpinion:
		return fmt.Errorf("the policy %s does not route", policy.Name())
	}
	return err
}
