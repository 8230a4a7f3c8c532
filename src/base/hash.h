/* Content hashes. Ledgers store them, so the algorithm (XXH3, 128 bits) is part of their format. */
#pragma once

#include "base/span.h"

#include <stdint.h>

typedef struct {
    char hex[33];
} Hash;

typedef struct XXH3_state_s Hasher;

Hash hash_of(Span bytes);
/* XXH3 of 64 bits, which folds `bytes` into `seed`. */
uint64_t hash_number(Span bytes, uint64_t seed);
Hasher *hash_begin(void);
void hash_add(Hasher *hasher, Span bytes);
/* Frees the hasher. */
Hash hash_end(Hasher *hasher);
