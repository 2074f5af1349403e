/* The ledger's tables and views in the newest format, and what each has a row for. The code below
 * builds them one format at a time, so a table's later columns stand under later formats.
 *
 * Times are simulated seconds since 1970. A "usage" is energy_wh, import_wh, carbon_g and money. A
 * "saving" is saved_import_wh, saved_carbon_g and saved_money. A step belongs to the hour in which
 * it starts. (P) marks what goes with the single pods, and (S) what goes with the steps: see
 * retention.c. No transaction holds a part of a step.
 *
 * The run
 *   run              One row: the scenario's identity, the clock, and how far is booked.
 *   retention        One row: pods_from_s, once anything has been dropped.
 *   setups (S)       Each change of the scenario, as the JSON of setup_record.h.
 *   gaps             Each gap. Those that touch become one, with the earliest one's reason.
 *
 * Sites
 *   sites            Each site that it has had, with its charge and totals. One that is removed
 *                    keeps them, in case it returns.
 *   site_usage       Each site and part (meter, idle, pods, other): a usage.
 *   stores           Each store of a site with a dispatch matrix or a plan: its charge.
 *   site_steps (S)   Each site and step: its flows, signals, and the idle and pods' parts.
 *                    stored_wh is at the step's end, and storeN_wh at its start. measured_* is
 *                    what meters gave. With a plan, setpoint_w is its order and storeN_w what each
 *                    store took. limit_w is the import limit, and over_limit_* the load beyond it.
 *                    If the limit changed within the step, limit_parts has JSON pairs of a start
 *                    and a limit.
 *   transfers        Each site with traffic: the gb that entered and left it, and a usage.
 *   hand_limits      Each import limit that was set by hand, until it is over.
 *   demand_months    Each month of a site with a demand charge: its peak and charge.
 *   demand_hours (S) Each hour of such a site: what it added to the charge.
 *
 * Nodes
 *   nodes            Each of the scheduler's nodes, as it is now.
 *   node_spans (S)   Each metered node's time with the same hardware.
 *   sleeps (S)       Each sleep of a node.
 *
 * Pods
 *   pods (view)      Each stay, with its usage. If it was held it has arrival_s, at_once_site, the
 *                    hold as JSON, and once it has ended a saving. stay_number counts a pod's stays
 *                    from 1. Read `decision` here, as `stays` has it packed.
 *   pod_totals (view) Each stay, and each row of retired_pods. Sum it, and add job_savings, for
 *                    totals that outlast the retention.
 *   stays (P)        Each stay. placement is sunward, watched (in shadow mode) or fixed. work is -1
 *                    for a daemon, 0 for a service, 1 for batch work, or 2 if that could be held.
 *   open_usage, closed_usage (P)
 *                    Each running or ended stay: its site, usage, and what it reserved.
 *   holds (P)        Each stay that was held first. `pod` is the stay's id.
 *   stay_transfers (P) Each stay with links: their usage.
 *   retired_pods     Each namespace and site: the sums of the stays that have been deleted.
 *   hold_savings     One row: the sum of all holds' savings.
 *
 * Jobs
 *   jobs (P)         Each of the controller's jobs. `record` is its JSON as in Redis, and due_s is
 *                    when serve settles it, or did. Until then it keeps its stays and steps.
 *   job_stays (P)    Each stay that names a job, with that job's UID.
 *   retired_job_stays (P) Each deleted stay of a job that is kept: what its saving needs.
 *   job_savings      Each namespace: the sum of its jobs' savings.
 *
 * Namespaces and labels
 *   namespace_hours (S) Each hour, site and namespace: the core_hours requested, a usage, and what
 *                    its pods reserved. Older hours lack the last, and share idle power by cores.
 *   label_sets (S)   Each namespace and combination of recorded labels: see label_sets.h.
 *   label_hours (S)  Each hour, site and set that has labels: its part of namespace_hours, with
 *                    its links and without money.
 *   embodied_hours (S) Each hour and site: the embodied carbon and hours of all its nodes.
 *   transfer_hours (S), namespace_transfers
 *                    The usage of links: for each hour, site and namespace, and for each namespace.
 *   share_series     Each series of the metrics by namespace or label: its counters.
 *
 * Run times
 *   runs, groups     Each finished run that predictions use, and each group's newest.
 *   forgotten_groups Each forgotten group that Redis still has, by its score there. */
#include "ledger/ledger_schema.h"

#include <stdlib.h>
#include <string.h>

#define USAGE_COLUMNS                                                        \
    " energy_wh REAL NOT NULL DEFAULT 0, import_wh REAL NOT NULL DEFAULT 0," \
    " carbon_g REAL NOT NULL DEFAULT 0, money REAL NOT NULL DEFAULT 0"

static const char format_1[] =
    "CREATE TABLE run (scenario TEXT NOT NULL, start_s REAL NOT NULL, step_s REAL NOT NULL,"
    " seed TEXT NOT NULL, start_wall_s REAL NOT NULL, speed REAL NOT NULL,"
    " booked_until_s REAL NOT NULL, watermark_wall_s REAL NOT NULL DEFAULT 0);"

    "CREATE TABLE sites (name TEXT PRIMARY KEY, stored_wh REAL NOT NULL,"
    " generation_wh REAL NOT NULL DEFAULT 0, export_wh REAL NOT NULL DEFAULT 0,"
    " export_money REAL NOT NULL DEFAULT 0) WITHOUT ROWID;"

    "CREATE TABLE stores (site TEXT, name TEXT, stored_wh REAL NOT NULL,"
    " PRIMARY KEY (site, name)) WITHOUT ROWID;"

    "CREATE TABLE site_usage (site TEXT, part TEXT," USAGE_COLUMNS ","
    " PRIMARY KEY (site, part)) WITHOUT ROWID;"

    "CREATE TABLE site_steps (start_s REAL, site TEXT, generation_wh REAL, load_wh REAL,"
    " import_wh REAL, export_wh REAL, carbon_g REAL, money REAL, stored_wh REAL,"
    " end_s REAL, curtailed_wh REAL, charge_wh REAL, discharge_wh REAL, carbon_g_per_kwh REAL,"
    " price_per_mwh REAL, export_price_per_mwh REAL,"
    " PRIMARY KEY (start_s, site)) WITHOUT ROWID;"

    "CREATE TABLE nodes (name TEXT PRIMARY KEY, site TEXT, type TEXT, cpu REAL, memory_gib REAL);"

    "CREATE TABLE stays (id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, namespace TEXT NOT NULL,"
    " name TEXT NOT NULL, node TEXT NOT NULL, cpu REAL NOT NULL, utilization REAL NOT NULL,"
    " start_s REAL NOT NULL, end_s REAL, end_estimated INTEGER NOT NULL DEFAULT 0, decision TEXT,"
    " startup_wh REAL NOT NULL DEFAULT 0, learned INTEGER NOT NULL DEFAULT 0);"

    "CREATE TABLE holds (pod INTEGER PRIMARY KEY, arrival_s REAL NOT NULL, at_once_site TEXT,"
    " hold TEXT NOT NULL, saved_import_wh REAL, saved_carbon_g REAL, saved_money REAL);"

    "CREATE TABLE runs (id INTEGER PRIMARY KEY, group_name TEXT NOT NULL, end_s REAL NOT NULL,"
    " duration_s REAL NOT NULL, stated_s REAL NOT NULL, input_bytes REAL NOT NULL);"
    "CREATE INDEX runs_by_group ON runs (group_name);"
    "CREATE TABLE groups (name TEXT PRIMARY KEY, newest_run INTEGER NOT NULL UNIQUE,"
    " end_s REAL NOT NULL, published_run INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TRIGGER forget_runs AFTER DELETE ON groups"
    " BEGIN DELETE FROM runs WHERE group_name = old.name; END;"

    /* Each step rewrites the open stays' usage, so it has a narrow table of its own. */
    "CREATE TABLE open_usage (stay INTEGER PRIMARY KEY, site TEXT," USAGE_COLUMNS ");"
    "CREATE TABLE closed_usage (stay INTEGER PRIMARY KEY, site TEXT," USAGE_COLUMNS ");"

    "CREATE VIEW pods AS SELECT uid, namespace, name, node, site, cpu, utilization, start_s, end_s,"
    " end_estimated, energy_wh, import_wh, carbon_g, money, decision, arrival_s, at_once_site,"
    " saved_import_wh, saved_carbon_g, saved_money, hold"
    " FROM (SELECT * FROM closed_usage UNION ALL SELECT * FROM open_usage) JOIN stays ON id = stay"
    " LEFT JOIN holds ON pod = id;"

    "CREATE TABLE gaps (from_s REAL NOT NULL, to_s REAL NOT NULL, reason TEXT NOT NULL);";

/* Adds what a report needs, and what outlasts the detail. */
static const char format_2[] =
    "ALTER TABLE run ADD detail_from_s REAL; UPDATE run SET detail_from_s = booked_until_s;"
    "ALTER TABLE sites ADD unmet_wh REAL NOT NULL DEFAULT 0;"
    "CREATE TABLE setups (from_s REAL PRIMARY KEY, setup TEXT NOT NULL);"

    "ALTER TABLE site_steps ADD unmet_wh REAL; ALTER TABLE site_steps ADD idle_wh REAL;"
    "ALTER TABLE site_steps ADD pods_wh REAL; ALTER TABLE site_steps ADD idle_carbon_g REAL;"
    "ALTER TABLE site_steps ADD pods_carbon_g REAL; ALTER TABLE site_steps ADD other_load_w REAL;"
    "ALTER TABLE site_steps ADD renewable_share REAL; ALTER TABLE site_steps ADD inlet_c REAL;"
    "ALTER TABLE site_steps ADD measured_load_wh REAL;"
    "ALTER TABLE site_steps ADD measured_generation_wh REAL;"
    "ALTER TABLE site_steps ADD generator0_w REAL; ALTER TABLE site_steps ADD generator1_w REAL;"
    "ALTER TABLE site_steps ADD generator2_w REAL; ALTER TABLE site_steps ADD generator3_w REAL;"
    "ALTER TABLE site_steps ADD store0_wh REAL; ALTER TABLE site_steps ADD store1_wh REAL;"
    "ALTER TABLE site_steps ADD store2_wh REAL; ALTER TABLE site_steps ADD store3_wh REAL;"

    "CREATE TABLE namespace_hours (start_s REAL, site TEXT, namespace TEXT,"
    " core_hours REAL NOT NULL," USAGE_COLUMNS ", PRIMARY KEY (start_s, site, namespace))"
    " WITHOUT ROWID;"

    "ALTER TABLE nodes ADD gpu REAL; ALTER TABLE nodes ADD joined_s REAL;"
    "ALTER TABLE nodes ADD may_sleep INTEGER; ALTER TABLE nodes ADD closed INTEGER;"
    "CREATE TABLE node_spans (id INTEGER PRIMARY KEY, name TEXT NOT NULL, site TEXT NOT NULL,"
    " type TEXT NOT NULL, cpu REAL NOT NULL, memory_gib REAL NOT NULL, gpu REAL NOT NULL,"
    " may_sleep INTEGER NOT NULL, closed INTEGER NOT NULL, from_s REAL NOT NULL, to_s REAL);"
    "CREATE INDEX node_spans_by_end ON node_spans (to_s, name);"
    "CREATE TABLE sleeps (node TEXT NOT NULL, from_s REAL NOT NULL, to_s REAL);"
    "CREATE INDEX sleeps_by_end ON sleeps (to_s, node);"

    "ALTER TABLE stays ADD memory_gib REAL; ALTER TABLE stays ADD gpu REAL;"
    "ALTER TABLE stays ADD disk_mb_per_s REAL; ALTER TABLE stays ADD network_mb_per_s REAL;"
    "ALTER TABLE stays ADD measured_cpu REAL; ALTER TABLE stays ADD group_name TEXT;"
    "ALTER TABLE stays ADD stated_s REAL; ALTER TABLE stays ADD input_bytes REAL;"
    "ALTER TABLE stays ADD placement TEXT NOT NULL DEFAULT 'fixed';"
    "ALTER TABLE stays ADD talks_to TEXT;"
    "CREATE INDEX stays_by_end ON stays (end_s);"
    "ALTER TABLE open_usage ADD booked_s REAL; ALTER TABLE open_usage ADD work_core_s REAL;"
    "ALTER TABLE closed_usage ADD booked_s REAL; ALTER TABLE closed_usage ADD work_core_s REAL;"

    "CREATE TABLE transfers (site TEXT PRIMARY KEY, gb REAL NOT NULL," USAGE_COLUMNS ")"
    " WITHOUT ROWID;"

    "CREATE TABLE retired_pods (namespace TEXT, site TEXT, pods INTEGER NOT NULL," USAGE_COLUMNS ","
    " pods_held INTEGER NOT NULL, saved_import_wh REAL NOT NULL, saved_carbon_g REAL NOT NULL,"
    " saved_money REAL NOT NULL, PRIMARY KEY (namespace, site)) WITHOUT ROWID;"
    "CREATE VIEW pod_totals AS SELECT * FROM retired_pods UNION ALL"
    " SELECT namespace, site, 1, energy_wh, import_wh, carbon_g, money, arrival_s IS NOT NULL,"
    " saved_import_wh, saved_carbon_g, saved_money"
    " FROM pods WHERE start_s < (SELECT booked_until_s FROM run);"

    /* So that a scrape need not add up every hold. */
    "CREATE TABLE hold_savings AS SELECT total(saved_import_wh) AS import_wh,"
    " total(saved_carbon_g) AS carbon_g, total(saved_money) AS money FROM holds;"
    "CREATE TRIGGER add_saving AFTER UPDATE OF saved_carbon_g ON holds BEGIN UPDATE hold_savings"
    " SET import_wh = import_wh + new.saved_import_wh - coalesce(old.saved_import_wh, 0),"
    " carbon_g = carbon_g + new.saved_carbon_g - coalesce(old.saved_carbon_g, 0),"
    " money = money + new.saved_money - coalesce(old.saved_money, 0); END;";

#define PODS_VIEW(decision)                                                                     \
    "CREATE VIEW pods AS SELECT uid, namespace, name, node, site, cpu, utilization, start_s, "  \
    "end_s,"                                                                                    \
    " end_estimated, energy_wh, import_wh, carbon_g, money, " decision                          \
    ", arrival_s, at_once_site,"                                                                \
    " saved_import_wh, saved_carbon_g, saved_money, hold, stay_number"                          \
    " FROM (SELECT * FROM closed_usage UNION ALL SELECT * FROM open_usage) JOIN stays ON id = " \
    "stay"                                                                                      \
    " LEFT JOIN holds ON pod = id;"

/* A pod may have several stays. SQLite drops a constraint only by copying its table, for which a
 * full volume has no room, so the schema is edited. A unique index is stored as any other is. */
static const char format_3[] =
    "DROP VIEW pod_totals; DROP VIEW pods; PRAGMA writable_schema = ON;"
    "UPDATE sqlite_master SET sql = replace(sql, 'uid TEXT NOT NULL UNIQUE', 'uid TEXT NOT NULL')"
    " WHERE name = 'stays';"
    "UPDATE sqlite_master SET name = 'stays_by_uid', sql = 'CREATE INDEX stays_by_uid ON stays "
    "(uid)'"
    " WHERE name = 'sqlite_autoindex_stays_1';"
    "PRAGMA writable_schema = RESET;"
    "ALTER TABLE stays ADD stay_number INTEGER NOT NULL DEFAULT 1;"

    /* clang-format off */
    PODS_VIEW("decision")
    "CREATE VIEW pod_totals AS SELECT * FROM retired_pods UNION ALL"
    " SELECT namespace, site, stay_number = 1, energy_wh, import_wh, carbon_g, money,"
    " arrival_s IS NOT NULL, saved_import_wh, saved_carbon_g, saved_money"
    " FROM pods WHERE start_s < (SELECT booked_until_s FROM run);"

    /* Groups are forgotten by namespace, and so leave Redis in any order. */
    "CREATE INDEX groups_by_namespace ON groups"
    " (substr(name, 1, instr(name, '/')), newest_run DESC);"
    "CREATE TABLE forgotten_groups (published_run INTEGER PRIMARY KEY);"
    "CREATE TRIGGER withdraw_group AFTER DELETE ON groups WHEN old.published_run"
    " BEGIN INSERT OR IGNORE INTO forgotten_groups VALUES (old.published_run); END;";
/* clang-format on */

#define TRANSFER_TABLES(create)                                                               \
    create " transfer_hours (start_s REAL, site TEXT, namespace TEXT," USAGE_COLUMNS ","      \
           " PRIMARY KEY (start_s, site, namespace)) WITHOUT ROWID;" create                   \
           " namespace_transfers (namespace TEXT PRIMARY KEY," USAGE_COLUMNS                  \
           ") WITHOUT ROWID;" create " stay_transfers (uid TEXT, start_s REAL," USAGE_COLUMNS \
           ", PRIMARY KEY (uid, start_s)) WITHOUT ROWID;"

/* Transfers are charged to the pods that state them. */
static const char format_4[] = TRANSFER_TABLES("CREATE TABLE");

#define JOB_TABLES(create)                                                                        \
    create " jobs (uid TEXT PRIMARY KEY, namespace TEXT NOT NULL, name TEXT NOT NULL,"            \
           " kind TEXT NOT NULL, pods INTEGER NOT NULL, state TEXT NOT NULL, arrival_s REAL NOT " \
           "NULL,"                                                                                \
           " end_s REAL, at_once_site TEXT, shifted INTEGER NOT NULL, resumes INTEGER NOT NULL,"  \
           " due_s REAL NOT NULL, settled INTEGER NOT NULL DEFAULT 0, saved_import_wh REAL,"      \
           " saved_carbon_g REAL, saved_money REAL, record TEXT NOT NULL);" create                \
           " job_stays (stay INTEGER PRIMARY KEY, job TEXT NOT NULL);" create                     \
           " retired_job_stays (job TEXT NOT NULL, site TEXT, start_s REAL, end_s "               \
           "REAL," USAGE_COLUMNS                                                                  \
           ", startup_wh REAL, placed INTEGER, held_import_wh REAL, held_carbon_g REAL,"          \
           " held_money REAL);" create                                                            \
           " job_savings (namespace TEXT PRIMARY KEY, jobs INTEGER NOT NULL,"                     \
           " pods INTEGER NOT NULL, import_wh REAL NOT NULL, carbon_g REAL NOT NULL,"             \
           " money REAL NOT NULL) WITHOUT ROWID;"

/* Jobs, their stays and their savings. */
static const char format_5[] =
    JOB_TABLES("CREATE TABLE") "CREATE INDEX jobs_by_due ON jobs (settled, due_s);"
                               "CREATE INDEX stays_by_job ON job_stays (job);"
                               "CREATE INDEX retired_stays_by_job ON retired_job_stays (job);"
                               "CREATE TRIGGER forget_job AFTER DELETE ON jobs"
                               " BEGIN DELETE FROM retired_job_stays WHERE job = old.uid; END;";

#define RETENTION_TABLE(create) create " retention AS SELECT CAST(NULL AS REAL) AS pods_from_s;"

/* Pods may go before the steps do, and take less room. */
static const char format_6[] = RETENTION_TABLE("CREATE TABLE") "DROP VIEW pods;" PODS_VIEW(
    DECISION_KEYS(UNPACK_KEY, "decision") " AS decision");

/* Format 7 adds these tables. */
static const char *const tables_of_7[] = {
    "hand_limits (site TEXT, from_s REAL, to_s REAL NOT NULL, max_import_w REAL NOT NULL,"
    " PRIMARY KEY (site, from_s)) WITHOUT ROWID",
    "demand_months (site TEXT, from_s REAL, to_s REAL NOT NULL, booked_s REAL NOT NULL,"
    " peak_w REAL NOT NULL, peak_s REAL NOT NULL, charged_w REAL NOT NULL,"
    " interval_from_s REAL NOT NULL, interval_wh REAL NOT NULL, money REAL NOT NULL,"
    " PRIMARY KEY (site, from_s)) WITHOUT ROWID",
    "demand_hours (start_s REAL, site TEXT, money REAL NOT NULL, charged_w REAL NOT NULL,"
    " PRIMARY KEY (start_s, site)) WITHOUT ROWID",
    "label_sets (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL, labels TEXT NOT NULL,"
    " seen_s REAL NOT NULL, used_s REAL NOT NULL, UNIQUE (namespace, labels))",
    "share_series (key TEXT NOT NULL, value TEXT NOT NULL, begun_by TEXT NOT NULL,"
    " used_s REAL NOT NULL, energy_wh REAL NOT NULL, carbon_g REAL NOT NULL, UNIQUE (key, value))",
    "label_hours (start_s REAL, site TEXT, label_set INTEGER, core_hours REAL NOT NULL,"
    " energy_wh REAL NOT NULL, import_wh REAL NOT NULL, carbon_g REAL NOT NULL,"
    " reserved_idle_wh REAL NOT NULL, embodied_g REAL NOT NULL,"
    " PRIMARY KEY (start_s, site, label_set)) WITHOUT ROWID",
    "embodied_hours (start_s REAL, site TEXT, embodied_g REAL NOT NULL, node_hours REAL NOT NULL,"
    " guessed_node_hours REAL NOT NULL, PRIMARY KEY (start_s, site)) WITHOUT ROWID",
};

/* And these columns, which are NULL in older rows. Those of one table are adjacent. */
static const struct {
    const char *table, *name, *type;
} columns_of_7[] = {
    {"stays", "work", "INTEGER"},
    {"stays", "label_set", "INTEGER"},
    {"open_usage", "reserved_idle_wh", "REAL"},
    {"open_usage", "reserved_idle_carbon_g", "REAL"},
    {"open_usage", "embodied_g", "REAL"},
    {"closed_usage", "reserved_idle_wh", "REAL"},
    {"closed_usage", "reserved_idle_carbon_g", "REAL"},
    {"closed_usage", "embodied_g", "REAL"},
    {"namespace_hours", "reserved_idle_wh", "REAL"},
    {"namespace_hours", "embodied_g", "REAL"},
    {"site_steps", "setpoint_w", "REAL"},
    {"site_steps", "store0_w", "REAL"},
    {"site_steps", "store1_w", "REAL"},
    {"site_steps", "store2_w", "REAL"},
    {"site_steps", "store3_w", "REAL"},
    {"site_steps", "limit_w", "REAL"},
    {"site_steps", "limit_parts", "TEXT"},
    {"site_steps", "over_limit_s", "REAL"},
    {"site_steps", "over_limit_peak_w", "REAL"},
};

static void run_and_free(database *db, char *sql)
{
    database_script(db, sql);
    free(sql);
}

static void add_format_7(database *db)
{
    for (size_t i = 0; i < COUNT_OF(tables_of_7); i++)
        run_and_free(db, must_format("CREATE TABLE %s", tables_of_7[i]));
    for (size_t i = 0; i < COUNT_OF(columns_of_7); i++)
        run_and_free(db, must_format("ALTER TABLE %s ADD %s %s", columns_of_7[i].table,
                                     columns_of_7[i].name, columns_of_7[i].type));
}

/* A temporary view hides the table of its name. */
static void stand_in_for_format_7(database *db)
{
    for (size_t i = 0; i < COUNT_OF(tables_of_7); i++)
        run_and_free(db, must_format("CREATE TEMP TABLE %s", tables_of_7[i]));
    for (size_t i = 0; i < COUNT_OF(columns_of_7);) {
        const char *table = columns_of_7[i].table;
        char *columns = must_strdup("*");
        for (; i < COUNT_OF(columns_of_7) && strcmp(columns_of_7[i].table, table) == 0; i++) {
            char *more = must_format("%s, NULL AS %s", columns, columns_of_7[i].name);
            free(columns);
            columns = more;
        }
        run_and_free(db, must_format("CREATE TEMP VIEW %s AS SELECT %s FROM main.%s", table,
                                     columns, table));
        free(columns);
    }
}

void ledger_schema_stand_in(database *db)
{
    double version = database_number(db, database_select(db, "PRAGMA user_version"));
    if (version < 4)
        database_script(db, TRANSFER_TABLES("CREATE TEMP TABLE"));
    if (version < 5)
        database_script(db, JOB_TABLES("CREATE TEMP TABLE"));
    if (version < 6)
        database_script(db, RETENTION_TABLE("CREATE TEMP TABLE"));
    if (version < 7)
        stand_in_for_format_7(db);
}

void ledger_schema_upgrade(database *db, int version)
{
    static const char *const scripts[] = {format_1, format_2, format_3,
                                          format_4, format_5, format_6};
    for (int had = (int)database_number(db, database_select(db, "PRAGMA user_version"));
         had < version; had++) {
        if (had < (int)COUNT_OF(scripts))
            database_script(db, scripts[had]);
        else
            add_format_7(db);
        run_and_free(db, must_format("PRAGMA user_version = %d", had + 1));
    }
}
