/* Measurements of nodes' power, from a CSV file or from Prometheus. */
#ifndef SIMULATOR_FIT_SAMPLES_H
#define SIMULATOR_FIT_SAMPLES_H

#include "base/arena.h"
#include "base/arguments.h"
#include "text/number.h"

typedef enum {
    MEASURE_WATTS,
    MEASURE_CPU, /* The share of the node's CPU in use. */
    MEASURE_INLET_C,
    MEASURE_MEMORY_GIB, /* This and the rest are a node's parts. */
    MEASURE_GPU,
    MEASURE_DISK_MB_PER_S,
    MEASURE_NETWORK_MB_PER_S,
    MEASURE_COUNT
} measure;

enum { FIRST_PART = MEASURE_MEMORY_GIB, PART_COUNT = MEASURE_COUNT - FIRST_PART };

typedef struct {
    const char *name; /* Of its column, and in --column and --query. */
    number_range range;
} measure_kind;

extern const measure_kind measure_kinds[MEASURE_COUNT];

/* What was not measured is 0. */
typedef struct {
    double of[MEASURE_COUNT];
} sample;

/* Those of one node type. Neighbours are close in time, if the source is in order of time. */
typedef struct {
    const char *title;      /* As the source calls it; may be empty. */
    double cpu, memory_gib; /* The node's size, or 0 if the source does not say. */
    sample *items;
    size_t count, capacity;
} sample_set;

typedef struct {
    sample_set *sets;
    size_t set_count, set_capacity;
    bool has[MEASURE_COUNT];
    size_t incomplete; /* Left out, because a value is missing or the node drew nothing. */
    size_t lacking[MEASURE_COUNT];  /* Of those, by measure. */
    size_t impossible;              /* Left out, as out of range or far from their like. */
    const char *first_out_of_range; /* Says where it is, and what it must be. */
    const char *ignored;            /* The columns that were not read, or NULL. */
    const char *unknown_unit;       /* The column of watts, if its unit is not known. */
    arena *memory;
} sample_sets;

sample_sets sample_sets_new(void);
void sample_sets_release(sample_sets *all);
/* The set holds its place until the next call. */
sample_set *sample_sets_open(sample_sets *all, const char *title);
/* Counts it as incomplete instead, if a value is NaN or it draws nothing. */
void sample_sets_add(sample_sets *all, sample_set *set, sample added);

/* Counts a sample that has a value out of range, instead of adding it. */
void sample_sets_reject(sample_sets *all, const failure *cause);
/* When all are in. Fails if so many are out of range that a unit must be wrong. */
bool sample_sets_leave_out_impossible(sample_sets *all, failure *why);

/* The name of the measure that the most samples lack. */
const char *sample_sets_most_lacking(const sample_sets *all);

/* Reads a flag's MEASURE=TEXT values. A measure that is not named gets NULL. */
bool measures_read(const char *flag_name, const text_list *given, const char *texts[MEASURE_COUNT],
                   failure *why);

typedef struct {
    const char *path;
    const char *columns[MEASURE_COUNT]; /* NULL for a column with its usual name. */
    const char *match;                  /* Keeps only the types whose title holds this, or all. */
} csv_source;

bool samples_from_csv(const csv_source *source, sample_sets *all, failure *why);

typedef struct {
    const char *url, *user, *key_file, *ca_file;
    const char *queries[MEASURE_COUNT];
    const char *node_label; /* Pairs one query's series with another's. */
    double from_s, to_s, step_s;
} prometheus_source;

bool samples_from_prometheus(const prometheus_source *source, sample_sets *all, failure *why);

#endif
