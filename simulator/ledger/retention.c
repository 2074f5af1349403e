#include "ledger/retention.h"

#include <stdint.h>

#include "base/units.h"
#include "ledger/ledger_schema.h"

/* After the setting is shortened, so much is given up a step. */
#define BATCH_S (6 * HOUR_S)

/* In these, ?1 is the time before which rows go, and ?2 the size of a batch. */
#define OLD_STAYS                                                                        \
    "(SELECT id FROM stays WHERE end_s < ?1 AND id NOT IN (SELECT stay FROM open_usage)" \
    " ORDER BY end_s, id LIMIT ?2)"
/* The newest is kept, so that no number is given twice. */
#define OLD_LABEL_SETS                                                                       \
    "(SELECT id FROM label_sets WHERE used_s < ?1 AND id < (SELECT max(id) FROM label_sets)" \
    " AND id NOT IN (SELECT coalesce(label_set, 0) FROM open_usage CROSS JOIN stays"         \
    " ON stays.id = stay) ORDER BY id LIMIT ?2)"
#define DELETE_SOME(table, key, condition)                                                     \
    "DELETE FROM " table " WHERE (" key ") IN (SELECT " key " FROM " table " WHERE " condition \
    " LIMIT ?2)"
/* To the end of a step or an hour, so it may be a few more. */
#define DELETE_OLDEST(table, before)                                                           \
    "DELETE FROM " table " WHERE start_s < " before " AND start_s <= coalesce((SELECT start_s" \
    " FROM " table " ORDER BY start_s LIMIT 1 OFFSET ?2), ?1)"

static const char *const pod_statements[] = {
    "INSERT INTO retired_pods SELECT namespace, coalesce(site, ''), sum(stay_number = 1),"
    " total(energy_wh),"
    " total(import_wh), total(carbon_g), total(money), count(pod), total(saved_import_wh),"
    " total(saved_carbon_g), total(saved_money)"
    " FROM stays JOIN closed_usage ON stay = id LEFT JOIN holds ON pod = id WHERE id IN " OLD_STAYS
    " GROUP BY 1, 2 ON CONFLICT DO UPDATE SET pods = pods + excluded.pods,"
    " energy_wh = energy_wh + excluded.energy_wh, import_wh = import_wh + excluded.import_wh,"
    " carbon_g = carbon_g + excluded.carbon_g, money = money + excluded.money,"
    " pods_held = pods_held + excluded.pods_held,"
    " saved_import_wh = saved_import_wh + excluded.saved_import_wh,"
    " saved_carbon_g = saved_carbon_g + excluded.saved_carbon_g,"
    " saved_money = saved_money + excluded.saved_money",
    DELETE_SOME("jobs", "rowid", "settled = 1 AND due_s < ?1"),
    /* A job that is kept keeps all of its stays, and until it is settled the steps that price it.
     */
    "INSERT INTO retired_job_stays SELECT job, site, start_s, end_s, energy_wh, import_wh,"
    " carbon_g, money, startup_wh, placement = 'sunward', saved_import_wh, saved_carbon_g,"
    " saved_money FROM stays JOIN closed_usage ON closed_usage.stay = id"
    " JOIN job_stays ON job_stays.stay = id"
    " LEFT JOIN holds ON pod = id WHERE id IN " OLD_STAYS
    " AND EXISTS (SELECT 1 FROM jobs WHERE jobs.uid = job)",
    "DELETE FROM job_stays WHERE stay IN " OLD_STAYS,
    "DELETE FROM holds WHERE pod IN " OLD_STAYS,
    "DELETE FROM stay_transfers WHERE (uid, start_s) IN"
    " (SELECT uid, start_s FROM stays WHERE id IN " OLD_STAYS ")",
    "DELETE FROM closed_usage WHERE stay IN " OLD_STAYS,
    "DELETE FROM stays WHERE id IN " OLD_STAYS,
};

static const char *const step_statements[] = {
    DELETE_OLDEST("site_steps", "min(?1, (SELECT coalesce(min(arrival_s), ?1 + step_s) - step_s"
                                " FROM run LEFT JOIN jobs ON settled = 0))"),
    DELETE_OLDEST("namespace_hours", "?1"),
    DELETE_OLDEST("transfer_hours", "?1"),
    DELETE_OLDEST("label_hours", "?1"),
    "DELETE FROM label_sets WHERE id IN " OLD_LABEL_SETS,
    DELETE_OLDEST("embodied_hours", "?1"),
    DELETE_OLDEST("demand_hours", "?1"),
    DELETE_SOME("node_spans", "id", "to_s <= ?1"),
    DELETE_SOME("sleeps", "rowid", "to_s <= ?1"),
    DELETE_SOME("setups", "rowid", "from_s < (SELECT max(from_s) FROM setups WHERE from_s <= ?1)"),
};

/* From the last day's rows, at about their sizes. */
static const char step_bytes_sql[] =
    "SELECT max(1, (booked_until_s - detail_from_s) / 86400) *"
    " (150 * (SELECT count(*) FROM site_steps WHERE start_s >= booked_until_s - 86400) +"
    " 90 * (SELECT count(*) FROM namespace_hours WHERE start_s >= booked_until_s - 86400) +"
    " 70 * (SELECT count(*) FROM label_hours WHERE start_s >= booked_until_s - 86400) +"
    " 30 * (SELECT count(*) FROM embodied_hours WHERE start_s >= booked_until_s - 86400) +"
    " 60 * (SELECT count(*) FROM transfer_hours WHERE start_s >= booked_until_s - 86400)) FROM run";

static double number_of(database *ledger, const char *sql)
{
    return database_number(ledger, database_select(ledger, sql));
}

static double steps_from_s(database *ledger)
{
    return number_of(ledger, "SELECT detail_from_s FROM run");
}

static void give_up_pods_before(database *ledger, double time_s)
{
    database_run(ledger, "UPDATE retention SET pods_from_s = max(coalesce(pods_from_s, ?1), ?1)",
                 NUMBER(time_s));
}

bool retention_forget_before(database *ledger, double time_s)
{
    double kept_from_s = steps_from_s(ledger);
    double before_s = ledger_hour_s(fmin(time_s, kept_from_s + BATCH_S));
    if (!(before_s > kept_from_s))
        return false;
    database_run(ledger, "UPDATE run SET detail_from_s = ?", NUMBER(before_s));
    give_up_pods_before(ledger, before_s);
    return true;
}

bool retention_give_up_an_hour(database *ledger, double used_bytes)
{
    double last_s = number_of(ledger, "SELECT booked_until_s FROM run") - HOUR_S;
    double pods_s = ledger_hour_s(number_of(ledger, "SELECT " PODS_FROM_S)) + HOUR_S;
    double steps_s = ledger_hour_s(steps_from_s(ledger)) + HOUR_S;
    if (pods_s > last_s || number_of(ledger, step_bytes_sql) > used_bytes / 2)
        return steps_s <= last_s && retention_forget_before(ledger, steps_s);
    give_up_pods_before(ledger, pods_s);
    return !ledger->error;
}

bool retention_sweep(database *ledger, int rows)
{
    /* What a ledger has from before its detail begins stays until something is given up. */
    double pods_s = number_of(ledger, "SELECT pods_from_s FROM retention");
    double steps_s = fmin(steps_from_s(ledger), pods_s);
    int64_t changes = sqlite3_total_changes64(ledger->handle);
    for (size_t i = 0; i < COUNT_OF(pod_statements); i++)
        database_run(ledger, pod_statements[i], NUMBER(pods_s), NUMBER(rows));
    for (size_t i = 0; i < COUNT_OF(step_statements); i++)
        database_run(ledger, step_statements[i], NUMBER(steps_s), NUMBER(rows));
    return !ledger->error && sqlite3_total_changes64(ledger->handle) != changes;
}
