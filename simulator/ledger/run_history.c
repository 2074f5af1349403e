#include "ledger/run_history.h"

/* Finding the groups to forget takes a scan, so it is done once in this many runs. */
enum { RUNS_PER_SWEEP = 1024 };

static void forget_old_groups(database *ledger, double now_s)
{
    database_run(ledger, "DELETE FROM groups WHERE end_s < ?", NUMBER(now_s - SW_RUNS_AGE_MAX_S));
    double count = database_number(ledger, database_select(ledger, "SELECT count(*) FROM groups"));
    if (count <= HISTORY_GROUPS_MAX)
        return;
    database_run(ledger,
                 "DELETE FROM groups WHERE newest_run IN (SELECT newest_run FROM groups"
                 " ORDER BY row_number() OVER (PARTITION BY substr(name, 1, instr(name, '/'))"
                 " ORDER BY newest_run DESC) DESC, newest_run LIMIT ?)",
                 NUMBER(count - HISTORY_GROUPS_MAX));
}

void run_history_add(database *ledger, const char *group, const sw_run *run)
{
    if (run->duration_s < SW_RUN_MIN_S)
        return;
    database_run(ledger, "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?)", TEXT(group),
                 NUMBER(run->end_s), NUMBER(run->duration_s), NUMBER(run->stated_s),
                 NUMBER(run->input_bytes));
    int64_t id = sqlite3_last_insert_rowid(ledger->handle);
    database_run(ledger,
                 "INSERT INTO groups VALUES (?1, ?2, ?3, 0)"
                 " ON CONFLICT (name) DO UPDATE SET newest_run = ?2, end_s = ?3",
                 TEXT(group), NUMBER(id), NUMBER(run->end_s));
    database_run(ledger,
                 "DELETE FROM runs WHERE group_name = ?1 AND id <="
                 " (SELECT id FROM runs WHERE group_name = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
                 TEXT(group), NUMBER(SW_RUNS_MAX));
    if (id % RUNS_PER_SWEEP == 0)
        forget_old_groups(ledger, run->end_s);
}

static size_t read_runs(database *ledger, const char *group, sw_run runs[SW_RUNS_MAX])
{
    sqlite3_stmt *row = database_query(ledger,
                                       "SELECT end_s, duration_s, stated_s, input_bytes FROM runs"
                                       " WHERE group_name = ? ORDER BY id LIMIT ?",
                                       TEXT(group), NUMBER(SW_RUNS_MAX));
    size_t count = 0;
    while (database_next(ledger, row))
        runs[count++] = (sw_run){column_number(row, 0, 0), column_number(row, 1, 0),
                                 column_number(row, 2, 0), column_number(row, 3, 0)};
    return count;
}

static void withdraw_forgotten(database *ledger, sw_redis *redis, bool intact)
{
    sqlite3_stmt *row = database_query(ledger, "SELECT published_run FROM forgotten_groups WHERE ?",
                                       NUMBER(intact));
    while (database_next(ledger, row)) {
        uint64_t sequence = (uint64_t)column_number(row, 0, 0);
        sw_redis_remove_runs(redis, sequence, sequence);
    }
    database_script(ledger, "DELETE FROM forgotten_groups");
}

void run_history_publish(database *ledger, sw_redis *redis, bool intact, uint64_t *sequence)
{
    uint64_t after = *sequence = intact ? *sequence : 0;
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT name, newest_run, published_run FROM groups WHERE newest_run > ? ORDER BY 2",
        NUMBER(after));
    while (database_next(ledger, row)) {
        sw_run runs[SW_RUNS_MAX];
        size_t count = read_runs(ledger, column_text(row, 0), runs);
        uint64_t replaced = (uint64_t)column_number(row, 2, 0);
        if (intact && replaced)
            sw_redis_remove_runs(redis, replaced, replaced);
        *sequence = (uint64_t)column_number(row, 1, 0);
        sw_redis_put_runs(redis, *sequence, column_text(row, 0), runs, count);
    }
    if (*sequence == after)
        return;
    database_run(ledger, "UPDATE groups SET published_run = newest_run WHERE newest_run > ?",
                 NUMBER(after));
    withdraw_forgotten(ledger, redis, intact);
}
