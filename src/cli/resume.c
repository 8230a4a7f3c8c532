/* gantry resume: an earlier run's command again. */
#include "cli/cli.h"

#include "cli/report.h"
#include "run/folder.h"

static bool find_launch(Call *call, Launch *launch, Error *error)
{
    RunStatus status;
    if (!folder_find(call->words[0], true, &call->arena, &status, error))
        return false;
    if (!status_has_ended(status.state))
        return error_refuse(error, "%s is still %s; to end a pause, use: gantry cmd %s resume",
                            status.job, status_state_name(status.state), call->words[0]);
    if (status.reload_of[0] && status.state != STATE_DONE && !status.dry_run) {
        /* A reload takes up the settings of those before it by itself. */
        *launch = (Launch){".", ARENA_NEW(&call->arena, const char *, 2), 2};
        launch->words[0] = "reload";
        launch->words[1] = status.run;
        return true;
    }
    const char *run = status.reload_of[0] ? status.reload_of : status.run;
    if (!folder_read_launch(run, &call->arena, launch))
        return error_refuse(error, "the command of run %s is not on record", run);
    bool has_target = false;
    for (size_t i = 1; i < call->word_count; i++)
        has_target |= strcasestr(call->words[i], "target=") != NULL;
    for (size_t i = 0; i < launch->word_count && !has_target; i++)
        if (strstr(launch->words[i], "***"))
            return error_refuse(error,
                                "that command held a password, which is not kept; add target=URL");
    return folder_enter(launch, error);
}

ExitCode cli_resume(Call *call)
{
    Launch launch;
    Error error;
    if (!find_launch(call, &launch, &error))
        return report_error(&error);
    const char **words =
        ARENA_NEW(&call->arena, const char *, launch.word_count + call->word_count + 3);
    size_t count = launch.word_count;
    memcpy(words, launch.words, count * sizeof *words);
    for (size_t i = 1; i < call->word_count; i++)
        words[count++] = call->words[i];
    words[count++] = "--resume";
    if (call->flags & FLAG_DETACH)
        words[count++] = "--detach";
    if (call->flags & FLAG_JSON)
        words[count++] = "--json";
    return cli_main(words, count, call->host);
}
