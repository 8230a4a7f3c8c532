/* transform_args = COLUMN [N]: replaces all but the column's last N characters with stars. */
#include <gantry/transform.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t column, kept;
    char *text;
} Mask;

static void set_up(Gantry *task)
{
    const char *args = gantry_args(task);
    Mask *mask = calloc(1, sizeof *mask);
    gantry_set_state(task, mask);
    if (!mask || !(mask->text = strndup(args, strcspn(args, " "))))
        gantry_fail(task, "out of memory");
    char *end;
    const long kept = strtol(args + strlen(mask->text), &end, 10);
    mask->kept = (size_t)kept;
    mask->column = gantry_find_column(task, mask->text);
    if (mask->column == GANTRY_NONE || kept < 0 || *end)
        gantry_fail(task, "transform_args must be a column, and perhaps how many characters stay");
    for (size_t i = 0; i < gantry_column_count(task); i++) {
        if (i == mask->column)
            gantry_add_column(task, gantry_column_name(task, i), GANTRY_TEXT);
        else
            gantry_keep_column(task, i);
    }
}

static GantryValue masked(Gantry *partition, Mask *mask, GantryValue value)
{
    char *text = realloc(mask->text, value.length + 1);
    if (!text)
        gantry_fail(partition, "out of memory");
    mask->text = text;
    size_t start = value.length;
    for (size_t i = value.length, characters = 0; i-- > 0;) {
        const int is_first_byte = (value.bytes[i] & 0xc0) != 0x80;
        if (characters < mask->kept)
            text[--start] = value.bytes[i];
        else if (is_first_byte)
            text[--start] = '*';
        characters += (size_t)is_first_byte;
    }
    return (GantryValue){GANTRY_TEXT, .bytes = text + start,
                         .length = value.length - (uint32_t)start};
}

static void transform(Gantry *partition, size_t row_count)
{
    Mask *mask = gantry_state(partition);
    for (size_t row = 0; row < row_count; row++) {
        const GantryValue value = gantry_get_text(partition, row, mask->column);
        gantry_emit(partition, row);
        if (value.type != GANTRY_NULL)
            gantry_set(partition, mask->column, masked(partition, mask, value));
    }
}

static void tear_down(Gantry *task)
{
    Mask *mask = gantry_state(task);
    if (mask)
        free(mask->text);
    free(mask);
}

const GantryTransform gantry_transform = {GANTRY_TRANSFORM_VERSION, .set_up = set_up,
                                          .transform = transform, .tear_down = tear_down};
