/* How soon a sweep's equipment pays back, against the same sites without it.
 * docs/reference/simulate.md has the rules. */
#ifndef SIMULATOR_SWEEP_PAYBACK_H
#define SIMULATOR_SWEEP_PAYBACK_H

#include "sweep/sweep.h"

typedef enum { IN_MONEY, IN_CARBON, PAYBACK_KINDS } payback_kind;

/* Amounts are in money, or in grams. */
typedef struct {
    double spent, saved_per_year;
    double years;        /* NaN if nothing is bought or that is not stated. INFINITY for never. */
    double net_per_year; /* Less the purchase, spread over its lifetime. */
    size_t soonest;      /* 1 if no other size pays back sooner, and it lasts that long. */
} payback_figures;

typedef struct {
    payback_figures in[PAYBACK_KINDS];
    double lifetime_years;
    size_t stands_for_a_year; /* 1 if its runs cover enough of each season. */
} payback;

typedef struct {
    payback *rows; /* [cell * policy count + policy]. NULL if nothing with a purchase is swept. */
    const char **verdicts, **caveats; /* Sentences. */
    size_t verdict_count, caveat_count;
    arena *memory;
} paybacks;

/* Takes a sweep that has run. */
paybacks paybacks_of(const sweep *grid);
void paybacks_release(paybacks *all);

#endif
