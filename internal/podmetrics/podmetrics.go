// Package podmetrics reads what pods use from the metrics API, an optional part of a cluster.
package podmetrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"sunward.dev/sunward/internal/describe"
	"sunward.dev/sunward/internal/libscore"
)

const (
	readTimeout = time.Minute
	// Kubernetes supports 150,000 pods, which take about 75 MB.
	replyBytesMax = 512 << 20
)

// ErrAbsent means that the cluster has no metrics API.
var ErrAbsent = errors.New("the cluster has no metrics API")

// Samples holds one for each pod that has any.
type Samples map[types.NamespacedName]*libscore.UseSample

// Read asks for all pods at once.
func Read(ctx context.Context, client rest.Interface) (Samples, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	for _, version := range []string{"v1beta1", "v1"} {
		reply, err := client.Get().AbsPath("/apis/metrics.k8s.io", version, "pods").SetHeader("Accept", "application/json").Stream(ctx)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		samples, err := decode(io.LimitReader(reply, replyBytesMax))
		return samples, errors.Join(err, reply.Close())
	}
	return nil, ErrAbsent
}

func decode(reply io.Reader) (Samples, error) {
	var list struct {
		Kind  string
		Items []struct {
			Metadata   types.NamespacedName
			Timestamp  time.Time
			Containers []struct{ Usage struct{ CPU string } }
		}
	}
	if err := json.NewDecoder(reply).Decode(&list); err != nil {
		return nil, fmt.Errorf("reading the metrics API's reply: %w", err)
	}
	if list.Kind != "PodMetricsList" {
		return nil, fmt.Errorf("the metrics API sent the kind %.40q, not PodMetricsList", list.Kind)
	}
	samples := make(Samples, len(list.Items))
	for _, item := range list.Items {
		sample := &libscore.UseSample{Time: item.Timestamp}
		for _, container := range item.Containers {
			cores, ok := describe.Quantity(container.Usage.CPU)
			if !ok {
				cores = math.NaN()
			}
			sample.CPU += cores
		}
		// What is missing or malformed is not a use of zero.
		if len(item.Containers) > 0 && !math.IsNaN(sample.CPU) {
			samples[item.Metadata] = sample
		}
	}
	return samples, nil
}
