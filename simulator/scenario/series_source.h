/* An entry under the scenario's `series` key, while the scenario is being loaded. */
#ifndef SIMULATOR_SCENARIO_SERIES_SOURCE_H
#define SIMULATOR_SCENARIO_SERIES_SOURCE_H

#include "scenario/loader.h"
#include "scenario/synthetic.h"
#include "series/series_file.h"

typedef struct series_source {
    const char *name;
    series shape; /* All but the values, which depend on the site. For a file, only its limit. */
    double scale;
    carbon_basis basis;
    const setting *by_site; /* Its `level` or `peak`: a number, or a mapping from sites. */
    bool used;

    const setting *path;
    const char *column; /* This and the path may hold {site} and {zone}. */
    time_options times;
    double from_s, max_gap_s;
    bool is_counter, states_counter; /* The second also holds for `counter: false`. */
    bool states_scale;               /* Or a peak. Its column's unit is then not converted. */

    const synthetic_model *model;

    const feed *feed;
    const setting *fallback;
    bool binding; /* Its fallback is being bound. */
} series_source;

/* Whether a series may have this value, and if not, words that follow "but KEY". */
bool use_allows(series_use use, double amount);
const char *use_fault(series_use use, double amount);

/* Bills give prices per kWh, and many tables give carbon in kg. Takes the largest value. */
void note_small_values(loader *l, const series_source *source, double most, series_use use);
/* Reads the site's entry of `by_site` by the rule. Changes nothing if there is no `by_site`. */
bool read_by_site(loader *l, const series_source *source, const site_identity *site, key_rule rule,
                  failure *why);

bool read_file_source(loader *l, const setting *map, const char *what, series_source *source,
                      failure *why);
/* Sets *basis where the column's name tells it. */
bool bind_column(loader *l, const series_source *source, const site_identity *site, series_use use,
                 series *out, carbon_basis *basis, failure *why);

/* There is no gap between them, or maxGap bridges it. */
bool row_holds_to_next(const series_source *source, const series_file *file, size_t row);

/* For a CSV from Electricity Maps, whose columns are quantities and not sites. */
bool is_carbon_download(const series_file *file);
bool download_column(const series_source *source, const series_file *file, series_use use,
                     size_t *column, failure *why);
/* What a column's name tells. */
carbon_basis download_basis(const char *column_name);

/* As feed_read, but also takes `feed: auto`. */
bool read_feed(loader *l, const setting *map, const char *what, feed *out, failure *why);
/* The source's feed, with the service and the zone that suit the site. */
bool feed_for_site(loader *l, const series_source *source, const site_identity *site,
                   series_use use, feed *out, failure *why);
bool bind_feed(loader *l, series_source *source, const site_identity *site, series_use use,
               series *out, carbon_basis *basis, failure *why);
/* Turns a file's column into live values, so that a site goes stale where the file has none. */
void make_live(loader *l, const series_source *source, const series_file *file, series *column);

#endif
