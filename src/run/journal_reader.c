#include "run/journal_reader.h"

#include <stdlib.h>

bool journal_reader_open(JournalReader *reader, const char *path)
{
    *reader = (JournalReader){.source = ""};
    return journal_scan_open(&reader->scan, path);
}

static void drop_given_items(JournalReader *reader)
{
    Buffer held = {0};
    size_t count = 0;
    for (; reader->items && reader->next < reader->item_count; reader->next++) {
        const JournalItem item = reader->items[reader->next];
        reader->items[count++] = (JournalItem){item.place, held.length, item.length, item.source};
        buffer_add(&held, (Span){reader->held.data + item.start, item.length});
    }
    reader->item_count = count;
    reader->next = reader->held.length = 0;
    buffer_add(&reader->held, buffer_span(&held));
    buffer_free(&held);
}

static int by_place(const void *a, const void *b)
{
    const Place first = ((const JournalItem *)a)->place;
    const Place second = ((const JournalItem *)b)->place;
    return place_before(second, first) - place_before(first, second);
}

/* Scans up to the next watermark that settles anything, or to the end of the file. */
static void gather(JournalReader *reader, Place end)
{
    drop_given_items(reader);
    Reject entry;
    Span stored;
    bool ordered = true;
    while (journal_scan(&reader->scan, &entry, &stored)) {
        const Place place = {entry.file, entry.at};
        if ((int)entry.code == JOURNAL_SOURCE) {
            if (!span_equal(entry.value, span_of(reader->source)))
                reader->source = arena_span(&reader->names, entry.value).data;
        } else if ((int)entry.code < JOURNAL_SOURCE) {
            ordered &= reader->item_count == 0 ||
                       place_before(reader->items[reader->item_count - 1].place, place);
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
    if (!ordered)
        qsort(reader->items, reader->item_count, sizeof *reader->items, by_place);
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
    free(reader->items);
    arena_free(&reader->names);
}
