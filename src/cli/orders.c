#include "cli/orders.h"

#include "format/datetime.h"
#include "format/number.h"

#include <stdlib.h>

typedef enum { SOUND, NO_QUANTITY, IMPOSSIBLE_DATE, FINE_PRICE, FIELD_SHORT } Flaw;

static const int64_t first_day = 19723; /* 2024-01-01 */

static void add_value(Buffer *line, Value value)
{
    char *room = buffer_room(line, NUMBER_TEXT_SIZE + DATETIME_TEXT_SIZE);
    line->length +=
        value.kind >= VALUE_DATE ? datetime_format(&value, room) : number_format(&value, room);
    buffer_add_char(line, ',');
}

static void add_number(Buffer *line, int64_t digits, uint32_t scale)
{
    add_value(line, (Value){.kind = VALUE_DECIMAL, .integer = digits, .scale = scale});
}

static int64_t below(unsigned short seed[3], int64_t limit)
{
    return (nrand48(seed) >> 4) % limit;
}

static void add_order(Buffer *line, int64_t id, Flaw flaw, unsigned short seed[3])
{
    static const char *const states[] = {"NEW,", "PAID,", "PACKED,", "SHIPPED,", "RETURNED,"};
    static const char *const places[] = {"north dock", "front desk", "loading bay", "side entrance",
                                         "mail room"};
    static const char *const wishes[] = {"call on arrival", "before noon", "keep it upright",
                                         "sign for it"};
    const int64_t day = first_day + below(seed, 366);
    add_number(line, id, 0);
    add_number(line, 1 + below(seed, 500000), 0);
    add_value(line, (Value){.kind = VALUE_TIMESTAMP,
                            .integer = day * DATETIME_DAY + below(seed, 86400) * DATETIME_SECOND});
    if (flaw == IMPOSSIBLE_DATE)
        buffer_add_text(line, "2024-02-30,");
    else
        add_value(line, (Value){.kind = VALUE_DATE, .integer = day + below(seed, 10)});
    if (flaw == NO_QUANTITY)
        buffer_add_text(line, "n/a,");
    else
        add_number(line, 1 + below(seed, 200), 0);
    add_number(line, below(seed, 100000) | (flaw == FINE_PRICE), flaw == FINE_PRICE ? 3 : 2);
    add_number(line, below(seed, 100000), 3);
    if (flaw != FIELD_SHORT)
        buffer_add_text(line, states[below(seed, COUNT_OF(states))]);
    buffer_add_text(line, below(seed, 2) ? "true," : "false,");
    const bool quoted = below(seed, 10) == 0;
    buffer_add_text(line, quoted ? "\"" : "");
    buffer_add_text(line, places[below(seed, COUNT_OF(places))]);
    buffer_add_text(line, quoted ? ", \"\"" : " - ");
    buffer_add_text(line, wishes[below(seed, COUNT_OF(wishes))]);
    buffer_add_text(line, quoted ? "\"\"\"\n" : "\n");
}

bool orders_write(FILE *out, uint64_t count, unsigned bad_one_in)
{
    static const Flaw flaws[] = {NO_QUANTITY,     NO_QUANTITY, NO_QUANTITY,
                                 IMPOSSIBLE_DATE, FINE_PRICE,  FIELD_SHORT};
    unsigned short seed[3] = {1, 2, 3};
    Buffer line = {0};
    fputs("id,customer,ordered,shipped,quantity,price,weight,status,paid,note\n", out);
    for (uint64_t id = 1; id <= count && !ferror(out); id++) {
        const bool bad = bad_one_in && below(seed, bad_one_in) == 0;
        line.length = 0;
        add_order(&line, (int64_t)id, bad ? flaws[below(seed, COUNT_OF(flaws))] : SOUND, seed);
        fwrite(line.data, 1, line.length, out);
    }
    buffer_free(&line);
    return fflush(out) == 0 && !ferror(out);
}
