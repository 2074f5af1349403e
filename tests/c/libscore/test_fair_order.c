#include <stdio.h>

#include "base/fair_order.h"
#include "support/check.h"
#include "support/random.h"

enum { TENANTS = 7, NAMES = 40 };

/* When each record was last used, or 0 if it is absent. */
typedef struct {
    int used_at[TENANTS][NAMES];
} naive_order;

static int count_of(const naive_order *naive, int tenant)
{
    int count = 0;
    for (int name = 0; name < NAMES; name++)
        count += naive->used_at[tenant][name] > 0;
    return count;
}

typedef struct {
    swi_fair_record record;
    int tenant, name;
} item;

static void check_first_to_go(const naive_order *naive, const item *first)
{
    for (int tenant = 0; tenant < TENANTS; tenant++)
        assert_true(count_of(naive, tenant) <= count_of(naive, first->tenant));
    const int *used_at = naive->used_at[first->tenant];
    for (int name = 0; name < NAMES; name++)
        assert_true(!used_at[name] || used_at[name] >= used_at[first->name]);
}

static void test_the_fullest_tenant_loses_its_stalest(void **state)
{
    (void)state;
    swi_fair_order order = {0};
    swi_named *map = NULL;
    naive_order naive = {0};
    uint64_t seed = 1;
    for (int now = 1; now <= 20000; now++) {
        /* The busy tenants and the limit change, so that tenants fill up, tie and vanish. */
        int tenant = (now / 300 + (int)random_between(&seed, 0, 3)) % TENANTS;
        int name = (int)random_between(&seed, 0, NAMES);
        size_t limit = now / 1000 % 2 ? 60 : 4;
        char key[32];
        snprintf(key, sizeof key, "%d/%d", tenant, name);
        item *it = swi_names_find(map, key);
        naive.used_at[tenant][name] = now;
        if (!it) {
            it = swi_fair_add(&order, &map, key, NULL, sizeof *it);
            it->tenant = tenant;
            it->name = name;
        } else if (now % 3) {
            swi_fair_freshen(&it->record);
        } else {
            naive.used_at[tenant][name] = 0;
            swi_fair_remove(&order, &map, &it->record);
        }
        while (swi_names_count(map) > (now == 20000 ? 0 : limit)) {
            it = swi_fair_first_to_go(&order);
            check_first_to_go(&naive, it);
            naive.used_at[it->tenant][it->name] = 0;
            swi_fair_remove(&order, &map, &it->record);
        }
    }
    assert_null(order.tenants);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_fullest_tenant_loses_its_stalest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
