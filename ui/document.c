#include "ui/document.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "control/control_file.h"
#include "run/folder.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is kept is this, the file's path, a NUL and the text. */
#define UNSAVED_MAGIC "gantry unsaved 1\n"

static const char *unsaved_path(const char *path, Arena *arena)
{
    const Hash hash = hash_of(span_of(path_canonical(arena, path)));
    return folder_state_path(arena_printf(arena, "unsaved/%s.text", hash.hex), arena);
}

static bool read_unsaved(const char *kept, Arena *arena, const char **path, Span *text)
{
    Buffer content = {0};
    const bool ok = file_read(kept, 2 * (size_t)CONTROL_FILE_LONGEST, &content) &&
                    span_starts_with(buffer_span(&content), UNSAVED_MAGIC);
    if (ok) {
        *text = arena_span(arena, span_from(buffer_span(&content), strlen(UNSAVED_MAGIC)));
        *path = span_cut(text, '\0').data;
    }
    buffer_free(&content);
    return ok;
}

/* Leaves `content` empty for a file that is missing. */
static bool read_file(const char *path, Buffer *content, struct stat *info, Error *error)
{
    *info = (struct stat){0};
    if (stat(path, info) != 0)
        return errno == ENOENT || error_refuse(error, "cannot read %s: %m", path);
    if (!S_ISREG(info->st_mode) || info->st_size > CONTROL_FILE_LONGEST)
        return error_refuse(error, "%s is not a control file, which is text of at most 1 MB", path);
    return file_read(path, CONTROL_FILE_LONGEST, content) ||
           error_refuse(error, "cannot read %s: %m", path);
}

static void note_file(Document *document, Buffer *content, const struct stat *info)
{
    buffer_free(&document->saved);
    document->saved = *content;
    document->exists = info->st_nlink > 0;
    document->modified = info->st_mtim;
}

/* A line that is the file's own but for its stars gets its password back. */
static void restore_passwords(Span kept, Span file, Buffer *out)
{
    Buffer masked = {0};
    while (kept.length > 0) {
        const char *start = kept.data;
        Span line = span_take_line(&kept);
        const Span end = {start + line.length, (size_t)(kept.data - start) - line.length};
        for (Span rest = file; rest.length > 0 && memmem(line.data, line.length, "***", 3);) {
            const Span own = span_take_line(&rest);
            masked.length = 0;
            text_mask_passwords(&masked, own);
            line = span_equal(line, buffer_span(&masked)) ? own : line;
        }
        buffer_add(out, line);
        buffer_add(out, end);
    }
    buffer_free(&masked);
}

/* Only what differs, so that the cursor lands on it. */
static void change_to(Textbox *box, Span text)
{
    Span old = buffer_span(&box->text);
    size_t same = 0;
    while (same < old.length && same < text.length && old.data[same] == text.data[same])
        same++;
    same = textbox_line_start(box, same > 0 ? same - 1 : 0);
    if (!span_equal(old, text))
        textbox_replace(box, same, old.length - same, span_from(text, same));
    box->cursor = same;
}

bool document_open(Document *document, const char *path, bool *recovered, Error *error)
{
    Buffer content = {0};
    struct stat info;
    if (!read_file(path, &content, &info, error)) {
        buffer_free(&content);
        return false;
    }
    char *own = memory_strdup(path);
    document_keep_unsaved(document);
    free(document->path);
    document->path = own;
    note_file(document, &content, &info);
    textbox_reset(&document->box, buffer_span(&document->saved));
    Arena arena = {0};
    Buffer text = {0};
    const char *named;
    Span kept;
    if (read_unsaved(unsaved_path(own, &arena), &arena, &named, &kept)) {
        restore_passwords(kept, buffer_span(&document->saved), &text);
        change_to(&document->box, buffer_span(&text));
    }
    *recovered = document_is_modified(document);
    buffer_free(&text);
    arena_free(&arena);
    return true;
}

bool document_is_modified(const Document *document)
{
    return document->path &&
           !span_equal(buffer_span(&document->box.text), buffer_span(&document->saved));
}

bool document_is_stale(Document *document)
{
    Buffer content = {0};
    struct stat info;
    Error error;
    const bool stale = read_file(document->path, &content, &info, &error) && info.st_nlink > 0 &&
                       !span_equal(buffer_span(&content), buffer_span(&document->saved));
    document->modified = info.st_mtim;
    document->exists = info.st_nlink > 0;
    buffer_free(&content);
    return stale;
}

bool document_reread(Document *document, Error *error)
{
    Buffer content = {0};
    struct stat info;
    const bool ok = read_file(document->path, &content, &info, error);
    if (ok) {
        note_file(document, &content, &info);
        change_to(&document->box, buffer_span(&document->saved));
    } else {
        buffer_free(&content);
    }
    return ok;
}

bool document_save(Document *document, Error *error)
{
    const Span text = buffer_span(&document->box.text);
    Buffer masked = {0};
    text_mask_passwords(&masked, text);
    const bool has_password = !span_equal(text, buffer_span(&masked));
    buffer_free(&masked);
    if (!file_save(document->path, text, has_password ? 0600 : 0666))
        return error_fail(error, "cannot save %s: %m", document->path);
    Buffer content = {0};
    struct stat info = {0};
    buffer_add(&content, text);
    stat(document->path, &info);
    note_file(document, &content, &info);
    document_keep_unsaved(document);
    return true;
}

void document_keep_unsaved(const Document *document)
{
    if (!document->path)
        return;
    Arena arena = {0};
    Buffer content = {0};
    Error ignored; /* the text is still on the screen */
    const char *path = unsaved_path(document->path, &arena);
    buffer_printf(&content, UNSAVED_MAGIC "%s", path_canonical(&arena, document->path));
    buffer_add_char(&content, '\0');
    text_mask_passwords(&content, buffer_span(&document->box.text));
    if (!document_is_modified(document))
        unlink(path);
    else if (path_make_folders(path_folder(&arena, path), 0700, &ignored))
        file_replace(path, buffer_span(&content), false);
    buffer_free(&content);
    arena_free(&arena);
}

const char *document_find_unsaved(Arena *arena)
{
    glob_t found = {0};
    const char *path = NULL;
    Span text;
    glob(folder_state_path("unsaved/*.text", arena), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !path; i++)
        read_unsaved(found.gl_pathv[i], arena, &path, &text);
    globfree(&found);
    return path ? path_shortened(arena, path) : NULL;
}

void document_free(Document *document)
{
    free(document->path);
    textbox_free(&document->box);
    buffer_free(&document->saved);
}
