/* The calls of sunward/redis_limits.h. */
#include <string.h>

#include "base/checks.h"
#include "store/client/reading.h"
#include "store/link/transaction.h"
#include "store/schema/limit_notes.h"

/* A process that has been silent for longer has no plans to go by. */
#define HEARD_WITHIN_S 30

static bool is_valid(const sw_hand_limit *given)
{
    const sw_limit *limit = &given->limit;
    return *given->site && memchr(given->site, 0, sizeof given->site) &&
           swi_within(limit->from_s, -TIME_MAX_S, TIME_MAX_S) && limit->from_s < limit->to_s &&
           limit->to_s <= TIME_MAX_S &&
           (swi_is_amount(limit->max_import_w) || limit->max_import_w == INFINITY);
}

sw_status sw_redis_order_limit(sw_redis *redis, const sw_limit_order *order)
{
    if (!redis || !order || order->id == 0 || !is_valid(&order->given))
        return SW_EINVAL;
    char *json = swi_encode_limit_order(order);
    if (!json)
        return SW_ENOMEM;
    swi_connect_to_write(redis);
    swi_send(redis, "SET %s %s EX %d", KEY_LIMIT_ORDER, json, SW_LIMIT_ORDER_LIFE_S);
    sw_json_free(json);
    freeReplyObject(swi_receive(redis));
    return redis->channel ? SW_OK : SW_EIO;
}

/* False if the key is absent or refused, or Redis is down. */
static bool open_key(sw_redis *redis, const char *key, json_reader *reader)
{
    swi_connect(redis);
    swi_send_get(redis, key);
    redisReply *reply = swi_receive(redis);
    bool opened = reply && swi_open_string(redis, key, reply, reader);
    freeReplyObject(reply);
    return opened;
}

sw_status sw_redis_read_limit_order(sw_redis *redis, sw_limit_order *out)
{
    if (!redis || !out)
        return SW_EINVAL;
    json_reader reader;
    out->id = 0;
    if (open_key(redis, KEY_LIMIT_ORDER, &reader)) {
        swi_decode_limit_order(&reader, out);
        out->id = swi_accept(redis, KEY_LIMIT_ORDER, NULL, &reader) ? out->id : 0;
    }
    return redis->channel ? SW_OK : SW_EIO;
}

sw_status sw_redis_note_hand_limits(sw_redis *redis, const sw_hand_limits *limits)
{
    if (!redis || !limits || limits->count > SW_HAND_LIMITS_MAX ||
        !memchr(limits->problem, 0, sizeof limits->problem))
        return SW_EINVAL;
    for (size_t i = 0; i < limits->count; i++)
        if (!is_valid(&limits->items[i]))
            return SW_EINVAL;
    return swi_note_in_heartbeat(redis, swi_encode_hand_limits(limits));
}

sw_status sw_redis_read_hand_limits(sw_redis *redis, sw_hand_limits *out)
{
    if (!redis || !out)
        return SW_EINVAL;
    json_reader reader;
    bool found = open_key(redis, KEY_SERVE, &reader);
    if (found)
        swi_decode_hand_limits(&reader, out);
    if (!found || !swi_accept(redis, KEY_SERVE, NULL, &reader))
        memset(out, 0, sizeof *out);
    return redis->channel ? SW_OK : SW_EIO;
}

static bool read_shortfalls_from(sw_redis *redis, const char *key, sw_shortfalls *out)
{
    json_reader reader;
    if (!open_key(redis, key, &reader))
        return false;
    double wall_s = swi_read_time(&reader, "wall_s", REQUIRED);
    swi_decode_shortfalls(&reader, out);
    return swi_accept(redis, key, NULL, &reader) && fabs(sw_wall_s() - wall_s) < HEARD_WITHIN_S;
}

sw_status sw_redis_read_shortfalls(sw_redis *redis, sw_shortfalls *out)
{
    if (!redis || !out)
        return SW_EINVAL;
    out->known = read_shortfalls_from(redis, KEY_CONTROLLER, out) ||
                 (redis->channel && read_shortfalls_from(redis, KEY_SCHEDULER, out));
    out->count = out->known ? out->count : 0;
    return redis->channel ? SW_OK : SW_EIO;
}
