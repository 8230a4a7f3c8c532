/*
 * Text in pass-through mode. The server takes all that a client sends to be in one encoding, so for
 * the length of a write that is the source's, and statements and messages are converted to match.
 */
#include "db/postgres.h"

#include "base/utf8.h"

#include <stdio.h>

const char *postgres_name_encoding(const Encoding *encoding)
{
    /* libpq knows most of iconv's names, but for the code pages. */
    static const char *const others[][2] = {
        {"cp932", "SJIS"}, {"windows-31j", "SJIS"}, {"cp936", "GBK"},     {"cp949", "UHC"},
        {"cp950", "BIG5"}, {"gb2312", "EUC_CN"},    {"ibm866", "WIN866"}, {"ascii", "LATIN1"},
    };
    char name[sizeof encoding->name + 3];
    const bool is_page = strncasecmp(encoding->name, "cp", 2) == 0;
    snprintf(name, sizeof name, "%s%s", is_page ? "win" : "", encoding->name + (is_page ? 2 : 0));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcasecmp(encoding->name, others[i][0]) == 0)
            return others[i][1];
    const int number = pg_char_to_encoding(name);
    return number < 0 ? NULL : pg_encoding_to_char(number);
}

const char *postgres_for_wire(Postgres *db, const char *sql)
{
    if (!db->encoding)
        return sql;
    db->encoded_sql.length = 0;
    return encoding_encode(db->encoding, span_of(sql), &db->encoded_sql)
               ? buffer_text(&db->encoded_sql)
               : "DO 'BEGIN RAISE feature_not_supported USING MESSAGE = ''a name in the table "
                 "cannot be written in the encoding of pass_through_mode''; END'";
}

static void decode_in_place(const Encoding *encoding, char *text, size_t size)
{
    Arena arena = {0};
    const Span decoded = encoding_decoded(encoding, arena_span(&arena, span_of(text)), &arena);
    snprintf(text, size, "%.*s", SPAN_ARGS(decoded));
    arena_free(&arena);
}

static void decode_refusal(const Encoding *encoding, DbRefusal *refusal)
{
    if (!utf8_is_valid(span_of(refusal->column)))
        decode_in_place(encoding, refusal->column, sizeof refusal->column);
    if (!utf8_is_valid(span_of(refusal->reason)))
        decode_in_place(encoding, refusal->reason, sizeof refusal->reason);
}

static bool declare(Postgres *db, const char *name, Error *error)
{
    char sql[64];
    snprintf(sql, sizeof sql, "SET LOCAL client_encoding = '%s'", name);
    return postgres_check(db, postgres_send(db, sql), error);
}

bool postgres_write(Db *base, const DbShape *shape, DbWrite *write, Error *error)
{
    Postgres *db = (Postgres *)base;
    if (!shape->encoding)
        return postgres_write_rows(db, shape, write, error);
    db->encoding = shape->encoding;
    const bool ok = declare(db, postgres_name_encoding(shape->encoding), error) &&
                    postgres_write_rows(db, shape, write, error);
    db->encoding = NULL;
    decode_refusal(shape->encoding, &write->refusal);
    decode_refusal(shape->encoding, &write->why);
    return ok && declare(db, "UTF8", error);
}
