#include "text/json.h"

#include <stdlib.h>

#include "base/memory.h"
#include "text/number_text.h"
#include "text/text_table.h"

static void *must_malloc(size_t size)
{
    return must_have(malloc(size));
}

void json_exit_without_memory(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){must_malloc, free});
}

void json_put_texts(cJSON *parent, const char *key, const char *const *texts, size_t count)
{
    cJSON *array = json_put_array(parent, key);
    for (size_t i = 0; i < count; i++)
        json_put_text(array, NULL, texts[i]);
}

void json_put_fields(cJSON *object, const field *fields, size_t count, const void *record)
{
    for (size_t i = 0; i < count; i++)
        json_put_number(object, fields[i].name, field_number(&fields[i], record));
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
