#include "ui/correction.h"

#include "base/path.h"
#include "cli/report.h"
#include "run/err_file.h"
#include "run/folder.h"
#include "run/load_state.h"
#include "ui/dialog.h"
#include "ui/mend.h"
#include "ui/specimen_draw.h"

enum { LONGEST_EDITED_RECORD = 256 * 1024 };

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

void correction_begin(Console *console, int unused)
{
    (void)unused;
    Specimen *specimen = mend_take_specimen(console);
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

void correction_save(Console *console, int unused)
{
    (void)unused;
    Rejects *rejects = &console->rejects;
    const Span text = buffer_span(&console->correction.text);
    if (rejects->is_saving ||
        (text.length == 0 && !dialog_confirm(console, "Remove this record from the .ERR file?")))
        return;
    const Specimen *specimen = mend_take_specimen(console);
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
