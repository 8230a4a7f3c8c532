/* Copies each row, a value at a time. */
#include <gantry/transform.h>

static void transform(Gantry *partition, size_t row_count)
{
    const size_t column_count = gantry_column_count(partition);
    for (size_t row = 0; row < row_count; row++) {
        gantry_emit(partition, row);
        for (size_t column = 0; column < column_count; column++)
            gantry_set(partition, column, gantry_get(partition, row, column));
    }
}

const GantryTransform gantry_transform = {GANTRY_TRANSFORM_VERSION, .transform = transform};
