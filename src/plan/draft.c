#include "plan/draft.h"

#include "base/path.h"
#include "io/intake.h"
#include "plan/cuts.h"
#include "plan/figure.h"
#include "plan/head.h"
#include "plan/names.h"
#include "plan/study.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_head(Draft *draft, const TaskSettings *task, Source *pipe, Error *error)
{
    const char *base = getenv("TMPDIR");
    char *folder = arena_strdup(&draft->arena,
                                path_join(&draft->arena, base ? base : P_tmpdir, "gantry-XXXXXX"));
    if (!mkdtemp(folder))
        return error_fail(error, "cannot make %s: %m", folder);
    Head head = {task, pipe, .path = path_join(&draft->arena, folder, "head"),
                 .start = {.at = {0, 1}}};
    pipe->spool = spool_open(folder, error);
    Intake *intake = pipe->spool ? intake_start(pipe, (IntakeRules){0}, error) : NULL;
    bool ok = intake;
    while (ok && !head.is_complete)
        ok = head_gather(&head, error);
    ok = ok && intake_outcome(intake, error) != INTAKE_FAILED &&
         head_save(&head, &draft->source, error);
    draft->is_sample = !head.is_whole;
    intake_stop(intake);
    spool_close(pipe->spool);
    head_free(&head);
    path_remove_tree(folder);
    return ok;
}

bool draft_open(Draft *draft, const TaskSettings *task, size_t sample_bytes, Error *error)
{
    const OptionValue *source = &task->values[OPTION_SOURCE];
    *draft = (Draft){0};
    if (!source_list_open(&draft->sources, source->text, source->folder_length, &draft->arena,
                          error))
        return false;
    Source *first = &draft->sources.files[0].source;
    draft->is_unread = first->pipe == PIPE_NAMED || (first->pipe && sample_bytes);
    if (first->pipe)
        return draft->is_unread || read_head(draft, task, first, error);
    bool is_all = true;
    for (size_t i = 0; sample_bytes == 0 && i < draft->sources.count; i++)
        if (!source_measure(&draft->sources.files[i].source, (Waiter){0}, error))
            return false;
    const bool ok = sample_bytes
                        ? source_take_head(first, sample_bytes, &draft->source, &is_all, error)
                        : source_reopen(first, &draft->source, error);
    draft->is_sample = !is_all || (sample_bytes && draft->sources.count > 1);
    return ok;
}

/* The first line names the columns if it has no digit where every other line has one. */
static bool names_cuts(Span text, const Cut *cuts, size_t count, Arena *arena, const char **names)
{
    const Span first = span_without_line_end(span_cut(&text, '\n'));
    const Span second = span_without_line_end(span_cut(&text, '\n'));
    bool has_figures = false;
    if (!utf8_is_ascii(first))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Span head = span_head(first, cuts[i].end);
        const Span name = span_trim(span_from(head, span_head(head, cuts[i].first).length));
        const Span below = span_head(second, cuts[i].end);
        if (name.length == 0 || figure_is_one(name))
            return false;
        has_figures |=
            figure_is_one(span_trim(span_from(below, span_head(below, cuts[i].first).length)));
        names[i] = arena_span(arena, name).data;
    }
    return has_figures;
}

static void set(Settings *settings, TaskSettings *task, const char *column, OptionId id,
                const char *text)
{
    Change change = {task, column, id, {0}};
    Error never;
    option_parse(id, text, "", &settings->arena, &change.value, &never);
    settings_apply(settings, &change);
}

bool draft_suggest_columns(Draft *draft, Settings *settings, TaskSettings *task, Error *error)
{
    if (task->values[OPTION_FORMAT].number != FORMAT_FIXED || task->column_count > 0 ||
        draft->is_unread)
        return true;
    Arena *arena = &draft->arena;
    Dialect dialect = {0};
    Sample sample = {0};
    Cut *cuts = NULL;
    const bool ok =
        layout_apply_settings(task, &draft->source, arena, &dialect, error) &&
        sample_take(&sample, task, &draft->source, &(DbTable){0}, &dialect,
                    (uint64_t)task->values[OPTION_SKIP].number, CUTS_SAMPLE_BYTES, error);
    const size_t count = ok ? cuts_suggest(buffer_span(&sample.text), arena, &cuts) : 0;
    const char **written = ARENA_NEW(arena, const char *, count);
    const bool named = count > 0 && sample_may_have_header(&sample) &&
                       names_cuts(buffer_span(&sample.text), cuts, count, arena, written);
    for (size_t i = 0; i < count && !named; i++)
        written[i] = "";
    const char **names = names_for_columns(written, count, arena);
    for (size_t i = 0; i < count; i++)
        set(settings, task, names[i], OPTION_AT,
            arena_printf(arena, "%u-%u", cuts[i].first + 1, cuts[i].end));
    if (named)
        set(settings, task, NULL, OPTION_HEADER, "true");
    sample_free(&sample);
    return ok;
}

bool draft_plan(Draft *draft, const TaskSettings *task, Error *error)
{
    Arena *arena = &draft->arena;
    const char *target = task->values[OPTION_TARGET].text;
    draft->db = target ? db_connect(target, DB_INSPECT, error) : db_connect_to_nothing(error);
    if (!draft->db || !plan_find_table(task, task->values[OPTION_SOURCE].text, draft->db, arena,
                                       &draft->table, error))
        return false;
    if (draft->is_unread)
        return true;
    const size_t count = draft->is_sample || draft->table->exists ? 1 : draft->sources.count;
    Subject *subjects = ARENA_NEW(arena, Subject, count);
    for (size_t i = 0; i < count; i++)
        subjects[i].source = i == 0 ? &draft->source : &draft->sources.files[i].source;
    draft->has_layout =
        study_sources(task, draft->table, subjects, count, (Waiter){0}, arena, error) &&
        layout_read(&subjects[0].choice, &draft->source, arena, &draft->layout, error);
    draft->has_plan =
        draft->has_layout && plan_make(task, draft->source.path, &draft->layout, draft->table,
                                       draft->db, arena, &draft->plan, error);
    return draft->has_plan;
}

void draft_free(Draft *draft)
{
    db_close(draft->db);
    source_shelve(&draft->source);
    source_list_close(&draft->sources);
    arena_free(&draft->arena);
}
