/* The transfers of the ledger's open stays. Data sets are where the scenario has them. */
#ifndef SIMULATOR_LEDGER_TRANSFER_BOOK_H
#define SIMULATOR_LEDGER_TRANSFER_BOOK_H

#include "books/transfers.h"
#include "ledger/fleet.h"

/* As sw_meter_book, with the transfers on top. With `save`, adds those to the ledger's totals. */
sw_status transfer_book_step(const scenario *s, database *ledger, fleet *nodes,
                             const sw_meter_step *step, bool save);

#endif
