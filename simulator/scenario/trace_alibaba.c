/* The "openb" pod list of Alibaba's cluster-trace-gpu-v2023. */
#include "scenario/trace_format.h"

enum { CPU_MILLI, MEMORY_MIB, CREATED, SCHEDULED, DELETED, GPUS, GPU_MILLI, NAME, COLUMN_COUNT };

static const char *const columns[COLUMN_COUNT] = {
    "cpu_milli",     "memory_mib", "creation_time", "scheduled_time",
    "deletion_time", "num_gpu",    "gpu_milli",     "name"};

static bool open_alibaba(table *t, const text_file *file)
{
    static const char *const keys[] = {"pod_phase", "scheduled_time", NULL};
    return table_open(t, file, keys);
}

static bool read_pod(trace_reader *reader, failure *why)
{
    const size_t *at = reader->state;
    const table *t = &reader->table;
    if (!*t->row.cells[at[SCHEDULED]])
        return trace_skip_row(reader, "never scheduled");
    if (!*t->row.cells[at[DELETED]])
        return trace_skip_row(reader, "never deleted");
    double row[NAME] = {[GPU_MILLI] = 1000};
    for (size_t i = 0; i < NAME; i++)
        if (at[i] != NO_COLUMN && !table_number(t, at[i], &range_quantity, &row[i], why))
            return false;
    if (row[DELETED] <= row[SCHEDULED])
        return trace_skip_row(reader, "no run time");

    trace_pod pod = trace_pod_blank();
    pod.name = arena_strdup(reader->memory, t->row.cells[at[NAME]]);
    pod.arrival_s = row[CREATED];
    pod.duration_s = row[DELETED] - row[SCHEDULED];
    pod.cpu = row[CPU_MILLI] / 1000;
    pod.memory_gib = row[MEMORY_MIB] / 1024;
    pod.gpu = row[GPUS] * row[GPU_MILLI] / 1000;
    return trace_add(reader, &pod, why);
}

static bool read_alibaba(trace_reader *reader, failure *why)
{
    size_t at[COLUMN_COUNT];
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        bool optional = i == GPUS || i == GPU_MILLI;
        if (!(optional ? columns_find : columns_require)(&reader->table.columns, columns[i], &at[i],
                                                         why))
            return false;
    }
    reader->state = at;
    return trace_each_row(reader, read_pod, why);
}

const trace_format trace_alibaba = {
    .name = "alibaba",
    .shape = "a header with cpu_milli, memory_mib, creation_time, deletion_time and scheduled_time",
    .open = open_alibaba,
    .read = read_alibaba,
};
