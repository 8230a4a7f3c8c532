/* Every path of the scanner must find the same records, wherever the blocks end. */
#include "fuzz.h"

#include "format/scan.h"

static void scan(Scanner scanner, Span text, Buffer *found)
{
    Block block = {0};
    char *padded =
        memset(memory_zeroed(text.length + SCAN_PADDING, 1), '"', text.length + SCAN_PADDING);
    memcpy(padded, text.data, text.length);
    for (bool cut; scanner.position.offset < text.length;) {
        const Span rest = span_from((Span){padded, text.length}, (size_t)scanner.position.offset);
        fuzz_require(scan_block(&scanner, (ScanInput){rest, true}, &block, &cut) > 0);
        for (size_t i = 0; i < block.record_count; i++) {
            const Position at = block_position(&block, i);
            buffer_add(found, (Span){(const char *)&at, sizeof at});
            buffer_add_char(found, (char)block.records[i].fault);
            for (size_t j = 0; !block.records[i].fault && j < block_field_count(&block, i); j++)
                buffer_add_char(found, (char)(block.field_ends[block.records[i].first_field + j] -
                                              block.records[i].start));
        }
    }
    block_free(&block);
    free(padded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Dialect dialects[] = {{",", 1, '"', DIALECT_NONE, .padded = false},
                                       {"\t", 1, DIALECT_NONE, DIALECT_NONE, .padded = false},
                                       {"||", 2, '"', '\\', .padded = false},
                                       {";", 1, '\'', DIALECT_NONE, .padded = false}};
    Span input = {(const char *)data, size};
    Scanner scanner = {dialects[fuzz_choose(&input, COUNT_OF(dialects))],
                       SCAN_EXACT,
                       1 << 20,
                       1 << 16,
                       1 << 20,
                       .position = {0, 1}};
    const size_t block_bytes = 1 + fuzz_choose(&input, 256);
    Buffer exact = {0};
    Buffer other = {0};
    scan(scanner, input, &exact);
    scanner.block_bytes = block_bytes;
    for (; scanner.path <= scan_best_path(); scanner.path++, other.length = 0) {
        scan(scanner, input, &other);
        fuzz_require(span_equal(buffer_span(&exact), buffer_span(&other)));
    }
    buffer_free(&exact);
    buffer_free(&other);
    return 0;
}
