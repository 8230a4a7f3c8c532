#include "job/scout.h"

#include "base/thread.h"

#include <stdlib.h>

enum { RING_SIZE = 6, SMALL_FILE_BYTES = 128 * 1024 };

struct Scout {
    Attempt *attempt;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    ScoutedFile ring[RING_SIZE];
    size_t planned, given; /* counts of steps; the last one given is still in use */
    bool stopping, failed;
    Error error;
};

static void clear(ScoutedFile *file)
{
    if (file->pipeline)
        pipeline_stop(file->pipeline);
    file->pipeline = NULL;
    source_shelve(&file->source);
    arena_reset(&file->arena);
}

static bool converts_ahead(const Scout *scout, const ScoutedFile *file)
{
    return scout->has_thread && !file->step->entry && !file->source.compression &&
           file->source.size <= SMALL_FILE_BYTES &&
           task_option(scout->attempt->task, OPTION_STREAMS)->number <= 1;
}

/* The caller holds the lock. */
static void plan_next(Scout *scout)
{
    Attempt *attempt = scout->attempt;
    ScoutedFile *file = &scout->ring[scout->planned % RING_SIZE];
    const Step *step = &attempt->survey.selection.steps[scout->planned];
    pthread_mutex_unlock(&scout->lock);
    clear(file);
    file->step = step;
    bool ok = source_reopen(&step->file->source, &file->source, &scout->error) &&
              survey_plan(&attempt->survey, step, &file->source, &file->arena, &file->plan,
                          &scout->error);
    /* A decompressor may be large, so none waits for its turn. */
    if (ok && scout->has_thread && file->source.compression) {
        source_shelve(&file->source);
        ok = source_reopen(&step->file->source, &file->source, &scout->error);
    }
    if (ok && converts_ahead(scout, file))
        file->pipeline =
            pipeline_start(attempt, (PipelineWork){&file->source, &file->plan,
                                                   file->plan.layout.data, .stream_count = 1});
    pthread_mutex_lock(&scout->lock);
    scout->planned += ok;
    scout->failed = !ok;
    pthread_cond_signal(&scout->changed);
}

static void *run_ahead(void *context)
{
    Scout *scout = context;
    pthread_mutex_lock(&scout->lock);
    while (!scout->stopping && !scout->failed &&
           scout->planned < scout->attempt->survey.selection.step_count) {
        if (scout->planned - scout->given < RING_SIZE - 1)
            plan_next(scout);
        else
            pthread_cond_wait(&scout->changed, &scout->lock);
    }
    pthread_mutex_unlock(&scout->lock);
    return NULL;
}

Scout *scout_new(Attempt *attempt)
{
    Scout *scout = memory_zeroed(1, sizeof *scout);
    scout->attempt = attempt;
    pthread_mutex_init(&scout->lock, NULL);
    pthread_cond_init(&scout->changed, NULL);
    return scout;
}

/* The first plan makes a new table's columns, and a plug-in is bound to one plan at a time. */
static bool may_run_ahead(const Scout *scout)
{
    const Attempt *attempt = scout->attempt;
    return scout->given > 0 && attempt->survey.table->exists && !attempt->task->transform;
}

ScoutedFile *scout_next(Scout *scout, Error *error)
{
    pthread_mutex_lock(&scout->lock);
    if (!scout->has_thread && may_run_ahead(scout)) {
        scout->has_thread = true;
        scout->thread = thread_start(run_ahead, scout);
    }
    if (!scout->has_thread)
        plan_next(scout);
    while (scout->planned == scout->given && !scout->failed)
        pthread_cond_wait(&scout->changed, &scout->lock);
    if (scout->planned > scout->given && scout->given > 0)
        source_shelve(&scout->ring[(scout->given - 1) % RING_SIZE].source);
    ScoutedFile *file =
        scout->planned > scout->given ? &scout->ring[scout->given++ % RING_SIZE] : NULL;
    /* Waking it for each file would cost about what it saves. */
    if (scout->planned - scout->given <= RING_SIZE / 3)
        pthread_cond_signal(&scout->changed);
    pthread_mutex_unlock(&scout->lock);
    if (!file)
        *error = scout->error;
    return file;
}

void scout_free(Scout *scout)
{
    pthread_mutex_lock(&scout->lock);
    scout->stopping = true;
    pthread_cond_signal(&scout->changed);
    pthread_mutex_unlock(&scout->lock);
    if (scout->has_thread)
        pthread_join(scout->thread, NULL);
    for (size_t i = 0; i < RING_SIZE; i++) {
        clear(&scout->ring[i]);
        arena_free(&scout->ring[i].arena);
    }
    pthread_cond_destroy(&scout->changed);
    pthread_mutex_destroy(&scout->lock);
    free(scout);
}
