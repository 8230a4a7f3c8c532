#include "ui/action.h"

#include "cli/cli.h"
#include "control/option.h"
#include "run/verb.h"
#include "ui/draw.h"

#include <histedit.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#define CONTROL(letter) ((letter)&0x1f)

typedef struct {
    const char *name;
    const char *key_names;
    const char *help;
    void (*run)(Console *console, int argument);
    int argument;
    wint_t character, function_key;
} Action;

enum { ESCAPE = 27, BY_PAGE = 2, TO_END = 3 };

PRINTF_LIKE(2, 3) static void complain(Console *console, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_vprintf(format, arguments);
    va_end(arguments);
    console_say(console, true, "", span_of(text));
    free(text);
}

static void start(Console *console, const char *title, const char *const *words, size_t count)
{
    Error error;
    if (!child_start(&console->children, title, words, count, &error))
        complain(console, "%s", error.message);
}

static const RunRow *selected(Console *console)
{
    const RunRow *row = runs_selected(&console->runs);
    if (!row)
        complain(console, "there is no job yet; start one with run FILE.ini or load FILE DATABASE");
    return row;
}

/* Sends a steering command, of one word or more, to the selected job or task. */
static void steer(Console *console, const char *const *words, size_t count)
{
    const RunRow *row = selected(console);
    if (!row)
        return;
    const RunStatus *status = &row->run->status;
    Arena arena = {0};
    const char **all = ARENA_NEW(&arena, const char *, count + 3);
    size_t length = 0;
    all[length++] = "cmd";
    all[length++] = status->run;
    if (row->task != RUNS_WHOLE_JOB)
        all[length++] = runs_task_of(row)->name;
    memcpy(all + length, words, count * sizeof *words);
    const char *question =
        arena_printf(&arena, "Stop %s? It can be resumed.",
                     row->task == RUNS_WHOLE_JOB ? status->job : runs_task_of(row)->name);
    /* The runs are read again while a question waits, so the words must not point into them. */
    for (size_t i = 0; i < length; i++)
        all[i] = arena_strdup(&arena, all[i]);
    if (strcasecmp(words[0], "stop") != 0 || status_has_ended(status->state) ||
        console_confirm(console, question))
        start(console, "answer", all, length + count);
    arena_free(&arena);
}

/* A job that has ended is started again, with any settings that follow the word. */
static void resume(Console *console, const char *const *settings, size_t count)
{
    const RunRow *row = selected(console);
    if (row && !status_has_ended(row->run->status.state)) {
        if (count > 0)
            complain(console, "%s is still running; give settings and resume one after the other",
                     row->run->status.job);
        else
            steer(console, (const char *const[]){"resume"}, 1);
    } else if (row && row->run->status.state == STATE_DONE) {
        complain(console, "%s is done; there is nothing to resume", row->run->status.job);
    } else if (row) {
        Arena arena = {0};
        const char **words = ARENA_NEW(&arena, const char *, count + 3);
        memcpy(words, (const char *const[]){"resume", "--detach", row->run->status.run},
               3 * sizeof *words);
        for (size_t i = 0; i < count; i++)
            words[3 + i] = settings[i];
        console->runs.follow_new = true;
        start(console, "resume", words, count + 3);
        arena_free(&arena);
    }
}

static void toggle_pause(Console *console, int unused)
{
    (void)unused;
    const RunRow *row = selected(console);
    if (row &&
        (runs_task_of(row)->state == STATE_PAUSED || status_has_ended(row->run->status.state)))
        resume(console, NULL, 0);
    else if (row)
        steer(console, (const char *const[]){"pause"}, 1);
}

static void stop(Console *console, int unused)
{
    (void)unused;
    steer(console, (const char *const[]){"stop"}, 1);
}

/* Doubles or halves the limit; without one, halves the present speed. */
static void change_rate(Console *console, int direction)
{
    const RunRow *row = selected(console);
    if (!row)
        return;
    const TaskStatus *task = runs_task_of(row);
    const bool ended = status_has_ended(row->run->status.state);
    if (!ended && direction > 0 && strcasecmp(task->rate, "unlimited") == 0) {
        complain(console, "%s has no rate limit", task->name);
        return;
    }
    const double now =
        task->rate_per_minute > 0 ? task->rate_per_minute : task->rows_per_second * 60;
    if (!ended && now <= 0) {
        complain(console, "%s has no speed to go by yet; type a rate, as in :rate=5000/s",
                 task->name);
        return;
    }
    const double per_minute = fmax(round(direction > 0 ? now * 2 : now / 2), 1);
    const bool brisk = per_minute >= 6000 || fmod(per_minute, 60) == 0;
    char *setting =
        memory_printf("rate=%s/%s", text_count((uint64_t)(per_minute / (brisk ? 60 : 1))).text,
                      brisk ? "s" : "min");
    steer(console, (const char *const[]){setting}, 1);
    free(setting);
}

static void show_log(Console *console, int unused)
{
    (void)unused;
    const RunRow *row = console->view == &view_jobs ? selected(console) : NULL;
    if (!row)
        return;
    char *title = memory_printf("log and rejects of %s", row->run->status.job);
    start(console, title, (const char *const[]){"log", row->run->status.run}, 2);
    free(title);
}

static void move_by(Console *console, int how)
{
    const long lines = abs(how) == TO_END    ? INT_MAX
                       : abs(how) == BY_PAGE ? console->view_area.height - 2
                                             : 1;
    console->view->scroll_by(console, how < 0 ? -lines : lines);
}

static void go_back(Console *console, int or_quit)
{
    console->leaving = or_quit && console->view == &view_jobs;
    console->view = &view_jobs;
    console->message.length = 0;
}

static void prompt(Console *console, int unused)
{
    (void)unused;
    console_prompt(console, L"");
}

static void show_help(Console *console, int unused);

static const Action actions[] = {
    {"down", "j Down", "the next job or line", move_by, 1, 'j', KEY_DOWN},
    {"up", "k Up", "the previous one", move_by, -1, 'k', KEY_UP},
    {"page-down", "Space PgDn", "a page down", move_by, BY_PAGE, ' ', KEY_NPAGE},
    {"page-up", "b PgUp", "a page up", move_by, -BY_PAGE, 'b', KEY_PPAGE},
    {"top", "g Home", "the first", move_by, -TO_END, 'g', KEY_HOME},
    {"bottom", "G End", "the last", move_by, TO_END, 'G', KEY_END},
    {"open", "Enter", "the job's log and rejects", show_log, 0, '\r', KEY_ENTER},
    {"toggle", "p", "pause the job, or resume a paused or stopped one", toggle_pause, 0, 'p', 0},
    {"faster", "+", "double the rate limit", change_rate, 1, '+', 0},
    {"slower", "-", "halve it", change_rate, -1, '-', 0},
    {"stop", "s", "stop the job, after asking", stop, 0, 's', 0},
    {"command", ":", "type a command", prompt, 0, ':', 0},
    {"help", "?", "this page", show_help, 0, '?', 0},
    {"back", "Esc", "back to the jobs", go_back, false, ESCAPE, 0},
    {"quit", "q", "back, or leave the console; jobs go on", go_back, true, 'q', 0},
};

static void show_help(Console *console, int unused)
{
    (void)unused;
    Buffer text = {0};
    buffer_add_text(&text, "Keys, and the commands that they stand for\n");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        buffer_printf(&text, "  %-11s %-10s %s\n", actions[i].key_names, actions[i].name,
                      actions[i].help);
    buffer_add_text(&text, "\nSteering the selected job or task: press : and type\n");
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        buffer_printf(&text, "  %-22s %s\n", verb_name(verb), verb_help(verb));
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_get(id)->live)
            buffer_printf(&text, "  %s=%*s %s\n", option_get(id)->name,
                          21 - (int)strlen(option_get(id)->name), "", option_get(id)->help);
    buffer_add_text(&text, "\nCommands, as in the shell. Jobs start in the background.\n");
    for (const Command *command = cli_commands(); command->name; command++)
        if (command->run != cli_demo)
            buffer_printf(&text, "  %s %-*s %s\n", command->name, 31 - (int)strlen(command->name),
                          command->usage, command->help);
    view_pager_open(console, "help", buffer_span(&text));
    buffer_free(&text);
}

void action_for_key(Console *console, Key key)
{
    for (const Action *action = actions; action < actions + COUNT_OF(actions); action++) {
        if (key.code != 0 &&
            key.code == (key.is_function ? action->function_key : action->character)) {
            action->run(console, action->argument);
            return;
        }
    }
    if (!key.is_function && key.code == CONTROL('C'))
        console_say(console, false, "",
                    span_of("Press q to leave the console. Jobs go on without it."));
    else if (!key.is_function)
        console_say(console, false, "",
                    span_of("That key does nothing. Press : to type a command, or ? for help."));
}

static void run_subcommand(Console *console, const Command *command, const char *line,
                           const char **words, size_t count)
{
    Arena arena = {0};
    const char **all = ARENA_NEW(&arena, const char *, count + 2);
    size_t length = 0;
    all[length++] = words[0];
    if (command->flags & FLAG_DETACH) {
        all[length++] = "--detach";
        console->runs.follow_new = true;
    }
    memcpy(all + length, words + 1, (count - 1) * sizeof *words);
    length += count - 1;
    const RunRow *row = runs_selected(&console->runs);
    if (count == 1 && row && strcmp(command->usage, "JOB") == 0)
        all[length++] = row->run->status.run;
    const bool stops =
        command->run == cli_cmd && count > 2 && strcasecmp(words[count - 1], "stop") == 0;
    if (!stops ||
        console_confirm(console, arena_printf(&arena, "Stop %s? It can be resumed.", words[1])))
        start(console, text_masked(&arena, line), all, length);
    arena_free(&arena);
}

static void refuse_word(Console *console, const char *word)
{
    Spelling spelling = {.typed = word};
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        text_offer_spelling(&spelling, verb_name(verb));
    for (const Command *command = cli_commands(); command->name; command++)
        text_offer_spelling(&spelling, command->name);
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        text_offer_spelling(&spelling, actions[i].name);
    if (option_exists(span_of(word)))
        complain(console, "a setting is written without blanks, as %s=VALUE", word);
    else if (spelling.nearest)
        complain(console, "unknown command \"%s\"; did you mean %s?", word, spelling.nearest);
    else
        complain(console, "unknown command \"%s\"; ? lists them", word);
}

static void run_words(Console *console, const char *line, const char **words, size_t count)
{
    for (const Action *action = actions; count == 1 && action < actions + COUNT_OF(actions);
         action++) {
        if (strcasecmp(words[0], action->name) == 0 ||
            (action->character == 'q' && strcmp(words[0], "q") == 0)) {
            action->run(console, action->argument);
            return;
        }
    }
    Verb verb;
    const bool is_verb = verb_find(words[0], &verb);
    if (is_verb && verb == VERB_RESUME && (count == 1 || strchr(words[1], '=')))
        resume(console, words + 1, count - 1);
    else if (cli_find(words[0]))
        run_subcommand(console, cli_find(words[0]), line, words, count);
    else if (is_verb && count > 1)
        complain(console, "%s goes to the selected job; for another, type cmd JOB %s", words[0],
                 words[0]);
    else if (is_verb || strchr(words[0], '='))
        steer(console, words, count);
    else
        refuse_word(console, words[0]);
}

void action_for_line(Console *console, const char *line)
{
    Tokenizer *tokenizer = memory_checked(tok_init(NULL));
    int count = 0;
    const char **words;
    if (tok_str(tokenizer, line, &count, &words) != 0) {
        complain(console, "a quote is not closed");
    } else if (count > 0) {
        const bool named = count > 1 && strcmp(words[0], "gantry") == 0;
        run_words(console, line, words + named, (size_t)count - named);
    }
    tok_end(tokenizer);
}
