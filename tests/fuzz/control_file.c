/* Any text must give settings or diagnostics. */
#include "fuzz.h"

#include "control/control_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (memchr(data, '@', size)) /* it would read whatever file that names */
        return 0;
    Settings settings;
    Diagnostics diagnostics = {0};
    control_file_parse((Span){(const char *)data, size}, "job.ini", &settings, &diagnostics);
    settings_finish(&settings, &diagnostics);
    diagnostics_free(&diagnostics);
    settings_free(&settings);
    return 0;
}
