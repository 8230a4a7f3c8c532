/* Any message on a job's socket must be obeyed or refused. The job's tasks are waiting their turn.
 */
#include "fuzz.h"

#include "control/control_file.h"
#include "job/steer.h"
#include "run/channel.h"

#include <sys/socket.h>
#include <unistd.h>

static int connect_to(int listener)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    fuzz_require(getsockname(listener, (struct sockaddr *)&address, &length) == 0 &&
                 connect(fd, (struct sockaddr *)&address, length) == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int listener = -1;
    if (listener < 0) {
        listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
        /* With no name, it gets a private abstract one. */
        fuzz_require(
            bind(listener, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0 &&
            listen(listener, 1) == 0);
    }
    if (size == 0 || memchr(data, '@', size)) /* SQL would be read from whatever file that names */
        return 0;
    Settings settings;
    Diagnostics diagnostics = {0};
    control_file_parse(
        span_of("[job]\ntarget = t.db\nsource = s\n[load a]\ncommand_id = Inflow\n[load b]\n"),
        "job.ini", &settings, &diagnostics);
    settings_finish(&settings, &diagnostics);
    Job *job = job_new(&settings, &(JobOptions){.dry_run = true}, (JobObserver){0});
    for (size_t i = 0; i < settings.task_count; i++)
        task_show_orders(&job->tasks[i]);
    /* A stop of the whole job waits for this. */
    job->status.state = STATE_STOPPED;
    Arena arena = {0};
    ChannelRequest request;
    const int client = connect_to(listener);
    fuzz_require(send(client, data, size, 0) > 0 && channel_accept(listener, &arena, &request));
    const char *answer;
    Error error = {0};
    const bool ok = steer_command(job, request.id, request.command, &arena, &answer, &error);
    fuzz_require(ok || error.message[0]);
    channel_answer(&request, error.code, ok ? answer : error.message);
    close(client);
    arena_free(&arena);
    job_free(job);
    settings_free(&settings);
    return 0;
}
