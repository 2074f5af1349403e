#include "serve/limit_orders.h"

#include <stdio.h>

#include "ledger/hand_limits.h"
#include "ledger/room.h"

static double present_s(const exchange *x)
{
    return sw_clock_simulated_s(&x->books->clock, sw_wall_s());
}

/* Returns how many there are, also if the answer has no room for them. */
static size_t list_limits(sw_hand_limits *answer, const exchange *x)
{
    const scenario *s = x->books->scenario;
    size_t count = 0;
    double now_s = present_s(x);
    for (const scenario_site *site = s->sites; site < s->sites + s->site_count; site++) {
        for (size_t i = 0; i < site->limit.by_hand->count; i++) {
            const reading *r = &site->limit.by_hand->items[i];
            if (r->to_s <= now_s || count++ >= SW_HAND_LIMITS_MAX)
                continue;
            sw_hand_limit *item = &answer->items[count - 1];
            snprintf(item->site, sizeof item->site, "%s", site->name);
            item->limit = (sw_limit){r->from_s, r->to_s, r->value};
        }
    }
    answer->count = count < SW_HAND_LIMITS_MAX ? count : SW_HAND_LIMITS_MAX;
    return count;
}

void limit_orders_open(sw_hand_limits *answer, exchange *x)
{
    const scenario *s = x->books->scenario;
    for (size_t i = 0; i < s->site_count; i++)
        hand_limits_load(&x->books->ledger.db, &s->sites[i]);
    list_limits(answer, x);
    sw_redis_note_hand_limits(x->redis, answer);
}

void limit_orders_close(const exchange *x)
{
    const scenario *s = x->books->scenario;
    for (size_t i = 0; i < s->site_count; i++)
        readings_release(s->sites[i].limit.by_hand);
}

/* Those that ended before kept_from_s are needed by neither the books nor a ramp. */
static readings changed_by(const readings *before, sw_limit order, double kept_from_s)
{
    enum { CLEARED = -1 };
    readings all = {0}, kept = {0};
    readings_put_all(&all, before);
    readings_put(&all, (reading){order.from_s, order.to_s,
                                 isinf(order.max_import_w) ? CLEARED : order.max_import_w});
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].value >= 0 && all.items[i].to_s > kept_from_s)
            readings_put(&kept, all.items[i]);
    readings_release(&all);
    return kept;
}

/* Returns the site that it changed, or else gives the answer a problem. */
static const scenario_site *apply(sw_hand_limits *answer, exchange *x, const sw_hand_limit *given)
{
    live_books *books = x->books;
    const scenario_site *site = scenario_site_named(books->scenario, given->site);
    if (!site) {
        snprintf(answer->problem, sizeof answer->problem, "serve has no site named \"%.80s\"",
                 given->site);
        return NULL;
    }
    if (!room_for_more(books)) {
        snprintf(answer->problem, sizeof answer->problem, "the ledger has no room to save it");
        return NULL;
    }
    /* The past stays as it was. A replayed site is published as of its step's start. */
    sw_limit order = given->limit;
    bool clears_step = isinf(order.max_import_w) && !books->scenario->live;
    if (clears_step && order.from_s <= present_s(x))
        order.from_s = live_books_step_start_s(books, books->keeper.projected.step);
    else
        order.from_s = fmax(order.from_s, present_s(x));

    readings before = *site->limit.by_hand;
    *site->limit.by_hand =
        changed_by(&before, order, live_books_booked_until_s(books) - SW_LIMIT_RAMP_S);
    if (list_limits(answer, x) <= SW_HAND_LIMITS_MAX) {
        readings_release(&before);
        return site;
    }
    readings_release(site->limit.by_hand);
    *site->limit.by_hand = before;
    snprintf(answer->problem, sizeof answer->problem, "at most %d limits can be set by hand",
             SW_HAND_LIMITS_MAX);
    return NULL;
}

bool limit_orders_take(sw_hand_limits *answer, exchange *x, failure *why)
{
    sw_limit_order order;
    if (!x->rivalry.publishing || sw_redis_read_limit_order(x->redis, &order) != SW_OK ||
        order.id == 0 || order.id == answer->order_id)
        return true;
    answer->order_id = order.id;
    *answer->problem = '\0';
    const scenario_site *site = apply(answer, x, &order.given);
    if (site) {
        hand_limits_save(&x->books->ledger.db, site);
        if (!live_books_commit(x->books, why))
            return false;
        x->published_step = SIZE_MAX; /* So the sites are published at once. */
        x->stores_planned_until = 0;
    }
    list_limits(answer, x);
    sw_redis_note_hand_limits(x->redis, answer);
    return true;
}
