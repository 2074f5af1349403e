package batch

import "testing"

func TestTheGuideToKueueCanBeFollowed(t *testing.T) {
	w := newWorld(t, "SUNWARD_TOOLS", nil)
	w.startKueue("batch/job", "job")
	reader, err := w.NewReader(w.ctx, t.TempDir())
	w.must(err)
	t.Cleanup(reader.Close)

	// What the page says that you need. A short step spares the test a minute's wait for the freed job.
	for _, command := range []string{
		"helm install sunward oci://$REGISTRY/charts/sunward -n sunward --create-namespace --set controller.kueue.step=10s",
		"kubectl create namespace batch && kubectl label namespace batch sunward.dev/enabled=true",
	} {
		_, err := reader.Run(command)
		w.must(err)
	}
	w.must(reader.Follow("docs/guide/kueue.md"))
}
