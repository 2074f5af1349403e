/* The starts that are open to a held pod, before any one node is looked at. */
#include "plan/hold/hold.h"

/* Room is left for new pods' mean load plus this many standard deviations. */
#define HEADROOM_DEVIATIONS 1.5
/* In a full pool, a pod may wait this many of other pods' run times for its room. */
#define QUEUE_RUNS 2
/* An emptier pool can afford idle nodes: see swi_find_openings. */
#define QUIET_FULLNESS 0.5

/* Arrays of cells here begin with the present one, as the starts do. */
static size_t cells_in_reach(const sw_cluster *cluster, const swi_starts *starts)
{
    swi_cells last = swi_cells_of(cluster, swi_start_s(starts, starts->count - 1), starts->room_s);
    return last.end - cluster->calendar.present;
}

/* Clears each start whose run would touch a full cell. */
static void avoid(const sw_cluster *cluster, const swi_starts *starts, const bool *full, bool *open)
{
    size_t count = cells_in_reach(cluster, starts), next_full = SIZE_MAX;
    if (!memchr(full, true, count))
        return;
    swi_cells now = swi_cells_of(cluster, starts->now_s, starts->room_s);
    swi_cells later = swi_cells_of(cluster, swi_cell_start_s(starts->now_s), starts->room_s);
    for (size_t cell = count; cell-- > 0;) {
        next_full = full[cell] ? cell : next_full;
        if (cell < starts->count)
            open[cell] &=
                next_full - cell >= (cell ? later.end - later.first : now.end - now.first);
    }
}

static void mark_over(const sw_cluster *cluster, const swi_row *row, double limit, size_t count,
                      bool *full)
{
    const double *cells = row->cells + cluster->calendar.present;
    limit -= row->always;
    for (size_t cell = 0; cell < count; cell++)
        full[cell] |= cells[cell] > limit;
}

static void avoid_over(const sw_cluster *cluster, const swi_starts *starts, const swi_row *row,
                       double limit, bool *open)
{
    bool full[SWI_WINDOW_CELLS] = {0};
    mark_over(cluster, row, limit, cells_in_reach(cluster, starts), full);
    avoid(cluster, starts, full, open);
}

void swi_pool_scales(const sw_cluster *cluster, const swi_hold *hold,
                     const swi_offered_load *offered, size_t count, float *possible, float *prudent)
{
    const swi_pool *pool = hold->pool;
    for (size_t cell = 0; cell < count; cell++)
        possible[cell] = prudent[cell] = SW_SCALE_MAX;
    double absent_per_cell = exp(-SWI_CELL_S / offered->run_s);
    for (size_t r = 0; r < SWI_RESOURCE_COUNT; r++) {
        if (hold->size.of[r] == 0)
            continue;
        const swi_row *row = &pool->line.of[r];
        const double *booked = row->cells + cluster->calendar.present;
        /* Amounts are whole numbers, and the half keeps an exact fit from rounding down. */
        double capacity = pool->capacity.of[r] - row->always + 0.5, per_size = 1 / hold->size.of[r];
        double coming = offered->mean.of[r] + HEADROOM_DEVIATIONS * offered->spread.of[r];
        double not_yet_come = coming;
        for (size_t cell = 0; cell < count; cell++) {
            not_yet_come = not_yet_come > 1 ? not_yet_come * absent_per_cell : 0;
            double left = capacity - booked[cell];
            possible[cell] = (float)swi_min(left * per_size, possible[cell]);
            prudent[cell] =
                (float)swi_min((left - coming + not_yet_come) * per_size, prudent[cell]);
        }
    }
}

/* Clears the starts at which the pool lacks room for the pod, and those at which it would with the
 * offered load too. */
static void weigh_room(const sw_cluster *cluster, const swi_hold *hold,
                       const swi_offered_load *offered, swi_openings *openings)
{
    size_t count = cells_in_reach(cluster, &openings->starts);
    float possible[SWI_WINDOW_CELLS], prudent[SWI_WINDOW_CELLS];
    bool full[SWI_WINDOW_CELLS] = {0}, crowded[SWI_WINDOW_CELLS] = {0};
    swi_pool_scales(cluster, hold, offered, count, possible, prudent);
    for (size_t cell = 0; cell < count; cell++) {
        full[cell] = possible[cell] < 1;
        crowded[cell] = prudent[cell] < 1;
    }
    avoid(cluster, &openings->starts, full, openings->possible);
    avoid(cluster, &openings->starts, crowded, openings->prudent);
}

void swi_keep_within_site(const sw_cluster *cluster, const swi_hold *hold, const swi_site *site,
                          const swi_starts *starts, bool *open)
{
    size_t count = cells_in_reach(cluster, starts);
    float scales[SWI_WINDOW_CELLS];
    bool full[SWI_WINDOW_CELLS] = {0};
    for (size_t cell = 0; cell < count; cell++)
        scales[cell] = 1;
    swi_limit_to_room(cluster, hold, site, count, scales);
    for (size_t cell = 0; cell < count; cell++)
        full[cell] = scales[cell] < 1;
    avoid(cluster, starts, full, open);
}

double swi_queue_s(const swi_offered_load *offered)
{
    return QUEUE_RUNS * offered->fullness * offered->fullness * offered->run_s;
}

static swi_starts starts_of(const swi_question *question, const swi_hold *hold)
{
    double cells = (hold->view.latest_start_s - swi_cell_start_s(question->now_s)) / SWI_CELL_S;
    return (swi_starts){.count = 1 + (size_t)swi_clamp(cells, 0, SWI_CELLS_MAX - 1),
                        .now_s = question->now_s,
                        .latest_s = hold->view.latest_start_s,
                        .run_s = hold->view.expected_run_s,
                        .room_s = hold->room_s};
}

/* Time that a pool stands idle cannot be won back. So a pod waits for a price only if its room
 * would be free even with every pod yet to come starting at once. */
void swi_find_openings(const swi_question *question, const swi_hold *hold, swi_openings *openings)
{
    const sw_cluster *cluster = question->cluster;
    const swi_policy_kind *kind = hold->policy->kind;
    const swi_starts *starts = &openings->starts;
    openings->starts = starts_of(question, hold);
    memset(openings->possible, true, starts->count);
    memset(openings->prudent, true, starts->count);
    swi_offered_load offered = swi_offered_load_on(cluster, hold->pool, &hold->arrival);
    weigh_room(cluster, hold, &offered, openings);

    /* A busy pool cannot afford to leave nodes idle for a limit on concurrency. In a quiet one, a
     * pod that runs alone is no more in the way later than it would be now. */
    bool alone[SWI_CELLS_MAX] = {0};
    if (offered.fullness < QUIET_FULLNESS) {
        if (kind->concurrency)
            avoid_over(cluster, starts, &cluster->calendar.limited, kind->concurrency(question) - 1,
                       openings->possible);
        if (memchr(openings->prudent, false, starts->count)) {
            memset(alone, true, starts->count);
            avoid_over(cluster, starts, &hold->pool->shifted, 0, alone);
        }
    }
    double last =
        (starts->latest_s - swi_queue_s(&offered) - swi_cell_start_s(starts->now_s)) / SWI_CELL_S;
    openings->in_time = (size_t)swi_clamp(last + 1, 0, SWI_CELLS_MAX);
    for (size_t k = 0; k < starts->count; k++)
        openings->prudent[k] =
            (openings->prudent[k] | alone[k]) & openings->possible[k] & (k < openings->in_time);
    openings->prudent[0] = openings->possible[0];
}

void swi_keep_under_limit(const swi_question *question, const swi_hold *hold, const swi_node *like,
                          const swi_starts *starts, bool prudent, bool *open)
{
    double reserve_s = prudent ? swi_limit_reserve_s(question, hold, like) : 0;
    for (size_t k = 1; reserve_s > 0 && k < starts->count; k++)
        open[k] &= swi_start_s(starts, k) <= starts->latest_s - reserve_s;
    swi_allowance allowance;
    if (!swi_find_allowance(question, hold, like, &allowance))
        return;
    const uint8_t *scales = prudent ? allowance.within_ramp : allowance.within_limit;
    bool over[SWI_WINDOW_CELLS];
    for (size_t cell = 0; cell < SWI_WINDOW_CELLS; cell++)
        over[cell] = scales[cell] == 0;
    avoid(question->cluster, starts, over, open);
}

bool swi_limit_bars_start(const swi_question *question, const swi_hold *hold, const swi_node *like)
{
    swi_starts now = starts_of(question, hold);
    now.count = 1;
    bool open = true;
    swi_keep_under_limit(question, hold, like, &now, true, &open);
    return !open;
}
