/* Random bookings, releases and overlays, against a list that is walked for every answer. */
#include "state/pools.h"
#include "state/workload.h"
#include "support/check.h"
#include "support/random.h"
#include "support/small_cluster.h"

enum { NODES = 5, LASTING = 40, IDEAS_MAX = 30, AHEAD_CELLS = 200 };

typedef struct {
    bool booked;
    size_t node;
    swi_booking_kind kind;
    int cpu, memory_gib, pods, watts;
    double start_s, run_s, until_s;
} entry;

typedef struct {
    sw_cluster *cluster;
    uint64_t seed;
    double now_s;
    swi_node *nodes[NODES];
    swi_pool *pool; /* Of the first three nodes. */
    swi_booking lasting[LASTING];
    entry entries[LASTING + IDEAS_MAX]; /* Those, and then the overlay's. */
    size_t count;
    bool closed[NODES];
} world;

static int roll(world *w, int low, int high)
{
    return (int)floor(random_between(&w->seed, low, high + 1));
}

static bool covers(const world *w, const entry *e, double time_s)
{
    double start_s = e->kind == SWI_PLANNED ? fmax(e->start_s, w->now_s) : e->start_s;
    double end_s = e->kind == SWI_CLAIMED ? e->until_s : start_s + e->run_s;
    return e->booked && start_s <= time_s && time_s < end_s;
}

typedef struct {
    int cpu, memory_gib, planned_w;
} sum;

static sum booked_at(const world *w, size_t first_node, size_t end_node, double time_s, bool plans)
{
    sum total = {0};
    for (const entry *e = w->entries; e < w->entries + w->count; e++) {
        if (e->node < first_node || e->node >= end_node || !covers(w, e, time_s) ||
            (e->kind == SWI_PLANNED && !plans))
            continue;
        total.cpu += e->cpu * e->pods;
        total.memory_gib += e->memory_gib * e->pods;
        total.planned_w += e->kind == SWI_PLANNED ? e->watts * e->pods : 0;
    }
    return total;
}

static int that_fit(sum booked, int cpu, int memory_gib, int wanted)
{
    return (int)fmax(fmin(fmin(floor((16.0 - booked.cpu) / cpu), wanted),
                          floor((64.0 - booked.memory_gib) / memory_gib)),
                     0);
}

static void compare_room(world *w)
{
    size_t node = (size_t)roll(w, 0, NODES - 1);
    int cpu = roll(w, 1, 6), memory_gib = roll(w, 1, 20), cells = roll(w, 1, 40), fit = 9;
    double start_s = w->now_s + SWI_CELL_S * roll(w, 0, AHEAD_CELLS);
    for (int cell = 0; cell < cells; cell++)
        fit = that_fit(booked_at(w, node, node + 1, start_s + cell * SWI_CELL_S, true), cpu,
                       memory_gib, fit);
    swi_resources requests = swi_resources_of(cpu, memory_gib, 0);
    assert_int_equal(swi_pods_that_fit(w->nodes[node], &requests,
                                       swi_cells_of(w->cluster, start_s, cells * SWI_CELL_S), 9),
                     fit);
    assert_int_equal(swi_pods_that_fit_now(w->cluster, w->nodes[node], &requests, 9),
                     that_fit(booked_at(w, node, node + 1, w->now_s, false), cpu, memory_gib, 9));
    assert_int_equal(swi_room_of(w->cluster, w->nodes[node])->tier == SWI_CLOSED, w->closed[node]);
}

static void compare_sums(world *w)
{
    int ahead = roll(w, 0, AHEAD_CELLS);
    double time_s = w->now_s + SWI_CELL_S * ahead;
    const swi_row *row = &w->pool->line.of[SWI_CPU];
    assert_near(row->always + row->cells[w->cluster->calendar.present + (size_t)ahead],
                booked_at(w, 0, 3, time_s, true).cpu * SWI_MICRO, 0);

    const swi_site *site = w->nodes[0]->site;
    float draw_w[SWI_CELLS_MAX];
    swi_booked_draw(w->cluster, site, draw_w);
    assert_near(draw_w[swi_outlook_cell(&site->outlook, time_s)],
                100 * NODES + booked_at(w, 0, NODES, time_s, true).planned_w, 1e-3);
}

static void compare(world *w)
{
    for (int i = 0; i < 4; i++)
        compare_room(w);
    compare_sums(w);
}

static entry random_entry(world *w)
{
    entry e = {.booked = true, .start_s = w->now_s, .until_s = INFINITY};
    e.node = (size_t)roll(w, 0, NODES - 1);
    e.kind = (swi_booking_kind)roll(w, 0, SWI_BOOKING_KINDS - 1);
    e.cpu = roll(w, 0, 3);
    e.memory_gib = roll(w, 0, 12);
    e.pods = roll(w, 1, 2);
    e.watts = roll(w, 0, 300);
    e.run_s = roll(w, 0, 9) ? SWI_CELL_S * roll(w, 1, 90) : INFINITY;
    if (e.kind != SWI_RUNNING)
        e.start_s += SWI_CELL_S * roll(w, 0, AHEAD_CELLS);
    if (e.kind == SWI_CLAIMED)
        e.until_s = e.start_s + e.run_s;
    return e;
}

static swi_booking booking_of(const entry *e)
{
    return (swi_booking){.kind = e->kind,
                         .requests = swi_resources_of(e->cpu, e->memory_gib, 0),
                         .pods = e->pods,
                         .start_wall_s = e->start_s,
                         .run_s = e->run_s,
                         .until_wall_s = e->until_s,
                         .watts = e->watts,
                         .shifted = e->kind == SWI_PLANNED};
}

static void release(world *w, size_t i)
{
    swi_cancel(w->cluster, &w->lasting[i]);
    w->entries[i].booked = false;
}

static void book_or_release(world *w)
{
    size_t i = (size_t)roll(w, 0, LASTING - 1);
    release(w, i);
    if (roll(w, 0, 3) == 0)
        return;
    w->entries[i] = random_entry(w);
    w->lasting[i] = booking_of(&w->entries[i]);
    swi_book(w->cluster, &w->lasting[i], w->nodes[w->entries[i].node]);
}

static void add_idea(world *w, swi_overlay *overlay)
{
    size_t i = (size_t)roll(w, 0, LASTING - 1);
    entry *e = &w->entries[w->count++];
    if (w->entries[i].booked && w->entries[i].kind == SWI_RUNNING && w->count == LASTING + 1) {
        *e = w->entries[i];
        e->pods = -e->pods;
        swi_overlay_take_away(overlay, &w->lasting[i]);
    } else {
        *e = random_entry(w);
        swi_booking booking = booking_of(e);
        swi_overlay_book(overlay, &booking, w->nodes[e->node]);
    }
}

static void try_ideas(world *w)
{
    swi_overlay overlay = {w->cluster};
    for (int left = roll(w, 0, IDEAS_MAX / 2); left > 0; left--)
        add_idea(w, &overlay);
    const swi_idea *mark = overlay.last;
    size_t count_at_mark = w->count, closed = (size_t)roll(w, 0, NODES - 1);
    for (int left = roll(w, 0, IDEAS_MAX / 2); left > 0; left--)
        add_idea(w, &overlay);
    swi_overlay_close(&overlay, w->nodes[closed]);
    w->closed[closed] = true;
    compare(w);

    swi_overlay_back_to(&overlay, mark);
    w->count = count_at_mark;
    w->closed[closed] = false;
    compare(w);

    swi_idea *kept = roll(w, 0, 1) ? swi_overlay_commit(&overlay) : NULL;
    assert_int_equal(swi_overlay_drop(&overlay), SW_OK);
    w->count = kept ? count_at_mark : LASTING;
    compare(w);
    swi_ideas_withdraw(w->cluster, &kept);
    w->count = LASTING;
}

static void pass_time(world *w, int cells)
{
    w->now_s += SWI_CELL_S * cells;
    for (size_t i = 0; i < LASTING; i++)
        if (w->entries[i].kind == SWI_RUNNING && !covers(w, &w->entries[i], w->now_s))
            release(w, i);
    sw_site site = grid_site("a", 100);
    site.time_s = w->now_s;
    assert_int_equal(sw_cluster_set_site(w->cluster, &site), SW_OK);
    swi_calendar_advance(w->cluster, w->now_s);
    swi_pool_let_go(w->pool);
    const sw_node_id ids[] = {w->nodes[0]->id, w->nodes[1]->id, w->nodes[2]->id};
    assert_non_null(w->pool = swi_pool_for(w->cluster, ids, 3, &(swi_size){{1, 1, 0}}));
}

static void test_the_calendar_agrees_with_a_list(void **state)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        print_message("seed %d\n", (int)seed);
        assert_int_equal(small_cluster_setup(state), SW_OK);
        small_cluster *c = *state;
        world w = {.cluster = c->cluster, .seed = seed, .now_s = NOON_S, .count = LASTING};
        for (size_t i = 0; i < NODES; i++)
            w.nodes[i] = swi_node_at(c->cluster, add_node(c, (char[]){(char)('p' + i), 0}, "a"));
        pass_time(&w, 0);
        for (int step = 0; step < 1500; step++) {
            int action = roll(&w, 0, 9);
            if (action < 7)
                book_or_release(&w);
            else if (action < 8)
                try_ideas(&w);
            else
                pass_time(&w, roll(&w, 0, 19) ? roll(&w, 0, 6) : 100);
            compare(&w);
        }
        for (size_t i = 0; i < LASTING; i++)
            release(&w, i);
        assert_null(c->cluster->calendar.agenda.first);
        swi_pool_let_go(w.pool);
        small_cluster_teardown(state);
    }
}

static swi_node *first_with_room(void *context, const swi_workload *workload, size_t set,
                                 const swi_stretch *stretch)
{
    sw_cluster *cluster = context;
    swi_cells cells = swi_cells_of(cluster, stretch->start_s, stretch->run_s);
    SWI_EACH(swi_node, node, cluster->nodes)
        if (swi_pods_that_fit(node, &workload->sets[set].requests, cells, 1))
            return node;
    return NULL;
}

static void test_a_workload_takes_its_row_at_one_site(void **state)
{
    small_cluster *c = *state;
    swi_node *first = swi_node_at(c->cluster, add_node(c, "a-1", "a"));
    swi_node *second = swi_node_at(c->cluster, add_node(c, "a-2", "a"));
    add_node(c, "b-1", "b");
    swi_calendar_advance(c->cluster, NOON_S);
    const swi_pod_set sets[] = {{swi_resources_of(2, 1, 0), 1}, {swi_resources_of(4, 1, 0), 3}};
    swi_stretch row[] = {{NOON_S + HOUR_S, HOUR_S, 2}, {NOON_S + 3 * HOUR_S, HOUR_S, 1}};
    swi_workload workload = {sets, 2, first->site, row, 2, SWI_PLANNED};
    swi_overlay overlay = {c->cluster};
    assert_true(swi_workload_book(&overlay, &workload, first_with_room, c->cluster));

    static const int free_cpu[] = {32, 4, 32, 18, 32};
    swi_resources core = swi_resources_of(1, 0, 0);
    for (size_t hour = 0; hour < COUNT_OF(free_cpu); hour++) {
        swi_cells cells = swi_cells_of(c->cluster, NOON_S + (double)hour * HOUR_S, HOUR_S);
        assert_int_equal(swi_pods_that_fit(first, &core, cells, 99) +
                             swi_pods_that_fit(second, &core, cells, 99),
                         free_cpu[hour]);
    }
    assert_int_equal(swi_overlay_drop(&overlay), SW_OK);
    row[0].scale = 3;
    assert_false(swi_workload_book(&overlay, &workload, first_with_room, c->cluster));
    assert_int_equal(swi_overlay_drop(&overlay), SW_OK);
}

static void test_the_heap_gives_the_least_key(void **state)
{
    (void)state;
    uint64_t seed = 1;
    swi_heap heap = {0};
    swi_heap_entry entries[64] = {{0}};
    for (int step = 0; step < 20000; step++) {
        swi_heap_entry *chosen = &entries[(size_t)random_between(&seed, 0, 64)];
        if (random_chance(&seed, 0.6))
            swi_heap_put(&heap, chosen, floor(random_between(&seed, 0, 100)));
        else
            swi_heap_remove(&heap, heap.first && random_chance(&seed, 0.5) ? heap.first : chosen);
        double least = INFINITY;
        for (size_t i = 0; i < COUNT_OF(entries); i++)
            least = entries[i].queued ? fmin(least, entries[i].key) : least;
        assert_true(least == (heap.first ? heap.first->key : INFINITY));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_calendar_agrees_with_a_list),
        cluster_test(test_a_workload_takes_its_row_at_one_site),
        cmocka_unit_test(test_the_heap_gives_the_least_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
