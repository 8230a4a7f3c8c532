#include "ui/command.h"

#include "base/path.h"
#include "cli/cli.h"
#include "control/option.h"
#include "run/verb.h"
#include "ui/action.h"
#include "ui/complete.h"
#include "ui/dialog.h"
#include "ui/steering.h"

#include <histedit.h>

static bool is_setting(const char **words, size_t count)
{
    return count > 0 && (strchr(words[0], '=') || (count > 1 && strcmp(words[1], "=") == 0));
}

/* For `cmd JOB [TASK] stop`, or `cmd JOB,APPL=TASK,stop`, what it would stop. Otherwise NULL. */
static const char *stopped_by(const char **words, size_t count, Arena *arena)
{
    if (count < 2)
        return NULL;
    const Order order = cli_read_order(words + 1, count - 1, arena);
    Verb verb;
    return verb_find(order.command, &verb) && verb == VERB_STOP
               ? arena_join(arena, order.job, order.id[0] ? ": " : "", order.id)
               : NULL;
}

static void run_subcommand(Console *console, const Command *command, const char *line,
                           const char **words, size_t count)
{
    Arena arena = {0};
    const RunRow *row = runs_selected(&console->runs);
    const bool lacks_job = span_starts_with(span_of(command->usage), "JOB") &&
                           command->run != cli_cmd &&
                           (count == 1 || is_setting(words + 1, count - 1) || words[1][0] == '-');
    const char *stopped = command->run == cli_cmd ? stopped_by(words, count, &arena) : NULL;
    const char **all = ARENA_NEW(&arena, const char *, count + 1);
    memcpy(all, words, count * sizeof *words);
    if (lacks_job && row)
        all[count] = row->run->status.run;
    if (lacks_job && command->run == cli_resume)
        steering_resume_with(console, words + 1, count - 1);
    else if (lacks_job && command->run == cli_reload)
        steering_reload_with(console, words + 1, count - 1);
    else if (command->run == cli_clear && count == 1)
        steering_clear(console, true);
    else if (stopped ? dialog_confirm(console, "Stop %s? It can be resumed.", stopped)
                     : command->run != cli_clear ||
                           dialog_confirm(console, "Forget these runs, with their logs?"))
        steering_run(console, text_masked(&arena, line), all, count + (lacks_job && row));
    arena_free(&arena);
}

static void refuse_word(Console *console, const char *word)
{
    Spelling spelling = {.typed = word};
    bool elsewhere = false;
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        text_offer_spelling(&spelling, verb_name(verb));
    for (const Command *command = cli_commands(); command->name; command++)
        text_offer_spelling(&spelling, command->name);
    for (const Action *action = action_table(); action->name; action++) {
        text_offer_spelling(&spelling, action->name);
        elsewhere |= strcasecmp(action->name, word) == 0;
    }
    if (elsewhere)
        dialog_complain(console, "%s does not apply here; ? tells where it does", word);
    else if (option_exists(span_of(word)))
        dialog_complain(console, "a setting is written as %s=VALUE", word);
    else if (strcasestr(word, ".ini"))
        dialog_complain(console, "type run %s to start that job, or edit %s", word, word);
    else if (spelling.nearest)
        dialog_complain(console, "unknown command \"%s\"; did you mean %s?", word,
                        spelling.nearest);
    else
        dialog_complain(console, "unknown command \"%s\"; ? lists them", word);
}

static void edit_file(Console *console, const char *typed)
{
    Arena arena = {0};
    editor_open(console, path_resolve(&arena, "", typed));
    arena_free(&arena);
}

static void run_words(Console *console, const char *line, const char **words, size_t count)
{
    const bool quits = strcmp(words[0], "q") == 0 || strcmp(words[0], "exit") == 0;
    const Action *action = action_find(console->view, quits ? "quit" : words[0]);
    Verb verb;
    const bool is_verb = verb_find(words[0], &verb);
    if (action && count == 1)
        action->run(console, action->argument);
    else if (strcmp(words[0], "edit") == 0 && count == 2)
        edit_file(console, words[1]);
    else if (cli_find(words[0]))
        run_subcommand(console, cli_find(words[0]), line, words, count);
    else if (is_verb && count > 1)
        dialog_complain(console, "%s goes to the selected job; for another, type cmd JOB %s",
                        words[0], words[0]);
    else if (is_verb || is_setting(words, count))
        steering_send(console, words, count);
    else if (action)
        dialog_complain(console, "%s takes nothing after it", action->name);
    else
        refuse_word(console, words[0]);
}

static void run_line(Console *console, const char *line)
{
    Tokenizer *tokenizer = memory_checked(tok_init(NULL));
    int count = 0;
    const char **words;
    if (tok_str(tokenizer, line, &count, &words) != 0) {
        dialog_complain(console, "a quote is not closed");
    } else if (count > 0) {
        const bool named = count > 1 && strcmp(words[0], "gantry") == 0;
        run_words(console, line, words + named, (size_t)count - named);
    }
    tok_end(tokenizer);
}

void command_prompt(Console *console, const char *typed)
{
    Arena arena = {0};
    const DialogLine prompt = {":", typed, true, complete_line, "run", "cancel"};
    const char *line = dialog_read_line(console, &prompt, &arena);
    dialog_clear(console);
    if (line)
        run_line(console, line);
    arena_free(&arena);
}
