/* Checks the fields of a value from Redis, and keeps the first fault, so that a decoder reads as a
 * list of its fields. */
#ifndef LIBSCORE_STORE_SCHEMA_JSON_READER_H
#define LIBSCORE_STORE_SCHEMA_JSON_READER_H

#include <sunward/redis.h>

#include "format/json.h"

/* As a fallback, says that the field must be present. */
#define REQUIRED NAN

typedef struct {
    cJSON *root;
    char fault[96]; /* The first one, or empty. */
} json_reader;

/* `text` must be terminated. Close the reader even if this gives a fault. */
void swi_json_open(json_reader *reader, const char *text, size_t length);
void swi_json_close(json_reader *reader);
void swi_json_fault(json_reader *reader, const char *subject, const char *complaint);

/* A missing or null field gives the fallback. Numbers are finite, and lie within min and max. */
double swi_json_number(json_reader *reader, const cJSON *object, const char *name, double min,
                       double max, double fallback);
uint64_t swi_json_count(json_reader *reader, const cJSON *object, const char *name);
bool swi_json_flag(json_reader *reader, const cJSON *object, const char *name);
/* Shorter than SW_NAME_SIZE. Empty if it is missing. */
const char *swi_json_name(json_reader *reader, const cJSON *object, const char *name,
                          bool required);
/* An object or array, as `type` says, or NULL. */
const cJSON *swi_json_child(json_reader *reader, const cJSON *object, const char *name, int type);

#endif
