/* The operator's own statements. Any that the server would commit at is refused. */
#include "db/maria.h"

#include "base/utf8.h"

#include <ctype.h>
#include <mysqld_error.h>

/* The length of the comment or quoted text that starts `sql`, or else 1. */
static size_t token_length(Span sql)
{
    const char first = sql.data[0];
    size_t length = 1;
    if (span_starts_with(sql, "/*")) {
        const char *close = memmem(sql.data + 2, sql.length - 2, "*/", 2);
        return close ? (size_t)(close + 2 - sql.data) : sql.length;
    }
    if (first == '#' ||
        (span_starts_with(sql, "--") && (sql.length == 2 || isspace((unsigned char)sql.data[2]))))
        return span_cut(&sql, '\n').length;
    if (!strchr("'\"`", first))
        return 1;
    while (length < sql.length && sql.data[length] != first)
        length += sql.data[length] == '\\' && first != '`' ? 2 : 1;
    return span_head(sql, length + 1).length;
}

/* The server runs what a comment holds that starts with ! or M!. */
static Span without_lead(Span sql)
{
    while (sql.length > 0 && !span_starts_with(sql, "/*!") && !span_starts_with(sql, "/*M!") &&
           (isspace((unsigned char)sql.data[0]) || sql.data[0] == '#' ||
            (strchr("/-", sql.data[0]) && token_length(sql) > 1)))
        sql = span_from(sql, token_length(sql));
    return sql;
}

/* Empty at the end. */
static Span take_statement(Span *rest)
{
    while (span_starts_with(*rest = without_lead(*rest), ";"))
        *rest = span_from(*rest, 1);
    size_t length = 0;
    while (length < rest->length && rest->data[length] != ';')
        length += token_length(span_from(*rest, length));
    const Span statement = span_head(*rest, length);
    *rest = span_from(*rest, length);
    return statement;
}

bool maria_starts_with(Span statement, const char *starts)
{
    for (Span choices = span_of(starts); choices.length > 0;) {
        Span rest = statement;
        bool matches = true;
        for (Span words = span_cut(&choices, '|'); matches && words.length > 0;) {
            const Span word = span_cut(&words, ' ');
            rest = without_lead(rest);
            matches =
                rest.length >= word.length && strncasecmp(rest.data, word.data, word.length) == 0;
            rest = span_from(rest, matches ? word.length : 0);
        }
        if (matches)
            return true;
    }
    return false;
}

static bool check_statement(Maria *db, Span statement, Arena *arena, Error *error)
{
    if (maria_try(db, arena_span(arena, statement).data, error) == ER_PARSE_ERROR)
        return error_refuse(error, "%s", error->message);
    const Span start = utf8_head(span_take_line(&(Span){statement.data, statement.length}), 60);
    return (maria_starts_with(statement, "insert|update|delete|replace|select|with|(|set|call|do|"
                                         "create temporary|drop temporary") &&
            !maria_starts_with(statement,
                               "set password|set autocommit|set default role|set statement")) ||
           error_refuse(
               error,
               "the server would commit at \"%.*s\", so it could not run exactly once with "
               "the ledger's mark; run it outside the load",
               SPAN_ARGS(start));
}

static bool run_statement(Maria *db, Span statement, Arena *arena, Error *error)
{
    return maria_run(db, arena_span(arena, statement).data, error);
}

/* In the server's own sql_mode, which the operator wrote them for. */
static bool for_each(Maria *db, const char *sql,
                     bool (*act)(Maria *db, Span statement, Arena *arena, Error *error),
                     Error *error)
{
    Arena arena = {0};
    Span rest = span_of(sql);
    bool ok = maria_run(db, "SET sql_mode = DEFAULT, @gantry_zone = @@time_zone", error);
    for (Span statement; ok && (statement = take_statement(&rest)).length > 0; arena_reset(&arena))
        ok = act(db, statement, &arena, error);
    arena_free(&arena);
    /* What decides a row's fate goes back to what the plan and the other streams have. */
    return maria_run(db,
                     "SET NAMES utf8mb4; SET sql_mode = " MARIA_SQL_MODE
                     ", time_zone = @gantry_zone, foreign_key_checks = 1, unique_checks = 1",
                     ok ? error : &(Error){0}) &&
           ok;
}

bool maria_check_script(Db *db, const char *sql, Error *error)
{
    return for_each((Maria *)db, sql, check_statement, error);
}

bool maria_run_script(Db *base, const char *sql, Error *error)
{
    Maria *db = (Maria *)base;
    /* Only running a procedure tells whether it commits, which takes the savepoint with it. */
    return maria_run(db, "SAVEPOINT gantry_script", error) &&
           for_each(db, sql, run_statement, error) &&
           (maria_run(db, "RELEASE SAVEPOINT gantry_script", error) ||
            (mysql_errno(db->connection) == ER_SP_DOES_NOT_EXIST &&
             error_fail(
                 error,
                 "it ended the transaction, so what it did stays, with no mark in the ledger")));
}
