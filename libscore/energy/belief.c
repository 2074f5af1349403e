/* The limits of what a pod may state. */
#include <sunward/belief.h>

#include <sunward/gravity.h>

#include "base/checks.h"
#include "base/text.h"

#define UNREPORTED_GPUS_MAX 8
#define ROUNDING 1.001 /* A size that has been through a file may differ in its last digits. */

sw_host sw_host_of(const sw_node_model *model, double cpu, double memory_gib, double gpu)
{
    const sw_activity all = {.memory_gib = memory_gib, .gpu = gpu};
    return (sw_host){.cpu = cpu * swi_max(model->core_speed, 1),
                     .memory_gib = memory_gib > 0 ? memory_gib : INFINITY,
                     .gpu = gpu > 0 ? gpu : UNREPORTED_GPUS_MAX,
                     .full_w = model->curve.watts[model->curve.count - 1] +
                               gpu * model->gpu_idle_w + sw_model_extra_w(model, &all)};
}

typedef struct {
    unsigned doubts;
    swi_writer to; /* Its text is NULL if nobody reads it. */
} verdict;

static bool cut_to(double *request, double limit)
{
    bool beyond = *request > limit * ROUNDING;
    if (beyond)
        *request = limit;
    return beyond;
}

static void judge_requests(verdict *v, sw_pod *pod, const sw_host *host)
{
    int cuts = cut_to(&pod->cpu, host->cpu) + cut_to(&pod->memory_gib, host->memory_gib) +
               cut_to(&pod->gpu, host->gpu);
    if (cuts == 0)
        return;
    v->doubts |= SW_DOUBT_REQUESTS;
    if (v->to.text)
        swi_say(&v->to, "Ignored what it requests beyond the size of its node.");
}

/* Gives what is believed of the amount. */
static double judge(verdict *v, sw_doubt doubt, const char *what, double amount, double limit,
                    const char *unit)
{
    if (amount <= limit)
        return amount;
    if (v->to.text)
        swi_say(&v->to, "%sIgnored its %s of %g %s: %s %g %s.", v->doubts ? " " : "", what, amount,
                unit,
                doubt == SW_DOUBT_STARTUP ? "a start on its node takes at most"
                                          : "a pod of its size moves at most",
                limit, unit);
    v->doubts |= doubt;
    return 0;
}

static double links_mb_per_s(const char *text)
{
    double sum = 0;
    for (sw_link link; sw_link_next(&text, &link) == SW_OK;)
        sum += link.mb_per_s;
    return sum;
}

unsigned sw_pod_believe(sw_pod *pod, const sw_host *host, char text[SW_DOUBTS_TEXT_SIZE])
{
    verdict v = {.to = {text, SW_DOUBTS_TEXT_SIZE}};
    if (text)
        *text = '\0';
    if (host) {
        judge_requests(&v, pod, host);
        pod->startup_wh = judge(&v, SW_DOUBT_STARTUP, "start-up energy", pod->startup_wh,
                                host->full_w * SW_STARTUP_MAX_S / SWI_HOUR_S, "Wh");
    }
    double limit = SW_RATE_BASE_MB_PER_S +
                   SW_RATE_MB_PER_S_PER_CPU * swi_min(pod->cpu, SW_RATE_CPU_MAX) +
                   SW_RATE_MB_PER_S_PER_GPU * pod->gpu;
    pod->disk_mb_per_s =
        judge(&v, SW_DOUBT_DISK, "disk rate", pod->disk_mb_per_s, 2 * limit, "MB/s");
    pod->network_mb_per_s =
        judge(&v, SW_DOUBT_NETWORK, "network rate", pod->network_mb_per_s, limit, "MB/s");
    if (pod->talks_to && *pod->talks_to)
        judge(&v, SW_DOUBT_LINKS, "links", links_mb_per_s(pod->talks_to), limit, "MB/s");
    if (v.doubts & SW_DOUBT_LINKS)
        pod->talks_to = "";
    return v.doubts;
}
