#include "store/schema/json.h"

#include <stdio.h>
#include <string.h>

#include "store/link/replies.h"

#define EXACT_INTEGER_MAX 9007199254740992.0 /* 2^53 */

enum { DECIMALS_MAX = 6, NUMBER_SIZE = 28 };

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

static const cJSON *find(const cJSON *object, const char *name)
{
    if (!cJSON_IsObject(object))
        return NULL;
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(item) ? NULL : item;
}

double swi_json_number(json_reader *reader, const cJSON *object, const char *name, double min,
                       double max, double fallback)
{
    const cJSON *item = find(object, name);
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
    const cJSON *item = find(object, name);
    if (item && !cJSON_IsBool(item))
        swi_json_fault(reader, name, "is not true or false");
    return cJSON_IsTrue(item);
}

const char *swi_json_name(json_reader *reader, const cJSON *object, const char *name, bool required)
{
    const cJSON *item = find(object, name);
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
    const cJSON *item = find(object, name);
    if (item && !(item->type & type)) {
        swi_json_fault(reader, name, type == cJSON_Array ? "is not an array" : "is not an object");
        return NULL;
    }
    return item;
}

json_writer swi_json_start(void)
{
    return (json_writer){.root = cJSON_CreateObject()};
}

char *swi_json_finish(json_writer *writer)
{
    char *text = writer->root && !writer->failed ? cJSON_PrintUnformatted(writer->root) : NULL;
    cJSON_Delete(writer->root);
    return text;
}

cJSON *swi_json_add(json_writer *writer, cJSON *parent, const char *name, cJSON *item)
{
    if (name ? cJSON_AddItemToObjectCS(parent, name, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    writer->failed = true;
    return NULL;
}

void swi_json_add_text(json_writer *writer, cJSON *parent, const char *name, const char *text)
{
    swi_json_add(writer, parent, name, cJSON_CreateStringReference(text ? text : ""));
}

static char *print_digits(char *to, uint64_t value, int at_least)
{
    char reversed[20];
    int count = 0;
    for (; value || count < at_least; value /= 10)
        reversed[count++] = (char)('0' + value % 10);
    while (count)
        *to++ = reversed[--count];
    return to;
}

/* cJSON prints each number with printf and reads it back to check, which is too slow for
 * forecasts. Returns the end of the text. */
static char *print_number(char *to, double value, int decimals)
{
    static const double scales[DECIMALS_MAX + 1] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    double magnitude = fmin(fabs(value), EXACT_INTEGER_MAX);
    uint64_t whole = (uint64_t)magnitude;
    uint64_t fraction = (uint64_t)llround((magnitude - (double)whole) * scales[decimals]);
    if (fraction == (uint64_t)scales[decimals]) {
        whole++;
        fraction = 0;
    }
    if (value < 0 && (whole || fraction))
        *to++ = '-';
    to = print_digits(to, whole, 1);
    if (fraction) {
        for (; fraction % 10 == 0; fraction /= 10)
            decimals--;
        *to++ = '.';
        to = print_digits(to, fraction, decimals);
    }
    return to;
}

void swi_json_add_number(json_writer *writer, cJSON *parent, const char *name, double value)
{
    if (!isfinite(value))
        return;
    char text[NUMBER_SIZE];
    *print_number(text, value, DECIMALS_MAX) = '\0';
    swi_json_add(writer, parent, name, cJSON_CreateRaw(text));
}

void swi_json_add_forecast(json_writer *writer, cJSON *parent, const char *name, const float *slots,
                           size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(slots[i]));
    int decimals = largest >= 1e4   ? 0
                   : largest >= 1e3 ? 1
                   : largest >= 1e2 ? 2
                   : largest >= 10  ? 3
                                    : 4;

    char text[SW_HORIZON_QUARTERS * NUMBER_SIZE];
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        *end++ = i ? ',' : '[';
        end = print_number(end, slots[i], decimals);
    }
    memcpy(end, "]", sizeof "]");
    swi_json_add(writer, parent, name, cJSON_CreateRaw(text));
}
