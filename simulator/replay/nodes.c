#include "replay/nodes.h"

#include <stdlib.h>

#include <sunward/redis.h>

#include "base/memory.h"
#include "replay/watch.h"
#include "text/names.h"

#define NODES_PATH "/api/v1/nodes"
#define READY_PATIENCE_S 60.0

typedef struct {
    bool came_up;
    node_power power;
    unsigned last_list;
} live_node;

struct live_nodes {
    session *shared;
    const pod_template *template;
    replay_outcome *seen;
    name_index names;
    live_node *each;
    size_t created_count, ready_count, change_capacity;
    watch changes;
};

bool live_nodes_find(const live_nodes *nodes, const char *name, size_t *index)
{
    const size_t *found = name_index_find(&nodes->names, name);
    if (found)
        *index = *found;
    return found != NULL;
}

bool live_nodes_run_pods(const live_nodes *nodes, size_t index)
{
    return nodes->each[index].power.runs_pods;
}

size_t live_nodes_asleep(const live_nodes *nodes)
{
    size_t count = 0;
    for (size_t i = 0; i < nodes->names.count; i++)
        count += nodes->each[i].power.state == SW_ASLEEP;
    return count;
}

static void record_change(live_nodes *nodes, size_t index, sw_node_state state)
{
    replay_outcome *seen = nodes->seen;
    /* The wall clock may be set back. */
    double last_s = seen->change_count ? seen->changes[seen->change_count - 1].time_s : 0;
    double time_s = fmax(session_now_s(nodes->shared), last_s);
    if (time_s >= nodes->shared->scenario->duration_s)
        return;
    seen->changes = must_grow(seen->changes, &nodes->change_capacity, seen->change_count + 1,
                              sizeof *seen->changes);
    seen->changes[seen->change_count++] = (run_node_change){time_s, index, state};
}

static bool fail_lost(const live_nodes *nodes, size_t index, const char *how, failure *why)
{
    return fail_system(why, "node %s %s during the replay",
                       nodes->shared->scenario->nodes[index].name, how);
}

static bool on_node(void *context, const cJSON *object, bool deleted, failure *why)
{
    live_nodes *nodes = context;
    size_t index;
    if (!live_nodes_find(nodes, object_text(object, "metadata", "name"), &index))
        return true;
    if (deleted)
        return fail_lost(nodes, index, "was deleted", why);
    live_node *node = &nodes->each[index];
    bool ready = node_is_ready(object);
    node_power power = node_power_of(object);
    if (node->came_up && !ready && power.runs_pods)
        return fail_lost(nodes, index, "stopped being ready", why);
    if (power.state != node->power.state)
        record_change(nodes, index, power.state);
    bool came_up = node->came_up || ready || !power.runs_pods;
    nodes->ready_count += came_up && !node->came_up;
    *node = (live_node){came_up, power, nodes->changes.list_count};
    return true;
}

static bool on_nodes_listed(void *context, failure *why)
{
    const live_nodes *nodes = context;
    for (size_t i = 0; i < nodes->names.count; i++)
        if (nodes->each[i].came_up && nodes->each[i].last_list != nodes->changes.list_count)
            return fail_lost(nodes, i, "was deleted", why);
    return true;
}

live_nodes *live_nodes_new(session *shared, const pod_template *template, replay_outcome *seen)
{
    const scenario *s = shared->scenario;
    live_nodes *nodes = must_calloc(1, sizeof *nodes);
    *nodes = (live_nodes){
        .shared = shared,
        .template = template,
        .seen = seen,
        .each = must_calloc(s->node_count, sizeof *nodes->each),
        .changes = {.client = shared->client,
                    .path = must_format(NODES_PATH "?%s", shared->selector),
                    .on_object = on_node,
                    .on_listed = on_nodes_listed,
                    .context = nodes},
    };
    for (size_t i = 0; i < s->node_count; i++)
        *name_index_put(&nodes->names, s->nodes[i].name) = i;
    return nodes;
}

void live_nodes_free(live_nodes *nodes)
{
    watch_release(&nodes->changes);
    name_index_release(&nodes->names);
    free(nodes->each);
    free(nodes);
}

bool live_nodes_create(live_nodes *nodes, failure *why)
{
    session *shared = nodes->shared;
    const scenario *s = shared->scenario;
    /* The first request of a replay only reads, so a wrong address or token leaves nothing. */
    watch_start(&nodes->changes);
    if (!session_settle(shared, why))
        return false;

    double deadline_s = sw_wall_s() + READY_PATIENCE_S;
    while (nodes->ready_count < s->node_count) {
        while (nodes->created_count < s->node_count && api_has_room(shared->client))
            session_create(shared, NODES_PATH,
                           node_json(&s->nodes[nodes->created_count++], nodes->template));
        size_t ready_before = nodes->ready_count;
        if (!session_poll(shared, 1, why))
            return false;
        if (nodes->ready_count > ready_before || !api_is_idle(shared->client))
            deadline_s = sw_wall_s() + READY_PATIENCE_S;
        else if (sw_wall_s() > deadline_s)
            return fail_system(why, "only %zu of %zu nodes became ready; is KWOK running?",
                               nodes->ready_count, s->node_count);
    }
    return true;
}

bool live_nodes_exist(const live_nodes *nodes)
{
    return nodes->created_count > 0;
}

void live_nodes_remove(live_nodes *nodes)
{
    api_send(nodes->shared->client,
             (api_request){.method = "DELETE", .path = must_strdup(nodes->changes.path)});
}
