#include "run/journal_reader.h"

#include <stdlib.h>

bool journal_reader_open(JournalReader *reader, const char *path)
{
    *reader = (JournalReader){.source = ""};
    return journal_scan_open(&reader->scan, path);
}

static void drop_given_items(JournalReader *reader)
{
    Buffer held = reader->spare_held;
    size_t count = 0;
    for (held.length = 0; reader->items && reader->next < reader->item_count; reader->next++) {
        const JournalItem item = reader->items[reader->next];
        reader->items[count++] = (JournalItem){item.place, held.length, item.length, item.source};
        buffer_add(&held, (Span){reader->held.data + item.start, item.length});
    }
    reader->item_count = count;
    reader->next = 0;
    reader->spare_held = reader->held;
    reader->held = held;
}

/* The items before `middle` are in order, and so are the others: each stream writes in order. */
static void merge_items(JournalReader *reader, size_t middle)
{
    JournalItem *items = reader->items;
    size_t late = reader->item_count - middle;
    if (middle == 0 || late == 0)
        return;
    const JournalItem *run = memcpy(RESERVE(reader->spare, reader->spare_capacity, late),
                                    items + middle, late * sizeof *items);
    for (size_t out = reader->item_count; late > 0;)
        items[--out] = middle > 0 && place_before(run[late - 1].place, items[middle - 1].place)
                           ? items[--middle]
                           : run[--late];
}

/* Scans up to the next watermark that settles anything, or to the end of the file. */
static void gather(JournalReader *reader, Place end)
{
    drop_given_items(reader);
    Reject entry;
    Span stored;
    size_t run_start = 0;
    while (journal_scan(&reader->scan, &entry, &stored)) {
        const Place place = {entry.file, entry.at};
        if ((int)entry.code == JOURNAL_SOURCE) {
            if (!span_equal(entry.value, span_of(reader->source)))
                reader->source = arena_span(&reader->names, entry.value).data;
        } else if ((int)entry.code < JOURNAL_SOURCE) {
            if (reader->item_count > 0 &&
                place_before(place, reader->items[reader->item_count - 1].place)) {
                merge_items(reader, run_start);
                run_start = reader->item_count;
            }
            RESERVE(reader->items, reader->item_capacity, reader->item_count + 1);
            reader->items[reader->item_count++] =
                (JournalItem){place, reader->held.length, stored.length, reader->source};
            buffer_add(&reader->held, stored);
        } else if ((int)entry.code == JOURNAL_WATERMARK && place_before(reader->settled, place)) {
            end = place;
            break;
        }
    }
    reader->settled = end;
    merge_items(reader, run_start);
}

bool journal_reader_next(JournalReader *reader, Place end, Reject *entry)
{
    for (;; gather(reader, end)) {
        const JournalItem *item =
            reader->next < reader->item_count ? &reader->items[reader->next] : NULL;
        if (item && place_before(item->place, reader->settled) && place_before(item->place, end)) {
            reader->next++;
            journal_decode((Span){reader->held.data + item->start, item->length}, entry);
            entry->source = item->source;
            return true;
        }
        if (!place_before(reader->settled, end))
            return false;
    }
}

void journal_reader_close(JournalReader *reader)
{
    journal_scan_close(&reader->scan);
    buffer_free(&reader->held);
    buffer_free(&reader->spare_held);
    free(reader->items);
    free(reader->spare);
    arena_free(&reader->names);
}
