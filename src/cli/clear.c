/* gantry clear: removes the folders of runs that have ended. */
#include "cli/cli.h"

#include "base/path.h"
#include "cli/report.h"
#include "run/folder.h"

#include <search.h>

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(a, b);
}

static void leave_alone(void *name)
{
    (void)name;
}

/* False if the set has it already. */
static bool add_name(void **set, const char *name, Arena *arena)
{
    if (tfind(name, set, compare_names))
        return false;
    memory_checked(tsearch(arena_strdup(arena, name), set, compare_names));
    return true;
}

static void clear_old_runs(Arena *lasting)
{
    void *jobs = NULL;
    void *awaited = NULL; /* loads that a kept reload leads back to */
    size_t count;
    size_t cleared = 0;
    const char **ids = folder_list(lasting, &count);
    for (size_t i = 0; i < count; i++) {
        Arena arena = {0};
        RunStatus status;
        if (folder_read_status(ids[i], &arena, &status)) {
            const char *range =
                status_has_range(&status) ? path_name(status.tasks[0].err_file) : "";
            const bool latest =
                !status.dry_run &&
                add_name(&jobs, arena_printf(&arena, "%s/%s", status.job, range), lasting);
            bool kept = !status_has_ended(status.state) || (latest && status.exit != EXIT_DONE) ||
                        tfind(status.run, &awaited, compare_names) ||
                        tfind(status.reload_of, &awaited, compare_names);
            RunStatus load;
            if (latest && status.reload_of[0] &&
                folder_read_status(status.reload_of, &arena, &load))
                kept |= load.state != STATE_DONE;
            if (kept && status.reload_of[0])
                add_name(&awaited, status.reload_of, lasting);
            if (!kept)
                path_remove_tree(folder_file(ids[i], "", &arena));
            cleared += !kept;
        }
        arena_free(&arena);
    }
    tdestroy(jobs, leave_alone);
    tdestroy(awaited, leave_alone);
    printf("cleared %s run%s", text_count(cleared).text, text_plural(cleared));
    if (cleared < count)
        printf("; kept %s that may yet go on, be resumed or be reloaded",
               text_count(count - cleared).text);
    putchar('\n');
}

ExitCode cli_clear(Call *call)
{
    if (call->word_count == 0)
        clear_old_runs(&call->arena);
    for (size_t i = 0; i < call->word_count; i++) {
        RunStatus status;
        Error error;
        if (!folder_find(call->words[i], false, &call->arena, &status, &error))
            return report_error(&error);
        if (!status_has_ended(status.state)) {
            report_line("%s is still %s; stop it first", status.job,
                        status_state_name(status.state));
            return EXIT_REFUSED;
        }
        path_remove_tree(folder_file(status.run, "", &call->arena));
        printf("cleared run %s of %s\n", status.run, status.job);
    }
    return EXIT_DONE;
}
