/* gantry reload: a job made of an earlier run's settings, with a task for each of its .ERR files.
 */
#include "cli/launch.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/report.h"
#include "control/control_file.h"
#include "control/setting_list.h"
#include "run/journal.h"
#include "run/lineage.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Call *call;
    Arena *arena;
    Lineage lineage;
    bool has_array;
    Buffer control_file;
    Settings settings;
    Diagnostics diagnostics;
    TaskSettings **tasks;
    Reload *reloads;
    size_t count, task_capacity, reload_capacity;
} Reloader;

/* The run's copy has its passwords masked, so the file itself serves while it is the same. */
static void read_control_file(Reloader *reloader, const char *path)
{
    Buffer *copy = &reloader->control_file;
    Buffer present = {0};
    file_read(folder_file(reloader->lineage.load.run, FOLDER_CONTROL_FILE, reloader->arena),
              CONTROL_FILE_LONGEST, copy);
    if (file_read(path, CONTROL_FILE_LONGEST, &present)) {
        if (strcmp(text_masked(reloader->arena, buffer_text(&present)), buffer_text(copy)) == 0) {
            copy->length = 0;
            buffer_add(copy, buffer_span(&present));
        } else {
            report_line("%s has changed since the load; the reload goes by the file as it was, and "
                        "by the settings that follow the job's name",
                        path);
        }
    }
    buffer_free(&present);
    control_file_parse(buffer_span(copy), path, &reloader->settings, &reloader->diagnostics);
}

static void apply_words(Reloader *reloader, const char **words, size_t first, size_t count)
{
    for (size_t i = first; i < count; i++)
        if (strcmp(words[i], "--dry-run") != 0)
            setting_list_apply(&reloader->settings, words[i], &reloader->diagnostics);
}

/* The load's settings, then those of its earlier reloads, then the new ones. */
static void gather_settings(Reloader *reloader)
{
    const Lineage *lineage = &reloader->lineage;
    const Launch *launch = &lineage->launch;
    const bool is_load = strcmp(launch->words[0], "load") == 0 && launch->word_count > 2;
    if (is_load)
        launch_describe_load(&reloader->settings, launch->words[1], launch->words[2],
                             &reloader->diagnostics);
    else
        read_control_file(reloader, launch->words[launch->word_count > 1]);
    apply_words(reloader, launch->words, is_load ? 3 : 2, launch->word_count);
    for (size_t i = lineage->reload_count; i-- > 0;) {
        Launch earlier;
        if (folder_read_launch(lineage->reloads[i].run, reloader->arena, &earlier))
            apply_words(reloader, earlier.words, 2, earlier.word_count);
    }
    settings_join_array(&reloader->settings, &reloader->diagnostics);
    reloader->settings.values[OPTION_ARRAY] = (OptionValue){0};
    /* Every record here has been a reject before, and those that still are simply stay. */
    setting_list_apply(&reloader->settings, "max_rejects=unlimited", &reloader->diagnostics);
    apply_words(reloader, reloader->call->words, 1, reloader->call->word_count);
}

static TaskSettings *task_for(Reloader *reloader, const TaskSettings *original, const char *path)
{
    static const OptionId left_out[] = {OPTION_TRUNCATE,  OPTION_BEFORE_SQL, OPTION_SKIP,
                                        OPTION_STARTPART, OPTION_ENDPART,    OPTION_PART,
                                        OPTION_STARTSEQ,  OPTION_ENDSEQ,     OPTION_INSTANCE};
    TaskSettings *task = settings_copy_task(&reloader->settings, original);
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        task->values[left_out[i]] = (OptionValue){0};
    task->values[OPTION_STREAMS] = (OptionValue){"1", .number = 1};
    task->values[OPTION_SOURCE] = (OptionValue){path, .given = true, .folder_length = strlen(path)};
    return task;
}

static const char *journal_of(const Reloader *reloader, const TaskStatus *task)
{
    return reloader->lineage.journals[task - reloader->lineage.load.tasks];
}

static void list_journals(Reloader *reloader, const TaskStatus *status, Reload *reload)
{
    const Lineage *lineage = &reloader->lineage;
    size_t most = 1;
    for (size_t i = 0; i < lineage->reload_count; i++)
        most += lineage->reloads[i].task_count;
    reload->journals = ARENA_NEW(reloader->arena, const char *, most);
    for (const RunStatus *run = lineage->reloads; run < lineage->reloads + lineage->reload_count;
         run++)
        for (const TaskStatus *task = run->tasks; task < run->tasks + run->task_count; task++)
            if (task->journal[0] && path_same_file(task->err_file, reload->path))
                reload->journals[reload->journal_count++] =
                    folder_file(run->run, path_name(task->journal), reloader->arena);
    reload->journals[reload->journal_count++] = journal_of(reloader, status);
}

static void add_file(Reloader *reloader, const TaskSettings *task, const TaskStatus *status,
                     const JournalSource *source)
{
    Arena *arena = reloader->arena;
    const char *path = path_shortened(arena, arena_span(arena, source->err_file).data);
    struct stat info;
    if (stat(path, &info) == 0 && info.st_size == 0)
        return;
    for (size_t i = 0; i < reloader->count; i++)
        if (strcmp(reloader->reloads[i].path, path) == 0)
            return;
    RESERVE(reloader->tasks, reloader->task_capacity, reloader->count + 1);
    RESERVE(reloader->reloads, reloader->reload_capacity, reloader->count + 1);
    const char *name = arena_span(arena, source->name).data;
    Reload *reload = &reloader->reloads[reloader->count];
    *reload = (Reload){
        .path = path,
        .load_id = path_stem(arena, journal_of(reloader, status)),
        .original_source = task->values[OPTION_SOURCE].text,
        .only_source = strcmp(name, task->values[OPTION_SOURCE].text) == 0 ? name : NULL,
        .layout = arena_span(arena, source->layout).data,
        .header = arena_span(arena, source->header),
        .max_record = (size_t)task->values[OPTION_MAX_RECORD].number,
    };
    list_journals(reloader, status, reload);
    reloader->tasks[reloader->count++] = task_for(reloader, task, path);
}

static bool add_files_of(Reloader *reloader, const TaskSettings *task, const TaskStatus *status,
                         Error *error)
{
    JournalScan scan;
    if (status->counts.rejected == 0)
        return status->state == STATE_DONE || !status->journal[0] ||
               counts_read(status->counts) > 0 ||
               error_refuse(error,
                            "%s has committed nothing, so a reload and then a resume would load "
                            "its rejects twice; resume it with the new settings instead",
                            task->name);
    if (!journal_scan_open(&scan, journal_of(reloader, status)))
        return error_refuse(error, "the rejects of %s are not on record: %m", task->name);
    Span stored;
    bool written = false;
    bool unwritten = false;
    const size_t before = reloader->count;
    for (Reject entry; journal_scan(&scan, &entry, &stored);) {
        if ((int)entry.code != JOURNAL_SOURCE)
            continue;
        const JournalSource source = journal_source_of(&entry, status);
        *(source.err_file.length > 0 ? &written : &unwritten) = true;
        if (source.err_file.length > 0)
            add_file(reloader, task, status, &source);
    }
    journal_scan_close(&scan);
    if (reloader->count > before && strstr(task->values[OPTION_TARGET].text, "***"))
        return error_refuse(error, "the target held a password, which is not kept; add target=URL");
    if (written && unwritten)
        report_line("%s: create_err was off for a time, so some rejects are in no file and are not "
                    "reloaded; gantry log %s shows them",
                    task->name, reloader->lineage.load.run);
    return written || error_refuse(error,
                                   "%s ran with create_err=false, so there is no file to reload; "
                                   "gantry log shows its rejects",
                                   task->name);
}

static ExitCode report_nothing(const Reloader *reloader)
{
    RunStatus status = reloader->lineage.load;
    fprintf(stderr, "%s: no rejects are left to reload\n", status.job);
    status.state = STATE_DONE;
    status.exit = EXIT_DONE;
    status.task_count = 0;
    if (reloader->call->flags & FLAG_JSON)
        report_json(&status);
    return EXIT_DONE;
}

static ExitCode launch_reload(Reloader *reloader)
{
    Settings *settings = &reloader->settings;
    const RunStatus *load = &reloader->lineage.load;
    Error error;
    if (reloader->diagnostics.count == 0) {
        for (size_t i = 0; i < settings->task_count && i < load->task_count; i++)
            if (!status_is_extract(&load->tasks[i]) && !load->tasks[i].instances &&
                !add_files_of(reloader, settings->tasks[i], &load->tasks[i], &error))
                return report_error(&error);
        const char **others;
        const size_t other_count =
            lineage_other_ranges(&reloader->lineage, reloader->arena, &others);
        if (reloader->count == 0 && other_count > 0 && !is_digit(reloader->call->words[0][0])) {
            reloader->call->words[0] = others[0];
            return cli_reload(reloader->call);
        }
        for (size_t i = 0; i < other_count; i++)
            report_line("another range has rejects too: gantry reload %s", others[i]);
        if (reloader->count == 0)
            return reloader->has_array ? EXIT_DONE : report_nothing(reloader);
        settings_replace_tasks(settings, reloader->tasks, reloader->count);
        settings_finish(settings, &reloader->diagnostics);
    }
    JobOptions options = launch_options(reloader->call, span_of(""));
    options.mode = options.mode == RUN_AGAIN ? RUN_AGAIN : RUN_RESUME;
    options.reloads = reloader->reloads;
    options.reload_of = load->run;
    return launch_job(reloader->call, settings, &options, reloader->lineage.launch.words[1],
                      &reloader->diagnostics);
}

/* Each instance of an array is reloaded by itself. False if the job has no array. */
static bool reload_instances(Call *call, const RunStatus *load, ExitCode *code)
{
    bool has_array = false;
    for (const TaskStatus *task = load->tasks; task < load->tasks + load->task_count; task++) {
        has_array |= task->instances > 0;
        for (size_t i = 1; i <= task->instances && task->counts.rejected > 0; i++) {
            RunStatus instance;
            ExitCode own = EXIT_DONE;
            if (!folder_find_instance(load, task, i, &call->arena, &instance)) {
                report_line(
                    "the run of instance %zu of %s is not on this machine; reload it where it ran",
                    i, task->name);
                own = EXIT_REJECTS;
            } else if (status_counts(&instance).rejected > 0) {
                call->words[0] = instance.run;
                own = cli_reload(call);
            }
            *code = MAX(*code, own);
        }
    }
    return has_array;
}

ExitCode cli_reload(Call *call)
{
    Reloader reloader = {.call = call, .arena = &call->arena};
    Error error;
    if (!lineage_find(call->words[0], &call->arena, &reloader.lineage, &error) ||
        !folder_enter(&reloader.lineage.launch, &error))
        return report_error(&error);
    if (status_only_extracts(&reloader.lineage.load)) {
        report_line("an extract has nothing to reload; to run it again with a hint, use: gantry "
                    "resume %s SETTING",
                    call->words[0]);
        return EXIT_REFUSED;
    }
    ExitCode code = EXIT_DONE;
    reloader.has_array = reload_instances(call, &reloader.lineage.load, &code);
    gather_settings(&reloader);
    const ExitCode own = launch_reload(&reloader);
    code = MAX(code, own);
    diagnostics_free(&reloader.diagnostics);
    settings_free(&reloader.settings);
    buffer_free(&reloader.control_file);
    free(reloader.tasks);
    free(reloader.reloads);
    return code;
}
