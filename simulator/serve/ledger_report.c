#include "serve/ledger_report.h"

#include <string.h>

#include "ledger/ledger_file.h"
#include "text/number_text.h"
#include "text/text_table.h"
#include "text/timestamp.h"

/* A column's name is its key in the JSON. */
#define USAGE_SUMS                                                  \
    "total(energy_wh) AS energy_wh, total(import_wh) AS import_wh," \
    " total(carbon_g) AS carbon_g, total(money) AS money"
#define SAVING_SUMS                                                             \
    "total(pods_held) AS pods_held, total(saved_import_wh) AS saved_import_wh," \
    " total(saved_carbon_g) AS saved_carbon_g, total(saved_money) AS saved_money"
#define PART(name)                                                                       \
    ", " name ".energy_wh AS " name "_wh, " name ".carbon_g AS " name "_carbon_g, " name \
    ".money AS " name "_money"
#define JOIN_PART(name) \
    " JOIN site_usage AS " name " ON " name ".site = sites.name AND " name ".part = '" name "'"

static const char totals_sql[] =
    "SELECT total(energy_wh) AS load_wh, total(generation_wh) AS generation_wh,"
    " total(import_wh) AS import_wh, total(export_wh) AS export_wh, total(carbon_g) AS carbon_g,"
    " total(money - export_money) AS money, total(export_money) AS export_money,"
    " total(unmet_wh) AS unmet_wh, (SELECT count(*) FROM gaps) AS gaps,"
    " (SELECT total(to_s - from_s) FROM gaps) AS gap_s"
    " FROM sites JOIN site_usage ON site = name AND part = 'meter'";

static const char pod_totals_sql[] = "SELECT total(pods) AS pods, " SAVING_SUMS " FROM pod_totals";

static const char parts_sql[] = "SELECT part, " USAGE_SUMS " FROM site_usage GROUP BY part"
                                " ORDER BY instr('pods idle other meter', part)";

/* clang-format off */
static const char sites_sql[] =
    "SELECT name, meter.energy_wh AS load_wh, generation_wh, meter.import_wh AS import_wh,"
    " export_wh, meter.carbon_g AS carbon_g, meter.money - export_money AS money, export_money,"
    " unmet_wh, stored_wh, coalesce(pod_count, 0) AS pods" PART("pods") PART("idle") PART("other")
    " FROM sites" JOIN_PART("meter") JOIN_PART("pods") JOIN_PART("idle") JOIN_PART("other")
    " LEFT JOIN (SELECT site AS pod_site, total(pods) AS pod_count FROM pod_totals"
    " GROUP BY site) ON pod_site = name ORDER BY name";
/* clang-format on */

static const char namespaces_sql[] =
    "SELECT namespace, total(pods) AS pods, " USAGE_SUMS ", " SAVING_SUMS " FROM pod_totals"
    " GROUP BY namespace ORDER BY namespace";

#define POD_COLUMNS                                                                      \
    "uid, namespace, name, node, site, cpu, utilization, start_s, end_s, end_estimated," \
    " energy_wh, import_wh, carbon_g, money, arrival_s, at_once_site, saved_import_wh,"  \
    " saved_carbon_g, saved_money"

static const char pods_sql[] =
    "SELECT " POD_COLUMNS " FROM pods WHERE start_s < (SELECT booked_until_s FROM run)"
    " ORDER BY namespace, name, start_s";

static const json_column site_columns[] = {
    {"Site", "name", 0, 0},
    {"Pods", "pods", 1, 0},
    {"Load kWh", "load_wh", 1e3, 2},
    {"Pods kWh", "pods_wh", 1e3, 2},
    {"Idle kWh", "idle_wh", 1e3, 2},
    {"Other kWh", "other_wh", 1e3, 2},
    {"Import kWh", "import_wh", 1e3, 2},
    {"Export kWh", "export_wh", 1e3, 2},
    {"CO2 kg", "carbon_g", 1e3, 2},
    {"Money", "money", 1, 2},
};
static const json_column namespace_columns[] = {
    {"Namespace", "namespace", 0, 0},    {"Pods", "pods", 1, 0},
    {"Energy kWh", "energy_wh", 1e3, 3}, {"Import kWh", "import_wh", 1e3, 3},
    {"CO2 kg", "carbon_g", 1e3, 3},      {"Money", "money", 1, 2},
    {"Held", "pods_held", 1, 0},         {"Saved CO2 kg", "saved_carbon_g", 1e3, 3},
};
static const json_column pod_columns[] = {
    {"Namespace", "namespace", 0, 0},
    {"Pod", "name", 0, 0},
    {"Node", "node", 0, 0},
    {"Site", "site", 0, 0},
    {"Energy Wh", "energy_wh", 1, 1},
    {"Import Wh", "import_wh", 1, 1},
    {"CO2 g", "carbon_g", 1, 1},
    {"Money", "money", 1, 4},
    {"Saved CO2 g", "saved_carbon_g", 1, 1},
};
static const json_column part_columns[] = {
    {"Part", "part", 0, 0},
    {"Energy kWh", "energy_wh", 1e3, 2},
    {"Import kWh", "import_wh", 1e3, 2},
    {"CO2 kg", "carbon_g", 1e3, 2},
    {"Money", "money", 1, 2},
};

struct ledger_grouping {
    const char *name, *key, *sql;
    const json_column *columns;
    size_t column_count;
};

const ledger_grouping *ledger_grouping_named(const char *name)
{
    static const ledger_grouping groupings[] = {
        {"site", "sites", sites_sql, site_columns, COUNT_OF(site_columns)},
        {"namespace", "namespaces", namespaces_sql, namespace_columns, COUNT_OF(namespace_columns)},
        {"pod", "pods", pods_sql, pod_columns, COUNT_OF(pod_columns)},
    };
    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        if (strcmp(groupings[i].name, name) == 0)
            return &groupings[i];
    return NULL;
}

cJSON *ledger_find_pods(database *db, const char *namespace_name, const char *name)
{
    cJSON *pods = must_have(cJSON_CreateArray());
    json_put_rows(db, pods,
                  database_query(db,
                                 "SELECT " POD_COLUMNS ", decision, hold FROM pods WHERE name = ?2"
                                 " AND (?1 IS NULL OR namespace = ?1) ORDER BY start_s DESC",
                                 TEXT(namespace_name), TEXT(name)));
    return pods;
}

static cJSON *report_of(database *db, const ledger_grouping *by)
{
    cJSON *report = must_have(cJSON_CreateObject());
    json_put_number(report, "version", 1);
    json_put_record(
        db, report,
        database_select(db, "SELECT scenario, start_s, detail_from_s, booked_until_s FROM run"));
    cJSON *totals = json_put_object(report, "totals");
    json_put_record(db, totals, database_select(db, totals_sql));
    json_put_record(db, totals, database_select(db, pod_totals_sql));
    json_put_rows(db, json_put_array(report, "parts"), database_select(db, parts_sql));
    json_put_record(
        db, json_put_object(report, "transfers"),
        database_select(db, "SELECT total(gb) / 2 AS gb, " USAGE_SUMS " FROM transfers"));
    json_put_rows(db, json_put_array(report, "gaps"),
                  database_select(db, "SELECT from_s, to_s, reason FROM gaps ORDER BY from_s"));
    if (by)
        json_put_rows(db, json_put_array(report, by->key), database_select(db, by->sql));
    return report;
}

static timestamp time_at(const cJSON *object, const char *key)
{
    return timestamp_format(round(json_number_at(object, key)));
}

static void print_text(const cJSON *report, const ledger_grouping *by, FILE *to)
{
    const cJSON *totals = json_at(report, "totals");
    print_plain(to, json_text_at(report, "scenario"));
    fprintf(to, ": booked from %s to %s\n\n", time_at(report, "start_s").text,
            time_at(report, "booked_until_s").text);
    if (by) {
        json_print_table(json_at(report, by->key), by->columns, by->column_count, to);
        fputc('\n', to);
    }
    json_print_table(json_at(report, "parts"), part_columns, COUNT_OF(part_columns), to);
    const cJSON *transfers = json_at(report, "transfers");
    if (json_number_at(transfers, "gb") > 0)
        fprintf(to, "\nOf the other load, %s GB between sites took %s kWh and %s kg CO2.\n",
                number_grouped(json_number_at(transfers, "gb"), 1).text,
                number_grouped(json_number_at(transfers, "energy_wh") / 1e3, 2).text,
                number_grouped(json_number_at(transfers, "carbon_g") / 1e3, 2).text);
    if (json_number_at(totals, "pods_held") > 0)
        fprintf(
            to,
            "\nPods held: %s. Against starting at once, that saved %s kg CO2 and %s in money.\n",
            number_grouped(json_number_at(totals, "pods_held"), 0).text,
            number_grouped(json_number_at(totals, "saved_carbon_g") / 1e3, 3).text,
            number_grouped(json_number_at(totals, "saved_money"), 2).text);
    if (json_number_at(totals, "unmet_wh") > 0)
        fprintf(to, "\nUnmet load: %s kWh, which neither the grid nor the sites could give.\n",
                number_grouped(json_number_at(totals, "unmet_wh") / 1e3, 2).text);
    fprintf(to, "\nGenerated %s kWh and exported %s kWh. Pods: %s. Gaps: %.0f.\n",
            number_grouped(json_number_at(totals, "generation_wh") / 1e3, 2).text,
            number_grouped(json_number_at(totals, "export_wh") / 1e3, 2).text,
            number_grouped(json_number_at(totals, "pods"), 0).text, json_number_at(totals, "gaps"));
    for (const cJSON *gap = json_at(report, "gaps")->child; gap; gap = gap->next) {
        fprintf(to, "  %s to %s: ", time_at(gap, "from_s").text, time_at(gap, "to_s").text);
        print_plain(to, json_text_at(gap, "reason"));
        fputc('\n', to);
    }
}

bool ledger_print(database *db, const ledger_grouping *by, bool as_json, FILE *to, failure *why)
{
    cJSON *report = report_of(db, by);
    bool ok = database_ok(db, why);
    if (ok && as_json)
        json_print(report, to);
    else if (ok)
        print_text(report, by, to);
    cJSON_Delete(report);
    return ok;
}
