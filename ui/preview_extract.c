/* The preview of an extract: the first records of a table, as they would be written. */
#include "ui/preview_put.h"

#include "plan/extract_plan.h"

#include <stdlib.h>

static void put_records(const ExtractPlan *plan, Span bytes, Arena *arena)
{
    const Dialect *dialect = &plan->writer.format.dialect;
    Span rest = encoding_decoded(&dialect->encoding, bytes, arena);
    rest = span_from(rest, span_starts_with(rest, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
    while (rest.length > 0) {
        const Span line = utf8_head(span_take_line(&rest), PREVIEW_LONGEST_LINE);
        preview_put_line(PREVIEW_TEXT, "%.*s", SPAN_ARGS(line));
    }
}

static bool put_rows(ExtractPlan *plan, Db *db, Arena *arena, Error *error)
{
    DbQuery *query = &plan->query;
    DbRows rows = {0};
    Buffer record = {0};
    size_t rejected = 0;
    query->sql = arena_printf(arena, "%s LIMIT %d", query->sql, PREVIEW_ROWS);
    bool ok = db->driver->describe_query(db, query, arena, error);
    for (bool ended = false; ok && !ended && !db_rows_are_full(&rows, query);)
        ok = db->driver->fetch(db, query, &rows, &ended, error);
    for (size_t i = 0; i < rows.count; i++, record.length = 0) {
        WriterFault fault;
        if (writer_add_row(&plan->writer, rows.values + i * query->column_count, &record, &fault))
            put_records(plan, buffer_span(&record), arena);
        else if (rejected++ == 0)
            preview_put_line(PREVIEW_NOTE, "row %zu: %s: %s", i + 1,
                             fault.column == SIZE_MAX
                                 ? plan->name
                                 : plan->writer.format.columns[fault.column].name,
                             fault.reason);
    }
    preview_put_line(PREVIEW_SUMMARY, "the first %zu row%s, %zu rejected", rows.count,
                     text_plural(rows.count), rejected);
    free(rows.values);
    arena_free(&rows.arena);
    buffer_free(&record);
    return ok;
}

void preview_put_extract(const TaskSettings *task)
{
    const char *target = task->values[OPTION_TARGET].text;
    if (!target || !(task->values[OPTION_TABLE].text || task->values[OPTION_QUERY].text)) {
        preview_put_line(PREVIEW_PROBLEM, "an extract needs a target, and a table or a query");
        return;
    }
    preview_put_line(PREVIEW_WAITING, "%s", target);
    fflush(stdout);
    Arena arena = {0};
    ExtractPlan plan = {0};
    Error error;
    Db *db = db_connect(target, DB_READ, &error);
    if (db)
        preview_put_tables(db, &arena);
    bool ok = db && extract_plan_make(task, db, &arena, &plan, &error);
    if (ok) {
        preview_put_line(PREVIEW_TITLE, "%s", extract_plan_describe(&plan, &arena));
        put_records(&plan, plan.opening, &arena);
        /* A half-typed query could keep a server busy for hours. */
        if (plan.query.table)
            ok = put_rows(&plan, db, &arena, &error);
        else
            preview_put_line(PREVIEW_SUMMARY, "the query is valid, and has not been run");
    }
    if (!ok)
        preview_put_line(PREVIEW_PROBLEM, "%s", error.message);
    extract_plan_free(&plan);
    db_close(db);
    arena_free(&arena);
}
