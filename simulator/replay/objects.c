#include "replay/objects.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "text/json.h"
#include "text/names.h"
#include "text/timestamp.h"

/* Offline, only CPU and memory limit a node. */
#define PODS_PER_NODE "1000000"
#define SLICES_PER_GPU 7
#define SITE_LABEL "sunward.dev/site"
#define ZONE_LABEL "topology.kubernetes.io/zone"
#define HOST_LABEL "kubernetes.io/hostname"
#define CLOSED_TAINT "sunward.dev/closed"
/* An Indexed Job's name, a dash and an index must make a host name of 63 bytes. */
enum { JOB_NAME_MAX = 56, HASH_DIGITS = 16, POD_NAME_KEPT = 64 };
/* In wall time. The controller and the ledger have long seen its end by then. */
enum { FINISHED_JOB_KEPT_S = 60 };

bool needs_gpu_slices(const trace *workload)
{
    for (size_t i = 0; i < workload->count; i++)
        if (workload->pods[i].gpu != floor(workload->pods[i].gpu))
            return true;
    return false;
}

bool pod_is_movable(const scenario *s, const trace_pod *pod)
{
    return s->movable && !pod->pinned_node && !pod->pinned_site && !trace_is_job(pod);
}

bool job_needs_controller(const trace_pod *job)
{
    return sw_freedom_interrupts(&job->freedom) && trace_may_wait(job);
}

/* At most kept_max bytes come before the hash. */
static char *simplified(const char *name, int kept_max)
{
    char kept[POD_NAME_KEPT];
    int length = 0;
    for (const char *at = name; *at && length < kept_max - 1; at++) {
        if (isalnum((unsigned char)*at))
            kept[length++] = (char)tolower((unsigned char)*at);
        else if (length > 0 && kept[length - 1] != '-')
            kept[length++] = '-';
    }
    if (length > 0 && kept[length - 1] != '-')
        kept[length++] = '-';
    return must_format("%.*s%016" PRIx64, length, kept, name_hash(name));
}

char *valid_pod_name(const char *name)
{
    return is_dns_name(name) ? must_strdup(name) : simplified(name, POD_NAME_KEPT);
}

char *valid_job_name(const char *name)
{
    bool is_valid = is_dns_label(name) && strlen(name) <= JOB_NAME_MAX;
    return is_valid ? must_strdup(name) : simplified(name, JOB_NAME_MAX - HASH_DIGITS);
}

PRINTF_LIKE(3) static void put_formatted(cJSON *object, const char *key, const char *format, ...)
{
    char text[64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_put_text(object, key, text);
}

static void put_resources(cJSON *resources, double cpu, double memory_gib)
{
    put_formatted(resources, "cpu", "%.0fm", cpu > 0 ? fmax(1000 * cpu, 1) : 0);
    put_formatted(resources, "memory", "%.0f", memory_gib * GIB);
}

static void put_gpus(cJSON *resources, double gpu, bool sliced)
{
    /* A share that is written to a few digits, such as 0.1429, means the slice that it is near. */
    if (sliced)
        put_formatted(resources, "nvidia.com/mig-1g.10gb", "%.0f",
                      fmax(ceil(gpu * SLICES_PER_GPU - 0.01), 1));
    else
        put_formatted(resources, "nvidia.com/gpu", "%.0f", floor(gpu));
}

static void put_taint(cJSON *taints, const char *key)
{
    cJSON *taint = json_put_object(taints, NULL);
    json_put_text(taint, "key", key);
    json_put_text(taint, "effect", "NoSchedule");
}

static cJSON *object_new(const char *name, const char *replay_id)
{
    cJSON *object = cJSON_CreateObject();
    cJSON *metadata = json_put_object(object, "metadata");
    if (name)
        json_put_text(metadata, "name", name);
    json_put_text(json_put_object(metadata, "labels"), REPLAY_LABEL, replay_id);
    return object;
}

char *node_json(const scenario_node *node, const pod_template *template)
{
    const scenario *s = template->scenario;
    const scenario_node_type *type = &s->node_types[node->type];
    cJSON *object = object_new(node->name, template->replay_id);
    cJSON *metadata = json_at(object, "metadata"), *labels = json_at(metadata, "labels");
    json_put_text(labels, SITE_LABEL, s->sites[node->site].name);
    json_put_text(labels, ZONE_LABEL, s->sites[node->site].name);
    json_put_text(labels, "sunward.dev/node-type", type->name);
    if (is_label_value(node->name))
        json_put_text(labels, HOST_LABEL, node->name);
    if (type->model.sleeps)
        json_put_text(labels, "sunward.dev/sleep", "true");
    /* In a cluster that also has real nodes, KWOK looks after those with this annotation. */
    cJSON *annotations = json_put_object(metadata, "annotations");
    json_put_text(annotations, "kwok.x-k8s.io/node", "fake");
    if (type->model.sleeps) /* For sunward-fake-bmc. */
        put_formatted(annotations, "kwok.sunward.dev/wake-time", "%.3fs",
                      type->model.sleep.wake_s / template->speed);
    /* As offline, the time that a node has been empty counts from the start. */
    if (type->model.sleeps && template->start_wall_s > 0)
        json_put_text(annotations, "sunward.dev/power-since",
                      timestamp_format(floor(template->start_wall_s)).text);

    cJSON *taints = json_put_array(json_put_object(object, "spec"), "taints");
    put_taint(taints, REPLAY_LABEL);
    if (node->closed)
        put_taint(taints, CLOSED_TAINT);

    /* The API server copies this to what is allocatable. */
    cJSON *capacity = json_put_object(json_put_object(object, "status"), "capacity");
    put_resources(capacity, type->cpu, type->memory_gib);
    if (type->gpu > 0)
        put_gpus(capacity, type->gpu, template->slices_gpus);
    json_put_text(capacity, "pods", PODS_PER_NODE);
    return json_finish(object);
}

/* These go on a lone pod, and on a Job itself. */
static void put_terms(cJSON *annotations, const trace_pod *pod, const pod_template *template)
{
    const sw_freedom *freedom = &pod->freedom;
    /* Only the stated run time: no policy may see the true one. */
    if (pod->estimate_s > 0)
        put_formatted(annotations, "sunward.dev/duration", "%.3fs", pod->estimate_s);
    if (isfinite(pod->deadline_s))
        json_put_text(annotations, "sunward.dev/deadline",
                      timestamp_format(template->scenario->start_s + pod->deadline_s).text);
    if (isfinite(pod->max_delay_s))
        put_formatted(annotations, "sunward.dev/max-delay", "%.3fs", pod->max_delay_s);
    if (freedom->pausable)
        json_put_text(annotations, "sunward.dev/pausable", "true");
    if (sw_freedom_interrupts(freedom) && freedom->resume_s > 0)
        put_formatted(annotations, "sunward.dev/resume-time", "%.3fs", freedom->resume_s);
    if (freedom->max_scale > 1) {
        put_formatted(annotations, "sunward.dev/max-scale", "%d", freedom->max_scale);
        put_formatted(annotations, "sunward.dev/scale-efficiency", "%.15g",
                      freedom->scale_efficiency);
    }
}

static void put_wishes(cJSON *annotations, const trace_pod *pod, const pod_template *template)
{
    put_formatted(annotations, "sunward.dev/utilization", "%.15g", pod->utilization);
    if (pod->input_bytes > 0)
        put_formatted(annotations, "sunward.dev/input-bytes", "%.0f", ceil(pod->input_bytes));
    if (pod->startup_wh > 0)
        put_formatted(annotations, "sunward.dev/startup-wh", "%.15g", pod->startup_wh);
    if (pod->disk_mb_per_s > 0)
        put_formatted(annotations, "sunward.dev/disk-rate", "%.0f", pod->disk_mb_per_s * 1e6);
    if (pod->network_mb_per_s > 0)
        put_formatted(annotations, "sunward.dev/network-rate", "%.0f", pod->network_mb_per_s * 1e6);
    if (pod->talks_to)
        json_put_text(annotations, "sunward.dev/talks-to", pod->talks_to);
    if (pod->service)
        json_put_text(annotations, "sunward.dev/service", strchr(pod->service, '/') + 1);
    if (*pod->group)
        json_put_text(annotations, "sunward.dev/group", pod->group);
    if (template->policy)
        json_put_text(annotations, "sunward.dev/policy", template->policy);
}

static void put_placement(cJSON *spec, const trace_pod *pod, const pod_template *template)
{
    const scenario *s = template->scenario;
    json_put_text(spec, "schedulerName", template->scheduler_name);
    cJSON *selector = json_put_object(spec, "nodeSelector");
    cJSON *tolerations = json_put_array(spec, "tolerations");
    json_put_text(selector, REPLAY_LABEL, template->replay_id);
    json_put_text(json_put_object(tolerations, NULL), "key", REPLAY_LABEL);
    if (pod->pinned_site)
        json_put_text(selector, SITE_LABEL, s->sites[pod->pinned_site - 1].name);
    if (pod->pinned_node) {
        json_put_text(selector, HOST_LABEL, s->nodes[pod->pinned_node - 1].name);
        json_put_text(json_put_object(tolerations, NULL), "key", CLOSED_TAINT);
    }
}

/* The replay itself is the owner. The garbage collector leaves a kind that it does not know alone.
 * As a batch pod, it is no lone replica. */
static void make_movable(cJSON *object, const trace_pod *pod, const pod_template *template)
{
    cJSON *metadata = json_at(object, "metadata");
    json_put_text(json_at(metadata, "annotations"), "sunward.dev/movable", "true");
    cJSON *owner = json_put_object(json_put_array(metadata, "ownerReferences"), NULL);
    json_put_text(owner, "apiVersion", "sunward.dev/v1");
    json_put_text(owner, "kind", "ReplayedPod");
    json_put_text(owner, "name", pod->name);
    put_formatted(owner, "uid", "%s-%016" PRIx64, template->replay_id, name_hash(pod->name));
    json_put_bool(owner, "controller", true);
    json_put_text(json_at(object, "spec"), "restartPolicy", "Never");
}

/* Without a name, it is a Job's template. */
static cJSON *pod_new(const trace_pod *pod, const char *name, const pod_template *template)
{
    cJSON *object = object_new(name, template->replay_id);
    put_wishes(json_put_object(json_at(object, "metadata"), "annotations"), pod, template);
    cJSON *spec = json_put_object(object, "spec");
    put_placement(spec, pod, template);
    json_put_bool(spec, "automountServiceAccountToken", false);

    cJSON *container = json_put_object(json_put_array(spec, "containers"), NULL);
    json_put_text(container, "name", "work");
    json_put_text(container, "image", "never-pulled");
    cJSON *resources = json_put_object(container, "resources");
    put_resources(json_put_object(resources, "requests"), pod->cpu, pod->memory_gib);
    if (pod->gpu > 0) /* The API server copies this to the requests. */
        put_gpus(json_put_object(resources, "limits"), pod->gpu, template->slices_gpus);
    return object;
}

char *pod_json(const trace_pod *pod, const char *name, const pod_template *template)
{
    cJSON *object = pod_new(pod, name, template);
    cJSON *annotations = json_at(json_at(object, "metadata"), "annotations");
    put_terms(annotations, pod, template);
    /* Its group learns from it, without the extra write that a status would cost. */
    if (*pod->group)
        json_put_text(annotations, "sunward.dev/succeeds-on-delete", "true");
    if (pod_is_movable(template->scenario, pod))
        make_movable(object, pod, template);
    return json_finish(object);
}

char *job_json(const trace_pod *job, const char *name, const pod_template *template)
{
    cJSON *object = object_new(name, template->replay_id);
    cJSON *annotations = json_put_object(json_at(object, "metadata"), "annotations");
    cJSON *spec = json_put_object(object, "spec");
    put_terms(annotations, job, template);
    if (job_needs_controller(job)) {
        json_put_text(annotations, JOB_STATE_KEY, JOB_STATE_NEW);
        json_put_bool(spec, "suspend", true);
    }
    if (job->pods > 1 || job->freedom.max_scale > 1)
        json_put_text(spec, "completionMode", "Indexed");
    json_put_number(spec, "completions", job->pods);
    json_put_number(spec, "parallelism", job->pods);
    json_put_number(spec, "backoffLimit", INT32_MAX);
    json_put_number(spec, "ttlSecondsAfterFinished", FINISHED_JOB_KEPT_S);

    cJSON *pod_spec = json_at(json_put(spec, "template", pod_new(job, NULL, template)), "spec");
    json_put_text(pod_spec, "restartPolicy", "Never");
    json_put_number(pod_spec, "terminationGracePeriodSeconds", 0);
    return json_finish(object);
}

char *namespace_json(const char *name, const char *replay_id)
{
    return json_finish(object_new(name, replay_id));
}

char *delete_options_json(const char *uid)
{
    cJSON *options = cJSON_CreateObject();
    json_put_number(options, "gracePeriodSeconds", 0);
    json_put_text(options, "propagationPolicy", "Background"); /* A Job would orphan its pods. */
    if (uid)
        json_put_text(json_put_object(options, "preconditions"), "uid", uid);
    return json_finish(options);
}

const char *object_text_at(const cJSON *object, const char *const *keys)
{
    for (; *keys; keys++)
        object = json_at(object, *keys);
    const char *text = cJSON_GetStringValue(object);
    return text ? text : "";
}

static const cJSON *find_item(const cJSON *array, const char *key, const char *value)
{
    for (const cJSON *item = array ? array->child : NULL; item; item = item->next)
        if (strcmp(object_text(item, key), value) == 0)
            return item;
    return NULL;
}

bool node_is_ready(const cJSON *node)
{
    const cJSON *ready = find_item(json_at(json_at(node, "status"), "conditions"), "type", "Ready");
    return strcmp(object_text(ready, "status"), "True") == 0 &&
           !find_item(json_at(json_at(node, "spec"), "taints"), "key",
                      "node.kubernetes.io/not-ready");
}

node_power node_power_of(const cJSON *node)
{
    const char *state = object_text(node, "metadata", "annotations", "sunward.dev/power-state");
    bool asleep = strcmp(state, "asleep") == 0;
    if (!asleep && strcmp(state, "waking") != 0)
        return (node_power){SW_AWAKE, true};
    if (*object_text(node, "metadata", "labels", "sunward.dev/fenced"))
        return (node_power){SW_AWAKE, false};
    return (node_power){asleep ? SW_ASLEEP : SW_WAKING, false};
}
