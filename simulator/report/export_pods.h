/* A record's pods as a native trace. Each is cut to the part that ran within the period. */
#ifndef SIMULATOR_REPORT_EXPORT_PODS_H
#define SIMULATOR_REPORT_EXPORT_PODS_H

#include "ledger/record.h"

/* Which pods arrive when they first did, and may go anywhere. The rest start where and when they
 * really did. */
typedef enum {
    FREE_NONE = 0,
    FREE_PLACED = 1,  /* By Sunward. */
    FREE_WATCHED = 2, /* In shadow mode. */
} free_pods;

typedef struct {
    const record *record;
    free_pods free;
} pods_export;

void export_pods_write(FILE *to, const void *a_pods_export);

/* How many pods of that one kind ran within the period. */
size_t export_pods_count(const record *r, free_pods kind);

#endif
