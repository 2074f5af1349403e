/* The values under the keys of store/keys.h, to and from JSON. An encoder gives NULL when memory
 * runs out. A decoder leaves any fault in the reader, ignores unknown fields, and points into the
 * reader. */
#ifndef LIBSCORE_STORE_SCHEMA_SCHEMA_H
#define LIBSCORE_STORE_SCHEMA_SCHEMA_H

#include <stdio.h>

#include "store/schema/json_reader.h"

/* Far beyond any date, yet below today's time in milliseconds. */
#define TIME_MAX_S 1e12
/* A latest start lies as far in the past as a stated run is long. */
#define PLAN_TIME_MAX_S (2 * SW_QUANTITY_MAX + TIME_MAX_S)

/* Most fields have the same name in C and in JSON. */
#define PUT_NUMBER(object, from, field) swi_json_put_short(object, #field, (double)(from)->field)
/* These leave out a field that is false, 0 or empty. */
#define PUT_FLAG(root, from, field) swi_put_flag(root, #field, (from)->field)
#define PUT_AMOUNT(root, from, field) swi_put_amount(root, #field, (from)->field)
#define PUT_NAME(root, from, field) swi_put_name(root, #field, (from)->field)

#define COPY_NAME(to, reader, object, name, required) \
    snprintf(to, sizeof(to), "%s", swi_json_name(reader, object, name, required))

void swi_put_flag(cJSON *root, const char *name, bool flag);
void swi_put_amount(cJSON *root, const char *name, double amount);
void swi_put_name(cJSON *root, const char *name, const char *text);
/* A field of the value itself. */
double swi_read_time(json_reader *reader, const char *name, double fallback);
double swi_read_time_in(json_reader *reader, const cJSON *object, const char *name,
                        double fallback);
double swi_read_plan_time(json_reader *reader, const cJSON *object, const char *name,
                          double fallback);
double swi_read_amount(json_reader *reader, const cJSON *object, const char *name, double fallback);

char *swi_encode_clock(const sw_clock *clock);
sw_clock swi_decode_clock(json_reader *reader);

char *swi_encode_serve(const sw_serve_heartbeat *heartbeat, uint64_t jobs_saved);
sw_serve_heartbeat swi_decode_serve(json_reader *reader);

char *swi_encode_scheduler(const sw_scheduler_heartbeat *heartbeat);
sw_scheduler_heartbeat swi_decode_scheduler(json_reader *reader);

char *swi_encode_controller(const sw_controller_heartbeat *heartbeat, uint64_t jobs_revision);
sw_controller_heartbeat swi_decode_controller(json_reader *reader);

char *swi_encode_model(const sw_node_model *model);
void swi_decode_model(json_reader *reader, sw_node_model *out);

char *swi_encode_feed(const sw_feed_report *feed);
sw_feed_report swi_decode_feed(json_reader *reader, const char *name);

char *swi_encode_data_set(const sw_data_set *set, const sw_data_advice *advice);
void swi_decode_data_set(json_reader *reader, const char *name, sw_data_set *set,
                         sw_data_advice *advice);

/* The history may be NULL. */
char *swi_encode_node(const sw_node *node, const sw_node_history *history);
sw_node swi_decode_node(json_reader *reader, const char *name, sw_node_history *history);

char *swi_encode_stay(const sw_full_stay *stay);
/* The caller frees *decision_json and *hold_json, to which the record points. */
sw_full_stay swi_decode_stay(json_reader *reader, char **decision_json, char **hold_json);

void swi_encode_option(cJSON *object, const sw_option *option);
void swi_decode_option(json_reader *reader, const cJSON *object, sw_option *option);
void swi_decode_decision(json_reader *reader, const cJSON *object, sw_decision *decision);

/* A move as published, under its pod's UID. Plain data. */
typedef struct {
    uint64_t id; /* Differs for each move, and for each change to one. */
    char owner[SW_NAME_SIZE], target[SW_NAME_SIZE];
    double cpu, memory_gib, gpu;
    double published_wall_s, expires_wall_s;
} move_record;

char *swi_encode_move(const move_record *move);
void swi_decode_move(json_reader *reader, move_record *out);

char *swi_encode_claim(uint64_t move_id);
uint64_t swi_decode_claim(json_reader *reader);

cJSON *swi_hold_tree(const sw_hold_record *record);
char *swi_encode_hold(const sw_hold_record *record);
void swi_decode_hold(json_reader *reader, const cJSON *object, sw_hold_record *out);

char *swi_encode_job(const sw_job_record *job);
void swi_decode_job(json_reader *reader, sw_job_record *out);

char *swi_encode_runs(const char *group, const sw_run *runs, size_t count);
/* Gives the group's name. */
const char *swi_decode_runs(json_reader *reader, sw_run runs[SW_RUNS_MAX], size_t *count);

typedef struct {
    float slots[SW_HORIZON_SLOTS], quarters[SW_HORIZON_QUARTERS];
} forecast_room;

typedef struct {
    sw_site site;
    double updated_wall_s;
    uint64_t publisher; /* 0 unless serve wrote it. */
    forecast_room signals[SW_SIGNAL_COUNT];
    sw_plant plant;
    forecast_room generators[SW_GENERATORS_MAX];
    sw_limit limits[SW_LIMITS_MAX];
} decoded_site;

char *swi_encode_site(const sw_site *site, const sw_serve_heartbeat *publisher);
void swi_decode_site(json_reader *reader, const sw_clock *clock, decoded_site *out);

/* One of a site's limits, or one set by hand. An order that clears a limit has no watts. */
void swi_encode_limit(cJSON *object, const sw_limit *limit);
sw_limit swi_decode_limit(json_reader *reader, const cJSON *object, double fallback_w);

/* Parts of a site. The `owner` of forecasts is the site or a generator, and may lack either. */
void swi_encode_forecasts(cJSON *owner, sw_signal signal, const float *slots,
                          const float *quarters);
void swi_decode_forecasts(json_reader *reader, const cJSON *owner, sw_signal signal,
                          forecast_room *room, const float **slots, const float **quarters);
void swi_encode_battery(cJSON *object, const sw_battery *battery, double stored_wh);
sw_battery swi_decode_battery(json_reader *reader, const cJSON *object, double *stored_wh);
void swi_encode_limits(cJSON *root, const sw_limits *limits);
void swi_decode_limits(json_reader *reader, decoded_site *out);
void swi_encode_storage(cJSON *root, const sw_site *site);
void swi_decode_storage(json_reader *reader, sw_site *site);
void swi_encode_plant(cJSON *root, const sw_site *site);
void swi_decode_plant(json_reader *reader, decoded_site *out);

#endif
