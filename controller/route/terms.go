package route

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"sunward.dev/sunward/internal/libscore"
)

// Annotations of a Service, for HAProxy, or of an HTTPRoute.
const (
	optInKey      = "sunward.dev/route"
	termPrefix    = optInKey + "-"
	requestCPUKey = termPrefix + "request-cpu"
)

const latencyModelBytesMax = 200

type term struct {
	expected string
	read     func(value string, terms *libscore.RouteTerms) bool
}

var knownTerms = map[string]term{
	requestCPUKey: {"a duration such as 20ms", func(value string, terms *libscore.RouteTerms) bool {
		return readDuration(value, 1e-6, &terms.RequestCPUS)
	}},
	termPrefix + "alpha": {"a number from 0 to 1", func(value string, terms *libscore.RouteTerms) bool {
		return readNumber(value, 0, 1, &terms.Alpha)
	}},
	termPrefix + "max-load": {"a number from 0.01 to 1", func(value string, terms *libscore.RouteTerms) bool {
		return readNumber(value, 0.01, 1, &terms.MaxLoad)
	}},
	termPrefix + "latency-limit": {"a duration such as 150ms", func(value string, terms *libscore.RouteTerms) bool {
		return readDuration(value, 1e-6, &terms.LatencyLimitS)
	}},
	termPrefix + "settle": {"a duration such as 60s", func(value string, terms *libscore.RouteTerms) bool {
		return readDuration(value, 0, &terms.SettleS)
	}},
	termPrefix + "rate": {"a number of requests a second", func(value string, terms *libscore.RouteTerms) bool {
		return readNumber(value, 0, libscore.QuantityMax, &terms.RatePerS)
	}},
	termPrefix + "latency": {"a model such as {idle: 20ms, queue: 15ms, saturation: 0.9}", readLatencyModel},
}

// asksForWeights is true for a malformed value too, so that its owner hears of it.
func asksForWeights(annotations map[string]string) bool {
	value, found := annotations[optInKey]
	return found && value != "false"
}

// readTerms refuses all if one is malformed: a limit that is misspelt must not go unheeded.
func readTerms(annotations map[string]string) (libscore.RouteTerms, error) {
	terms := libscore.DefaultRouteTerms()
	if value := annotations[optInKey]; value != "true" {
		return terms, fmt.Errorf(`the annotation %s: %.40q is not "true" or "false"`, optInKey, value)
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		known, isKnown := knownTerms[key]
		switch {
		case !isKnown && strings.HasPrefix(key, termPrefix):
			return terms, fmt.Errorf("the annotation %s is not one of %s", key, strings.Join(slices.Sorted(maps.Keys(knownTerms)), ", "))
		case isKnown && !known.read(annotations[key], &terms):
			return terms, fmt.Errorf("the annotation %s: %.40q is not %s", key, annotations[key], known.expected)
		}
	}
	if _, found := annotations[requestCPUKey]; !found {
		return terms, fmt.Errorf("the annotation %s is missing: give the CPU time of one request, such as 20ms", requestCPUKey)
	}
	return terms, nil
}

func readNumber(text string, least, most float64, value *float64) bool {
	var err error
	*value, err = strconv.ParseFloat(text, 64)
	return err == nil && *value >= least && *value <= most
}

func readDuration(text string, leastS float64, valueS *float64) bool {
	var err error
	*valueS, err = libscore.ParseDuration(text)
	return err == nil && *valueS >= leastS && *valueS <= libscore.QuantityMax
}

// readLatencyModel takes what `sunward fit --latency` prints.
func readLatencyModel(value string, terms *libscore.RouteTerms) bool {
	written := struct {
		Idle, Queue string
		Saturation  float64
	}{Saturation: 1}
	if len(value) > latencyModelBytesMax || yaml.UnmarshalStrict([]byte(value), &written) != nil {
		return false
	}
	model := &terms.Latency
	model.Saturation = written.Saturation
	return readDuration(written.Idle, 0, &model.IdleS) && readDuration(written.Queue, 0, &model.QueueS) && model.Check() == nil
}
