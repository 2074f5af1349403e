/* An OpenADR 3 server (a VTN): the import limits, prices or carbon in a grid operator's events. */
#include <string.h>

#include "feeds/openadr_events.h"
#include "feeds/provider.h"

enum { PAGE_SIZE = 50, LISTED_MAX = 10000, TARGETS_MAX = 50 };
#define TOKEN_USED_SHARE 0.9

typedef struct {
    const char *token_url, *scope, *program;
    const setting *targets;
} openadr_options;

typedef struct {
    const char *program_id; /* NULL for all programs. */
    openadr_events events;
} findings;

static bool log_in(fetch *x)
{
    const openadr_options *options = x->feed->options;
    const char *form =
        fetch_format(x, "grant_type=client_credentials&client_id=%s&client_secret=%s",
                     fetch_escape(x, x->feed->user), fetch_escape(x, x->key));
    if (options->scope)
        form = fetch_format(x, "%s&scope=%s", form, fetch_escape(x, options->scope));
    if (!fetch_json(x, (http_request){options->token_url ? "" : "/auth/token",
                                      .url = options->token_url, .form = form}))
        return fetch_fail(x, "no token: %s", x->problem);
    double lasts_s = json_number_at(x->json, "expires_in");
    return fetch_keep_token(x, "access_token", TOKEN_USED_SHARE * (lasts_s > 0 ? lasts_s : HOUR_S));
}

/* A login must not wipe out what was noted of an earlier page. */
static bool get(fetch *x, const char *path)
{
    const char *noted = arena_strdup(x->memory, x->problem);
    if (!(x->feed->user ? fetch_logged_in(x, path, log_in)
                        : fetch_json(x, fetch_request_with_key(x, path))))
        return false;
    fetch_set_problem(x, "%s", noted);
    return true;
}

static bool list_all(fetch *x, const char *things, const char *filter,
                     void (*take)(fetch *, findings *, const cJSON *), findings *found)
{
    const char *earlier_id = "";
    for (int skip = 0; skip <= LISTED_MAX;) {
        if (!get(x, fetch_format(x, "/%s?skip=%d&limit=%d%s", things, skip, PAGE_SIZE, filter)))
            return false;
        if (!cJSON_IsArray(x->json))
            return fetch_fail(x, "the reply is not a list of %s", things);
        const char *first_id = json_text_at(x->json->child, "id");
        if (*first_id && strcmp(first_id, earlier_id) == 0)
            return fetch_fail(x, "the server gave the same page of %s twice", things);
        earlier_id = arena_strdup(x->memory, first_id);

        int count = 0;
        for (const cJSON *item = x->json->child; item; item = item->next, count++)
            take(x, found, item);
        if (count < PAGE_SIZE)
            return true;
        skip += count;
    }
    return fetch_fail(x, "the server lists more than the limit of %d %s", LISTED_MAX, things);
}

static void take_program(fetch *x, findings *found, const cJSON *program)
{
    const openadr_options *options = x->feed->options;
    const char *id = json_text_at(program, "id");
    if (strcmp(id, options->program) == 0 ||
        (!found->program_id &&
         strcmp(json_text_at(program, "programName"), options->program) == 0)) {
        found->program_id = arena_strdup(x->memory, id);
        found->events.default_units =
            arena_strdup(x->memory, openadr_units(program, found->events.payload_type));
    }
}

/* Version 3.1 lists names, and 3.0 lists objects that have them under `values`. */
static bool names_any(const cJSON *listed, const setting *targets)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, listed)
    {
        for (size_t i = 0; cJSON_IsString(item) && i < targets->count; i++)
            if (strcmp(item->valuestring, targets->entries[i].value->text) == 0)
                return true;
        if (names_any(json_at(item, "values"), targets))
            return true;
    }
    return false;
}

static void take_event(fetch *x, findings *found, const cJSON *event)
{
    const setting *ours = ((const openadr_options *)x->feed->options)->targets;
    const cJSON *audience = json_at(event, "targets");
    const char *program_id = json_text_at(event, "programID");
    if (found->program_id && *program_id && strcmp(program_id, found->program_id) != 0)
        return;
    if (!ours || !audience || !audience->child || names_any(audience, ours))
        openadr_events_add(x, &found->events, event);
}

static bool list_events(fetch *x, findings *found)
{
    const openadr_options *options = x->feed->options;
    const char *filter = "";
    if (options->program) {
        if (!list_all(x, "programs", "", take_program, found))
            return false;
        if (!found->program_id)
            return fetch_fail(x, "the server has no program \"%s\"", options->program);
        filter = fetch_format(x, "&programID=%s", fetch_escape(x, found->program_id));
    }
    if (!list_all(x, "events", filter, take_event, found))
        return false;
    if (!options->targets)
        return true;
    /* Asking by target leaves out the events that are for everyone, and a server may show a
     * target's events only to those who ask. One that comes twice changes nothing. */
    for (size_t i = 0; i < options->targets->count; i++)
        filter = fetch_format(x, "%s&targets=%s", filter,
                              fetch_escape(x, options->targets->entries[i].value->text));
    return list_all(x, "events", filter, take_event, found);
}

static bool fetch_events(fetch *x)
{
    findings found = {.events = {x->feed->query, ""}};
    bool ok = list_events(x, &found);
    if (ok)
        openadr_events_resolve(x, &found.events);
    openadr_events_release(&found.events);
    return ok;
}

static size_t add_rules(feed *f, key_rule rules[PROVIDER_RULES_MAX])
{
    openadr_options *options = f->options;
    rules[0] = (key_rule){"user", .text = &f->user};
    rules[1] = (key_rule){"tokenUrl", .text = &options->token_url};
    rules[2] = (key_rule){"scope", .text = &options->scope};
    rules[3] = (key_rule){"program", .text = &options->program};
    rules[4] = (key_rule){"targets", .list = &options->targets};
    rules[5] = (key_rule){"payloadType", .text = &f->query};
    return 6;
}

static bool finish(feed *f, arena *memory, failure *why)
{
    const openadr_options *options = f->options;
    const setting *targets = options->targets;
    if ((options->token_url || options->scope) && !f->user)
        return fail_setting(why, f->written, "tokenUrl and scope need the client's ID as `user`");
    if (targets && (targets->count == 0 || targets->count > TARGETS_MAX))
        return fail_setting(why, targets, "targets must list from 1 to %d names", TARGETS_MAX);
    f->variant = arena_format(memory, "%s|%s", credentials_of(f, memory),
                              options->program ? options->program : "");
    for (size_t i = 0; targets && i < targets->count; i++) {
        const setting *target = targets->entries[i].value;
        if (target->kind != SETTING_TEXT || !*target->text)
            return fail_setting(why, target, "a target must be a name");
        f->variant = arena_format(memory, "%s|%s", f->variant, target->text);
    }
    return !options->token_url || check_url(f, "tokenUrl", options->token_url, why);
}

static const char *check(feed *f, const feed_use *use)
{
    if (!f->query)
        f->query = use->quantity == FEED_IMPORT_LIMIT     ? "IMPORT_CAPACITY_LIMIT"
                   : use->quantity == FEED_CARBON         ? "GHG"
                   : strcmp(use->key, "exportPrice") == 0 ? "EXPORT_PRICE"
                                                          : "PRICE";
    return NULL;
}

const provider provider_openadr = {
    .name = "openadr",
    .quantities = QUANTITY(IMPORT_LIMIT) | QUANTITY(PRICE) | QUANTITY(CARBON),
    .lists_events = true,
    .key = KEY_OPTIONAL,
    .every_s = MINUTE_S,
    .max_age_s = INFINITY,
    .options_size = sizeof(openadr_options),
    .add_rules = add_rules,
    .finish = finish,
    .check = check,
    .fetch = fetch_events,
};
