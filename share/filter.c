/* transform_args = COLUMN=VALUE or COLUMN!=VALUE: loads the rows that match, and skips the rest. */
#include <gantry/transform.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t column;
    const char *value;
    bool wants_equal;
} Filter;

static void set_up(Gantry *task)
{
    const char *args = gantry_args(task);
    const char *equals = strchr(args, '=');
    Filter *filter = malloc(sizeof *filter);
    gantry_set_state(task, filter);
    char *name = filter ? strndup(args, strcspn(args, "!=")) : NULL;
    if (!name)
        gantry_fail(task, "out of memory");
    filter->column = gantry_find_column(task, name);
    filter->wants_equal = args[strlen(name)] == '=';
    free(name);
    if (!equals || filter->column == GANTRY_NONE)
        gantry_fail(task, "transform_args must be COLUMN=VALUE or COLUMN!=VALUE");
    filter->value = equals + 1;
}

static void transform(Gantry *partition, size_t row_count)
{
    const Filter *filter = gantry_state(partition);
    for (size_t row = 0; row < row_count; row++) {
        const GantryValue text = gantry_get_text(partition, row, filter->column);
        const bool is_equal = text.type != GANTRY_NULL && text.length == strlen(filter->value) &&
                              memcmp(text.bytes, filter->value, text.length) == 0;
        if (is_equal == filter->wants_equal)
            gantry_emit(partition, row);
    }
}

static void tear_down(Gantry *task)
{
    free(gantry_state(task));
}

const GantryTransform gantry_transform = {GANTRY_TRANSFORM_VERSION, .set_up = set_up,
                                          .transform = transform, .tear_down = tear_down};
