/*
 * InnoDB reserves AUTO_INCREMENT ids for a whole statement, and never takes back those that go
 * unused. Rows should not run out of ids, or meet a given one, for having been written together.
 */
#include "db/maria.h"

#include <sys/param.h>

static bool is_counter(const DbColumn *column)
{
    return ((const MariaColumn *)column->detail)->is_counter;
}

static bool is_null_at(const DbWrite *write, size_t row, size_t column)
{
    const char *field = write->bytes + write->starts[row];
    while (column-- > 0)
        field = (const char *)rawmemchr(field, '\t') + 1;
    return field[0] == '\\' && field[1] == 'N';
}

MariaIds maria_judge_ids(const DbShape *shape, const DbWrite *write)
{
    const DbColumn *counter = NULL;
    for (size_t i = 0; i < shape->table->column_count; i++)
        counter = is_counter(&shape->table->columns[i]) ? &shape->table->columns[i] : counter;
    if (!counter)
        return IDS_GIVEN;
    const MariaIds generated = counter->type.max <= UINT16_MAX ? IDS_ONE_BY_ONE : IDS_GENERATED;
    size_t column = 0;
    while (column < shape->column_count && shape->columns[column] != counter)
        column++;
    if (column == shape->column_count)
        return generated;
    const bool is_null = is_null_at(write, 0, column);
    for (size_t row = 1; row < write->count; row++)
        if (is_null_at(write, row, column) != is_null)
            return IDS_ONE_BY_ONE;
    return is_null ? generated : IDS_GIVEN;
}

/* It reserves 1, 2, 4 and so on, and from 65,535 on that many at a time. */
size_t maria_count_without_gap(size_t count)
{
    size_t sum = 0;
    while (2 * sum + 1 <= MIN(count, UINT16_MAX))
        sum = 2 * sum + 1;
    return sum;
}
