/* What a column's name, or the shape of a cell, says about times. */
#ifndef SIMULATOR_SERIES_TIME_LABEL_H
#define SIMULATOR_SERIES_TIME_LABEL_H

#include <stddef.h>

#include "text/timestamp.h"

/* How surely this is the name of the time column. Lower is better, and SIZE_MAX is not at all. */
size_t label_rank(const char *name);

/* Each finds its words in any spelling: "Hour Ending", "HourEnding" or "HOUR_ENDING". */
bool label_says_start(const char *label);
bool label_says_end(const char *label);
bool label_says_date(const char *label);
bool label_says_hour(const char *label);
bool label_says_utc(const char *label); /* With or without an offset. */
bool label_says_local(const char *label);

/* Reads "UTC" as 0 and "GMT+1" as 3600. False if it says neither, or not clearly. */
bool label_utc_offset(const char *label, double *offset_s);
const char *label_zone_name(const char *label); /* Of "CET/CEST" and its like, or NULL. */
date_order label_date_order(const char *label); /* Of "MM/DD/YYYY" and its like. */

enum { TIME_TEXT_SIZE = 128 };

typedef struct {
    const char *start, *end; /* The second is NULL unless the text is an interval. */
    char room[TIME_TEXT_SIZE];
} interval_text;

/* Cuts "01.06.2024 00:00 - 01.06.2024 01:00" in two. *out borrows the text. */
void interval_split(const char *text, interval_text *out);
/* A date or an interval, and no plain number. */
bool cell_is_time(const char *cell);

#endif
