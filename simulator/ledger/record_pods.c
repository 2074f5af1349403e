#include "ledger/record_pods.h"

#include <stdlib.h>
#include <string.h>

#include <sunward/redis.h>

#include "base/units.h"
#include "ledger/record_jobs.h"
#include "text/names.h"

#define RUN_MIN_S 1e-6
enum { PODS_PER_VISIT = 4096 };

/* A stay has one row of usage, which is either `open` or `closed`. */
#define STAYS                                                    \
    " FROM stays LEFT JOIN open_usage AS open ON open.stay = id" \
    " LEFT JOIN closed_usage AS closed ON closed.stay = id LEFT JOIN holds ON pod = id"
#define STAYS_IN_PERIOD STAYS " WHERE (end_s IS NULL OR end_s > ?1) AND start_s < ?2"
/* With those that wait in it, and start by ?4. The index alone rules out all later ones. */
#define STAYS_IN_PIECE                                                              \
    STAYS " WHERE id IN (SELECT id FROM stays WHERE end_s IS NULL UNION ALL"        \
          " SELECT id FROM stays WHERE end_s > ?1 AND +id <= ?3) AND " STAY_ARRIVAL \
          " < ?2 AND start_s < ?4"
#define IS_METERED "coalesce(open.site, closed.site) NOT NULL"
/* As when its image never came. It held its room all the same. */
#define NEVER_RAN                                                                           \
    "cpu > 0 AND measured_cpu IS NULL AND coalesce(open.booked_s, closed.booked_s) > 0 AND" \
    " coalesce(open.work_core_s, closed.work_core_s) = 0"
#define KIND "CASE placement WHEN 'sunward' THEN 1 WHEN 'watched' THEN 2 ELSE 0 END"

/* Pods that arrive together keep this order, so those that cannot move take their room first. */
#define PODS_OF(stays)                                                                           \
    "SELECT id, namespace, name, node, " KIND " AS kind, start_s, end_s,"                        \
    " arrival_s, hold, cpu, iif(" NEVER_RAN ", 0, utilization), iif(measured_cpu IS NULL, NULL," \
    " coalesce(open.work_core_s / open.booked_s, closed.work_core_s / closed.booked_s)),"        \
    " group_name, stated_s, startup_wh, talks_to, memory_gib, gpu, disk_mb_per_s,"               \
    " network_mb_per_s, input_bytes, (SELECT job FROM job_stays WHERE job_stays.stay = id),"     \
    " work" stays " AND " IS_METERED " ORDER BY kind > 0, start_s, id"

enum {
    ID,
    NAMESPACE,
    NAME,
    NODE,
    POD_KIND,
    START,
    END,
    ARRIVAL,
    HOLD,
    CPU,
    UTILIZATION,
    MEAN_USE,
    GROUP,
    STATED,
    STARTUP,
    TALKS_TO,
    MEMORY,
    GPU,
    DISK,
    NETWORK,
    INPUT_BYTES,
    JOB,
    WORK
};

typedef struct {
    double from_s, to_s;
} stretch;

static double step_boundary_s(const record_part *part, double time_s, bool next)
{
    double step_s = part->whole->step_s, steps = (time_s - part->from_s) / step_s;
    return part->from_s + step_s * (next ? ceil(steps - 1e-6) : floor(steps + 1e-6));
}

/* The books have a node in each step that its span touches. `count` spans begin with that one. */
static stretch booked_on(const record_part *part, const recorded_node *span, size_t count,
                         stretch whole)
{
    double to_s = fmin(step_boundary_s(part, span->to_s, true), part->to_s);
    if (count > 1)
        to_s = fmin(to_s, step_boundary_s(part, span[1].from_s, false));
    return (stretch){fmax(whole.from_s, step_boundary_s(part, span->from_s, false)),
                     fmin(whole.to_s, to_s)};
}

/* A trace refuses some of what a cluster allows. */
static const char *printable(char *text, char instead)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = instead;
    return text;
}

/* All but when and where it ran. */
static trace_pod pod_from_row(sqlite3_stmt *row, arena *memory)
{
    const char *namespace_name = column_text(row, NAMESPACE), *links = column_text(row, TALKS_TO);
    /* A trace knows no use beyond the request, so a pod that used more asks for that. */
    double mean_cpu = column_number(row, MEAN_USE, NAN);
    double cpu = fmax(column_number(row, CPU, 0), mean_cpu);
    bool has_links = *links && sw_links_check(links) == SW_OK;
    return (trace_pod){
        .name = printable(arena_format(memory, "%.63s/%.150s#%lld", namespace_name,
                                       column_text(row, NAME), sqlite3_column_int64(row, ID)),
                          '?'),
        .namespace_name =
            is_dns_label(namespace_name) ? arena_strdup(memory, namespace_name) : "default",
        .group = printable(arena_format(memory, "%.250s", column_text(row, GROUP)), '?'),
        .cpu = cpu,
        .utilization =
            !isnan(mean_cpu) && cpu > 0 ? mean_cpu / cpu : column_number(row, UTILIZATION, 1),
        .memory_gib = column_number(row, MEMORY, 0),
        .gpu = column_number(row, GPU, 0),
        .disk_mb_per_s = column_number(row, DISK, 0),
        .network_mb_per_s = column_number(row, NETWORK, 0),
        .input_bytes = column_number(row, INPUT_BYTES, 0),
        .deadline_s = INFINITY,
        .pods = 1,
        .max_delay_s = INFINITY,
        .freedom = SW_FREEDOM_INIT,
        .estimate_s = column_number(row, STATED, 0),
        .talks_to = has_links ? printable(arena_strdup(memory, links), ' ') : NULL};
}

static void take_terms(trace_pod *pod, const char *hold_json, double from_s)
{
    sw_hold_record held;
    if (!*hold_json || sw_hold_from_json(hold_json, &held) != SW_OK)
        return;
    if (held.hold.expected_run_s > 0)
        pod->estimate_s = held.hold.expected_run_s;
    double deadline_s = fmax(held.hold.latest_start_s + pod->estimate_s - from_s, 0);
    pod->deadline_s = deadline_s <= SW_QUANTITY_MAX ? deadline_s : INFINITY;
}

typedef struct {
    const record_part *part;
    free_pods free;
    arena *memory;
    trace pods;
    size_t capacity;
    name_index plain_jobs; /* The UIDs of those whose stays give way to a plain run. */
    replayed_jobs jobs;
    pod_origin *origins; /* NULL unless they are wanted. */
    size_t origin_capacity;
} pod_reader;

static void add_pod(pod_reader *reader, trace_pod pod)
{
    reader->pods.pods =
        must_grow(reader->pods.pods, &reader->capacity, reader->pods.count + 1, sizeof pod);
    reader->pods.pods[reader->pods.count++] = pod;
}

/* NULL unless the node is there throughout, as far as the part goes. */
static const recorded_node *node_throughout(const record_part *part, const char *name, stretch time)
{
    size_t count;
    const recorded_node *spans = record_node_spans(part, name, &count);
    bool there = spans && spans[0].from_s <= fmax(time.from_s, part->from_s) &&
                 spans[count - 1].to_s >= fmin(time.to_s, part->to_s);
    return there ? spans : NULL;
}

static uint32_t site_number(const record_part *part, const char *name)
{
    uint32_t number = 1;
    for (const cJSON *site = record_sites(part); site; site = site->next, number++)
        if (strcmp(json_text_at(site, "name"), name) == 0)
            return number;
    return 0;
}

/* Its first pods in the period stand for all. False if their nodes came or went with the job: no
 * replay brings nodes at other times, so the pods would only wait for them. */
static bool add_first_pods(pod_reader *reader, const plain_run *run, stretch cut)
{
    const record_part *part = reader->part, *uncut = part->uncut ? part->uncut : part;
    sqlite3_stmt *row = database_query(
        part->ledger,
        PODS_OF(STAYS " WHERE id IN (SELECT stay FROM job_stays WHERE job = ?3) AND"
                      " coalesce(end_s > ?1, 1) AND start_s < ?2") " LIMIT CAST(?4 AS INTEGER)",
        NUMBER(part->whole->from_s), NUMBER(part->whole->to_s), TEXT(run->uid), NUMBER(run->pods));
    bool had_nodes = true;
    while (database_next(part->ledger, row)) {
        const recorded_node *node =
            node_throughout(uncut, column_text(row, NODE), (stretch){run->start_s, run->end_s});
        had_nodes &= node != NULL;
        trace_pod pod = pod_from_row(row, reader->memory);
        pod.arrival_s = cut.from_s - part->from_s;
        pod.duration_s = cut.to_s - cut.from_s;
        if (run->from_arrival && cut.from_s == run->start_s)
            pod.startup_wh = column_number(row, STARTUP, 0);
        if (node && sqlite3_column_int(row, POD_KIND) != FREE_PLACED)
            pod.pinned_site = site_number(part, node->site);
        add_pod(reader, pod);
    }
    return had_nodes;
}

static void add_plain_run(void *context, const plain_run *run)
{
    pod_reader *reader = context;
    const record_part *part = reader->part;
    const stretch cut = {fmax(run->start_s, part->from_s), fmin(run->end_s, part->to_s)};
    size_t first = reader->pods.count;
    bool replayed = add_first_pods(reader, run, cut);
    size_t found = reader->pods.count - first;
    if (found > 0 && cut.from_s == run->start_s)
        ++*(replayed ? &reader->jobs.at_once : &reader->jobs.as_they_ran);
    if (replayed)
        name_index_put(&reader->plain_jobs, arena_strdup(reader->memory, run->uid));
    if (!replayed || found == 0 || cut.to_s - cut.from_s < RUN_MIN_S) {
        reader->pods.count = first;
        return;
    }
    for (size_t i = 0; i < (size_t)run->pods; i++) {
        trace_pod pod = reader->pods.pods[first + i % found];
        reader->jobs.lost_core_hours += pod.cpu * pod.duration_s * run->lost_share / HOUR_S;
        if (i >= found) {
            pod.name = arena_format(reader->memory, "%s.%zu", pod.name, i);
            add_pod(reader, pod);
        }
    }
}

/* Before the stays. Release the reader's index after them. */
static void add_plain_runs(pod_reader *reader)
{
    if (reader->free & FREE_PLACED)
        record_visit_plain_runs(reader->part, add_plain_run, reader);
}

replayed_jobs record_replayed_jobs(const record *r)
{
    pod_reader reader = {.free = FREE_PLACED};
    for (size_t i = 0; i < r->part_count; i++, reader.pods.count = 0) {
        reader.part = &r->parts[i];
        reader.memory = arena_new();
        add_plain_runs(&reader);
        name_index_release(&reader.plain_jobs);
        arena_free(reader.memory);
    }
    free(reader.pods.pods);
    return reader.jobs;
}

/* A piece gets what the pod would do in it, had it started on arrival. False if that is nothing. */
static bool cut_to_piece(trace_pod *pod, const record_part *piece)
{
    double before_s = piece->from_s - piece->uncut->from_s;
    double arrival_s = pod->arrival_s - before_s;
    if (arrival_s < 0) {
        pod->duration_s += arrival_s;
        pod->startup_wh = 0;
    }
    pod->arrival_s = fmax(arrival_s, 0);
    pod->deadline_s = fmax(pod->deadline_s - before_s, 0);
    return pod->duration_s >= RUN_MIN_S && pod->arrival_s < piece->to_s - piece->from_s;
}

/* Of the pod that is added next. */
static void add_origin(pod_reader *reader, sqlite3_stmt *row, const recorded_node *span,
                       stretch piece, bool is_sequel)
{
    const record_part *part = reader->part;
    const stretch ran = {column_number(row, START, 0), column_number(row, END, INFINITY)};
    const char *job = column_text(row, JOB);
    reader->origins = must_grow(reader->origins, &reader->origin_capacity, reader->pods.count + 1,
                                sizeof *reader->origins);
    reader->origins[reader->pods.count] =
        (pod_origin){.work = sqlite3_column_int(row, WORK),
                     .job = *job ? arena_strdup(reader->memory, job) : "",
                     .cpu = column_number(row, CPU, 0),
                     .start_s = ran.from_s,
                     .end_s = ran.to_s,
                     .site = site_number(part, span->site),
                     .node_until_s = span->to_s,
                     .held = *column_text(row, HOLD) != '\0',
                     .whole = piece.from_s == ran.from_s && piece.to_s == ran.to_s,
                     .is_sequel = is_sequel};
}

static void add_stay(pod_reader *reader, sqlite3_stmt *row)
{
    if (name_index_find(&reader->plain_jobs, column_text(row, JOB)))
        return;
    const stretch ran = {column_number(row, START, 0), column_number(row, END, INFINITY)};
    bool is_free = (unsigned)reader->free & (unsigned)sqlite3_column_int(row, POD_KIND);
    const record_part *part = is_free && reader->part->uncut ? reader->part->uncut : reader->part;
    size_t left, first = reader->pods.count;
    const recorded_node *span = record_node_spans(part, column_text(row, NODE), &left);
    for (; left > 0; span++, left--) {
        stretch piece = booked_on(part, span, left, ran);
        size_t earlier = reader->pods.count - first;
        if (piece.to_s - piece.from_s < RUN_MIN_S)
            continue;
        if (is_free && earlier) {
            reader->pods.pods[first].duration_s += piece.to_s - piece.from_s;
            continue;
        }
        trace_pod pod = pod_from_row(row, reader->memory);
        double arrival_s = piece.from_s;
        if (piece.from_s == ran.from_s)
            pod.startup_wh = column_number(row, STARTUP, 0);
        if (piece.from_s == ran.from_s && is_free) {
            arrival_s = fmin(column_number(row, ARRIVAL, arrival_s), arrival_s);
            take_terms(&pod, column_text(row, HOLD), part->from_s);
        }
        if (earlier)
            pod.name = arena_format(reader->memory, "%s.%zu", pod.name, earlier + 1);
        pod.arrival_s = fmax(arrival_s - part->from_s, 0);
        pod.duration_s = piece.to_s - piece.from_s;
        pod.pinned_node = is_free ? 0 : (uint32_t)(span - part->nodes) + 1;
        if (reader->origins)
            add_origin(reader, row, span, piece, earlier > 0);
        add_pod(reader, pod);
    }
    if (part != reader->part && reader->pods.count > first &&
        !cut_to_piece(&reader->pods.pods[first], reader->part))
        reader->pods.count = first;
}

static sqlite3_stmt *stays_of(const record_part *part)
{
    if (!part->uncut)
        return record_query(part, PODS_OF(STAYS_IN_PERIOD));
    return database_query(part->ledger, PODS_OF(STAYS_IN_PIECE), NUMBER(part->from_s),
                          NUMBER(part->to_s), NUMBER(part->last_stay), NUMBER(part->uncut->to_s));
}

static trace read_pods(pod_reader *reader)
{
    add_plain_runs(reader);
    for (sqlite3_stmt *row = stays_of(reader->part); database_next(reader->part->ledger, row);)
        add_stay(reader, row);
    name_index_release(&reader->plain_jobs);
    arena_adopt(reader->memory, reader->pods.pods);
    return reader->pods;
}

trace record_pods(const record_part *part, free_pods free, arena *memory)
{
    return read_pods(&(pod_reader){part, free, memory});
}

trace record_pods_and_origins(const record_part *part, free_pods free, arena *memory,
                              pod_origin **origins)
{
    pod_reader reader = {part, free, memory};
    reader.origins = must_grow(NULL, &reader.origin_capacity, 1, sizeof *reader.origins);
    trace pods = read_pods(&reader);
    *origins = reader.origins;
    return pods;
}

job_span record_job_span(const record_part *part, const char *job)
{
    job_span span = {0};
    sqlite3_stmt *row = database_query(
        part->ledger,
        "SELECT min(start_s), max(start_s), min(end_s), iif(count(end_s) = count(*), max(end_s),"
        " NULL), count(pod) > 0 OR EXISTS (SELECT 1 FROM jobs WHERE uid = ?1 AND shifted),"
        " max(work IS NOT ?2) FROM job_stays CROSS JOIN stays ON id = stay"
        " LEFT JOIN holds ON pod = id WHERE job = ?1",
        TEXT(job), NUMBER(SW_WORK_DELAYABLE));
    while (database_next(part->ledger, row))
        span = (job_span){column_number(row, 0, 0),        column_number(row, 1, 0),
                          column_number(row, 2, INFINITY), column_number(row, 3, INFINITY),
                          column_number(row, 4, 0) != 0,   column_number(row, 5, 0) != 0};
    return span;
}

void record_visit_pods(const record_part *part, free_pods pods, trace_visitor *visit, void *context)
{
    arena *jobs_memory = arena_new();
    pod_reader reader = {part, pods, jobs_memory};
    add_plain_runs(&reader);
    sqlite3_stmt *row = stays_of(part);
    for (bool more = true; more; reader.pods.count = 0) {
        reader.memory = arena_new();
        while (reader.pods.count < PODS_PER_VISIT && (more = database_next(part->ledger, row)))
            add_stay(&reader, row);
        visit(context, part, &reader.pods);
        arena_free(reader.memory);
    }
    name_index_release(&reader.plain_jobs);
    arena_free(jobs_memory);
    free(reader.pods.pods);
}

/* A node that wakes and falls asleep at one instant ends up asleep. */
static int by_time(const void *left, const void *right)
{
    const run_node_change *a = left, *b = right;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    return a->state != b->state ? (int)a->state - (int)b->state : (int)a->node - (int)b->node;
}

run_node_change *record_sleeps(const record_part *part, size_t *count)
{
    size_t capacity = 0, left;
    run_node_change *changes = must_grow(NULL, &capacity, 1, sizeof *changes);
    sqlite3_stmt *row = record_query(part, "SELECT node, from_s, to_s" SLEEPS_IN_PERIOD);
    for (*count = 0; database_next(part->ledger, row);) {
        const stretch slept = {column_number(row, 1, 0), column_number(row, 2, INFINITY)};
        const recorded_node *span = record_node_spans(part, column_text(row, 0), &left);
        for (; left > 0; span++, left--) {
            stretch piece = booked_on(part, span, left, slept);
            uint32_t node = (uint32_t)(span - part->nodes);
            if (piece.to_s <= piece.from_s)
                continue;
            changes = must_grow(changes, &capacity, *count + 2, sizeof *changes);
            changes[(*count)++] = (run_node_change){piece.from_s - part->from_s, node, SW_ASLEEP};
            changes[(*count)++] = (run_node_change){piece.to_s - part->from_s, node, SW_AWAKE};
        }
    }
    qsort(changes, *count, sizeof *changes, by_time);
    return changes;
}

record_counts record_count(const record *r)
{
    record_counts counts = {0};
    sqlite3_stmt *row = record_query(
        r, "SELECT total(metered), total(metered AND kind = 1), total(metered AND kind = 2),"
           " total(NOT metered), (SELECT count(*)" SLEEPS_IN_PERIOD " AND node IN"
           " (SELECT name" SPANS_IN_PERIOD ")) FROM (SELECT max(" IS_METERED ") AS metered,"
           " max(" KIND ") AS kind" STAYS_IN_PERIOD " GROUP BY +uid)");
    while (database_next(r->ledger, row))
        counts = (record_counts){(size_t)column_number(row, 0, 0), (size_t)column_number(row, 1, 0),
                                 (size_t)column_number(row, 2, 0), (size_t)column_number(row, 3, 0),
                                 (size_t)column_number(row, 4, 0)};
    return counts;
}

size_t record_count_confined(const record *r)
{
    return (size_t)database_number(
        r->ledger,
        record_query(r, "SELECT count(*) FROM stays WHERE (end_s IS NULL OR end_s > ?1)"
                        " AND start_s < ?2 AND placement = 'fixed' AND decision NOT NULL"));
}
