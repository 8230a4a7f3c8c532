#include "plan/study.h"

#include "format/datetime.h"
#include "plan/detect.h"
#include "plan/match.h"
#include "plan/plan.h"
#include "plan/strays.h"
#include "plan/tally.h"

typedef struct {
    const TaskSettings *task;
    DbTable table; /* a copy, which gets the columns of a new one */
    bool is_new;
    Inquiry *inquiries; /* one for each column */
    Waiter waiter;
    Arena arena;
} Study;

static TypeKind kind_of(const Study *study, const DbColumn *column, const ColumnSettings *settings)
{
    const Type declared = plan_declared_type(settings);
    Type merged;
    if (study->is_new || column->type.kind == TYPE_AUTO ||
        (declared.kind && study->task->values[OPTION_TRANSFORM].text))
        return declared.kind;
    return type_merge(&declared, &column->type, &merged) ? merged.kind : TYPE_TEXT;
}

static Inquiry inquiry_for(const Study *study, const DbColumn *column,
                           const ColumnSettings *settings)
{
    const OptionValue *decimal = settings_of_column(study->task, settings, OPTION_DECIMAL_MARK);
    const OptionValue *thousands = settings_of_column(study->task, settings, OPTION_THOUSANDS_MARK);
    const char *format = settings_of_column(study->task, settings, OPTION_DATE_FORMAT)->text;
    Inquiry inquiry = {
        .name = column->name,
        .kind = kind_of(study, column, settings),
        .format_is_own = settings && settings->values[OPTION_DATE_FORMAT].given,
        .decimal_mark = (char)(decimal->given ? decimal->number : 0),
        .thousands_mark = (char)(thousands->number == DIALECT_NONE ? 0 : thousands->number),
        .thousands_are_set = thousands->given,
    };
    const bool is_of_dates = format && datetime_format_has_date(format);
    if (inquiry.kind == TYPE_AUTO && inquiry.format_is_own && !is_of_dates)
        inquiry.kind = TYPE_TIME;
    const bool is_auto = inquiry.kind == TYPE_AUTO;
    inquiry.question = (Question){
        .any_type = is_auto && !inquiry.format_is_own,
        .numbers = type_is_number(inquiry.kind) && !(decimal->given && thousands->given),
        .dates = inquiry.format_is_own
                     ? is_auto
                     : type_is_temporal(inquiry.kind) && inquiry.kind != TYPE_TIME,
        .set_format = is_of_dates ? format : NULL,
    };
    return inquiry;
}

static bool is_asked(const Inquiry *inquiry)
{
    return inquiry->question.any_type || inquiry->question.numbers || inquiry->question.dates;
}

static bool probe_source(Study *study, const Source *source, const Layout *layout,
                         const Match *matches, Error *error)
{
    const TaskSettings *task = study->task;
    Probe *probes = ARENA_NEW(&study->arena, Probe, study->table.column_count);
    size_t count = 0;
    for (size_t i = 0; i < study->table.column_count; i++) {
        if (matches[i].field == MATCH_NO_FIELD || !is_asked(&study->inquiries[i]))
            continue;
        probes[count] = (Probe){(size_t)matches[i].field, .inquiry = &study->inquiries[i]};
        plan_set_null_markers(&probes[count++].reading, task, matches[i].settings, &study->arena);
    }
    const RowFormat format = plan_row_format(task, layout);
    const uint64_t sample = (uint64_t)task->values[OPTION_SAMPLE].number;
    return count == 0 || tally_source(source, layout, &format, probes, count,
                                      sample ? sample : UINT64_MAX, study->waiter, error);
}

static void open_inquiries(Study *study, const Match *matches)
{
    DbTable *table = &study->table;
    study->inquiries = ARENA_NEW(&study->arena, Inquiry, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        study->inquiries[i] = inquiry_for(study, &table->columns[i], matches[i].settings);
        if (study->is_new)
            table->columns[i].type = type_of(TYPE_TEXT);
    }
    table->exists = true;
}

/* A source whose fields do not match gets no matches; making its plan tells why. */
static bool examine(Study *study, Subject *subject, Arena *arena, Match **matches, Error *error)
{
    Source source;
    Layout layout;
    Error told_later;
    const bool reads_all = study->task->values[OPTION_SAMPLE].number == 0;
    bool ok = source_reopen(subject->source, &source, error) &&
              detect_layout(study->task, &source, &study->table, arena, &subject->choice, error) &&
              layout_read(&subject->choice, &source, &study->arena, &layout, error) &&
              strays_find(&source, &layout, reads_all, study->waiter, arena,
                          &subject->choice.strays, error);
    layout.choice.strays = subject->choice.strays;
    if (ok && subject->choice.field_count > 0 &&
        (study->inquiries || !study->task->values[OPTION_TRANSFORM].text ||
         match_widen(study->task, &layout, &study->table, &study->arena, &told_later)) &&
        match_columns(study->task, &layout, &study->table, &study->arena, matches, &told_later)) {
        if (!study->inquiries)
            open_inquiries(study, *matches);
        ok = probe_source(study, &source, &layout, *matches, error);
    } else {
        *matches = NULL;
    }
    source_shelve(&source);
    return ok;
}

static const char *describe_format(const FieldFormat *format, Arena *arena)
{
    if (format->date_format && format->date_format[0])
        return arena_printf(arena, "dates like %s", format->date_format);
    if (format->decimal_mark != ',' && !format->thousands_mark)
        return NULL;
    return arena_printf(arena, "numbers like 1%.1s234%c5", &format->thousands_mark,
                        format->decimal_mark);
}

static bool conclude(const Study *study, Subject *subject, const Match *matches, Arena *arena,
                     Error *error)
{
    LayoutChoice *choice = &subject->choice;
    FieldFormat *formats = ARENA_NEW(arena, FieldFormat, choice->field_count);
    Surroundings around = {.delimiter = choice->dialect.delimiter[0]};
    for (size_t i = 0; i < study->table.column_count; i++)
        verdict_note_surroundings(&study->inquiries[i], &around);
    choice->formats = formats;
    for (size_t i = 0; i < study->table.column_count; i++) {
        const Inquiry *inquiry = &study->inquiries[i];
        if (matches[i].field == MATCH_NO_FIELD)
            continue;
        FieldFormat *format = &formats[matches[i].field];
        if (inquiry->kind == TYPE_TIME)
            format->type = type_of(TYPE_TIME);
        if (!is_asked(inquiry))
            continue;
        const char *doubt = verdict_give(inquiry, around, arena, format);
        if (doubt && inquiry->kind != TYPE_AUTO)
            return error_refuse(error, "%s: %s: %s", subject->source->path, inquiry->name, doubt);
        const char *seen = describe_format(format, arena);
        format->is_in_doubt = doubt != NULL;
        format->note = doubt  ? arena_printf(arena, "%s stays text: %s", inquiry->name, doubt)
                       : seen ? arena_printf(arena, "%s has %s", inquiry->name, seen)
                              : NULL;
    }
    return true;
}

/* Without a header, only all the records can tell a delimiter at each line's end from a column. */
static void notice_last_delimiter(const Study *study, LayoutChoice *choice, const Match *matches)
{
    const size_t last = study->table.column_count - 1;
    if (study->is_new && !choice->header && choice->dialect.format == FORMAT_DELIMITED &&
        choice->field_count > 1 && matches[last].field == (long)choice->field_count - 1 &&
        !matches[last].settings && study->inquiries[last].evidence.filled == 0 &&
        !study->task->values[OPTION_SAMPLE].number && !study->task->values[OPTION_NULL].given) {
        choice->field_count--;
        choice->spare_fields++;
    }
}

bool study_sources(const TaskSettings *task, const DbTable *table, Subject *subjects, size_t count,
                   Waiter waiter, Arena *arena, Error *error)
{
    Study study = {task, *table, !table->exists, .waiter = waiter};
    Match **matches = ARENA_NEW(&study.arena, Match *, count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = examine(&study, &subjects[i], arena, &matches[i], error);
    for (size_t i = 0; ok && i < count; i++) {
        if (matches[i] && (ok = conclude(&study, &subjects[i], matches[i], arena, error)))
            notice_last_delimiter(&study, &subjects[i].choice, matches[i]);
    }
    arena_free(&study.arena);
    return ok;
}
