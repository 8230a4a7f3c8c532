/* transform_args = COLUMN: a row for each of the column's pieces, which stand between bars. */
#include <gantry/transform.h>

#include <string.h>

static void set_up(Gantry *task)
{
    const size_t column = gantry_find_column(task, gantry_args(task));
    if (column == GANTRY_NONE || gantry_column_type(task, column) != GANTRY_TEXT)
        gantry_fail(task, "transform_args must name a column of text; COLUMN.type=text makes one");
}

static void transform(Gantry *partition, size_t row_count)
{
    const size_t column = gantry_find_column(partition, gantry_args(partition));
    for (size_t row = 0; row < row_count; row++) {
        GantryValue rest = gantry_get(partition, row, column);
        for (const char *bar;
             rest.type == GANTRY_TEXT && (bar = memchr(rest.bytes, '|', rest.length));) {
            GantryValue piece = rest;
            piece.length = (uint32_t)(bar - rest.bytes);
            gantry_emit(partition, row);
            gantry_set(partition, column, piece);
            rest.bytes = bar + 1;
            rest.length -= piece.length + 1;
        }
        gantry_emit(partition, row);
        gantry_set(partition, column, rest);
    }
}

const GantryTransform gantry_transform = {GANTRY_TRANSFORM_VERSION, .set_up = set_up,
                                          .transform = transform};
