#include "plan/head.h"

#include "base/clock.h"
#include "base/file.h"
#include "plan/layout.h"

#include <stdlib.h>
#include <sys/param.h>

enum { HEAD_BYTES = 8 << 20, FIRST_BYTES = 16, LONGEST_MARK = 4 };

static const double moment_seconds = 0.02;

bool head_reopen(const Head *head, Source *source, Error *error)
{
    source_shelve(source);
    const bool ok = source_open(source, head->path, error);
    source->path = head->pipe->path;
    return ok;
}

bool head_save(const Head *head, Source *source, Error *error)
{
    return (file_replace(head->path, buffer_span(&head->text), false) ||
            error_fail(error, "cannot write %s: %m", head->path)) &&
           head_reopen(head, source, error);
}

/* Leaves `has_dialect` false while the bytes so far could be the start of a byte-order mark. */
static bool find_dialect(Head *head, Error *error)
{
    const uint64_t from = head->start.at.offset;
    const Extent extent = source_extent(head->pipe, from);
    const size_t length = (size_t)MIN(extent.end - from, FIRST_BYTES);
    char *bytes = buffer_room(&head->text, length);
    if (!source_read(head->pipe, from, bytes, length, error))
        return false;
    const bool is_ascii = length > 0 && utf8_is_ascii((Span){bytes, 1});
    if (length < LONGEST_MARK && !is_ascii && extent.edge == EDGE_OPEN && !extent.is_last) {
        spool_await(head->pipe->spool, from, extent, clock_now() + moment_seconds);
        return true;
    }
    Source first = {0};
    head->text.length = length;
    head->dialect = (Dialect){",", 1, '"', .escape = DIALECT_NONE};
    head->has_dialect =
        head_save(head, &first, error) &&
        layout_apply_settings(head->task, &first, &head->arena, &head->dialect, error);
    source_shelve(&first);
    head->text.length = head->mark_length =
        encoding_read_mark(buffer_span(&head->text), &(Encoding){0});
    head->start.at.offset += head->mark_length;
    head->next = head->start.at;
    return head->has_dialect;
}

static bool is_sequence(const Head *head, OptionId id, Span text)
{
    const char *sequence = head->task->values[id].text;
    const Span line = span_without_line_end(text);
    return sequence && line.length < text.length && span_equal(line, span_of(sequence));
}

static void pass_noise(Head *head, Block *block)
{
    HeadStart *start = &head->start;
    for (size_t i = 0; i < block->record_count && !start->is_over; i++) {
        start->is_over = is_sequence(head, OPTION_STARTSEQ,
                                     block_record_text(block, &head->dialect, i, &block->scratch));
        start->passed += !start->is_over;
        head->next = start->at = block_position(block, i + 1);
    }
}

static void keep_line(Head *head, const Block *block, size_t record, Span text)
{
    const HeadLandmark here = {{head->text.length, head->line_count + 1},
                               block_position(block, record)};
    const HeadLandmark *last =
        head->landmark_count ? &head->landmarks[head->landmark_count - 1] : NULL;
    if (!last ||
        here.in_pipe.offset - last->in_pipe.offset != here.in_head.offset - last->in_head.offset) {
        RESERVE(head->landmarks, head->landmark_capacity, head->landmark_count + 1);
        head->landmarks[head->landmark_count++] = here;
    }
    if (head->line_count++ == 0)
        head->first_line = arena_span(&head->arena, text);
    buffer_add(&head->text, block_record_source(block, record));
    for (size_t i = 0; head->task->values[OPTION_ENDSEQ].text && i < text.length; i++)
        head->in_quotes ^= text.data[i] == head->dialect.quote;
}

/* The delimiter is not known yet, so an odd number of quotes is all that can show a quoted field.
 */
static void take_lines(Head *head, const Dialect *lines, Block *block)
{
    const bool repeats = head->pipe->pipe == PIPE_NAMED || head->task->values[OPTION_STARTSEQ].text;
    for (size_t i = 0; i < block->record_count && !head->is_complete; i++) {
        const Span text = block_record_text(block, lines, i, &block->scratch);
        const Span bare = span_from(text, span_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
        if (is_sequence(head, OPTION_ENDSEQ, text))
            head->is_whole = head->has_endseq =
                !head->in_quotes && head->next.offset >= head->ends_from;
        else if (!block->records[i].fault && !is_sequence(head, OPTION_STARTSEQ, bare) &&
                 !(repeats && head->line_count > 0 && span_equal(bare, head->first_line)))
            keep_line(head, block, i, text);
        head->next = block_position(block, i + 1);
        head->is_complete =
            head->is_whole || head->next.offset - head->start.at.offset >= HEAD_BYTES;
    }
}

static bool give_up(void *context)
{
    (void)context;
    return false;
}

bool head_gather(Head *head, Error *error)
{
    if (!head->has_dialect)
        return find_dialect(head, error);
    const bool seeks_start = !head->start.is_over && head->task->values[OPTION_STARTSEQ].text;
    const Dialect dialect = seeks_start ? head->dialect : dialect_of_lines(&head->dialect);
    Reader reader = reader_start(head->pipe, &dialect, head->next,
                                 (size_t)head->task->values[OPTION_MAX_RECORD].number, 1);
    reader.waiter = (Waiter){give_up, NULL};
    Block block = {0};
    const bool ok = reader_next(&reader, &block, error);
    if (ok && block.record_count == 0)
        head->is_complete = head->is_whole = true;
    else if (ok && seeks_start)
        pass_noise(head, &block);
    else if (ok)
        take_lines(head, &dialect, &block);
    block_free(&block);
    reader_free(&reader);
    return ok || error->code == EXIT_STOPPED;
}

Position head_place(const Head *head, Position data)
{
    Position place = head->start.at;
    for (size_t i = 0; i < head->landmark_count && head->landmarks[i].in_head.offset < data.offset;
         i++) {
        const HeadLandmark *mark = &head->landmarks[i];
        place = (Position){mark->in_pipe.offset + data.offset - mark->in_head.offset,
                           mark->in_pipe.line + data.line - mark->in_head.line};
    }
    return place;
}

void head_shelve(Head *head)
{
    buffer_free(&head->text);
}

void head_free(Head *head)
{
    head_shelve(head);
    free(head->landmarks);
    arena_free(&head->arena);
}
