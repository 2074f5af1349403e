/* The numbers by which runs are compared, under the names that every output gives them. */
#ifndef SIMULATOR_OUTPUT_FIGURES_H
#define SIMULATOR_OUTPUT_FIGURES_H

#include "engine/result.h"
#include "text/field.h"

/* Amounts are in the quantity's own unit. A share of a base that is not above zero would mislead,
 * and is NaN. */
typedef struct {
    double caused;           /* By the pods: the total, less that of the run without pods. */
    double saved;            /* Against the reference, less what unmet load can account for. */
    double saved_total_pct;  /* Of the reference's total. */
    double saved_caused_pct; /* Of what the pods cause under the reference. */
} saving;

typedef struct {
    run_result run; /* Its numbers alone: the pointers may be stale. */
    double pods_started_pct;
    run_fullness full_pct;
    struct {
        saving carbon_g, import_wh, money;
    } savings;
} run_figures;

/* The index of the policy that savings are measured against: `default`, else the first. */
size_t figures_reference(const run_result *results, size_t count);
run_figures figures_of(const run_result *run, const run_result *reference,
                       const run_result *without_pods);

extern const field figure_fields[]; /* Of a run_figures. */
extern const size_t figure_field_count;
/* The fields that come from a run's totals, and so mean something with no pods too. */
bool figure_is_total(const field *figure);

#endif
