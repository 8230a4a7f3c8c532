#include "run/channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "socket"

enum { LONGEST_MESSAGE = 64 * 1024, REQUEST_MICROSECONDS = 200000, ANSWER_SECONDS = 10 };

/* A socket's path holds only 107 bytes, so it is reached through its open folder. */
static struct sockaddr_un address_in(int folder_fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder_fd);
    return address;
}

static ssize_t receive(int fd, struct timeval patience, char *message)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    return recv(fd, message, LONGEST_MESSAGE, 0);
}

static bool send_pair(int fd, Span first, const char *second)
{
    Buffer message = {0};
    buffer_add(&message, first);
    buffer_add(&message, span_head(span_of(second), LONGEST_MESSAGE - first.length));
    const bool ok = send(fd, message.data, message.length, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0;
    buffer_free(&message);
    return ok;
}

int channel_listen(const RunFolder *folder, Error *error)
{
    const struct sockaddr_un address = address_in(folder->fd);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return fd;
    error_fail(error, "cannot make the command socket in %s: %m", folder->path);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool channel_accept(int listener, Arena *arena, ChannelRequest *request)
{
    request->fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (request->fd < 0)
        return false;
    char *message = arena_zeroed(arena, LONGEST_MESSAGE + 2);
    if (receive(request->fd, (struct timeval){.tv_usec = REQUEST_MICROSECONDS}, message) <= 0) {
        close(request->fd);
        return false;
    }
    request->id = message;
    request->command = message + strlen(message) + 1;
    return true;
}

void channel_answer(const ChannelRequest *request, ExitCode code, const char *text)
{
    send_pair(request->fd, (Span){&(char){(char)code}, 1}, text);
    close(request->fd);
}

void channel_close(const RunFolder *folder, int listener)
{
    unlinkat(folder->fd, SOCKET_NAME, 0);
    close(listener);
}

bool channel_ask(const char *run, const char *id, const char *command, Buffer *answer, Error *error)
{
    if (strlen(id) + strlen(command) >= LONGEST_MESSAGE)
        return error_refuse(error, "the command is too long");
    Arena arena = {0};
    const int folder_fd = open(folder_file(run, "", &arena), O_PATH | O_CLOEXEC);
    const struct sockaddr_un address = address_in(folder_fd);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    char *message = arena_zeroed(&arena, LONGEST_MESSAGE + 1);
    bool ok = (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
               send_pair(fd, (Span){id, strlen(id) + 1}, command) &&
               receive(fd, (struct timeval){.tv_sec = ANSWER_SECONDS}, message) > 0) ||
              error_fail(error, "the job did not answer; it may just have ended");
    if (ok && message[0] != EXIT_DONE)
        ok = error_set(error, (ExitCode)message[0], "%s", message + 1);
    buffer_add_text(answer, ok ? message + 1 : "");
    if (fd >= 0)
        close(fd);
    if (folder_fd >= 0)
        close(folder_fd);
    arena_free(&arena);
    return ok;
}
