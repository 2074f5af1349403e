package sunward

import (
	"errors"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/metrics"
)

// An event costs the API server as much as a bind does. So the explanation is no second event:
// PostBind writes the usual Scheduled event with more in its note, and the scheduler's own is
// dropped.
const (
	reasonScheduled         = "Scheduled"
	reasonInvalidAnnotation = "InvalidAnnotation"
	reasonImpossible        = "ImpossibleStatement"
	noteBytesMax            = 1024 // The API server refuses a longer note.
)

func (r *reservation) announce(recorder events.EventRecorder, pod *v1.Pod, node string) {
	if len(r.problems) > 0 {
		recorder.Eventf(pod, nil, v1.EventTypeWarning, reasonInvalidAnnotation, "Scheduling", "%s", note(r.problems))
	}
	sentences := []string{fmt.Sprintf("Successfully assigned %s/%s to %s.", pod.Namespace, pod.Name, node)}
	switch {
	case r.uncontested:
		sentences = append(sentences, "No other node was in question.")
	case r.scoringErr != nil:
		sentences = append(sentences, fmt.Sprintf("Sunward gave no scores: %v.", r.scoringErr))
	}
	if r.keptApart && !r.uncontested {
		sentences = append(sentences, "Spreading came first.")
	}
	if r.decision != nil {
		sentences = append(sentences, r.decision.String())
	}
	recorder.Eventf(pod, nil, v1.EventTypeNormal, reasonScheduled, "Binding", "%s", note(sentences))
}

// warnOfStatements is for any pod that counts, whichever scheduler placed it.
func (p *Plugin) warnOfStatements(pod *v1.Pod, text string) {
	p.handle.EventRecorder().Eventf(pod, nil, v1.EventTypeWarning, reasonImpossible, "Accounting", "%s", text)
}

func (r *reservation) count() {
	switch {
	case r.uncontested:
		metrics.PlacedOnOnlyNode.Inc()
	case r.scoringErr == nil:
		metrics.PlacedByScore.Inc()
	case errors.Is(r.scoringErr, libscore.ErrNoOpinion):
		metrics.PlacedNoOpinion.Inc()
	case errors.Is(r.scoringErr, libscore.ErrStale):
		metrics.PlacedNoData.Inc()
	default:
		metrics.PlacedAfterError.Inc()
	}
}

func note(sentences []string) string {
	text := strings.Join(sentences, " ")
	if len(text) <= noteBytesMax {
		return text
	}
	const ellipsis = "..."
	return strings.ToValidUTF8(text[:noteBytesMax-len(ellipsis)], "") + ellipsis
}

// quieten gives a profile as the scheduler is to see it. Plugins keep its real recorder, whose type
// varies by version.
func quieten[Recorder events.EventRecorder](profile framework.Framework, recorder Recorder) framework.Framework {
	return any(quietProfile[Recorder]{profile, any(quietRecorder[Recorder]{recorder}).(Recorder)}).(framework.Framework)
}

type quietProfile[Recorder any] struct {
	framework.Framework
	recorder Recorder
}

func (p quietProfile[Recorder]) EventRecorder() Recorder { return p.recorder }

// quietRecorder drops Scheduled events.
type quietRecorder[Recorder any] struct{ next events.EventRecorder }

func (r quietRecorder[Recorder]) WithLogger(klog.Logger) Recorder { return any(r).(Recorder) }

func (r quietRecorder[Recorder]) Eventf(regarding, related runtime.Object, kind, reason, action, note string, args ...any) {
	if reason != reasonScheduled {
		r.next.Eventf(regarding, related, kind, reason, action, note, args...)
	}
}
