/* Builds cJSON trees. Like the rest of the command, it exits when memory runs out. */
#ifndef SIMULATOR_TEXT_JSON_H
#define SIMULATOR_TEXT_JSON_H

#include <stdbool.h>
#include <stdio.h>

#include <cjson/cJSON.h>

#include "text/field.h"

/* Each adds to an object under `key`, or to an array if `key` is NULL. */
cJSON *json_put_object(cJSON *parent, const char *key);
cJSON *json_put_array(cJSON *parent, const char *key);
void json_put_text(cJSON *parent, const char *key, const char *text);
void json_put_texts(cJSON *parent, const char *key, const char *const *texts, size_t count);
void json_put_bool(cJSON *parent, const char *key, bool value);
/* A value that is not finite is null. */
void json_put_number(cJSON *parent, const char *key, double value);
/* An array, kept short for a chart: rounded to so many digits of its largest value. */
void json_put_rounded(cJSON *parent, const char *key, const double *values, size_t count,
                      int digits);

/* Adds a record's numbers to an object. */
void json_put_fields(cJSON *object, const field *fields, size_t count, const void *record);

const cJSON *json_at(const cJSON *object, const char *key);     /* NULL if it is missing or null. */
double json_number_at(const cJSON *object, const char *key);    /* NaN if it is no number. */
const char *json_text_at(const cJSON *object, const char *key); /* Empty if it is no text. */

void json_print(const cJSON *value, FILE *to);

typedef struct {
    const char *heading, *key;
    double unit; /* What a number is divided by. 0 for a label; labels come first. */
    int decimals;
} json_column;

void json_print_table(const cJSON *rows, const json_column *columns, size_t column_count, FILE *to);

#endif
