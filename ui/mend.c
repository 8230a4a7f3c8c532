#include "ui/mend.h"

#include "ui/dialog.h"
#include "ui/steering.h"

Specimen *mend_take_specimen(Console *console)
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
    if (!mend_take_specimen(console))
        return;
    rejects->as_bytes = as_bytes && !(console->view == VIEW_RECORD && rejects->as_bytes);
    console->record.title.length = 0;
    console->view = VIEW_RECORD;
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
    const Specimen *specimen = mend_take_specimen(console);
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
        hints_add(&row->run->hints, arena_printf(&arena, "%s%s%s", qualified ? name : "",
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
    hints_free(&row->run->hints);
}
