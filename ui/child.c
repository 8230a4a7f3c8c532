#include "ui/child.h"

#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, MOST_OUTPUT = 2 << 20 };

/* There is no exec, so a password in `words` never shows among a process's arguments. */
static _Noreturn void become_command(int output, const char *const *words, size_t count)
{
    setsid();
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
    static const int handled[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH, SIGCONT};
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        signal(handled[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setlocale(LC_ALL, "C");
    _exit((int)cli_main(words, count, NULL));
}

bool child_start(Children *children, const char *title, const char *const *words, size_t count,
                 Error *error)
{
    if (children->count == CHILDREN_MOST)
        return error_fail(error, "too many commands are still waiting for an answer");
    int ends[2];
    fflush(NULL);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_fail(error, "cannot start the command: %m");
    const pid_t pid = fork();
    if (pid == 0)
        become_command(ends[1], words, count);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return error_fail(error, "cannot start the command: %m");
    }
    Child *child = &children->items[children->count++];
    *child = (Child){.pid = pid, .fd = ends[0]};
    buffer_add_text(&child->title, title);
    return true;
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
