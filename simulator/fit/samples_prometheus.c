/* One range query for each measure, joined by node and time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "feeds/fetch.h"
#include "fit/samples.h"
#include "text/names.h"
#include "text/timestamp.h"

/* At about 30 bytes a value, a reply for 1,000 nodes stays below the limit on its size. */
enum { STEPS_PER_REQUEST = 500, SAMPLES_MAX = 5000000 };

typedef struct {
    const prometheus_source *source;
    fetch x;
    size_t step_count;
    sample *samples; /* [node * step_count + step] */
    size_t node_count, capacity;
    name_index node_numbers; /* One more than each node's index. */
    size_t paired;           /* Series of the present query that belong to a node. */
} download;

static bool add_node(download *d, const char *name, failure *why)
{
    size_t first = d->node_count * d->step_count, end = first + d->step_count;
    if (end > SAMPLES_MAX)
        return fail_input(why, "the range holds more than %d samples; raise --step", SAMPLES_MAX);
    d->samples = must_grow(d->samples, &d->capacity, end, sizeof *d->samples);
    for (size_t i = first; i < end; i++)
        for (measure m = 0; m < MEASURE_COUNT; m++)
            d->samples[i].of[m] = d->source->queries[m] ? NAN : 0;
    *name_index_put(&d->node_numbers, arena_strdup(d->x.memory, name)) = ++d->node_count;
    return true;
}

/* Each value is [time, "value"], and may be "NaN" or "+Inf". */
static bool read_values(download *d, measure m, const cJSON *values, size_t node, failure *why)
{
    const prometheus_source *source = d->source;
    const measure_kind *kind = &measure_kinds[m];
    for (const cJSON *pair = values ? values->child : NULL; pair; pair = pair->next) {
        double time_s = cJSON_GetNumberValue(cJSON_GetArrayItem(pair, 0)), value;
        double step = round((time_s - source->from_s) / source->step_s);
        const char *text = cJSON_GetStringValue(cJSON_GetArrayItem(pair, 1));
        if (!text || !number_parse(text, &value) || !(step >= 0 && step < (double)d->step_count))
            continue;
        double *place = &d->samples[node * d->step_count + (size_t)step].of[m];
        if (!isnan(*place))
            return fail_input(why,
                              "the query for %s gives several series for one node; combine them, "
                              "as in avg by (%s) (...), or tell nodes apart with --by",
                              kind->name, source->node_label);
        *place = value;
    }
    return true;
}

/* The series of watts name the nodes. Another without the label, such as a room's temperature,
 * holds for them all. */
static bool read_series(download *d, measure m, const cJSON *one, failure *why)
{
    const char *name = json_text_at(json_at(one, "metric"), d->source->node_label);
    if (m == MEASURE_WATTS && !name_index_find(&d->node_numbers, name) && !add_node(d, name, why))
        return false;
    const size_t *number = name_index_find(&d->node_numbers, name);
    if (!number && *name)
        return true;
    d->paired++;
    size_t first = number ? *number - 1 : 0, end = number ? *number : d->node_count;
    for (size_t node = first; node < end; node++)
        if (!read_values(d, m, json_at(one, "values"), node, why))
            return false;
    return true;
}

static bool request_range(download *d, measure m, size_t first_step, const cJSON **result)
{
    const prometheus_source *source = d->source;
    fetch *x = &d->x;
    double last_step = fmin((double)first_step + STEPS_PER_REQUEST, (double)d->step_count) - 1;
    const char *path = fetch_format(x, "/api/v1/query_range?query=%s&start=%.0f&end=%.0f&step=%.0f",
                                    fetch_escape(x, source->queries[m]),
                                    source->from_s + (double)first_step * source->step_s,
                                    source->from_s + last_step * source->step_s, source->step_s);
    return fetch_json(x, fetch_request_with_key(x, path)) &&
           fetch_read_list(x, json_at(x->json, "data"), "result", result);
}

static bool run_query(download *d, measure m, failure *why)
{
    const char *name = measure_kinds[m].name;
    size_t found = 0;
    d->paired = 0;
    for (size_t step = 0; step < d->step_count; step += STEPS_PER_REQUEST) {
        const cJSON *result;
        if (!request_range(d, m, step, &result))
            return d->x.status == HTTP_BAD_REQUEST
                       ? fail_input(why, "the query for %s: %s", name, d->x.problem)
                       : fail_system(why, "the query for %s: %s", name, d->x.problem);
        for (const cJSON *one = result->child; one; one = one->next, found++)
            if (!read_series(d, m, one, why))
                return false;
    }
    if (found == 0)
        return fail_input(why, "the query for %s gives no series from %s to %s", name,
                          timestamp_format(d->source->from_s).text,
                          timestamp_format(d->source->to_s).text);
    return d->paired > 0 ||
           fail_input(why,
                      "no series of %s has the same \"%s\" label as one of watts; choose the label "
                      "with --by, or match them up with label_replace()",
                      name, d->source->node_label);
}

/* The flags go through the reader of a scenario's feeds, so that the same rules hold. */
static bool describe_server(const prometheus_source *source, arena *memory, feed *out, failure *why)
{
    const char *const pairs[][2] = {
        {"feed", "prometheus"}, {"query", source->queries[MEASURE_WATTS]},
        {"url", source->url},   {"keyFile", source->key_file},
        {"user", source->user}, {"caFile", source->ca_file},
    };
    setting *map = arena_calloc(memory, 1 + 2 * COUNT_OF(pairs), sizeof *map), *next = map + 1;
    *map = (setting){SETTING_MAP, "", arena_calloc(memory, COUNT_OF(pairs), sizeof *map->entries),
                     .origin = "--prometheus"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (!pairs[i][1])
            continue;
        map->entries[map->count++] = (setting_entry){next, next + 1};
        *next++ = (setting){SETTING_TEXT, pairs[i][0], .origin = map->origin};
        *next++ = (setting){SETTING_TEXT, pairs[i][1], .origin = map->origin};
    }
    return feed_read(map, "the server", "", memory, out, why);
}

static bool check_ranges(const sample *read, double time_s, failure *why)
{
    for (measure m = 0; m < MEASURE_COUNT; m++) {
        const measure_kind *kind = &measure_kinds[m];
        if (!isnan(read->of[m]) && !range_holds(&kind->range, read->of[m]))
            return fail_input(why, "the query for %s gives %g at %s, but must be %s", kind->name,
                              read->of[m], timestamp_format(time_s).text, kind->range.words);
    }
    return true;
}

bool samples_from_prometheus(const prometheus_source *source, sample_sets *all, failure *why)
{
    feed server;
    feed_session session = {0};
    double steps = floor((source->to_s - source->from_s) / source->step_s) + 1;
    if (steps > SAMPLES_MAX)
        return fail_input(why, "the range holds more than %d samples; raise --step", SAMPLES_MAX);
    download d = {.source = source,
                  .x = {.feed = &server, .session = &session, .memory = arena_new()},
                  .step_count = (size_t)steps};
    bool ok = describe_server(source, d.x.memory, &server, why) && feed_key(&server, &d.x.key, why);
    for (measure m = 0; ok && m < MEASURE_COUNT; m++) {
        all->has[m] = source->queries[m] != NULL;
        ok = !all->has[m] || run_query(&d, m, why);
    }

    sample_set *set = sample_sets_open(all, "");
    for (size_t i = 0; ok && i < d.node_count * d.step_count; i++) {
        if (isnan(d.samples[i].of[MEASURE_WATTS]))
            continue;
        double time_s = source->from_s + (double)(i % d.step_count) * source->step_s;
        if (check_ranges(&d.samples[i], time_s, why))
            sample_sets_add(all, set, d.samples[i]);
        else
            sample_sets_reject(all, why);
    }
    ok = ok && sample_sets_leave_out_impossible(all, why);

    name_index_release(&d.node_numbers);
    free(d.samples);
    cJSON_Delete(d.x.json);
    free(d.x.key);
    arena_free(d.x.memory);
    return ok;
}
