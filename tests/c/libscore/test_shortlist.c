#include <sunward/shortlist.h>

#include <stdio.h>

#include "plan/place/stock.h"
#include "support/check.h"
#include "support/small_cluster.h"

enum { SITES = 10, NODES = 300, WEIGHT = 10 };

typedef struct {
    sw_node_id ids[NODES];
    sw_listed_node listed[NODES];
    size_t count;
} fleet;

/* Node i is at site i % SITES, and each site's grid is a tenth dirtier than the one before. */
static void build(small_cluster *c, fleet *f)
{
    for (int i = 0; i < NODES; i++) {
        char name[16], site[16];
        snprintf(name, sizeof name, "n%d", i);
        snprintf(site, sizeof site, "s%d", i % SITES);
        set_site(c, grid_site(site, 100 * pow(1.1, i % SITES)));
        f->ids[i] = add_node(c, name, site);
    }
}

static sw_status list(small_cluster *c, fleet *f, sw_request request, int reach, size_t capacity)
{
    sw_shortlist_terms terms = {sizeof terms, WEIGHT, reach};
    return sw_cluster_shortlist(c->cluster, &request, &terms, f->listed, capacity, &f->count);
}

static const sw_listed_node *find(const fleet *f, sw_node_id id)
{
    const sw_listed_node *found = NULL;
    for (size_t i = 0; i < f->count; i++)
        if (f->listed[i].node == id) {
            assert_null(found);
            found = &f->listed[i];
        }
    return found;
}

/* Against the sums that a scheduler would find by scoring every node with room. */
static void check_promise(small_cluster *c, const fleet *f, const sw_pod *pod, int reach)
{
    swi_resources requests = {.cpu_micro = (int64_t)(pod->cpu * SWI_MICRO)};
    sw_node_id fitting[NODES];
    uint8_t scores[NODES];
    sw_request request = request_for(c, pod, NOON_S);
    request.candidates = fitting;
    for (int i = 0; i < NODES; i++)
        if (swi_has_room(&c->cluster->table.room[f->ids[i]], &requests))
            fitting[request.candidate_count++] = f->ids[i];
    assert_int_equal(sw_cluster_score(c->cluster, &request, scores), SW_OK);

    int worst_leader = INT32_MAX, best_unlisted = -reach;
    for (size_t i = 0; i < request.candidate_count; i++) {
        int points =
            WEIGHT * scores[i] + swi_stock_points(&c->cluster->table.room[fitting[i]], &requests);
        const sw_listed_node *listed = find(f, fitting[i]);
        if (listed)
            assert_int_equal(listed->score, scores[i]);
        if (listed && listed->leads && points < worst_leader)
            worst_leader = points;
        if (!listed && points > best_unlisted)
            best_unlisted = points;
    }
    assert_true(f->listed[0].leads);
    assert_true(best_unlisted + reach <= worst_leader);
}

static void test_no_unlisted_node_could_win_while_the_cluster_fills(void **state)
{
    small_cluster *c = *state;
    fleet f;
    build(c, &f);
    for (int i = 0; i < 500; i++) {
        char uid[16], node[16];
        snprintf(uid, sizeof uid, "p%d", i);
        sw_pod pod = pod_of(uid, 1 + i % 11);
        int reach = i % 2 * 200;
        assert_int_equal(list(c, &f, request_for(c, &pod, NOON_S), reach,
                              reach ? NODES : SW_SHORTLIST_PLAIN_MAX),
                         SW_OK);
        check_promise(c, &f, &pod, reach);
        snprintf(node, sizeof node, "%s", c->cluster->table.nodes[f.listed[0].node]->key.name);
        assert_int_equal(sw_cluster_set_pod(c->cluster, &pod, node, NOON_S), SW_OK);
    }
}

static void test_what_a_list_holds(void **state)
{
    small_cluster *c = *state;
    fleet f;
    build(c, &f);
    sw_pod pod = pod_of("p", 1);
    sw_request request = request_for(c, &pod, NOON_S);
    assert_int_equal(list(c, &f, request, 0, NODES), SW_OK);
    int by_site[SITES] = {0};
    for (int i = 0; i < NODES; i++)
        by_site[i % SITES] += find(&f, f.ids[i]) != NULL;
    assert_memory_equal(by_site, ((int[SITES]){12, 1, 1, 1}), sizeof by_site);

    /* 200 points are a cost of 1.4 times the best, which takes in four sites. */
    sw_pod filler = pod_of("filler", 16);
    filler.utilization = 0.5; /* No room, but no overload either. */
    assert_int_equal(sw_cluster_set_pod(c->cluster, &filler, "n0", NOON_S), SW_OK);
    assert_int_equal(list(c, &f, request, 200, NODES), SW_OK);
    assert_int_equal(f.count, 4 * NODES / SITES);
    assert_false(find(&f, f.ids[0])->leads);
    assert_int_equal(list(c, &f, request, 200, 4 * NODES / SITES - 1), SW_ELIMIT);

    request.candidates = (sw_node_id[]){f.ids[9], SW_NO_NODE, f.ids[0], 12345};
    request.candidate_count = 4;
    assert_int_equal(list(c, &f, request, 0, NODES), SW_OK);
    assert_int_equal(f.count, 1);
    assert_int_equal(find(&f, f.ids[9])->score, 100);
}

static void test_nodes_that_cannot_take_the_pod_now(void **state)
{
    small_cluster *c = *state;
    set_site(c, grid_site("clean", 10));
    set_site(c, grid_site("dirty", 900));
    sw_node node = {sizeof node, "closed",         "clean",       "server",
                    .cpu = 16,   .memory_gib = 64, .closed = true};
    assert_int_equal(sw_cluster_set_node(c->cluster, &node, &(sw_node_id){0}), SW_OK);
    node.name = "asleep";
    node.closed = false;
    node.state = SW_ASLEEP;
    assert_int_equal(sw_cluster_set_node(c->cluster, &node, &(sw_node_id){0}), SW_OK);

    fleet f;
    sw_pod pod = pod_of("p", 1);
    assert_int_equal(list(c, &f, request_for(c, &pod, NOON_S), 200, NODES), SW_ENOFIT);
    add_node(c, "clean", "clean");
    sw_node_id dirty = add_node(c, "dirty", "dirty");
    assert_int_equal(list(c, &f, request_for(c, &pod, NOON_S), 200, NODES), SW_OK);
    assert_int_equal(f.count, 2);
    assert_false(find(&f, dirty)->leads);

    assert_int_equal(list(c, &f, request_for(c, &pod, NOON_S), -1, NODES), SW_EINVAL);
    use_policy(c, "default");
    assert_int_equal(list(c, &f, request_for(c, &pod, NOON_S), 0, NODES), SW_ENOOPINION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cluster_test(test_no_unlisted_node_could_win_while_the_cluster_fills),
        cluster_test(test_what_a_list_holds),
        cluster_test(test_nodes_that_cannot_take_the_pod_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
