#include "format/scan.h"

ScanPath scan_best_path(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("pclmul") &&
        __builtin_cpu_supports("bmi"))
        return SCAN_AVX2;
#endif
    return SCAN_PORTABLE;
}

size_t scan_block(Scanner *scanner, ScanInput input, Block *block, bool *cut)
{
    RESERVE(block->records, block->record_capacity, scanner->block_records + 1);
    block->records[0] = (Record){0};
    block->record_count = 0;
    block->dropped = 0;
    block->start = scanner->position;

    const bool fast = scanner->path != SCAN_EXACT && scanner->dialect.delimiter_length == 1 &&
                      scanner->dialect.escape == DIALECT_NONE;
    const bool regular = fast && scan_fast(scanner, input, block);
    *cut = (!regular || block->record_count == 0) && !scan_exact(scanner, input, block);

    scanner->position = block_position(block, block->record_count);
    return block->records[block->record_count].start;
}

void scan_record_in(const Dialect *dialect, Span text, Block *block)
{
    Scanner scanner = {*dialect, SCAN_EXACT, text.length, 1, text.length + 1, .position = {0, 1}};
    bool cut;
    block->bytes.length = 0;
    buffer_add(&block->bytes, text);
    memset(buffer_room(&block->bytes, SCAN_PADDING), 0, SCAN_PADDING);
    scan_block(&scanner, (ScanInput){buffer_span(&block->bytes), true}, block, &cut);
}
