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

    block->is_transcoded = false;
    const Dialect *dialect = &scanner->dialect;
    const bool fast = scanner->path != SCAN_EXACT && dialect->delimiter_length == 1 &&
                      dialect->escape == DIALECT_NONE && !dialect->padded;
    *cut = false;
    if (dialect->record_length > 0)
        scan_by_length(scanner, input, block);
    else if (!(fast && scan_fast(scanner, input, block)) || block->record_count == 0)
        *cut = !scan_exact(scanner, input, block);
    block->has_starts = dialect->format == FORMAT_FIXED || dialect->padded;
    if (block->has_starts)
        (dialect->padded ? scan_trim_fields : scan_cut_fields)(dialect, input.bytes.data, block);
    scanner->position = block_position(block, block->record_count);
    return block->records[block->record_count].start;
}

void scan_record_in(const Dialect *dialect, Span text, Block *block)
{
    bool cut;
    block->bytes.length = 0;
    encoding_decode(dialect_is_transcoded(dialect) ? &dialect->encoding : &(Encoding){0}, text,
                    &block->bytes);
    const size_t length = block->bytes.length;
    Scanner scanner = {*dialect, SCAN_EXACT, length, 1, length + 1, .position = {0, 1}};
    memset(buffer_room(&block->bytes, SCAN_PADDING), 0, SCAN_PADDING);
    scan_block(&scanner, (ScanInput){buffer_span(&block->bytes), true}, block, &cut);
}
