package live

import (
	"os"
	"testing"

	"sunward.dev/sunward/tests/live/rig"
)

// The guide installs the chart itself, so it has a control plane of its own.
func TestTheGuideCanBeFollowed(t *testing.T) {
	if newEmptyWorld(t, nil).serverMinor() < 36 {
		t.Skip("the guide gives Sunward pods by a label, which needs Kubernetes 1.36")
	}
	cluster, err := rig.UpWith(t.Context(), true, os.Getenv("SUNWARD_TOOLS"), nil)
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Rig: cluster, t: t, ctx: t.Context()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("The logs are in", w.Dir)
		}
		w.must(w.Down(t.Failed()))
	})
	reader, err := w.NewReader(w.ctx, t.TempDir())
	w.must(err)
	t.Cleanup(reader.Close)

	// Each list begins on a cluster without Sunward.
	for _, pages := range [][]string{
		{"docs/guide/cloud.md", "docs/guide/jobs.md", "docs/guide/report.md"},
		{"README.md"},
		{"docs/guide/solar.md"},
	} {
		for _, page := range pages {
			if err := reader.Follow(page); err != nil {
				t.Error(err)
			}
		}
		w.must(reader.StartOver())
	}
}
