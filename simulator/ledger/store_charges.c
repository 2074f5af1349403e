#include "ledger/store_charges.h"

void store_charges_load(database *db, const scenario_site *site, sw_meter_site *metered)
{
    double stored_wh = database_number(
        db, database_query(db, "SELECT stored_wh FROM sites WHERE name = ?", TEXT(site->name)));
    /* The battery may have been swapped for a smaller one. */
    metered->stored_wh = fmin(stored_wh, site->microgrid.battery.capacity_wh);
    const sw_plant *plant = metered->plant;
    if (!plant)
        return;
    for (size_t i = 0; i < plant->store_count; i++) {
        sqlite3_stmt *rows =
            database_query(db, "SELECT stored_wh FROM stores WHERE site = ? AND name = ?",
                           TEXT(site->name), TEXT(site->plant->names[SW_FIRST_STORE + i]));
        while (database_next(db, rows))
            metered->plant_state.stored_wh[i] =
                fmin(column_number(rows, 0, 0), plant->stores[i].capacity_wh);
    }
    /* A lone store holds the site's total, which is kept with or without a plant. */
    if (plant->store_count == 1)
        metered->plant_state.stored_wh[0] = metered->stored_wh;
    metered->stored_wh = sw_plant_stored_wh(plant, &metered->plant_state);
}

void store_charges_save(database *db, const scenario_site *site, const sw_meter_site *metered)
{
    for (size_t i = 0; metered->plant && i < metered->plant->store_count; i++)
        database_run(db, "INSERT OR REPLACE INTO stores VALUES (?, ?, ?)", TEXT(site->name),
                     TEXT(site->plant->names[SW_FIRST_STORE + i]),
                     NUMBER(metered->plant_state.stored_wh[i]));
}
