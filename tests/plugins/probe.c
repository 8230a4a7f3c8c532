/* A plug-in that does what transform_args says: a word, and perhaps a number. */
#include <gantry/transform.h>

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool told(Gantry *gantry, const char *word)
{
    return strstr(gantry_args(gantry), word) != NULL;
}

static long number(Gantry *gantry)
{
    return strtol(strrchr(gantry_args(gantry), ' ') + 1, NULL, 10);
}

static void ask_sizes(Gantry *gantry, const char *phase)
{
    if (!told(gantry, phase))
        return;
    if (told(gantry, "input"))
        gantry_log(gantry, "input %zu", gantry_input_rows_max(gantry));
    if (told(gantry, "resize"))
        gantry_set_output_rows_max(gantry, number(gantry));
    if (told(gantry, "output"))
        gantry_log(gantry, "output %zu", gantry_output_rows_max(gantry));
}

static void set_up(Gantry *task)
{
    gantry_log(task, "set up");
    ask_sizes(task, "task");
    for (size_t i = 0; i < gantry_column_count(task); i++)
        gantry_log(task, "column %s %d", gantry_column_name(task, i), gantry_column_type(task, i));
    if (told(task, "repeat")) {
        gantry_keep_column(task, 0);
        gantry_add_column(task, "copy", GANTRY_INTEGER);
    }
}

static void set_up_partition(Gantry *partition)
{
    gantry_log(partition, "set up %zu", gantry_partition(partition));
    ask_sizes(partition, "partition");
}

// NOLINTNEXTLINE(misc-no-recursion)
static size_t recurse(size_t depth)
{
    volatile char frame[256] = {1};
    return depth == 0 ? 0 : recurse(depth + 1) + (size_t)frame[0];
}

static void misbehave(Gantry *partition, size_t row)
{
    if (told(partition, "segv"))
        raise(SIGSEGV);
    if (told(partition, "abort"))
        abort();
    if (told(partition, "exit"))
        exit(0);
    if (told(partition, "recurse"))
        gantry_log(partition, "%zu", recurse(1));
    while (told(partition, "hang"))
        pause();
    if (told(partition, "fail"))
        gantry_fail(partition, "no luck");
    if (told(partition, "column"))
        gantry_get(partition, row, 99);
}

/* As many rows as the second column says. The thirteenth of them is one too many. */
static void repeat(Gantry *partition, size_t row)
{
    const int64_t count = gantry_get(partition, row, 1).integer;
    for (int64_t copy = 1; copy <= count; copy++) {
        gantry_emit(partition, row);
        gantry_set(partition, 1, (GantryValue){GANTRY_INTEGER, .integer = copy});
    }
    if (count == 13)
        gantry_reject(partition, row, "%d is unlucky", 13);
}

static void transform(Gantry *partition, size_t row_count)
{
    const bool repeats = told(partition, "repeat");
    const bool trips = told(partition, "trip");
    ask_sizes(partition, "block");
    if (told(partition, "slow"))
        usleep(100000);
    for (size_t row = 0; row < row_count; row++) {
        if (trips && gantry_get(partition, row, 0).integer == number(partition) && getenv("TRIP")) {
            usleep(500000);
            misbehave(partition, row);
        }
        if (repeats)
            repeat(partition, row);
        else
            gantry_emit(partition, row);
    }
}

static void tear_down(Gantry *gantry)
{
    gantry_log(gantry, "tear down %zu", gantry_partition(gantry));
    ask_sizes(gantry, "end");
}

const GantryTransform gantry_transform = {
    GANTRY_TRANSFORM_VERSION, set_up, set_up_partition, transform, tear_down, tear_down};
