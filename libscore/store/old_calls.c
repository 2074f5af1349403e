/* For programs that were compiled against 0.1.0. These calls hand out structs that have grown
 * since, so the header now has them inline, where they tell the library the caller's size. */
#define sw_stay_pod inline_stay_pod
#define sw_redis_read_sites inline_read_sites
#include <sunward/redis.h>
#undef sw_stay_pod
#undef sw_redis_read_sites

#include <string.h>

typedef struct {
    _Alignas(sw_pod) char bytes[offsetof(sw_pod, tenant)];
} old_pod;

old_pod sw_stay_pod(const sw_stay_record *stay);
sw_status sw_redis_read_sites(sw_redis *redis, const sw_heartbeats *heartbeats,
                              double stale_after_s, sw_site_visitor *visit, void *context);

old_pod sw_stay_pod(const sw_stay_record *stay)
{
    sw_pod pod = {.size = sizeof(old_pod)};
    sw_stay_fill_pod(stay, &pod);
    old_pod old;
    memcpy(&old, &pod, sizeof old);
    return old;
}

sw_status sw_redis_read_sites(sw_redis *redis, const sw_heartbeats *heartbeats,
                              double stale_after_s, sw_site_visitor *visit, void *context)
{
    return sw_redis_read_sized_sites(redis, heartbeats, stale_after_s,
                                     offsetof(sw_site, quarter_forecasts), visit, context);
}
