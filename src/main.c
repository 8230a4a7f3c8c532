#include "cli/cli.h"
#include "ui/console.h"

int main(int argc, char **argv)
{
    return (int)cli_main((const char *const *)argv + 1, (size_t)argc - 1, console_run);
}
