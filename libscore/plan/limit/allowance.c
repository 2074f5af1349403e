/* What a site's limit allows one held pod, or one job. */
#include "plan/limit/limit.h"

#include "state/gangs.h"

/* A job that is told to pause takes a while to stop. */
enum { STOPPING_CELLS = 1 };
/* An emptier pool has room for whoever comes. */
#define QUEUES_FROM_FULLNESS 0.25
/* Work that a limit has made this late no longer waits for one whose end is unknown. */
#define OVERDUE_AFTER_S (2 * SWI_DAY_S)

/* What a hold adds at the meter, at its own size. */
typedef struct {
    float working_w;
    float idle_w; /* Of the nodes that it keeps on, if it shares none. */
    /* For a job that runs: its scale, and what those nodes add that it has. */
    int running_scale;
    float running_idle_w[SWI_WINDOW_CELLS];
} footprint;

static double share_of_node(const swi_resources *requests, const swi_node *node)
{
    swi_size part = swi_size_of(requests), whole = swi_size_of(&node->allocatable);
    return 1 / floor(1 / swi_clamp(swi_size_share(&part, &whole), 1e-6, 1) + 1e-6);
}

static void measure(const swi_question *question, const swi_hold *hold, const swi_node *like,
                    footprint *out)
{
    const sw_cluster *cluster = question->cluster;
    const swi_pod_set lone = {question->requests, 1}, *sets = hold->job ? hold->job->sets : &lone;
    bool is_real = like->id != SW_NO_NODE;
    float node_w =
        is_real ? swi_entry_of(cluster, like->site)->pue * swi_room_of(cluster, like)->avoidable_w
                : 0;
    double nodes = 0;
    out->working_w = 0;
    for (const swi_pod_set *set = sets; set < sets + (hold->job ? hold->job->set_count : 1);
         set++) {
        out->working_w +=
            (float)set->pods * (swi_most_added_w(cluster, &set->requests, like) - node_w);
        nodes += is_real ? set->pods * share_of_node(&set->requests, like) : 0;
    }
    out->idle_w = node_w * (float)ceil(nodes - 1e-6);
    out->running_scale = 0;
}

/* A job that has its nodes is not charged for those that others keep on. Or it would be let in, and
 * then found too large. */
static void measure_running(const swi_question *question, const swi_hold *hold, swi_site *site,
                            footprint *out)
{
    sw_cluster *cluster = question->cluster;
    const swi_gang *gang = swi_names_find(cluster->gangs, hold->key.name);
    if (!hold->job || !gang || gang->count < hold->job->pods)
        return;
    float without_w[SWI_CELLS_MAX], with_w[SWI_CELLS_MAX];
    swi_booked_draw(cluster, site, without_w);
    swi_overlay running_on = {cluster};
    for (const swi_pod *pod = gang->pods; pod; pod = pod->gang_next)
        swi_overlay_book(&running_on,
                         &(swi_booking){.kind = SWI_RUNNING,
                                        .requests = pod->booking.requests,
                                        .pods = 1,
                                        .start_wall_s = pod->booking.start_wall_s,
                                        .run_s = INFINITY,
                                        .until_wall_s = INFINITY},
                         pod->booking.node);
    swi_booked_draw(cluster, site, with_w);
    if (swi_overlay_drop(&running_on) != SW_OK)
        return;
    out->running_scale = gang->count / hold->job->pods;
    float working_w = out->working_w * (float)out->running_scale;
    size_t cell = swi_outlook_cell(&site->outlook, question->now_s);
    for (size_t i = 0; i < SWI_WINDOW_CELLS; i++, cell++)
        out->running_idle_w[i] =
            cell < SWI_CELLS_MAX ? with_w[cell] - without_w[cell] - working_w : 0;
}

static float idle_w_at(const footprint *f, int scale, size_t cell)
{
    if (f->running_scale == 0)
        return f->idle_w * (float)scale;
    float has_w = f->running_idle_w[cell];
    return scale >= f->running_scale ? has_w + f->idle_w * (float)(scale - f->running_scale)
                                     : fminf(has_w, f->idle_w * (float)scale);
}

/* Its pods must fit until they have stopped, and its nodes until they have gone. Where the site
 * is over anyway, so are the nodes that it shares: they go only if all of their pods do. */
static void allow(const footprint *f, const float *headroom_w, int max_scale, size_t stopping,
                  size_t lingering, uint8_t *scales)
{
    memset(scales, 0, SWI_WINDOW_CELLS);
    for (int scale = 1; scale <= max_scale; scale++) {
        /* A smaller scale may follow at once, while the nodes of this one are still on. */
        size_t stops_in = scale > 1 && lingering > stopping ? lingering : stopping;
        size_t pods_over = SIZE_MAX, nodes_over = SIZE_MAX;
        for (size_t cell = SWI_WINDOW_CELLS; cell-- > 0;) {
            float idle_w = idle_w_at(f, scale, cell), left_w = headroom_w[cell] + SWI_EXCESS_MIN_W;
            pods_over = idle_w + f->working_w * (float)scale > left_w ? cell : pods_over;
            nodes_over = f->idle_w > 0 && idle_w > left_w ? cell : nodes_over;
            scales[cell] += scales[cell] == scale - 1 && pods_over - cell > stops_in &&
                            nodes_over - cell > lingering;
        }
    }
}

bool swi_find_allowance(const swi_question *question, const swi_hold *hold, const swi_node *like,
                        swi_allowance *out)
{
    if (!swi_is_limited(&like->site->outlook))
        return false;
    footprint f;
    measure(question, hold, like, &f);
    measure_running(question, hold, like->site, &f);
    int max_scale = hold->job ? hold->job->freedom.max_scale : 1;
    swi_headroom headroom;
    swi_find_headroom(question->cluster, like->site, (f.working_w + f.idle_w) * (float)max_scale,
                      hold->room_s / SWI_HOUR_S, &headroom);
    allow(&f, headroom.to_limit_w, max_scale, swi_hold_interrupts(hold) ? STOPPING_CELLS : 0,
          swi_linger_cells(question->cluster, like), out->within_limit);
    allow(&f, headroom.to_ramp_w, max_scale, 0, 0, out->within_ramp);

    /* A ramp only holds back what is yet to start. */
    uint8_t kept = (uint8_t)swi_min(hold->job ? hold->job->progress.asked_scale : 0, max_scale);
    for (size_t cell = 0; cell < SWI_WINDOW_CELLS; cell++) {
        uint8_t most = out->within_limit[cell], gentle = out->within_ramp[cell];
        kept = most < kept ? most : kept;
        out->within_ramp[cell] = gentle < kept ? kept : gentle < most ? gentle : most;
    }
    return true;
}

double swi_limit_reserve_s(const swi_question *question, const swi_hold *hold, const swi_node *like)
{
    const swi_outlook *outlook = &like->site->outlook;
    bool pauses = hold->job && hold->job->freedom.pausable;
    double run_s = pauses ? hold->view.expected_run_s : 0;
    double unknown_s =
        hold->view.latest_start_s + run_s - (outlook->time_s + outlook->limits.known_s);
    if (outlook->limits.reserve_s == 0 || !(unknown_s > 0))
        return 0;
    double around_s = (double)(swi_linger_cells(question->cluster, like) + 2) * SWI_CELL_S;
    double each_s =
        outlook->limits.reserve_s + around_s + (pauses ? hold->job->freedom.resume_s : 0);
    double between_s = swi_max(SWI_DAY_S - each_s, SWI_HOUR_S);
    double limits = swi_max(ceil(swi_min(run_s / between_s, unknown_s / SWI_DAY_S)), 1);
    return swi_min(each_s * limits, unknown_s);
}

bool swi_has_limit_events(const swi_question *question, const swi_site *site)
{
    return site->outlook.limits.count > 0 &&
           swi_site_has(swi_entry_of(question->cluster, site), 0, question->wall_s);
}

bool swi_limit_may_lift(const swi_site *site, double time_s)
{
    const swi_outlook *outlook = &site->outlook;
    return outlook->limits.count > 0 && outlook->limits.known_s < SW_HORIZON_SLOTS * SW_SLOT_S &&
           time_s > outlook->time_s + outlook->limits.known_s;
}

/* Kubernetes would end a pod that outlasts a limit of its own, and the work would be lost. */
bool swi_limit_comes_first(const swi_hold *hold, const swi_site *site)
{
    return site->outlook.limits.before_deadlines && hold->terms.finish_by_wall_s == INFINITY;
}

/* Until work has come and gone in a pool, its first batch would pass for a steady stream. */
bool swi_limit_takes_queue_time(const swi_question *question, const swi_hold *hold,
                                const swi_site *site)
{
    return swi_limit_comes_first(hold, site) || hold->pool->ended.arrivals == 0 ||
           swi_offered_load_on(question->cluster, hold->pool, &hold->arrival).fullness <
               QUEUES_FROM_FULLNESS;
}

bool swi_is_overdue(const swi_question *question, const swi_hold *hold)
{
    return question->now_s >= hold->view.latest_start_s + OVERDUE_AFTER_S;
}

bool swi_may_get_start(const swi_question *question, const swi_hold *hold, const swi_site *site)
{
    return site->outlook.limits.count > 0 && !swi_is_overdue(question, hold);
}
