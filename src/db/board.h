/*
 * The board: a table beside the ledger, by which the instances of an array hear their orders and
 * tell how they are. An array has a head row, numbered 0, and a row for each instance.
 */
#pragma once

#include "db/db.h"

typedef enum { BOARD_WAITING, BOARD_RUNNING, BOARD_ENDED } BoardState;

typedef struct {
    BoardState state; /* the head has ended once after_sql has run */
    ExitCode exit;
    uint64_t serial;   /* of the head's orders, and of the last that an instance has obeyed */
    uint64_t rejected; /* and committed; the head has the sum */
    const char *text;  /* the head's orders; an instance's message */
    const char *files; /* the head's: the hashes of the load's sources */
} BoardRow;

typedef struct {
    Db *db;
    DbTable store;
    const char *array;
} Board;

bool board_find(Board *board, Db *db, const char *ledger, const char *array, Arena *arena,
                Error *error);
/* Ends the array, if there is one, since a load without instances has taken its place. */
bool board_end_array(const Board *board, Error *error);
bool board_create(Board *board, Error *error);
/* The head first; none if there is no such array. */
bool board_read(const Board *board, Arena *arena, BoardRow **rows, size_t *count, Error *error);
/* Replaces any earlier array of the name. */
bool board_open_array(const Board *board, size_t instance_count, const char *files, Error *error);
/* All but `rejected` and `files`. */
bool board_write(const Board *board, size_t instance, const BoardRow *row, Error *error);
/* Makes other instances that do the same wait for the transaction. Sets all instances' `total`. */
bool board_add_rejects(const Board *board, size_t instance, uint64_t count, uint64_t *total,
                       uint64_t *own, Error *error);
