/* Tells a pipe's data from what frames it: the sequences, and the headers of later writers. */
#pragma once

#include "plan/layout.h"

typedef enum {
    FRAMING_GOES_ON,
    FRAMING_ENDSEQ,
    FRAMING_OTHER_HEADER, /* the same names in another order, or partly other names */
} FramingEnd;

typedef struct {
    const Layout *layout;
    Spool *spool;
    Span start, end, header; /* as they stand in a block; empty if there is none */
    uint64_t ends_from;      /* an endseq before this offset ends nothing */
    bool header_anywhere;    /* else only where a writer is known to begin */
    bool follows_start;

    FramingEnd ending;
    Position ended_at;
    uint64_t rest; /* the offset of what follows the end */
} Framing;

/* Borrows `layout`. */
Framing framing_start(const TaskSettings *task, const Source *pipe, const Layout *layout,
                      uint64_t ends_from, Arena *arena);
/* Gives FAULT_FRAME to the records that are not data, and cuts the block short at an ending. */
void framing_apply(Framing *framing, Block *block);
