/* Any Prometheus query: a meter, an inverter, a battery's charge, Kepler or DCGM. */
#include <math.h>
#include <string.h>

#include "feeds/provider.h"

/* Prometheus refuses a range of more than 11,000. */
enum { RANGE_POINTS_MAX = 10000 };

/* [time, "value"], in which the value may be "NaN" or "+Inf". */
static void read_sample(fetch *x, const cJSON *sample)
{
    double time_s = cJSON_GetNumberValue(cJSON_GetArrayItem(sample, 0)), value;
    const char *text = cJSON_GetStringValue(cJSON_GetArrayItem(sample, 1));
    if (text && number_parse(text, &value))
        readings_put(&x->got, (reading){time_s, time_s + x->feed->every_s, value});
}

static bool choose_series(fetch *x, const cJSON *result, const cJSON **chosen)
{
    const feed *f = x->feed;
    size_t count = 0;
    for (const cJSON *one = result->child; one; one = one->next) {
        if (!f->label || !strcmp(json_text_at(json_at(one, "metric"), f->label), f->label_value)) {
            *chosen = one;
            count++;
        }
    }
    if (count > 1)
        return fetch_fail(x, "the query gives %zu series; add them up with sum(), or set `label`",
                          count);
    if (count == 0 && f->label)
        return fetch_fail(x, "the query gives no series with %s=\"%s\"", f->label, f->label_value);
    return count == 1 || fetch_fail(x, "the query gives no series");
}

static bool get(fetch *x, const char *endpoint, const char *parameters)
{
    http_request r =
        fetch_request_with_key(x, fetch_format(x, "/api/v1/%s?query=%s%s", endpoint,
                                               fetch_escape(x, x->feed->query), parameters));
    const cJSON *result, *chosen = NULL;
    if (!fetch_json(x, r) || !fetch_read_list(x, json_at(x->json, "data"), "result", &result))
        return false;
    if (strcmp(json_text_at(json_at(x->json, "data"), "resultType"), "scalar") == 0) {
        read_sample(x, result);
        return true;
    }
    if (!choose_series(x, result, &chosen))
        return false;
    read_sample(x, json_at(chosen, "value"));
    const cJSON *samples = json_at(chosen, "values");
    for (const cJSON *sample = samples ? samples->child : NULL; sample; sample = sample->next)
        read_sample(x, sample);
    return true;
}

/* The past helps forecasts, and fills the time for which serve was down. */
static void add_history(fetch *x)
{
    double step_s = x->feed->every_s, end_s = x->got.items[0].from_s - step_s;
    double count = fmin(floor((end_s - x->since_s) / step_s), RANGE_POINTS_MAX);
    if (count < 1)
        return;
    const char *range =
        fetch_format(x, "&start=%.3f&end=%.3f&step=%.3f", end_s - count * step_s, end_s, step_s);
    if (get(x, "query_range", range))
        return;
    if (x->json && x->status < HTTP_BAD_REQUEST)
        *x->problem = '\0'; /* A metric that is new has no past, which is no fault. */
    else
        fetch_note_no_history(x);
}

static bool fetch_query(fetch *x)
{
    /* At our own time, so that a clock that runs ahead cannot put the value in the future. */
    if (!get(x, "query", fetch_format(x, "&time=%.3f", floor(x->now_s * 1000) / 1000)))
        return false;
    if (x->got.count > 0)
        add_history(x);
    return true;
}

static size_t add_rules(feed *f, key_rule rules[PROVIDER_RULES_MAX])
{
    rules[0] = (key_rule){"query", .required = true, .text = &f->query};
    rules[1] = (key_rule){"label", .text = &f->label};
    rules[2] = (key_rule){"user", .text = &f->user};
    return 3;
}

static const char *check(feed *f, const feed_use *use)
{
    f->label_value = f->label ? use->site : NULL;
    return NULL;
}

const provider provider_prometheus = {
    .name = "prometheus",
    .quantities = (1U << FEED_QUANTITY_COUNT) - 1,
    .gives_watts = true,
    .key = KEY_OPTIONAL,
    .every_s = MINUTE_S,
    .max_gap_s = 5 * MINUTE_S,
    .max_age_s = HOUR_S,
    .add_rules = add_rules,
    .check = check,
    .fetch = fetch_query,
};
