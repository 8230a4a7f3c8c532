/*
 * The first records of a pipe, as a file. Layout and types are read from it as from any source.
 * It leaves out the sequences, all before startseq, repeats of its first line, and unfinished
 * records.
 */
#pragma once

#include "control/settings.h"
#include "io/reader.h"

/* How far the search for startseq has come. */
typedef struct {
    Position at;
    uint64_t passed; /* records before startseq */
    bool is_over;
} HeadStart;

typedef struct {
    Position in_head, in_pipe;
} HeadLandmark;

typedef struct {
    const TaskSettings *task;
    const Source *pipe;
    const char *path;   /* of the file */
    uint64_t ends_from; /* an endseq before this offset ends nothing */
    HeadStart start;
    bool is_complete; /* it is full, or holds all that there will be */
    bool is_whole;    /* the latter */
    bool has_endseq;
    uint64_t line_count;

    Arena arena;
    bool has_dialect;
    Dialect dialect; /* as far as the settings and a byte-order mark tell */
    size_t mark_length;
    Position next;
    Buffer text;
    Span first_line;
    bool in_quotes;
    HeadLandmark *landmarks; /* one wherever the pipe's records go on after a gap */
    size_t landmark_count, landmark_capacity;
} Head;

/* Takes what has come. If nothing has, it waits for a moment. */
bool head_gather(Head *head, Error *error);
/* Writes the file, and opens it as `source`, under the pipe's name. */
bool head_save(const Head *head, Source *source, Error *error);
/* The same for a file that an earlier run wrote. */
bool head_reopen(const Head *head, Source *source, Error *error);
/* Where in the pipe the records start that follow `data` in the head. */
Position head_place(const Head *head, Position data);
/* Lets go of the text. head_place still works. */
void head_shelve(Head *head);
void head_free(Head *head);
