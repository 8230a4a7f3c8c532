#include "db/board.h"

#include <stdlib.h>

enum { BOARD_VERSION = 1, KEY_COLUMNS = 2 };

static const DbOwnColumn columns[] = {
    {"array_id", TYPE_TEXT},    {"instance", TYPE_INTEGER},  {"version", TYPE_INTEGER},
    {"state", TYPE_INTEGER},    {"exit_code", TYPE_INTEGER}, {"serial", TYPE_INTEGER},
    {"rejected", TYPE_INTEGER}, {"words", TYPE_TEXT},        {"files", TYPE_TEXT}};

bool board_find(Board *board, Db *db, const char *ledger, const char *array, Arena *arena,
                Error *error)
{
    const int bare = (int)strlen(ledger) - (strchr("\"`", ledger[strlen(ledger) - 1]) != NULL);
    *board = (Board){db, .array = array};
    const bool ok =
        db->driver->describe(db, arena_printf(arena, "%.*s_board%s", bare, ledger, ledger + bare),
                             arena, &board->store, error);
    board->store.exists &= !board->store.unreadable;
    return ok;
}

bool board_create(Board *board, Error *error)
{
    return db_create_own_table(board->db, &board->store,
                               (DbOwnTable){columns, COUNT_OF(columns), KEY_COLUMNS}, error);
}

bool board_read(const Board *board, Arena *arena, BoardRow **rows, size_t *count, Error *error)
{
    DbResult found;
    if (!db_query_own(board->db, &board->store,
                      "SELECT version, state, exit_code, serial, rejected, words, files FROM @ "
                      "WHERE array_id = ? ORDER BY instance",
                      DB_PARAMETERS(board->array), arena, &found, error))
        return false;
    *rows = ARENA_NEW(arena, BoardRow, *count = found.row_count);
    for (size_t i = 0; i < found.row_count; i++) {
        if (db_number(&found, i, 0) > BOARD_VERSION)
            return error_refuse(error, "a newer gantry wrote this array's rows in %s",
                                board->store.name);
        (*rows)[i] = (BoardRow){(BoardState)db_number(&found, i, 1),
                                (ExitCode)db_number(&found, i, 2),
                                db_number(&found, i, 3),
                                db_number(&found, i, 4),
                                db_cell(&found, i, 5),
                                db_cell(&found, i, 6)};
    }
    return true;
}

bool board_open_array(const Board *board, size_t instance_count, const char *files, Error *error)
{
    Arena arena = {0};
    bool ok = db_query_own(board->db, &board->store, "DELETE FROM @ WHERE array_id = ?",
                           DB_PARAMETERS(board->array), &arena, NULL, error);
    for (size_t i = 0; ok && i <= instance_count; i++)
        ok = db_query_own(board->db, &board->store,
                          "INSERT INTO @ VALUES (?, ?, ?, 0, 0, 0, 0, '', ?)",
                          DB_PARAMETERS(board->array, db_digits(i).text,
                                        db_digits(BOARD_VERSION).text, i ? "" : files),
                          &arena, NULL, error);
    arena_free(&arena);
    return ok;
}

bool board_write(const Board *board, size_t instance, const BoardRow *row, Error *error)
{
    Arena arena = {0};
    const bool ok =
        db_query_own(board->db, &board->store,
                     "UPDATE @ SET state = ?, exit_code = ?, serial = ?, words = ? WHERE array_id "
                     "= ? AND instance = ?",
                     DB_PARAMETERS(db_digits(row->state).text, db_digits(row->exit).text,
                                   db_digits(row->serial).text, row->text, board->array,
                                   db_digits(instance).text),
                     &arena, NULL, error);
    arena_free(&arena);
    return ok;
}

bool board_end_array(const Board *board, Error *error)
{
    return board_write(board, 0, &(BoardRow){BOARD_ENDED, .text = ""}, error);
}

bool board_add_rejects(const Board *board, size_t instance, uint64_t count, uint64_t *total,
                       uint64_t *own, Error *error)
{
    static const char sql[] =
        "UPDATE @ SET rejected = rejected + ? WHERE array_id = ? AND instance = ?";
    Arena arena = {0};
    BoardRow *rows;
    size_t row_count = 0;
    const bool ok =
        db_query_own(board->db, &board->store, sql,
                     DB_PARAMETERS(db_digits(count).text, board->array, "0"), &arena, NULL,
                     error) &&
        db_query_own(board->db, &board->store, sql,
                     DB_PARAMETERS(db_digits(count).text, board->array, db_digits(instance).text),
                     &arena, NULL, error) &&
        board_read(board, &arena, &rows, &row_count, error) &&
        (instance < row_count || error_fail(error, "the array is gone from %s", board->store.name));
    if (ok) {
        *total = rows[0].rejected;
        *own = rows[instance].rejected;
    }
    arena_free(&arena);
    return ok;
}
