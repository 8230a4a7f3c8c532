/* transform_args = COLUMN=VALUE or COLUMN!=VALUE: loads the rows that match, and skips the rest. */
#include <gantry/transform.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t column;
    const char *value;
    bool wants_equal, has_numbers;
} Filter;

static bool is_number(GantryType type)
{
    return type >= GANTRY_INTEGER && type <= GANTRY_FLOAT;
}

/* 1.50 is 1.5, and 2.0 is 2. */
static size_t length_without_zeros(const char *number, size_t length)
{
    if (!memchr(number, '.', length) || memchr(number, 'e', length))
        return length;
    while (number[length - 1] == '0')
        length--;
    return length - (number[length - 1] == '.');
}

static bool matches(const Filter *filter, GantryValue text)
{
    size_t length = text.length;
    size_t wanted = strlen(filter->value);
    if (filter->has_numbers) {
        length = length_without_zeros(text.bytes, length);
        wanted = length_without_zeros(filter->value, wanted);
    }
    return length == wanted && memcmp(text.bytes, filter->value, length) == 0;
}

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
    const GantryType type = gantry_column_type(task, filter->column);
    filter->has_numbers = is_number(type);
    if (type == GANTRY_BOOLEAN && strcmp(filter->value, "true") != 0 &&
        strcmp(filter->value, "false") != 0)
        gantry_fail(task, "transform_args must compare a boolean with true or false");
}

static void transform(Gantry *partition, size_t row_count)
{
    const Filter *filter = gantry_state(partition);
    for (size_t row = 0; row < row_count; row++) {
        const GantryValue text = gantry_get_text(partition, row, filter->column);
        const bool is_equal = text.type != GANTRY_NULL && matches(filter, text);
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
