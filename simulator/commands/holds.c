#include <stdlib.h>
#include <string.h>

#include <sunward/meter.h>

#include "base/arguments.h"
#include "base/memory.h"
#include "commands/commands.h"
#include "serve/redis_flags.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/text_table.h"
#include "text/timestamp.h"

/* A scheduler that leads is heard from several times a second. */
#define SILENT_AFTER_S 60

typedef struct {
    const char *wanted_namespace; /* NULL for all. */
    sw_hold_record *records;
    size_t count, capacity;
} hold_list;

static sw_status take_hold(void *context, const sw_hold_record *record)
{
    hold_list *list = context;
    if (record->hold.held &&
        (!list->wanted_namespace || strcmp(record->namespace_name, list->wanted_namespace) == 0)) {
        list->records = must_grow(list->records, &list->capacity, list->count + 1, sizeof *record);
        list->records[list->count++] = *record;
    }
    return SW_OK;
}

static int by_start(const void *left, const void *right)
{
    const sw_hold_record *a = left, *b = right;
    if (a->hold.start_s != b->hold.start_s)
        return a->hold.start_s < b->hold.start_s ? -1 : 1;
    int order = strcmp(a->namespace_name, b->namespace_name);
    return order ? order : strcmp(a->name, b->name);
}

/* False if the plan or the start at once has no price. */
static bool expected_saving(const sw_hold *hold, sw_usage *saving)
{
    *saving = (sw_usage){.import_wh = hold->at_once.import_wh - hold->planned.import_wh,
                         .carbon_g = hold->at_once.carbon_g - hold->planned.carbon_g,
                         .money = hold->at_once.money - hold->planned.money};
    return hold->planned.priced && hold->at_once.priced;
}

static void put_saving(cJSON *object, const sw_usage *saving, bool known)
{
    json_put_number(object, "saving_import_wh", known ? saving->import_wh : NAN);
    json_put_number(object, "saving_carbon_g", known ? saving->carbon_g : NAN);
    json_put_number(object, "saving_money", known ? saving->money : NAN);
}

static void put_hold(cJSON *row, const sw_hold_record *record, sw_usage *total)
{
    const sw_hold *hold = &record->hold;
    json_put_text(row, "namespace", record->namespace_name);
    json_put_text(row, "name", record->name);
    json_put_text(row, "uid", hold->uid);
    json_put_text(row, "policy", hold->policy);
    json_put_text(row, "reason", sw_hold_reason_name(hold->reason));
    json_put_text(row, "site", hold->planned.site);
    json_put_number(row, "since_s", hold->since_s);
    json_put_number(row, "start_s", hold->start_s);
    json_put_number(row, "latest_start_s", hold->latest_start_s);
    json_put_number(row, "expected_run_s", hold->expected_run_s);
    sw_usage saving;
    bool known = expected_saving(hold, &saving);
    put_saving(row, &saving, known);
    if (known)
        sw_usage_add(total, &saving);
    char text[SW_DECISION_TEXT_SIZE];
    sw_hold_text(hold, text, sizeof text);
    json_put_text(row, "text", text);
}

static cJSON *answer_of(hold_list *list, const sw_heartbeats *heartbeats)
{
    double wall_s = sw_wall_s();
    cJSON *answer = must_have(cJSON_CreateObject());
    json_put_number(answer, "version", 1);
    json_put_number(answer, "time_s", sw_clock_simulated_s(&heartbeats->clock, wall_s));
    json_put_number(answer, "scheduler_age_s",
                    heartbeats->scheduler.epoch ? fmax(wall_s - heartbeats->scheduler.wall_s, 0)
                                                : NAN);
    cJSON *totals = json_put_object(answer, "totals"), *rows = json_put_array(answer, "holds");
    if (list->count)
        qsort(list->records, list->count, sizeof *list->records, by_start);
    sw_usage total = {0};
    for (size_t i = 0; i < list->count; i++)
        put_hold(json_put_object(rows, NULL), &list->records[i], &total);
    json_put_number(totals, "pods", (double)list->count);
    put_saving(totals, &total, true);
    return answer;
}

static timestamp time_at(const cJSON *object, const char *key)
{
    return timestamp_format(floor(json_number_at(object, key)));
}

static void print_rows(const cJSON *rows)
{
    static const char *const headings[] = {"Pod",  "Until",        "At the latest", "Why",
                                           "Site", "Saving g CO2", "Saving money"};
    text_table table = {.column_count = COUNT_OF(headings), .label_count = 5};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        text_table_add(&table, "%s", headings[i]);
    for (const cJSON *row = rows->child; row; row = row->next) {
        const char *site = json_text_at(row, "site");
        text_table_add(&table, "%s/%s", json_text_at(row, "namespace"), json_text_at(row, "name"));
        text_table_add(&table, "%s", time_at(row, "start_s").text);
        text_table_add(&table, "%s", time_at(row, "latest_start_s").text);
        text_table_add(&table, "%s", json_text_at(row, "reason"));
        text_table_add(&table, "%s", *site ? site : "-");
        text_table_add(&table, "%s",
                       number_grouped(json_number_at(row, "saving_carbon_g"), 1).text);
        text_table_add(&table, "%s", number_grouped(json_number_at(row, "saving_money"), 4).text);
    }
    text_table_finish(&table, stdout);
}

static void print_text(const cJSON *answer)
{
    const cJSON *rows = json_at(answer, "holds"), *totals = json_at(answer, "totals");
    if (rows->child) {
        print_rows(rows);
        printf("\nHeld pods at %s: %s. Expected saving against starting at once: %s g CO2 and %s "
               "in money (modelled).\n",
               time_at(answer, "time_s").text,
               number_grouped(json_number_at(totals, "pods"), 0).text,
               number_grouped(json_number_at(totals, "saving_carbon_g"), 1).text,
               number_grouped(json_number_at(totals, "saving_money"), 4).text);
    } else {
        puts("No pod is held.");
    }
    double age_s = json_number_at(answer, "scheduler_age_s");
    if (isnan(age_s))
        puts("No scheduler has been heard from.");
    else if (age_s > SILENT_AFTER_S)
        printf("The scheduler was last heard %s ago, so this may be out of date.\n",
               number_duration(age_s).text);
}

bool command_holds(int argc, char **argv, failure *why)
{
    redis_flags where = {0};
    hold_list list = {0};
    bool as_json = false;
    const flag flags[] = {
        REDIS_FLAGS(&where),
        {"namespace", "NAME", "List only this namespace's pods", .text = &list.wanted_namespace},
        {"json", NULL, "Print JSON", .on = &as_json},
    };
    const usage command = {
        .synopsis = "holds --redis HOST:PORT [flags]",
        .about = "Lists the pods that are held, the next to start first: until when, why, and the\n"
                 "expected saving.",
        .example = "sunward holds --redis 127.0.0.1:6379 --namespace batch",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
    };
    sw_redis *redis;
    if (!arguments_read(&command, argc, argv, why) || !redis_flags_client(&where, &redis, why))
        return false;

    sw_heartbeats heartbeats;
    sw_status status = sw_redis_read_heartbeats(redis, &heartbeats);
    if (status == SW_OK)
        status = sw_redis_read_holds(redis, take_hold, &list);
    bool ok = redis_ok(redis, status, why);
    if (ok) {
        cJSON *answer = answer_of(&list, &heartbeats);
        if (as_json)
            json_print(answer, stdout);
        else
            print_text(answer);
        cJSON_Delete(answer);
    }
    redis_print_refusals(redis);
    free(list.records);
    sw_redis_free(redis);
    return ok;
}
