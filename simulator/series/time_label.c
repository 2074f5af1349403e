#include "series/time_label.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "text/names.h"
#include "text/number.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Between two words, as also in "HourEnding" and "UTCTime". */
static bool is_boundary(const char *text, const char *at)
{
    if (at == text || !isalpha((unsigned char)at[-1]) || !isalpha((unsigned char)at[0]))
        return true;
    return isupper((unsigned char)at[0]) &&
           (islower((unsigned char)at[-1]) || islower((unsigned char)at[1]));
}

/* In "hourending" or "ENDTIME" only the other word shows the boundary. */
static const char *const neighbours[] = {"hour", "interval", "period", "time",
                                         "date", "stamp",    "utc"};

static bool starts_word(const char *text, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        size_t length = strlen(neighbours[i]);
        if ((size_t)(at - text) >= length && strncasecmp(at - length, neighbours[i], length) == 0)
            return true;
    }
    return is_boundary(text, at);
}

static bool ends_word(const char *text, const char *at)
{
    for (size_t i = 0; i < COUNT_OF(neighbours); i++)
        if (strncasecmp(at, neighbours[i], strlen(neighbours[i])) == 0)
            return true;
    return is_boundary(text, at);
}

/* Returns where the first of these words that the text has ends, or NULL. */
static const char *find_words(const char *text, const char *const *words)
{
    for (; *words; words++)
        for (const char *at = text; (at = strcasestr(at, *words)); at++)
            if (starts_word(text, at) && ends_word(text, at + strlen(*words)))
                return at + strlen(*words);
    return NULL;
}

/* What is in brackets does not count, but that UTC beats local time. */
size_t label_rank(const char *name)
{
    static const char *const names[] = {
        "time",           "timestamp", "datetime",   "time UTC",   "timestamp UTC", "UTC timestamp",
        "datetime UTC",   "MTU",       "start",      "start time", "start date",    "period start",
        "interval start", "date",      "local time", "point time", "period end",    "interval end",
        "UTC time",
    };
    char stem[TIME_TEXT_SIZE];
    size_t length = strcspn(name, "([");
    if (length >= sizeof stem || (name[length] && !strchr(")]", name[strlen(name) - 1])))
        return SIZE_MAX;
    *(char *)mempcpy(stem, name, length) = '\0';
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names_alike(stem, names[i]))
            return i + (find_words(name, WORDS("UTC")) ? 0 : COUNT_OF(names));
    return SIZE_MAX;
}

/* As in "DateTo" and "Valid to (UTC)", but not "Time converted to (UTC)". */
static bool ends_with_to(const char *label)
{
    static const char *const names[] = {
        "to",        "valid to",    "date to",     "time to",      "hour to",
        "period to", "interval to", "delivery to", "date time to", "timestamp to",
    };
    char stem[TIME_TEXT_SIZE];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(label, "(["), label);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names_alike(stem, names[i]))
            return true;
    return false;
}

/* In "Time (FIN)" and "Aika FIN" it is Finland's clock. */
static bool says_fin(const char *label)
{
    return find_words(label, WORDS("fin")) && !strstr(label, "(FIN") && !strstr(label, "[FIN") &&
           !strcasestr(label, "time") && !strcasestr(label, "aika");
}

typedef enum { SAYS_NEITHER, SAYS_START, SAYS_END } interval_side;

/* The first such word decides. "From" and its like have other uses, as in "End (from the meter)",
 * so they only outweigh the words that they pair with. */
static interval_side side_named(const char *label)
{
    const char *start =
        find_words(label, WORDS("start", "starting", "begin", "beginning", "début", "debut"));
    const char *end = find_words(
        label, WORDS("end", "ends", "ended", "ending", "HE", "Ende", "eind", "einde", "eindtijd"));
    if (start || end)
        return start && (!end || start < end) ? SAYS_START : SAYS_END;
    if (find_words(label, WORDS("from", "von", "van")))
        return SAYS_START;
    return find_words(label, WORDS("until", "stop", "bis")) || ends_with_to(label) ||
                   says_fin(label)
               ? SAYS_END
               : SAYS_NEITHER;
}

bool label_says_start(const char *label)
{
    return side_named(label) == SAYS_START;
}

bool label_says_end(const char *label)
{
    return side_named(label) == SAYS_END;
}

bool label_says_date(const char *label)
{
    return find_words(label, WORDS("date", "Datum", "fecha")) || names_alike(label, "data");
}

bool label_says_hour(const char *label)
{
    return names_alike(label, "hourending") || names_alike(label, "hourbeginning") ||
           find_words(label, WORDS("hour", "hr", "HE", "hora", "ora", "heure", "Stunde", "uur"));
}

bool label_says_utc(const char *label)
{
    return find_words(label, WORDS("UTC", "GMT"));
}

bool label_says_local(const char *label)
{
    return find_words(label, WORDS("local", "CET", "CEST", "EET", "BST", "EST", "EDT", "EPT", "CST",
                                   "CDT", "MST", "MDT", "PST", "PDT", "MEZ"));
}

/* Whether a sign of any kind, and then a digit, follow. */
static bool starts_like_offset(const char *text)
{
    bool is_dash = !strncmp(text, "\u2212", 3) || !strncmp(text, "\u2013", 3);
    size_t sign = is_dash ? 3 : *text == '+' || *text == '-';
    return sign && isdigit((unsigned char)text[sign + strspn(text + sign, " ")]);
}

bool label_utc_offset(const char *label, double *offset_s)
{
    *offset_s = 0;
    const char *offset = find_words(label, WORDS("UTC", "GMT"));
    if (!offset)
        return false;
    offset += strspn(offset, " ");
    int length = *offset == '+' || *offset == '-' ? (int)strspn(offset, "+-:0123456789") : 0;
    /* "UTC + 1" is not UTC, "UTC+5.5" is not UTC+5, and "Etc/GMT-1" counts westwards. */
    bool has_fraction = offset[length] && strchr(".,", offset[length]) &&
                        isdigit((unsigned char)offset[length + 1]);
    if (starts_like_offset(offset) && (length < 2 || has_fraction || strcasestr(label, "Etc/")))
        return false;
    char midnight[TIME_TEXT_SIZE];
    snprintf(midnight, sizeof midnight, "1970-01-01T00:00%.*s", length > 1 ? length : 0, offset);
    double midnight_s;
    if (!timestamp_parse(midnight, &midnight_s))
        return false;
    *offset_s = 0 - midnight_s;
    return true;
}

const char *label_zone_name(const char *label)
{
    static const struct {
        const char *label, *zone;
    } zones[] = {{"GMT/BST", "Europe/London"},
                 {"WET/WEST", "Europe/Lisbon"},
                 {"CET/CEST", "Europe/Brussels"},
                 {"EET/EEST", "Europe/Helsinki"}};
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        if (find_words(label, WORDS(zones[i].label)))
            return zones[i].zone;
    return NULL;
}

date_order label_date_order(const char *label)
{
    return find_words(label, WORDS("dd/mm/yyyy", "dd.mm.yyyy", "dd-mm-yyyy")) ? DATE_DAY_FIRST
           : find_words(label, WORDS("mm/dd/yyyy", "mm-dd-yyyy"))             ? DATE_MONTH_FIRST
                                                                              : DATE_ORDER_UNKNOWN;
}

void interval_split(const char *text, interval_text *out)
{
    static const char *const dashes[] = {" - ", " \u2013 "};
    out->start = text;
    out->end = NULL;
    for (size_t i = 0; !out->end && i < COUNT_OF(dashes); i++) {
        const char *dash = strstr(text, dashes[i]);
        if (!dash || !memchr(text, ':', (size_t)(dash - text)))
            continue;
        snprintf(out->room, sizeof out->room, "%.*s", (int)(dash - text), text);
        out->start = out->room;
        out->end = dash + strlen(dashes[i]);
    }
}

bool cell_is_time(const char *cell)
{
    double number;
    if (number_parse(cell, &number))
        return false;
    interval_text interval;
    written_time ignored;
    interval_split(cell, &interval);
    return timestamp_parse_either(interval.start, &ignored);
}
