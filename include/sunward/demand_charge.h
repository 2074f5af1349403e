/* A charge on each month's peak import. Every function is pure. docs/reference/energy.md has the
 * rules. */
#ifndef SUNWARD_DEMAND_CHARGE_H
#define SUNWARD_DEMAND_CHARGE_H

#include <sunward/status.h>

typedef struct {
    double per_kw;     /* For each kW of a whole month's peak. 0 for no charge. */
    double minimum_w;  /* A lower peak is charged as this. */
    double interval_s; /* The peak is the highest mean over this long, from the month's start on. */
} sw_demand_tariff;

/* One month's account. Set from_s and to_s, and zero the rest. */
typedef struct {
    double from_s, to_s;
    double booked_s;       /* How much of the month has been booked. */
    double peak_w, peak_s; /* The highest mean so far, and the start of its interval. */
    double interval_from_s, interval_wh; /* The last interval that was booked, or a part of it. */
    double money; /* The charge on that peak, times the share of the month that is booked. */
} sw_demand_month;

/* Books the part of a steady import that lies in the month. Spans come in order of time. */
sw_status sw_demand_book(const sw_demand_tariff *tariff, double from_s, double to_s,
                         double import_w, sw_demand_month *month);

/* What plans need to know. Zeroed, it stands for no charge. */
typedef struct {
    double per_kw; /* Each kW by which a month's import passes the level below costs this, once. */
    double peak_w; /* What this month is charged for already. */
    double month_end_s;
    double next_peak_w; /* The same for the next month. */
} sw_demand_charge;

sw_demand_charge sw_demand_charge_of(const sw_demand_tariff *tariff, const sw_demand_month *month);

#endif
