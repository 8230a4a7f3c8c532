/* Moves a table's sequences past the ids that a load has given. */
#include "db/postgres.h"

/* Those that a column owns, or that its default or its domain's calls; also behind a view of one
 * table. */
static const char sequences_sql[] =
    "WITH behind AS (SELECT DISTINCT refobjid FROM pg_rewrite r, pg_depend WHERE ev_type = '1'"
    "  AND ev_class = $1::regclass AND (classid, objid) = ('pg_rewrite'::regclass, r.oid)"
    "  AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class),"
    " tables(id) AS (SELECT $1::regclass::oid UNION SELECT min(refobjid) FROM behind HAVING "
    "count(*) = 1)"
    " SELECT attname, seqrelid::regclass::text FROM pg_sequence, pg_attribute, ("
    "  SELECT id, refobjsubid, objid FROM tables, pg_depend WHERE classid = 'pg_class'::regclass"
    "   AND (refclassid, refobjid) = ('pg_class'::regclass, id)"
    "  UNION SELECT id, adnum, refobjid FROM tables, pg_attrdef d, pg_depend WHERE adrelid = id"
    "   AND (classid, objid) = ('pg_attrdef'::regclass, d.oid)"
    "   AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%::regclass)'"
    "  UNION SELECT id, attnum, refobjid FROM tables, pg_attribute, pg_type t, pg_depend"
    "   WHERE attrelid = id AND NOT atthasdef AND t.oid = atttypid"
    "   AND typdefault LIKE 'nextval(%::regclass)' AND (classid, objid) = ('pg_type'::regclass, "
    "t.oid)"
    " ) found(id, number, sequence)"
    " WHERE (attrelid, attnum, seqrelid) = (id, number, sequence) ORDER BY 1, 2";

static bool move_sequence(Postgres *db, const DbTable *table, const char *column,
                          const char *sequence, Buffer *notes, Arena *arena, Error *error)
{
    const char *sql = arena_printf(arena,
                                   "SELECT setval(seqrelid, top) FROM pg_sequence,"
                                   " (SELECT max(%s)::bigint AS top FROM %s) t, %s s"
                                   " WHERE seqrelid = $1::regclass AND seqincrement > 0"
                                   " AND top <= seqmax AND top >= s.last_value",
                                   db_quote_name(arena, column), table->sql_name, sequence);
    if (!postgres_savepoint(&db->base, DB_SAVEPOINT_SET, error))
        return false;
    PGresult *result = postgres_await(
        db, PQsendQueryParams(db->connection, sql, 1, NULL, &sequence, NULL, NULL, 0));
    const bool is_forbidden = postgres_has_state(result, "42501");
    if (is_forbidden)
        buffer_printf(notes, "this role may not move the sequence %s past the loaded ids; ",
                      sequence);
    return (postgres_check(db, result, error) ||
            (is_forbidden && postgres_savepoint(&db->base, DB_SAVEPOINT_UNDO, error))) &&
           postgres_savepoint(&db->base, DB_SAVEPOINT_RELEASE, error);
}

bool postgres_finish(Db *base, const DbShape *shape, Buffer *notes, Error *error)
{
    if (shape->column_count == 0 || shape->operation == DB_DELETE)
        return true;
    Arena arena = {0};
    DbResult found = {0};
    bool ok = base->driver->query(base, sequences_sql, DB_PARAMETERS(shape->table->sql_name),
                                  &arena, &found, error);
    for (size_t row = 0; row < found.row_count; row++)
        for (const DbColumn **column = shape->columns;
             ok && column < shape->columns + shape->column_count; column++)
            if (type_is_number((*column)->type.kind) &&
                strcmp((*column)->name, db_cell(&found, row, 0)) == 0)
                ok = move_sequence((Postgres *)base, shape->table, (*column)->name,
                                   db_cell(&found, row, 1), notes, &arena, error);
    arena_free(&arena);
    return ok;
}
