/*
 * The scanner finds record and field ends. It starts at a known record start and never guesses, so
 * its results do not depend on how the source is cut into blocks.
 *
 * The fast paths classify 64 bytes at a time, and handle RFC 4180 quoting with a one-byte
 * delimiter. At anything else they hand the rest of the block to the exact path.
 */
#pragma once

#include "format/block.h"

enum {
    SCAN_PADDING = 64,        /* readable bytes that must follow the input */
    SCAN_MOST_FIELDS = 32768, /* in a record; further ones may go uncounted */
};

typedef enum { SCAN_EXACT, SCAN_PORTABLE, SCAN_AVX2 } ScanPath;

typedef enum { SCAN_FIELD_START, SCAN_BARE, SCAN_QUOTED } ScanState;

typedef struct {
    Dialect dialect;
    ScanPath path;
    size_t block_bytes;   /* no record is begun past this many */
    size_t block_records; /* the most in a block */
    size_t lookahead;     /* a record must end within this many bytes */
    Position position;    /* of the next record */

    /* Where the last broken record was given up. See scan_exact.c. */
    uint64_t dead_end;
    ScanState dead_end_state;
} Scanner;

typedef struct {
    Span bytes;
    bool final; /* the source ends with these */
} ScanInput;

/* The fastest path that this processor has. */
ScanPath scan_best_path(void);

/*
 * Indexes the whole records at the start of `input`, and returns their length, which is 0 if more
 * input is needed. Sets `*cut` if the one record found is a line that goes on past the lookahead.
 */
size_t scan_block(Scanner *scanner, ScanInput input, Block *block, bool *cut);

/* Makes a block of the first record in the bytes of a source. */
void scan_record_in(const Dialect *dialect, Span text, Block *block);

/* For scan_block: each adds records after those that the block already has. */
bool scan_fast(const Scanner *scanner, ScanInput input, Block *block);
bool scan_exact(Scanner *scanner, ScanInput input, Block *block);
void scan_by_length(const Scanner *scanner, ScanInput input, Block *block);
/* And these then give the records their true fields. */
void scan_cut_fields(const Dialect *dialect, const char *bytes, Block *block);
void scan_trim_fields(const Dialect *dialect, const char *bytes, Block *block);
