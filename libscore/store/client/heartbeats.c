/* Reads the clock and the heartbeats. */
#include "store/client/reading.h"

static sw_clock clock_from(sw_redis *redis, const redisReply *reply)
{
    json_reader reader;
    if (!swi_open_string(redis, KEY_CLOCK, reply, &reader))
        return (sw_clock){0};
    sw_clock clock = swi_decode_clock(&reader);
    return swi_accept(redis, KEY_CLOCK, NULL, &reader) ? clock : (sw_clock){0};
}

static sw_serve_heartbeat serve_from(sw_redis *redis, const redisReply *reply)
{
    json_reader reader;
    if (!swi_open_string(redis, KEY_SERVE, reply, &reader))
        return (sw_serve_heartbeat){0};
    sw_serve_heartbeat heartbeat = swi_decode_serve(&reader);
    redis->jobs_heard.saved = swi_json_count(&reader, reader.root, "jobs_saved");
    swi_check_not_ahead(&reader, "wall_s", heartbeat.wall_s);
    swi_check_not_ahead(&reader, "saved_until_wall_s", heartbeat.saved_until_wall_s);
    return swi_accept(redis, KEY_SERVE, NULL, &reader) ? heartbeat : (sw_serve_heartbeat){0};
}

sw_scheduler_heartbeat swi_scheduler_from(sw_redis *redis, const redisReply *reply)
{
    json_reader reader;
    if (!swi_open_string(redis, KEY_SCHEDULER, reply, &reader))
        return (sw_scheduler_heartbeat){0};
    sw_scheduler_heartbeat heartbeat = swi_decode_scheduler(&reader);
    swi_check_not_ahead(&reader, "watermark_wall_s", heartbeat.watermark_wall_s);
    return swi_accept(redis, KEY_SCHEDULER, NULL, &reader) ? heartbeat
                                                           : (sw_scheduler_heartbeat){0};
}

static sw_controller_heartbeat controller_from(sw_redis *redis, const redisReply *reply)
{
    json_reader reader;
    if (!swi_open_string(redis, KEY_CONTROLLER, reply, &reader))
        return (sw_controller_heartbeat){0};
    sw_controller_heartbeat heartbeat = swi_decode_controller(&reader);
    redis->jobs_heard.published = swi_json_count(&reader, reader.root, "jobs_revision");
    return swi_accept(redis, KEY_CONTROLLER, NULL, &reader) ? heartbeat
                                                            : (sw_controller_heartbeat){0};
}

sw_status sw_redis_read_heartbeats(sw_redis *redis, sw_heartbeats *out)
{
    swi_connect(redis);
    swi_send(redis, "MULTI");
    swi_send_get(redis, KEY_CLOCK);
    swi_send_get(redis, KEY_SERVE);
    swi_send_get(redis, KEY_SCHEDULER);
    swi_send_get(redis, KEY_CONTROLLER);
    redisReply *reply = swi_execute_reads(redis, 4);
    if (!reply)
        return SW_EIO;
    redis->jobs_heard.published = redis->jobs_heard.saved = 0;
    out->clock = clock_from(redis, reply->element[0]);
    out->serve = serve_from(redis, reply->element[1]);
    out->scheduler = swi_scheduler_from(redis, reply->element[2]);
    out->controller = controller_from(redis, reply->element[3]);
    freeReplyObject(reply);
    return SW_OK;
}
