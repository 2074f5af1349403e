/* The account of running pods, by UID. */
#include <sunward/move.h>

#include "state/state.h"
#include "state/ties.h"

#define STAMP_ERROR_WALL_S 2 /* Kubernetes stamps whole seconds. */

bool swi_pod_read(const sw_pod *given, sw_pod *pod)
{
    *pod = (sw_pod)SW_POD_INIT;
    return swi_read_sized(pod, sizeof *pod, given) && swi_name_valid(pod->uid) &&
           swi_within(pod->cpu, 0, SWI_CPU_MAX) &&
           swi_within(pod->memory_gib, 0, SWI_MEMORY_MAX_GIB) &&
           swi_within(pod->utilization, 0, 1) && swi_is_amount(pod->duration_s) &&
           swi_name_optional(&pod->group) && swi_within(pod->input_bytes, 0, SWI_INPUT_MAX_BYTES) &&
           swi_is_amount(pod->startup_wh) && swi_within(pod->gpu, 0, SWI_CPU_MAX) &&
           swi_within(pod->disk_mb_per_s, 0, SWI_RATE_MAX_MB_PER_S) &&
           swi_within(pod->network_mb_per_s, 0, SWI_RATE_MAX_MB_PER_S) &&
           swi_within(pod->measured_cpu, 0, SWI_CPU_MAX) && swi_name_optional(&pod->owner) &&
           swi_name_optional(&pod->talks_to) && sw_links_check(pod->talks_to) == SW_OK;
}

sw_activity sw_pod_activity(const sw_pod *pod)
{
    return (sw_activity){.cpu = pod->measured ? 0 : pod->cpu * pod->utilization,
                         .measured_cpu = pod->measured ? pod->measured_cpu : 0,
                         .memory_gib = pod->memory_gib,
                         .gpu = pod->gpu * pod->utilization,
                         .disk_mb_per_s = pod->disk_mb_per_s,
                         .network_mb_per_s = pod->network_mb_per_s};
}

swi_resources swi_resources_of(double cpu, double memory_gib, double gpu)
{
    return (swi_resources){.cpu_micro = llround(cpu * SWI_MICRO),
                           .memory_kib = llround(memory_gib * SWI_KIB_PER_GIB),
                           .gpu_micro = llround(gpu * SWI_MICRO)};
}

swi_resources swi_pod_resources(const sw_pod *pod)
{
    sw_activity activity = sw_pod_activity(pod);
    swi_resources resources = swi_resources_of(pod->cpu, pod->memory_gib, pod->gpu);
    resources.used_cpu_micro = llround(activity.cpu * SWI_MICRO);
    resources.measured_cpu_micro = llround(activity.measured_cpu * SWI_MICRO);
    resources.used_gpu_micro = llround(activity.gpu * SWI_MICRO);
    resources.disk_kb_per_s = llround(activity.disk_mb_per_s * 1e3);
    resources.network_kb_per_s = llround(activity.network_mb_per_s * 1e3);
    return resources;
}

void swi_resources_add(swi_resources *sum, const swi_resources *part, int sign)
{
    sum->cpu_micro += sign * part->cpu_micro;
    sum->memory_kib += sign * part->memory_kib;
    sum->gpu_micro += sign * part->gpu_micro;
    sum->used_cpu_micro += sign * part->used_cpu_micro;
    sum->measured_cpu_micro += sign * part->measured_cpu_micro;
    sum->used_gpu_micro += sign * part->used_gpu_micro;
    sum->disk_kb_per_s += sign * part->disk_kb_per_s;
    sum->network_kb_per_s += sign * part->network_kb_per_s;
}

static swi_booking first_booking(sw_cluster *cluster, const sw_pod *pod, double start_wall_s)
{
    double start_s = sw_clock_simulated_s(&cluster->clock, start_wall_s);
    swi_booking booking = {.running = true,
                           .daemon = pod->daemon,
                           .start_wall_s = start_wall_s,
                           .run_s = swi_predict(cluster, pod, start_s).expected_s};
    const swi_booking *reserved = swi_hold_booking(cluster, pod->uid);
    if (reserved) {
        booking.held_by = reserved->held_by;
        booking.watts = reserved->watts;
    } else if (booking.run_s > 0) {
        swi_arrival arrival = {start_s, pod->cpu, pod->memory_gib, booking.run_s, .urgent = true};
        swi_demand_add(&cluster->demand, &arrival);
    }
    return booking;
}

static void welcome(sw_cluster *cluster, const sw_pod *pod, double start_wall_s)
{
    swi_claim *claim = swi_claim_of_owner(cluster, pod->owner);
    /* After a restart, the owner's older pods are reported as if they were new. */
    if (claim && start_wall_s >= claim->from_wall_s - STAMP_ERROR_WALL_S)
        swi_claim_lapse(cluster, claim);
    else if (!pod->daemon)
        swi_inflow_add(&cluster->inflows[pod->gpu > 0],
                       sw_clock_simulated_s(&cluster->clock, start_wall_s), pod);
    cluster->latest_wall_s = swi_max(cluster->latest_wall_s, start_wall_s);
}

/* NULL if out of memory. */
static swi_pod *add_pod(sw_cluster *cluster, const sw_pod *given)
{
    swi_pod *pod = swi_names_add(&cluster->pods, given->uid, sizeof *pod);
    if (pod && !swi_tie_pod(cluster, pod, given)) {
        swi_names_remove(&cluster->pods, &pod->key);
        return NULL;
    }
    return pod;
}

static sw_status set_pod(sw_cluster *cluster, const sw_pod *given, const char *node_name,
                         double start_wall_s)
{
    swi_pod *pod = swi_names_find(cluster->pods, given->uid);
    if (!pod && swi_names_count(cluster->pods) >= SW_PODS_MAX)
        return SW_ELIMIT;
    swi_node *node = swi_node_named(cluster, node_name);
    if (!node)
        return SW_ENOMEM;
    if (!pod) {
        if (!(pod = add_pod(cluster, given))) {
            swi_node_changed(cluster, node);
            return SW_ENOMEM;
        }
        pod->booking = first_booking(cluster, given, start_wall_s);
        welcome(cluster, given, start_wall_s);
    }

    pod->pinned = given->pinned;
    swi_resources requests = swi_pod_resources(given);
    if (pod->booking.node == node &&
        memcmp(&requests, &pod->booking.requests, sizeof requests) == 0)
        return SW_OK;
    /* Keeps a node that only this pod names from being freed in between. */
    swi_booking pin = {0};
    swi_book(cluster, &pin, node);
    swi_hold_drop(cluster, given->uid);
    swi_unbook(cluster, &pod->booking);
    pod->booking.requests = requests;
    swi_book(cluster, &pod->booking, node);
    swi_unbook(cluster, &pin);
    return SW_OK;
}

sw_status sw_cluster_set_pod(sw_cluster *cluster, const sw_pod *given, const char *node,
                             double start_wall_s)
{
    sw_pod pod;
    if (!cluster || !swi_pod_read(given, &pod) || !swi_name_valid(node) ||
        !swi_is_time(start_wall_s))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    sw_status status = set_pod(cluster, &pod, node, start_wall_s);
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

static double age_s(const sw_cluster *cluster, const swi_pod *pod, double wall_s)
{
    return sw_clock_simulated_s(&cluster->clock, wall_s) -
           sw_clock_simulated_s(&cluster->clock, pod->booking.start_wall_s);
}

/* An end of NaN means that the pod never ran. */
static sw_status remove_pod(sw_cluster *cluster, const char *uid, double end_wall_s, bool finished)
{
    if (!cluster || !swi_name_valid(uid))
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    swi_pod *pod = swi_names_find(cluster->pods, uid);
    sw_status status = pod || swi_hold_drop(cluster, uid) ? SW_OK : SW_ENOTFOUND;
    if (pod) {
        const swi_node *node = swi_node_at(cluster, pod->booking.node->id);
        cluster->latest_wall_s = swi_max(end_wall_s, cluster->latest_wall_s);
        swi_untie_pod(pod);
        swi_unbook(cluster, &pod->booking);
        if (finished)
            swi_ages_add(&cluster->ended, age_s(cluster, pod, end_wall_s));
        if (node && !isnan(end_wall_s))
            swi_holds_offer_room(cluster, node, end_wall_s);
        swi_names_remove(&cluster->pods, &pod->key);
    }
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

sw_status sw_cluster_end_pod(sw_cluster *cluster, const char *uid, double wall_s)
{
    return swi_is_time(wall_s) ? remove_pod(cluster, uid, wall_s, true) : SW_EINVAL;
}

sw_status sw_cluster_vacate(sw_cluster *cluster, const char *uid, double wall_s)
{
    return swi_is_time(wall_s) ? remove_pod(cluster, uid, wall_s, false) : SW_EINVAL;
}

sw_status sw_cluster_forget_pod(sw_cluster *cluster, const char *uid)
{
    return remove_pod(cluster, uid, NAN, false);
}

/* Fitting walks every running pod, so it is done once in a slot. */
const swi_survival *swi_current_survival(sw_cluster *cluster, double wall_s)
{
    int64_t slot = swi_slot_of(sw_clock_simulated_s(&cluster->clock, wall_s));
    if (slot != cluster->survival_slot) {
        swi_ages running = {0};
        SWI_EACH(const swi_pod, pod, cluster->pods)
            swi_ages_add(&running, age_s(cluster, pod, wall_s));
        cluster->survival = swi_survival_fit(&cluster->ended, &running);
        cluster->survival_slot = slot;
    }
    return &cluster->survival;
}
