#include "ui/child.h"

#include "cli/cli.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, MOST_OUTPUT = 2 << 20 };

typedef struct {
    const char *const *words;
    size_t count;
} Words;

/* There is no exec, so a password in a command never shows among a process's arguments. */
static void become_child(int channel)
{
    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(channel, fd);
    closefrom(STDERR_FILENO + 1);
    static const int handled[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH, SIGCONT};
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setlocale(LC_ALL, "C");
}

Child *child_start(Children *children, const char *title, ExitCode (*work)(const void *context),
                   const void *context, Error *error)
{
    int ends[2];
    if (children->count == CHILDREN_MOST) {
        error_fail(error, "too many commands are still waiting for an answer");
        return NULL;
    }
    fflush(NULL);
    const bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    const pid_t pid = paired ? fork() : -1;
    if (pid == 0) {
        become_child(ends[1]);
        const ExitCode code = work(context);
        fflush(NULL);
        _exit((int)code);
    }
    if (pid < 0)
        error_fail(error, "cannot start the command: %m");
    if (paired)
        close(ends[1]);
    if (paired && pid < 0)
        close(ends[0]);
    if (pid < 0)
        return NULL;
    Child *child = &children->items[children->count++];
    *child = (Child){.pid = pid, .fd = ends[0]};
    buffer_add_text(&child->title, title);
    return child;
}

/* A command's other output is escaped, so NULs can set a challenge off from it. */
static bool challenge(const char *question, const char *answer)
{
    char reply = '\0';
    printf("%c%s%c%s%c", 0, question, 0, answer, 0);
    fflush(stdout);
    return TEMP_FAILURE_RETRY(read(STDIN_FILENO, &reply, 1)) == 1 && reply == 'y';
}

static ExitCode run_words(const void *context)
{
    const Words *command = context;
    return cli_main(command->words, command->count, (Host){.challenge = challenge});
}

Child *child_run_command(Children *children, const char *title, const char *const *words,
                         size_t count, Error *error)
{
    return child_start(children, title, run_words, &(Words){words, count}, error);
}

bool child_read(Child *child)
{
    const ssize_t got = read(child->fd, buffer_room(&child->output, READ_BYTES), READ_BYTES);
    child->output.length += got > 0 ? (size_t)got : 0;
    if (got > 0 && child->output.length < MOST_OUTPUT)
        return false;
    if (got > 0) {
        buffer_add_text(&child->output, "\n(cut here; the same command in a shell prints it all)");
        kill(child->pid, SIGKILL);
    }
    int ending = 0;
    TEMP_FAILURE_RETRY(waitpid(child->pid, &ending, 0));
    child->failed = WIFEXITED(ending) && WEXITSTATUS(ending) > EXIT_REJECTS;
    return true;
}

void child_remove(Children *children, size_t index)
{
    Child *child = &children->items[index];
    close(child->fd);
    buffer_free(&child->title);
    buffer_free(&child->output);
    *child = children->items[--children->count];
}

Child *child_find(Children *children, pid_t pid)
{
    for (size_t i = 0; i < children->count; i++)
        if (children->items[i].pid == pid)
            return &children->items[i];
    return NULL;
}

void child_cancel(Children *children, pid_t pid)
{
    const Child *child = child_find(children, pid);
    if (!child)
        return;
    kill(pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    child_remove(children, (size_t)(child - children->items));
}

bool children_are_starting(const Children *children)
{
    for (size_t i = 0; i < children->count; i++)
        if (children->items[i].starts_job)
            return true;
    return false;
}

Child *child_with_challenge(Children *children)
{
    for (Child *child = children->items; child < children->items + children->count; child++) {
        size_t marks = 0;
        for (size_t i = 0; child->starts_job && i < child->output.length; i++)
            marks += child->output.data[i] == '\0';
        if (marks == 3)
            return child;
    }
    return NULL;
}

pid_t child_take_challenge(Children *children, Arena *arena, const char **question,
                           const char **answer)
{
    Child *child = child_with_challenge(children);
    Span rest = buffer_span(&child->output);
    child->output.length = span_cut(&rest, '\0').length;
    *question = arena_span(arena, span_cut(&rest, '\0')).data;
    *answer = arena_span(arena, span_cut(&rest, '\0')).data;
    return child->pid;
}

void child_reply(Children *children, pid_t pid, bool approved)
{
    const Child *child = child_find(children, pid);
    if (child)
        send(child->fd, approved ? "y" : "n", 1, MSG_NOSIGNAL);
}
