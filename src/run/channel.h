/* A run's command socket: one request and one answer on each connection. */
#pragma once

#include "run/folder.h"

typedef struct {
    int fd;
    const char *id; /* a task; empty for the whole job */
    const char *command;
} ChannelRequest;

/* Returns a descriptor to poll, or -1. */
int channel_listen(const RunFolder *folder, Error *error);
bool channel_accept(int listener, Arena *arena, ChannelRequest *request);
/* Also closes the connection. */
void channel_answer(const ChannelRequest *request, ExitCode code, const char *text);
void channel_close(const RunFolder *folder, int listener);

/* Sends a command to a run, and waits for the answer. A refusal becomes the error. */
bool channel_ask(const char *run, const char *id, const char *command, Buffer *answer,
                 Error *error);
