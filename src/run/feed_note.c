#include "run/feed_note.h"

#include "base/file.h"

#include <jansson.h>
#include <stdlib.h>

#define NOTE_PATH "%s/feed.json"
#define NOTE_FORM "{s:i, s:s, s:[II], s:I, s:b, s:[II], s:b, s:I}"

enum { NOTE_VERSION = 1 };

bool feed_note_read(const char *folder, FeedNote *note, Error *error)
{
    char *path = memory_printf(NOTE_PATH, folder);
    json_t *stored = json_load_file(path, 0, NULL);
    const bool is_newer = json_integer_value(json_object_get(stored, "version")) > NOTE_VERSION;
    const char *id;
    int version, has_startseq, has_dropped;
    json_int_t start[2], data[2], passed, rest;
    if (stored && !is_newer &&
        json_unpack(stored, NOTE_FORM, "version", &version, "id", &id, "start", &start[0],
                    &start[1], "passed", &passed, "has_startseq", &has_startseq, "data", &data[0],
                    &data[1], "has_dropped", &has_dropped, "rest", &rest) == 0) {
        *note = (FeedNote){.start = {(uint64_t)start[0], (uint64_t)start[1]},
                           .passed = (uint64_t)passed,
                           .has_startseq = has_startseq,
                           .data = {(uint64_t)data[0], (uint64_t)data[1]},
                           .has_dropped = has_dropped,
                           .rest = (uint64_t)rest};
        snprintf(note->id.hex, sizeof note->id.hex, "%s", id);
    }
    json_decref(stored);
    free(path);
    return !is_newer || error_refuse(error, "a newer gantry wrote the spool %s", folder);
}

bool feed_note_write(const char *folder, const FeedNote *note, Error *error)
{
    char *path = memory_printf(NOTE_PATH, folder);
    json_t *stored =
        json_pack(NOTE_FORM, "version", NOTE_VERSION, "id", note->id.hex, "start",
                  (json_int_t)note->start.offset, (json_int_t)note->start.line, "passed",
                  (json_int_t)note->passed, "has_startseq", note->has_startseq, "data",
                  (json_int_t)note->data.offset, (json_int_t)note->data.line, "has_dropped",
                  note->has_dropped, "rest", (json_int_t)note->rest);
    char *text = memory_checked(json_dumps(stored, 0));
    const bool ok =
        file_replace(path, span_of(text), false) || error_fail(error, "cannot write %s: %m", path);
    free(text);
    json_decref(stored);
    free(path);
    return ok;
}
