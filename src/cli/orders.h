/* Made-up orders, for the demo and the benchmark. The same arguments give the same bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* About one record in `bad_one_in` cannot be loaded; 0 for none. False if writing fails. */
bool orders_write(FILE *out, uint64_t count, unsigned bad_one_in);
