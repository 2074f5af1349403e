#include "report/export_pods.h"

#include <stdlib.h>

#include <sunward/redis.h>

#include "text/csv_writer.h"
#include "text/names.h"

enum { DECIMALS = 9 };

#define PODS_IN_PERIOD                      \
    STAYS_IN_PERIOD " AND " STAY_IS_METERED \
                    " AND min(coalesce(end_s, ?2), ?2) - max(start_s, ?1) >= 1e-6"
#define KIND "CASE placement WHEN 'sunward' THEN 1 WHEN 'watched' THEN 2 ELSE 0 END"

/* Pods that arrive together keep this order, so those that cannot move take their room first. */
static const char pods_sql[] =
    "SELECT id, namespace, name, node, " KIND " AS kind, start_s, min(coalesce(end_s, ?2), ?2),"
    " arrival_s, hold, cpu, utilization, iif(measured_cpu IS NULL, NULL,"
    " coalesce(open.work_core_s / open.booked_s, closed.work_core_s / closed.booked_s)),"
    " group_name, stated_s, startup_wh, talks_to, memory_gib, gpu, disk_mb_per_s,"
    " network_mb_per_s, input_bytes" PODS_IN_PERIOD " ORDER BY kind > 0, start_s, id";

enum {
    ID,
    NAMESPACE,
    NAME,
    NODE,
    POD_KIND,
    START,
    END,
    ARRIVAL,
    HOLD,
    CPU,
    UTILIZATION,
    MEAN_USE,
    GROUP,
    STATED,
    STARTUP,
    TALKS_TO,
    FIRST_COPIED
};

/* The first is a number, as a row that begins with # would be a comment. */
static const char header[] = "arrival_s,duration_s,name,namespace,node,group,cpu,utilization,"
                             "deadline_s,estimate_s,startup_wh,talks_to,"
                             "memory_gib,gpu,disk_mb_per_s,network_mb_per_s,input_bytes\n";

/* A trace refuses some of what a cluster allows. Takes over the text. */
static void put_printable(csv_writer *csv, char *text)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            *c = '?';
    csv_put_text(csv, text);
    free(text);
}

static void put_names(csv_writer *csv, sqlite3_stmt *row, const char *node)
{
    const char *namespace_name = column_text(row, NAMESPACE);
    put_printable(csv, must_format("%.63s/%.150s#%lld", namespace_name, column_text(row, NAME),
                                   sqlite3_column_int64(row, ID)));
    csv_put_text(csv, is_dns_label(namespace_name) ? namespace_name : "");
    csv_put_text(csv, node);
    put_printable(csv, must_format("%.250s", column_text(row, GROUP)));
}

/* A trace knows no use beyond the request, so a pod that used more asks for that. */
static void put_use(csv_writer *csv, sqlite3_stmt *row)
{
    double cpu = column_number(row, CPU, 0), mean_cpu = column_number(row, MEAN_USE, NAN);
    cpu = fmax(cpu, mean_cpu);
    csv_put_number(csv, cpu, DECIMALS);
    csv_put_number(
        csv, !isnan(mean_cpu) && cpu > 0 ? mean_cpu / cpu : column_number(row, UTILIZATION, 1),
        DECIMALS);
}

static void put_terms(csv_writer *csv, const record *r, sqlite3_stmt *row, bool may_wait)
{
    double deadline_s = NAN, estimate_s = column_number(row, STATED, 0);
    sw_hold_record held;
    if (may_wait && *column_text(row, HOLD) &&
        sw_hold_from_json(column_text(row, HOLD), &held) == SW_OK) {
        if (held.hold.expected_run_s > 0)
            estimate_s = held.hold.expected_run_s;
        deadline_s = fmax(held.hold.latest_start_s + estimate_s - r->from_s, 0);
    }
    csv_put_number(csv, deadline_s <= SW_QUANTITY_MAX ? deadline_s : NAN, TIME_DECIMALS);
    csv_put_number(csv, estimate_s > 0 ? estimate_s : NAN, TIME_DECIMALS);
}

/* One that a trace would refuse is left out, rather than fail the whole report. */
static void put_links(csv_writer *csv, const char *links)
{
    char *text = must_strdup(sw_links_check(links) == SW_OK ? links : "");
    for (char *c = text; *c; c++)
        if (*c < ' ')
            *c = ' ';
    csv_put_text(csv, text);
    free(text);
}

static void put_pod(csv_writer *csv, const pods_export *pods, sqlite3_stmt *row)
{
    const record *r = pods->record;
    double real_start_s = column_number(row, START, 0), start_s = fmax(real_start_s, r->from_s);
    const recorded_node *node = record_node_at(r, column_text(row, NODE), start_s);
    if (!node)
        return;
    bool is_free = (unsigned)pods->free & (unsigned)sqlite3_column_int(row, POD_KIND);
    bool starts_within = real_start_s >= r->from_s;
    double arrival_s = is_free ? fmin(column_number(row, ARRIVAL, start_s), start_s) : start_s;

    csv_put_number(csv, fmax(arrival_s - r->from_s, 0), TIME_DECIMALS);
    csv_put_number(csv, column_number(row, END, 0) - start_s, TIME_DECIMALS);
    put_names(csv, row, is_free ? "" : node->unique_name);
    put_use(csv, row);
    put_terms(csv, r, row, is_free && starts_within);
    csv_put_number(csv, starts_within ? column_number(row, STARTUP, 0) : 0, DECIMALS);
    put_links(csv, column_text(row, TALKS_TO));
    for (int i = FIRST_COPIED; i < sqlite3_column_count(row); i++)
        csv_put_number(csv, column_number(row, i, 0), DECIMALS);
    csv_end_row(csv);
}

void export_pods_write(FILE *to, const void *a_pods_export)
{
    const pods_export *pods = a_pods_export;
    csv_writer csv = {.file = to};
    fputs(header, to);
    for (sqlite3_stmt *row = record_query(pods->record, pods_sql);
         database_next(pods->record->ledger, row);)
        put_pod(&csv, pods, row);
}

size_t export_pods_count(const record *r, free_pods kind)
{
    return (size_t)database_number(
        r->ledger, database_query(r->ledger, "SELECT count(*)" PODS_IN_PERIOD " AND " KIND " = ?3",
                                  NUMBER(r->from_s), NUMBER(r->to_s), NUMBER(kind)));
}
