/* A zone of the system's time zone database. The C library has one zone for the whole process, so
 * this reads the zone's file (RFC 8536) itself, and threads may share the result. */
#ifndef SIMULATOR_TEXT_TIME_ZONE_H
#define SIMULATOR_TEXT_TIME_ZONE_H

#include "base/arena.h"

typedef struct time_zone time_zone;

/* Takes a name such as "Europe/Berlin", and looks in $TZDIR, else in /usr/share/zoneinfo. "UTC"
 * needs no file. The arena owns *out. */
bool time_zone_load(const char *name, arena *memory, const time_zone **out, failure *why);
/* Reads the bytes of a zone's file, which a NUL must follow. */
bool time_zone_parse(const unsigned char *bytes, size_t size, arena *memory, const time_zone **out);

/* Local time less UTC, at a time since 1970. */
double time_zone_offset_s(const time_zone *zone, double time_s);
/* Writes the times at which the zone's clocks show local_s, the earlier first. Returns how many:
 * none in an hour that they skip, and two in one that they repeat. */
size_t time_zone_times_at(const time_zone *zone, double local_s, double times_s[2]);

#endif
