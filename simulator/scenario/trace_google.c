/* The task_events of Google's 2011 cluster trace. A pod is one run of a task: from a SCHEDULE
 * event to the next event that ends it. */
#include "scenario/trace_format.h"

#include <math.h>
#include <stdio.h>

enum {
    TIME,
    MISSING,
    JOB,
    TASK,
    MACHINE,
    EVENT,
    USER,
    CLASS,
    PRIORITY,
    CPU,
    MEMORY,
    DISK,
    CONSTRAINT,
    COLUMN_COUNT
};
enum { EVENT_SCHEDULE = 1, EVENT_EVICT = 2, EVENT_LOST = 6 };

#define AFTER_THE_END_US 9e18 /* The trace writes 2^63 - 1. */

typedef struct {
    trace_reader *reader;
    name_index open_runs; /* For each task, one more than its running pod's index; else 0. */
    char task[64];        /* That of the present row. */
    double time_us;
} event_reader;

static bool open_google(table *t, const text_file *file)
{
    static const char *const columns[COLUMN_COUNT] = {
        "time",           "missing info", "job id",           "task index", "machine id",
        "event type",     "user",         "scheduling class", "priority",   "cpu request",
        "memory request", "disk request", "constraint"};
    double number;
    return table_open_fixed(t, file, ',', columns, COLUMN_COUNT) &&
           number_parse(t->row.cells[TIME], &number) && number_parse(t->row.cells[EVENT], &number);
}

static bool read_request(const table *t, size_t column, double *share, failure *why)
{
    return !*t->row.cells[column] || table_number(t, column, &range_share, share, why);
}

/* Until drop_unusable_runs, a pod's times are in microseconds, where they are exact. */
static bool begin_run(event_reader *events, double job, failure *why)
{
    trace_reader *reader = events->reader;
    trace_pod pod = trace_pod_blank();
    if (!read_request(&reader->table, CPU, &pod.cpu, why) ||
        !read_request(&reader->table, MEMORY, &pod.memory_gib, why))
        return false;
    pod.name = arena_format(reader->memory, "task-%s-%zu", events->task, reader->out->pods.count);
    pod.group = arena_format(reader->memory, "job-%.0f", job);
    pod.arrival_s = events->time_us;
    pod.duration_s = NAN;
    if (!trace_add(reader, &pod, why))
        return false;
    const char *task = arena_strdup(reader->memory, events->task);
    *name_index_put(&events->open_runs, task) = reader->out->pods.count;
    return true;
}

static bool end_run(event_reader *events)
{
    size_t *run = name_index_find(&events->open_runs, events->task);
    if (!run || !*run)
        return trace_skip_row(events->reader, "an end with no start");
    trace_pod *pod = &events->reader->out->pods.pods[*run - 1];
    if (events->time_us < AFTER_THE_END_US)
        pod->duration_s = events->time_us - pod->arrival_s;
    *run = 0;
    return true;
}

static bool read_event(trace_reader *reader, failure *why)
{
    static const number_range range_time = {0, 1e19, "microseconds from 0 to 2^63"};
    static const number_range range_event = {0, 8, "from 0 to 8"};
    event_reader *events = reader->state;
    const table *t = &reader->table;
    double job, task, event;
    if (!table_number(t, TIME, &range_time, &events->time_us, why) ||
        !table_number(t, JOB, &range_quantity, &job, why) ||
        !table_number(t, TASK, &range_quantity, &task, why) ||
        !table_number(t, EVENT, &range_event, &event, why))
        return false;
    snprintf(events->task, sizeof events->task, "%.0f-%.0f", job, task);
    if (event == EVENT_SCHEDULE)
        return begin_run(events, job, why);
    return event < EVENT_EVICT || event > EVENT_LOST || end_run(events);
}

static void drop_unusable_runs(trace_reader *reader)
{
    trace *runs = &reader->out->pods;
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        trace_pod pod = runs->pods[i];
        pod.arrival_s /= 1e6;
        pod.duration_s /= 1e6;
        if (isnan(pod.duration_s))
            trace_skip_row(reader, "a start with no end");
        else if (pod.cpu == 0)
            trace_skip_row(reader, "no CPU request");
        else if (pod.duration_s <= 0)
            trace_skip_row(reader, "no run time");
        else
            runs->pods[kept++] = pod;
    }
    runs->count = kept;
}

static bool read_google(trace_reader *reader, failure *why)
{
    event_reader events = {.reader = reader};
    reader->state = &events;
    bool ok = trace_each_row(reader, read_event, why);
    name_index_release(&events.open_runs);
    drop_unusable_runs(reader);
    reader->out->normalised = true;
    return ok;
}

const trace_format trace_google = {
    .name = "google",
    .shape = "13 columns and no header",
    .open = open_google,
    .read = read_google,
};
