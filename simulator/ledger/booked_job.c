#include "ledger/booked_job.h"

#include <stdlib.h>
#include <string.h>

/* In wall time, pods that start together do so within the first. Simulated, no plan has a stretch
 * as short as the second. */
#define BLUR_WALL_S 5
#define BLUR_MAX_S 300

typedef struct {
    booked_job *job;
    const char **names; /* A job runs at one site, or at few. */
    size_t count, capacity;
} site_names;

static const char *site_named(site_names *all, const char *name)
{
    for (size_t i = 0; i < all->count; i++)
        if (strcmp(all->names[i], name) == 0)
            return all->names[i];
    all->names =
        (const char **)must_grow((void *)all->names, &all->capacity, all->count + 1, sizeof name);
    return all->names[all->count++] = arena_strdup(all->job->memory, name);
}

static double pue_of(const scenario *s, const char *name)
{
    const scenario_site *site = s ? scenario_site_named(s, name) : NULL;
    return site ? site->microgrid.pue : 0;
}

static sw_usage saving_from(sqlite3_stmt *row, int first)
{
    return (sw_usage){.import_wh = column_number(row, first, 0),
                      .carbon_g = column_number(row, first + 1, 0),
                      .money = column_number(row, first + 2, 0)};
}

/* True if Sunward placed any of them. */
static bool read_stays(database *ledger, double until_s, const scenario *s, site_names *sites)
{
    booked_job *job = sites->job;
    bool placed = false;
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT site, start_s, end_s, energy_wh, import_wh, carbon_g, money, startup_wh, placed,"
        " held_import_wh, held_carbon_g, held_money, is_open"
        " FROM " STAYS_OF_JOB("?1") " ORDER BY start_s",
        TEXT(job->record.plan.hold.uid));
    while (database_next(ledger, row)) {
        job->runs_on |= column_number(row, 12, 0) != 0;
        if (!*column_text(row, 0))
            continue;
        const char *site = site_named(sites, column_text(row, 0));
        double startup_wh = column_number(row, 7, 0);
        job_stay stay = {site, column_number(row, 1, 0),
                         fmin(column_number(row, 2, INFINITY), until_s), saving_from(row, 4),
                         startup_wh > 0 ? startup_wh * pue_of(s, site) : 0};
        stay.usage.energy_wh = column_number(row, 3, 0);
        job_history_add(&job->history, stay);
        job->site = *job->site ? job->site : site;
        placed |= column_number(row, 8, 0) != 0;
        const sw_usage held = saving_from(row, 9);
        sw_usage_add(&job->holds_saving, &held);
    }
    return placed;
}

bool booked_job_read(database *ledger, const char *uid, double until_s, const scenario *s,
                     booked_job *out)
{
    *out = (booked_job){.site = "", .memory = arena_new()};
    sqlite3_stmt *row = database_query(
        ledger,
        "SELECT record, arrival_s, end_s, shifted, at_once_site, saved_import_wh, saved_carbon_g,"
        " saved_money, (SELECT speed FROM run), (SELECT booked_until_s FROM run) FROM jobs"
        " WHERE uid = ?",
        TEXT(uid));
    if (!database_next(ledger, row) ||
        sw_job_from_json(column_text(row, 0), &out->record) != SW_OK) {
        sqlite3_reset(row);
        return false;
    }
    const sw_job_record *record = &out->record;
    site_names sites = {out};
    out->history =
        (job_history){column_number(row, 1, 0), record->pods, record->freedom, record->progress};
    out->end_s = column_number(row, 2, INFINITY);
    out->shifted = column_number(row, 3, 0) != 0;
    const char *planned_site = site_named(&sites, column_text(row, 4));
    out->saving_known = !isnan(column_number(row, 6, NAN));
    out->saving = saving_from(row, 5);
    out->blur_s = fmin(BLUR_WALL_S * column_number(row, 8, 1), BLUR_MAX_S);
    until_s = isinf(until_s) ? column_number(row, 9, 0) : until_s;
    sqlite3_reset(row);

    bool placed = read_stays(ledger, until_s, s, &sites);
    out->at_once_site = placed && *planned_site ? planned_site : out->site;
    free((void *)sites.names);
    return true;
}

void booked_job_release(booked_job *job)
{
    free(job->history.stays);
    arena_free(job->memory);
}

cJSON *booked_jobs_named(database *ledger, const char *namespace_name, const char *name)
{
    cJSON *jobs = must_have(cJSON_CreateArray());
    json_put_rows(ledger, jobs,
                  database_query(ledger,
                                 "SELECT uid, namespace, max(arrival_s) AS arrival_s FROM jobs"
                                 " WHERE name = ?2 AND (?1 IS NULL OR namespace = ?1)"
                                 " GROUP BY namespace LIMIT 2",
                                 TEXT(namespace_name), TEXT(name)));
    return jobs;
}

char *booked_job_of_pod(database *ledger, const char *pod_uid)
{
    sqlite3_stmt *row = database_query(
        ledger, "SELECT job FROM stays JOIN job_stays ON stay = id WHERE uid = ?", TEXT(pod_uid));
    char *uid = database_next(ledger, row) ? must_strdup(column_text(row, 0)) : NULL;
    sqlite3_reset(row);
    return uid;
}

#define USED(column) ", (SELECT total(" column ") FROM " STAYS_OF_JOB("jobs.uid") ") AS " column

sqlite3_stmt *booked_jobs_rows(database *ledger)
{
    /* clang-format off */
    return database_select(ledger,
        "SELECT uid, namespace, name, kind, state, pods, arrival_s, end_s, shifted, resumes"
        USED("energy_wh") USED("import_wh") USED("carbon_g") USED("money")
        ", saved_import_wh, saved_carbon_g, saved_money FROM jobs"
        " ORDER BY namespace, name, arrival_s");
    /* clang-format on */
}
