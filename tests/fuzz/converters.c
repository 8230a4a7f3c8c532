/* What a converter takes must be spelled so that it reads back the same. */
#include "fuzz.h"

#include "format/reject.h"
#include "format/spell.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {
        "text(5)", "integer", "decimal", "decimal(10,2)", "decimal(40,20)", "float", "boolean",
        "date",    "time",    "time(0)", "timestamp",     "timestamptz(3)", "blob"};
    static const char *const formats[] = {NULL, NULL, "%d/%m/%Y", "%b %d, %y %I:%M %p",
                                          "%Y%m%d%H%M%S.%f%z"};
    Span input = {(const char *)data, size};
    Arena arena = {0};
    Type type;
    type_parse(types[fuzz_choose(&input, COUNT_OF(types))], &type);
    const Converter plain = convert_plain(type);
    Converter converter = plain;
    converter.name = "c";
    converter.number_style =
        fuzz_choose(&input, 2) ? (NumberStyle){',', '.', false} : plain.number_style;
    converter.number_style.round = converter.date_style.round = fuzz_choose(&input, 2);
    const char *format = formats[fuzz_choose(&input, COUNT_OF(formats))];
    converter.date_style.format = type.kind == TYPE_TIME ? NULL : format;
    Value value, again;
    const Fault fault = convert_text(&converter, input, true, &arena, &value);
    if (fault) {
        fuzz_require(reject_reason(&converter, fault, &arena) != NULL);
    } else if (value.kind != VALUE_NULL) {
        const Span text = spell_in(&value, &arena);
        fuzz_require(convert_text(&plain, text, true, &arena, &again) == FAULT_NONE ||
                     text.length > TYPE_MOST_DIGITS);
        fuzz_require(text.length > TYPE_MOST_DIGITS || span_equal(text, spell_in(&again, &arena)));
    }
    arena_free(&arena);
    return 0;
}
