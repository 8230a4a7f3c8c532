/* A time zone as a table of its offsets, which any thread can use. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct Zone Zone;

/* A name in the system's tz database, or an offset like +01:00. */
bool zone_exists(const char *name);
/* Sets TZ for a moment, so no other thread may be running. */
const Zone *zone_load(const char *name, Arena *arena);
/*
 * From a wall clock's seconds since 1970 to UTC. False for a time that the zone's clocks skipped.
 * Of one that they showed twice, it takes the later, as PostgreSQL does.
 */
bool zone_to_utc(const Zone *zone, int64_t *seconds);
