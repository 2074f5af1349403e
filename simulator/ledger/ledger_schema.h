/* The ledger's tables, which ledger_schema.c describes. Each format builds on the one before. */
#ifndef SIMULATOR_LEDGER_LEDGER_SCHEMA_H
#define SIMULATOR_LEDGER_LEDGER_SCHEMA_H

#include <math.h>

#include "ledger/database.h"

/* Readers do not upgrade a ledger, so they find stand-ins for what the later formats added. */
enum { LEDGER_VERSION = 7, LEDGER_VERSION_READ_AS_IS = 2 };

/* Usage by namespace is kept by the hour, so reports and retention cut there. A step belongs to the
 * hour in which it starts. */
static inline double ledger_hour_s(double time_s)
{
    return floor(time_s / 3600) * 3600;
}

/* SQL: single pods and jobs are there from then. That is later than the steps on a full volume. */
#define PODS_FROM_S \
    "(SELECT max(detail_from_s, coalesce((SELECT pods_from_s FROM retention), 0)) FROM run)"

/* A decision's keys were a third of a pod's bytes, so each is stored as a control character, which
 * JSON never has. The view `pods` puts them back. These are part of format 6. */
#define DECISION_KEYS(each, json)                                                                \
    each(each(each(each(each(each(each(each(each(json, "{\"node\":\"", 1), "\",\"site\":\"", 2), \
                                       "\",\"priced\":true,\"score\":", 3),                      \
                                  ",\"added_w\":", 4),                                           \
                             ",\"carbon_g\":", 5),                                               \
                        ",\"money\":", 6),                                                       \
                   ",\"import_wh\":", 7),                                                        \
              ",\"scored\":true,\"time_s\":", 14),                                               \
         ",\"expected_run_s\":", 15)
#define PACK_KEY(json, key, code) "replace(" json ", '" key "', char(" #code "))"
#define UNPACK_KEY(json, key, code) "replace(" json ", char(" #code "), '" key "')"
#define PACKED_DECISION(json) DECISION_KEYS(PACK_KEY, json)

/* Brings an empty or older ledger up to that format, inside the caller's transaction. */
void ledger_schema_upgrade(database *db, int version);
/* Lets a reader of an older ledger find the later tables and columns, empty. The file stays as it
 * is. */
void ledger_schema_stand_in(database *db);

#endif
