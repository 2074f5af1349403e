/* The first line has a feed's keys, and the second a site's. The replies follow, parted by form
 * feeds, each as a status, a space and a body. */
#include "any_file.h"
#include "fuzz.h"

#include "feeds/feed_state.h"
#include "scenario/scenario.h"

#define NOW_S 1717243200.0 /* Noon on 1 June 2024. */

static char *replies;

bool take_reply(fetch *x, http_request r) REPLACES(http_get);
bool take_reply(fetch *x, http_request r)
{
    (void)r;
    char *reply = fuzz_take(&replies, '\f');
    x->status = strtol(fuzz_take(&reply, ' '), NULL, 10);
    x->body = reply;
    return true;
}

bool give_key(const feed *f, char **key, failure *why) REPLACES(feed_key);
bool give_key(const feed *f, char **key, failure *why)
{
    (void)f, (void)why;
    *key = must_strdup("s3cret");
    return true;
}

static void fetch_once(const feed *f)
{
    feed_session session = {0};
    feed_state state = {0};
    fetch x = {.feed = f,
               .session = &session,
               .now_s = NOW_S,
               .since_s = feed_state_since_s(&state, NOW_S)};
    bool ok = fetch_run(&x);
    require(ok || *x.problem);
    require(!strstr(x.problem, "s3cret"));
    feed_state_update(&state, &x, ok, 1, 0);
    require(state.due_s > NOW_S && state.due_s < NOW_S + 2 * 86400);
    for (size_t i = 0; i < state.known.count; i++) {
        const reading *r = &state.known.items[i];
        require(range_holds(feed_range(f), r->value) && r->from_s < r->to_s);
        require(i == 0 || r[-1].to_s <= r->from_s);
    }
    readings_release(&x.got);
    readings_release(&state.known);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena *memory = arena_new();
    replies = fuzz_text(bytes, size, memory);
    const char *feed_keys = fuzz_take(&replies, '\n'), *site_keys = fuzz_take(&replies, '\n');
    char *yaml = arena_format(
        memory, "{series: {it: {%s}}, sites: [{name: a, latitude: 52, longitude: 4, %s}]}",
        feed_keys, site_keys);
    const text_file file = {.path = "live.yaml", .text = yaml, .size = strlen(yaml)};
    scenario *s;
    failure why = {0};
    if (fuzz_accepted(scenario_from_file(&file, NULL, 0, &s, &why), &why) && s->feed_count > 0)
        fetch_once(s->feeds[0]);
    scenario_free(s);
    arena_free(memory);
    return 0;
}
