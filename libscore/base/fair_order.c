#include "base/fair_order.h"

#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include <sunward/status.h>

typedef struct swi_fair_tenant {
    swi_named key;
    swi_fair_record *records; /* Stalest first, and at least one. */
    size_t count;
} fair_tenant;

static fair_tenant *tenant_of(swi_fair_order *order, const char *name, const char *stated)
{
    char key[SW_NAME_SIZE];
    const char *slash = strchr(name, '/');
    if (stated && *stated)
        snprintf(key, sizeof key, "%s", stated);
    else
        snprintf(key, sizeof key, "%.*s", slash ? (int)(slash - name) : 0, name);
    fair_tenant *tenant = swi_names_find(order->tenants, key);
    return tenant ? tenant : swi_names_add(&order->tenants, key, sizeof *tenant);
}

void *swi_fair_add(swi_fair_order *order, swi_named **map, const char *name, const char *tenant,
                   size_t record_size)
{
    swi_fair_record *record = swi_names_add(map, name, record_size);
    if (!record)
        return NULL;
    fair_tenant *owner = record->tenant = tenant_of(order, name, tenant);
    if (!owner) {
        swi_names_remove(map, &record->key);
        return NULL;
    }
    DL_APPEND(owner->records, record);
    if (++owner->count >= order->most) {
        order->most = owner->count;
        order->fullest = owner;
    }
    return record;
}

void swi_fair_remove(swi_fair_order *order, swi_named **map, swi_fair_record *record)
{
    fair_tenant *owner = record->tenant;
    DL_DELETE(owner->records, record);
    swi_names_remove(map, &record->key);
    if (--owner->count > 0)
        return;
    if (order->fullest == owner)
        order->fullest = NULL;
    swi_names_remove(&order->tenants, &owner->key);
}

void swi_fair_freshen(swi_fair_record *record)
{
    DL_DELETE(record->tenant->records, record);
    DL_APPEND(record->tenant->records, record);
}

void *swi_fair_first_to_go(swi_fair_order *order)
{
    fair_tenant *first = (fair_tenant *)order->tenants;
    fair_tenant *at = order->fullest ? order->fullest : first, *fullest = at;
    for (size_t left = swi_names_count(order->tenants); left-- && fullest->count < order->most;) {
        at = at->key.hh.next ? at->key.hh.next : first;
        if (at->count > fullest->count)
            fullest = at;
    }
    order->fullest = fullest;
    order->most = fullest->count;
    return fullest->records;
}
