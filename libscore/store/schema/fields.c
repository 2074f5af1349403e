/* Kinds of field that several values have. */
#include "store/schema/schema.h"

void swi_put_flag(cJSON *root, const char *name, bool flag)
{
    if (flag)
        json_put_bool(root, name, true);
}

void swi_put_amount(cJSON *root, const char *name, double amount)
{
    if (amount > 0)
        swi_json_put_short(root, name, amount);
}

void swi_put_name(cJSON *root, const char *name, const char *text)
{
    if (text && *text)
        json_put_text(root, name, text);
}

double swi_read_time(json_reader *reader, const char *name, double fallback)
{
    return swi_read_time_in(reader, reader->root, name, fallback);
}

double swi_read_time_in(json_reader *reader, const cJSON *object, const char *name, double fallback)
{
    return swi_json_number(reader, object, name, -TIME_MAX_S, TIME_MAX_S, fallback);
}

double swi_read_plan_time(json_reader *reader, const cJSON *object, const char *name,
                          double fallback)
{
    return swi_json_number(reader, object, name, -PLAN_TIME_MAX_S, PLAN_TIME_MAX_S, fallback);
}

double swi_read_amount(json_reader *reader, const cJSON *object, const char *name, double fallback)
{
    return swi_json_number(reader, object, name, 0, SW_QUANTITY_MAX, fallback);
}
