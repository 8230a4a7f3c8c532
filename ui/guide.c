/* Each step turns its answers into settings, as they would follow gantry init. */
#include "ui/guide_steps.h"

#include "base/path.h"
#include "plan/names.h"
#include "ui/folder_files.h"

#include <stdlib.h>
#include <unistd.h>

static GuideOutcome ask_source(Guide *guide)
{
    const char *files = folder_files(FOLDER_DATA, &guide->arena);
    guide_offer_choices(guide, "In this folder, newest first:", files);
    const char *answer = guide_ask(
        guide, "Which file is to be loaded? A pattern like in/*.csv takes several.", "source",
        guide->source ? guide->source : guide_first_line(guide, files), guide_complete_path);
    if (!answer)
        return GO_BACK;
    guide->source = answer;
    guide->cuts = guide->table = NULL;
    guide->console->preview.answer.length = guide->console->preview.first_column = 0;
    if (!answer[0] || !guide_look(guide, false))
        return GO_AGAIN;
    if (guide_found(guide, PREVIEW_WAITING))
        return GO_ON;
    dialog_complain(guide->console, "%s", guide_list(guide, PREVIEW_PROBLEM, 0, ""));
    guide->refused = answer;
    guide->source = NULL;
    return GO_AGAIN;
}

static GuideOutcome confirm_layout(Guide *guide)
{
    for (bool answered = guide_look_with_cuts(guide, false); answered;) {
        const char *problem = guide_found(guide, PREVIEW_PROBLEM);
        const bool is_fixed = guide_found(guide, PREVIEW_CUT);
        const char *answer = guide_ask(
            guide,
            problem
                ? "The file needs a setting. Enter takes the one in brackets; Tab lists the others."
            : is_fixed
                ? "Are the fields cut right? Enter accepts. Or type their places, as in 1-11 13-20 "
                  "22."
                : "Does this look right? Enter accepts. Or type a setting, such as delimiter=tab, "
                  "header=false, skip=2 or null=NA.",
            "setting", problem ? guide_setting_in(guide, problem) : NULL, complete_setting);
        if (!answer)
            break;
        if (!answer[0] && !problem && !guide_found(guide, PREVIEW_MISTAKE)) {
            /* Coming back keeps what was typed here, but detects the rest anew. */
            guide->count_before[STEP_LAYOUT] = guide->count;
            for (Span rest = span_of(guide_list(guide, PREVIEW_SETTING, 0, "\n")); rest.length > 0;)
                guide_add_setting(guide, arena_span(&guide->arena, span_cut(&rest, '\n')).data);
            return GO_ON;
        }
        if (is_fixed && is_digit(answer[0]))
            guide->cuts = guide_read_cuts(guide, answer);
        else if (answer[0] && !guide_try_setting(guide, answer, false))
            break;
        answered = guide_look_with_cuts(guide, false);
        if (guide_found(guide, PREVIEW_MISTAKE)) {
            dialog_complain(guide->console, "%s",
                            guide_first_line(guide, guide_list(guide, PREVIEW_MISTAKE, 1, "\n")));
            guide->cuts = NULL;
            answered = guide_look(guide, false);
        }
    }
    return GO_BACK;
}

static const char *name_after_source(Guide *guide)
{
    const char *file = path_name(guide->source);
    const char *name =
        names_simplify(arena_copy(&guide->arena, file, strcspn(file, ".")), &guide->arena);
    return name[0] ? name : "data";
}

static const char *known_targets(Guide *guide)
{
    const Runs *runs = &guide->console->runs;
    const char *targets = folder_files(FOLDER_DATABASES, &guide->arena);
    for (size_t i = 0; i < runs->count && guide_count_lines(targets) < 10; i++) {
        const char *target = runs->items[i]->status.tasks[0].target;
        if (strstr(target, "://") && !strstr(target, "***") && !strstr(targets, target))
            targets = arena_printf(&guide->arena, "%s%s\n", targets, target);
    }
    return targets;
}

static GuideOutcome ask_target(Guide *guide)
{
    const char *targets = known_targets(guide);
    /* A server is the default only if it was the answer before. */
    const char *file = guide_first_line(guide, folder_files(FOLDER_DATABASES, &guide->arena));
    file = file ? file : arena_printf(&guide->arena, "%s.db", name_after_source(guide));
    guide_offer_choices(guide, "In this folder, or used before:", targets);
    const char *answer = guide_ask(
        guide,
        "Into which database? A SQLite file, which may be new, postgresql://user@host/name "
        "or mysql://user@host/name.",
        "target", guide->target ? guide->target : file, guide_complete_choice);
    if (!answer)
        return GO_BACK;
    guide_add_setting(guide, arena_printf(&guide->arena, "target=%s", answer));
    guide_add_setting(guide, arena_printf(&guide->arena, "table=%s", name_after_source(guide)));
    const bool answered = guide_look_with_cuts(guide, true);
    guide->count--;
    if (answered && guide_found(guide, PREVIEW_CONNECTED)) {
        guide->target = answer;
        return GO_ON;
    }
    /* A password is not put back on the screen. */
    guide->refused = strcmp(text_masked(&guide->arena, answer), answer) == 0 ? answer : NULL;
    dialog_complain(guide->console, "%s",
                    answered ? guide_list(guide, PREVIEW_PROBLEM, 0, "") : "");
    return GO_AGAIN;
}

static GuideOutcome ask_table(Guide *guide)
{
    guide_offer_choices(guide, "Its tables:", guide_list(guide, PREVIEW_TABLE, 0, "\n"));
    const char *answer = guide_ask(
        guide, "Into which table? A new name makes a table with the columns that the source has.",
        "table", guide->table ? guide->table : name_after_source(guide), guide_complete_choice);
    if (!answer)
        return GO_BACK;
    guide->table = answer;
    guide_add_setting(guide, arena_printf(&guide->arena, "table=%s", answer));
    return guide_look_with_cuts(guide, true) ? GO_ON : GO_AGAIN;
}

/* A control file's paths start in its own folder. */
static bool look_from_elsewhere(Guide *guide)
{
    Arena *arena = &guide->arena;
    const char *here = path_canonical(arena, ".");
    guide_add_setting(guide,
                      arena_printf(arena, "source=%s", path_resolve(arena, here, guide->source)));
    if (!strstr(guide->target, "://"))
        guide_add_setting(
            guide, arena_printf(arena, "target=%s", path_resolve(arena, here, guide->target)));
    return guide_look(guide, true);
}

static GuideOutcome save(Guide *guide)
{
    Arena *arena = &guide->arena;
    Console *console = guide->console;
    const char *stem = names_simplify(guide->table, arena);
    const char *name = arena_printf(arena, "%s.ini", stem);
    for (size_t i = 2; access(name, F_OK) == 0; i++)
        name = arena_printf(arena, "%s_%zu.ini", stem, i);
    const char *answer = guide_ask(guide,
                                   "This is what will load. The settings go in a control file, "
                                   "which then opens in the editor.",
                                   "save as", name, guide_complete_path);
    if (!answer)
        return GO_BACK;
    const char *path = path_resolve(
        arena, "", strchr(path_name(answer), '.') ? answer : arena_printf(arena, "%s.ini", answer));
    if ((access(path, F_OK) == 0 && !dialog_confirm(console, "%s exists. Replace it?", path)) ||
        (path_folder(arena, path)[0] && !look_from_elsewhere(guide)))
        return GO_AGAIN;
    const char *text = guide_list(guide, PREVIEW_FILE, 0, "\n");
    Document *document = &console->editor.document;
    Error error;
    if (!editor_open(console, path))
        return GO_AGAIN;
    textbox_replace(&document->box, 0, document->box.text.length, span_of(text));
    document->box.cursor = (size_t)(strstr(text, "[load") ? strstr(text, "[load") - text : 0);
    document->box.top = document->box.cursor;
    console->view = VIEW_EDITOR;
    if (document_save(document, &error))
        dialog_say(console, "Saved %s. Press r to run it, d for a dry run, or i to change it.",
                   path);
    else
        dialog_complain(console, "%s", error.message);
    return GO_ON;
}

void guide_run(Console *console, int unused)
{
    (void)unused;
    static GuideOutcome (*const steps[STEP_COUNT])(Guide *) = {
        ask_source, confirm_layout, ask_target, ask_table, guide_settle_fields, save};
    Guide guide = {.console = console};
    const ViewId opener = console->view;
    size_t step = STEP_SOURCE;
    document_keep_unsaved(&console->editor.document);
    while (step < STEP_COUNT && !console->leaving) {
        console->view = VIEW_GUIDE;
        console->guide = (GuideFace){step, "", NULL, &guide.choices};
        guide.count = guide.count_before[step];
        const GuideOutcome outcome = steps[step](&guide);
        if (outcome == GO_ON && ++step < STEP_COUNT)
            guide.count_before[step] = guide.count;
        else if (outcome == GO_BACK) /* from the last, past a step that may ask nothing */
            step = step == STEP_SAVE ? STEP_TABLE : step - 1;
    }
    if (console->view == VIEW_GUIDE) {
        preview_cancel(console);
        console->preview.answer.length = console->editor.previewed.length = 0;
        console->view = opener;
    }
    console->guide = (GuideFace){0};
    free(guide.settings);
    buffer_free(&guide.choices);
    arena_free(&guide.arena);
}
