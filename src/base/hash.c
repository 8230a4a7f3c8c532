#include "base/hash.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#ifdef HAVE_XXH3_128BITS_UPDATE_DISPATCH
#include <xxh_x86dispatch.h> /* redirects the calls below to the widest vectors of this CPU */
#endif

static Hash spelled(XXH128_hash_t value)
{
    Hash hash;
    snprintf(hash.hex, sizeof hash.hex, "%016" PRIx64 "%016" PRIx64, value.high64, value.low64);
    return hash;
}

Hash hash_of(Span bytes)
{
    return spelled(XXH3_128bits(bytes.data, bytes.length));
}

uint64_t hash_number(Span bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.length, seed);
}

Hasher *hash_begin(void)
{
    Hasher *hasher = memory_checked(XXH3_createState());
    XXH3_128bits_reset(hasher);
    return hasher;
}

void hash_add(Hasher *hasher, Span bytes)
{
    XXH3_128bits_update(hasher, bytes.data, bytes.length);
}

Hash hash_end(Hasher *hasher)
{
    const Hash hash = spelled(XXH3_128bits_digest(hasher));
    XXH3_freeState(hasher);
    return hash;
}
