/* The Standard Workload Format of the Parallel Workloads Archive. -1 stands for a missing value. */
#include "scenario/trace_format.h"

#include <math.h>

enum {
    JOB,
    SUBMIT,
    WAIT,
    RUN_TIME,
    PROCESSORS,
    CPU_TIME,
    USED_KIB,
    REQUESTED_PROCESSORS,
    REQUESTED_TIME,
    REQUESTED_KIB,
    STATUS,
    USER,
    READ_COUNT,
    COLUMN_COUNT = 18
};

static bool open_swf(table *t, const text_file *file)
{
    static const char *const columns[COLUMN_COUNT] = {"job number",
                                                      "submit time",
                                                      "wait time",
                                                      "run time",
                                                      "allocated processors",
                                                      "average cpu time",
                                                      "used memory",
                                                      "requested processors",
                                                      "requested time",
                                                      "requested memory",
                                                      "status",
                                                      "user",
                                                      "group",
                                                      "executable",
                                                      "queue",
                                                      "partition",
                                                      "preceding job",
                                                      "think time"};
    double number;
    return table_open_fixed(t, file, ' ', columns, COLUMN_COUNT) &&
           number_parse(t->row.cells[JOB], &number);
}

static double first_positive(double preferred, double otherwise)
{
    return preferred > 0 ? preferred : fmax(otherwise, 0);
}

static const char *reason_to_skip(const double job[READ_COUNT])
{
    /* A job that was checkpointed has a row for the whole, and one for each part. */
    if (job[STATUS] >= 2 && job[STATUS] <= 4)
        return "part of a job that has its own row";
    if (job[RUN_TIME] <= 0)
        return "no run time";
    if (job[PROCESSORS] <= 0 && job[REQUESTED_PROCESSORS] <= 0)
        return "no processor count";
    return job[SUBMIT] < 0 ? "no submit time" : NULL;
}

static bool read_job(trace_reader *reader, failure *why)
{
    static const number_range range = {-1e12, 1e12, "at most 1e12"};
    const table *t = &reader->table;
    double job[READ_COUNT];
    for (size_t i = 0; i < READ_COUNT; i++)
        if (!table_number(t, i, &range, &job[i], why))
            return false;
    const char *reason = reason_to_skip(job);
    if (reason)
        return trace_skip_row(reader, reason);

    trace_pod pod = trace_pod_blank();
    pod.name = arena_format(reader->memory, "job-%.0f", job[JOB]);
    if (job[USER] >= 0)
        pod.group = arena_format(reader->memory, "user-%.0f", job[USER]);
    pod.arrival_s = job[SUBMIT];
    pod.duration_s = job[RUN_TIME];
    pod.cpu = first_positive(job[PROCESSORS], job[REQUESTED_PROCESSORS]);
    pod.memory_gib = pod.cpu * first_positive(job[REQUESTED_KIB], job[USED_KIB]) / (1 << 20);
    pod.estimate_s = fmax(job[REQUESTED_TIME], 0);
    if (job[CPU_TIME] >= 0)
        pod.utilization = fmin(job[CPU_TIME] / job[RUN_TIME], 1);
    return trace_add(reader, &pod, why);
}

static bool read_swf(trace_reader *reader, failure *why)
{
    return trace_each_row(reader, read_job, why);
}

const trace_format trace_swf = {
    .name = "swf",
    .shape = "18 numbers a row, with spaces between them",
    .open = open_swf,
    .read = read_swf,
};
