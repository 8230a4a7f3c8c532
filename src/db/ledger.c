#include "db/ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* In each statement, "@" stands for the ledger's name. */
static const char create_sql[] =
    "CREATE TABLE IF NOT EXISTS @ (version integer NOT NULL, target_table text NOT NULL,"
    " source_hash text NOT NULL, part integer NOT NULL, partitions integer NOT NULL,"
    " source_path text NOT NULL, first_record text NOT NULL, layout text NOT NULL,"
    " load_id text NOT NULL, run text NOT NULL, next_offset bigint NOT NULL,"
    " next_line bigint NOT NULL, loaded bigint NOT NULL, rejected bigint NOT NULL,"
    " skipped bigint NOT NULL, done integer NOT NULL, emptied integer NOT NULL,"
    " updated text NOT NULL, PRIMARY KEY (target_table, source_hash, part))";

static const char find_sql[] =
    "SELECT version, load_id, run, source_path, source_hash, first_record, layout, done, emptied,"
    " partitions, part, next_offset, next_line, loaded, rejected, skipped FROM @"
    " WHERE target_table = ? AND (source_hash = ? OR source_path = ?)"
    " ORDER BY load_id DESC, source_hash, part";

typedef enum {
    AT_VERSION,
    AT_LOAD_ID,
    AT_RUN,
    AT_PATH,
    AT_HASH,
    AT_FIRST_RECORD,
    AT_LAYOUT,
    AT_DONE,
    AT_EMPTIED,
    AT_PARTITIONS,
    AT_PART,
    AT_OFFSET,
    AT_LINE,
    AT_LOADED,
    AT_REJECTED,
    AT_SKIPPED,
} FoundColumn;

static ShortText digits(uint64_t number)
{
    ShortText out;
    snprintf(out.text, sizeof out.text, "%" PRIu64, number);
    return out;
}

static ShortText utc_now(void)
{
    ShortText out;
    struct tm parts;
    strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%SZ",
             gmtime_r(&(time_t){time(NULL)}, &parts));
    return out;
}

static bool query(const Ledger *ledger, const char *sql, const char *const *parameters,
                  Arena *arena, DbResult *result, Error *error)
{
    const size_t at = strcspn(sql, "@");
    sql = arena_printf(arena, "%.*s%s%s", (int)at, sql, ledger->store.sql_name, sql + at + 1);
    return ledger->db->driver->query(ledger->db, sql, parameters, arena, result, error) ||
           (error->code != EXIT_STOPPED &&
            error_context(error, "the ledger %s", ledger->store.name));
}

/* `changed` may be NULL. */
static bool change(const Ledger *ledger, const char *sql, const char *const *parameters,
                   uint64_t *changed, Error *error)
{
    Arena arena = {0};
    DbResult result = {0};
    const bool ok = !ledger->store.exists || query(ledger, sql, parameters, &arena, &result, error);
    if (changed)
        *changed = result.changed;
    arena_free(&arena);
    return ok;
}

Counts ledger_total(const LedgerEntry *entry)
{
    Counts total = {0};
    for (size_t i = 0; i < entry->partition_count; i++)
        total = counts_sum(total, entry->partitions[i].counts);
    return total;
}

bool ledger_open(Ledger *ledger, Db *db, const char *name, const DbTable *table, Arena *arena,
                 Error *error)
{
    *ledger = (Ledger){.db = db, .table_id = table->identity};
    if (!db->driver->describe(db, name, arena, &ledger->store, error))
        return false;
    return strcmp(ledger->store.identity, table->identity) != 0 ||
           error_refuse(error, "%s is the ledger; set table or ledger to another name", name);
}

static uint64_t number_at(const DbResult *rows, size_t row, FoundColumn column)
{
    return strtoull(db_cell(rows, row, column), NULL, 10);
}

/* Reads the entry whose rows start at `first`. */
static bool read_entry(const DbResult *rows, size_t first, Arena *arena, LedgerEntry *entry,
                       Error *error)
{
    if (number_at(rows, first, AT_VERSION) > LEDGER_VERSION)
        return error_refuse(error, "a newer gantry wrote the ledger's rows for this file");
    *entry = (LedgerEntry){
        .load_id = db_cell(rows, first, AT_LOAD_ID),
        .run = db_cell(rows, first, AT_RUN),
        .source_path = db_cell(rows, first, AT_PATH),
        .source_hash = db_cell(rows, first, AT_HASH),
        .first_record = db_cell(rows, first, AT_FIRST_RECORD),
        .layout = db_cell(rows, first, AT_LAYOUT),
        .done = number_at(rows, first, AT_DONE),
        .emptied = number_at(rows, first, AT_EMPTIED),
        .partition_count = number_at(rows, first, AT_PARTITIONS),
    };
    bool whole = entry->partition_count > 0 && entry->partition_count <= rows->row_count - first;
    entry->partitions = ARENA_NEW(arena, Checkpoint, whole ? entry->partition_count : 0);
    for (size_t i = 0; whole && i < entry->partition_count; i++) {
        const size_t row = first + i;
        whole = number_at(rows, row, AT_PART) == i + 1;
        entry->partitions[i] = (Checkpoint){
            {number_at(rows, row, AT_OFFSET), number_at(rows, row, AT_LINE)},
            {number_at(rows, row, AT_LOADED), number_at(rows, row, AT_REJECTED),
             number_at(rows, row, AT_SKIPPED)},
        };
    }
    return whole || error_refuse(error,
                                 "the ledger has lost some of its rows for %s; to load it anew, "
                                 "delete the rest (source_hash = '%s')",
                                 entry->source_path, entry->source_hash);
}

bool ledger_find(const Ledger *ledger, const char *source_hash, const char *source_path,
                 Arena *arena, LedgerEntry **entries, size_t *count, Error *error)
{
    DbResult rows = {0};
    if (ledger->store.exists &&
        !query(ledger, find_sql, DB_PARAMETERS(ledger->table_id, source_hash, source_path), arena,
               &rows, error))
        return false;
    *entries = ARENA_NEW(arena, LedgerEntry, rows.row_count);
    *count = 0;
    for (size_t row = 0; row < rows.row_count; row += (*entries)[(*count)++].partition_count)
        if (!read_entry(&rows, row, arena, &(*entries)[*count], error))
            return false;
    return true;
}

bool ledger_add(Ledger *ledger, const LedgerEntry *entry, Error *error)
{
    static const char insert_sql[] =
        "INSERT INTO @ (version, target_table, source_hash, part, partitions, source_path,"
        " first_record, layout, load_id, run, next_offset, next_line, updated, loaded, rejected,"
        " skipped, done, emptied) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0)";
    const bool existed = ledger->store.exists;
    ledger->store.exists = true;
    bool ok = existed ? change(ledger, "DELETE FROM @ WHERE target_table = ? AND source_hash = ?",
                               DB_PARAMETERS(ledger->table_id, entry->source_hash), NULL, error)
                      : change(ledger, create_sql, NULL, NULL, error);
    for (size_t i = 0; ok && i < entry->partition_count; i++) {
        const Position next = entry->partitions[i].next;
        ok = change(ledger, insert_sql,
                    DB_PARAMETERS(digits(LEDGER_VERSION).text, ledger->table_id, entry->source_hash,
                                  digits(i + 1).text, digits(entry->partition_count).text,
                                  entry->source_path, entry->first_record, entry->layout,
                                  entry->load_id, entry->run, digits(next.offset).text,
                                  digits(next.line).text, utc_now().text),
                    NULL, error);
    }
    return ok;
}

bool ledger_advance(const Ledger *ledger, const LedgerEntry *entry, size_t partition,
                    const Checkpoint *from, const Checkpoint *to, Error *error)
{
    static const char sql[] =
        "UPDATE @ SET next_offset = ?, next_line = ?, loaded = ?, rejected = ?, skipped = ?,"
        " run = ?, updated = ? WHERE target_table = ? AND source_hash = ? AND part = ?"
        " AND load_id = ? AND next_offset = ?";
    uint64_t changed;
    return change(ledger, sql,
                  DB_PARAMETERS(digits(to->next.offset).text, digits(to->next.line).text,
                                digits(to->counts.loaded).text, digits(to->counts.rejected).text,
                                digits(to->counts.skipped).text, entry->run, utc_now().text,
                                ledger->table_id, entry->source_hash, digits(partition + 1).text,
                                entry->load_id, digits(from->next.offset).text),
                  &changed, error) &&
           (changed == 1 ||
            error_fail(error, "another run has changed this load's rows in the ledger %s",
                       ledger->store.name));
}

bool ledger_mark_done(const Ledger *ledger, const LedgerEntry *entry, Error *error)
{
    uint64_t changed;
    return change(ledger,
                  "UPDATE @ SET done = 1, run = ? WHERE target_table = ? AND source_hash = ?"
                  " AND load_id = ? AND done = 0",
                  DB_PARAMETERS(entry->run, ledger->table_id, entry->source_hash, entry->load_id),
                  &changed, error) &&
           (changed > 0 || error_fail(error, "another run has finished this load"));
}

bool ledger_mark_emptied(const Ledger *ledger, Error *error)
{
    return change(ledger,
                  "UPDATE @ SET emptied = 1 WHERE target_table = ? AND emptied = 0 AND loaded > 0",
                  DB_PARAMETERS(ledger->table_id), NULL, error);
}

bool ledger_forget(const Ledger *ledger, Error *error)
{
    return change(ledger, "DELETE FROM @ WHERE target_table = ?", DB_PARAMETERS(ledger->table_id),
                  NULL, error);
}
