/* What an extract asks the database for, and which partition each row belongs to. */
#include "plan/extract_plan.h"

#include "base/hash.h"
#include "plan/keys.h"

#include <ctype.h>

/* A prime, and a multiplier that keeps every product within 31 bits, for any database's integers.
 */
enum { KEY_MODULUS = 65521, KEY_MULTIPLIER = 30011 };

static bool is_only_comments(const char *sql)
{
    for (const char *end;; sql = end) {
        while (isspace((unsigned char)*sql) || *sql == ';')
            sql++;
        const char *close = strncmp(sql, "/*", 2) == 0 ? strstr(sql + 2, "*/") : NULL;
        if (!close && strncmp(sql, "--", 2) != 0)
            return *sql == '\0';
        end = close ? close + 2 : sql + strcspn(sql, "\n");
    }
}

/* Drops a last ';' and the comments after it. One inside a string has an odd number of quotes
 * before it. */
static const char *without_terminator(const char *sql, Arena *arena)
{
    bool quoted = false;
    for (const char *at = sql; *at; at++) {
        quoted ^= *at == '\'';
        if (*at == ';' && is_only_comments(at) && (!quoted || !strchr(at, '\'')))
            return arena_copy(arena, sql, (size_t)(at - sql));
    }
    return sql;
}

static const DbKey *primary_key(const DbTable *table)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (table->keys[i].primary)
            return &table->keys[i];
    return NULL;
}

/* A load could not take a generated column back, so it is left out unless it is listed. */
static const char *select_table(const TaskSettings *task, const Db *db, Arena *arena,
                                ExtractPlan *plan)
{
    const DbTable *table = plan->query.table;
    const DbKey *key = primary_key(table);
    const DbColumn *last_of_key = NULL;
    Buffer sql = {0};
    plan->key = ARENA_NEW(arena, size_t, table->column_count);
    for (size_t i = 0, place = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        if (column->generated && !settings_find_column(task, column->name))
            continue;
        buffer_printf(&sql, "%s%s", place ? ", " : "SELECT ", db_quote_name(arena, column->name));
        if (key && keys_include(key, i)) {
            plan->key[plan->key_count++] = place;
            last_of_key = column;
        }
        place++;
    }
    buffer_printf(&sql, " FROM %s", table->sql_name);
    const PartRange range = settings_range(task);
    plan->has_number_key =
        last_of_key && plan->key_count == 1 && last_of_key->type.kind == TYPE_INTEGER;
    /* Only a server is sure to have integers there, and only a server has a network to spare. */
    plan->is_filtered = plan->has_number_key && range.given && db->driver->is_server;
    if (last_of_key && plan->is_filtered)
        buffer_printf(&sql, " WHERE abs(%s %% %d) * %d %% %d %% %zu BETWEEN %zu AND %zu",
                      db_quote_name(arena, last_of_key->name), KEY_MODULUS, KEY_MULTIPLIER,
                      KEY_MODULUS, plan->partition_count, range.first, range.end - 1);
    return arena_adopt(arena, buffer_text(&sql));
}

bool extract_plan_query(const TaskSettings *task, Db *db, Arena *arena, ExtractPlan *plan,
                        Error *error)
{
    const char *sql = task->values[OPTION_QUERY].text;
    plan->partition_count = (size_t)task->values[OPTION_PARTITIONS].number;
    if (sql) {
        plan->name = "query";
        plan->query.sql = without_terminator(sql, arena);
        return db->driver->describe_query(db, &plan->query, arena, error) ||
               error_context(error, "query");
    }
    DbTable *table = ARENA_NEW(arena, DbTable, 1);
    if (!db->driver->describe(db, task->values[OPTION_TABLE].text, arena, table, error))
        return false;
    if (!table->exists)
        return error_refuse(error, "there is no table %s", table->name);
    plan->name = table->name;
    plan->query.table = table;
    plan->query.sql = select_table(task, db, arena, plan);
    return db->driver->describe_query(db, &plan->query, arena, error);
}

size_t extract_plan_partition(const ExtractPlan *plan, const Value *row)
{
    if (plan->has_number_key && row[plan->key[0]].kind == VALUE_INTEGER) {
        const int64_t rest = row[plan->key[0]].integer % KEY_MODULUS;
        return (uint32_t)(rest < 0 ? -rest : rest) * KEY_MULTIPLIER % KEY_MODULUS %
               (uint32_t)plan->partition_count;
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < (plan->key_count ? plan->key_count : plan->query.column_count); i++) {
        const Value *value = &row[plan->key_count ? plan->key[i] : i];
        const uint64_t word =
            value_has_bytes(value) ? hash_number(value_bytes(value), 0) : (uint64_t)value->integer;
        hash = (hash ^ hash >> 32 ^ word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (size_t)((hash >> 32) * plan->partition_count >> 32);
}
