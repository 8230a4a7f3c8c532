/* libFuzzer's entry, which each target defines. */
#pragma once

#include "base/span.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Uses up a byte of the input to choose among `count` things. */
static inline size_t fuzz_choose(Span *input, size_t count)
{
    const size_t choice = input->length ? (unsigned char)input->data[0] % count : 0;
    *input = span_from(*input, input->length > 0);
    return choice;
}

static inline void fuzz_require(bool condition)
{
    if (!condition)
        abort();
}
