/* Which record a full map gives up: the stalest of the tenant that has the most. So a tenant loses
 * none while another has more. */
#ifndef LIBSCORE_BASE_FAIR_ORDER_H
#define LIBSCORE_BASE_FAIR_ORDER_H

#include "base/names.h"

/* The first member of each record. */
typedef struct swi_fair_record {
    swi_named key;
    struct swi_fair_tenant *tenant;
    struct swi_fair_record *prev, *next;
} swi_fair_record;

/* Zeroed when empty. */
typedef struct {
    swi_named *tenants;
    struct swi_fair_tenant *fullest; /* Where the search for it starts, or NULL. */
    size_t most;                     /* No tenant has more. */
} swi_fair_order;

/* As swi_names_add. Without a tenant, a record named TENANT/NAME belongs to that one. */
void *swi_fair_add(swi_fair_order *order, swi_named **map, const char *name, const char *tenant,
                   size_t record_size);
void swi_fair_remove(swi_fair_order *order, swi_named **map, swi_fair_record *record);
void swi_fair_freshen(swi_fair_record *record);
/* There must be a record. */
void *swi_fair_first_to_go(swi_fair_order *order);

#endif
