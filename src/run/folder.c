#include "run/folder.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define STATUS_FILE "status.json"
#define LAST_WORDS_FILE "last-words"
/* The format's version, the directory and the words, each ended by a NUL. */
#define LAUNCH_FILE "launch"
#define LAUNCH_VERSION "1"

enum { LARGEST_FILE = 64 << 20, MOST_NAMES_LISTED = 12 };

const char *folder_state_path(const char *name, Arena *arena)
{
    const char *state = getenv("XDG_STATE_HOME");
    if (state && state[0] == '/')
        return arena_printf(arena, "%s/gantry/%s", state, name);
    const char *home = getenv("HOME");
    const struct passwd *user = home && home[0] ? NULL : getpwuid(getuid());
    return arena_printf(arena, "%s/.local/state/gantry/%s",
                        user   ? user->pw_dir
                        : home ? home
                               : "",
                        name);
}

const char *folder_file(const char *id, const char *name, Arena *arena)
{
    return folder_state_path(arena_printf(arena, "runs/%s/%s", id, name), arena);
}

static const char *new_id(Arena *arena)
{
    struct timespec now;
    struct tm parts;
    char second[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(second, sizeof second, "%Y%m%d-%H%M%S", gmtime_r(&now.tv_sec, &parts));
    return arena_printf(arena, "%s-%06ld", second, now.tv_nsec / 1000);
}

static bool write_masked(const RunFolder *folder, const char *name, const Span *pieces,
                         size_t count, Arena *arena)
{
    Buffer masked = {0};
    for (size_t i = 0; i < count; i++)
        text_mask_passwords(&masked, pieces[i]);
    const bool ok = file_replace(path_join(arena, folder->path, name), buffer_span(&masked), false);
    buffer_free(&masked);
    return ok;
}

static bool write_launch(const RunFolder *folder, const Launch *launch, Arena *arena)
{
    Span *pieces = ARENA_NEW(arena, Span, launch->word_count + 2);
    for (size_t i = 0; i < launch->word_count + 2; i++) {
        const char *word = i == 0   ? LAUNCH_VERSION
                           : i == 1 ? launch->directory
                                    : launch->words[i - 2];
        pieces[i] = (Span){word, strlen(word) + 1};
    }
    return write_masked(folder, LAUNCH_FILE, pieces, launch->word_count + 2, arena);
}

bool folder_create(RunFolder *folder, const Launch *launch, Span control_file, Arena *arena,
                   Error *error)
{
    const char *runs = folder_state_path("runs", arena);
    if (!path_make_folders(runs, 0700, error))
        return false;
    int made;
    do {
        folder->id = new_id(arena);
        folder->path = path_join(arena, runs, folder->id);
    } while ((made = mkdir(folder->path, 0700)) != 0 && errno == EEXIST);
    folder->fd = made == 0 ? open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return (folder->fd >= 0 && flock(folder->fd, LOCK_EX) == 0 &&
            write_launch(folder, launch, arena) &&
            (control_file.length == 0 ||
             write_masked(folder, FOLDER_CONTROL_FILE, &control_file, 1, arena))) ||
           error_fail(error, "cannot write in %s: %m", runs);
}

bool folder_write_status(const RunFolder *folder, const char *json)
{
    char *path = memory_printf("%s/" STATUS_FILE, folder->path);
    const bool ok = file_replace(path, span_of(json), false);
    free(path);
    return ok;
}

/* A log that cannot be written must not stop a load. */
static void append(const RunFolder *folder, const char *name, Span text)
{
    const int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd >= 0) {
        file_write_fd(fd, text);
        close(fd);
    }
}

void folder_leave_last_words(const RunFolder *folder, Span line)
{
    if (!folder->path)
        return;
    append(folder, LAST_WORDS_FILE, line);
    append(folder, FOLDER_LOG, line);
}

void folder_log(const RunFolder *folder, const char *line)
{
    char stamp[32];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y-%m-%d %H:%M:%S", localtime_r(&(time_t){time(NULL)}, &parts));
    char *text = memory_printf("%s  %s\n", stamp, line);
    append(folder, FOLDER_LOG, span_of(text));
    free(text);
}

void folder_close(RunFolder *folder)
{
    if (folder->path && folder->fd >= 0)
        close(folder->fd);
    *folder = (RunFolder){0};
}

static int is_run(const struct dirent *entry)
{
    return is_digit(entry->d_name[0]);
}

const char **folder_list(Arena *arena, size_t *count)
{
    struct dirent **entries = NULL;
    const int found = scandir(folder_state_path("runs", arena), &entries, is_run, alphasort);
    *count = found > 0 ? (size_t)found : 0;
    const char **ids = ARENA_NEW(arena, const char *, *count);
    for (size_t i = 0; i < *count; i++) {
        ids[*count - 1 - i] = arena_strdup(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return ids;
}

/* Whether the job's lock could be had, which means that its process has gone. */
static bool try_lock(const char *id, int how)
{
    Arena arena = {0};
    const int fd = open(folder_file(id, "", &arena), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool gone = fd < 0 || TEMP_FAILURE_RETRY(flock(fd, how)) == 0;
    if (fd >= 0)
        close(fd);
    arena_free(&arena);
    return gone;
}

void folder_wait(const char *id)
{
    try_lock(id, LOCK_SH);
}

bool folder_read_status(const char *id, Arena *arena, RunStatus *status)
{
    /* The lock first: a job writes its last status before it lets go. */
    const bool gone = try_lock(id, LOCK_SH | LOCK_NB);
    Buffer text = {0};
    const bool ok = file_read(folder_file(id, STATUS_FILE, arena), LARGEST_FILE, &text) &&
                    status_from_json(buffer_span(&text), arena, status);
    buffer_free(&text);
    /* A job that was only just starting has the lock by now. */
    if (ok && gone && !status_has_ended(status->state) && try_lock(id, LOCK_SH | LOCK_NB)) {
        const bool has_said =
            file_read(folder_file(id, LAST_WORDS_FILE, arena), LARGEST_FILE, &text);
        status_mark_dead(
            status,
            has_said ? arena_span(arena, span_without_line_end(buffer_span(&text))).data : NULL);
        buffer_free(&text);
    }
    return ok;
}

bool folder_read_launch(const char *id, Arena *arena, Launch *launch)
{
    Buffer text = {0};
    const bool read = file_read(folder_file(id, LAUNCH_FILE, arena), LARGEST_FILE, &text);
    Span rest = {arena_copy(arena, text.data, text.length), text.length};
    buffer_free(&text);
    if (!read || !span_is(span_cut(&rest, '\0'), LAUNCH_VERSION))
        return false;
    *launch = (Launch){.directory = span_cut(&rest, '\0').data};
    launch->words = ARENA_NEW(arena, const char *, rest.length);
    while (rest.length > 0)
        launch->words[launch->word_count++] = span_cut(&rest, '\0').data;
    return launch->word_count > 0;
}

bool folder_enter(const Launch *launch, Error *error)
{
    return chdir(launch->directory) == 0 ||
           error_refuse(error, "cannot enter %s: %m", launch->directory);
}

bool folder_find_instance(const RunStatus *array, const TaskStatus *task, size_t number,
                          Arena *arena, RunStatus *status)
{
    const char *name =
        arena_printf(arena, "%s%zu", status_instance_prefix(array, task, arena), number);
    return folder_find(name, false, arena, status, &(Error){0}) &&
           (!status->reload_of[0] || folder_read_status(status->reload_of, arena, status)) &&
           status->is_instance;
}

bool folder_find(const char *job, bool prefer_live, Arena *arena, RunStatus *status, Error *error)
{
    if (is_digit(job[0]) && !strchr(job, '/') && folder_read_status(job, arena, status))
        return true;
    size_t count;
    const char **ids = folder_list(arena, &count);
    const char *names = "";
    size_t listed = 0;
    for (size_t i = 0; prefer_live && i < count; i++)
        if (!try_lock(ids[i], LOCK_SH | LOCK_NB) && folder_read_status(ids[i], arena, status) &&
            strcasecmp(status->job, job) == 0)
            return true;
    for (size_t i = 0; i < count; i++) {
        if (!folder_read_status(ids[i], arena, status))
            continue;
        if (strcasecmp(status->job, job) == 0)
            return true;
        const char *name = arena_printf(arena, ", %s,", status->job);
        if (listed < MOST_NAMES_LISTED && !strcasestr(arena_printf(arena, "%s,", names), name)) {
            names = arena_printf(arena, "%s, %s", names, status->job);
            listed++;
        }
    }
    return listed ? error_refuse(error, "no job \"%s\"; the latest jobs are: %s", job, names + 2)
                  : error_refuse(error, "no job \"%s\"; none has run yet", job);
}
