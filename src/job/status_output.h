/* The three status files of a task, as files: their names, locks, sizes and headers. */
#pragma once

#include "job/task.h"

typedef struct {
    const char *path;
    int fd; /* -1 while it is off */
    Buffer unwritten;
    uint64_t unsynced; /* bytes */
    bool at_seam;      /* what it holds may lack its last line end */
} Output;

typedef struct {
    Task *task;
    Arena arena;
    Mark mark; /* its sizes include what is unwritten */
    Span header;
    Encoding encoding;
    bool has_line_ends;
    Output files[STATUS_FILE_COUNT];
} Outputs;

/* `group` counts the layouts of a glob's files, from 0. */
const char *status_output_path(const Task *task, StatusFile file, size_t group, Arena *arena);
/* The place of a layout's hash among `*layouts`, to which it is added if it is new. */
size_t status_output_group(const char **layouts, const char *layout, Arena *arena);
/* A hash of the last bytes of a file before `size`. */
Hash status_output_tail(const char *path, int64_t size);
/* Whether `path` is a file that the job reads, or its target. */
bool status_output_is_input(const Job *job, const char *path);
/* Refuses a file that cannot be written, or that must not be. */
bool status_output_check(const Task *task, StatusFile file, Error *error);

/* For a new load: removes TASK.2.ERR and the like, which only some loads write. */
void status_output_remove_numbered(Task *task);
/* For a task that is still waiting for its first record. What cannot be made fails later. */
void status_output_make_missing(Task *task);

/* Opens the files that `mark` has on, and cuts off what a crash left after it. */
bool status_output_open(Outputs *outputs, Task *task, const Mark *mark, Error *error);
bool status_output_switch(Outputs *outputs, StatusFile file, bool on, Error *error);
/* Goes on with a source of this header and layout. */
bool status_output_turn_to(Outputs *outputs, const Dialect *dialect, Span header,
                           const char *layout, Error *error);
bool status_output_add(Outputs *outputs, StatusFile file, Span bytes, Error *error);
bool status_output_flush(Outputs *outputs, Error *error);
/* Syncs the files, and then notes that they hold all before `outputs->mark.place`. */
bool status_output_mark(Outputs *outputs, bool durable, Error *error);
bool status_output_sync(Outputs *outputs, Error *error);
void status_output_close(Outputs *outputs);
