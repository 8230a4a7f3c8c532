/* Allocation that cannot fail: out of memory ends the process, and the ledger makes that safe. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Makes room for `wanted` elements in `array`, whose present room is the lvalue `capacity`. */
#define RESERVE(array, capacity, wanted)                                                           \
    ((array) = memory_reserve((array), &(capacity), (wanted), sizeof(__typeof__(*(array)))))

/* Passes on what a library allocated, unless that is NULL. */
__attribute__((returns_nonnull)) void *memory_checked(void *allocated);
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_grow(void *array, size_t *capacity, size_t wanted,
                                                   size_t size);
__attribute__((returns_nonnull)) char *memory_strdup(const char *text);
PRINTF_LIKE(1, 2) char *memory_printf(const char *format, ...);
PRINTF_LIKE(1, 0) char *memory_vprintf(const char *format, va_list arguments);

static inline void *memory_reserve(void *array, size_t *capacity, size_t wanted, size_t size)
{
    return array && wanted <= *capacity ? array : memory_grow(array, capacity, wanted, size);
}
