#include "cli/cli.h"

#include "base/text.h"
#include "cli/report.h"
#include "control/option.h"
#include "run/verb.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOB_FLAGS = FLAG_DETACH | FLAG_RESUME | FLAG_AGAIN | FLAG_DRY_RUN | FLAG_JSON };

static ExitCode help(Call *call);

static const Command commands[] = {
    {"load", "SOURCE TARGET [SETTING...]", "one load, with no control file", 2, true, JOB_FLAGS,
     cli_load},
    {"extract", "TARGET DEST [SETTING...]", "one extract; needs table= or query=", 2, true,
     JOB_FLAGS, cli_extract},
    {"run", "FILE.ini [SETTING...]", "the job in a control file", 1, true, JOB_FLAGS, cli_run},
    {"resume", "JOB [SETTING...]", "repeat a job's command, with --resume", 1, true,
     FLAG_DETACH | FLAG_JSON, cli_resume},
    {"reload", "JOB [SETTING...]", "load a job's rejects again", 1, true, JOB_FLAGS, cli_reload},
    {"init", "SOURCE TARGET [SETTING...]", "print a control file for this source", 2, true, 0,
     cli_init},
    {"check", "FILE.ini [SETTING...]", "check file, sources and target", 1, true,
     FLAG_RESUME | FLAG_AGAIN, cli_check},
    {"jobs", "", "running and recent jobs", 0, false, FLAG_JSON, cli_jobs},
    {"status", "JOB", "one job's tasks and partitions", 1, false, FLAG_JSON, cli_status},
    {"wait", "JOB", "wait for a job, and exit as it does", 1, false, FLAG_JSON, cli_wait},
    {"log", "JOB", "a job's log and its rejects", 1, false, 0, cli_log},
    {"cmd", "JOB [ID] COMMAND", "steer a running job", 1, true, 0, cli_cmd},
    {"clear", "[JOB...]", "forget these runs, or all that are over", 0, true, 0, cli_clear},
    {"demo", "", "the console, on a generated sample job", 0, false, 0, cli_demo},
    {"complete", "LINE", "what could come next, for a shell", 1, false, 0, cli_complete},
    {"help", "[COMMAND|settings]", "this list, one command, or all settings", 0, true, 0, help},
    {0},
};

static const struct {
    const char *name;
    Flag flag;
    const char *help;
} flags[] = {
    {"--detach", FLAG_DETACH, "run in the background"},
    {"--resume", FLAG_RESUME, "go on with an interrupted load; pass over a finished one"},
    {"--again", FLAG_AGAIN, "load the file although it has been loaded before"},
    {"--dry-run", FLAG_DRY_RUN, "read and convert everything; change nothing"},
    {"--json", FLAG_JSON, "print the status as JSON"},
};

const Command *cli_commands(void)
{
    return commands;
}

const Command *cli_find(const char *name)
{
    for (const Command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

const char *cli_flag_name(size_t index, Flag *flag)
{
    if (index >= COUNT_OF(flags))
        return NULL;
    *flag = flags[index].flag;
    return flags[index].name;
}

static void print_flags(unsigned wanted)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (wanted & flags[i].flag)
            printf("  %-15s %s\n", flags[i].name, flags[i].help);
    if (wanted & FLAG_DRY_RUN)
        printf("  %-15s %s\n  %-15s %s\n", "--slurm N", option_get(OPTION_SLURM)->help,
               "--instance I/N", option_get(OPTION_INSTANCE)->help);
}

static ExitCode print_command_help(const Command *command)
{
    printf("usage: gantry %s %s\n%s\n", command->name, command->usage, command->help);
    print_flags(command->flags);
    if (command->run != cli_cmd)
        return EXIT_DONE;
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        printf("  %-16s %s\n", verb_name(verb), verb_help(verb));
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_get(id)->live)
            printf("  %s=%*s %s\n", option_get(id)->name, 15 - (int)strlen(option_get(id)->name),
                   "", option_get(id)->help);
    return EXIT_DONE;
}

static ExitCode print_settings(void)
{
    printf("  %-15s %-14s %s\n", "KEY", "DEFAULT", "(* can change while the job runs)");
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const Option *option = option_get(id);
        printf("%c %-15s %-14s %s\n", option->live ? '*' : ' ', option->name,
               option->fallback ? option->fallback : "", option->help);
    }
    return EXIT_DONE;
}

static ExitCode help(Call *call)
{
    if (call->word_count > 0 && strcmp(call->words[0], "settings") == 0)
        return print_settings();
    if (call->word_count > 0 && cli_find(call->words[0]))
        return print_command_help(cli_find(call->words[0]));
    printf("gantry loads files into databases, and extracts them again.\n\n  %-39s %s\n",
           "gantry [FILE.ini]", "the console; with a file, its editor");
    for (const Command *command = commands; command->name; command++)
        printf("  gantry %s %-*s %s\n", command->name, 31 - (int)strlen(command->name),
               command->usage, command->help);
    printf("\nA SETTING is [TASK:][COLUMN.]key=value. A TARGET is a SQLite file,\n"
           "postgresql://... or mysql://...\n\n");
    print_flags(JOB_FLAGS);
    return EXIT_DONE;
}

ExitCode cli_complete(Call *call)
{
    if (call->host.complete)
        return call->host.complete(call->words[0]);
    report_line("here, Tab completes");
    return EXIT_REFUSED;
}

static ExitCode refuse_command(const char *name)
{
    Spelling spelling = {.typed = name};
    for (const Command *command = commands; command->name; command++)
        text_offer_spelling(&spelling, command->name);
    if (strcasestr(name, ".ini"))
        report_line("to run a control file, use: gantry run %s", name);
    else if (spelling.nearest)
        report_line("unknown command \"%s\"; did you mean %s?", name, spelling.nearest);
    else
        report_line("unknown command \"%s\"; gantry help lists them", name);
    return EXIT_REFUSED;
}

static bool take_flag(Call *call, const char *word, Error *error)
{
    Spelling spelling = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(word, flags[i].name) == 0) {
            call->flags |= flags[i].flag;
            return (call->command->flags & flags[i].flag) ||
                   error_refuse(error, "%s does not take %s", call->command->name, word);
        }
        text_offer_spelling(&spelling, flags[i].name);
    }
    if (spelling.nearest)
        return error_refuse(error, "unknown flag %s; did you mean %s?", word, spelling.nearest);
    return error_refuse(error, "unknown flag %s; a setting is written key=value", word);
}

/* Settings written as --key=value may stand anywhere, and keep their order among the settings. */
static bool sort_words(Call *call, const char *const *words, size_t count, Error *error)
{
    const Command *command = call->command;
    const char **sorted = call->words =
        ARENA_NEW(&call->arena, const char *, count + command->operand_count);
    size_t operands = 0;
    call->word_count = command->operand_count;
    bool flags_end = false;
    for (size_t i = 0; i < count; i++) {
        const bool dashed = !flags_end && strncmp(words[i], "--", 2) == 0;
        if (strcmp(words[i], "=") == 0 && i + 1 < count && call->word_count > operands) {
            /* "rate = 50", as a control file has it. */
            const char **key = &sorted[call->word_count - 1];
            *key = arena_printf(&call->arena, "%s=%s", *key ? *key : "", words[++i]);
        } else if (dashed && i + 1 < count &&
                   (strcmp(words[i], "--slurm") == 0 || strcmp(words[i], "--instance") == 0)) {
            sorted[call->word_count++] =
                arena_printf(&call->arena, "%s=%s", words[i], words[i + 1]);
            i++;
        } else if (dashed && words[i][2] == '\0') {
            flags_end = true;
        } else if (dashed && !strchr(words[i], '=')) {
            if (!take_flag(call, words[i], error))
                return false;
        } else {
            sorted[!dashed && operands < command->operand_count ? operands++ : call->word_count++] =
                words[i];
        }
    }
    if ((call->flags & FLAG_RESUME) && (call->flags & FLAG_AGAIN))
        return error_refuse(error, "give --resume or --again, not both");
    return (operands == command->operand_count &&
            (command->takes_more || call->word_count == operands)) ||
           error_refuse(error, "usage: gantry %s %s", command->name, command->usage);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* --env=NAME stands for the word in that variable, which others cannot list. */
static const char **with_variables(const char *const *words, size_t count, Arena *arena)
{
    const char **all = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const char *value = span_starts_with(span_of(words[i]), "--env=")
                                ? getenv(words[i] + strlen("--env="))
                                : NULL;
        all[i] = value ? value : words[i];
    }
    return all;
}

static ExitCode dispatch(Call *call, const char *const *words, size_t count)
{
    if (strcmp(words[0], "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_DONE;
    }
    call->command = cli_find(asks_for_help(words[0]) ? "help" : words[0]);
    if (!call->command)
        return refuse_command(words[0]);
    for (size_t i = 1; i < count; i++)
        if (asks_for_help(words[i]))
            return print_command_help(call->command);
    Error error;
    return sort_words(call, words + 1, count - 1, &error) ? call->command->run(call)
                                                          : report_error(&error);
}

ExitCode cli_main(const char *const *words, size_t count, Host host)
{
    const char *extension = count == 1 ? strrchr(words[0], '.') : NULL;
    if (host.open_console && (count == 0 || (extension && strcasecmp(extension, ".ini") == 0)))
        return host.open_console(NULL, count ? words[0] : NULL);
    Call call = {.host = host};
    const ExitCode code = dispatch(&call, with_variables(words, count, &call.arena), count);
    arena_free(&call.arena);
    if (fflush(stdout) == 0 || code != EXIT_DONE)
        return code;
    report_line("cannot write to standard output: %m");
    return EXIT_FAILED;
}
