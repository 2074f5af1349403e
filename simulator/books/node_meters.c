#include "books/node_meters.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "books/site_signals.h"

#define BELIEVED_OF_IDLE 0.02
#define BELIEVED_OF_FULL 3
/* On top of the curve, as a type may omit its GPUs. */
#define GPU_ALLOWANCE_W 500

/* Nodes that draw alike share a model and a curve. */
typedef struct hardware {
    UT_hash_handle hh;
    struct hardware_key {
        const scenario_node_type *type;
        const scenario_site *air; /* NULL unless the curve follows that site's inlet. */
        double gpu;
        double cpu, memory_gib; /* These and the next two are 0 unless the model is a guess. */
        const char *processor;
        const sw_gpu_model *gpu_model;
    } key;
    sw_node_model model;
    sw_curve curve; /* For the step at hand. */
} hardware;

sw_hardware guess_hardware(const char *type_name, double cpu, double memory_gib, double gpu)
{
    const sw_node node = {
        .size = sizeof node, .type = type_name, .cpu = cpu, .memory_gib = memory_gib, .gpu = gpu};
    sw_hardware guess = SW_HARDWARE_INIT;
    if (sw_hardware_of(&node, &guess) != SW_OK)
        guess.model = sw_model_estimate(cpu, memory_gib);
    return guess;
}

static const hardware *hardware_of(node_meters *m, const node_to_meter *node)
{
    const scenario_site *site = &m->scenario->sites[node->site];
    struct hardware_key key;
    memset(&key, 0, sizeof key);
    key.type = node->type;
    key.air = site->inlet_c && node->type && node->type->model.inlet_count ? site : NULL;
    key.gpu = node->gpu;
    sw_hardware guess;
    if (!node->type) {
        guess = guess_hardware(node->type_name, node->cpu, node->memory_gib, node->gpu);
        key.cpu = node->cpu;
        key.memory_gib = node->memory_gib;
        key.processor = guess.processor;
        key.gpu_model = guess.gpu_model;
    }
    hardware *kind;
    HASH_FIND(hh, m->kinds, &key, sizeof key, kind);
    if (!kind) {
        kind = must_calloc(1, sizeof *kind);
        memcpy(&kind->key, &key, sizeof key);
        kind->model = node->type ? node->type->model : guess.model;
        kind->curve = sw_model_curve(&kind->model, node->gpu, NAN);
        HASH_ADD(hh, m->kinds, key, sizeof key, kind);
    }
    return kind;
}

void node_meters_add(node_meters *m, const node_to_meter *node)
{
    const hardware *kind = hardware_of(m, node);
    m->meters = must_grow(m->meters, &m->meter_capacity, m->count + 1, sizeof *m->meters);
    m->lives = must_grow(m->lives, &m->life_capacity, m->count + 1, sizeof *m->lives);
    m->meters[m->count] = (sw_meter_node){&kind->curve, node->cpu, node->site};
    m->lives[m->count++] =
        (node_life){.model = &kind->model,
                    .gpu = node->gpu,
                    .sleep_w = sw_model_sleep(&kind->model, node->autoscaled).watts,
                    .from_s = node->from_s,
                    .until_s = node->until_s,
                    .asleep_since_s = INFINITY};
    m->vary |= isfinite(node->from_s) || isfinite(node->until_s);
}

void node_meters_clear(node_meters *m)
{
    hardware *kind = m->kinds;
    HASH_CLEAR(hh, m->kinds);
    for (hardware *next; kind; kind = next) {
        next = kind->hh.next;
        free(kind);
    }
    free(m->meters);
    free(m->lives);
    free(m->naps);
    *m = (node_meters){.scenario = m->scenario};
}

bool node_meters_set_asleep(node_meters *m, uint32_t node, double time_s, bool asleep)
{
    node_life *life = &m->lives[node];
    if (asleep == (life->asleep_since_s != INFINITY))
        return false;
    if (!asleep) {
        m->naps = must_grow(m->naps, &m->nap_capacity, m->nap_count + 1, sizeof *m->naps);
        m->naps[m->nap_count++] = (node_nap){node, life->asleep_since_s, time_s};
    }
    life->asleep_since_s = asleep ? time_s : INFINITY;
    m->vary = true;
    return true;
}

static double overlap_s(double from_s, double to_s, double other_from_s, double other_to_s)
{
    double both_s =
        (to_s < other_to_s ? to_s : other_to_s) - (from_s > other_from_s ? from_s : other_from_s);
    return both_s > 0 ? both_s : 0;
}

/* To the meter, a node that is not there sleeps at no cost. */
static double read_times_off(node_meters *m, double from_s, double to_s)
{
    for (size_t i = 0; i < m->count; i++)
        m->meters[i].asleep_s = 0;
    for (size_t i = 0; i < m->nap_count; i++)
        m->meters[m->naps[i].node].asleep_s +=
            overlap_s(m->naps[i].from_s, m->naps[i].to_s, from_s, to_s);

    double all_asleep_s = 0;
    for (size_t i = 0; i < m->count; i++) {
        const node_life *life = &m->lives[i];
        sw_meter_node *meter = &m->meters[i];
        double present_s = overlap_s(life->from_s, life->until_s, from_s, to_s);
        double asleep_s = meter->asleep_s + overlap_s(life->asleep_since_s, to_s, from_s, to_s);
        asleep_s = asleep_s < present_s ? asleep_s : present_s;
        meter->asleep_s = asleep_s + (to_s - from_s - present_s);
        meter->sleep_w = asleep_s > 0 ? life->sleep_w * asleep_s / meter->asleep_s : 0;
        all_asleep_s += asleep_s;
    }
    return all_asleep_s;
}

double node_meters_read(node_meters *m, double from_s, double to_s, double signals_s)
{
    for (hardware *kind = m->kinds; kind; kind = kind->hh.next)
        if (kind->key.air)
            kind->curve =
                sw_model_curve(&kind->model, kind->key.gpu,
                               site_inlet_c(kind->key.air, signals_s, signals_s + (to_s - from_s)));
    return m->vary ? read_times_off(m, from_s, to_s) : 0;
}

void node_meters_believable(const node_meters *m, draw_range *ranges)
{
    memset(ranges, 0, m->scenario->site_count * sizeof *ranges);
    for (size_t i = 0; i < m->count; i++) {
        const sw_meter_node *node = &m->meters[i];
        double idle_w = sw_curve_watts(node->curve, 0);
        double full_w = fmax(sw_curve_watts(node->curve, 1), idle_w);
        ranges[node->site].least_w += node->asleep_s > 0 ? 0 : BELIEVED_OF_IDLE * idle_w;
        ranges[node->site].most_w +=
            BELIEVED_OF_FULL * (full_w + GPU_ALLOWANCE_W * m->lives[i].gpu);
    }
}

void node_meters_forget_naps(node_meters *m, double booked_until_s)
{
    size_t kept = 0;
    for (size_t i = 0; i < m->nap_count; i++)
        if (m->naps[i].to_s > booked_until_s)
            m->naps[kept++] = m->naps[i];
    m->nap_count = kept;
}
