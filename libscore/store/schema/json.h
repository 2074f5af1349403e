/* cJSON with sticky failure, so that a codec reads as a list of its fields. */
#ifndef LIBSCORE_STORE_SCHEMA_JSON_H
#define LIBSCORE_STORE_SCHEMA_JSON_H

#include <cjson/cJSON.h>

#include <sunward/redis.h>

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

typedef struct {
    cJSON *root;
    bool failed;
} json_writer;

json_writer swi_json_start(void);
/* The text, for sw_json_free, or NULL if memory ran out at any point. */
char *swi_json_finish(json_writer *writer);

/* Takes `item`, which may be NULL, and returns it if added. `name` must be static; in an array it
 * is NULL. */
cJSON *swi_json_add(json_writer *writer, cJSON *parent, const char *name, cJSON *item);
void swi_json_add_text(json_writer *writer, cJSON *parent, const char *name, const char *text);
/* Rounds to a millionth. Leaves out a value that is not finite. */
void swi_json_add_number(json_writer *writer, cJSON *parent, const char *name, double value);
/* Rounds to about five digits of the largest value. At most SW_HORIZON_QUARTERS values. */
void swi_json_add_forecast(json_writer *writer, cJSON *parent, const char *name, const float *slots,
                           size_t count);

#endif
