/* A load holds its partitions by advisory locks. */
#include "db/postgres.h"

#include "base/clock.h"
#include "base/hash.h"

static const double retry_seconds = 0.05;

/* Runs `function` on the advisory lock of each partition, and tells whether all said true. */
static bool lock_each(Db *db, const char *function, const char *const *range, bool *all,
                      Error *error)
{
    Arena arena = {0};
    DbResult result = {0};
    const char *sql = arena_printf(
        &arena, "SELECT bool_and(%s(?, part)) FROM generate_series(?::int + 1, ?::int) part",
        function);
    const bool ok = postgres_driver.query(db, sql, range, &arena, &result, error);
    *all = ok && result.row_count > 0 && db_cell(&result, 0, 0)[0] == 't';
    arena_free(&arena);
    return ok;
}

/*
 * A load's connections share its locks. A newcomer tests them by taking them exclusively for its
 * transaction, inside a savepoint so that it can let go again.
 */
static bool claim_locks(Postgres *db, const char *const *range, bool alone, Arena *arena,
                        Error *error)
{
    Db *base = &db->base;
    bool all;
    if (!alone)
        return lock_each(base, "pg_try_advisory_lock_shared", range, &all, error) &&
               (all || postgres_driver.query(base,
                                             "SELECT pg_advisory_lock_shared(?, part) FROM "
                                             "generate_series(?::int + 1, ?::int) part",
                                             range, arena, NULL, error));
    if (!postgres_driver.query(base, "SELECT pg_advisory_xact_lock(?, 0)", DB_PARAMETERS(range[0]),
                               arena, NULL, error))
        return false;
    for (const double deadline = clock_now() + DB_CLAIM_SECONDS;; clock_sleep(retry_seconds)) {
        if (!postgres_run(db, "SAVEPOINT gantry_claim", error) ||
            !lock_each(base, "pg_try_advisory_xact_lock", range, &all, error) ||
            (all && !lock_each(base, "pg_try_advisory_lock_shared", range, &all, error)) ||
            !postgres_run(db, "ROLLBACK TO gantry_claim; RELEASE gantry_claim", error))
            return false;
        if (all)
            return true;
        if (clock_now() > deadline)
            return db_refuse_claim(error);
    }
}

bool postgres_claim(Db *base, const char *name, size_t first, size_t end, bool alone, Error *error)
{
    Arena arena = {0};
    const char *const *range =
        DB_PARAMETERS(arena_printf(&arena, "%d", (int)(hash_number(span_of(name), 0) >> 33)),
                      arena_printf(&arena, "%zu", first), arena_printf(&arena, "%zu", end));
    const bool ok = claim_locks((Postgres *)base, range, alone, &arena, error);
    arena_free(&arena);
    return ok;
}
