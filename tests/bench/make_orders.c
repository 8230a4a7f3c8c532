/* make_orders COUNT [BAD_ONE_IN]: the benchmark's input, on standard output. */
#include "cli/orders.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: make_orders COUNT [BAD_ONE_IN]\n", stderr);
        return EXIT_FAILURE;
    }
    const unsigned bad_one_in = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
    return orders_write(stdout, strtoull(argv[1], NULL, 10), bad_one_in) ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}
