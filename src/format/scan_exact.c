/*
 * The exact path: a state machine that defines what a record is.
 *
 * A record whose quotes are broken costs only its first line, and the lines after it are read
 * again. Were they broken too, that would take quadratic time. But the broken record was inside
 * quotes at each of its line ends, so a later record that is inside quotes at one of them must go
 * the same way, and can jump to the dead end where the first was given up.
 */
#include "format/scan.h"

#include <sys/param.h>

typedef enum { WALK_ON, WALK_WHOLE, WALK_BAD_CLOSE, WALK_RAN_OUT, WALK_NEEDS_MORE } Step;

typedef struct {
    const Scanner *scanner;
    ScanInput input;
    Block *block;
    bool ends_bare[256], matters_quoted[256];

    size_t at, limit;
    ScanState state;
    uint32_t first_field, fields, lines;
    size_t dead_end;
    bool jumped;
} Walk;

static int byte_at(const Walk *walk, size_t at)
{
    return at < walk->input.bytes.length ? (unsigned char)walk->input.bytes.data[at] : 256;
}

static void end_field(Walk *walk, size_t at)
{
    Block *block = walk->block;
    if (walk->fields > SCAN_MOST_FIELDS)
        return;
    RESERVE(block->field_ends, block->field_capacity, (size_t)walk->first_field + walk->fields + 1);
    block->field_ends[walk->first_field + walk->fields++] = (uint32_t)at;
}

/* Passes over the line end at `at`, which may be the end of the source. */
static Step end_line(Walk *walk, size_t at)
{
    const size_t length = walk->input.bytes.length;
    const bool cr = byte_at(walk, at) == '\r';
    if (at + cr == length && !walk->input.final)
        return WALK_NEEDS_MORE;
    walk->at = MIN(at + 1 + (cr && byte_at(walk, at + 1) == '\n'), length);
    walk->lines++;
    return WALK_WHOLE;
}

/* Ends the field if a separator stands at `at`; if none does, answers WALK_BAD_CLOSE. */
static Step try_separator(Walk *walk, size_t at)
{
    const Dialect *dialect = &walk->scanner->dialect;
    const size_t left = walk->input.bytes.length - at;
    if (left == 0 || is_line_end(byte_at(walk, at))) {
        end_field(walk, at);
        return end_line(walk, at);
    }
    for (size_t i = 0; i < dialect->delimiter_length; i++) {
        if (i == left && !walk->input.final)
            return WALK_NEEDS_MORE;
        if (byte_at(walk, at + i) != (unsigned char)dialect->delimiter[i])
            return WALK_BAD_CLOSE;
    }
    end_field(walk, at);
    walk->at = at + dialect->delimiter_length;
    walk->state = SCAN_FIELD_START;
    return WALK_ON;
}

static bool advance_to(Walk *walk, const bool *stops)
{
    const unsigned char *bytes = (const unsigned char *)walk->input.bytes.data;
    size_t at = walk->at;
    while (at < walk->limit && !stops[bytes[at]])
        at++;
    walk->at = at;
    return at < walk->limit;
}

static Step step_bare(Walk *walk)
{
    if (!advance_to(walk, walk->ends_bare))
        return WALK_RAN_OUT;
    if (walk->scanner->dialect.format == FORMAT_COPY && byte_at(walk, walk->at) == '\\') {
        const int next = byte_at(walk, walk->at + 1);
        walk->lines += next == '\n' || (next == '\r' && byte_at(walk, walk->at + 2) != '\n');
        walk->at = MIN(walk->at + 2, walk->input.bytes.length);
        return WALK_ON;
    }
    const Step step = try_separator(walk, walk->at);
    if (step != WALK_BAD_CLOSE)
        return step;
    walk->at++;
    return WALK_ON;
}

static size_t after_padding(const Walk *walk, size_t at)
{
    while (walk->scanner->dialect.padded && byte_at(walk, at) == ' ')
        at++;
    return at;
}

static Step step_quoted(Walk *walk)
{
    const Dialect *dialect = &walk->scanner->dialect;
    if (!advance_to(walk, walk->matters_quoted))
        return WALK_RAN_OUT;
    const int byte = byte_at(walk, walk->at);
    const int next = byte_at(walk, walk->at + 1);
    if (byte == dialect->quote && next != byte)
        return try_separator(
            walk, dialect->delimiter[0] == ' ' ? walk->at + 1 : after_padding(walk, walk->at + 1));
    if (!is_line_end(byte)) {
        walk->at += next == dialect->quote || next == byte ? 2 : 1;
    } else if (walk->at < walk->dead_end) {
        walk->at = walk->dead_end;
        walk->state = walk->scanner->dead_end_state;
        walk->jumped = true;
    } else {
        walk->lines += byte == '\n' || next != '\n';
        walk->at++;
    }
    return WALK_ON;
}

static Step step_field_start(Walk *walk)
{
    walk->at = after_padding(walk, walk->at);
    if (walk->at >= walk->limit)
        return WALK_RAN_OUT;
    const bool quoted = byte_at(walk, walk->at) == walk->scanner->dialect.quote;
    walk->at += quoted;
    walk->state = quoted ? SCAN_QUOTED : SCAN_BARE;
    return quoted ? step_quoted(walk) : step_bare(walk);
}

static Step walk_record(Walk *walk, size_t start)
{
    const size_t length = walk->input.bytes.length;
    walk->at = start;
    walk->limit = MIN(length, start + walk->scanner->lookahead);
    walk->state = SCAN_FIELD_START;
    walk->fields = walk->lines = 0;
    walk->jumped = false;
    Step step = WALK_ON;
    while (step == WALK_ON) {
        if (walk->state == SCAN_FIELD_START)
            step = step_field_start(walk);
        else
            step = walk->state == SCAN_BARE ? step_bare(walk) : step_quoted(walk);
    }
    if (step != WALK_RAN_OUT)
        return step;
    if (walk->at >= length && !walk->input.final)
        return WALK_NEEDS_MORE;
    return walk->at >= length && walk->state != SCAN_QUOTED ? try_separator(walk, length) : step;
}

/* Makes a broken record of the line at `start`. WALK_RAN_OUT: the line passes the lookahead. */
static Step take_first_line(Walk *walk, size_t start)
{
    size_t at = start;
    while (at < walk->limit && !is_line_end(byte_at(walk, at)))
        at++;
    walk->fields = walk->lines = 0;
    if (at < walk->limit || at == walk->input.bytes.length)
        return end_line(walk, at);
    walk->at = at;
    walk->lines = 1;
    return WALK_RAN_OUT;
}

static void set_stops(Walk *walk)
{
    const Dialect *dialect = &walk->scanner->dialect;
    walk->ends_bare['\n'] = walk->ends_bare['\r'] = true;
    walk->ends_bare[(unsigned char)dialect->delimiter[0]] = true;
    walk->ends_bare['\\'] |= dialect->format == FORMAT_COPY;
    walk->matters_quoted['\n'] = walk->matters_quoted['\r'] = true;
    if (dialect->quote != DIALECT_NONE)
        walk->matters_quoted[dialect->quote] = true;
    if (dialect->escape != DIALECT_NONE)
        walk->matters_quoted[dialect->escape] = true;
}

static Step scan_record(Scanner *scanner, Walk *walk, size_t start, Fault *fault)
{
    Step step = walk_record(walk, start);
    if (step == WALK_WHOLE && walk->jumped) { /* sound after all: go back for its fields */
        scanner->dead_end = walk->dead_end = 0;
        step = walk_record(walk, start);
    }
    if (step == WALK_WHOLE || step == WALK_NEEDS_MORE)
        return step;
    if (walk->at > walk->dead_end) {
        walk->dead_end = walk->at;
        scanner->dead_end = scanner->position.offset + walk->at;
        scanner->dead_end_state = walk->state;
    }
    *fault = step == WALK_BAD_CLOSE ? FAULT_BAD_CLOSE : FAULT_UNCLOSED;
    step = take_first_line(walk, start);
    if (step == WALK_RAN_OUT)
        *fault = FAULT_TOO_LONG;
    return step;
}

/* False if the block's only record is a line that passes the lookahead. */
bool scan_exact(Scanner *scanner, ScanInput input, Block *block)
{
    Walk walk = {.scanner = scanner, .input = input, .block = block};
    if (scanner->dead_end > scanner->position.offset)
        walk.dead_end = (size_t)(scanner->dead_end - scanner->position.offset);
    set_stops(&walk);
    const size_t last_start = MIN(input.bytes.length, scanner->block_bytes);

    while (block->record_count < scanner->block_records) {
        Record *record = &block->records[block->record_count];
        if (record->start >= last_start)
            break;
        Fault fault = FAULT_NONE;
        walk.first_field = record->first_field;
        const Step step = scan_record(scanner, &walk, record->start, &fault);
        if (step == WALK_NEEDS_MORE || (step == WALK_RAN_OUT && block->record_count > 0))
            break;
        record->fault = (uint8_t)fault;
        block->records[++block->record_count] = (Record){
            .start = (uint32_t)walk.at,
            .first_field = record->first_field + walk.fields,
            .line = record->line + walk.lines,
        };
        if (step == WALK_RAN_OUT)
            return false;
    }
    return true;
}
