package hold

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func TestNextRun(t *testing.T) {
	for _, row := range []struct{ name, schedule, zone, due, want string }{
		{"hourly", "@hourly", "UTC", "2024-03-30T02:00:00Z", "2024-03-30T03:00:00Z"},
		{"a day of 23 hours", "0 6 * * *", "Europe/Amsterdam", "2024-03-30T05:00:00Z", "2024-03-31T04:00:00Z"},
		{"over a weekend", "30 9 * * 1-5", "Asia/Kolkata", "2024-03-29T04:00:00Z", "2024-04-01T04:00:00Z"},
		{"started by hand", "0 6 * * *", "UTC", "", "2024-01-02T06:00:00Z"},
		{"never again", "0 0 30 2 *", "UTC", "", "0001-01-01T00:00:00Z"},
	} {
		got, err := nextRun(
			&batchv1.CronJob{Spec: batchv1.CronJobSpec{Schedule: row.schedule, TimeZone: &row.zone}},
			&batchv1.Job{ObjectMeta: metav1.ObjectMeta{
				CreationTimestamp: metav1.Date(2024, 1, 1, 12, 0, 0, 0, time.UTC),
				Annotations:       map[string]string{batchv1.CronJobScheduledTimestampAnnotation: row.due},
			}})
		if err != nil || got.UTC().Format(time.RFC3339) != row.want {
			t.Errorf("%s: got %v and %v, want %s", row.name, got, err, row.want)
		}
	}
}

func TestLimitsOfJob(t *testing.T) {
	start := time.Unix(1717200000, 0)
	for _, row := range []struct {
		name string
		spec batchv1.JobSpec
		want limits
	}{
		{"none", batchv1.JobSpec{}, limits{}},
		{"deadline", batchv1.JobSpec{ActiveDeadlineSeconds: ptr.To[int64](60)}, limits{finishBy: start.Add(time.Minute)}},
		{"endless deadline", batchv1.JobSpec{ActiveDeadlineSeconds: ptr.To[int64](1 << 62)}, limits{}},
		{"all at once", batchv1.JobSpec{Completions: ptr.To[int32](4), Parallelism: ptr.To[int32](4)}, limits{}},
		{"one after another", batchv1.JobSpec{Completions: ptr.To[int32](4)}, limits{workflowSince: start}},
	} {
		job := &batchv1.Job{Spec: row.spec, Status: batchv1.JobStatus{StartTime: &metav1.Time{Time: start}}}
		if got := limitsOfJob(job); got != row.want {
			t.Errorf("%s: got %+v, want %+v", row.name, got, row.want)
		}
	}
}
