#include "store/schema/json_reader.h"

#include <stdio.h>
#include <string.h>

#include "store/link/replies.h"

#define EXACT_INTEGER_MAX 9007199254740992.0 /* 2^53 */

void sw_json_free(char *json)
{
    if (json)
        cJSON_free(json);
}

void swi_json_fault(json_reader *reader, const char *subject, const char *complaint)
{
    if (!reader->fault[0])
        snprintf(reader->fault, sizeof reader->fault, "%s %s", subject, complaint);
}

void swi_json_open(json_reader *reader, const char *text, size_t length)
{
    *reader = (json_reader){0};
    if (length > VALUE_BYTES_MAX)
        swi_json_fault(reader, "the value", "is too large");
    else if (strlen(text) == length)
        reader->root = cJSON_ParseWithOpts(text, NULL, true);
    if (!cJSON_IsObject(reader->root))
        swi_json_fault(reader, "the value", "is not a JSON object");
}

void swi_json_close(json_reader *reader)
{
    cJSON_Delete(reader->root);
    reader->root = NULL;
}

double swi_json_number(json_reader *reader, const cJSON *object, const char *name, double min,
                       double max, double fallback)
{
    const cJSON *item = json_at(object, name);
    if (!item && !isnan(fallback))
        return fallback;
    if (!item)
        swi_json_fault(reader, name, "is missing");
    else if (!cJSON_IsNumber(item))
        swi_json_fault(reader, name, "is not a number");
    else if (!(item->valuedouble >= min && item->valuedouble <= max))
        swi_json_fault(reader, name, "is out of range");
    else
        return item->valuedouble;
    return 0;
}

uint64_t swi_json_count(json_reader *reader, const cJSON *object, const char *name)
{
    return (uint64_t)swi_json_number(reader, object, name, 0, EXACT_INTEGER_MAX, 0);
}

bool swi_json_flag(json_reader *reader, const cJSON *object, const char *name)
{
    const cJSON *item = json_at(object, name);
    if (item && !cJSON_IsBool(item))
        swi_json_fault(reader, name, "is not true or false");
    return cJSON_IsTrue(item);
}

const char *swi_json_name(json_reader *reader, const cJSON *object, const char *name, bool required)
{
    const cJSON *item = json_at(object, name);
    const char *text = item ? cJSON_GetStringValue(item) : "";
    if (!text || strlen(text) >= SW_NAME_SIZE) {
        swi_json_fault(reader, name, "is not a string of at most 253 bytes");
        return "";
    }
    if (required && !*text)
        swi_json_fault(reader, name, "is missing");
    return text;
}

const cJSON *swi_json_child(json_reader *reader, const cJSON *object, const char *name, int type)
{
    const cJSON *item = json_at(object, name);
    if (item && !(item->type & type)) {
        swi_json_fault(reader, name, type == cJSON_Array ? "is not an array" : "is not an object");
        return NULL;
    }
    return item;
}
