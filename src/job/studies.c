#include "job/studies.h"

#include "base/thread.h"
#include "job/feed.h"
#include "plan/study.h"

#include <sys/param.h>

enum { MOST_STUDENTS = 8, FILES_WORTH_A_STUDENT = 16 };

typedef struct {
    const Survey *survey;
    atomic_size_t *next_step;
    Arena findings;
    pthread_t thread;
} Student;

static Hash hash_table(const DbTable *table, Arena *arena)
{
    Hasher *hasher = hash_begin();
    for (size_t i = 0; table->exists && i < table->column_count; i++)
        hash_add(hasher, span_of(arena_printf(arena, "%s %s\n", table->columns[i].name,
                                              table->columns[i].declared)));
    return hash_end(hasher);
}

static void forget_stale_studies(Survey *survey, Arena *arena)
{
    Task *task = survey->task;
    const Hash table = hash_table(survey->table, arena);
    const bool made_it = survey->selection.resumed && survey->history.own_load;
    if (!task->choices || (strcmp(table.hex, task->studied_table.hex) != 0 && !made_it))
        task->choices = ARENA_NEW(&task->findings, const LayoutChoice *, task->sources.count);
    task->studied_table = table;
}

static const LayoutChoice **choice_for(const Task *task, const Step *step)
{
    return &task->choices[step->file - task->sources.files];
}

static bool study_together(const Survey *survey, const Step *steps, size_t count, Arena *findings,
                           Error *error)
{
    Task *task = survey->task;
    Subject *subjects = ARENA_NEW(findings, Subject, count);
    for (size_t i = 0; i < count; i++)
        subjects[i].source = task->feed ? &task->feed->head_source : &steps[i].file->source;
    if (!study_sources(task->settings, survey->table, subjects, count, task_waiter(task), findings,
                       error))
        return false;
    for (size_t i = 0; i < count; i++)
        *choice_for(task, &steps[i]) = &subjects[i].choice;
    return true;
}

/* A failure ends this for all. It is met again, and told, when that file's turn comes. */
static void *study_each(void *context)
{
    Student *student = context;
    const Survey *survey = student->survey;
    const Selection *selection = &survey->selection;
    for (size_t i; (i = (*student->next_step)++) < selection->step_count;) {
        const Step *step = &selection->steps[i];
        if (!survey_keeps_layout(survey, step) && !*choice_for(survey->task, step) &&
            !study_together(survey, step, 1, &student->findings, &(Error){0}))
            *student->next_step = selection->step_count;
    }
    return NULL;
}

/* For a table that exists, each file is judged by itself, so several can be at once. */
static void study_ahead(const Survey *survey)
{
    const size_t count = MIN(MIN(thread_core_count(), MOST_STUDENTS),
                             survey->selection.step_count / FILES_WORTH_A_STUDENT);
    Student students[MOST_STUDENTS];
    atomic_size_t next_step = 0;
    for (size_t i = 0; i < count; i++) {
        students[i] = (Student){survey, .next_step = &next_step};
        students[i].thread = thread_start(study_each, &students[i]);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(students[i].thread, NULL);
        arena_absorb(&survey->task->findings, &students[i].findings);
    }
}

bool studies_get(Survey *survey, const Step *step, Arena *arena, LayoutChoice *choice, Error *error)
{
    Task *task = survey->task;
    const bool exists = survey->table->exists;
    if (!survey->has_studied) {
        forget_stale_studies(survey, arena);
        if (exists)
            study_ahead(survey);
        survey->has_studied = true;
    }
    const Step *end = survey->selection.steps + survey->selection.step_count;
    if (!*choice_for(task, step) &&
        !study_together(survey, step, exists ? 1 : (size_t)(end - step), &task->findings, error))
        return false;
    *choice = **choice_for(task, step);
    return true;
}
