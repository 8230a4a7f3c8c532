/*
 * An instance's side of an array. A thread reads the board and steers the task as an operator
 * would, so the task starts paused, until that has heard its orders.
 */
#pragma once

#include "job/survey.h"

/* The head's text on the board: a verb, a blank, and the live settings. */
const char *follower_spell_orders(Task *task, bool paused, Arena *arena);

/* Refuses unless the task's sources include all of the head's `files`. */
bool follower_has_files(const Task *task, const char *files, Error *error);
/* Refuses work other than the array's, and leaves the task only the array's files. */
bool follower_check(Task *task, const Survey *survey, Error *error);
/* Tells the board why an instance did not start. */
void follower_report_refusal(Task *task, const Error *error);

/* Sets `task->follower`, if the task is an instance of an array. */
void follower_start(Task *task);
/*
 * Adds a transaction's rejects to the array's. If that passes the limit, it fails, and the task has
 * learnt how many of them are others'.
 */
bool follower_count_rejects(Task *task, Db *db, uint64_t count, bool *has_passed_limit,
                            Error *error);
/* Tells the board how the task ended. */
void follower_stop(Task *task, ExitCode code, const char *message);
