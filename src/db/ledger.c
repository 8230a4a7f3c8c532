#include "db/ledger.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

static const DbOwnColumn columns[] = {
    {"target_table", TYPE_TEXT}, {"operation", TYPE_TEXT},      {"source_hash", TYPE_TEXT},
    {"part", TYPE_INTEGER},      {"version", TYPE_INTEGER},     {"partitions", TYPE_INTEGER},
    {"source_path", TYPE_TEXT},  {"source_size", TYPE_INTEGER}, {"first_record", TYPE_TEXT},
    {"layout", TYPE_TEXT},       {"load_id", TYPE_TEXT},        {"file", TYPE_INTEGER},
    {"run", TYPE_TEXT},          {"next_offset", TYPE_INTEGER}, {"next_line", TYPE_INTEGER},
    {"loaded", TYPE_INTEGER},    {"rejected", TYPE_INTEGER},    {"skipped", TYPE_INTEGER},
    {"done", TYPE_INTEGER},      {"emptied", TYPE_INTEGER},     {"updated", TYPE_TEXT}};

static const DbOwnTable definition = {columns, COUNT_OF(columns), .key_count = 4};

/* In each statement, "@" stands for the ledger's name. */

#define FIND_SQL                                                                                   \
    "SELECT version, load_id, run, file, source_path, source_hash, source_size, first_record, "    \
    "layout,"                                                                                      \
    " done, emptied, partitions, part, next_offset, next_line, loaded, rejected, skipped FROM @"   \
    " WHERE target_table = ? AND operation = ?"
#define OF_FILE " WHERE target_table = ? AND operation = ? AND source_hash = ?"
#define IN_RANGE " AND part > ? AND part <= ?"

typedef enum {
    AT_VERSION,
    AT_LOAD_ID,
    AT_RUN,
    AT_FILE,
    AT_PATH,
    AT_HASH,
    AT_SIZE,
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

enum { MOST_PARTITIONS = 65536, MOST_HELD_ROWS = 2048 };

static ShortText utc_now(void)
{
    ShortText out;
    struct tm parts;
    strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%SZ",
             gmtime_r(&(time_t){time(NULL)}, &parts));
    return out;
}

static bool change(const Ledger *ledger, const char *sql, const char *const *parameters,
                   Error *error)
{
    Arena arena = {0};
    DbResult result;
    const bool ok =
        db_query_own(ledger->db, &ledger->store, sql, parameters, &arena, &result, error);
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

Position ledger_lowest(const Ledger *ledger, const LedgerEntry *entry)
{
    Position lowest = {UINT64_MAX, 0};
    for (size_t i = ledger->first; i < MIN(ledger->end, entry->partition_count); i++)
        if (entry->partitions[i].next.offset < lowest.offset)
            lowest = entry->partitions[i].next;
    return lowest;
}

const char *ledger_create_sql(const Ledger *ledger, Arena *arena)
{
    return db_own_table_sql(ledger->db, &ledger->store, definition, arena);
}

bool ledger_create(Ledger *ledger, Error *error)
{
    return db_create_own_table(ledger->db, &ledger->store, definition, error);
}

static LedgerEntry start_entry(const DbResult *rows, size_t row, Arena *arena)
{
    const size_t count = (size_t)MIN(db_number(rows, row, AT_PARTITIONS), MOST_PARTITIONS);
    return (LedgerEntry){
        .source_path = db_cell(rows, row, AT_PATH),
        .source_hash = db_cell(rows, row, AT_HASH),
        .source_size = db_number(rows, row, AT_SIZE),
        .first_record = db_cell(rows, row, AT_FIRST_RECORD),
        .layout = db_cell(rows, row, AT_LAYOUT),
        .done = true,
        .all_done = true,
        .partition_count = count,
        .partitions = ARENA_NEW(arena, Checkpoint, count),
    };
}

static void add_row(const Ledger *ledger, const DbResult *rows, size_t row, LedgerEntry *entry)
{
    const uint64_t part = db_number(rows, row, AT_PART) - 1;
    entry->all_done &= db_number(rows, row, AT_DONE) != 0;
    if (part < ledger->first || part >= MIN(ledger->end, entry->partition_count)) {
        entry->rows_elsewhere |=
            db_number(rows, row, AT_LOADED) > 0 && !db_number(rows, row, AT_EMPTIED);
        return;
    }
    if (!entry->load_id || strcmp(db_cell(rows, row, AT_LOAD_ID), entry->load_id) > 0) {
        entry->load_id = db_cell(rows, row, AT_LOAD_ID);
        entry->run = db_cell(rows, row, AT_RUN);
        entry->file = (uint32_t)db_number(rows, row, AT_FILE);
    }
    entry->done &= db_number(rows, row, AT_DONE) != 0;
    entry->emptied |= db_number(rows, row, AT_EMPTIED) != 0;
    entry->partitions[part] = (Checkpoint){
        {db_number(rows, row, AT_OFFSET), db_number(rows, row, AT_LINE)},
        {db_number(rows, row, AT_LOADED), db_number(rows, row, AT_REJECTED),
         db_number(rows, row, AT_SKIPPED)},
    };
}

static int newest_first(const void *a, const void *b)
{
    const LedgerEntry *first = a;
    const LedgerEntry *second = b;
    const int order =
        strcmp(second->load_id ? second->load_id : "", first->load_id ? first->load_id : "");
    return order ? order : (second->file > first->file) - (second->file < first->file);
}

bool ledger_find(const Ledger *ledger, const char *source_hash, const char *source_path,
                 Arena *arena, LedgerEntry **entries, size_t *count, Error *error)
{
    DbResult rows;
    const char *path = source_path ? source_path : "";
    if (!db_query_own(
            ledger->db, &ledger->store,
            source_hash ? FIND_SQL
                " AND (source_hash = ? OR source_path IN (?, ?, ?, ?)) ORDER BY source_hash"
                        : FIND_SQL " ORDER BY source_hash",
            DB_PARAMETERS(ledger->table->identity, ledger->operation, source_hash, path,
                          arena_join(arena, path, ".", "gz"), arena_join(arena, path, ".", "zst"),
                          arena_join(arena, path, ".", "xz")),
            arena, &rows, error))
        return false;
    LedgerEntry *found = *entries = ARENA_NEW(arena, LedgerEntry, rows.row_count);
    *count = 0;
    for (size_t row = 0; row < rows.row_count; row++) {
        if (db_number(&rows, row, AT_VERSION) > LEDGER_VERSION)
            return error_refuse(error, "a newer gantry wrote the ledger's rows for this table");
        if (row == 0 || strcmp(db_cell(&rows, row, AT_HASH), db_cell(&rows, row - 1, AT_HASH)) != 0)
            found[(*count)++] = start_entry(&rows, row, arena);
        add_row(ledger, &rows, row, &found[*count - 1]);
    }
    for (size_t i = 0; i < *count; i++)
        found[i].done &= ledger_lowest(ledger, &found[i]).line > 0;
    qsort(found, *count, sizeof *found, newest_first);
    return true;
}

bool ledger_drop(const Ledger *ledger, const char *source_hash, bool every_range, Error *error)
{
    return change(ledger, "DELETE FROM @" OF_FILE IN_RANGE,
                  DB_PARAMETERS(ledger->table->identity, ledger->operation, source_hash,
                                db_digits(every_range ? 0 : ledger->first).text,
                                db_digits(every_range ? MOST_PARTITIONS : ledger->end).text),
                  error);
}

bool ledger_drop_path(const Ledger *ledger, const char *source_path, Error *error)
{
    return change(ledger,
                  "DELETE FROM @ WHERE target_table = ? AND operation = ? AND source_path = ?",
                  DB_PARAMETERS(ledger->table->identity, ledger->operation, source_path), error);
}

static Value text_value(const char *text, Arena *arena)
{
    return value_of_bytes(VALUE_TEXT, arena_span(arena, span_of(text)));
}

static Value number_value(uint64_t number)
{
    return (Value){.kind = VALUE_INTEGER, .integer = (int64_t)number};
}

static void hold_row(Ledger *ledger, const LedgerEntry *entry, size_t partition)
{
    DbRows *held = &ledger->held;
    Arena *arena = &held->arena;
    const Checkpoint *at = &entry->partitions[partition];
    const Value row[COUNT_OF(columns)] = {text_value(ledger->table->identity, arena),
                                          text_value(ledger->operation, arena),
                                          text_value(entry->source_hash, arena),
                                          number_value(partition + 1),
                                          number_value(LEDGER_VERSION),
                                          number_value(entry->partition_count),
                                          text_value(entry->source_path, arena),
                                          number_value(entry->source_size),
                                          text_value(entry->first_record, arena),
                                          text_value(entry->layout, arena),
                                          text_value(entry->load_id, arena),
                                          number_value(entry->file),
                                          text_value(entry->run, arena),
                                          number_value(at->next.offset),
                                          number_value(at->next.line),
                                          number_value(at->counts.loaded),
                                          number_value(at->counts.rejected),
                                          number_value(at->counts.skipped),
                                          number_value(0),
                                          number_value(0),
                                          text_value(utc_now().text, arena)};
    memcpy(db_add_row(held, COUNT_OF(row)), row, sizeof row);
}

bool ledger_flush(Ledger *ledger, Error *error)
{
    if (ledger->held.count == 0)
        return true;
    const bool ok = db_insert_own(ledger->db, &ledger->store, definition, &ledger->held, error);
    db_free_rows(&ledger->held);
    return ok;
}

bool ledger_claim(Ledger *ledger, LedgerEntry *entry, Position start, Error *error)
{
    const size_t end = MIN(ledger->end, entry->partition_count);
    entry->is_deferred = true;
    for (size_t i = ledger->first; i < end; i++)
        entry->is_deferred &= entry->partitions[i].next.line == 0;
    /* Instances begin loads of their own, and a run without a range may finish them. */
    bool ok =
        entry->is_deferred ||
        change(ledger, "UPDATE @ SET load_id = ?, done = 0" OF_FILE IN_RANGE " AND load_id <> ?",
               DB_PARAMETERS(entry->load_id, ledger->table->identity, ledger->operation,
                             entry->source_hash, db_digits(ledger->first).text,
                             db_digits(ledger->end).text, entry->load_id),
               error);
    for (size_t i = ledger->first; ok && i < end; i++) {
        if (entry->partitions[i].next.line > 0)
            continue;
        entry->partitions[i].next = start;
        if (!entry->is_deferred)
            hold_row(ledger, entry, i);
    }
    return ok && (entry->is_deferred || ledger_flush(ledger, error));
}

bool ledger_settle(Ledger *ledger, LedgerEntry *entry, Error *error)
{
    if (!entry->is_deferred)
        return true;
    entry->is_deferred = false;
    for (size_t i = ledger->first; i < MIN(ledger->end, entry->partition_count); i++)
        hold_row(ledger, entry, i);
    return ledger->held.count < MOST_HELD_ROWS || ledger_flush(ledger, error);
}

bool ledger_advance(const Ledger *ledger, Db *db, LedgerEntry *entry, size_t partition,
                    Checkpoint to, Error *error)
{
    static const char sql[] =
        "UPDATE @ SET next_offset = ?, next_line = ?, loaded = ?, rejected = ?, skipped = ?,"
        " run = ?, updated = ?" OF_FILE " AND part = ? AND load_id = ? AND next_offset = ?";
    Arena arena = {0};
    DbResult result;
    const bool ok =
        db_query_own(db, &ledger->store, sql,
                     DB_PARAMETERS(db_digits(to.next.offset).text, db_digits(to.next.line).text,
                                   db_digits(to.counts.loaded).text,
                                   db_digits(to.counts.rejected).text,
                                   db_digits(to.counts.skipped).text, entry->run, utc_now().text,
                                   ledger->table->identity, ledger->operation, entry->source_hash,
                                   db_digits(partition + 1).text, entry->load_id,
                                   db_digits(entry->partitions[partition].next.offset).text),
                     &arena, &result, error) &&
        (result.changed == 1 || !ledger->store.exists ||
         error_fail(error, "another run has changed this load's rows in the ledger %s",
                    ledger->store.name));
    entry->partitions[partition] = to;
    arena_free(&arena);
    return ok;
}

bool ledger_mark_done(Ledger *ledger, const char *load_id, const char *run, Error *error)
{
    Arena arena = {0};
    DbResult result;
    const bool ok =
        ledger_flush(ledger, error) &&
        db_query_own(ledger->db, &ledger->store,
                     "UPDATE @ SET done = 1, run = ? WHERE target_table = ? AND load_id = ? AND "
                     "done = 0" IN_RANGE,
                     DB_PARAMETERS(run, ledger->table->identity, load_id,
                                   db_digits(ledger->first).text, db_digits(ledger->end).text),
                     &arena, &result, error) &&
        (result.changed > 0 || !ledger->store.exists ||
         error_fail(error, "another run has finished this load"));
    arena_free(&arena);
    return ok;
}

bool ledger_mark_emptied(const Ledger *ledger, Error *error)
{
    /* In one statement, since another instance may commit its first rows at any time. */
    char *sql = memory_printf(
        "UPDATE @ SET emptied = 1 WHERE target_table = ? AND emptied = 0 AND loaded > 0"
        " AND NOT EXISTS (SELECT 1 FROM %s)",
        ledger->table->sql_name);
    const bool ok = change(ledger, sql, DB_PARAMETERS(ledger->table->identity), error);
    free(sql);
    return ok;
}

bool ledger_forget(const Ledger *ledger, Error *error)
{
    return change(ledger, "DELETE FROM @ WHERE target_table = ?",
                  DB_PARAMETERS(ledger->table->identity), error);
}
