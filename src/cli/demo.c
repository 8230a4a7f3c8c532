/* gantry demo: a sample job in a scratch folder, and the console on it. */
#include "cli/cli.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/orders.h"
#include "cli/report.h"

#include <stdlib.h>
#include <unistd.h>

enum { ORDER_COUNT = 1500000, BAD_ONE_IN = 2500 };

static const char control_file[] = "; Made by gantry demo. gantry.ini(5) describes the keys.\n"
                                   "[job]\n"
                                   "target     = shop.db\n"
                                   "create_mes = true\n"
                                   "\n"
                                   "[load orders]\n"
                                   "source = orders.csv\n"
                                   "rate   = 10,000/s\n"
                                   "\n"
                                   "[columns orders]\n"
                                   "id       = integer\n"
                                   "customer = integer\n"
                                   "ordered  = timestamp\n"
                                   "shipped  = date\n"
                                   "quantity = integer\n"
                                   "price    = decimal(10,2)\n"
                                   "weight   = float\n"
                                   "paid     = boolean\n";

static bool write_orders(const char *path)
{
    FILE *out = fopen(path, "we");
    const bool written = out && orders_write(out, ORDER_COUNT, BAD_ONE_IN);
    return out && fclose(out) == 0 && written;
}

ExitCode cli_demo(Call *call)
{
    if (!call->host.open_console || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        report_line("the demo opens the console, so it needs a terminal of its own");
        return EXIT_REFUSED;
    }
    const char *scratch = getenv("TMPDIR");
    char *folder = arena_printf(&call->arena, "%s/gantry-demo-XXXXXX",
                                scratch && scratch[0] ? scratch : "/tmp");
    if (!mkdtemp(folder) || chdir(folder) != 0 || !write_orders("orders.csv") ||
        !file_replace("demo.ini", span_of(control_file), false)) {
        report_line("cannot write the demo's files in %s: %m", folder);
        return EXIT_FAILED;
    }
    ExitCode code = cli_main((const char *const[]){"run", "demo.ini", "--detach"}, 3, call->host);
    if (code == EXIT_DONE)
        code = call->host.open_console(
            "This load is held to 10,000 rows a second. Press : and type rate=unlimited\n"
            "Or first try rate=50000/s, pause, resume, or create_suc=true.",
            NULL);
    report_line("the demo's files are in %s; remove that folder when you are done", folder);
    return code;
}
