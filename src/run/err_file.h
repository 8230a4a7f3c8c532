/* A .ERR file once its run has ended. It changes only whole, and only under its lock. */
#pragma once

#include "base/error.h"
#include "format/dialect.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    char *path; /* free of links; NULL while it is not held */
    int fd;
    Span bytes;
    FILE *draft;
} ErrFile;

/* Refuses if a running job has the file. */
bool err_file_open(ErrFile *file, const char *path, Error *error);
/* Starts the next content, which the caller writes to `file->draft`. */
bool err_file_draft(ErrFile *file, uint64_t *inode, Error *error);
/* Puts the draft in the file's place, unless someone has saved the file since it was opened. */
bool err_file_publish(ErrFile *file, Error *error);
void err_file_close(ErrFile *file);

typedef struct {
    const Dialect *dialect;
    Span header, old, corrected;
    size_t twins_before; /* records that are the same as `old` */
} ErrCorrection;

/* Replaces one record. Without any record left, the header goes too. */
bool err_file_correct(const char *path, const ErrCorrection *correction, Error *error);
