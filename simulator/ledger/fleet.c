#include "ledger/fleet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "ledger/node_history.h"

typedef struct {
    UT_hash_handle hh;
    char *name;
    const scenario_node *planned; /* NULL unless the scenario has it. */

    /* As the scheduler describes it; site is NULL if it does not. */
    char *site, *type;
    double cpu, memory_gib, gpu;
    bool may_sleep, closed;
    sw_node_state state;
    double changed_s; /* When it got that state, or -INFINITY. */
    bool listed;
    double joined_s, departed_s; /* Infinite where it has neither. */

    uint32_t metered;
} fleet_node;

struct fleet {
    const scenario *scenario;
    database *ledger;
    const sw_clock *clock;
    fleet_node *nodes;
    double booked_until_s, now_s; /* Of the list that is being taken. */

    bool changed; /* Since what follows was made. */
    metered_node *metered;
    size_t metered_count;
    uint64_t revision, booked_revision, meters_revision;
    bool relisted; /* Since the meters were updated. */
};

static fleet_node *find(const fleet *f, const char *name)
{
    fleet_node *node;
    HASH_FIND_STR(f->nodes, name, node);
    return node;
}

static fleet_node *find_or_add(fleet *f, const char *name)
{
    fleet_node *node = find(f, name);
    if (!node) {
        node = must_calloc(1, sizeof *node);
        node->name = must_strdup(name);
        node->joined_s = node->changed_s = -INFINITY;
        node->departed_s = INFINITY;
        HASH_ADD_KEYPTR(hh, f->nodes, node->name, strlen(name), node);
    }
    return node;
}

static void forget_description(fleet_node *node)
{
    free(node->site);
    free(node->type);
    node->site = node->type = NULL;
    node->departed_s = INFINITY;
}

static void free_node(fleet_node *node)
{
    forget_description(node);
    free(node->name);
    free(node);
}

static void describe(fleet_node *node, const sw_node *as)
{
    forget_description(node);
    node->site = must_strdup(as->site);
    node->type = must_strdup(as->type);
    node->cpu = as->cpu;
    node->memory_gib = as->memory_gib;
    node->gpu = as->gpu;
    node->may_sleep = as->may_sleep;
    node->closed = as->closed;
}

static bool is_described_as(const fleet_node *node, const sw_node *as)
{
    return node->site && strcmp(node->site, as->site) == 0 && strcmp(node->type, as->type) == 0 &&
           node->cpu == as->cpu && node->memory_gib == as->memory_gib && node->gpu == as->gpu &&
           node->may_sleep == as->may_sleep && node->closed == as->closed;
}

fleet *fleet_new(const scenario *s, database *ledger, const sw_clock *clock)
{
    fleet *f = must_calloc(1, sizeof *f);
    *f = (fleet){.scenario = s, .ledger = ledger, .clock = clock, .changed = true};
    for (size_t i = 0; i < s->node_count; i++)
        find_or_add(f, s->nodes[i].name)->planned = &s->nodes[i];

    sqlite3_stmt *row = database_select(
        ledger,
        "SELECT name, site, type, cpu, memory_gib, gpu, may_sleep, closed, joined_s,"
        " asleep, changed_s FROM nodes LEFT JOIN (SELECT node, max(to_s IS NULL) AS asleep,"
        " max(coalesce(to_s, from_s)) AS changed_s FROM sleeps GROUP BY node) ON node = name");
    while (database_next(ledger, row)) {
        fleet_node *node = find_or_add(f, column_text(row, 0));
        describe(node, &(sw_node){.site = column_text(row, 1),
                                  .type = column_text(row, 2),
                                  .cpu = column_number(row, 3, 0),
                                  .memory_gib = column_number(row, 4, 0),
                                  .gpu = column_number(row, 5, 0),
                                  .may_sleep = column_number(row, 6, 0) != 0,
                                  .closed = column_number(row, 7, 0) != 0});
        node->joined_s = column_number(row, 8, -INFINITY);
        node->state = column_number(row, 9, 0) != 0 ? SW_ASLEEP : SW_AWAKE;
        node->changed_s = column_number(row, 10, -INFINITY);
    }
    return f;
}

void fleet_free(fleet *f)
{
    if (!f)
        return;
    fleet_node *node = f->nodes;
    HASH_CLEAR(hh, f->nodes);
    for (fleet_node *next; node; node = next) {
        next = node->hh.next;
        free_node(node);
    }
    free(f->metered);
    free(f);
}

void fleet_begin_list(fleet *f, double booked_until_s, double now_s)
{
    f->booked_until_s = booked_until_s;
    f->now_s = now_s;
    f->relisted = true;
    for (fleet_node *node = f->nodes; node; node = node->hh.next)
        node->listed = false;
}

static void change_state(fleet *f, fleet_node *node, sw_node_state state, double time_s)
{
    node->changed_s = fmax(node->changed_s, fmax(time_s, f->booked_until_s));
    if (state == SW_ASLEEP && node->state != SW_ASLEEP)
        node_history_sleep(f->ledger, node->name, node->changed_s);
    else if (state != SW_ASLEEP && node->state == SW_ASLEEP)
        node_history_wake(f->ledger, node->name, node->changed_s);
    node->state = state;
}

static double change_time_s(const fleet *f, const sw_state_change *change)
{
    return fmin(sw_clock_simulated_s(f->clock, change->wall_s), f->now_s);
}

/* Skips the changes that were taken before, and those that were over before the unbooked time. */
static void take_history(fleet *f, fleet_node *node, const sw_node_history *history)
{
    double taken_until_s = fmax(node->changed_s, f->booked_until_s);
    const sw_state_change *last = &history->changes[history->count - 1];
    for (const sw_state_change *change = history->changes; change <= last; change++)
        if (change->state != node->state &&
            (change == last || change_time_s(f, change + 1) > taken_until_s))
            change_state(f, node, change->state, change_time_s(f, change));
}

/* NULL if the scenario does not describe it. */
static const scenario_node_type *type_named(const scenario *s, const char *name)
{
    for (size_t i = 0; i < s->node_type_count; i++)
        if (!s->node_types[i].catalogued && strcmp(s->node_types[i].name, name) == 0)
            return &s->node_types[i];
    return NULL;
}

/* A guess depends on the GPU model, so the ledger keeps that with the type: see sw_hardware_of. */
static sw_node with_gpu_in_type(const fleet *f, const fleet_node *node, const sw_node *listed,
                                char type[SW_NAME_SIZE])
{
    sw_node described = *listed;
    const sw_gpu_model *gpu = sw_gpu_model_named(listed->gpu_model);
    bool is_stated =
        *listed->type ? type_named(f->scenario, listed->type) != NULL : node->planned != NULL;
    if (gpu && !is_stated) {
        snprintf(type, SW_NAME_SIZE, "%.200s/%s", listed->type, gpu->name);
        described.type = type;
    }
    return described;
}

void fleet_list_node(fleet *f, const sw_node *listed, const sw_node_history *history)
{
    fleet_node *node = find_or_add(f, listed->name);
    if (!node->site && !node->planned && history->changes[0].state == SW_AWAKE)
        node->joined_s = change_time_s(f, &history->changes[0]);
    take_history(f, node, history);
    node->listed = true;
    node->departed_s = INFINITY;
    char type[SW_NAME_SIZE];
    const sw_node described = with_gpu_in_type(f, node, listed, type);
    if (is_described_as(node, &described))
        return;
    describe(node, &described);
    database_run(f->ledger, "REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                 TEXT(node->name), TEXT(node->site), TEXT(node->type), NUMBER(node->cpu),
                 NUMBER(node->memory_gib), NUMBER(node->gpu), NUMBER(node->joined_s),
                 NUMBER(node->may_sleep), NUMBER(node->closed));
    f->changed = true;
}

void fleet_end_list(fleet *f)
{
    for (fleet_node *node = f->nodes; node; node = node->hh.next) {
        if (!node->site || node->listed || isfinite(node->departed_s))
            continue;
        node->departed_s = fmax(f->now_s, f->booked_until_s);
        change_state(f, node, SW_AWAKE, node->departed_s);
    }
}

static uint32_t site_of(const scenario *s, const fleet_node *node)
{
    if (!node->site || !*node->site)
        return node->planned ? node->planned->site : NOT_METERED;
    const scenario_site *site = scenario_site_named(s, node->site);
    return site ? (uint32_t)(site - s->sites) : NOT_METERED;
}

static const scenario_node_type *type_of(const scenario *s, const fleet_node *node)
{
    if (!node->type || !*node->type)
        return node->planned ? &s->node_types[node->planned->type] : NULL;
    return type_named(s, node->type);
}

static void add_if_metered(fleet *f, fleet_node *node)
{
    const scenario_node_type *type = type_of(f->scenario, node);
    uint32_t site = site_of(f->scenario, node);
    sw_node described = SW_NODE_INIT;
    described.name = node->name;
    described.type = type ? type->name : node->type;
    /* A node that has only just registered reports no cores. */
    bool as_listed = !type || (node->site && node->cpu > 0);
    described.cpu = as_listed ? node->cpu : type->cpu;
    described.memory_gib = as_listed ? node->memory_gib : type->memory_gib;
    described.gpu = as_listed ? node->gpu : type->gpu;
    described.may_sleep = node->site && node->may_sleep;
    described.closed = node->site && node->closed;

    node->metered = NOT_METERED;
    if (site == NOT_METERED || !(described.cpu > 0))
        return;
    described.site = f->scenario->sites[site].name;
    node->metered = (uint32_t)f->metered_count++;
    f->metered[node->metered] = (metered_node){described, site, type, node->joined_s};
}

metered_nodes fleet_metered(fleet *f)
{
    size_t count = HASH_COUNT(f->nodes);
    if (f->changed) {
        free(f->metered);
        f->metered_count = 0;
        f->metered = must_calloc(count, sizeof *f->metered);
        for (fleet_node *node = f->nodes; node; node = node->hh.next)
            add_if_metered(f, node);
        f->revision++;
        f->changed = false;
    }
    return (metered_nodes){f->metered, f->metered_count, count - f->metered_count, f->revision};
}

uint32_t fleet_find(const fleet *f, const char *name)
{
    const fleet_node *node = find(f, name);
    return node ? node->metered : NOT_METERED;
}

sw_node_state fleet_state(const fleet *f, const char *name)
{
    const fleet_node *node = find(f, name);
    return node ? node->state : SW_AWAKE;
}

bool fleet_update_meters(fleet *f, node_meters *meters, double booked_until_s)
{
    bool renumbered = fleet_metered(f).revision != f->meters_revision;
    if (!renumbered && !f->relisted)
        return false;
    node_meters_clear(meters);
    for (const fleet_node *node = f->nodes; node; node = node->hh.next) {
        if (node->metered == NOT_METERED)
            continue;
        const metered_node *metered = &f->metered[node->metered];
        node_meters_add(meters,
                        &(node_to_meter){.type = metered->type,
                                         .type_name = metered->described.type,
                                         .site = metered->site,
                                         .cpu = metered->described.cpu,
                                         .memory_gib = metered->described.memory_gib,
                                         .gpu = metered->described.gpu,
                                         .from_s = node->joined_s,
                                         .until_s = node->planned ? INFINITY : node->departed_s});
    }
    node_history_load_sleeps(f->ledger, f, booked_until_s, meters);
    f->meters_revision = f->revision;
    f->relisted = false;
    return renumbered;
}

void fleet_step_booked(fleet *f, double from_s, double to_s)
{
    if (f->booked_revision != f->revision)
        node_history_update(f->ledger, f, from_s);
    f->booked_revision = f->revision;

    for (fleet_node *node = f->nodes, *next; node; node = next) {
        next = node->hh.next;
        if (node->departed_s > to_s)
            continue;
        database_run(f->ledger, "DELETE FROM nodes WHERE name = ?", TEXT(node->name));
        f->changed = true;
        if (node->planned) {
            forget_description(node);
            continue;
        }
        node_history_depart(f->ledger, node->name, node->departed_s);
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): misreads uthash. */
        HASH_DEL(f->nodes, node);
        free_node(node);
    }
}
