/* The feed cache that release 0.1.0 wrote is found by its name, and opens whole. */
#include "feeds/cache.h"
#include "scenario/scenario.h"
#include "support/check.h"

static void test_the_releases_cache_opens_whole(void **state)
{
    (void)state;
    const double noon_s = 1748865600;
    const reading written[] = {
        {noon_s - 120, noon_s - 60, 298}, {noon_s - 60, noon_s, 305}, {noon_s, noon_s + 60, 312.5}};
    scenario *s = NULL;
    failure why = {0};
    if (!scenario_load_live("tests/release/inputs/live.yaml", NULL, 0, &s, &why))
        fail_msg("%s", why.message);
    feed_state loaded;
    cache_load("tests/release/0.1.0/feeds", s->feeds[0], noon_s + 600, &loaded);
    assert_int_equal(loaded.known.count, COUNT_OF(written));
    assert_memory_equal(loaded.known.items, written, sizeof written);
    assert_near(loaded.received_s, noon_s + 301.6, 0.1);
    readings_release(&loaded.known);
    scenario_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_releases_cache_opens_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
