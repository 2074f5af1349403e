/* JSON from the command's records, and as tables for people. format/json.h has the rest. */
#ifndef SIMULATOR_TEXT_JSON_H
#define SIMULATOR_TEXT_JSON_H

#include <stdio.h>

#include "format/json.h"
#include "text/field.h"

/* Makes cJSON exit when memory runs out, like the rest of the command. Call it before any thread.
 */
void json_exit_without_memory(void);

void json_put_texts(cJSON *parent, const char *key, const char *const *texts, size_t count);
/* Adds a record's numbers to an object. */
void json_put_fields(cJSON *object, const field *fields, size_t count, const void *record);

void json_print(const cJSON *value, FILE *to);

typedef struct {
    const char *heading, *key;
    double unit; /* What a number is divided by. 0 for a label; labels come first. */
    int decimals;
} json_column;

void json_print_table(const cJSON *rows, const json_column *columns, size_t column_count, FILE *to);

#endif
