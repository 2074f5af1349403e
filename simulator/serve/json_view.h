/* The commands that read Redis or a ledger build their answer as JSON, and show people that. */
#ifndef SIMULATOR_SERVE_JSON_VIEW_H
#define SIMULATOR_SERVE_JSON_VIEW_H

#include <stdio.h>

#include "ledger/database.h"
#include "output/json_writer.h"

const cJSON *json_at(const cJSON *object, const char *key);     /* NULL if it is missing or null. */
double json_number_at(const cJSON *object, const char *key);    /* NaN if it is no number. */
const char *json_text_at(const cJSON *object, const char *key); /* Empty if it is no text. */

/* A column's name is its key. The first adds a query's one row to an object, and the second each of
 * its rows to an array. */
void json_put_record(database *db, cJSON *object, sqlite3_stmt *row);
void json_put_rows(database *db, cJSON *array, sqlite3_stmt *row);

void json_print(const cJSON *value, FILE *to);

typedef struct {
    const char *heading, *key;
    double unit; /* What a number is divided by. 0 for a label; labels come first. */
    int decimals;
} json_column;

void json_print_table(const cJSON *rows, const json_column *columns, size_t column_count, FILE *to);

#endif
