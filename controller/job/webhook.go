package job

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"sunward.dev/sunward/controller/loop"
	"sunward.dev/sunward/internal/describe"
)

const (
	// Within the two seconds that the chart gives it.
	admitTimeout   = 1500 * time.Millisecond
	reviewBytesMax = 4 << 20
)

// webhook serves the API server's questions about new jobs. It never refuses one.
type webhook struct {
	address, certDir string
	own              ownCertificate // Unless there is a certDir.
	listener         net.Listener
}

type patchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

type admitFunc func(context.Context, *admissionv1.AdmissionRequest) (patch []patchOperation, warnings []string)

func (w *webhook) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&w.address, "job-webhook-listen", "", "Serve the webhook that makes jobs start suspended at this `[HOST]:PORT`, under /suspend")
	flags.StringVar(&w.certDir, "job-webhook-cert-dir", "", "The `DIR` with its tls.crt and tls.key (default: it keeps a certificate of its own in the Secret "+webhookName+")")
}

func (w *webhook) configure(plansJobs bool) error {
	switch {
	case w.address == "" && w.certDir == "":
		return nil
	case w.address == "" || !plansJobs:
		return errors.New("--job-webhook-cert-dir needs --job-webhook-listen, which needs --jobs")
	case w.certDir == "":
		return nil
	}
	if _, err := w.certificate(nil); err != nil {
		return fmt.Errorf("--job-webhook-cert-dir: %w", err)
	}
	return nil
}

// certificate is read for each connection, so that a new one needs no restart.
func (w *webhook) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(w.certDir, "tls.crt"), filepath.Join(w.certDir, "tls.key"))
	return &pair, err
}

func (w *webhook) listen() (err error) {
	if w.address == "" {
		return nil
	}
	if w.listener, err = net.Listen("tcp", w.address); err != nil {
		return fmt.Errorf("--job-webhook-listen: %w", err)
	}
	return nil
}

func (w *webhook) serve(ctx context.Context, env *loop.Env, admit admitFunc) {
	if w.listener == nil {
		return
	}
	certificate := w.certificate
	if w.certDir == "" {
		certificate = w.own.get
		go w.own.keep(ctx, env.Client, env.Namespace)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /suspend", admit)
	server := &http.Server{
		Handler: mux, TLSConfig: &tls.Config{GetCertificate: certificate},
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.ServeTLS(w.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		klog.ErrorS(err, "Sunward's webhook has stopped, so new jobs run at once")
	}
}

func (admit admitFunc) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, reviewBytesMax)).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "the body is no AdmissionReview", http.StatusBadRequest)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), admitTimeout)
	defer cancel()
	patch, warnings := admit(ctx, review.Request)
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: warnings}
	if len(patch) > 0 {
		review.Response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
		review.Response.Patch, _ = json.Marshal(patch) // It holds only strings, numbers and flags.
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // If the API server has hung up, the job runs.
}

// admit suspends a new job only if somebody will resume it.
func (l *Loop) admit(ctx context.Context, request *admissionv1.AdmissionRequest) (patch []patchOperation, warnings []string) {
	outcome := "ignored"
	defer func() { admissions.WithLabelValues(outcome).Inc() }()
	at := slices.IndexFunc(l.sources, func(s *source) bool { return s.Resource() == schema.GroupVersionResource(request.Resource) })
	object := new(unstructured.Unstructured)
	if at < 0 || request.Operation != admissionv1.Create || l.DryRun || l.leavesAlone(request.Namespace) || object.UnmarshalJSON(request.Object.Raw) != nil {
		return nil, nil
	}
	object.SetNamespace(request.Namespace)
	job, err := l.sources[at].Read(object)
	if err != nil || job == nil || job.Gated || job.Foreign {
		return nil, nil
	}

	// A copy of a job becomes what its user had made of it.
	order := Order{Suspend: job.Suspended, Size: job.Size}
	if old, err := parseState(job); err == nil {
		old = old.inherit(job)
		order.Suspend, order.Size = job.Suspended && old.Scale > 0, old.Size
	}
	if order.Suspend {
		return patchOf(job, order), nil
	}
	r, err := l.read(ctx, job)
	if err != nil {
		outcome = failure
		return patchOf(job, order), nil
	}
	switch reason, text := l.judge(job, r).objection(); {
	case reason == malformed:
		outcome, warnings = reason, []string{text + " It runs at once."}
	case reason == exempt:
		outcome = reason
	case reason != "":
	case l.releasesAll.Load():
		outcome = bySwitch
	case !l.sources[at].synced.Load() || !l.knowsSwitch.Load() || !l.HasLeader():
		outcome, warnings = "no_leader", []string{"No controller of Sunward's is ready to plan this job, so it runs at once."}
	default:
		outcome, order.Suspend, order.State = "suspended", true, newState
	}
	return patchOf(job, order), warnings
}

func patchOf(job *Job, order Order) (patch []patchOperation) {
	for field, value := range specChanges(job, order) {
		patch = append(patch, patchOperation{"add", "/spec/" + field, value})
	}
	annotations, path := job.Object.GetAnnotations(), "/metadata/annotations/"+strings.ReplaceAll(describe.JobStateKey, "/", "~1")
	switch _, hasState := annotations[describe.JobStateKey]; {
	case order.State == "" && hasState:
		patch = append(patch, patchOperation{Op: "remove", Path: path})
	case order.State == "":
	case len(annotations) == 0:
		patch = append(patch, patchOperation{"add", "/metadata/annotations", map[string]string{describe.JobStateKey: order.State}})
	default:
		patch = append(patch, patchOperation{"add", path, order.State})
	}
	return patch
}
