/* What the scheduler's store writes of its holds, and that other threads may change them meanwhile.
 */
#include <pthread.h>
#include <stdio.h>

#include "support/live_rig.h"

#define HOLDS SW_REDIS_PREFIX "holds"

enum { HOLD_COUNT = 300, THREADS = 3, ROUNDS = 20 };

static sw_hold holds[HOLD_COUNT];

static sw_status put(sw_store *store, int number, double start_s)
{
    sw_hold *hold = &holds[number];
    snprintf(hold->uid, sizeof hold->uid, "pod-%d", number);
    hold->held = true;
    hold->start_s = start_s;
    return sw_store_put_hold(store, &(sw_held_pod){sizeof(sw_held_pod), hold});
}

static void put_all(rig *r, double start_s)
{
    for (int i = 0; i < HOLD_COUNT; i++)
        assert_int_equal(put(r->store, i, start_s), SW_OK);
}

static sw_status add_start(void *sum_s, const sw_hold_record *record)
{
    *(double *)sum_s += record->hold.start_s;
    return SW_OK;
}

static double published_starts_s(rig *r)
{
    double sum_s = 0;
    assert_int_equal(sw_redis_read_holds(r->client, add_start, &sum_s), SW_OK);
    return sum_s;
}

static void test_holds_that_did_not_change_are_not_written(void **state)
{
    rig *r = *state;
    rig_open_store(r);
    put_all(r, 1);
    sw_store_lead(r->store);
    rig_await_published(r);
    assert_int_equal(redis_do(&r->redis, "HLEN %s", HOLDS), HOLD_COUNT);
    uint64_t revision = rig_heartbeats(r).scheduler.holds_revision;

    put_all(r, 1);
    rig_await_published(r);
    assert_int_equal(rig_heartbeats(r).scheduler.holds_revision, revision);

    assert_int_equal(put(r->store, 1, 2), SW_OK);
    assert_int_equal(sw_store_remove_hold(r->store, "pod-2"), SW_OK);
    rig_await_published(r);
    assert_true(rig_heartbeats(r).scheduler.holds_revision > revision);
    assert_int_equal(redis_do(&r->redis, "HLEN %s", HOLDS), HOLD_COUNT - 1);
    assert_near(published_starts_s(r), HOLD_COUNT, 0);
}

typedef struct {
    pthread_t thread;
    sw_store *store;
    int first, failures;
} writer;

static void *change_holds(void *context)
{
    writer *w = context;
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = w->first; i < HOLD_COUNT; i += THREADS) {
            w->failures += put(w->store, i, round) != SW_OK;
            if ((i + round) % 2)
                w->failures += sw_store_remove_hold(w->store, holds[i].uid) != SW_OK;
        }
        usleep(5000);
    }
    return NULL;
}

static void test_redis_ends_with_each_hold_as_last_put(void **state)
{
    rig *r = *state;
    rig_open_store(r);
    sw_store_lead(r->store);
    rig_await_published(r);
    writer writers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        writers[i] = (writer){.store = r->store, .first = i};
        assert_int_equal(pthread_create(&writers[i].thread, NULL, change_holds, &writers[i]), 0);
    }
    redis_do(&r->redis, "FLUSHALL");
    for (int i = 0; i < THREADS; i++) {
        pthread_join(writers[i].thread, NULL);
        assert_int_equal(writers[i].failures, 0);
    }
    rig_await_published(r);
    assert_int_equal(redis_do(&r->redis, "HLEN %s", HOLDS), HOLD_COUNT / 2);
    assert_near(published_starts_s(r), ROUNDS * HOLD_COUNT / 2.0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(test_holds_that_did_not_change_are_not_written),
        rig_test(test_redis_ends_with_each_hold_as_last_put),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
