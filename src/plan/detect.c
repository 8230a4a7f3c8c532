/* What the settings and the first bytes say, and what the sample rules out. */
#include "plan/detect.h"

#include <inttypes.h>

enum { SAMPLE_BYTES = 48 * 1024, MOST_FIELDS = 4000, LINES_CHECKED = 200 };

static bool has_blobs(const DbTable *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type.kind == TYPE_BLOB)
            return true;
    return false;
}

static bool check_encoding(const Sample *sample, const Dialect *dialect, Error *error)
{
    enum { TAR_MAGIC_AT = 257 };
    const Span text = buffer_span(&sample->text);
    if (text.length > TAR_MAGIC_AT && span_starts_with(span_from(text, TAR_MAGIC_AT), "ustar"))
        return error_refuse(error, "%s is a tar archive; unpack it", sample->path);
    size_t zeros = 0;
    for (size_t i = 0; i < text.length && i < 200; i++)
        zeros += text.data[i] == '\0';
    if (zeros > 4 && zeros * 4 > span_head(text, 200).length && !has_blobs(sample->table))
        return error_refuse(error,
                            "%s:%" PRIu64 ": this is not text in the encoding %s; if it is UTF-16 "
                            "without a byte-order mark, set encoding=%s",
                            sample->path, sample->line, encoding_name(&dialect->encoding),
                            text.data[0] ? "utf-16le" : "utf-16be");
    Span rest = text;
    for (uint64_t i = 0; i < LINES_CHECKED && rest.length > 0 && !has_blobs(sample->table); i++) {
        const Span line = span_take_line(&rest);
        if (!utf8_is_ascii(line) && !utf8_is_valid(line))
            return error_refuse(
                error,
                "%s:%" PRIu64 ": bytes that are not valid in the encoding %s; set "
                "encoding to the one that the file was saved in%s",
                sample->path, sample->line + i, encoding_name(&dialect->encoding),
                dialect->encoding.kind == ENCODING_UTF8 ? ", such as encoding=windows-1252" : "");
    }
    return true;
}

/* Spreadsheets obey a first line like sep=; and may quote it. So does an extract, if it is a row.
 */
static bool take_sep_line(Sample *sample, Dialect *dialect)
{
    Span rest = buffer_span(&sample->text);
    const bool quoted = span_starts_with(rest, "\"") && sample_may_have_header(sample);
    const Span line = span_from(span_take_line(&rest), quoted);
    if (line.length < strlen("sep=x") || !span_is(span_head(line, 4), "sep="))
        return false;
    const char mark[] = {line.data[4], '\0'};
    const char *after = line.data + 5 + (quoted && line.data[5] == '"');
    if (after + strspn(after, mark) < line.data + line.length)
        return false;
    if (!sample->task->values[OPTION_DELIMITER].given)
        dialect_set_delimiter(dialect, mark);
    buffer_drop_front(&sample->text, sample->text.length - rest.length);
    sample->line++;
    return true;
}

static bool check_not_copy_text(const Reading *reading, Error *error)
{
    const Sample *sample = reading->sample;
    const OptionValue *values = sample->task->values;
    if (values[OPTION_FORMAT].given || values[OPTION_NULL].given || !sample_holds(sample, "\\N") ||
        (strcmp(reading->dialect.delimiter, "\t") != 0 && reading->usual_fields > 1))
        return true;
    for (size_t record = 0; record < reading->block.record_count; record++)
        for (size_t field = 0; field < reading_width(reading, record); field++)
            if (span_equal(reading_raw(reading, record, field), span_of("\\N")))
                return error_refuse(error,
                                    "%s looks like PostgreSQL's COPY text, with \\N for NULL; set "
                                    "format=copy, or format=delimited if its backslashes are data",
                                    sample->path);
    return true;
}

static bool detect_fields(Sample *sample, LayoutChoice *choice, Error *error)
{
    const OptionValue *values = sample->task->values;
    Dialect *dialect = &choice->dialect;
    Reading reading = {0};
    if (!values[OPTION_SKIP].given && dialect->format == FORMAT_DELIMITED)
        choice->skip += take_sep_line(sample, dialect);
    bool ok = true;
    if (dialect->format == FORMAT_COPY)
        reading_make(&reading, sample, dialect);
    else
        ok = detect_delimiter(&reading, sample, dialect, error) &&
             check_not_copy_text(&reading, error);
    if (ok) {
        reading.dialect.encoding = dialect->encoding;
        *dialect = reading.dialect;
        reading.dialect.encoding = (Encoding){0};
    }
    ok = ok && detect_header(&reading, choice, error);
    reading_free(&reading);
    if (ok && dialect->pass_through && !settings_passes_through(dialect->delimiter))
        return error_refuse(error,
                            "%s has the delimiter \"%s\", which pass_through_mode cannot use",
                            sample->path, dialect->delimiter);
    if (ok && dialect->pass_through && dialect->escape != DIALECT_NONE &&
        dialect->encoding.kind == ENCODING_MULTIBYTE)
        return error_refuse(error,
                            "%s has backslash escapes, which pass_through_mode cannot tell "
                            "from half a character",
                            sample->path);
    return ok && (choice->field_count <= MOST_FIELDS ||
                  error_refuse(error, "%s: more than %d fields; is the delimiter right?",
                               sample->path, MOST_FIELDS));
}

static bool check_record_length(const Sample *sample, const Dialect *dialect, Error *error)
{
    Span rest = buffer_span(&sample->text);
    const Span first = span_take_line(&rest);
    return dialect->record_length == 0 || utf8_count(first) != dialect->record_length ||
           rest.length <= 3 || !is_line_end(rest.data[0]) ||
           error_refuse(error, "%s has a line end after its first record; leave out record_length",
                        sample->path);
}

bool detect_layout(const TaskSettings *task, const Source *source, const DbTable *table,
                   Arena *arena, LayoutChoice *choice, Error *error)
{
    const OptionValue *values = task->values;
    *choice = (LayoutChoice){
        .dialect = {.quote = '"', .escape = DIALECT_NONE},
        .skip = (uint64_t)values[OPTION_SKIP].number,
        .header = values[OPTION_HEADER].number,
        .partitioning =
            partition_by_stripes((size_t)values[OPTION_PARTITIONS].number, source->size),
    };
    Dialect *dialect = &choice->dialect;
    Sample sample = {0};
    bool ok =
        layout_apply_settings(task, source, arena, dialect, error) &&
        sample_take(&sample, task, source, table, dialect, choice->skip, SAMPLE_BYTES, error) &&
        check_encoding(&sample, dialect, error);
    if (dialect->format == FORMAT_FIXED) {
        choice->field_count = dialect->cut_count;
        ok = ok && check_record_length(&sample, dialect, error) &&
             (dialect->cut_count > 0 ||
              error_refuse(error, "format=fixed needs the place of each column, as in "
                                  "name.at=1-20; gantry init with format=fixed suggests them"));
    } else {
        ok = ok && detect_fields(&sample, choice, error);
    }
    sample_free(&sample);
    return ok;
}
