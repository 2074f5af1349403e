/* What holding a pod saved against starting it at once, worked out from the ledger's steps. */
#ifndef SIMULATOR_LEDGER_HELD_SAVINGS_H
#define SIMULATOR_LEDGER_HELD_SAVINGS_H

#include "ledger/stay_book.h"

/* Records the saving of each held stay that is booked to its end, or of all once the scenario is
 * over. Call it after a step's sites are saved, and before stay_book_save. */
void held_savings_record(const stay_book *book, double booked_until_s, bool scenario_over);

#endif
