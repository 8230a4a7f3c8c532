/* gantry init: what a load would decide, as a control file. */
#include "cli/launch.h"

#include "cli/report.h"
#include "control/setting_list.h"
#include "plan/draft_text.h"

static bool print_draft(Settings *settings, Error *error)
{
    TaskSettings *task = settings->tasks[0];
    Draft draft;
    const bool ok = draft_open(&draft, task, 0, error) &&
                    draft_suggest_columns(&draft, settings, task, error) &&
                    draft_plan(&draft, task, error);
    Buffer text = {0};
    if (ok)
        draft_text_write(&draft, settings, task, &text);
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
    draft_free(&draft);
    return ok;
}

ExitCode cli_init(Call *call)
{
    Settings settings;
    Diagnostics diagnostics = {0};
    Error error = {.code = EXIT_REFUSED};
    launch_describe_load(&settings, call->words[0], call->words[1], &diagnostics);
    for (size_t i = call->command->operand_count; i < call->word_count; i++)
        setting_list_apply(&settings, call->words[i], &diagnostics);
    settings_finish(&settings, &diagnostics);
    report_diagnostics(&diagnostics, call->words[0]);
    const ExitCode code = diagnostics.count > 0            ? EXIT_REFUSED
                          : print_draft(&settings, &error) ? EXIT_DONE
                                                           : report_error(&error);
    diagnostics_free(&diagnostics);
    settings_free(&settings);
    return code;
}
