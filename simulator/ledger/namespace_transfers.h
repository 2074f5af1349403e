/* Who pays for transfers between sites: the pod that states the link, and so its namespace. */
#ifndef SIMULATOR_LEDGER_NAMESPACE_TRANSFERS_H
#define SIMULATOR_LEDGER_NAMESPACE_TRANSFERS_H

#include "books/bookkeeper.h"
#include "ledger/database.h"

/* Of the step that was booked last. Its stays are open_stays. */
void namespace_transfers_save(database *ledger, const bookkeeper *k);

#endif
