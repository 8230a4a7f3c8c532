/*
 * libc converts only in the one zone of the whole process, and under a lock. So it is asked once
 * for every change of offset, over all of history and then one whole cycle of the calendar.
 */
#include "format/zone.h"

#include "base/file.h"

#include <stdlib.h>
#include <time.h>

#define DAY INT64_C(86400)
#define CYCLE (146097 * DAY)          /* 400 years */
#define HISTORY_BEGINS (-62091 * DAY) /* 1800 */
#define HISTORY_ENDS (47482 * DAY)    /* 2100, past the last change that is listed, not ruled */

/* No zone has kept an offset for less. */
static const int64_t step = 3 * DAY;

typedef struct {
    int64_t since;
    long offset;
} Period;

struct Zone {
    Period *periods;
    size_t count;
};

static bool read_offset(const char *name, long *seconds)
{
    const size_t length = strlen(name);
    if (strcasecmp(name, "UTC") == 0 || strcmp(name, "Z") == 0) {
        *seconds = 0;
        return true;
    }
    struct tm parts = {0};
    const char *end = length >= 3 && strchr("+-", name[0]) ? strptime(name, "%z", &parts) : NULL;
    *seconds = parts.tm_gmtoff;
    return end && !*end && labs(*seconds) < 16L * 3600;
}

bool zone_exists(const char *name)
{
    long offset;
    if (read_offset(name, &offset))
        return true;
    const char *folder = getenv("TZDIR");
    char *path = memory_printf("%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    Buffer content = {0};
    /* Those in right/ count leap seconds. */
    const bool found = !strchr(name, '.') && !span_starts_with(span_of(name), "right/") &&
                       file_read(path, 1 << 20, &content) &&
                       span_starts_with(buffer_span(&content), "TZif");
    buffer_free(&content);
    free(path);
    return found;
}

static long offset_at(int64_t seconds)
{
    struct tm parts;
    return localtime_r(&(time_t){(time_t)seconds}, &parts)->tm_gmtoff;
}

static void list_periods(Buffer *list)
{
    Period period = {INT64_MIN, offset_at(HISTORY_BEGINS)};
    buffer_add(list, (Span){(const char *)&period, sizeof period});
    for (int64_t before = HISTORY_BEGINS; before < HISTORY_ENDS + CYCLE + step; before += step) {
        if (offset_at(before + step) == period.offset)
            continue;
        int64_t after = before + step;
        for (int64_t low = before; low + 1 < after;)
            *(offset_at((low + after) / 2) == period.offset ? &low : &after) = (low + after) / 2;
        period = (Period){after, offset_at(after)};
        buffer_add(list, (Span){(const char *)&period, sizeof period});
    }
}

const Zone *zone_load(const char *name, Arena *arena)
{
    Buffer list = {0};
    Period constant = {INT64_MIN, 0};
    if (read_offset(name, &constant.offset)) {
        buffer_add(&list, (Span){(const char *)&constant, sizeof constant});
    } else {
        const char *own = getenv("TZ");
        own = own ? arena_strdup(arena, own) : NULL;
        setenv("TZ", arena_printf(arena, ":%s", name), true);
        tzset();
        list_periods(&list);
        if (own)
            setenv("TZ", own, true);
        else
            unsetenv("TZ");
        tzset();
    }
    Zone *zone = ARENA_NEW(arena, Zone, 1);
    *zone = (Zone){memcpy(arena_zeroed(arena, list.length), list.data, list.length),
                   list.length / sizeof(Period)};
    buffer_free(&list);
    return zone;
}

bool zone_to_utc(const Zone *zone, int64_t *seconds)
{
    const int64_t wall =
        *seconds < HISTORY_ENDS ? *seconds : HISTORY_ENDS + (*seconds - HISTORY_ENDS) % CYCLE;
    size_t low = 0; /* the last period that has begun by its own clock */
    for (size_t high = zone->count; low + 1 < high;) {
        const Period *middle = &zone->periods[(low + high) / 2];
        *(middle->since + middle->offset <= wall ? &low : &high) = (low + high) / 2;
    }
    const Period *period = &zone->periods[low];
    *seconds -= period->offset;
    return low + 1 == zone->count || wall - period->offset < period[1].since;
}
