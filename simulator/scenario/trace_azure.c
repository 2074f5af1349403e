/* The vmtable of Microsoft's Azure Public Dataset, V1 and V2. */
#include "scenario/trace_format.h"

#include <math.h>
#include <string.h>

enum {
    VM,
    SUBSCRIPTION,
    DEPLOYMENT,
    CREATED,
    DELETED,
    MAX_CPU,
    MEAN_CPU,
    P95_CPU,
    CATEGORY,
    CORES,
    MEMORY,
    COLUMN_COUNT
};

/* The figures that the publisher's own notebooks use. */
enum { LIFETIME_MIN_S = 300, TOP_BUCKET_CORES = 30, TOP_BUCKET_GIB = 70 };

static bool open_azure(table *t, const text_file *file)
{
    static const char *const columns[COLUMN_COUNT] = {
        "vm id",       "subscription id", "deployment id", "created", "deleted", "maximum cpu",
        "average cpu", "p95 cpu",         "category",      "cores",   "memory"};
    if (!table_open_fixed(t, file, ',', columns, COLUMN_COUNT))
        return false;
    double number;
    return number_parse_local(t->row.cells[CREATED], &number, &number) &&
           !number_parse(t->row.cells[CATEGORY], &number);
}

static bool read_bucket(const table *t, size_t column, const char *top, double top_value,
                        double *value, failure *why)
{
    *value = top_value;
    return strcmp(t->row.cells[column], top) == 0 ||
           table_number(t, column, &range_quantity, value, why);
}

static bool read_vm(trace_reader *reader, failure *why)
{
    const table *t = &reader->table;
    trace_pod pod = trace_pod_blank();
    double deleted_s, percent;
    if (!table_number(t, CREATED, &range_quantity, &pod.arrival_s, why) ||
        !table_number(t, DELETED, &range_quantity, &deleted_s, why) ||
        !table_number(t, MEAN_CPU, &range_quantity, &percent, why) ||
        !read_bucket(t, CORES, ">24", TOP_BUCKET_CORES, &pod.cpu, why) ||
        !read_bucket(t, MEMORY, ">64", TOP_BUCKET_GIB, &pod.memory_gib, why))
        return false;
    if (deleted_s < pod.arrival_s)
        return trace_skip_row(reader, "deleted before it was created");
    /* The VM's id is base64, which no pod could be named. */
    pod.name = arena_format(reader->memory, "vm-%zu", reader->out->row_count);
    pod.group = arena_strdup(reader->memory, t->row.cells[DEPLOYMENT]);
    pod.duration_s = fmax(deleted_s - pod.arrival_s, LIFETIME_MIN_S);
    pod.utilization = fmin(percent / 100, 1);
    return trace_add(reader, &pod, why);
}

static bool read_azure(trace_reader *reader, failure *why)
{
    return trace_each_row(reader, read_vm, why);
}

const trace_format trace_azure = {
    .name = "azure",
    .shape = "11 columns and no header",
    .open = open_azure,
    .read = read_azure,
};
