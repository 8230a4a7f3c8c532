#include "ui/complete.h"

#include "base/file.h"
#include "cli/cli.h"
#include "control/control_file.h"
#include "run/verb.h"
#include "ui/action.h"

#include <histedit.h>
#include <stdlib.h>
#include <sys/stat.h>

/* What the settings on a line can refer to. */
typedef struct {
    const RunStatus *run;
    const Settings *control_file;
    const Rejects *rejects;
    bool live_only;
    const Preview *preview;
} Context;

static void offer_jobs(const Console *console, Completions *completions, bool live_only)
{
    for (size_t i = 0; i < console->runs.count; i++) {
        const RunStatus *status = &console->runs.items[i]->status;
        if (live_only && status_has_ended(status->state))
            continue;
        completions_offer(completions, "%s", status->job);
        if (is_digit(completions->typed[0]))
            completions_offer(completions, "%s", status->run);
    }
}

static void offer_tasks(const Context *context, Completions *completions, const char *after)
{
    const bool needed = completions->typed[0] || !after[0];
    const RunStatus *run = context->run;
    const Settings *file = context->control_file;
    for (size_t i = 0; run && (needed || run->task_count > 1) && i < run->task_count; i++)
        completions_offer(completions, "%s%s", run->tasks[i].name, after);
    for (size_t i = 0; file && (needed || file->task_count > 1) && i < file->task_count; i++)
        completions_offer(completions, "%s%s", file->tasks[i]->name, after);
}

static void offer_columns(const Context *context, Completions *completions)
{
    const Settings *file = context->control_file;
    for (size_t i = 0; file && i < file->task_count; i++)
        for (size_t j = 0; j < file->tasks[i]->column_count; j++)
            completions_offer(completions, "%s.", file->tasks[i]->columns[j]->name);
    Span rest = context->preview ? buffer_span(&context->preview->answer) : span_of("");
    for (Span fields; preview_next(&rest, PREVIEW_COLUMN, &fields);) {
        const Span name = span_cut(&fields, '\t');
        completions_offer(completions, "%.*s.", SPAN_ARGS(name));
    }
    for (size_t i = 0; context->rejects && i < context->rejects->index.group_count; i++)
        if (context->rejects->index.groups[i]->column.length > 0)
            completions_offer(completions, "%s.", context->rejects->index.groups[i]->column.data);
}

/* Leaves in `typed` what follows the last `separator`. False if there is none. */
static bool pass_over(Completions *completions, char separator)
{
    const char *found = strrchr(completions->typed, separator);
    completions->typed = found ? found + 1 : completions->typed;
    return found != NULL;
}

/* [TASK:][COLUMN.]key=value, perhaps after others and a comma. */
static void offer_setting(const Context *context, Completions *completions)
{
    pass_over(completions, ',');
    const char *equals = strchr(completions->typed, '=');
    const char *value = equals ? equals + 1 : NULL;
    if (equals)
        completions->typed = arena_copy(&completions->arena, completions->typed,
                                        (size_t)(equals - completions->typed));
    const bool has_task = pass_over(completions, ':');
    const bool has_column = pass_over(completions, '.');
    OptionId id;
    Error unknown;
    if (value) {
        const Span key = span_of(completions->typed);
        completions->typed = value;
        if (option_find(key, has_column ? SCOPE_COLUMN : SCOPE_JOB, &id, &unknown))
            completions_offer_values(completions, id, "");
        return;
    }
    completions_offer_keys(completions,
                           has_column ? SCOPE_COLUMN
                           : has_task ? SCOPE_TASK
                                      : SCOPE_TASK | SCOPE_JOB,
                           context->live_only, "=");
    if (!has_task && !has_column)
        offer_tasks(context, completions, ":");
    if (!has_column && !context->live_only)
        offer_columns(context, completions);
}

static void offer_steering(const Context *context, Completions *completions)
{
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        completions_offer(completions, "%s", verb_name(verb));
    offer_setting(context, completions);
}

static void offer_first_word(const Console *console, const Context *context,
                             Completions *completions)
{
    for (const Command *command = cli_commands(); command->name; command++)
        if (command->run != cli_complete && (command->run != cli_demo || completions->is_for_shell))
            completions_offer(completions, "%s", command->name);
    if (completions->is_for_shell) {
        if (completions->count == 0)
            completions_offer_paths(completions, "", ".ini");
        return;
    }
    /* They have keys, and would crowd out the rest. */
    for (const Action *action = action_table(); action->name && completions->typed[0]; action++)
        if (action->views & 1U << console->view)
            completions_offer(completions, "%s", action->name);
    offer_steering(context, completions);
}

static const RunStatus *find_run(const Console *console, const char *job)
{
    for (size_t i = 0; i < console->runs.count; i++) {
        const RunStatus *status = &console->runs.items[i]->status;
        if (strcasecmp(status->job, job) == 0 || strcmp(status->run, job) == 0)
            return status;
    }
    return NULL;
}

static void offer_for_control_file(const char *path, Completions *completions)
{
    Buffer text = {0};
    Settings settings;
    Diagnostics ignored = {0};
    struct stat info;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
        file_read(path, CONTROL_FILE_LONGEST, &text);
    control_file_parse(buffer_span(&text), path, &settings, &ignored);
    offer_setting(&(Context){.control_file = &settings}, completions);
    settings_free(&settings);
    diagnostics_free(&ignored);
    buffer_free(&text);
}

/* `operands` are the words since the command's name, flags aside. */
static void offer_operand(const Console *console, const Command *command, const char **operands,
                          size_t count, Context *context, Completions *completions)
{
    const bool names_job = strstr(command->usage, "JOB");
    const bool names_file = span_starts_with(span_of(command->usage), "FILE.ini");
    const bool takes_settings = strstr(command->usage, "SETTING");
    if (names_job && count > 0 && find_run(console, operands[0]))
        context->run = find_run(console, operands[0]);
    context->live_only = command->run == cli_cmd;
    if (names_job && (count == 0 || command->run == cli_clear)) {
        offer_jobs(console, completions, command->run == cli_cmd);
        if (takes_settings && completions->count == 0)
            offer_setting(context, completions);
    } else if (command->run == cli_cmd) {
        if (count == 1)
            offer_tasks(context, completions, "");
        offer_steering(context, completions);
    } else if (count < command->operand_count) {
        completions_offer_paths(completions, "", names_file ? ".ini" : NULL);
        if (count == (command->run == cli_extract ? 0 : 1))
            completions_offer_values(completions, OPTION_TARGET, "");
    } else if (names_file) {
        offer_for_control_file(operands[0], completions);
    } else if (takes_settings) {
        offer_setting(names_job ? context : &(Context){0}, completions);
    } else if (count == 0 && strcmp(command->name, "help") == 0) {
        for (const Command *topic = cli_commands(); topic->name; topic++)
            completions_offer(completions, "%s", topic->name);
        completions_offer(completions, "settings");
    }
}

static void offer_for_words(const Console *console, const char **words, size_t count,
                            Completions *completions)
{
    const RunRow *row = runs_selected(&console->runs);
    Context context = {row ? &row->run->status : NULL, NULL, &console->rejects, true, NULL};
    const Command *command = count > 0 ? cli_find(words[0]) : NULL;
    const char *name;
    Flag flag;
    if (count == 0) {
        offer_first_word(console, &context, completions);
    } else if (strcmp(words[0], "edit") == 0) {
        completions_offer_paths(completions, "", ".ini");
    } else if (!command) {
        offer_setting(&context, completions);
    } else if (completions->typed[0] == '-') {
        for (size_t i = 0; (name = cli_flag_name(i, &flag)); i++)
            if (command->flags & flag)
                completions_offer(completions, "%s", name);
    } else {
        size_t operands = 0;
        for (size_t i = 1; i < count; i++)
            if (words[i][0] != '-' || words[i][1] != '-')
                words[1 + operands++] = words[i];
        offer_operand(console, command, words + 1, operands, &context, completions);
    }
}

void complete_setting(const Console *console, Completions *completions)
{
    offer_setting(&(Context){.preview = &console->preview}, completions);
}

void complete_line(const Console *console, Completions *completions)
{
    /* A letter at the cursor makes even an empty last word count. Its quote may be open. */
    static const char *const endings[] = {"x", "x'", "x\""};
    const char *before = completions->typed;
    completions->typed = "";
    Tokenizer *tokenizer = memory_checked(tok_init(NULL));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        int count;
        const char **words;
        tok_reset(tokenizer);
        if (tok_str(tokenizer, arena_printf(&completions->arena, "%s%s", before, endings[i]),
                    &count, &words) != 0)
            continue;
        const char *last = words[count - 1];
        const bool named = count > 1 && strcmp(words[0], "gantry") == 0;
        completions->typed = arena_copy(&completions->arena, last, strlen(last) - 1);
        completions->open_quote = endings[i][1];
        offer_for_words(console, words + named, (size_t)count - 1 - named, completions);
        break;
    }
    tok_end(tokenizer);
}

ExitCode complete_for_shell(const char *before)
{
    Console *console = memory_zeroed(1, sizeof *console);
    Completions completions = {.typed = before, .is_for_shell = true};
    runs_refresh(&console->runs);
    complete_line(console, &completions);
    puts(completions.typed);
    for (size_t i = 0; i < completions.count; i++)
        if (strcmp(text_escaped(&completions.arena, completions.items[i]), completions.items[i]) ==
            0)
            puts(completions.items[i]);
    completions_free(&completions);
    runs_free(&console->runs);
    free(console);
    return EXIT_DONE;
}
