/* Reads and builds cJSON trees, for the store and for the sunward command. All of it accepts NULL
 * for a tree. When memory runs out, the tree is marked and fails to print, so no step needs a
 * check. Names without a prefix are inline, which keeps them out of the library's symbols. */
#ifndef LIBSCORE_FORMAT_JSON_H
#define LIBSCORE_FORMAT_JSON_H

#include <math.h>
#include <stdbool.h>

#include <cjson/cJSON.h>

/* NULL if it is missing or null. */
static inline cJSON *json_at(const cJSON *object, const char *key)
{
    cJSON *value = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(value) ? NULL : value;
}

/* NaN if it is no number. */
static inline double json_number_at(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(json_at(object, key));
}

/* Empty if it is no text. */
static inline const char *json_text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_at(object, key));
    return text ? text : "";
}

/* Each of these adds to an object under `key`, or to an array if `key` is NULL. This one takes
 * `item`, and returns it if it was added. */
static inline cJSON *json_put(cJSON *parent, const char *key, cJSON *item)
{
    if (key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item))
        return item;
    cJSON_Delete(item);
    if (parent)
        parent->type = cJSON_Invalid;
    return NULL;
}

static inline cJSON *json_put_object(cJSON *parent, const char *key)
{
    return json_put(parent, key, cJSON_CreateObject());
}

static inline cJSON *json_put_array(cJSON *parent, const char *key)
{
    return json_put(parent, key, cJSON_CreateArray());
}

/* NULL is the empty text. */
static inline void json_put_text(cJSON *parent, const char *key, const char *text)
{
    json_put(parent, key, cJSON_CreateString(text ? text : ""));
}

static inline void json_put_bool(cJSON *parent, const char *key, bool value)
{
    json_put(parent, key, cJSON_CreateBool(value));
}

/* Unrounded. A value that is not finite is null, and adding zero turns -0 into 0. */
static inline void json_put_number(cJSON *parent, const char *key, double value)
{
    json_put(parent, key, isfinite(value) ? cJSON_CreateNumber(value + 0.0) : cJSON_CreateNull());
}

/* Rounds to a millionth, which prints much faster. Leaves out a value that is not finite. */
void swi_json_put_short(cJSON *parent, const char *key, double value);
/* An array, rounded to so many digits of its largest value. */
void swi_json_put_rounded(cJSON *parent, const char *key, const double *values, size_t count,
                          int digits);

/* Deletes the tree. Gives its text on one line, for cJSON_free, or NULL if memory ran out. */
static inline char *json_finish(cJSON *root)
{
    char *text = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    return text;
}

#endif
