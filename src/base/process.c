#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_COUNT = 3, LONGEST_OUTPUT = 1 << 20 };

/* In the type that posix_spawn takes, though it changes nothing. The caller frees the array. */
static char **joined(const char *const *first, char *const *second)
{
    size_t own = 0;
    size_t more = 0;
    while (first && first[own])
        own++;
    while (second && second[more])
        more++;
    char **all = memory_zeroed(own + more + 1, sizeof *all);
    if (own > 0)
        memcpy(all, first, own * sizeof *all);
    for (size_t i = 0; i < more; i++)
        all[own + i] = second[i];
    return all;
}

/* Returns errno's value. */
static int spawn(const char *const *words, const char *const *variables,
                 const int streams[STREAM_COUNT], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < STREAM_COUNT; fd++)
        posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    /* In a group of its own, so that ^C, which a job takes as a command, does not end it. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    char **arguments = joined(words, NULL);
    char **environment = joined(variables, environ);
    const int cause = posix_spawnp(child, words[0], &actions, &attributes, arguments, environment);
    free(arguments);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

bool process_run(const char *const *words, const char *const *variables, Span input, Buffer *output,
                 Error *error)
{
    int streams[STREAM_COUNT];
    for (int fd = 0; fd < STREAM_COUNT; fd++)
        streams[fd] = memfd_create(words[0], MFD_CLOEXEC);
    pid_t child;
    int ending = 0;
    bool ok = (file_write_fd(streams[STDIN_FILENO], input) &&
               lseek(streams[STDIN_FILENO], 0, SEEK_SET) == 0 &&
               (errno = spawn(words, variables, streams, &child)) == 0 &&
               TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) == child) ||
              error_fail(error, "cannot run %s: %m", words[0]);
    const int told = streams[ending == 0 ? STDOUT_FILENO : STDERR_FILENO];
    output->length = 0;
    lseek(told, 0, SEEK_SET);
    file_read_fd(told, LONGEST_OUTPUT, output);
    if (ok && ending != 0)
        ok = error_fail(error, "%s failed: %.*s", words[0],
                        SPAN_ARGS(span_without_line_end(buffer_span(output))));
    for (int fd = 0; fd < STREAM_COUNT; fd++)
        close(streams[fd]);
    return ok;
}
