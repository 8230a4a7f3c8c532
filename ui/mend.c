#include "ui/mend.h"

#include "base/path.h"
#include "cli/report.h"
#include "run/err_file.h"
#include "ui/dialog.h"
#include "ui/steering.h"

enum { LONGEST_EDITED_RECORD = 256 * 1024 };

/* The record in view, which from now on stays so. NULL, with a complaint, if there is none. */
static Specimen *take_specimen(Console *console)
{
    Rejects *rejects = &console->rejects;
    if (!rejects->specimen.present) {
        dialog_complain(console, "there is no rejected record here");
        return NULL;
    }
    rejects->is_chosen = true;
    return &rejects->specimen;
}

void mend_open_record(Console *console, int as_bytes)
{
    Rejects *rejects = &console->rejects;
    if (!take_specimen(console))
        return;
    rejects->as_bytes = as_bytes && !(console->view == VIEW_RECORD && rejects->as_bytes);
    console->record.title.length = 0;
    console->view = VIEW_RECORD;
}

/* Markers of NULL add up. Any other setting takes the place of one with its key. */
static void add_hint(Hints *hints, const char *setting)
{
    const size_t key = strcspn(setting, "=") + 1;
    const bool is_list = key > 6 && strncmp(setting + key - 6, ".null=", 6) == 0;
    size_t at = 0;
    while (at < hints->count && strncmp(hints->settings[at], setting, key) != 0)
        at++;
    RESERVE(hints->settings, hints->capacity, at + 1);
    if (at < hints->count && is_list) {
        const char *marker =
            strrchr(setting + key, ',') ? strrchr(setting, ',') + 1 : setting + key;
        if (!strstr(arena_printf(&hints->arena, ",%s,", hints->settings[at] + key),
                    arena_printf(&hints->arena, ",%s,", marker)))
            hints->settings[at] = arena_printf(&hints->arena, "%s,%s", hints->settings[at], marker);
        return;
    }
    hints->settings[at] = arena_strdup(&hints->arena, setting);
    hints->count += at == hints->count;
}

static const char *next_step(const RunStatus *status)
{
    if (status->dry_run)
        return "add that to the load";
    if (!status_has_ended(status->state))
        return "r reloads once it has ended";
    return status->state == STATE_DONE ? "r reloads" : "p resumes, r reloads";
}

void mend_describe_hints(const Run *run, Buffer *out)
{
    for (size_t i = 0; i < run->hints.count; i++)
        buffer_printf(out, "%s%s", i ? " " : "", run->hints.settings[i]);
    buffer_printf(out, "; %s", next_step(&run->status));
}

void mend_apply_hint(Console *console, int unused)
{
    (void)unused;
    const Specimen *specimen = take_specimen(console);
    if (!specimen)
        return;
    Arena arena = {0};
    const char *choices[REJECT_MOST_CHOICES];
    const size_t task = specimen->task;
    const char *id = arena_strdup(&arena, console->rejects.index.run);
    const size_t count = reject_hint_choices(&specimen->reject, &arena, choices);
    const int choice =
        count > 1 ? dialog_choose(console, "Which does the source mean?", choices, count) : 0;
    const RunRow *row = runs_selected(&console->runs);
    if (count == 0) {
        dialog_complain(console, "no setting would load this record; press e to correct it");
    } else if (choice >= 0 && row && strcmp(row->run->status.run, id) == 0) {
        /* A task's name is left out where it may not be one that a setting can hold. */
        const char *name = row->run->status.tasks[task].name;
        const bool qualified = (row->run->status.task_count > 1 || row->run->status.reload_of[0]) &&
                               !strpbrk(name, ":,=");
        add_hint(&row->run->hints, arena_printf(&arena, "%s%s%s", qualified ? name : "",
                                                qualified ? ":" : "", choices[choice]));
        dialog_say(console, "Applied %s to this load. Later loads need it in their own settings.",
                   choices[choice]);
    }
    arena_free(&arena);
}

void mend_drop_hints(Console *console, int unused)
{
    (void)unused;
    const RunRow *row = steering_selected(console);
    if (!row)
        return;
    dialog_say(console, "%s",
               row->run->hints.count ? "The hints are dropped." : "No hint is applied.");
    runs_drop_hints(row->run);
}

static const char *obstacle_to_correction(const RunStatus *status, const Specimen *specimen)
{
    const TaskStatus *task = &status->tasks[specimen->task];
    if (status->dry_run)
        return "a dry run writes no .ERR file; correct the source";
    if (!status_has_ended(status->state))
        return "the job is still writing its .ERR file; wait, or stop it with s";
    if ((int)specimen->reject.code == JOURNAL_OBSTACLE)
        return "this record is not in the .ERR file yet; resume with p, and allow more rejects";
    if (status->state == STATE_DEAD)
        return "the job was cut short, so its .ERR file is not whole; resume it first";
    if (task->state != STATE_DONE && counts_read(task->counts) == 0)
        return "this load committed nothing; correct the source, and run it again";
    if (specimen->source.err_file.length == 0)
        return "create_err was off, so this record is in no .ERR file";
    if (specimen->corrected && specimen->reject.bytes.length == 0)
        return "this record has been removed from the .ERR file";
    if (specimen->reject.length > LONGEST_EDITED_RECORD || specimen->reject.code == FAULT_TOO_LONG)
        return "this record is too long to edit here; use an editor on the .ERR file";
    return NULL;
}

void mend_begin_correction(Console *console, int unused)
{
    (void)unused;
    const Specimen *specimen = take_specimen(console);
    if (!specimen)
        return;
    const char *obstacle =
        obstacle_to_correction(&runs_selected(&console->runs)->run->status, specimen);
    if (obstacle) {
        dialog_complain(console, "%s", obstacle);
        return;
    }
    Textbox *box = &console->correction;
    textbox_reset(box, span_without_line_end(specimen->reject.bytes));
    const size_t field = specimen->reject.field;
    box->cursor = box->text.length;
    if (specimen->has_fields && field > 0 && field <= block_field_count(&specimen->record, 0))
        box->cursor = specimen->record.field_ends[field - 1];
    console->view = VIEW_CORRECTION;
}

static ExitCode write_correction(const void *context)
{
    const Rejects *rejects = context;
    const Specimen *specimen = &rejects->specimen;
    const char *path = specimen->source.err_file.data;
    Error error;
    if (!err_file_correct(path, specimen->source.header, specimen->reject.bytes,
                          rejects->pending.bytes, &error))
        return report_error(&error);
    if (rejects->pending.bytes.length > 0)
        printf("Corrected in %s. Press r to reload it.\n", path_name(path));
    else
        printf("Removed from %s.\n", path_name(path));
    return EXIT_DONE;
}

static void end_correction(Console *console, Child *child)
{
    console->rejects.is_saving = false;
    if (!child->failed)
        rejects_keep_correction(&console->rejects);
    if (!child->failed && console->view == VIEW_CORRECTION)
        console->view = VIEW_REJECTS;
    dialog_answer(console, child->failed, "correction", buffer_span(&child->output));
}

void mend_save_correction(Console *console, int unused)
{
    (void)unused;
    Rejects *rejects = &console->rejects;
    const Span text = buffer_span(&console->correction.text);
    if (rejects->is_saving ||
        (text.length == 0 && !dialog_confirm(console, "Remove this record from the .ERR file?")))
        return;
    const Specimen *specimen = take_specimen(console);
    if (!specimen)
        return;
    const Span old = span_without_line_end(specimen->reject.bytes);
    if (span_equal(text, old)) {
        dialog_say(console, "The record is as it was.");
        console->view = VIEW_REJECTS;
        return;
    }
    Buffer bytes = {0};
    buffer_add(&bytes, text);
    if (text.length > 0)
        buffer_add(&bytes, span_from(specimen->reject.bytes, old.length));
    rejects->pending =
        (Correction){arena_strdup(&rejects->lasting, rejects->index.run), specimen->task,
                     specimen->entry, arena_span(&rejects->lasting, buffer_span(&bytes))};
    buffer_free(&bytes);
    Error error;
    Child *child = child_start(&console->children, "correction", write_correction, rejects, &error);
    rejects->is_saving = child != NULL;
    if (child)
        child->on_end = end_correction;
    else
        dialog_complain(console, "%s", error.message);
}
