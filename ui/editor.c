#include "ui/editor.h"

#include "base/path.h"
#include "run/folder.h"
#include "ui/dialog.h"
#include "ui/folder_files.h"
#include "ui/steering.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static const char skeleton[] = "[load data]\nsource = \ntarget = \n";

bool editor_open(Console *console, const char *path)
{
    Editor *editor = &console->editor;
    Document *document = &editor->document;
    bool recovered;
    Error error;
    if (!document_open(document, path, &recovered, &error)) {
        dialog_complain(console, "%s", error.message);
        return false;
    }
    if (recovered)
        dialog_say(
            console,
            "This is the text that was left unsaved. ^S saves it; ^_ goes back to the file's.");
    if (!document->exists && !recovered) {
        textbox_reset(&document->box, span_of(skeleton));
        buffer_add_text(&document->saved, skeleton);
        document->box.cursor = (size_t)(strstr(skeleton, "\ntarget") - skeleton);
    }
    editor->previewed.length = console->preview.answer.length = console->preview.mistakes.length =
        0;
    editor->seen_version = document->box.version;
    editor->shows_only_preview = false;
    console->preview.first_column = 0;
    console->view = VIEW_TYPING;
    return true;
}

static void complete_control_file(const Console *console, Completions *completions)
{
    (void)console;
    completions_offer_paths(completions, "", ".ini");
}

void editor_choose_file(Console *console, int of_job)
{
    const RunRow *row = of_job ? runs_selected(&console->runs) : NULL;
    Arena arena = {0};
    Launch launch;
    const char *path = NULL;
    if (row &&
        folder_read_launch(row->run->status.reload_of[0] ? row->run->status.reload_of
                                                         : row->run->status.run,
                           &arena, &launch) &&
        strcmp(launch.words[0], "run") == 0 && launch.word_count > 1) {
        path = path_shortened(&arena, path_join(&arena, launch.directory, launch.words[1]));
    } else {
        const char *files = folder_files(FOLDER_CONTROL_FILES, &arena);
        const char *fallback = files[0] ? arena_copy(&arena, files, strcspn(files, "\n")) : NULL;
        dialog_say(console, "%s",
                   row ? "That job has no control file. Name one to open, or press Esc and then n."
                       : "");
        const DialogLine line = {"control file", .complete = complete_control_file,
                                 .escape = "cancel"};
        path = dialog_ask(console, line, fallback, &arena);
    }
    const char *open = console->editor.document.path;
    if (path && open && path_same_file(path, open))
        console->view = VIEW_TYPING;
    else if (path && path[0])
        editor_open(console, path_resolve(&arena, "", path));
    arena_free(&arena);
}

static Document *open_document(Console *console)
{
    if (console->editor.document.path)
        return &console->editor.document;
    dialog_complain(console, "no control file is open; o opens one, and n makes one");
    return NULL;
}

/* An unchanged file is left alone. */
static bool save(Console *console, Document *document)
{
    Error error;
    const bool stale = document_is_stale(document);
    if (!document_is_modified(document) && document->exists &&
        (!stale || document_reread(document, &error)))
        return true;
    if (stale &&
        !dialog_confirm(console, "%s has changed on disk since it was opened. Overwrite that?",
                        document->path))
        return false;
    if (document_save(document, &error))
        return true;
    dialog_complain(console, "%s", error.message);
    return false;
}

void editor_save(Console *console, int unused)
{
    (void)unused;
    Document *document = open_document(console);
    const bool needed = document && (document_is_modified(document) || !document->exists);
    if (document && save(console, document))
        dialog_say(console, needed ? "Saved %s." : "%s has no changes to save.", document->path);
}

void editor_launch(Console *console, int dry_run)
{
    Document *document = open_document(console);
    if (!document || !save(console, document))
        return;
    /* A name that starts with two dashes would be taken for a flag. */
    char *path = memory_printf("%s%s", document->path[0] == '-' ? "./" : "", document->path);
    console->view = VIEW_EDITOR;
    console->shows_next_launch = true;
    steering_run(console, "run", (const char *const[]){"run", path, "--dry-run"}, dry_run ? 3 : 2);
    free(path);
}

/* The variable is a command for the shell, as git takes it. The file's name stays an argument. */
static int run_editor(const char *command, const char *path)
{
    char *words[] = {memory_strdup("sh"),
                     memory_strdup("-c"),
                     memory_printf("%s \"$1\"", command),
                     memory_strdup("sh"),
                     memory_printf("%s%s", path[0] == '/' ? "" : "./", path),
                     NULL};
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int ending = -1;
    if (posix_spawn(&pid, "/bin/sh", NULL, &attributes, words, environ) == 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &ending, 0));
    posix_spawnattr_destroy(&attributes);
    for (char **word = words; *word; word++)
        free(*word);
    /* A ^C was meant for the editor. */
    sigaddset(&none, SIGINT);
    sigaddset(&none, SIGQUIT);
    while (sigtimedwait(&none, NULL, &(struct timespec){0}) > 0) {
    }
    return ending;
}

void editor_hand_over(Console *console, int unused)
{
    (void)unused;
    Document *document = open_document(console);
    const char *command = getenv("VISUAL");
    command = command && command[0] ? command : getenv("EDITOR");
    command = command && command[0] ? command : "vi";
    if (!document || !save(console, document))
        return;
    draw_step_aside(true);
    const int ending = run_editor(command, document->path);
    draw_step_aside(false);
    Error error;
    if (!document_reread(document, &error))
        dialog_complain(console, "%s", error.message);
    else if (ending != 0)
        dialog_complain(console, "%s failed; set VISUAL or EDITOR to your editor", command);
}

void editor_find(Console *console, int unused)
{
    (void)unused;
    Editor *editor = &console->editor;
    if (!open_document(console))
        return;
    Arena arena = {0};
    const char *last =
        editor->search.length ? arena_strdup(&arena, buffer_text(&editor->search)) : NULL;
    const char *wanted =
        dialog_ask(console, (DialogLine){"find", .escape = "cancel"}, last, &arena);
    if (wanted && wanted[0]) {
        Textbox *box = &editor->document.box;
        const char *text = buffer_text(&box->text);
        const char *found = strcasestr(text + textbox_next(box, box->cursor), wanted);
        found = found ? found : strcasestr(text, wanted);
        editor->search.length = 0;
        buffer_add_text(&editor->search, wanted);
        if (found) {
            box->cursor = (size_t)(found - text);
            box->wanted_column = -1;
        } else {
            dialog_complain(console, "\"%s\" is not in the file", wanted);
        }
    }
    arena_free(&arena);
}

void editor_undo(Console *console, int redo)
{
    Document *document = open_document(console);
    if (document && !textbox_undo(&document->box, redo))
        dialog_say(console, "There is nothing to %s.", redo ? "redo" : "undo");
}

void editor_free(Editor *editor)
{
    document_free(&editor->document);
    buffer_free(&editor->previewed);
    buffer_free(&editor->search);
}
