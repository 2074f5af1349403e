/* Any JSON over HTTP, for which the scenario says where the times and the values are. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "feeds/provider.h"
#include "feeds/stamped.h"
#include "feeds/url_template.h"

enum { REVISED_FOR_S = 2 * HOUR_S, CONDITIONS_MAX = 20 };

typedef struct {
    const char *request; /* What follows the host in the scenario's url. */
    const char *header;
    const char *records, *time, *end, *value; /* Paths, or NULL. */
    const setting *where;
    double interval_s; /* NaN if not given. */
} json_options;

static const cJSON *member(const cJSON *parent, const char *name, size_t length)
{
    if (cJSON_IsArray(parent))
        return length > 0 && length < 8 && strspn(name, "0123456789") == length
                   ? cJSON_GetArrayItem(parent, (int)strtol(name, NULL, 10))
                   : NULL;
    for (const cJSON *item = parent ? parent->child : NULL; item; item = item->next)
        if (strncmp(item->string, name, length) == 0 && !item->string[length])
            return item;
    return NULL;
}

/* A path is keys and positions with dots between, or a key that has dots. NULL leads nowhere else.
 */
static const cJSON *follow(const cJSON *from, const char *path)
{
    while (from && path) {
        const cJSON *whole = member(from, path, strlen(path));
        const char *dot = strchr(path, '.');
        if (whole || !dot)
            return whole;
        from = member(from, path, (size_t)(dot - path));
        path = dot + 1;
    }
    return from;
}

static bool equals(const cJSON *item, const char *wanted)
{
    double number;
    if (cJSON_IsNumber(item))
        return number_parse(wanted, &number) && number == cJSON_GetNumberValue(item);
    const char *text =
        cJSON_IsBool(item) ? (cJSON_IsTrue(item) ? "true" : "false") : cJSON_GetStringValue(item);
    return text && strcmp(text, wanted) == 0;
}

static bool is_chosen(const feed *f, const cJSON *record)
{
    const setting *where = ((const json_options *)f->options)->where;
    for (size_t i = 0; where && i < where->count; i++) {
        const char *wanted = where->entries[i].value->text;
        wanted = strcmp(wanted, "{zone}") == 0   ? f->zone
                 : strcmp(wanted, "{site}") == 0 ? f->label_value
                                                 : wanted;
        if (!equals(follow(record, where->entries[i].key->text), wanted))
            return false;
    }
    return true;
}

/* With no path for the time, a record's key is its time, and a lone value is the present's. */
static bool read_span(fetch *x, const cJSON *time, const cJSON *end, const char *key, reading *out)
{
    const json_options *options = x->feed->options;
    out->from_s = x->now_s;
    if (options->time ? !stamp_read(x, time, options->time, &out->from_s)
                      : key && !fetch_read_time(x, key, "key", &out->from_s))
        return false;
    out->to_s = out->from_s + options->interval_s;
    return !options->end || cJSON_IsNull(end) || stamp_read(x, end, options->end, &out->to_s);
}

static const char *value_name(const json_options *options)
{
    return options->value ? options->value : "value";
}

/* From `first` on, to the end of its list. */
static bool read_records(fetch *x, const cJSON *first, size_t record_count)
{
    const json_options *options = x->feed->options;
    reading *stamped;
    if (!stamped_room(x, record_count, &stamped))
        return false;
    size_t count = 0;
    bool has_value = false;
    for (const cJSON *record = first; record; record = record->next) {
        if (!is_chosen(x->feed, record))
            continue;
        const cJSON *value = follow(record, options->value);
        has_value |= value != NULL;
        if (!read_span(x, follow(record, options->time), follow(record, options->end),
                       record->string, &stamped[count]) ||
            !stamp_read_value(x, value, value_name(options), &stamped[count].value))
            return false;
        count++;
    }
    if (count == 0)
        return fetch_fail(x, first ? "no record of the reply matches `where`"
                                   : "the reply has no records");
    if (!has_value)
        return fetch_fail(x, "the reply has no \"%s\"", options->value);
    return stamped_put(x, stamped, count, x->feed->every_s);
}

static bool first_of_list(fetch *x, const char *path, int count, const cJSON **first)
{
    const cJSON *list = follow(x->json, path);
    if (!list || !cJSON_IsArray(list))
        return fetch_fail(x, "the reply has no list \"%s\"", path);
    *first = list->child;
    return cJSON_GetArraySize(list) == count ||
           fetch_fail(x, "the reply has %d times, but %d values in \"%s\"", count,
                      cJSON_GetArraySize(list), path);
}

static bool read_parallel_lists(fetch *x, const cJSON *times)
{
    const json_options *options = x->feed->options;
    int count = cJSON_GetArraySize(times);
    const cJSON *value = NULL, *end = NULL;
    reading *stamped;
    if (!stamped_room(x, (size_t)count, &stamped) ||
        !first_of_list(x, value_name(options), count, &value) ||
        (options->end && !first_of_list(x, options->end, count, &end)))
        return false;
    reading *next = stamped;
    for (const cJSON *time = times->child; time && value; time = time->next, value = value->next) {
        if (!read_span(x, time, end, NULL, next) ||
            !stamp_read_value(x, value, value_name(options), &next->value))
            return false;
        end = end ? end->next : NULL;
        next++;
    }
    return stamped_put(x, stamped, (size_t)count, x->feed->every_s);
}

static bool read_reply(fetch *x)
{
    const json_options *options = x->feed->options;
    const cJSON *records = follow(x->json, options->records);
    bool listed = options->records ? cJSON_IsArray(records) || cJSON_IsObject(records)
                                   : cJSON_IsArray(records) && (options->time || options->where);
    if (records && listed)
        return read_records(x, records->child, (size_t)cJSON_GetArraySize(records));
    if (options->records)
        return fetch_fail(x, "the reply has no list \"%s\"", options->records);
    const cJSON *times = options->time ? follow(x->json, options->time) : NULL;
    return times && cJSON_IsArray(times) ? read_parallel_lists(x, times)
                                         : read_records(x, x->json, 1);
}

static const char *escaped(fetch *x, const char *text)
{
    return text ? fetch_escape(x, text) : "";
}

static bool fetch_any(fetch *x)
{
    const feed *f = x->feed;
    const json_options *options = f->options;
    const url_blanks blanks = {escaped(x, f->label_value),
                               escaped(x, f->zone),
                               escaped(x, x->key),
                               floor((x->since_s - REVISED_FOR_S) / HOUR_S) * HOUR_S,
                               x->now_s,
                               ceil((x->now_s + 2 * DAY_S) / HOUR_S) * HOUR_S};
    const char *bad;
    http_request r = {url_template_fill(options->request, &blanks, x->memory, &bad),
                      .as_user = f->user != NULL};
    if (bad)
        return fetch_fail(x, "cannot fill in the url");
    if (options->header)
        r.header = fetch_format(x, "%s: %s", options->header, x->key);
    else if (!strstr(options->request, "{key}"))
        r = fetch_request_with_key(x, r.path);
    return fetch_json(x, r) && read_reply(x);
}

static size_t add_rules(feed *f, key_rule rules[PROVIDER_RULES_MAX])
{
    static const number_range range_interval = {1, 366 * DAY_S, "from 1s to 366d"};
    json_options *options = f->options;
    options->interval_s = NAN;
    rules[0] = (key_rule){"records", .text = &options->records};
    rules[1] = (key_rule){"time", .text = &options->time};
    rules[2] = (key_rule){"end", .text = &options->end};
    rules[3] = (key_rule){"value", .text = &options->value};
    rules[4] = (key_rule){"where", .map = &options->where};
    rules[5] = (key_rule){"interval", .duration_s = &options->interval_s, .range = &range_interval};
    rules[6] = (key_rule){"header", .text = &options->header};
    rules[7] = (key_rule){"user", .text = &f->user};
    return 8;
}

/* The feed keeps the host alone, which is all that is ever shown of a URL that may hold a secret.
 */
static bool split_url(feed *f, arena *memory, failure *why)
{
    json_options *options = f->options;
    const char *scheme_end = strstr(f->url, "://"), *host = scheme_end ? scheme_end + 3 : f->url;
    const char *request = host + strcspn(host, "/?"), *bad;
    options->request = arena_format(memory, "%s%s", *request == '/' ? "" : "/", request);
    f->url = arena_format(memory, "%.*s", (int)(request - f->url), f->url);
    if (strchr(f->url, '{'))
        return fail_setting(why, setting_at(f->written, "url"), "the url's host can have no blank");
    return url_template_fill(options->request, &(url_blanks){"", "", ""}, memory, &bad) ||
           fail_setting(
               why, setting_at(f->written, "url"),
               "the url has \"%.*s\"; it may have {site}, {zone}, {key}, {from}, {now} and "
               "{to}, and a time's format as in {from:unix} or {from:%%Y-%%m-%%d}",
               (int)fmin((double)strcspn(bad, "}&") + 1, 40), bad);
}

static const char *key_fault(const feed *f)
{
    const json_options *options = f->options;
    if ((options->header || strstr(options->request, "{key}")) && !f->key_file && !f->key_variable)
        return "a header or a {key} needs a keyFile or a keyEnv";
    for (const char *at = options->header; at && *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-' && *at != '_')
            return "header must be a name alone, as X-Api-Key";
    if (options->end && !isnan(options->interval_s))
        return "a json feed takes end or interval, not both";
    if (!options->value && (options->time || !options->records))
        return "a json feed needs the key \"value\", which says where its values are";
    return NULL;
}

static bool finish(feed *f, arena *memory, failure *why)
{
    if (!split_url(f, memory, why))
        return false;
    if (key_fault(f))
        return fail_setting(why, f->written, "%s", key_fault(f));
    const json_options *options = f->options;
    const setting *where = options->where;
    if (where && where->count > CONDITIONS_MAX)
        return fail_setting(why, where, "where has more than the limit of %d keys", CONDITIONS_MAX);

    const char *const parts[] = {options->request, options->records, options->time,
                                 options->end,     options->value,   credentials_of(f, memory)};
    f->variant = arena_format(memory, "%g", options->interval_s);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        f->variant = arena_format(memory, "%s|%s", f->variant, parts[i] ? parts[i] : "");
    for (size_t i = 0; where && i < where->count; i++) {
        const setting_entry *entry = &where->entries[i];
        if (entry->value->kind != SETTING_TEXT)
            return fail_setting(
                why, entry->value,
                "where takes a text or a number for each key; put {zone} in quotes");
        f->variant =
            arena_format(memory, "%s|%s=%s", f->variant, entry->key->text, entry->value->text);
    }
    return true;
}

/* Sites share the feed unless it names them or their zones. */
static const char *check(feed *f, const feed_use *use)
{
    f->label_value = strstr(f->variant, "{site}") ? use->site : NULL;
    f->zone = strstr(f->variant, "{zone}") ? f->zone : NULL;
    return NULL;
}

const provider provider_json = {
    .name = "json",
    .quantities = (1U << FEED_QUANTITY_COUNT) - 1,
    .gives_watts = true,
    .key = KEY_OPTIONAL,
    .place = PLACE_ZONE,
    .every_s = 15 * MINUTE_S,
    .max_gap_s = 15 * MINUTE_S,
    .max_age_s = 2 * DAY_S,
    .options_size = sizeof(json_options),
    .add_rules = add_rules,
    .finish = finish,
    .check = check,
    .fetch = fetch_any,
};
