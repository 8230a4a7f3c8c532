/* Any file must be planned or refused, and the control file that is written for it must parse. */
#include "fuzz.h"

#include "base/file.h"
#include "cli/launch.h"
#include "control/control_file.h"
#include "control/setting_list.h"
#include "plan/draft_text.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const extras[] = {"table=t", "table=t", "table=t,format=fixed",
                                         "table=t,encoding=latin1", "table=t,format=copy"};
    Span input = {(const char *)data, size};
    const char *extra = extras[fuzz_choose(&input, COUNT_OF(extras))];
    const int fd = memfd_create("source", 0);
    char *path = memory_printf("/proc/self/fd/%d", fd);
    fuzz_require(file_write_fd(fd, input));
    Settings settings, again;
    Diagnostics diagnostics = {0};
    launch_describe_load(&settings, path, "never-made.db", &diagnostics);
    setting_list_apply(&settings, extra, &diagnostics);
    settings_finish(&settings, &diagnostics);
    TaskSettings *task = settings.tasks[0];
    Draft draft;
    Error error;
    if (draft_open(&draft, task, 0, &error) &&
        draft_suggest_columns(&draft, &settings, task, &error) &&
        draft_plan(&draft, task, &error)) {
        Buffer text = {0};
        draft_text_write(&draft, &settings, task, &text);
        control_file_parse(buffer_span(&text), "job.ini", &again, &diagnostics);
        fuzz_require(diagnostics.count == 0);
        settings_free(&again);
        buffer_free(&text);
    }
    draft_free(&draft);
    diagnostics_free(&diagnostics);
    settings_free(&settings);
    free(path);
    close(fd);
    return 0;
}
