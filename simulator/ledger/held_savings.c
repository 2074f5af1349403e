#include "ledger/held_savings.h"

#include <sunward/saving.h>

#include "base/units.h"

static sw_past_step step_from_row(sqlite3_stmt *row)
{
    sw_past_step step = {.from_s = column_number(row, 0, 0), .to_s = column_number(row, 1, 0)};
    double hours = (step.to_s - step.from_s) / HOUR_S;
    step.flows = (sw_flows){.generation_w = column_number(row, 2, 0) / hours,
                            .import_w = column_number(row, 3, 0) / hours,
                            .export_w = column_number(row, 4, 0) / hours,
                            .curtailed_w = column_number(row, 5, 0) / hours,
                            .charge_w = column_number(row, 6, 0) / hours,
                            .discharge_w = column_number(row, 7, 0) / hours};
    step.signals[SW_CARBON_G_PER_KWH] = column_number(row, 8, 0);
    step.signals[SW_PRICE_PER_MWH] = column_number(row, 9, 0);
    step.signals[SW_EXPORT_PRICE_PER_MWH] = column_number(row, 10, 0);
    return step;
}

/* False unless the ledger has the site's steps from the draw's start. */
static bool cost_at(database *ledger, const char *site, const sw_draw *draw, sw_usage *sum)
{
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT start_s, end_s, generation_wh, import_wh, export_wh, curtailed_wh, charge_wh,"
        " discharge_wh, carbon_g_per_kwh, price_per_mwh, export_price_per_mwh FROM site_steps"
        " WHERE site = ?1 AND start_s < ?3"
        " AND start_s >= (SELECT max(start_s) FROM site_steps WHERE start_s <= ?2)",
        TEXT(site), NUMBER(draw->start_s), NUMBER(draw->end_s));
    bool known = false;
    for (*sum = (sw_usage){0}; database_next(ledger, row); known = true) {
        sw_past_step step = step_from_row(row);
        sw_usage part = sw_draw_cost(&step, draw);
        sw_usage_add(sum, &part);
    }
    return known;
}

static void record(database *ledger, const open_stay *stay, double end_s)
{
    sqlite3_stmt *row = database_query(
        ledger, "SELECT arrival_s, coalesce(at_once_site, ?) FROM holds WHERE pod = ?",
        TEXT(stay->site), NUMBER(stay->id));
    if (!database_next(ledger, row))
        return;
    sw_held_draws draws =
        sw_held_draws_of(column_number(row, 0, 0), stay->start_s, end_s, stay->usage.energy_wh);
    sw_usage at_once, real;
    bool known = cost_at(ledger, column_text(row, 1), &draws.at_once, &at_once) &&
                 cost_at(ledger, stay->site, &draws.real, &real);
    sqlite3_reset(row);
    if (!known)
        return;
    sw_usage saving = sw_usage_less(&at_once, &real);
    database_run(ledger,
                 "UPDATE holds SET saved_import_wh = ?, saved_carbon_g = ?, saved_money = ?"
                 " WHERE pod = ?",
                 NUMBER(saving.import_wh), NUMBER(saving.carbon_g), NUMBER(saving.money),
                 NUMBER(stay->id));
}

void held_savings_record(const stay_book *book, double booked_until_s, bool scenario_over)
{
    for (const open_stay *stay = book->stays; stay; stay = stay->hh.next) {
        double end_s = fmin(stay->end_s, booked_until_s);
        if (stay->held && stay->site && end_s > stay->start_s &&
            (scenario_over || end_s == stay->end_s))
            record(book->ledger, stay, end_s);
    }
}
