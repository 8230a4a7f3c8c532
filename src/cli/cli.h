/* The subcommands, in one table that serves the shell, the console's pane and the help. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum {
    FLAG_DETACH = 1,
    FLAG_RESUME = 2,
    FLAG_AGAIN = 4,
    FLAG_DRY_RUN = 8,
    FLAG_JSON = 16,
} Flag;

/* What a command can ask of the shell or the console that it was typed in. Any may be NULL. */
typedef struct {
    /* With `hint` in its pane and `file` in its editor; either may be NULL. */
    ExitCode (*open_console)(const char *hint, const char *file);
    /* Whether the operator typed `answer` to the question. */
    bool (*challenge)(const char *question, const char *answer);
    ExitCode (*complete)(const char *line);
} Host;

typedef struct Command Command;

typedef struct {
    const Command *command;
    const char **words; /* after the command's name, without the flags */
    size_t word_count;
    unsigned flags;
    Host host;
    Arena arena;
} Call;

struct Command {
    const char *name;
    const char *usage;
    const char *help;
    size_t operand_count; /* words that must be there */
    bool takes_more;
    unsigned flags;
    ExitCode (*run)(Call *call);
};

/* `words` follow the program's name. */
ExitCode cli_main(const char *const *words, size_t count, Host host);
/* The name of a flag; NULL past the last. */
const char *cli_flag_name(size_t index, Flag *flag);
/* Ends with one whose name is NULL. */
const Command *cli_commands(void);
const Command *cli_find(const char *name);

typedef struct {
    const char *job, *id, *command;
} Order;

/* The words after "cmd": JOB [ID] COMMAND..., or as z/OS has it, JOB,APPL=ID[,COMMAND]
 * [COMMAND...]. */
Order cli_read_order(const char *const *words, size_t count, Arena *arena);

ExitCode cli_load(Call *call);
ExitCode cli_extract(Call *call);
ExitCode cli_run(Call *call);
ExitCode cli_resume(Call *call);
ExitCode cli_reload(Call *call);
ExitCode cli_clear(Call *call);
ExitCode cli_init(Call *call);
ExitCode cli_check(Call *call);
ExitCode cli_jobs(Call *call);
ExitCode cli_status(Call *call);
ExitCode cli_wait(Call *call);
ExitCode cli_log(Call *call);
ExitCode cli_cmd(Call *call);
ExitCode cli_demo(Call *call);
ExitCode cli_complete(Call *call);
