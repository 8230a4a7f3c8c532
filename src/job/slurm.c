#include "job/slurm.h"

#include "base/path.h"
#include "base/process.h"

static const char *job_name(const Board *board, Arena *arena)
{
    return arena_printf(arena, "gantry-%.8s-%s", hash_of(span_of(board->db->identity)).hex,
                        board->array);
}

/* Slurm keeps the script and others may list the arguments, so a password goes by the environment.
 */
static void add_word(Buffer *script, const char *word, const char ***variable, Arena *arena)
{
    buffer_add_char(script, ' ');
    if (strcmp(text_masked(arena, word), word) == 0) {
        text_shell_quote(script, word);
        return;
    }
    const char *name = arena_printf(arena, "GANTRY_WORD_%zu", script->length);
    *(*variable)++ = arena_printf(arena, "%s=%s", name, word);
    buffer_printf(script, "--env=%s", name);
}

static void write_script(Task *task, const char *array, Buffer *script, const char **variables,
                         Arena *arena)
{
    const Job *job = task->job;
    const Launch *launch = &job->options.launch;
    const char *own_args = task_option(task, OPTION_SLURM_ARGS)->text;
    buffer_printf(script, "#!/bin/sh\n%s%s\nexec", own_args ? "#SBATCH " : "",
                  own_args ? own_args : "");
    add_word(script, path_canonical(arena, "/proc/self/exe"), &variables, arena);
    for (size_t i = 0; i < launch->word_count; i++)
        add_word(script, launch->words[i], &variables, arena);
    add_word(
        script,
        arena_printf(arena, "name=%s", status_instance_prefix(&job->status, task->status, arena)),
        &variables, arena);
    buffer_printf(
        script,
        "\"$SLURM_ARRAY_TASK_ID\" --resume array=%s.%td --instance \"$SLURM_ARRAY_TASK_ID\"/%s\n",
        array, task - job->tasks + 1,
        db_digits((uint64_t)task_option(task, OPTION_SLURM)->number).text);
}

bool slurm_submit(Task *task, const Board *board, const char *instances, Error *error)
{
    Arena arena = {0};
    Buffer script = {0};
    Buffer answer = {0};
    const char **variables =
        ARENA_NEW(&arena, const char *, task->job->options.launch.word_count + 3);
    write_script(task, board->array, &script, variables, &arena);
    const char *const words[] = {"sbatch",
                                 "--parsable",
                                 "--requeue",
                                 "--export=ALL",
                                 "--open-mode=append",
                                 arena_printf(&arena, "--job-name=%s", job_name(board, &arena)),
                                 arena_printf(&arena, "--array=%s", instances),
                                 NULL};
    const bool ok = process_run(words, variables, buffer_span(&script), &answer, error);
    if (ok)
        task_log(task, true, "submitted as the Slurm job %.*s, with the instances %s",
                 SPAN_ARGS(span_without_line_end(buffer_span(&answer))), instances);
    buffer_free(&answer);
    buffer_free(&script);
    arena_free(&arena);
    return ok;
}

/* `flag` may be NULL. */
static bool ask(const char *program, const char *flag, const Board *board, bool *has_answered,
                Error *error)
{
    Buffer answer = {0};
    Arena arena = {0};
    const char *name = arena_printf(&arena, "--name=%s", job_name(board, &arena));
    const bool ok = process_run((const char *const[]){program, name, flag, NULL}, NULL, span_of(""),
                                &answer, error);
    *has_answered = answer.length > 0;
    buffer_free(&answer);
    arena_free(&arena);
    return ok;
}

bool slurm_has_array(const Board *board, bool *has, Error *error)
{
    return ask("squeue", "--noheader", board, has, error);
}

bool slurm_cancel(const Board *board, Error *error)
{
    return ask("scancel", NULL, board, &(bool){false}, error);
}
