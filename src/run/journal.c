#include "run/journal.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NUMBER_COUNT = 7, STRING_COUNT = 5, READ_BYTES = 128 * 1024 };

static size_t number_size(uint64_t number)
{
    size_t size = 1;
    while (number >>= 7)
        size++;
    return size;
}

static char *put_number(char *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

void journal_encode(const Reject *entry, Buffer *entries)
{
    const uint64_t numbers[NUMBER_COUNT] = {entry->code,  entry->file,      entry->partition,
                                            entry->field, entry->at.offset, entry->at.line,
                                            entry->length};
    const Span strings[STRING_COUNT] = {entry->column, entry->reason, entry->value, entry->hint,
                                        entry->bytes};
    size_t size = 0;
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        size += number_size(numbers[i]);
    for (size_t i = 0; i < STRING_COUNT; i++)
        size += number_size(strings[i].length) + strings[i].length;
    char *out = put_number(buffer_room(entries, number_size(size) + size), size);
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        out = put_number(out, numbers[i]);
    for (size_t i = 0; i < STRING_COUNT; i++) {
        out = put_number(out, strings[i].length);
        out = strings[i].length ? mempcpy(out, strings[i].data, strings[i].length) : out;
    }
    entries->length = (size_t)(out - entries->data);
}

void journal_encode_source(uint32_t file, const JournalSource *source, Buffer *entries)
{
    journal_encode(&(Reject){.code = (Fault)JOURNAL_SOURCE,
                             .file = file,
                             .value = source->name,
                             .column = source->err_file,
                             .reason = source->layout,
                             .bytes = source->header},
                   entries);
}

JournalSource journal_source_of(const Reject *entry, const TaskStatus *task)
{
    const bool unrecorded = entry->reason.length == 0 && task->files_on[STATUS_ERR];
    return (JournalSource){entry->value, unrecorded ? span_of(task->err_file) : entry->column,
                           entry->reason, entry->bytes};
}

static bool take_number(Span *bytes, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && bytes->length > 0; shift += 7) {
        const unsigned char byte = (unsigned char)bytes->data[0];
        *bytes = span_from(*bytes, 1);
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_string(Span *bytes, Span *string)
{
    uint64_t length;
    if (!take_number(bytes, &length) || length > bytes->length)
        return false;
    *string = span_head(*bytes, (size_t)length);
    *bytes = span_from(*bytes, string->length);
    return true;
}

bool journal_decode(Span bytes, Reject *entry)
{
    uint64_t numbers[NUMBER_COUNT];
    Span strings[STRING_COUNT];
    for (size_t i = 0; i < NUMBER_COUNT; i++)
        if (!take_number(&bytes, &numbers[i]))
            return false;
    for (size_t i = 0; i < STRING_COUNT; i++)
        if (!take_string(&bytes, &strings[i]))
            return false;
    *entry = (Reject){(Fault)numbers[0],    (uint32_t)numbers[1], NULL,
                      (uint32_t)numbers[2], (uint32_t)numbers[3], {numbers[4], numbers[5]},
                      numbers[6],           strings[0],           strings[1],
                      strings[2],           strings[3],           strings[4]};
    return entry->code != FAULT_NONE;
}

static bool read_more(JournalScan *scan)
{
    buffer_drop_front(&scan->window, scan->head);
    scan->head = 0;
    const ssize_t got =
        pread(scan->fd, buffer_room(&scan->window, READ_BYTES), READ_BYTES, (off_t)scan->offset);
    if (got <= 0)
        return false;
    scan->window.length += (size_t)got;
    scan->offset += (uint64_t)got;
    return true;
}

bool journal_scan_open(JournalScan *scan, const char *path)
{
    *scan = (JournalScan){.fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (scan->fd < 0)
        return false;
    if (read_more(scan) && span_starts_with(buffer_span(&scan->window), JOURNAL_MAGIC)) {
        scan->head = strlen(JOURNAL_MAGIC);
        return true;
    }
    journal_scan_close(scan);
    errno = EINVAL;
    return false;
}

bool journal_scan(JournalScan *scan, Reject *entry, Span *stored)
{
    do {
        Span rest = span_from(buffer_span(&scan->window), scan->head);
        if (take_string(&rest, stored)) {
            /* What does not decode is the torn end of a crash, and nothing after it counts. */
            if (!journal_decode(*stored, entry))
                return false;
            scan->head = scan->window.length - rest.length;
            return true;
        }
    } while (read_more(scan));
    return false;
}

uint64_t journal_scan_offset(const JournalScan *scan)
{
    return scan->offset - (scan->window.length - scan->head);
}

void journal_scan_seek(JournalScan *scan, uint64_t offset)
{
    scan->offset = offset;
    scan->window.length = scan->head = 0;
}

void journal_scan_close(JournalScan *scan)
{
    if (scan->fd >= 0)
        close(scan->fd);
    buffer_free(&scan->window);
    scan->fd = -1;
}

static bool write_failed(Journal *journal, Error *error)
{
    journal->failure = journal->failure ? journal->failure : errno;
    return error_fail(error, "cannot write the reject journal %s: %s", journal->path,
                      strerror(journal->failure));
}

bool journal_append(Journal *journal, Span entries, Error *error)
{
    journal->unsynced |= entries.length > 0;
    if (journal->failure || !file_write_fd(journal->fd, entries))
        return write_failed(journal, error);
    /* Starts the disk on a flood of rejects, so that the commit's sync finds little to do. */
    if (entries.length >= READ_BYTES)
        sync_file_range(journal->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

static bool is_confirmed(const Reject *entry, const Ledger *ledger, const LedgerEntry *latest)
{
    if (entry->file != latest->file || (int)entry->code == JOURNAL_SOURCE)
        return entry->file <= latest->file;
    if ((int)entry->code == JOURNAL_WATERMARK)
        return entry->at.offset <= ledger_lowest(ledger, latest).offset;
    return entry->partition < latest->partition_count &&
           entry->at.offset < latest->partitions[entry->partition].next.offset;
}

static bool copy_confirmed(Journal *journal, const Ledger *ledger, const LedgerEntry *latest,
                           uint64_t *count, Error *error)
{
    JournalScan scan;
    *count = 0;
    if (!latest || !journal_scan_open(&scan, journal->path))
        return true;
    Buffer kept = {0};
    Span stored;
    bool ok = true;
    for (Reject entry; ok && journal_scan(&scan, &entry, &stored);) {
        if (is_confirmed(&entry, ledger, latest)) {
            journal_encode(&entry, &kept);
            *count += (int)entry.code < JOURNAL_SOURCE && entry.code != FAULT_FRAME;
        }
        if (kept.length >= READ_BYTES) {
            ok = journal_append(journal, buffer_span(&kept), error);
            kept.length = 0;
        }
    }
    ok = ok && journal_append(journal, buffer_span(&kept), error);
    buffer_free(&kept);
    journal_scan_close(&scan);
    return ok;
}

bool journal_open(Journal *journal, const char *path, const Ledger *ledger,
                  const LedgerEntry *confirmed, uint64_t *kept, Error *error)
{
    /* Always a new file: earlier runs' folders hold links to the old one. */
    char *draft = memory_printf("%s.new", path);
    *journal = (Journal){
        .path = memory_strdup(path),
        .fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600),
    };
    const bool ok =
        ((journal->fd >= 0 && file_write_fd(journal->fd, span_of(JOURNAL_MAGIC))) ||
         write_failed(journal, error)) &&
        copy_confirmed(journal, ledger, confirmed, kept, error) &&
        (((!journal->unsynced || fdatasync(journal->fd) == 0) && rename(draft, path) == 0) ||
         write_failed(journal, error));
    free(draft);
    return ok;
}

bool journal_sync(Journal *journal, Error *error)
{
    if (!journal->unsynced)
        return true;
    Arena arena = {0};
    const char *folder = path_folder(&arena, journal->path);
    const bool ok = (fdatasync(journal->fd) == 0 &&
                     (journal->name_synced || (file_sync_folder(folder) &&
                                               file_sync_folder(path_folder(&arena, folder))))) ||
                    write_failed(journal, error);
    arena_free(&arena);
    journal->unsynced = !ok;
    journal->name_synced = ok;
    return ok;
}

void journal_close(Journal *journal)
{
    if (journal->path && journal->fd >= 0)
        close(journal->fd);
    free(journal->path);
    *journal = (Journal){0};
}
