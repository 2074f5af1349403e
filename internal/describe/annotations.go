package describe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"sunward.dev/sunward/internal/libscore"
)

const (
	annotationPrefix = "sunward.dev/"
	deadlineKey      = annotationPrefix + "deadline"
	maxDelayKey      = annotationPrefix + "max-delay"
	durationKey      = annotationPrefix + "duration"
	movableKey       = annotationPrefix + "movable"
	talksToKey       = annotationPrefix + "talks-to"
	serviceKey       = annotationPrefix + "service"
	spreadKey        = annotationPrefix + "spread"

	pausableKey        = annotationPrefix + "pausable"
	resumeTimeKey      = annotationPrefix + "resume-time"
	maxScaleKey        = annotationPrefix + "max-scale"
	scaleEfficiencyKey = annotationPrefix + "scale-efficiency"

	inputBytesMax = 1e18
	bytesPerMB    = 1e6
	rateMaxMBPerS = 1e5
)

var policyNames = libscore.PolicyNames()

// The annotations of a pod or its namespace, as docs/reference/annotations.md lists them.
// Each read function leaves the wishes alone if it refuses the value.
var annotations = []struct {
	key, expected string
	read          func(value string, wishes *Wishes) bool
}{
	{annotationPrefix + "policy", "one of " + strings.Join(policyNames, ", "), readPolicy},
	{annotationPrefix + "utilization", "a number from 0 to 1", readUtilization},
	{durationKey, "a duration such as 90s, 1h30m or 2d", readDuration},
	{deadlineKey, "a time such as 2030-01-31T06:00:00Z", readDeadline},
	{maxDelayKey, "a duration such as 90s, 1h30m or 2d", readMaxDelay},
	{pausableKey, `"true" or "false"`, readPausable},
	{resumeTimeKey, "a duration of at most a day, such as 10m", readResumeTime},
	{maxScaleKey, fmt.Sprint("a whole number from 1 to ", libscore.ScaleMax), readMaxScale},
	{scaleEfficiencyKey, "a number from 0 to 1", readScaleEfficiency},
	{annotationPrefix + "group", "a name", readGroup},
	{annotationPrefix + "input-bytes", "a size such as 1500000 or 20Gi", readInputBytes},
	{annotationPrefix + "startup-wh", "a number of watt-hours, 0 or more", readStartup},
	{annotationPrefix + "disk-rate", "bytes a second, such as 50M", readDiskRate},
	{annotationPrefix + "network-rate", "bytes a second, such as 50M", readNetworkRate},
	{talksToKey, libscore.LinksRule, readLinks},
	{movableKey, `"true" or "false"`, readMovable},
	{serviceKey, "a name", readService},
	{spreadKey, `"true" or "false"`, readSpread},
}

// These count on a pod's owners too.
var ownersKeys = []string{deadlineKey, maxDelayKey, durationKey, pausableKey, resumeTimeKey, maxScaleKey, scaleEfficiencyKey}

// Defaults keeps those of a namespace's annotations that its pods inherit.
func Defaults(namespace *v1.Namespace) map[string]string {
	defaults := map[string]string{}
	for _, annotation := range annotations {
		if value, found := namespace.Annotations[annotation.key]; found {
			defaults[annotation.key] = value
		}
	}
	return defaults
}

// AsksToWait tells whether annotations name a deadline or a max delay, valid or not.
func AsksToWait(annotations map[string]string) bool {
	return has(annotations, deadlineKey) || has(annotations, maxDelayKey)
}

// AddHoldTerms adds those of an owner's annotations that its pods are held by, unless a nearer owner has
// given them. It names the first that is malformed.
func AddHoldTerms(terms, given map[string]string) (problem string) {
	for _, annotation := range annotations {
		key := annotation.key
		value, found := given[key]
		if !found || has(terms, key) || !slices.Contains(ownersKeys, key) {
			continue
		}
		if annotation.read(value, new(Wishes)) {
			terms[key] = value
		} else {
			problem = cmp.Or(problem, fmt.Sprintf("%s: %.40q is not %s", key, value, annotation.expected))
		}
	}
	return problem
}

func readPolicy(value string, wishes *Wishes) bool {
	ok := slices.Contains(policyNames, value)
	if ok {
		wishes.Policy = value
	}
	return ok
}

func readUtilization(value string, wishes *Wishes) bool {
	ok := readShare(value, &wishes.Utilization)
	wishes.StatesUse = wishes.StatesUse || ok
	return ok
}

func readShare(value string, field *float64) bool {
	share, err := strconv.ParseFloat(value, 64)
	ok := err == nil && share >= 0 && share <= 1
	if ok {
		*field = share
	}
	return ok
}

func readDuration(value string, wishes *Wishes) bool {
	durationS, err := libscore.ParseDuration(value)
	if err == nil {
		wishes.DurationS = durationS
	}
	return err == nil
}

func readDeadline(value string, wishes *Wishes) bool {
	deadline, err := time.Parse(time.RFC3339, value)
	ok := err == nil && !deadline.IsZero()
	if ok {
		wishes.Deadline = deadline.UTC()
	}
	return ok
}

func readMaxDelay(value string, wishes *Wishes) bool {
	delayS, err := libscore.ParseDuration(value)
	if err == nil {
		wishes.MaxDelayS, wishes.AtOnce = delayS, delayS == 0
	}
	return err == nil
}

func readGroup(value string, wishes *Wishes) bool {
	wishes.Group = value
	return true
}

func readLinks(value string, wishes *Wishes) bool {
	ok := libscore.ValidLinks(value)
	if ok {
		wishes.TalksTo = value
	}
	return ok
}

func readMovable(value string, wishes *Wishes) bool { return readFlag(value, &wishes.Movable) }

func readFlag(value string, field *bool) bool {
	ok := value == "true" || value == "false"
	if ok {
		*field = value == "true"
	}
	return ok
}

func readInputBytes(value string, wishes *Wishes) bool {
	return readBytes(value, 1, inputBytesMax, &wishes.InputBytes)
}

func readDiskRate(value string, wishes *Wishes) bool {
	return readBytes(value, bytesPerMB, rateMaxMBPerS, &wishes.DiskMBPerS)
}

func readNetworkRate(value string, wishes *Wishes) bool {
	return readBytes(value, bytesPerMB, rateMaxMBPerS, &wishes.NetworkMBPerS)
}

// readBytes reads a quantity of bytes into a field, and against a limit, of another unit.
func readBytes(value string, bytesPerUnit, limit float64, field *float64) bool {
	size, ok := Quantity(value)
	ok = ok && size/bytesPerUnit <= limit
	if ok {
		*field = size / bytesPerUnit
	}
	return ok
}

// Quantity reads a number such as 1500, 250m or 20Gi, which must be finite and not negative.
func Quantity(text string) (float64, bool) {
	// Plain numbers first: a quantity with an absurd exponent takes minutes to parse.
	number, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) && len(text) < 32 {
		var quantity resource.Quantity
		quantity, err = resource.ParseQuantity(text)
		number = quantity.AsApproximateFloat64()
	}
	return number, err == nil && number >= 0 && number <= math.MaxFloat64
}

func readStartup(value string, wishes *Wishes) bool {
	energyWh, err := strconv.ParseFloat(value, 64)
	ok := err == nil && energyWh >= 0 && energyWh <= libscore.QuantityMax
	if ok {
		wishes.StartupWh = energyWh
	}
	return ok
}

func readPausable(value string, wishes *Wishes) bool {
	return readFlag(value, &wishes.Freedom.Pausable)
}

func readResumeTime(value string, wishes *Wishes) bool {
	resumeS, err := libscore.ParseDuration(value)
	ok := err == nil && resumeS <= libscore.ResumeMaxS
	if ok {
		wishes.Freedom.ResumeS = resumeS
	}
	return ok
}

func readMaxScale(value string, wishes *Wishes) bool {
	scale, err := strconv.Atoi(value)
	ok := err == nil && scale >= 1 && scale <= libscore.ScaleMax
	if ok {
		wishes.Freedom.MaxScale = scale
	}
	return ok
}

func readScaleEfficiency(value string, wishes *Wishes) bool {
	return readShare(value, &wishes.Freedom.ScaleEfficiency)
}

func readService(value string, wishes *Wishes) bool {
	wishes.Service = value
	return true
}

func readSpread(value string, wishes *Wishes) bool {
	spreads := !wishes.Packs
	ok := readFlag(value, &spreads)
	wishes.Packs = !spreads
	return ok
}
