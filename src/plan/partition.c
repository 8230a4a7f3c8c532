#include "plan/partition.h"

#include "base/hash.h"

#include <endian.h>
#include <sys/param.h>

enum { SMALLEST_STRIPE_BITS = 6, LARGEST_STRIPE_BITS = 16, STRIPES_PER_PARTITION = 16 };

Partitioning partition_by_stripes(size_t count, uint64_t source_size)
{
    unsigned bits = LARGEST_STRIPE_BITS;
    while (bits > SMALLEST_STRIPE_BITS && (source_size >> bits) < count * STRIPES_PER_PARTITION)
        bits--;
    return (Partitioning){.count = count, .stripe_bits = bits};
}

void partition_keep_runs(Partitioning *partitioning)
{
    enum { RUN_BITS = 10, STRIPE_BITS_OF_A_MEGABYTE = 13 /* and of a pipe */ };
    if (partitioning->key_count == 1 && partitioning->stripe_bits >= STRIPE_BITS_OF_A_MEGABYTE)
        partitioning->run_bits = RUN_BITS;
}

Converter partition_key_part(const Converter *converter)
{
    Converter part = convert_plain(type_of(converter->type.kind));
    part.field = converter->field;
    part.type.scale = converter->type.scale;
    part.number_style = converter->number_style;
    part.date_style =
        (DateStyle){converter->date_style.format, .round = converter->date_style.round};
    return part;
}

bool partition_reads_text(const Partitioning *partitioning)
{
    for (size_t i = 0; i < partitioning->key_count; i++)
        if (partitioning->key[i].type.kind == TYPE_TEXT ||
            partitioning->key[i].type.kind == TYPE_BLOB)
            return true;
    return false;
}

/* Equal values must give equal hashes. That unequal ones sometimes do is harmless. */
static uint64_t hash_value(const Value *value, uint64_t seed)
{
    if (value->kind == VALUE_TEXT || value->kind == VALUE_BLOB)
        return hash_number(span_trim(value_bytes(value)), seed);
    union {
        double real;
        uint64_t bits;
    } number = {.bits = (uint64_t)value->integer};
    if (value->kind == VALUE_DECIMAL || value->kind == VALUE_LONG_DECIMAL)
        number.real = number_as_double(value); /* 1.0 equals 1.00 */
    number.bits = htole64(number.bits);
    return hash_number((Span){(const char *)&number.bits, sizeof number.bits}, seed);
}

/* False if the record has no key. */
static bool hash_key(const Partitioning *partitioning, const RowFormat *format, Block *block,
                     size_t record, uint64_t *hash)
{
    *hash = 0;
    if (block_field_count(block, record) != format->field_count + format->spare_fields)
        return false;
    for (const Converter *part = partitioning->key;
         part < partitioning->key + partitioning->key_count; part++) {
        Value value;
        const Span text =
            block_field(block, &format->dialect, record, part->field, &block->scratch);
        if (convert_text(part, text, true, &block->scratch, &value) != FAULT_NONE ||
            value.kind == VALUE_NULL)
            return false;
        if (value.kind == VALUE_INTEGER)
            value.integer >>= partitioning->run_bits;
        *hash = hash_value(&value, *hash);
    }
    return true;
}

void partition_block(const Partitioning *partitioning, const RowFormat *format, Block *block)
{
    uint64_t stripe = UINT64_MAX;
    uint8_t of_stripe = 0;
    for (size_t i = 0; i < block->record_count; i++) {
        Record *record = &block->records[i];
        uint64_t hash;
        if (partitioning->key_count > 0 && hash_key(partitioning, format, block, i, &hash)) {
            record->partition = (uint8_t)((hash >> 32) * partitioning->count >> 32);
            continue;
        }
        if (block_position(block, i).offset >> partitioning->stripe_bits != stripe) {
            stripe = block_position(block, i).offset >> partitioning->stripe_bits;
            of_stripe = (uint8_t)(stripe % partitioning->count);
        }
        record->partition = of_stripe;
    }
}

uint64_t partition_bytes(const Partitioning *partitioning, size_t partition, uint64_t offset)
{
    if (partitioning->key_count > 0)
        return offset / partitioning->count;
    const uint64_t stripe = UINT64_C(1) << partitioning->stripe_bits;
    const uint64_t round = stripe * partitioning->count;
    const uint64_t in_round = offset % round;
    const uint64_t start = stripe * partition;
    return offset / round * stripe + (in_round > start ? MIN(in_round - start, stripe) : 0);
}
