#include "text/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "text/number_text.h"
#include "text/text_table.h"

static cJSON *put(cJSON *parent, const char *key, cJSON *item)
{
    bool added =
        key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item);
    return must_have(added ? item : NULL);
}

cJSON *json_put_object(cJSON *parent, const char *key)
{
    return put(parent, key, cJSON_CreateObject());
}

cJSON *json_put_array(cJSON *parent, const char *key)
{
    return put(parent, key, cJSON_CreateArray());
}

void json_put_text(cJSON *parent, const char *key, const char *text)
{
    put(parent, key, cJSON_CreateString(text));
}

void json_put_texts(cJSON *parent, const char *key, const char *const *texts, size_t count)
{
    cJSON *array = json_put_array(parent, key);
    for (size_t i = 0; i < count; i++)
        json_put_text(array, NULL, texts[i]);
}

void json_put_bool(cJSON *parent, const char *key, bool value)
{
    put(parent, key, cJSON_CreateBool(value));
}

void json_put_number(cJSON *parent, const char *key, double value)
{
    /* Adding zero turns -0 into 0. */
    put(parent, key, isfinite(value) ? cJSON_CreateNumber(value + 0.0) : cJSON_CreateNull());
}

static int decimals_for_digits(const double *values, size_t count, int digits)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    double decimals = largest > 0 ? digits - 1 - floor(log10(largest)) : 0;
    return (int)fmin(fmax(decimals, 0), NUMBER_DECIMALS_MAX);
}

void json_put_rounded(cJSON *parent, const char *key, const double *values, size_t count,
                      int digits)
{
    int decimals = decimals_for_digits(values, count, digits);
    char *text = NULL;
    size_t length = 0;
    FILE *to = must_have(open_memstream(&text, &length));
    fputc('[', to);
    for (size_t i = 0; i < count; i++) {
        char number[NUMBER_SIZE];
        if (i > 0)
            fputc(',', to);
        fputs(number_write(number, values[i], decimals) ? number : "null", to);
    }
    fputc(']', to);
    bool complete = !ferror(to);
    complete &= fclose(to) == 0;
    put(parent, key, cJSON_CreateRaw(must_have(complete ? text : NULL)));
    free(text);
}

void json_put_fields(cJSON *object, const field *fields, size_t count, const void *record)
{
    for (size_t i = 0; i < count; i++)
        json_put_number(object, fields[i].name, field_number(&fields[i], record));
}

const cJSON *json_at(const cJSON *object, const char *key)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(value) ? NULL : value;
}

double json_number_at(const cJSON *object, const char *key)
{
    const cJSON *value = json_at(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : NAN;
}

const char *json_text_at(const cJSON *object, const char *key)
{
    const cJSON *value = json_at(object, key);
    return cJSON_IsString(value) ? value->valuestring : "";
}

void json_print(const cJSON *value, FILE *to)
{
    char *text = must_have(cJSON_Print(value));
    fprintf(to, "%s\n", text);
    cJSON_free(text);
}

static void add_cell(text_table *table, const cJSON *row, const json_column *column)
{
    const cJSON *value = json_at(row, column->key);
    if (cJSON_IsBool(value))
        text_table_add(table, "%s", cJSON_IsTrue(value) ? "yes" : "no");
    else if (cJSON_IsNumber(value))
        text_table_add(table, "%s",
                       number_grouped(value->valuedouble / column->unit, column->decimals).text);
    else
        text_table_add(table, "%s",
                       *json_text_at(row, column->key) ? json_text_at(row, column->key) : "-");
}

void json_print_table(const cJSON *rows, const json_column *columns, size_t column_count, FILE *to)
{
    text_table table = {.column_count = column_count};
    for (size_t i = 0; i < column_count; i++) {
        table.label_count += columns[i].unit == 0;
        text_table_add(&table, "%s", columns[i].heading);
    }
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next)
        for (size_t i = 0; i < column_count; i++)
            add_cell(&table, row, &columns[i]);
    text_table_finish(&table, to);
}
