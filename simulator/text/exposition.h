/* Writes Prometheus' text format. */
#ifndef SIMULATOR_TEXT_EXPOSITION_H
#define SIMULATOR_TEXT_EXPOSITION_H

#include <stdio.h>

typedef struct {
    FILE *to;
    const char *name; /* Of the present metric. */
} exposition;

/* Begins a metric, which is a counter if its name ends in _total, and otherwise a gauge. */
void expose_metric(exposition *e, const char *name, const char *help);

/* Labels are names and values in turn, ended by NULL. A value that is not finite is left out. */
void expose_labelled(exposition *e, double value, const char *const *labels);
#define expose(e, value, ...) expose_labelled(e, value, (const char *const[]){__VA_ARGS__, NULL})

/* A whole metric with no labels. */
void expose_single(exposition *e, const char *name, const char *help, double value);

#endif
