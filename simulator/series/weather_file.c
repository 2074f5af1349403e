#include "series/weather_file.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "text/names.h"

enum { EPW_OFFSET_CELL = 8, TMY3_OFFSET_CELL = 3, EPW_COLUMNS_MIN = 22, TMY3_MISSING = -9900 };
enum { EPW_LOCATION_WITHIN = 512 }; /* Bytes, which leave room for a title. */

/* Radiation is in Wh/m2 for the hour, which is its mean in W/m2. */
static const char *const epw_names[] = {"Year",
                                        "Month",
                                        "Day",
                                        "Hour",
                                        "Minute",
                                        "Data source",
                                        "Dry-bulb (C)",
                                        "Dew-point (C)",
                                        "RHum (%)",
                                        "Pressure (Pa)",
                                        "ETR (W/m2)",
                                        "ETRN (W/m2)",
                                        "Infrared (W/m2)",
                                        "GHI (W/m2)",
                                        "DNI (W/m2)",
                                        "DHI (W/m2)",
                                        "GH illum (lx)",
                                        "DN illum (lx)",
                                        "DH illum (lx)",
                                        "Zenith lum (cd/m2)",
                                        "Wdir (degrees)",
                                        "Wspd (m/s)",
                                        "TotCld (tenths)",
                                        "OpqCld (tenths)",
                                        "Hvis (km)",
                                        "CeilHgt (m)",
                                        "Weather observed",
                                        "Weather codes",
                                        "Pwat (mm)",
                                        "AOD",
                                        "Snow depth (cm)",
                                        "Days since snow",
                                        "Albedo",
                                        "Lprecip depth (mm)",
                                        "Lprecip quantity (hr)"};
/* For each of those, the least value that stands for none, or 0. */
static const double epw_missing[COUNT_OF(epw_names)] = {
    0,    0,     0,    0,    0,      0,      99.9,   99.9, 999, 999999, 9999, 9999,
    9999, 9999,  9999, 9999, 999900, 999900, 999900, 0,    999, 999,    99,   99,
    9999, 99999, 0,    0,    999,    0.999,  999,    99,   999, 999,    99};

typedef struct {
    size_t cell, header_line;
} offset_place;

static bool read_hours(const table_row *row, size_t cell, double *hours)
{
    return cell < row->count && number_parse_typed(row->cells[cell], hours) && fabs(*hours) <= 14;
}

static bool describes_place(const table_row *row, const table_row *below, const void *a_place)
{
    (void)below;
    const offset_place *place = a_place;
    double hours;
    return row->line < place->header_line && read_hours(row, place->cell, &hours);
}

/* The line that describes the place comes first, unless a spreadsheet or a person has added one. */
static void read_offset(const table *t, size_t cell, weather_file *out)
{
    table title;
    double hours = 0;
    const offset_place place = {cell, t->header.line};
    out->has_offset = table_open_where(&title, t->file, describes_place, &place) &&
                      read_hours(&title.header, cell, &hours);
    out->offset_s = hours * HOUR_S;
    table_close(&title);
}

bool weather_open_epw(table *t, const text_file *file, weather_file *out)
{
    static const char *const last_title[] = {"DATA PERIODS", NULL};
    *t = (table){0};
    if (!memmem(file->text, strnlen(file->text, EPW_LOCATION_WITHIN), "LOCATION",
                strlen("LOCATION")) ||
        !table_open(t, file, last_title))
        return false;
    t->columns.names = epw_names;
    t->columns.count = COUNT_OF(epw_names);
    t->required_count = EPW_COLUMNS_MIN;
    *out = (weather_file){WEATHER_EPW, .marks_ends = true};
    read_offset(t, EPW_OFFSET_CELL, out);
    return true;
}

static bool is_tmy3(const column_names *columns)
{
    if (!names_alike(columns->names[0], "Date (MM/DD/YYYY)") ||
        !names_alike(columns->names[1], "Time (HH:MM)"))
        return false;
    for (size_t i = 0; i < columns->count; i++)
        if (names_alike(columns->names[i], "GHI (W/m^2)"))
            return true;
    return false;
}

weather_file weather_file_of(const table *t)
{
    weather_file found = {0};
    const char *titles = t->file->text;
    size_t size = (size_t)(t->first.at - titles);
    if (is_tmy3(&t->columns)) {
        found = (weather_file){WEATHER_TMY3, .marks_ends = true};
        read_offset(t, TMY3_OFFSET_CELL, &found);
    } else if (memmem(titles, size, "\nmonth,year", 11) && memmem(titles, size, "time(UTC)", 9)) {
        found.format = WEATHER_PVGIS; /* It lists the year from which each month was taken. */
    }
    return found;
}

bool weather_column_is_flags(const weather_file *weather, const char *name)
{
    return weather->format != WEATHER_NONE && (strstr(name, " source") || strstr(name, "Weather "));
}

bool weather_marks_missing(const weather_file *weather, size_t column, double value)
{
    if (weather->format == WEATHER_EPW)
        return epw_missing[column] > 0 && value >= epw_missing[column];
    return weather->format == WEATHER_TMY3 && value == TMY3_MISSING;
}
