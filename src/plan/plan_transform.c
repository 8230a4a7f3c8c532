#include "plan/plan_transform.h"

#include "plan/match.h"

static TaskSettings *without_plugin(const TaskSettings *task, Arena *arena)
{
    TaskSettings *copy = memcpy(ARENA_NEW(arena, TaskSettings, 1), task, sizeof *task);
    copy->values[OPTION_TRANSFORM].text = NULL;
    return copy;
}

static DbTable *imagine_table(const DbTable *real, NamedTypes known, Arena *arena)
{
    DbTable *table = ARENA_NEW(arena, DbTable, 1);
    *table = (DbTable){.name = real->name,
                       .exists = real->exists || known.count > 0,
                       .column_count = known.count ? known.count : real->column_count};
    table->columns = ARENA_NEW(arena, DbColumn, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        /* The table's limits are for what comes out of the plug-in. */
        const TypeKind kind = known.count ? TYPE_AUTO : real->columns[i].type.kind;
        table->columns[i] =
            known.count ? (DbColumn){known.items[i].name, .type = known.items[i].type}
                        : (DbColumn){real->columns[i].name, .generated = real->columns[i].generated,
                                     .type = type_of(kind == TYPE_UUID ? TYPE_TEXT : kind)};
    }
    return table;
}

static NamedTypes settle_types(DbTable *table, const Layout *layout, const Match *matches,
                               const Db *db, Arena *arena)
{
    NamedType *settled = ARENA_NEW(arena, NamedType, table->column_count);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        DbColumn *column = &table->columns[i];
        if (column->type.kind == TYPE_AUTO || plan_declared_type(matches[i].settings).kind)
            column->type = plan_new_type(layout, &matches[i]);
        if (!column->generated)
            settled[count++] = (NamedType){column->name, column->type};
        column->declared = type_kind_name(column->type.kind);
        column->type.quirks =
            db->driver->define_column(db, column->name, &column->type, arena).type.quirks &
            QUIRK_OWN_ZONE;
    }
    table->exists = true;
    return (NamedTypes){settled, count};
}

bool plan_transform_inputs(const TaskSettings *task, const char *source, const Layout *layout,
                           DbTable *table, const Db *db, Arena *arena, Plan *plan, Error *error)
{
    const bool has_key = table->key_count > 0 || task->values[OPTION_KEY].text;
    if (has_key && settings_range(task).given)
        return error_refuse(error,
                            "with a plug-in, a table with a key cannot be loaded by ranges of "
                            "partitions, since the rows of one key could fall into any of them");
    TaskSettings *inserting = without_plugin(task, arena);
    inserting->values[OPTION_OPERATION].number = DB_INSERT;
    inserting->values[OPTION_KEY].text = NULL;
    DbTable *imagined = imagine_table(table, layout->choice.plugin_table, arena);
    Match *matches;
    if (!match_widen(task, layout, imagined, arena, error) ||
        !match_columns(task, layout, imagined, arena, &matches, error))
        return false;
    const NamedTypes settled = settle_types(imagined, layout, matches, db, arena);
    const bool ok = plan_make(inserting, source, layout, imagined, db, arena, plan, error);
    plan->table = table;
    plan->layout.choice.plugin_table = settled;
    plan->needs_one_stream = has_key;
    return ok;
}

bool plan_transform_outputs(const TaskSettings *task, NamedTypes outputs, const Db *db,
                            Arena *arena, Plan *plan, Error *error)
{
    FieldFormat *formats = ARENA_NEW(arena, FieldFormat, outputs.count);
    const Layout layout = {.choice = {.header = true,
                                      .field_count = outputs.count,
                                      .formats = formats,
                                      .is_stored = true},
                           .names = ARENA_NEW(arena, const char *, outputs.count)};
    for (size_t i = 0; i < outputs.count; i++) {
        layout.names[i] = outputs.items[i].name;
        formats[i].type = outputs.items[i].type;
    }
    TaskSettings *unlisted = without_plugin(task, arena);
    unlisted->column_count = 0;
    Plan rest;
    if (!plan_make(unlisted, "", &layout, plan->table, db, arena, &rest, error))
        return error_context(error, "the plug-in's output");
    /* The task's markers and formats describe the source, not what the plug-in writes. */
    Converter *checks = ARENA_NEW(arena, Converter, rest.format.column_count);
    for (size_t i = 0; i < rest.format.column_count; i++) {
        const Converter *made = &rest.format.columns[i];
        const ColumnSettings *listed = settings_find_column(task, layout.names[made->field]);
        const bool round = settings_of_column(task, listed, OPTION_ROUND)->number;
        checks[i] = (Converter){
            made->name,
            .field = made->field,
            .type = made->type,
            .required = made->required,
            .number_style = {'.', .round = round},
            .date_style = {NULL, round, settings_of_column(task, listed, OPTION_TIME_ZONE)->zone,
                           task->target_zone}};
    }
    plan->outputs = checks;
    plan->shape = rest.shape;
    plan->skips_duplicates = rest.skips_duplicates;
    plan->order_matters = rest.order_matters;
    return true;
}
