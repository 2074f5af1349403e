/* The values under the key `feeds`. */
#include "store/schema/schema.h"

char *swi_encode_feed(const sw_feed_report *feed)
{
    cJSON *root = cJSON_CreateObject();
    json_put_text(root, "provider", feed->provider);
    json_put_text(root, "basis", feed->basis);
    json_put_text(root, "problem", feed->problem);
    swi_json_put_short(root, "received_wall_s", feed->received_wall_s);
    swi_json_put_short(root, "known_until_wall_s", feed->known_until_wall_s);
    swi_json_put_short(root, "fresh_until_wall_s", feed->fresh_until_wall_s);
    return json_finish(root);
}

static double read_wall_time(json_reader *reader, const char *name)
{
    return swi_json_number(reader, reader->root, name, 0, TIME_MAX_S, 0);
}

sw_feed_report swi_decode_feed(json_reader *reader, const char *name)
{
    return (sw_feed_report){
        .name = name,
        .provider = swi_json_name(reader, reader->root, "provider", true),
        .basis = swi_json_name(reader, reader->root, "basis", false),
        .problem = swi_json_name(reader, reader->root, "problem", false),
        .received_wall_s = read_wall_time(reader, "received_wall_s"),
        .known_until_wall_s = read_wall_time(reader, "known_until_wall_s"),
        .fresh_until_wall_s = read_wall_time(reader, "fresh_until_wall_s"),
    };
}
