#include "ledger/stay_book.h"

#include <stdlib.h>
#include <string.h>

#include "ledger/run_history.h"

/* A pod whose use changes more often than this before a step is booked keeps only the latest. */
enum { USES_MAX = 256 };

#define SELECT_STAYS                                                                    \
    "SELECT id, uid, node, namespace, start_s, end_s, end_estimated, site, energy_wh,"  \
    " import_wh, carbon_g, money, startup_wh, id IN (SELECT pod FROM holds), booked_s," \
    " work_core_s, cpu, utilization, memory_gib, gpu, disk_mb_per_s, network_mb_per_s," \
    " measured_cpu FROM "

static open_stay *add(stay_book *book, int64_t id, const char *uid, const char *namespace_name,
                      const char *node)
{
    open_stay *stay = must_calloc(1, sizeof *stay);
    stay->id = id;
    stay->uid = must_strdup(uid);
    stay->namespace_name = must_strdup(namespace_name);
    stay->node = must_strdup(node);
    stay->use_capacity = 1;
    stay->uses = must_calloc(stay->use_capacity, sizeof *stay->uses);
    HASH_ADD_KEYPTR(hh, book->stays, stay->uid, strlen(uid), stay);
    return stay;
}

static bool same_activity(const sw_activity *a, const sw_activity *b)
{
    return a->cpu == b->cpu && a->measured_cpu == b->measured_cpu &&
           a->memory_gib == b->memory_gib && a->gpu == b->gpu &&
           a->disk_mb_per_s == b->disk_mb_per_s && a->network_mb_per_s == b->network_mb_per_s;
}

static void set_use(open_stay *stay, const sw_stay_record *record, double from_s)
{
    sw_pod pod = sw_stay_pod(record);
    pod_use use = {stay->use_count ? from_s : -INFINITY, sw_pod_activity(&pod)};
    stay->cpu = pod.cpu;
    pod_use *last = stay->use_count ? &stay->uses[stay->use_count - 1] : NULL;
    if (last && (same_activity(&last->activity, &use.activity) || use.from_s <= last->from_s ||
                 stay->use_count == USES_MAX)) {
        last->activity = use.activity;
        return;
    }
    stay->uses = must_grow(stay->uses, &stay->use_capacity, stay->use_count + 1, sizeof use);
    stay->uses[stay->use_count++] = use;
}

static void forget_booked_uses(open_stay *stay, double booked_until_s)
{
    size_t past = 0;
    while (past + 1 < stay->use_count && stay->uses[past + 1].from_s <= booked_until_s)
        past++;
    stay->use_count -= past;
    memmove(stay->uses, stay->uses + past, stay->use_count * sizeof *stay->uses);
}

static open_stay *add_from_row(stay_book *book, sqlite3_stmt *row)
{
    open_stay *stay = add(book, sqlite3_column_int64(row, 0), column_text(row, 1),
                          column_text(row, 3), column_text(row, 2));
    stay->start_s = column_number(row, 4, 0);
    stay->end_s = column_number(row, 5, INFINITY);
    stay->end_estimated = column_number(row, 6, 0) != 0;
    stay->site = *column_text(row, 7) ? must_strdup(column_text(row, 7)) : NULL;
    stay->usage = (sw_usage){column_number(row, 8, 0), column_number(row, 9, 0),
                             column_number(row, 10, 0), column_number(row, 11, 0)};
    stay->startup_wh = column_number(row, 12, 0);
    stay->held = column_number(row, 13, 0) != 0;
    stay->booked_s = column_number(row, 14, 0);
    stay->work_core_s = column_number(row, 15, 0);
    set_use(stay,
            &(sw_stay_record){.cpu = column_number(row, 16, 0),
                              .utilization = column_number(row, 17, 1),
                              .memory_gib = column_number(row, 18, 0),
                              .gpu = column_number(row, 19, 0),
                              .disk_mb_per_s = column_number(row, 20, 0),
                              .network_mb_per_s = column_number(row, 21, 0),
                              .measured = !isnan(column_number(row, 22, NAN)),
                              .measured_cpu = column_number(row, 22, 0)},
            -INFINITY);
    return stay;
}

static void free_stay(open_stay *stay)
{
    free(stay->uid);
    free(stay->namespace_name);
    free(stay->node);
    free(stay->site);
    free(stay->uses);
    free(stay);
}

void stay_book_open(stay_book *book, database *ledger, const sw_clock *clock)
{
    *book = (stay_book){.ledger = ledger,
                        .clock = *clock,
                        .guessed_until_s = -INFINITY,
                        .new_from_s = INFINITY,
                        .now_s = -INFINITY};
    sqlite3_stmt *row = database_select(ledger, SELECT_STAYS "open_usage JOIN stays ON id = stay");
    while (database_next(ledger, row))
        add_from_row(book, row);
}

void stay_book_close(stay_book *book)
{
    open_stay *stay = book->stays;
    HASH_CLEAR(hh, book->stays);
    for (open_stay *next; stay; stay = next) {
        next = stay->hh.next;
        free_stay(stay);
    }
}

#define write_usage(book, table, stay)                                                    \
    database_run((book)->ledger, "INSERT INTO " table " VALUES (?, ?, ?, ?, ?, ?, ?, ?)", \
                 NUMBER((stay)->id), TEXT((stay)->site), NUMBER((stay)->usage.energy_wh), \
                 NUMBER((stay)->usage.import_wh), NUMBER((stay)->usage.carbon_g),         \
                 NUMBER((stay)->usage.money), NUMBER((stay)->booked_s),                   \
                 NUMBER((stay)->work_core_s))

static void set_end(stay_book *book, open_stay *stay, double end_s, bool estimated)
{
    stay->end_s = fmax(end_s, stay->start_s);
    stay->end_estimated = estimated;
    if (estimated)
        book->guessed_until_s = fmax(book->guessed_until_s, stay->end_s);
    database_run(book->ledger, "UPDATE stays SET end_s = ?, end_estimated = ? WHERE id = ?",
                 NUMBER(stay->end_s), NUMBER(estimated), NUMBER(stay->id));
}

static open_stay *insert(stay_book *book, const sw_stay_record *record)
{
    double start_s = sw_clock_simulated_s(&book->clock, record->start_wall_s);
    /* A start before the ledger's own is none of its business. */
    double startup_wh = start_s < book->clock.simulated_s ? 0 : record->startup_wh;
    /* A pod that ran before anyone watched would have stayed where it was. */
    bool watched = book->shadow && start_s >= book->clock.simulated_s;
    database_run(book->ledger,
                 "INSERT INTO stays (uid, namespace, name, node, cpu, utilization, start_s,"
                 " startup_wh, placement) VALUES (?, ?, ?, ?, 0, 0, ?, ?, ?)",
                 TEXT(record->uid), TEXT(record->namespace_name), TEXT(record->name),
                 TEXT(record->node), NUMBER(start_s), NUMBER(startup_wh),
                 TEXT(watched ? "watched" : "fixed"));
    open_stay *stay = add(book, sqlite3_last_insert_rowid(book->ledger->handle), record->uid,
                          record->namespace_name, record->node);
    book->new_from_s = fmin(book->new_from_s, start_s);
    stay->start_s = start_s;
    stay->end_s = INFINITY;
    stay->startup_wh = startup_wh;
    write_usage(book, "open_usage", stay);
    return stay;
}

/* Then it is from before the run, or is counted in the totals and otherwise forgotten. */
static bool ended_before_the_detail(stay_book *book, const sw_stay_record *record)
{
    sqlite3_stmt *row = database_select(book->ledger, "SELECT detail_from_s FROM run");
    return sw_clock_simulated_s(&book->clock, record->end_wall_s) <
           database_number(book->ledger, row);
}

/* The stay with this UID, or NULL if there is nothing more to learn about it. */
static open_stay *insert_or_reopen(stay_book *book, const sw_stay_record *record)
{
    database *ledger = book->ledger;
    sqlite3_stmt *row =
        database_query(ledger, SELECT_STAYS "stays JOIN closed_usage ON id = stay WHERE uid = ?",
                       TEXT(record->uid));
    if (!database_next(ledger, row))
        return ended_before_the_detail(book, record) ? NULL : insert(book, record);

    bool guessed_wrong = column_number(row, 6, 0) != 0 && !record->end_estimated;
    open_stay *stay = guessed_wrong ? add_from_row(book, row) : NULL;
    sqlite3_reset(row);
    if (stay) {
        database_run(ledger, "DELETE FROM closed_usage WHERE stay = ?", NUMBER(stay->id));
        write_usage(book, "open_usage", stay);
    }
    return stay;
}

static void take_hold(stay_book *book, open_stay *stay, const char *json)
{
    sw_hold_record record;
    if (stay->held || sw_hold_from_json(json, &record) != SW_OK)
        return;
    const char *site = record.hold.at_once.site;
    database_run(
        book->ledger, "INSERT INTO holds (pod, arrival_s, at_once_site, hold) VALUES (?, ?, ?, ?)",
        NUMBER(stay->id), NUMBER(sw_clock_simulated_s(&book->clock, record.arrival_wall_s)),
        TEXT(*site ? site : NULL), TEXT(json));
    stay->held = true;
}

/* Word of the success may come after the stay is closed. */
static void learn_run(stay_book *book, const sw_stay_record *record)
{
    if (!record->succeeded || !record->group || !*record->group || isinf(record->end_wall_s) ||
        record->end_estimated)
        return;
    database_run(book->ledger, "UPDATE stays SET learned = 1 WHERE uid = ? AND NOT learned",
                 TEXT(record->uid));
    if (sqlite3_changes(book->ledger->handle) == 0)
        return;
    double end_s = sw_clock_simulated_s(&book->clock, record->end_wall_s);
    double run_s = end_s - sw_clock_simulated_s(&book->clock, record->start_wall_s);
    run_history_add(book->ledger, record->group,
                    &(sw_run){end_s, run_s, record->duration_s, record->input_bytes});
}

static void describe(stay_book *book, const open_stay *stay, const sw_stay_record *record)
{
    const char *placement = record->pinned || record->daemon         ? "fixed"
                            : record->decision_json && !book->shadow ? "sunward"
                                                                     : NULL;
    database_run(book->ledger,
                 "UPDATE stays SET cpu = ?, utilization = ?, memory_gib = ?, gpu = ?,"
                 " disk_mb_per_s = ?, network_mb_per_s = ?, measured_cpu = ?, group_name = ?,"
                 " stated_s = ?, input_bytes = ?, talks_to = ?,"
                 " decision = coalesce(decision, ?),"
                 " placement = coalesce(?, placement) WHERE id = ?",
                 NUMBER(record->cpu), NUMBER(record->utilization), NUMBER(record->memory_gib),
                 NUMBER(record->gpu), NUMBER(record->disk_mb_per_s),
                 NUMBER(record->network_mb_per_s),
                 NUMBER(record->measured ? record->measured_cpu : NAN), TEXT(record->group),
                 NUMBER(record->duration_s), NUMBER(record->input_bytes), TEXT(record->talks_to),
                 TEXT(record->decision_json), TEXT(placement), NUMBER(stay->id));
}

static void take_stay(stay_book *book, const sw_stay_record *record)
{
    double end_s = sw_clock_simulated_s(&book->clock, record->end_wall_s);
    open_stay *stay;
    HASH_FIND_STR(book->stays, record->uid, stay);
    if (!stay && !(stay = insert_or_reopen(book, record)))
        return;
    stay->listed = true;
    describe(book, stay, record);
    set_use(stay, record, book->now_s);
    if (stay->end_estimated ? !record->end_estimated : isinf(stay->end_s) && isfinite(end_s))
        set_end(book, stay, end_s, record->end_estimated);
    take_hold(book, stay, record->hold_json);
}

void stay_book_take(stay_book *book, const sw_stay_record *record)
{
    take_stay(book, record);
    learn_run(book, record);
}

void stay_book_begin_list(stay_book *book)
{
    for (open_stay *stay = book->stays; stay; stay = stay->hh.next)
        stay->listed = false;
}

void stay_book_end_list(stay_book *book, double now_s)
{
    for (open_stay *stay = book->stays; stay; stay = stay->hh.next)
        if (!stay->listed && isinf(stay->end_s))
            set_end(book, stay, now_s, true);
}

void stay_book_save(stay_book *book, double booked_until_s)
{
    database_script(book->ledger, "DELETE FROM open_usage");
    for (open_stay *stay = book->stays, *next; stay; stay = next) {
        next = stay->hh.next;
        if (stay->end_s > booked_until_s) {
            write_usage(book, "open_usage", stay);
            forget_booked_uses(stay, booked_until_s);
        } else {
            write_usage(book, "closed_usage", stay);
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): misreads uthash. */
            HASH_DEL(book->stays, stay);
            free_stay(stay);
        }
    }
}

size_t stay_book_running(const stay_book *book, double now_s)
{
    size_t count = 0;
    for (const open_stay *stay = book->stays; stay; stay = stay->hh.next)
        count += stay->start_s <= now_s && now_s < stay->end_s;
    return count;
}
