package podmetrics

import (
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestDecode(t *testing.T) {
	for _, row := range []struct {
		containers string
		cores      float64 // Negative for no sample.
	}{
		{`{"usage": {"cpu": "123456789n", "memory": "5Mi"}}, {"usage": {"cpu": "2"}}`, 2.123456789},
		{`{"usage": {"cpu": "0"}}`, 0},
		{``, -1},
		{`{"usage": {"cpu": "1"}}, {"usage": {}}`, -1},
		{`{"usage": {"cpu": "1"}}, {"usage": {"cpu": "-500m"}}`, -1},
		{`{"usage": {"cpu": "1e999999999"}}`, -1},
	} {
		samples, err := decode(strings.NewReader(`{"kind": "PodMetricsList", "items": [{"metadata": {"namespace": "team", "name": "work"},
			"timestamp": "2024-06-01T00:00:00Z", "containers": [` + row.containers + `]}]}`))
		cores := -1.0
		if sample := samples[types.NamespacedName{Namespace: "team", Name: "work"}]; sample != nil && sample.Time.Year() == 2024 {
			cores = sample.CPU
		}
		if err != nil || math.Abs(cores-row.cores) > 1e-9 {
			t.Errorf("%s: got %g cores and %v", row.containers, cores, err)
		}
	}
	for _, reply := range []string{``, `<html>`, `{}`, `{"kind": "PodMetricsList", "items": [{"metadata"`} {
		if _, err := decode(strings.NewReader(reply)); err == nil {
			t.Errorf("%q was accepted", reply)
		}
	}
}
