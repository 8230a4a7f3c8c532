/*
 * A run's private folder: $XDG_STATE_HOME/gantry/runs/ID. There is no daemon. The job holds a lock
 * on its folder for as long as it lives, and the files in it tell the rest.
 */
#pragma once

#include "run/status.h"

#define FOLDER_LOG "log"
#define FOLDER_CONTROL_FILE "job.ini"

typedef struct {
    const char *id; /* its start in UTC, so ids sort by age */
    const char *path;
    int fd;
} RunFolder;

/* How a run was started. */
typedef struct {
    const char *directory;
    const char **words; /* after the program's name, without the flags that choose how to run */
    size_t word_count;
} Launch;

/* A folder in gantry's state folder, which need not exist yet. */
const char *folder_state_path(const char *name, Arena *arena);
const char *folder_file(const char *id, const char *name, Arena *arena);

/* Makes a folder and locks it. The run is listed from its first folder_write_status on. */
bool folder_create(RunFolder *folder, const Launch *launch, Span control_file, Arena *arena,
                   Error *error);
bool folder_write_status(const RunFolder *folder, const char *json);
/* Adds a line to the log, with the time. */
void folder_log(const RunFolder *folder, const char *line);
/* Says why the process is about to end. A signal handler may call it, and before the folder is
 * made. */
void folder_leave_last_words(const RunFolder *folder, Span line);
void folder_close(RunFolder *folder);

/* Newest first. */
const char **folder_list(Arena *arena, size_t *count);
bool folder_read_status(const char *id, Arena *arena, RunStatus *status);
bool folder_read_launch(const char *id, Arena *arena, Launch *launch);
/* Changes to the directory that the run was started in. */
bool folder_enter(const Launch *launch, Error *error);
/*
 * `job` is a run's id, or a job's name for its latest run; with `prefer_live`, the latest that has
 * not ended, if there is one. The error lists the valid names.
 */
bool folder_find(const char *job, bool prefer_live, Arena *arena, RunStatus *status, Error *error);
/* The latest run of an instance of the task's array, from 1, if this machine has it. */
bool folder_find_instance(const RunStatus *array, const TaskStatus *task, size_t number,
                          Arena *arena, RunStatus *status);
/* Returns when the run's process has gone. */
void folder_wait(const char *id);
