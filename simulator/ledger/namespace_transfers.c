#include "ledger/namespace_transfers.h"

#include "ledger/ledger_schema.h"
#include "ledger/open_stays.h"

#define ADD_USAGE                                                                        \
    " ON CONFLICT DO UPDATE SET energy_wh = energy_wh + ?1, import_wh = import_wh + ?2," \
    " carbon_g = carbon_g + ?3, money = money + ?4"
#define USAGE(of) \
    NUMBER((of).energy_wh), NUMBER((of).import_wh), NUMBER((of).carbon_g), NUMBER((of).money)

void namespace_transfers_save(database *ledger, const bookkeeper *k)
{
    for (size_t i = 0; i < k->transfers->share_count; i++) {
        const transfer_share *share = &k->transfers->shares[i];
        const open_stay *stay = open_stay_of(share->stay);
        database_run(ledger,
                     "INSERT INTO transfer_hours VALUES (?5, ?6, ?7, ?1, ?2, ?3, ?4)" ADD_USAGE,
                     USAGE(share->usage), NUMBER(ledger_hour_s(k->step.from_s)),
                     TEXT(k->scenario->sites[share->site].name), TEXT(stay->namespace_name));
        database_run(ledger,
                     "INSERT INTO namespace_transfers VALUES (?5, ?1, ?2, ?3, ?4)" ADD_USAGE,
                     USAGE(share->usage), TEXT(stay->namespace_name));
        database_run(ledger, "INSERT INTO stay_transfers VALUES (?5, ?6, ?1, ?2, ?3, ?4)" ADD_USAGE,
                     USAGE(share->usage), TEXT(stay->uid), NUMBER(stay->kept.start_s));
    }
}
