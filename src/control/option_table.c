#include "control/option.h"

#include "base/text.h"

#include <ctype.h>

enum { EITHER = SCOPE_TASK | SCOPE_COLUMN };

static const Option options[OPTION_COUNT] = {
    [OPTION_NAME] = {"name", SYNTAX_NAME, SCOPE_JOB, NULL, .help = "the job's name"},
    [OPTION_PARALLEL] = {"parallel", SYNTAX_BOOLEAN, SCOPE_JOB, "false",
                         .help = "run the tasks together"},
    [OPTION_ON_FAILURE] = {"on_failure", SYNTAX_CHOICE, SCOPE_JOB, "stop",
                           "whether later tasks run after one fails", .choices = "stop|continue"},
    [OPTION_ARRAY] = {"array", SYNTAX_NAME, SCOPE_JOB, NULL,
                      .help = "given by --slurm to its instances"},
    [OPTION_TARGET] = {"target", SYNTAX_TARGET, SCOPE_TASK, NULL, .help = "the database",
                       .examples = "postgresql://|mysql://"},
    [OPTION_TABLE] = {"table", SYNTAX_NAME, SCOPE_TASK, NULL,
                      .help = "the table to fill or to extract"},
    [OPTION_SOURCE] = {"source", SYNTAX_PATH, SCOPE_TASK, NULL,
                       .help = "the file, glob or pipe to load", .only = TASK_LOAD},
    [OPTION_QUERY] = {"query", SYNTAX_SQL, SCOPE_TASK, NULL,
                      .help = "what to extract, instead of a table", .only = TASK_EXTRACT},
    [OPTION_DESTINATION] = {"destination", SYNTAX_PATH, SCOPE_TASK, NULL,
                            .help = "the file or pipe to write", .only = TASK_EXTRACT},
    [OPTION_LINE_END] = {"line_end", SYNTAX_CHOICE, SCOPE_TASK, "lf",
                         "what ends an extract's records", .choices = "lf|crlf",
                         .only = TASK_EXTRACT},
    [OPTION_FORMAT] = {"format", SYNTAX_CHOICE, SCOPE_TASK, "delimited", "the kind of file",
                       .choices = "delimited|fixed|copy|spreadsheet"},
    [OPTION_ENCODING] = {"encoding", SYNTAX_ENCODING, SCOPE_TASK, "utf-8",
                         "the file's encoding, by any name that iconv knows",
                         .examples = "utf-8|windows-1252|latin1|utf-16le|shift_jis|gbk|ibm037"},
    [OPTION_PASS_THROUGH_MODE] = {"pass_through_mode", SYNTAX_BOOLEAN, SCOPE_TASK, "false",
                                  .help = "leave text unconverted, and count in bytes"},
    [OPTION_RECORD_LENGTH] = {"record_length", SYNTAX_COUNT, SCOPE_TASK, NULL,
                              "the length of fixed records that have no line ends", .min = 1,
                              .max = 4 << 20},
    [OPTION_DELIMITER] = {"delimiter", SYNTAX_DELIMITER, SCOPE_TASK, NULL,
                          .help = "what separates fields",
                          .examples = "comma|semicolon|tab|pipe|space"},
    [OPTION_QUOTE] = {"quote", SYNTAX_CHARACTER, SCOPE_TASK, "\"", .help = "what encloses a field",
                      .examples = "none"},
    [OPTION_ESCAPE] = {"escape", SYNTAX_CHARACTER, SCOPE_TASK, "none",
                       .help = "what makes a quote literal inside quotes",
                       .examples = "none|backslash"},
    [OPTION_HEADER] = {"header", SYNTAX_BOOLEAN, SCOPE_TASK, NULL,
                       .help = "whether the first record names the fields"},
    [OPTION_SKIP] = {"skip", SYNTAX_COUNT, SCOPE_TASK, NULL, "lines to pass over first",
                     .max = INT64_MAX, .only = TASK_LOAD},
    [OPTION_MAX_RECORD] = {"max_record", SYNTAX_SIZE, SCOPE_TASK, "16MB",
                           "longer records are rejected", .min = 1, .max = 512 << 20,
                           .only = TASK_LOAD},
    [OPTION_EMPTY_ROWS] = {"empty_rows", SYNTAX_CHOICE, SCOPE_TASK, "skip",
                           "what becomes of a record with nothing in it", .choices = "skip|load",
                           .only = TASK_LOAD},
    [OPTION_STRAY_ROWS] = {"stray_rows", SYNTAX_CHOICE, SCOPE_TASK, "reject",
                           "what becomes of a total, a note, or more of the header",
                           .choices = "reject|skip|load", .only = TASK_LOAD},
    [OPTION_EXTRA_FIELDS] = {"extra_fields", SYNTAX_CHOICE, SCOPE_TASK, "refuse",
                             "what becomes of a field with no column", .choices = "refuse|ignore",
                             .only = TASK_LOAD},
    [OPTION_NULL] = {"null", SYNTAX_TEXT, EITHER, "", .help = "words that mean NULL, with commas"},
    [OPTION_TRIM] = {"trim", SYNTAX_BOOLEAN, EITHER, "false", .help = "remove blanks around text"},
    [OPTION_ROUND] = {"round", SYNTAX_BOOLEAN, EITHER, "false",
                      .help = "round what has more digits than its column"},
    [OPTION_DATE_FORMAT] = {"date_format", SYNTAX_DATE_FORMAT, EITHER, NULL,
                            .help = "how dates are written, as in %d/%m/%Y",
                            .examples = "%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%Y%m%d|%d-%b-%Y"},
    [OPTION_DECIMAL_MARK] = {"decimal_mark", SYNTAX_CHARACTER, EITHER, ".",
                             "the mark before decimals", .choices = ".|,",
                             .examples = "point|comma"},
    [OPTION_THOUSANDS_MARK] = {"thousands_mark", SYNTAX_CHARACTER, EITHER, "none",
                               "the mark between thousands", .choices = "none|,|.|'|_| ",
                               .examples = "none|comma|point|space", .only = TASK_LOAD},
    [OPTION_TIME_ZONE] = {"time_zone", SYNTAX_ZONE, EITHER, NULL,
                          .help = "the zone of times without an offset",
                          .examples = "UTC|Europe/Berlin|America/New_York|+01:00",
                          .only = TASK_LOAD},
    [OPTION_SAMPLE] = {"sample", SYNTAX_COUNT, SCOPE_TASK, "all",
                       "records to infer types and formats from", .choices = "all", .min = 1,
                       .max = INT64_MAX, .only = TASK_LOAD},
    [OPTION_OPERATION] = {"operation", SYNTAX_CHOICE, SCOPE_TASK, "insert",
                          "insert, upsert, update or delete",
                          .choices = "insert|upsert|update|delete", .only = TASK_LOAD},
    [OPTION_KEY] = {"key", SYNTAX_TEXT, SCOPE_TASK, NULL,
                    .help = "the columns that identify a row, with commas", .only = TASK_LOAD},
    [OPTION_ON_DUPLICATE] = {"on_duplicate", SYNTAX_CHOICE, SCOPE_TASK, "reject",
                             "reject or skip an insert whose key is taken",
                             .choices = "reject|skip", .only = TASK_LOAD},
    [OPTION_BEFORE_SQL] = {"before_sql", SYNTAX_SQL, SCOPE_TASK, NULL,
                           .help = "SQL to run once, before the first row", .only = TASK_LOAD},
    [OPTION_AFTER_SQL] = {"after_sql", SYNTAX_SQL, SCOPE_TASK, NULL,
                          .help = "SQL to run once, after the last row", .only = TASK_LOAD},
    [OPTION_TRUNCATE] = {"truncate", SYNTAX_BOOLEAN, SCOPE_TASK, "false",
                         .help = "replace the table's rows", .only = TASK_LOAD},
    [OPTION_COMMIT] = {"commit", SYNTAX_CHOICE, SCOPE_TASK, "batch",
                       "commit as it goes, or all or nothing", .choices = "batch|task",
                       .only = TASK_LOAD},
    [OPTION_COMMIT_ROWS] = {"commit_rows", SYNTAX_COUNT, SCOPE_TASK, "auto", "records in a batch",
                            .live = true, .choices = "auto", .min = 1, .max = INT64_MAX,
                            .only = TASK_LOAD},
    [OPTION_MAX_REJECTS] = {"max_rejects", SYNTAX_LIMIT, SCOPE_TASK, "1000",
                            "rejects allowed: 1000, 2% or unlimited", .live = true,
                            .examples = "unlimited|0|1000|1%"},
    [OPTION_CREATE_ERR] = {"create_err", SYNTAX_BOOLEAN, SCOPE_TASK, "true",
                           "write rejected records to TASK.ERR", .live = true},
    [OPTION_CREATE_SUC] = {"create_suc", SYNTAX_BOOLEAN, SCOPE_TASK, "false",
                           "write loaded records to TASK.SUC", .live = true},
    [OPTION_CREATE_MES] = {"create_mes", SYNTAX_BOOLEAN, SCOPE_TASK, "false",
                           "write the reasons for rejects to TASK.MES", .live = true},
    [OPTION_STATUS_DIR] = {"status_dir", SYNTAX_PATH, SCOPE_TASK, NULL,
                           .help = "where the status files go"},
    [OPTION_PARTITIONS] = {"partitions", SYNTAX_COUNT, SCOPE_TASK, "8", "virtual partitions",
                           .min = 1, .max = OPTION_MOST_PARTITIONS},
    [OPTION_STARTPART] = {"startpart", SYNTAX_COUNT, SCOPE_TASK, NULL,
                          "the first partition to load", .min = 1, .max = OPTION_MOST_PARTITIONS},
    [OPTION_ENDPART] = {"endpart", SYNTAX_COUNT, SCOPE_TASK, NULL, "the last partition to load",
                        .min = 1, .max = OPTION_MOST_PARTITIONS},
    [OPTION_PART] = {"part", SYNTAX_COUNT, SCOPE_TASK, NULL, "the one partition to load", .min = 1,
                     .max = OPTION_MOST_PARTITIONS},
    [OPTION_INSTANCE] = {"instance", SYNTAX_INSTANCE, SCOPE_TASK, NULL,
                         .help = "which of how many ranges to take, as in 2/4"},
    [OPTION_SLURM] = {"slurm", SYNTAX_COUNT, SCOPE_TASK, NULL, "instances to submit to Slurm",
                      .min = 1, .max = OPTION_MOST_PARTITIONS, .only = TASK_LOAD},
    [OPTION_SLURM_ARGS] = {"slurm_args", SYNTAX_LINE, SCOPE_TASK, NULL,
                           .help = "options for sbatch", .only = TASK_LOAD},
    [OPTION_STREAMS] = {"streams", SYNTAX_COUNT, SCOPE_TASK, "auto", "connections that write",
                        .choices = "auto", .min = 1, .max = OPTION_MOST_STREAMS, .only = TASK_LOAD},
    [OPTION_RETRIES] = {"retries", SYNTAX_COUNT, SCOPE_TASK, "5",
                        "tries after a lost connection or a deadlock", .max = 1000000},
    [OPTION_LEDGER] = {"ledger", SYNTAX_NAME, SCOPE_TASK, "gantry_ledger",
                       .help = "the table that records progress", .only = TASK_LOAD},
    [OPTION_RATE] = {"rate", SYNTAX_RATE, SCOPE_TASK, "unlimited",
                     "5000/s, 300/min, 20MB/s or unlimited", .live = true,
                     .examples = "unlimited|300/min|5000/s|20MB/s"},
    [OPTION_COMMAND_ID] = {"command_id", SYNTAX_NAME, SCOPE_TASK, NULL,
                           .help = "another name to steer the task by"},
    [OPTION_STARTSEQ] = {"startseq", SYNTAX_LINE, SCOPE_TASK, NULL,
                         .help = "the record before a pipe's data"},
    [OPTION_ENDSEQ] = {"endseq", SYNTAX_LINE, SCOPE_TASK, NULL,
                       .help = "the record after a pipe's data"},
    [OPTION_TIMEOUT] = {"timeout", SYNTAX_DURATION, SCOPE_TASK, "unlimited",
                        .help = "how long a pipe may be silent",
                        .examples = "unlimited|30s|10min|2h"},
    [OPTION_TRANSFORM] = {"transform", SYNTAX_PATH, SCOPE_TASK, NULL,
                          .help = "a plug-in to pass the rows through", .only = TASK_LOAD},
    [OPTION_TRANSFORM_ARGS] = {"transform_args", SYNTAX_TEXT, SCOPE_TASK, "",
                               .help = "text for the plug-in", .only = TASK_LOAD},
    [OPTION_TYPE] =
        {"type", SYNTAX_TYPE, SCOPE_COLUMN, "auto", .help = "the column's type",
         .examples =
             "text|integer|decimal|float|boolean|date|time|timestamp|timestamptz|blob|auto|ignore"},
    [OPTION_FROM] = {"from", SYNTAX_NAME, SCOPE_COLUMN, NULL,
                     .help = "the name or number of the column's field"},
    [OPTION_AT] = {"at", SYNTAX_PLACE, SCOPE_COLUMN, NULL,
                   .help = "its first and last position, as in 1-20"},
    [OPTION_VALUE] = {"value", SYNTAX_TEXT, SCOPE_COLUMN, NULL,
                      .help = "a constant, $file or $line", .examples = "$file|$line",
                      .only = TASK_LOAD},
};

const Option *option_get(OptionId id)
{
    return &options[id];
}

const char *option_suggestions(OptionId id)
{
    const Option *option = &options[id];
    return option->examples                   ? option->examples
           : option->syntax == SYNTAX_BOOLEAN ? "true|false"
           : option->choices                  ? option->choices
                                              : "";
}

static bool key_is(Span key, const char *name)
{
    if (key.length != strlen(name))
        return false;
    for (size_t i = 0; i < key.length; i++)
        if ((key.data[i] == '-' ? '_' : tolower((unsigned char)key.data[i])) != name[i])
            return false;
    return true;
}

static OptionId named(Span key)
{
    OptionId id = 0;
    while (id < OPTION_COUNT && !key_is(key, options[id].name))
        id++;
    return id;
}

bool option_exists(Span key)
{
    return named(key) < OPTION_COUNT;
}

static bool refuse_unknown(Span key, unsigned scopes, Error *error)
{
    Arena arena = {0};
    Spelling spelling = {.typed = arena_copy(&arena, key.data, key.length)};
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (options[id].scopes & scopes)
            text_offer_spelling(&spelling, options[id].name);
    if (spelling.nearest)
        error_refuse(error, "unknown key \"%s\"; did you mean %s?", spelling.typed,
                     spelling.nearest);
    else
        error_refuse(error, "unknown key \"%s\"; gantry help settings lists them", spelling.typed);
    arena_free(&arena);
    return false;
}

bool option_find(Span key, OptionScope scope, OptionId *id, Error *error)
{
    /* A task's key in the job's scope is the default for all tasks. */
    const unsigned scopes = scope == SCOPE_JOB ? SCOPE_JOB | SCOPE_TASK : scope;
    *id = scope == SCOPE_COLUMN && key_is(key, "format") ? OPTION_DATE_FORMAT : named(key);

    if (*id == OPTION_COUNT)
        return refuse_unknown(key, scopes, error);
    const Option *option = &options[*id];
    if (option->scopes & scopes)
        return true;
    if (option->scopes == SCOPE_COLUMN)
        return error_refuse(error, "%s belongs to a column, as in price.%s=...", option->name,
                            option->name);
    return error_refuse(error, "%s belongs to %s, not to one %s", option->name,
                        option->scopes == SCOPE_JOB ? "the job" : "a task",
                        scope == SCOPE_COLUMN ? "column" : "task");
}

bool option_is(const OptionValue *value, const char *choice)
{
    return value->text && strcasecmp(value->text, choice) == 0;
}
