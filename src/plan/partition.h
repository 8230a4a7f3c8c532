/*
 * Which partition a record belongs to: by a hash of its key, so that one key stays in order, or
 * else by stripes of the source. Ledgers depend on this function, so it must never change.
 */
#pragma once

#include "format/convert.h"

/*
 * The key has converters of its own, which a load keeps for life. So neither a fault elsewhere in a
 * record, nor a setting that changes at a resume, can move it to another partition.
 */
typedef struct {
    size_t count;
    unsigned stripe_bits; /* partitions take turns at stripes of 2^this bytes */
    const Converter *key;
    size_t key_count;
    unsigned run_bits; /* an integer key's lowest bits, which the hash leaves out */
} Partitioning;

Partitioning partition_by_stripes(size_t count, uint64_t source_size);
/* Keeps neighbouring ids together if the source is large, or streams would contend for each page.
 */
void partition_keep_runs(Partitioning *partitioning);
/* As much of a column's converter as decides which values are equal. */
Converter partition_key_part(const Converter *converter);
bool partition_reads_text(const Partitioning *partitioning);
void partition_block(const Partitioning *partitioning, const RowFormat *format, Block *block);
/* About how many of the bytes before `offset` belong to `partition`. */
uint64_t partition_bytes(const Partitioning *partitioning, size_t partition, uint64_t offset);
