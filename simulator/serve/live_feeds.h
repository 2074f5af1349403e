/* A live scenario's feeds, as serve's loop and Redis see them. */
#ifndef SIMULATOR_SERVE_LIVE_FEEDS_H
#define SIMULATOR_SERVE_LIVE_FEEDS_H

#include <sunward/redis.h>

#include "feeds/poller.h"
#include "scenario/scenario.h"
#include "text/json.h"

sw_feed_report live_feeds_report(const scenario *s, const poller *feeds, size_t index,
                                 double now_s);
void live_feeds_publish(const scenario *s, const poller *feeds, sw_redis *redis, double now_s);

/* Adds the list `feeds` to what `sunward status` prints. */
sw_status live_feeds_survey(sw_redis *redis, double now_s, cJSON *out);
void live_feeds_print(const cJSON *status, FILE *to);

#endif
