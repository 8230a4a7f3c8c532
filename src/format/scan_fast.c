/*
 * The fast paths. Each 64 bytes become bit masks, and a running parity of the quotes tells which
 * bytes are inside a field. Parity is the truth only while every quote opens at the start of a
 * field or closes at its end, so that is checked as well.
 */
#include "format/scan.h"

#include <endian.h>
#include <sys/param.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { CHUNK = 64 };

/* Bit i is set if byte i of the chunk equals `wanted`. */
typedef uint64_t MatchBytes(const char *chunk, char wanted);
/* Bit i is the parity of bits 0 to i. */
typedef uint64_t RunningParity(uint64_t bits);

/* What the last byte of the previous chunk was, in bit 0. */
typedef struct {
    uint64_t quoted, may_open, closed, cr, backslash;
} Carry;

typedef struct {
    uint64_t field_ends, record_ends, line_ends, irregular;
} Marks;

ALWAYS_INLINE Marks mark_chunk(const char *chunk, uint64_t valid, const Dialect *dialect,
                               Carry *carry, MatchBytes *match, RunningParity *parity)
{
    const uint64_t quotes =
        dialect->quote == DIALECT_NONE ? 0 : match(chunk, (char)dialect->quote) & valid;
    const uint64_t cr = match(chunk, '\r') & valid;
    const uint64_t lf = match(chunk, '\n') & valid;
    const uint64_t delimiters = match(chunk, dialect->delimiter[0]) & valid;

    const uint64_t quoted = parity(quotes) ^ -carry->quoted;
    const uint64_t opens = quotes & quoted;
    const uint64_t closes = quotes & ~quoted;
    const uint64_t separators = (delimiters | cr | lf) & ~quoted;
    const uint64_t may_open = separators | closes; /* a doubled quote closes and opens again */
    const uint64_t line_ends = cr | (lf & ~(cr << 1 | carry->cr));

    /* In COPY text, one of these may escape the separator after it. */
    const uint64_t backslashes = dialect->format == FORMAT_COPY ? match(chunk, '\\') & valid : 0;
    const Marks marks = {
        .field_ends = (delimiters | line_ends) & ~quoted,
        .record_ends = line_ends & ~quoted,
        .line_ends = line_ends,
        .irregular = (opens & ~(may_open << 1 | carry->may_open)) |
                     ((closes << 1 | carry->closed) & ~(separators | opens) & valid) |
                     ((backslashes << 1 | carry->backslash) & separators),
    };
    *carry = (Carry){quoted >> 63, may_open >> 63, closes >> 63, cr >> 63, backslashes >> 63};
    return marks;
}

/* Writes eight at a time, past the true count, since a loop of unknown length mispredicts. */
ALWAYS_INLINE void store_positions(uint32_t *out, uint32_t base, uint64_t bits)
{
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            *out++ = base + (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
            bits &= bits - 1;
        }
    } while (bits);
}

ALWAYS_INLINE bool scan_chunks(const Scanner *scanner, ScanInput input, Block *block,
                               MatchBytes *match, RunningParity *parity)
{
    const Dialect dialect = scanner->dialect;
    const char *bytes = input.bytes.data;
    const size_t size = MIN(input.bytes.length, scanner->block_bytes);
    RESERVE(block->field_ends, block->field_capacity, size + CHUNK);
    Carry carry = {.may_open = 1};
    uint32_t fields = 0;
    uint32_t lines = 0;

    for (uint32_t base = 0; base < size; base += CHUNK) {
        const uint64_t valid = size - base >= CHUNK ? ~0ULL : (1ULL << (size - base)) - 1;
        const Marks marks = mark_chunk(bytes + base, valid, &dialect, &carry, match, parity);
        if (marks.irregular)
            return false;
        store_positions(block->field_ends + fields, base, marks.field_ends);
        for (uint64_t ends = marks.record_ends; ends; ends &= ends - 1) {
            const uint64_t so_far = ends ^ (ends - 1);
            uint32_t next = base + (uint32_t)__builtin_ctzll(ends) + 1;
            if (bytes[next - 1] == '\r') {
                if (next == input.bytes.length)
                    return true; /* an LF may follow */
                next += bytes[next] == '\n';
            }
            block->records[++block->record_count] = (Record){
                .start = next,
                .first_field = fields + (uint32_t)__builtin_popcountll(marks.field_ends & so_far),
                .line = lines + (uint32_t)__builtin_popcountll(marks.line_ends & so_far),
            };
            if (block->record_count == scanner->block_records)
                return true;
        }
        fields += (uint32_t)__builtin_popcountll(marks.field_ends);
        lines += (uint32_t)__builtin_popcountll(marks.line_ends);
    }
    return true;
}

ALWAYS_INLINE uint64_t match_portable(const char *chunk, char wanted)
{
    const uint64_t ones = 0x0101010101010101;
    const uint64_t low_bits = 0x7f * ones;
    uint64_t mask = 0;
    for (size_t i = 0; i < CHUNK; i += 8) {
        uint64_t word;
        memcpy(&word, chunk + i, sizeof word);
        word = le64toh(word) ^ (ones * (unsigned char)wanted);
        const uint64_t zero_bytes = ~(((word & low_bits) + low_bits) | word | low_bits);
        mask |= ((zero_bytes >> 7) * 0x0102040810204080 >> 56) << i;
    }
    return mask;
}

ALWAYS_INLINE uint64_t parity_portable(uint64_t bits)
{
    for (int shift = 1; shift < CHUNK; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,pclmul,bmi,popcnt")))

AVX2 ALWAYS_INLINE uint64_t match_avx2(const char *chunk, char wanted)
{
    const __m256i copies = _mm256_set1_epi8(wanted);
    const __m256i low = _mm256_loadu_si256((const void *)chunk);
    const __m256i high = _mm256_loadu_si256((const void *)(chunk + CHUNK / 2));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, copies)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, copies)) << 32;
}

AVX2 ALWAYS_INLINE uint64_t parity_avx2(uint64_t bits)
{
    const __m128i product =
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

AVX2 static bool scan_avx2(const Scanner *scanner, ScanInput input, Block *block)
{
    return scan_chunks(scanner, input, block, match_avx2, parity_avx2);
}
#endif

/* False if it stopped at irregular quoting. */
bool scan_fast(const Scanner *scanner, ScanInput input, Block *block)
{
#ifdef __x86_64__
    if (scanner->path == SCAN_AVX2)
        return scan_avx2(scanner, input, block);
#endif
    return scan_chunks(scanner, input, block, match_portable, parity_portable);
}
