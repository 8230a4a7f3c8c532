/*
 * What some settings would make of a source. A child works it out, so neither a source nor a
 * database can keep the keyboard waiting. It answers in lines: a PreviewKind, then fields, each
 * after a tab and safe to print.
 */
#pragma once

#include "ui/child.h"
#include "ui/draw.h"

typedef enum {
    PREVIEW_MISTAKE = 'D', /* line, message */
    PREVIEW_TEXT = 'T',    /* a line of the source */
    PREVIEW_WAITING = 'W', /* target; what came before does not depend on it */
    PREVIEW_CONNECTED = 'B',
    PREVIEW_TITLE = 'L',
    PREVIEW_TABLE = 'K',   /* one that the target has */
    PREVIEW_PROBLEM = 'E', /* why there is no plan */
    PREVIEW_NOTE = 'N',
    PREVIEW_CUT = 'A',    /* first, last, name */
    PREVIEW_COLUMN = 'C', /* name, type */
    PREVIEW_ROW = 'R',    /* line, then cells that each start with a PreviewCell */
    PREVIEW_SUMMARY = 'Y',
    PREVIEW_SETTING = 'S', /* that keeps the layout as it was found */
    PREVIEW_STRAY = 'U',   /* number and name of a field that has no column */
    PREVIEW_VACANT = 'V',  /* a column that has no field */
    PREVIEW_FILE = 'F',    /* a line of the control file, as it is */
} PreviewKind;

typedef enum {
    CELL_TEXT = 't',
    CELL_NUMBER = 'n',
    CELL_NULL = '0',
    CELL_BAD = '!',
    CELL_RECORD = 'r'
} PreviewCell;

typedef struct {
    /* Either a control file... */
    const char *path;
    Span text;
    const char *task;
    /* ...or the source and settings of the guide. */
    const char *source;
    const char *const *settings;
    size_t setting_count;
    bool is_offline; /* the target is not to be asked */
} PreviewRequest;

typedef struct {
    Buffer answer;   /* the last whole one */
    Buffer mistakes; /* the latest that have come */
    pid_t child;     /* 0 unless one is at work */
    double asked_at;
    bool has_early; /* the first part of that one's answer has been taken */
    size_t first_column;
} Preview;

/* Drops any earlier request. */
void preview_ask(Console *console, const PreviewRequest *request);
void preview_follow(Console *console);
void preview_cancel(Console *console);
/* Takes from `*rest` the fields of the next line of a kind. */
bool preview_next(Span *rest, PreviewKind kind, Span *fields);
/* The fields of the first line of a kind; its data is NULL if there is none. */
Span preview_find(const Preview *preview, PreviewKind kind);
void preview_free(Preview *preview);

/* `column`, which may be empty, is kept in sight. */
void preview_draw(Preview *preview, Area area, Span column);
/* In the child: prints the answer to a PreviewRequest. */
ExitCode preview_work(const void *request);
