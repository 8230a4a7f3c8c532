#include "ui/mend.h"

#include "base/path.h"
#include "cli/report.h"
#include "run/err_file.h"
#include "run/folder.h"
#include "run/load_state.h"
#include "ui/dialog.h"
#include "ui/specimen_draw.h"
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

static const char *next_step(const Run *run)
{
    const RunStatus *status = &run->status;
    if (status->dry_run)
        return "add that to the load";
    if (status_only_extracts(status))
        return "r extracts again";
    if (!status_has_ended(status->state))
        return "r reloads once it has ended";
    return status->state == STATE_DONE && !run->load_is_unfinished ? "r reloads"
                                                                   : "p resumes, r reloads";
}

void mend_describe_hints(const Run *run, Buffer *out)
{
    for (size_t i = 0; i < run->hints.count; i++)
        buffer_printf(out, "%s%s", i ? " " : "", run->hints.settings[i]);
    buffer_printf(out, "; %s", next_step(run));
}

static bool show_next_with_hint(Console *console)
{
    enum { MOST_TRIED = 200 };
    Rejects *rejects = &console->rejects;
    Arena arena = {0};
    Reject reject = {0};
    size_t member = rejects->member;
    while (reject.hint.length == 0 && ++member < rejects->group->count &&
           member < rejects->member + MOST_TRIED)
        reject_index_read(&rejects->index, &runs_selected(&console->runs)->run->status,
                          rejects->group, member, &arena, &reject, NULL);
    arena_free(&arena);
    if (reject.hint.length > 0) {
        rejects->member = member;
        dialog_say(
            console,
            "No setting would load that record, but one would load this. Press a to apply it.");
    }
    return reject.hint.length > 0;
}

void mend_apply_hint(Console *console, int unused)
{
    (void)unused;
    const Specimen *specimen = take_specimen(console);
    if (!specimen || (specimen->reject.hint.length == 0 && show_next_with_hint(console)))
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
    if (status_is_extract(task))
        return "this is a row of an extract; correct it in the database";
    if (status->dry_run)
        return "a dry run writes no .ERR file; correct the source";
    if (!status_has_ended(status->state))
        return "the job is still writing its .ERR file; wait, or stop it with s";
    if ((int)specimen->reject.code == JOURNAL_OBSTACLE)
        return "this record is not in the .ERR file yet; resume with p, and allow more rejects";
    if (status->finished == 0)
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
    Specimen *specimen = take_specimen(console);
    if (!specimen)
        return;
    const char *obstacle =
        obstacle_to_correction(&runs_selected(&console->runs)->run->status, specimen);
    if (obstacle) {
        dialog_complain(console, "%s", obstacle);
        return;
    }
    Textbox *box = &console->correction;
    const Span culprit = specimen_culprit(specimen);
    textbox_reset(box, specimen->text);
    box->cursor = culprit.data ? (size_t)(culprit.data + culprit.length - specimen->text.data)
                               : box->text.length;
    console->view = VIEW_CORRECTION;
}

/* Those that are still as they were rejected, as far as this console knows. */
static size_t count_twins_before(const Rejects *rejects, const char *journal)
{
    const Reject *own = &rejects->specimen.reject;
    JournalScan scan;
    size_t count = 0;
    if (!journal_scan_open(&scan, journal))
        return 0;
    Span stored;
    Reject other;
    for (uint64_t entry = journal_scan_offset(&scan); journal_scan(&scan, &other, &stored);
         entry = journal_scan_offset(&scan))
        count += (int)other.code < JOURNAL_SOURCE && span_equal(other.bytes, own->bytes) &&
                 place_before((Place){other.file, other.at}, (Place){own->file, own->at}) &&
                 !rejects_find_correction(rejects, rejects->specimen.task, entry);
    journal_scan_close(&scan);
    return count;
}

static ExitCode write_correction(const void *context)
{
    const Console *console = context;
    const Rejects *rejects = &console->rejects;
    const Specimen *specimen = &rejects->specimen;
    const RunStatus *run = &runs_selected(&console->runs)->run->status;
    const char *journal = path_name(run->tasks[specimen->task].journal);
    const char *path = specimen->source.err_file.data;
    Arena arena = {0};
    Error error;
    const ErrCorrection correction = {
        &specimen->layout.dialect, specimen->source.header, specimen->reject.bytes,
        rejects->pending.bytes,
        count_twins_before(rejects, folder_file(run->run, journal, &arena))};
    const bool ok = (run->reload_of[0] || load_state_note_reload(path_stem(&arena, journal),
                                                                 run->job, &arena, &error)) &&
                    err_file_correct(path, &correction, &error);
    arena_free(&arena);
    if (!ok)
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

/* With the line end that it had. */
static bool encode_record(const Specimen *specimen, Span text, Buffer *bytes)
{
    const Dialect *dialect = &specimen->layout.dialect;
    const size_t unit = encoding_line_feed(&dialect->encoding).length;
    Span body = specimen->reject.bytes;
    while (encoding_ends_line(&dialect->encoding, body))
        body.length -= unit;
    if (text.length == 0)
        return true;
    if (!encoding_encode(&dialect->encoding, text, bytes))
        return false;
    const Span end = span_from(specimen->reject.bytes, body.length);
    buffer_add(bytes, end);
    return dialect->record_length == 0 ||
           dialect->record_length ==
               (dialect->pass_through ? bytes->length : utf8_count(text) + end.length / unit);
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
    if (span_equal(text, specimen->text)) {
        dialog_say(console, "The record is as it was.");
        console->view = VIEW_REJECTS;
        return;
    }
    Buffer bytes = {0};
    if (!encode_record(specimen, text, &bytes)) {
        dialog_complain(console,
                        "the record must be valid in the encoding %s, and of any record_length",
                        encoding_name(&specimen->layout.dialect.encoding));
        buffer_free(&bytes);
        return;
    }
    rejects->pending =
        (Correction){arena_strdup(&rejects->lasting, rejects->index.run), specimen->task,
                     specimen->entry, arena_span(&rejects->lasting, buffer_span(&bytes))};
    buffer_free(&bytes);
    Error error;
    Child *child = child_start(&console->children, "correction", write_correction, console, &error);
    rejects->is_saving = child != NULL;
    if (child)
        child->on_end = end_correction;
    else
        dialog_complain(console, "%s", error.message);
}
