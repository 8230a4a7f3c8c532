#include "plan/keys.h"

#include "plan/names.h"

bool keys_include(const DbKey *key, size_t column)
{
    for (size_t i = 0; i < key->column_count; i++)
        if (key->columns[i] == column)
            return true;
    return false;
}

static bool same_columns(const DbKey *a, const DbKey *b)
{
    for (size_t i = 0; i < a->column_count; i++)
        if (!keys_include(b, a->columns[i]))
            return false;
    return a->column_count == b->column_count;
}

static bool add_named_column(const DbTable *table, const char *name, Arena *arena, DbKey *key,
                             Error *error)
{
    size_t found = table->column_count;
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0 ||
            (found == table->column_count &&
             strcmp(names_squash(table->columns[i].name, arena), names_squash(name, arena)) == 0))
            found = i;
    if (found == table->column_count)
        return error_refuse(error, "key: the table %s has no column \"%s\"", table->name, name);
    if (!keys_include(key, found))
        key->columns[key->column_count++] = found;
    return true;
}

bool keys_find(const TaskSettings *task, DbTable *table, Arena *arena, DbKey *key, Error *error)
{
    const char *names = task->values[OPTION_KEY].text;
    *key = (DbKey){.columns = ARENA_NEW(arena, size_t, table->column_count), .primary = true};
    for (size_t i = 0; !names && i < table->key_count; i++)
        if (table->keys[i].primary)
            *key = table->keys[i];
    for (Span rest = span_of(names ? names : ""); rest.length > 0;) {
        const Span name = span_trim(span_cut(&rest, ','));
        if (!add_named_column(table, arena_copy(arena, name.data, name.length), arena, key, error))
            return false;
    }
    if (table->exists || key->column_count == 0)
        return true;
    table->keys = memcpy(ARENA_NEW(arena, DbKey, 1), key, sizeof *key);
    table->key_count = 1;
    for (size_t i = 0; i < key->column_count; i++)
        table->columns[key->columns[i]].not_null = true;
    return true;
}

/* The place in the shape of a column of the table, or the shape's size if it is not loaded. */
static size_t place_of(const DbShape *shape, size_t column)
{
    size_t place = 0;
    while (place < shape->column_count && shape->columns[place] != &shape->table->columns[column])
        place++;
    return place;
}

static size_t count_loaded(const DbShape *shape, const DbKey *key)
{
    size_t count = 0;
    for (size_t i = 0; i < key->column_count; i++)
        count += place_of(shape, key->columns[i]) < shape->column_count;
    return count;
}

/* Whether two records could collide in this key. */
static bool is_at_stake(const DbShape *shape, const DbKey *key)
{
    for (size_t i = 0; i < key->column_count; i++)
        if (shape->table->columns[key->columns[i]].generated)
            return shape->operation != DB_DELETE;
    return shape->operation != DB_DELETE && (key->partial || count_loaded(shape, key) > 0);
}

static bool can_compare(const Plan *plan, const DbKey *key)
{
    for (size_t i = 0; i < key->column_count; i++)
        if (plan->table->columns[key->columns[i]].loose_equality)
            return false;
    return !key->partial && !key->loose_equality &&
           count_loaded(&plan->shape, key) == key->column_count;
}

static bool check_key(const DbShape *shape, const DbKey *key, const DbKey *index, Error *error)
{
    static const char *const verbs[] = {
        [DB_UPSERT] = "an upsert", [DB_UPDATE] = "an update", [DB_DELETE] = "a delete"};
    const DbTable *table = shape->table;
    if (key->column_count == 0)
        return error_refuse(error, "%s needs a key, and %s has no primary key; set key",
                            verbs[shape->operation], table->name);
    for (size_t i = 0; i < key->column_count; i++)
        if (place_of(shape, key->columns[i]) == shape->column_count)
            return error_refuse(
                error, "the source has nothing for the key column %s; set its from, or set key",
                table->columns[key->columns[i]].name);
    if (shape->operation == DB_UPSERT && !index)
        return error_refuse(
            error, "an upsert needs a unique index on its key, and %s has none on those columns",
            table->name);
    if (shape->operation == DB_UPSERT && index->deferrable)
        return error_refuse(error, "an upsert cannot use a deferrable key, as that of %s is",
                            table->name);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].unchangeable && !keys_include(key, i) &&
            place_of(shape, i) < shape->column_count)
            return error_refuse(
                error, "the database does not let %s be updated; leave it out with %s.type=ignore",
                table->columns[i].name, table->columns[i].name);
    return shape->operation != DB_UPDATE || shape->column_count > key->column_count ||
           error_refuse(error, "the source has only the key, so there is nothing to update");
}

static void hash_by_key(Plan *plan, Arena *arena)
{
    Partitioning *partitioning = &plan->layout.choice.partitioning;
    Converter *parts = ARENA_NEW(arena, Converter, plan->shape.key_count);
    partitioning->key = parts;
    for (size_t i = 0; i < plan->shape.key_count; i++) {
        const Converter *converter = &plan->format.columns[plan->shape.key[i]];
        if (converter->origin == ORIGIN_FIELD)
            parts[partitioning->key_count++] = partition_key_part(converter);
    }
    if (plan->table->is_clustered)
        partition_keep_runs(partitioning);
}

bool keys_apply(const DbKey *key, Arena *arena, Plan *plan, Error *error)
{
    DbShape *shape = &plan->shape;
    const bool inserts = shape->operation == DB_INSERT;
    const DbKey *index = NULL; /* the table's own on the columns of the key */
    size_t others = 0;
    for (const DbKey *own = plan->table->keys;
         own && own < plan->table->keys + plan->table->key_count; own++) {
        if (!index && !own->partial && (inserts ? is_at_stake(shape, own) : same_columns(own, key)))
            index = own;
        else
            others += is_at_stake(shape, own) &&
                      !(index && !own->partial && !own->loose_equality && same_columns(own, index));
    }
    if (!inserts && !check_key(shape, key, index, error))
        return false;
    key = inserts || index ? index : key;
    const bool comparable = key && can_compare(plan, key);
    if (key && (!inserts || (comparable && others == 0))) {
        shape->key = ARENA_NEW(arena, size_t, key->column_count);
        for (; shape->key_count < key->column_count; shape->key_count++)
            shape->key[shape->key_count] = place_of(shape, key->columns[shape->key_count]);
    }
    if (comparable && !plan->layout.choice.is_stored)
        hash_by_key(plan, arena);
    plan->order_matters = plan->table->order_matters;
    shape->rows_interact = plan->order_matters || others > 0;
    if (others > 0)
        plan->order_matters =
            key ? "it has two unique keys" : "it has a partial or computed unique key";
    else if (key && (!comparable || plan->layout.choice.partitioning.key_count == 0))
        plan->order_matters = "only the database can compare its key";
    return true;
}
