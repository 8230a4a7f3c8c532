/*
 * A record that a journal holds byte for byte is that reject. Corrected records are told by their
 * neighbours: where as many of them stand between two known ones as the journal has there.
 */
#include "job/provenance.h"

#include "io/reader.h"
#include "run/journal_reader.h"

#include <stdlib.h>

#define NOWHERE SIZE_MAX

typedef struct {
    uint64_t whole, first_line, last_line; /* hashes */
    size_t match;                          /* among the present journal's rejects, or NOWHERE */
} Print;

typedef struct {
    uint64_t line;
    const char *file;
    uint64_t hash;
    bool taken;
    Fault lasting; /* its fault, if reading it again might not show that */
} Candidate;

typedef struct {
    uint64_t hash;
    size_t candidate;

} Entry;

typedef struct {
    Encoding encoding; /* of the journals' records */
    Provenance *records;
    Print *prints;
    size_t count, capacity, print_capacity;
    Candidate *candidates;
    Entry *index;
    size_t candidate_count, candidate_capacity, index_capacity;
} Tracer;

static uint64_t hash_text(Span bytes)
{
    return hash_number(span_without_line_end(bytes), 0);
}

static Print print_of(Span record)
{
    const Span text = span_without_line_end(record);
    size_t first = 0;
    size_t last = text.length;
    while (first < text.length && !is_line_end(text.data[first]))
        first++;
    while (last > first && !is_line_end(text.data[last - 1]))
        last--;
    return first == text.length ? (Print){.whole = hash_text(text)}
                                : (Print){hash_text(text), hash_text(span_head(text, first)),
                                          hash_text(span_from(text, last)), 0};
}

static bool read_records(Tracer *tracer, const Source *source, const Layout *layout,
                         size_t max_record, Error *error)
{
    Reader reader = reader_start(source, &layout->choice.dialect, layout->data, max_record, 1);
    Block block = {0};
    bool ok;
    while ((ok = reader_next(&reader, &block, error)) && block.record_count > 0) {
        RESERVE(tracer->records, tracer->capacity, tracer->count + block.record_count);
        RESERVE(tracer->prints, tracer->print_capacity, tracer->count + block.record_count);
        arena_reset(&block.scratch);
        for (size_t i = 0; i < block.record_count; i++) {
            const Span text = block_record_text(&block, &layout->choice.dialect, i, &block.scratch);
            if (span_without_line_end(text).length == 0)
                continue;
            tracer->records[tracer->count] =
                (Provenance){.offset = block_position(&block, i).offset};
            tracer->prints[tracer->count++] = print_of(text);
        }
    }
    block_free(&block);
    reader_free(&reader);
    return ok;
}

static int by_hash(const void *a, const void *b)
{
    const Entry *first = a;
    const Entry *second = b;
    if (first->hash != second->hash)
        return first->hash < second->hash ? -1 : 1;
    return (first->candidate > second->candidate) - (first->candidate < second->candidate);
}

/* A reject that an earlier reload could not trace is filed under `own_path`, and tells nothing. */
static void read_candidates(Tracer *tracer, const char *journal, const char *own_path, Arena *arena)
{
    JournalReader reader;
    Arena scratch = {0};
    const char *file = "";
    tracer->candidate_count = 0;
    if (!journal_reader_open(&reader, journal))
        return;
    for (Reject reject; journal_reader_next(&reader, PLACE_LAST, &reject);) {
        if (!fault_rejects(reject.code) || strcmp(reject.source, own_path) == 0)
            continue;
        file = strcmp(file, reject.source) == 0 ? file : arena_strdup(arena, reject.source);
        const size_t at = tracer->candidate_count++;
        RESERVE(tracer->candidates, tracer->candidate_capacity, at + 1);
        RESERVE(tracer->index, tracer->index_capacity, at + 1);
        const uint64_t hash =
            hash_text(encoding_decoded(&tracer->encoding, reject.bytes, &scratch));
        const bool lasts = reject.code == FAULT_UNFINISHED || reject.code == FAULT_STRAY;
        tracer->candidates[at] =
            (Candidate){reject.at.line, file, hash, false, lasts ? reject.code : FAULT_NONE};
        tracer->index[at] = (Entry){hash, at};
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    journal_reader_close(&reader);
    if (tracer->candidate_count > 0)
        qsort(tracer->index, tracer->candidate_count, sizeof *tracer->index, by_hash);
}

/* The first candidate with this hash from `first` on, or NOWHERE. */
static size_t find_hash(const Tracer *tracer, uint64_t hash, size_t first)
{
    const Entry wanted = {hash, first};
    size_t low = 0;
    for (size_t high = tracer->candidate_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (by_hash(&tracer->index[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < tracer->candidate_count && tracer->index[low].hash == hash
               ? tracer->index[low].candidate
               : NOWHERE;
}

static void adopt(Tracer *tracer, size_t record, size_t candidate)
{
    tracer->prints[record].match = candidate;
    tracer->candidates[candidate].taken = true;
    if (tracer->records[record].line > 0)
        return;
    tracer->records[record].line = tracer->candidates[candidate].line;
    tracer->records[record].file = tracer->candidates[candidate].file;
}

/* Of equal rejects, the one in the same place is meant, or else the next after the last match. */
static void match_unchanged(Tracer *tracer)
{
    size_t next = 0;
    for (size_t i = 0; i < tracer->count; i++) {
        const Print *print = &tracer->prints[i];
        const bool in_place =
            tracer->count == tracer->candidate_count && tracer->candidates[i].hash == print->whole;
        size_t found = in_place ? i : find_hash(tracer, print->whole, next);
        found = found == NOWHERE ? find_hash(tracer, print->whole, 0) : found;
        tracer->prints[i].match = NOWHERE;
        if (found != NOWHERE && !tracer->candidates[found].taken) {
            adopt(tracer, i, found);
            next = found + 1;
            tracer->records[i].fault = tracer->candidates[found].lasting;
        } else if (found == NOWHERE && print->first_line &&
                   find_hash(tracer, print->first_line, 0) != NOWHERE &&
                   find_hash(tracer, print->last_line, 0) != NOWHERE) {
            tracer->records[i].fault = FAULT_UNCLOSED;
        }
    }
}

/* The records from `first` to `end` - 1 are unknown, and their neighbours are known. */
static void match_gap(Tracer *tracer, size_t first, size_t end)
{
    const size_t from = first > 0 ? tracer->prints[first - 1].match + 1 : 0;
    const size_t to = end < tracer->count ? tracer->prints[end].match : tracer->candidate_count;
    if (from >= to)
        return;
    bool alike = to - from == end - first;
    for (size_t i = from; alike && i < to; i++)
        alike = !tracer->candidates[i].taken;
    for (size_t i = first; i < end; i++) {
        if (alike)
            adopt(tracer, i, from + (i - first));
        else if (!tracer->records[i].file &&
                 tracer->candidates[from].file == tracer->candidates[to - 1].file)
            tracer->records[i].file = tracer->candidates[from].file;
    }
}

static void match_corrected(Tracer *tracer)
{
    for (size_t first = 0, end; first < tracer->count; first = end + 1) {
        for (end = first; end < tracer->count && tracer->prints[end].match == NOWHERE; end++) {
        }
        if (end > first)
            match_gap(tracer, first, end);
    }
}

static bool is_complete(const Tracer *tracer)
{
    for (size_t i = 0; i < tracer->count; i++)
        if (tracer->records[i].line == 0)
            return false;
    return true;
}

bool provenance_trace(const Reload *reload, const Source *source, Arena *arena, Layout *layout,
                      Error *error)
{
    Tracer tracer = {.encoding = layout->choice.dialect.encoding};
    const bool ok = read_records(&tracer, source, layout, reload->max_record, error);
    for (size_t i = 0; ok && i < reload->journal_count && !is_complete(&tracer); i++) {
        read_candidates(&tracer, reload->journals[i], source->path, arena);
        match_unchanged(&tracer);
        match_corrected(&tracer);
    }
    Provenance *records = ARENA_NEW(arena, Provenance, tracer.count);
    for (size_t i = 0; i < tracer.count; i++) {
        records[i] = tracer.records[i];
        records[i].file = records[i].file ? records[i].file : reload->only_source;
    }
    layout->provenance = (ProvenanceList){records, tracer.count};
    free(tracer.records);
    free(tracer.prints);
    free(tracer.candidates);
    free(tracer.index);
    return ok;
}
