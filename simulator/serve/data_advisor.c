#include "serve/data_advisor.h"

#include <stdlib.h>
#include <string.h>

#include "books/transfers.h"

struct data_advisor {
    twin *twin;
    sw_policy *policy;
    sw_cluster *cluster; /* On simulated time. It has nodes and pods only during a review. */
    sw_data_set *sets;
    sw_data_advice *advice;
    double next_review_s;
};

data_advisor *data_advisor_new(twin *t)
{
    const scenario *s = t->scenario;
    if (s->data_set_count == 0)
        return NULL;
    data_advisor *a = must_calloc(1, sizeof *a);
    transfers *at_start = transfers_new(s);
    *a = (data_advisor){.twin = t,
                        .sets = transfers_data_sets(at_start),
                        .advice = must_calloc(s->data_set_count, sizeof *a->advice),
                        .next_review_s = -INFINITY};
    transfers_free(at_start);
    /* The scenario has been checked, so only memory can fail. */
    bool ok = scenario_policy(s, "marginal", &a->policy, &(failure){0}) &&
              sw_cluster_new(0, &a->cluster) == SW_OK &&
              sw_cluster_set_data_sets(a->cluster, a->sets, s->data_set_count) == SW_OK;
    for (size_t i = 0; ok && i < s->node_type_count; i++)
        ok = sw_cluster_set_node_model(a->cluster, s->node_types[i].name,
                                       &s->node_types[i].model) == SW_OK;
    return must_have(ok ? a : NULL);
}

void data_advisor_free(data_advisor *a)
{
    if (!a)
        return;
    sw_cluster_free(a->cluster);
    sw_policy_free(a->policy);
    free(a->sets);
    free(a->advice);
    free(a);
}

/* Here and below, what libscore refuses only goes unconsidered: it is advice. */
void data_advisor_take_site(data_advisor *a, const sw_site *site)
{
    if (a)
        sw_cluster_set_site(a->cluster, site);
}

static void add_running_pods(data_advisor *a, double now_s)
{
    database *ledger = &a->twin->ledger.db;
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT uid, node, start_s, cpu, utilization, memory_gib, gpu, disk_mb_per_s,"
        " network_mb_per_s, measured_cpu, talks_to, placement = 'fixed', iif(stated_s > 0,"
        " stated_s, (SELECT avg(duration_s) FROM runs WHERE talks_to != '' AND"
        " runs.group_name = stays.group_name)), group_name"
        " FROM open_usage CROSS JOIN stays ON id = stay"
        " WHERE start_s <= ?1 AND coalesce(end_s > ?1, 1)",
        NUMBER(now_s));
    while (database_next(ledger, row)) {
        sw_pod pod = {.size = sizeof pod,
                      .uid = column_text(row, 0),
                      .cpu = column_number(row, 3, 0),
                      .utilization = column_number(row, 4, 1),
                      .memory_gib = column_number(row, 5, 0),
                      .gpu = column_number(row, 6, 0),
                      .disk_mb_per_s = column_number(row, 7, 0),
                      .network_mb_per_s = column_number(row, 8, 0),
                      .measured = !isnan(column_number(row, 9, NAN)),
                      .measured_cpu = column_number(row, 9, 0),
                      .talks_to = column_text(row, 10),
                      .pinned = column_number(row, 11, 0) != 0,
                      .duration_s = column_number(row, 12, 0),
                      .group = column_text(row, 13)};
        sw_cluster_set_pod(a->cluster, &pod, column_text(row, 1), column_number(row, 2, 0));
    }
}

static void review(data_advisor *a, double now_s)
{
    twin *t = a->twin;
    metered_nodes nodes = fleet_metered(t->nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        sw_node node = nodes.items[i].described;
        node.state = fleet_state(t->nodes, node.name);
        sw_cluster_set_node(a->cluster, &node, &(sw_node_id){0});
    }
    add_running_pods(a, now_s);
    for (size_t i = 0; i < t->scenario->data_set_count; i++)
        sw_cluster_review_data_set(a->cluster, a->policy, a->sets[i].name, now_s, &a->advice[i]);

    for (const open_stay *stay = t->stays.stays; stay; stay = stay->hh.next)
        sw_cluster_forget_pod(a->cluster, stay->uid);
    for (size_t i = 0; i < nodes.count; i++)
        sw_cluster_remove_node(a->cluster, nodes.items[i].described.name);
}

void data_advisor_publish(data_advisor *a, sw_redis *redis, double now_s)
{
    sw_redis_clear_data_sets(redis);
    if (!a)
        return;
    if (now_s >= a->next_review_s) {
        a->next_review_s = now_s + SW_DATA_REVIEW_INTERVAL_S;
        review(a, now_s);
    }
    for (size_t i = 0; i < a->twin->scenario->data_set_count; i++)
        sw_redis_put_data_set(redis, &a->sets[i], &a->advice[i]);
}

void data_advisor_expose(const data_advisor *a, exposition *e)
{
    expose_metric(e, "sunward_data_set_move_advised",
                  "1 if moving the data set to its best site would pay.");
    for (size_t i = 0; a && i < a->twin->scenario->data_set_count; i++)
        expose(e, a->advice[i].move, "data_set", a->sets[i].name, "site", a->sets[i].site,
               "best_site", a->advice[i].site);
}

static sw_status put_data_set(void *context, const sw_data_set *set, const sw_data_advice *advice)
{
    cJSON *all = context, *one = must_have(cJSON_CreateObject());
    json_put_text(one, "name", set->name);
    json_put_text(one, "site", set->site);
    json_put_number(one, "size_gb", set->size_gb);
    json_put_bool(one, "movable", set->movable);
    json_put_text(one, "best_site", *advice->site ? advice->site : set->site);
    json_put_number(one, "saving", advice->saving);
    json_put_number(one, "copy_cost", advice->copy_cost);
    json_put_bool(one, "move", advice->move);
    int at = 0;
    for (const cJSON *other = all->child; other; other = other->next)
        at += strcmp(json_text_at(other, "name"), set->name) < 0;
    cJSON_InsertItemInArray(all, at, one);
    return SW_OK;
}

sw_status data_advice_survey(sw_redis *redis, cJSON *status)
{
    return sw_redis_read_data_sets(redis, put_data_set, json_put_array(status, "data_sets"));
}

void data_advice_print(const cJSON *status, FILE *to)
{
    static const json_column columns[] = {
        {"Data set", "name", 0, 0},   {"Site", "site", 0, 0},     {"Best site", "best_site", 0, 0},
        {"Size GB", "size_gb", 1, 1}, {"Saving", "saving", 1, 3}, {"Copy cost", "copy_cost", 1, 3},
        {"Move it", "move", 1, 0},
    };
    const cJSON *sets = json_at(status, "data_sets");
    if (!sets->child)
        return;
    fputc('\n', to);
    json_print_table(sets, columns, COUNT_OF(columns), to);
}
