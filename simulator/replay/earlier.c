#include "replay/earlier.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "output/summary.h"
#include "text/json.h"
#include "text/names.h"
#include "text/table.h"

enum { NAME, NODE, START, END, COLUMN_COUNT };
static const char *const stay_keys[COLUMN_COUNT + 1] = {"name", "node", "start_s", "end_s"};
enum { CHANGED_NODE, TIME, STATE };
static const char *const change_keys[COLUMN_COUNT + 1] = {"node", "time_s", "state"};

typedef struct {
    const scenario *scenario;
    name_index pods, nodes;
} reader;

/* One run, as far as it has been read. */
typedef struct {
    run_stay *stays;
    run_node_change *changes;
    size_t stay_count, stay_capacity, change_count, change_capacity;
    bool *pod_has_row;
    size_t pods_with_rows;
} history;

typedef bool row_reader(const reader *r, const table *t, const size_t *columns, history *run,
                        failure *why);

run_result *result_list_add(result_list *list)
{
    list->items = must_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count] = (run_result){0};
    return &list->items[list->count++];
}

void result_list_release(result_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        result_release(&list->items[i]);
    free(list->items);
}

/* What a summary of such runs would say of where it came from. */
static cJSON *origin_of(const comparison *runs)
{
    cJSON *origin = must_have(cJSON_CreateObject());
    json_put_text(origin, "placement", "live");
    summary_put_provenance(origin, runs->scenario);
    /* Another release's runs are booked again from their stays, so the same format is enough. */
    cJSON_DeleteItemFromObjectCaseSensitive(origin, "version");
    json_put_texts(origin, "overrides", runs->overrides, runs->override_count);

    /* Numbers are kept as text until they have been read back. */
    char *text = json_finish(origin);
    origin = must_have(cJSON_Parse(text));
    cJSON_free(text);
    return origin;
}

static bool check_origin(const cJSON *summary, const char *path, const comparison *like,
                         failure *why)
{
    cJSON *origin = origin_of(like);
    bool ok = true;
    for (const cJSON *want = origin->child; ok && want; want = want->next)
        if (!cJSON_Compare(want, cJSON_GetObjectItemCaseSensitive(summary, want->string), true))
            ok = fail_at(why, path, 0,
                         "--add needs replays of the same scenario, but \"%s\" differs",
                         want->string);
    cJSON_Delete(origin);
    return ok;
}

static const size_t *find_pod(const reader *r, const char *cell)
{
    const size_t *pod = name_index_find(&r->pods, cell);
    /* A name that a spreadsheet would take for a formula is written after an apostrophe. */
    return pod || cell[0] != '\'' ? pod : name_index_find(&r->pods, cell + 1);
}

/* Release 0.1.0 wrote no column `job`. A job's pods have its name and their number. */
static bool find_job(const table *t, const char **name, uint32_t *member, failure *why)
{
    size_t column;
    if (!columns_find(&t->columns, "job", &column, why))
        return false;
    const char *job = column == NO_COLUMN ? *name : t->row.cells[column];
    size_t length = strlen(job);
    bool is_numbered = strncmp(*name, job, length) == 0 && (*name)[length] == '-';
    unsigned long number = is_numbered ? strtoul(*name + length + 1, NULL, 10) : 0;
    *member = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
    *name = job;
    return true;
}

static bool has_member(const trace_pod *row, uint32_t member)
{
    return member < (uint32_t)(row->pods * row->freedom.max_scale);
}

static bool read_stay(const reader *r, const table *t, const size_t *columns, history *run,
                      failure *why)
{
    const char *name = t->row.cells[columns[NAME]];
    uint32_t member;
    if (!find_job(t, &name, &member, why))
        return false;
    const size_t *pod = find_pod(r, name);
    pod = pod && has_member(&r->scenario->workload.pods[*pod], member) ? pod : NULL;
    const char *node_name = t->row.cells[columns[NODE]];
    const size_t *node = name_index_find(&r->nodes, node_name);
    if (!pod || (*node_name && !node))
        return fail_row(why, t, "the scenario has no such %s", pod ? "node" : "pod");
    run->pods_with_rows += !run->pod_has_row[*pod];
    run->pod_has_row[*pod] = true;
    if (!node) /* It never started. */
        return true;
    run->stays =
        must_grow(run->stays, &run->stay_capacity, run->stay_count + 1, sizeof *run->stays);
    run_stay *stay = &run->stays[run->stay_count++];
    *stay = (run_stay){.pod = *pod, .node = *node, .member = member};
    return table_number(t, columns[START], &range_quantity, &stay->start_s, why) &&
           table_number(t, columns[END], &range_quantity, &stay->end_s, why);
}

static bool read_change(const reader *r, const table *t, const size_t *columns, history *run,
                        failure *why)
{
    const size_t *node = name_index_find(&r->nodes, t->row.cells[columns[CHANGED_NODE]]);
    if (!node)
        return fail_row(why, t, "the scenario has no such node");
    run_node_change change = {.node = *node, .state = SW_AWAKE};
    while (strcmp(t->row.cells[columns[STATE]], sw_node_state_name(change.state)) != 0)
        if (change.state++ == SW_ASLEEP)
            return fail_row(why, t, "the state must be awake, waking or asleep");
    if (!table_number(t, columns[TIME], &range_quantity, &change.time_s, why))
        return false;
    if (run->change_count && change.time_s < run->changes[run->change_count - 1].time_s)
        return fail_row(why, t, "the rows must be in order of time");
    run->changes =
        must_grow(run->changes, &run->change_capacity, run->change_count + 1, sizeof *run->changes);
    run->changes[run->change_count++] = change;
    return true;
}

static bool read_rows(const reader *r, const char *path, const char *const *keys,
                      row_reader *read_row, history *run, failure *why)
{
    text_file file;
    table t = {0};
    size_t columns[COLUMN_COUNT] = {0};
    bool ok = text_file_read(path, DATA_MIB_MAX, &file, why) &&
              (table_open(&t, &file, keys) || fail_at(why, path, 0, "has no header"));
    for (size_t i = 0; ok && keys[i]; i++)
        ok = columns_require(&t.columns, keys[i], &columns[i], why);
    while (ok && table_next(&t, why))
        ok = read_row(r, &t, columns, run, why);
    ok = ok && !t.broken;
    table_close(&t);
    text_file_release(&file);
    return ok;
}

static bool read_run(const reader *r, const char *directory, const char *name, run_result *out,
                     failure *why)
{
    char *pods_path = must_format("%s/%s/pods.csv", directory, name);
    char *nodes_path = must_format("%s/%s/nodes.csv", directory, name);
    size_t pod_count = r->scenario->workload.count;
    history run = {.pod_has_row = must_calloc(pod_count, sizeof *run.pod_has_row)};
    bool ok = read_rows(r, pods_path, stay_keys, read_stay, &run, why) &&
              (run.pods_with_rows == pod_count ||
               fail_at(why, pods_path, 0, "must have a row for each of %zu pods", pod_count)) &&
              read_rows(r, nodes_path, change_keys, read_change, &run, why) &&
              result_from_history(r->scenario, name, run.stays, run.stay_count, run.changes,
                                  run.change_count, true, out, why);
    free(run.stays);
    free(run.changes);
    free(run.pod_has_row);
    free(nodes_path);
    free(pods_path);
    return ok;
}

static bool read_runs(const char *directory, const scenario *s, const cJSON *runs,
                      const char *except, result_list *list, failure *why)
{
    reader r = {.scenario = s};
    for (size_t i = 0; i < s->workload.count; i++)
        *name_index_put(&r.pods, s->workload.pods[i].name) = i;
    for (size_t i = 0; i < s->node_count; i++)
        *name_index_put(&r.nodes, s->nodes[i].name) = i;

    bool ok = true;
    for (const cJSON *run = cJSON_IsObject(runs) ? runs->child : NULL; ok && run; run = run->next)
        if (strcmp(run->string, except) != 0)
            ok = read_run(&r, directory, run->string, result_list_add(list), why);
    name_index_release(&r.pods);
    name_index_release(&r.nodes);
    return ok;
}

bool earlier_replays_read(const char *directory, const comparison *like, const char *except,
                          result_list *list, failure *why)
{
    char *path = must_format("%s/summary.json", directory);
    bool ok = true;
    if (access(path, F_OK) == 0) {
        text_file file;
        ok = text_file_read(path, SCENARIO_MIB_MAX, &file, why);
        cJSON *summary = ok ? cJSON_Parse(file.text) : NULL;
        ok = ok && (summary || fail_at(why, path, 0, "is not JSON")) &&
             check_origin(summary, path, like, why) &&
             read_runs(directory, like->scenario, json_at(summary, "policies"), except, list, why);
        cJSON_Delete(summary);
        text_file_release(&file);
    }
    free(path);
    return ok;
}
