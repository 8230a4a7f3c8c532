#include "run/load_state.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "run/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>

#include <unistd.h>

#define MARK_FILE "mark.json"
#define RELOADED_FILE "reloaded.json"
#define SUCCESSOR_FILE "successor.json"
#define MARK_FORM "{s:i, s:s, s:s, s:I, s:I, s:I, s:s, s:I, s:b, s:[bbb], s:[III]}"

enum { LOAD_STATE_VERSION = 1 };

/* One byte of a shared file stands for each partition of each load. */
static bool lock_partitions(int fd, const char *name, PartRange range, Error *error)
{
    struct flock bytes = {
        .l_type = F_WRLCK,
        .l_start =
            (off_t)((hash_number(span_of(name), 0) >> 12) * OPTION_MOST_PARTITIONS + range.first),
        .l_len = (off_t)(range.end - range.first),
    };
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &bytes) == 0)
        return true;
    if (errno == EAGAIN)
        return error_refuse(error, "another job or task is loading %sthis source into this table",
                            range.given ? "some of these partitions of " : "");
    return error_fail(error, "cannot lock the load's state: %m");
}

bool load_state_acquire(LoadState *state, const char *name, PartRange range, Arena *arena,
                        Error *error)
{
    const char *loads = folder_state_path("loads", arena);
    const char *key = arena_printf(arena, "%s\n%zu-%zu", name, range.first, range.end);
    const char *path = path_join(arena, loads, hash_of(span_of(key)).hex);
    if (!path_make_folders(loads, 0700, error))
        return false;
    const int lock = open(path_join(arena, loads, "lock"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (lock_partitions(lock, name, range, error) && path_make_folders(path, 0700, error)) {
        *state = (LoadState){path, lock};
        return true;
    }
    if (lock >= 0)
        close(lock);
    return false;
}

static void remove_file(const LoadState *state, const char *name)
{
    char *path = memory_printf("%s/%s", state->path, name);
    unlink(path);
    free(path);
}

void load_state_release(LoadState *state, bool done)
{
    if (!state->path)
        return;
    if (done) {
        /* The mark first: without it, nothing else here is looked at. */
        remove_file(state, MARK_FILE);
        path_remove_tree(state->path);
    } else {
        rmdir(state->path); /* only if it is empty */
    }
    close(state->lock);
    state->path = NULL;
}

const char *load_state_journal(const LoadState *state, Arena *arena)
{
    return path_join(arena, state->path, "rejects");
}

/* NULL if it is missing, or of another version. */
static json_t *read_json(const LoadState *state, const char *name)
{
    if (!state->path)
        return NULL;
    char *path = memory_printf("%s/%s", state->path, name);
    json_t *stored = json_load_file(path, 0, NULL);
    free(path);
    if (json_integer_value(json_object_get(stored, "version")) == LOAD_STATE_VERSION)
        return stored;
    json_decref(stored);
    return NULL;
}

/* Takes over `stored`. */
static bool write_json(const LoadState *state, const char *name, json_t *stored, bool durable,
                       Error *error)
{
    char *path = memory_printf("%s/%s", state->path, name);
    char *text = memory_checked(json_dumps(stored, 0));
    const bool ok = (file_replace(path, span_of(text), durable) &&
                     (!durable || file_sync_folder(state->path))) ||
                    error_fail(error, "cannot write %s: %m", path);
    free(text);
    free(path);
    json_decref(stored);
    return ok;
}

bool load_state_read_mark(const LoadState *state, Arena *arena, Mark *mark)
{
    json_t *stored = read_json(state, MARK_FILE);
    const char *load_id, *replaces, *layouts;
    int version, closed, on[STATUS_FILE_COUNT];
    json_int_t file, offset, line, group, sizes[STATUS_FILE_COUNT];
    const bool ok = stored && json_unpack(stored, MARK_FORM, "version", &version, "load_id",
                                          &load_id, "replaces", &replaces, "file", &file, "offset",
                                          &offset, "line", &line, "layouts", &layouts, "group",
                                          &group, "closed", &closed, "on", &on[0], &on[1], &on[2],
                                          "sizes", &sizes[0], &sizes[1], &sizes[2]) == 0;
    if (ok)
        *mark = (Mark){.load_id = arena_strdup(arena, load_id),
                       .replaces = arena_strdup(arena, replaces),
                       .place = {(uint32_t)file, {(uint64_t)offset, (uint64_t)line}},
                       .layouts = arena_strdup(arena, layouts),
                       .group = (size_t)group,
                       .closed = closed,
                       .on = {on[0], on[1], on[2]},
                       .sizes = {sizes[0], sizes[1], sizes[2]}};
    const char *tail = json_string_value(json_object_get(stored, "err_tail"));
    if (ok && tail)
        mark->err_tail = arena_strdup(arena, tail);
    json_decref(stored);
    return ok;
}

bool load_state_write_mark(const LoadState *state, const Mark *mark, bool durable, Error *error)
{
    const Place *place = &mark->place;
    json_t *stored =
        json_pack(MARK_FORM, "version", LOAD_STATE_VERSION, "load_id", mark->load_id, "replaces",
                  mark->replaces, "file", (json_int_t)place->file, "offset",
                  (json_int_t)place->at.offset, "line", (json_int_t)place->at.line, "layouts",
                  mark->layouts, "group", (json_int_t)mark->group, "closed", mark->closed, "on",
                  mark->on[0], mark->on[1], mark->on[2], "sizes", (json_int_t)mark->sizes[0],
                  (json_int_t)mark->sizes[1], (json_int_t)mark->sizes[2]);
    if (mark->err_tail)
        json_object_set_new(stored, "err_tail", json_string(mark->err_tail));
    return write_json(state, MARK_FILE, stored, durable, error);
}

bool load_state_note_reload(const char *load_id, const char *job, Arena *arena, Error *error)
{
    const char *loads = folder_state_path("loads", arena);
    DIR *folder = opendir(loads);
    bool ok = true;
    for (const struct dirent *entry; ok && folder && (entry = readdir(folder));) {
        const LoadState state = {path_join(arena, loads, entry->d_name), -1};
        Mark mark;
        if (!load_state_read_mark(&state, arena, &mark) || strcmp(mark.load_id, load_id) != 0)
            continue;
        ok = mark.closed
                 ? write_json(
                       &state, RELOADED_FILE,
                       json_pack("{s:i, s:s}", "version", LOAD_STATE_VERSION, "load_id", load_id),
                       true, error)
                 : error_refuse(error,
                                "the load was cut short, so its status files are not yet whole; "
                                "first: gantry resume %s",
                                job);
    }
    if (folder)
        closedir(folder);
    return ok;
}

bool load_state_was_reloaded(const LoadState *state, const char *load_id)
{
    json_t *stored = read_json(state, RELOADED_FILE);
    const char *reloaded = json_string_value(json_object_get(stored, "load_id"));
    const bool same = reloaded && strcmp(reloaded, load_id) == 0;
    json_decref(stored);
    return same;
}

bool load_state_name_successor(const LoadState *state, uint64_t inode, Error *error)
{
    return write_json(
        state, SUCCESSOR_FILE,
        json_pack("{s:i, s:I}", "version", LOAD_STATE_VERSION, "inode", (json_int_t)inode), true,
        error);
}

uint64_t load_state_successor(const LoadState *state)
{
    json_t *stored = read_json(state, SUCCESSOR_FILE);
    const uint64_t inode = (uint64_t)json_integer_value(json_object_get(stored, "inode"));
    json_decref(stored);
    return inode;
}

/* Each steered value has a file named after its option. */
bool load_state_keep_live(const LoadState *state, OptionId id, const OptionValue *replaced,
                          const char *text, Error *error)
{
    json_t *stored = json_pack("{s:i, s:s, s:s?}", "version", LOAD_STATE_VERSION, "value", text,
                               "typed", replaced->typed ? replaced->text : NULL);
    return write_json(state, option_get(id)->name, stored, false, error);
}

const char *load_state_live(const LoadState *state, OptionId id, const OptionValue *present,
                            Arena *arena)
{
    json_t *stored = read_json(state, option_get(id)->name);
    const char *value = json_string_value(json_object_get(stored, "value"));
    const char *typed_then = json_string_value(json_object_get(stored, "typed"));
    /* The same command line again says nothing new. Another value on it does. */
    const bool newly_typed = present->typed && !(typed_then && option_is(present, typed_then));
    const char *live = value && !newly_typed ? arena_strdup(arena, value) : NULL;
    json_decref(stored);
    return live;
}

void load_state_drop_live(const LoadState *state, OptionId id)
{
    remove_file(state, option_get(id)->name);
}
