#include "fit/latency.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/table.h"

enum { LATENCY_FORMAT_VERSION = 1 };
#define LATENCY_LEAST_S 1e-6

typedef struct {
    double *loads, *latencies_s;
    size_t count, load_capacity, latency_capacity;
} samples;

static bool read_samples(table *t, samples *seen, failure *why)
{
    static const number_range in_s = {LATENCY_LEAST_S, 3600, "from 0.000001 to 3600"};
    static const number_range in_ms = {1e3 * LATENCY_LEAST_S, 3600e3, "from 0.001 to 3600000"};
    size_t load_column, s_column, ms_column;
    if (!columns_require(&t->columns, "load", &load_column, why) ||
        !columns_find(&t->columns, "latency_s", &s_column, why) ||
        !columns_find(&t->columns, "latency_ms", &ms_column, why))
        return false;
    bool seconds = s_column != NO_COLUMN;
    if (seconds == (ms_column != NO_COLUMN))
        return fail_at(why, t->file->path, t->columns.line,
                       "needs one of the columns latency_s and latency_ms");

    while (table_next(t, why)) {
        if (table_row_is_summary(t))
            continue;
        double load, latency;
        if (!table_number(t, load_column, &range_share, &load, why) ||
            !table_number(t, seconds ? s_column : ms_column, seconds ? &in_s : &in_ms, &latency,
                          why))
            return false;
        size_t needed = seen->count + 1;
        seen->loads = must_grow(seen->loads, &seen->load_capacity, needed, sizeof load);
        seen->latencies_s =
            must_grow(seen->latencies_s, &seen->latency_capacity, needed, sizeof latency);
        seen->loads[seen->count] = load;
        seen->latencies_s[seen->count++] = seconds ? latency : latency / 1e3;
    }
    return !t->broken;
}

static bool fit_samples(const samples *seen, const char *path, latency_fit *fit, failure *why)
{
    *fit = (latency_fit){.rows = seen->count};
    if (sw_latency_fit(seen->loads, seen->latencies_s, seen->count, &fit->model) != SW_OK)
        return fail_at(why, path, 0, "needs response times at three or more different loads");
    /* So that a scenario takes whatever is printed. */
    fit->model.idle_s = fmax(fit->model.idle_s, LATENCY_LEAST_S);
    for (size_t i = 0; i < seen->count; i++) {
        double ratio = sw_latency_at(&fit->model, seen->loads[i]) / seen->latencies_s[i];
        fit->error_pct += 100 * fabs(ratio - 1) / (double)seen->count;
        fit->load_max = fmax(fit->load_max, seen->loads[i]);
    }
    return true;
}

bool latency_fit_file(const text_file *file, latency_fit *out, failure *why)
{
    static const char *const keys[] = {"load", "latency_s", "latency_ms", NULL};
    table t;
    samples seen = {0};
    bool ok = (table_open(&t, file, keys) ||
               fail_at(why, file->path, 0,
                       "has no header with the columns load, and latency_s or latency_ms")) &&
              read_samples(&t, &seen, why) && fit_samples(&seen, file->path, out, why);
    table_close(&t);
    free(seen.loads);
    free(seen.latencies_s);
    return ok;
}

static void print_json(const latency_fit *fit)
{
    cJSON *object = must_have(cJSON_CreateObject());
    json_put_number(object, "format_version", LATENCY_FORMAT_VERSION);
    json_put_number(object, "idle_s", fit->model.idle_s);
    json_put_number(object, "queue_s", fit->model.queue_s);
    json_put_number(object, "saturation", fit->model.saturation);
    json_put_number(object, "rows", (double)fit->rows);
    json_put_number(object, "load_max", fit->load_max);
    json_put_number(object, "error_pct", fit->error_pct);
    json_print(object, stdout);
    cJSON_Delete(object);
}

static void print_yaml(const latency_fit *fit)
{
    char idle_ms[NUMBER_SIZE], queue_ms[NUMBER_SIZE], saturation[NUMBER_SIZE];
    number_write(idle_ms, 1e3 * fit->model.idle_s, 3);
    number_write(queue_ms, 1e3 * fit->model.queue_s, 3);
    number_write(saturation, fit->model.saturation, 4);
    printf("# Fitted to %zu rows with loads up to %s%%. It misses them by %s%% on average.\n",
           fit->rows, number_grouped(100 * fit->load_max, 0).text,
           number_grouped(fit->error_pct, 1).text);
    printf("# In a cluster, the same value goes in the annotation sunward.dev/route-latency.\n");
    printf("latency: {idle: %sms, queue: %sms, saturation: %s}\n", idle_ms, queue_ms, saturation);
}

bool fit_latency(const char *path, bool as_json, failure *why)
{
    text_file file;
    latency_fit fit;
    bool ok = text_file_read(path, DATA_MIB_MAX, &file, why) && latency_fit_file(&file, &fit, why);
    text_file_release(&file);
    if (ok)
        (as_json ? print_json : print_yaml)(&fit);
    return ok;
}
