package job

import (
	"cmp"
	"math"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// A start that moves by less is no news.
const startNewsS = 3600

var (
	jobs = metrics.NewGaugeVec(&metrics.GaugeOpts{
		Name: "sunward_controller_jobs", Help: "Unfinished jobs that the controller has taken, by state.",
	}, []string{"state"})
	changes = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "sunward_controller_job_changes_total", Help: "Starts, pauses, resumes and changes of scale that were written to jobs.",
	}, []string{"change"})
	releases = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "sunward_controller_job_releases_total", Help: "Jobs that are planned no more, by reason.",
	}, []string{"reason"})
	failedWrites = metrics.NewCounter(&metrics.CounterOpts{
		Name: "sunward_controller_job_write_failures_total", Help: "Changes to jobs that failed, other than by a conflict.",
	})
	admissions = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "sunward_controller_job_admissions_total", Help: "New jobs that the webhook saw, by outcome.",
	}, []string{"outcome"})
	nominations = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "sunward_controller_job_nominations_total", Help: "Jobs that were offered to each of MultiKueue's worker clusters.",
	}, []string{"cluster"})
)

func init() {
	legacyregistry.MustRegister(jobs, changes, releases, failedWrites, admissions, nominations)
}

var releaseTexts = map[string]string{
	userSuspended: "Somebody else has suspended it, so it stays so.",
	userResumed:   "Somebody else has resumed it.",
	copied:        "Its state is that of another job.",
	finishing:     "Its pods have begun to finish, or it has none to start.",
	bySwitch:      "Sunward's switch lets all work go.",
}

var standings = []string{"waiting", "paused", "running", "released"}

func (l *Loop) note(r *record, s state) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case s.Released != "":
		r.standing = "released"
	case s.Scale > 0:
		r.standing = "running"
	case s.Progress.Stretches > 0:
		r.standing = "paused"
	default:
		r.standing = "waiting"
	}
}

func (l *Loop) measure() {
	counts := map[string]float64{}
	l.mutex.Lock()
	for _, r := range l.followed {
		counts[r.standing]++
	}
	l.mutex.Unlock()
	for _, standing := range standings {
		jobs.WithLabelValues(standing).Set(counts[standing])
	}
}

func (r *record) isNews(what string) bool {
	news := r.told != what
	r.told = what
	return news
}

func (r *record) isNewStart(startS float64) bool { return math.Abs(startS-r.toldStartS) >= startNewsS }

func (l *Loop) tellObjection(r *record, job *Job, v verdict, reason, text string) {
	switch {
	case reason == withdrawn || !r.isNews(text):
	case reason == malformed || v.Doubtful:
		l.Warn(job.Object, "JobNotPlanned", "%s It runs at once.", text)
	default:
		l.Say(job.Object, "JobNotPlanned", "%s", text)
	}
}

// tell reports what has just been written.
func (l *Loop) tell(r *record, job *Job, before, after state, cause string) {
	r.told = ""
	if before.Released != "" {
		return
	}
	if after.Fixed && !before.Fixed {
		l.Say(job.Object, "JobResized", "Somebody else has resized it, so Sunward scales it no more.")
	}
	if after.Released != "" {
		releases.WithLabelValues(after.Released).Inc()
	}
	if text := cmp.Or(cause, releaseTexts[after.Released]); text != "" {
		say := l.Say
		if after.Released == malformed || after.Released == failure {
			say = l.Warn
		}
		say(job.Object, "JobReleased", "%s Sunward changes it no more.", text)
		return
	}
	var reason, change string
	switch hasRun := after.Progress.Stretches > 0; {
	case r.plan == nil || after.Fixed != before.Fixed:
		return
	case after.Scale == 0 && before.Scale > 0:
		reason, change = "JobPaused", "pause"
	case after.Scale == 0 && r.isNewStart(r.plan.Hold().StartS()):
		reason = "JobWaits"
	case after.Scale == before.Scale:
		return
	case before.Scale > 0:
		reason, change = "JobScaled", "scale"
	case hasRun:
		reason, change = "JobResumed", "resume"
	default:
		reason, change = "JobStarted", "start"
	}
	if r.toldStartS = r.plan.Hold().StartS(); change != "" {
		changes.WithLabelValues(change).Inc()
	}
	l.Say(job.Object, reason, "%s", r.plan)
}
