/* Errors that are about a row. They are told apart by SQLSTATE, since their text may be in any
 * language. */
#include "db/postgres.h"

#include <stdio.h>
#include <stdlib.h>

bool postgres_is_about_a_row(const PGresult *result, const DbShape *shape)
{
    /* Triggers may raise any code, so it is the other classes that are listed. */
    static const char *const general[] = {"08", "0A", "25", "26", "28", "2D", "34",
                                          "3B", "3D", "3F", "40", "42", "53", "55",
                                          "57", "58", "72", "F0", "HV", "XX"};
    /* Some types' parsers, such as tsquery's and hstore's, report bad input with these. */
    if (postgres_has_state(result, "42601") || postgres_has_state(result, "XX000"))
        return postgres_has_spelled_column(shape);
    /* Row security shares its code with missing privileges. */
    const char *function = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
    if (function && strcmp(function, "ExecWithCheckOptions") == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(general); i++)
        if (postgres_has_state(result, general[i]))
            return false;
    return postgres_has_state(result, "");
}

/* The context ends "COPY orders, line 5, ..." in some language, so its first number is the row. */
size_t postgres_row_in_context(const PGresult *result, const PostgresTable *table)
{
    const char *context = PQresultErrorField(result, PG_DIAG_CONTEXT);
    const char *name = context ? strstr(context, table->bare_name) : NULL;
    const char *number = name ? strpbrk(name + strlen(table->bare_name), "0123456789") : NULL;
    return number ? strtoul(number, NULL, 10) : 0;
}

void postgres_describe_refusal(const PGresult *result, const DbShape *shape, DbRefusal *refusal)
{
    static const struct {
        const char *state;
        Fault code;
    } codes[] = {{"23505", FAULT_DUPLICATE},
                 {"23503", FAULT_FOREIGN_KEY},
                 {"23514", FAULT_CHECK},
                 {"23502", FAULT_MISSING}};
    *refusal = (DbRefusal){.code = FAULT_REFUSED};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (postgres_has_state(result, codes[i].state))
            refusal->code = codes[i].code;
    /* A duplicate that a trigger made elsewhere is not one that on_duplicate may skip. */
    const PostgresTable *table = shape->table->detail;
    const char *in_table = PQresultErrorField(result, PG_DIAG_TABLE_NAME);
    if (refusal->code == FAULT_DUPLICATE && table->has_triggers && !table->partitioned &&
        !(in_table && strcmp(in_table, table->bare_name) == 0))
        refusal->code = FAULT_REFUSED;

    const char *column = PQresultErrorField(result, PG_DIAG_COLUMN_NAME);
    if (refusal->code == FAULT_DUPLICATE && shape->operation == DB_INSERT && shape->key_count == 1)
        column = shape->columns[shape->key[0]]->name;
    const char *reason = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *inexact = strstr(reason, POSTGRES_INEXACT);
    const size_t place = inexact ? strtoul(inexact + strlen(POSTGRES_INEXACT), NULL, 10) : SIZE_MAX;
    if (place < shape->column_count) {
        column = shape->columns[place]->name;
        reason = "the column's type would round or cut this";
    }
    snprintf(refusal->column, sizeof refusal->column, "%s", column ? column : "");
    snprintf(refusal->reason, sizeof refusal->reason, "%s", reason);
}
