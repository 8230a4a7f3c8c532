#include "ui/help.h"

#include "cli/cli.h"
#include "control/option.h"
#include "run/verb.h"
#include "ui/action.h"
#include "ui/dialog.h"
#include "ui/frame.h"

#define KEY_ROW "  %-11s %-16s %s\n"

enum { HELP_COLUMN = 31 };

static const char *heading_of(unsigned views)
{
    if (views & 1U << VIEW_ANSWER)
        return "Everywhere";
    if (views & 1U << VIEW_LOG)
        return "The selected job or task";
    if (views & (1U << VIEW_EDITOR | 1U << VIEW_TYPING))
        return views & 1U << VIEW_EDITOR ? "Editor screen" : "Typing in a control file";
    return views & 1U << VIEW_JOBS      ? "Jobs screen"
           : views & 1U << VIEW_REJECTS ? "Rejects screen"
                                        : "Correcting a record";
}

static void add_keys(Buffer *text, ViewId screen, bool of_screen)
{
    const unsigned wanted = 1U << screen | (screen == VIEW_EDITOR ? 1U << VIEW_TYPING : 0);
    unsigned views = 0;
    for (const Action *action = action_table(); action->name; action++) {
        if (!action->help || ((action->views & wanted) != 0) != of_screen)
            continue;
        if (action->views != views)
            buffer_printf(text, "%s%s\n", text->length ? "\n" : "", heading_of(action->views));
        views = action->views;
        buffer_printf(text, KEY_ROW, action->key_names, action->name, action->help);
    }
}

static void add_commands(Buffer *text)
{
    buffer_add_text(text, "\nAfter : for the selected job or task\n");
    for (Verb verb = 0; verb < VERB_COUNT; verb++)
        buffer_printf(text, "  %-28s %s\n", verb_name(verb), verb_help(verb));
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_get(id)->live)
            buffer_printf(text, "  %s=%*s %s\n", option_get(id)->name,
                          27 - (int)strlen(option_get(id)->name), "", option_get(id)->help);
    buffer_add_text(
        text, "\nAfter : as in the shell. A JOB left out is the selected one, except for cmd\n");
    for (const Command *command = cli_commands(); command->name; command++)
        if (command->run != cli_demo)
            buffer_printf(text, "  %s %-*s %s\n", command->name, 27 - (int)strlen(command->name),
                          command->usage, command->help);
}

void help_show(Console *console, int unused)
{
    (void)unused;
    Buffer text = {0};
    add_keys(&text, frame_screen(console), true);
    buffer_printf(&text, KEY_ROW KEY_ROW, "^L", "", "draw the screen again", "^Z", "",
                  "suspend the console; fg returns to it");
    add_commands(&text);
    add_keys(&text, frame_screen(console), false);
    buffer_add_text(&text, "\nTyping in a record or a control file\n");
    for (const TextboxKey *key = textbox_keys(); key->name; key++)
        if (key->help)
            buffer_printf(&text, KEY_ROW, key->key_names, key->name, key->help);
    dialog_show_page(console, "help: each key, its command, and what it does", buffer_span(&text));
    console->answer.has_headings = true;
    console->answer.indent = HELP_COLUMN;
    buffer_free(&text);
}
