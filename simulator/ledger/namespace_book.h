/* Sums one step's usage by site and namespace, and adds it to the ledger's hours. */
#ifndef SIMULATOR_LEDGER_NAMESPACE_BOOK_H
#define SIMULATOR_LEDGER_NAMESPACE_BOOK_H

#include <sunward/meter.h>

#include "ledger/database.h"

typedef struct {
    const char *site, *namespace_name;
    double core_hours; /* Requested. */
    sw_usage usage;
} namespace_share;

/* Reorders the shares. */
void namespace_book_save(database *ledger, double step_start_s, namespace_share *shares,
                         size_t count);

#endif
