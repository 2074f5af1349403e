#include "inspect/describe.h"

#include "base/units.h"
#include "feeds/feed.h"
#include "inspect/describe_catalogue.h"
#include "scenario/scenario.h"
#include "scenario/trace_file.h"
#include "series/series_file.h"
#include "text/json.h"

/* These count rows, and the rest of a description counts pods. */
static void describe_jobs(cJSON *out, const trace *rows)
{
    double jobs = 0, gangs = 0, largest = NAN, delayed = 0, pausable = 0, scalable = 0;
    double longest_delay_s = NAN, last_due_s = NAN;
    for (const trace_pod *row = rows->pods; row < rows->pods + rows->count; row++) {
        jobs += trace_is_job(row);
        gangs += row->pods > 1;
        largest = row->pods > 1 ? fmax(largest, row->pods) : largest;
        pausable += row->freedom.pausable;
        scalable += row->freedom.max_scale > 1;
        if (isfinite(row->max_delay_s)) {
            delayed++;
            longest_delay_s = fmax(longest_delay_s, row->max_delay_s);
        }
        if (isfinite(trace_due_s(row)))
            last_due_s = fmax(last_due_s, trace_due_s(row));
    }
    json_put_number(out, "jobs", jobs);
    json_put_number(out, "gangs", gangs);
    json_put_number(out, "largest_gang_pods", largest);
    json_put_number(out, "jobs_that_may_pause", pausable);
    json_put_number(out, "jobs_that_may_scale", scalable);
    json_put_number(out, "rows_with_max_delay", delayed);
    json_put_number(out, "longest_max_delay_s", longest_delay_s);
    json_put_number(out, "last_due_s", last_due_s);
}

static void describe_pods(cJSON *out, const trace *pods, double until_s)
{
    double first_s = NAN, last_s = NAN, longest_s = NAN, most_cpu = NAN, most_gib = NAN;
    double gpu_s = 0;
    size_t count = 0, with_deadline = 0, with_gpu = 0, with_traffic = 0, pinned = 0;
    for (size_t i = 0; i < pods->count; i++) {
        const trace_pod *pod = &pods->pods[i];
        size_t each = (size_t)pod->pods;
        first_s = fmin(first_s, pod->arrival_s);
        last_s = fmax(last_s, pod->arrival_s);
        longest_s = fmax(longest_s, pod->duration_s);
        most_cpu = fmax(most_cpu, pod->cpu);
        most_gib = fmax(most_gib, pod->memory_gib);
        count += each;
        with_deadline += isfinite(pod->deadline_s) ? each : 0;
        with_gpu += pod->gpu > 0 ? each : 0;
        with_traffic += pod->disk_mb_per_s + pod->network_mb_per_s > 0 ? each : 0;
        pinned += pod->pinned_node || pod->pinned_site ? each : 0;
        gpu_s += pod->pods * pod->gpu * fmin(pod->duration_s, until_s - pod->arrival_s);
    }
    json_put_number(out, "pods", (double)count);
    json_put_number(out, "pods_with_deadline", (double)with_deadline);
    json_put_number(out, "pods_with_gpu", (double)with_gpu);
    json_put_number(out, "pods_with_disk_or_network", (double)with_traffic);
    json_put_number(out, "pods_pinned", (double)pinned);
    json_put_number(out, "core_hours", trace_core_hours(pods, until_s));
    json_put_number(out, "gpu_hours", gpu_s / HOUR_S);
    json_put_number(out, "first_arrival_s", first_s);
    json_put_number(out, "last_arrival_s", last_s);
    json_put_number(out, "longest_duration_s", longest_s);
    json_put_number(out, "largest_cpu", most_cpu);
    json_put_number(out, "largest_memory_gib", most_gib);
    describe_jobs(out, pods);
}

bool describe_trace(const text_file *text, const char *format, arena *memory, cJSON *out,
                    failure *why)
{
    trace_file file;
    if (!trace_file_read(text, format, memory, &file, why))
        return false;
    json_put_text(out, "format", file.format);
    json_put_number(out, "rows", (double)file.row_count);
    describe_pods(out, &file.pods, INFINITY);
    json_put_bool(out, "normalised", file.normalised);
    json_put_texts(out, "ignored_columns", file.ignored_columns, file.ignored_count);
    json_put_number(out, "skipped", (double)file.skipped);
    cJSON *reasons = json_put_array(out, "reasons");
    for (size_t i = 0; i < file.skip_count; i++) {
        cJSON *reason = json_put_object(reasons, NULL);
        json_put_text(reason, "reason", file.skips[i].reason);
        json_put_number(reason, "rows", (double)file.skips[i].count);
    }
    return true;
}

static void describe_column(cJSON *out, const series_file *file, size_t index)
{
    const series_column *column = &file->columns[index];
    double sum = 0, empty_line = NAN;
    for (size_t row = 0; row < file->row_count; row++) {
        if (isnan(column->values[row]))
            empty_line = fmin(empty_line, (double)file->lines[row]);
        else
            sum += column->values[row];
    }
    json_put_text(out, "column", file->names.names[index]);
    json_put_number(out, "min", column->least);
    json_put_number(out, "mean", sum / (double)(file->row_count - column->empty_count));
    json_put_number(out, "max", column->most);
    json_put_number(out, "empty", (double)column->empty_count);
    json_put_number(out, "first_empty_line", empty_line);
    json_put_text(out, "unit", column->unit_text);
}

/* A column of words is no fault beside columns of numbers, but a word among numbers is. A mark for
 * a missing value counts as empty, except NaN, which is more often a formula gone wrong. */
static bool check_columns(const series_file *file, failure *why)
{
    const char *fault = NULL;
    bool has_numbers = false;
    for (const series_column *c = file->columns; c < file->columns + file->names.count; c++) {
        const char *first = c->fault ? c->fault : c->first_mark;
        if ((c->fault || c->has_nan) && c->has_numbers)
            return fail_input(why, "%s", first);
        fault = fault ? fault : first;
        has_numbers = has_numbers || c->has_numbers;
    }
    if (!has_numbers && fault)
        return fail_input(why, "%s", fault);
    return has_numbers || fail_at(why, file->names.path, file->lines[0], "every value is empty");
}

bool describe_series(const text_file *text, time_options times, arena *memory, cJSON *out,
                     failure *why)
{
    series_file file;
    if (!series_file_read(text, times, memory, &file, why) || !check_columns(&file, why))
        return false;
    json_put_number(out, "rows", (double)file.row_count);
    json_put_text(out, "time_column", file.time_column);
    json_put_text(out, "times", file.marks_ends ? "ends of intervals" : "starts of intervals");
    json_put_bool(out, "newest_first", file.newest_first);
    json_put_bool(out, "typical_year", file.is_typical_year);
    json_put_text(out, "time_zone",
                  file.zone_name     ? file.zone_name
                  : file.assumed_utc ? "none is stated, so UTC"
                                     : "as stated");
    json_put_text(out, "first_time", timestamp_format(file.time_s[0]).text);
    json_put_text(out, "last_time", timestamp_format(file.time_s[file.row_count - 1]).text);
    json_put_bool(out, "evenly_spaced", file.evenly_spaced);
    json_put_number(out, "interval_s", file.evenly_spaced ? file.interval_s : NAN);

    cJSON *gaps = json_put_array(out, "gaps");
    for (size_t row = 0; row < file.row_count; row++) {
        if (!series_file_gap_after(&file, row))
            continue;
        cJSON *gap = json_put_object(gaps, NULL);
        json_put_text(gap, "gap_after", timestamp_format(file.time_s[row]).text);
        json_put_text(gap, "next_time", timestamp_format(file.time_s[row + 1]).text);
        json_put_number(gap, "line", (double)file.lines[row + 1]);
    }
    cJSON *words = json_put_array(out, "ignored_columns"),
          *columns = json_put_array(out, "columns");
    for (size_t i = 0; i < file.names.count; i++) {
        if (file.columns[i].has_numbers)
            describe_column(json_put_object(columns, NULL), &file, i);
        else
            json_put_text(words, NULL, file.names.names[i]);
    }
    if (file.mixed_note)
        json_put_texts(out, "notices", &file.mixed_note, 1);
    return true;
}

static double mean_over_run(const scenario *s, const series *quantity)
{
    return series_mean(quantity, s->start_s, s->start_s + s->duration_s);
}

static double mean_generation_w(const scenario *s, const scenario_site *site, sw_series_kind kind)
{
    double mean_w = 0;
    for (size_t i = 0; i < SW_GENERATORS_MAX; i++) {
        const scenario_generator *generator = site_generator(site, i);
        if (generator->kind == kind && generator->peak_w > 0)
            mean_w += generator->peak_w * mean_over_run(s, &generator->output);
    }
    return mean_w;
}

static void describe_sites(cJSON *sites, const scenario *s)
{
    for (size_t i = 0, node = 0; i < s->site_count; i++) {
        const scenario_site *site = &s->sites[i];
        size_t first_node = node;
        while (node < s->node_count && s->nodes[node].site == i)
            node++;
        cJSON *out = json_put_object(sites, NULL);
        json_put_text(out, "site", site->name);
        json_put_number(out, "nodes", (double)(node - first_node));
        json_put_number(out, "mean_solar_w", mean_generation_w(s, site, SW_SERIES_SOLAR));
        json_put_number(out, "mean_wind_w", mean_generation_w(s, site, SW_SERIES_WIND));
        json_put_number(out, "battery_wh", site->microgrid.battery.capacity_wh);
        json_put_number(out, "carbon_g_per_kwh", mean_over_run(s, &site->carbon_g_per_kwh));
        json_put_number(out, "price_per_mwh", mean_over_run(s, &site->price_per_mwh));
        json_put_number(out, "inlet_c", site->inlet_c ? mean_over_run(s, site->inlet_c) : NAN);
        json_put_bool(out, "autoscaled", site->autoscaled);
    }
}

static void describe_run(cJSON *out, const scenario *s)
{
    double cpu = 0, memory_gib = 0, gpus = 0;
    size_t may_sleep = 0;
    for (size_t i = 0; i < s->node_count; i++) {
        const scenario_node_type *type = &s->node_types[s->nodes[i].type];
        cpu += type->cpu;
        memory_gib += type->memory_gib;
        gpus += type->gpu;
        may_sleep += type->model.sleeps;
    }
    json_put_bool(out, "synthetic", s->synthetic);
    json_put_text(out, "start", timestamp_format(s->start_s).text);
    json_put_number(out, "duration_s", s->duration_s);
    json_put_number(out, "step_s", s->step_s);
    json_put_text(out, "seed", arena_format(s->memory, "%ju", (uintmax_t)s->seed));
    json_put_number(out, "nodes", (double)s->node_count);
    json_put_number(out, "nodes_that_may_sleep", (double)may_sleep);
    json_put_number(out, "cpu", cpu);
    json_put_number(out, "memory_gib", memory_gib);
    json_put_number(out, "gpus", gpus);
    json_put_bool(out, "movable", s->movable);
    json_put_number(out, "move_s", s->movable ? s->move_s : NAN);
    json_put_number(out, "services", (double)s->services.count);
    describe_pods(out, &s->workload, s->duration_s);
    json_put_number(out, "share_of_cpu_requested",
                    trace_core_hours(&s->workload, s->duration_s) * HOUR_S / (cpu * s->duration_s));
    describe_sites(json_put_array(out, "sites"), s);
}

static void describe_live(cJSON *out, const scenario *s)
{
    json_put_bool(out, "live", true);
    json_put_number(out, "step_s", s->step_s);
    cJSON *sites = json_put_array(out, "sites"), *feeds = json_put_array(out, "feeds");
    for (size_t i = 0; i < s->site_count; i++) {
        cJSON *row = json_put_object(sites, NULL);
        json_put_text(row, "site", s->sites[i].name);
        json_put_bool(row, "autoscaled", s->sites[i].autoscaled);
    }
    for (size_t i = 0; i < s->feed_count; i++) {
        cJSON *row = json_put_object(feeds, NULL);
        json_put_text(row, "feed", s->feeds[i]->name);
        json_put_text(row, "url", s->feeds[i]->url);
        json_put_number(row, "every_s", s->feeds[i]->every_s);
    }
}

bool describe_scenario(const text_file *text, const text_list *overrides, cJSON *out, failure *why)
{
    scenario *s;
    if (!(text ? scenario_from_file(text, overrides->items, overrides->count, &s, why)
               : scenario_load(NULL, overrides->items, overrides->count, &s, why)))
        return false;
    json_put_text(out, "name", s->name);
    if (s->basis)
        json_put_text(out, "carbon_basis", carbon_basis_name(s->basis));
    (s->live ? describe_live : describe_run)(out, s);
    describe_catalogue_use(s, out);
    cJSON *inputs = json_put_array(out, "inputs");
    for (size_t i = 0; i < s->input_count; i++) {
        cJSON *input = json_put_object(inputs, NULL);
        json_put_text(input, "path", s->inputs[i].path);
        json_put_text(input, "sha256", s->inputs[i].sha256);
    }
    json_put_texts(out, "notices", s->notices, s->notice_count);
    scenario_free(s);
    return true;
}

static bool open_node_list(table *t, const text_file *text)
{
    static const char *const keys[] = {"sn", NULL};
    return table_open(t, text, keys);
}

bool is_node_list(const text_file *text)
{
    table t;
    bool found = open_node_list(&t, text);
    table_close(&t);
    return found;
}

static bool add_up_nodes(table *t, cJSON *out, failure *why)
{
    struct {
        const char *name, *key;
        double per_unit;
        size_t column;
        double sum;
    } totals[] = {{.name = "cpu_milli", "cpu", 1000},
                  {.name = "memory_mib", "memory_gib", 1024},
                  {.name = "gpu", "gpus", 1}};
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (!columns_require(&t->columns, totals[i].name, &totals[i].column, why))
            return false;
    size_t count = 0;
    for (; table_next(t, why); count++) {
        for (size_t i = 0; i < COUNT_OF(totals); i++) {
            double amount;
            if (!table_number(t, totals[i].column, &range_quantity, &amount, why))
                return false;
            totals[i].sum += amount;
        }
    }
    json_put_number(out, "nodes", (double)count);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        json_put_number(out, totals[i].key, totals[i].sum / totals[i].per_unit);
    return !t->broken;
}

bool describe_node_list(const text_file *text, cJSON *out, failure *why)
{
    table t;
    bool ok = open_node_list(&t, text) ? add_up_nodes(&t, out, why)
                                       : fail_at(why, text->path, 1, "is not a list of nodes");
    table_close(&t);
    return ok;
}
