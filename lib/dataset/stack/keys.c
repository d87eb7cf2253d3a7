/* What is known of each member without reading it: its keys, its name and its statistics. */
#include "dataset/stack/members.h"
#include "format/text/values.h"

static void release_vector(void *vector)
{
    tv_vector_release(vector);
}

/* Gives a new vector to the arena. */
static bool keep(const struct tv_stack *stack, struct tv_vector *vector)
{
    return vector && tv_arena_defer(stack->arena, release_vector, vector);
}

tv_status tv_stack_fill_by_keys(const struct tv_stack *stack, struct tv_error *err)
{
    for (size_t k = 0; k < stack->keys.count; k++) {
        const struct tv_hive_key *const key = &stack->keys.at[k];
        const struct tv_field *const joint = &stack->reader.schema->fields[stack->key_positions[k]];
        struct tv_vector **const fill = &stack->fills[stack->key_positions[k]];
        *fill = key->field.type.id == TV_NULL ? NULL : key->values;
        if (!*fill || joint->type.id == TV_NULL || !tv_values_differ(&key->field, joint)) continue;
        if (tv_values_convert(key->values, stack->n_members, &key->field, joint, stack->simd, fill, err) !=
            TV_OK) {
            err->row = TV_NO_ROW;
            return tv_error_prefix(err, "key %s: ", tv_quote_text(joint->name).text);
        }
        TV_NEED(keep(stack, *fill), err);
    }
    return TV_OK;
}

/* Bounds count only where the member has the column in the joint type. */
static tv_status measure_member(const struct tv_stack *stack, const struct tv_stack_member *member,
                                size_t position, struct tv_arena *arena, struct tv_zone *out,
                                struct tv_error *err)
{
    const struct tv_reader *const reader = member->opened.reader;
    const size_t column = tv_stack_own_column(member, position);
    *out = (struct tv_zone){.n_rows = reader->n_rows.value, .n_nulls = SIZE_MAX};
    if (column == TV_NO_COLUMN || !reader->class->measure) return TV_OK;
    TV_TRY(reader->class->measure(reader, column, arena, out, err));
    out->has_bounds &=
        tv_type_equal(&reader->schema->fields[column].type, &stack->reader.schema->fields[position].type);
    return TV_OK;
}

/* A key that the files hold too, as Polars writes it, is the files' word. Their statistics show whether it is
 * constant in each. If not, *out stays NULL. */
static tv_status find_stored_key(const struct tv_stack *stack, size_t position, struct tv_vector **out,
                                 struct tv_error *err)
{
    const struct tv_type *const type = &stack->reader.schema->fields[position].type;
    if (type->id == TV_NULL || type->id == TV_FLOAT) return TV_OK;
    struct tv_vector *const values = tv_vector_new(tv_type_storage(type), stack->n_members);
    TV_NEED(keep(stack, values), err);
    for (size_t i = 0; i < stack->n_members; i++) {
        struct tv_zone zone;
        TV_TRY(measure_member(stack, &stack->members[i], position, stack->arena, &zone, err));
        const bool is_null = zone.n_nulls == zone.n_rows;
        if (!is_null && (zone.n_nulls > 0 || !zone.has_bounds ||
                         tv_cell_compare(values->storage, &zone.min, &zone.max) != 0))
            return TV_OK;
        TV_NEED(tv_vector_set(values, i, is_null ? NULL : &zone.min), err);
    }
    *out = values;
    return TV_OK;
}

static bool all_have(const struct tv_stack *stack, size_t position)
{
    for (size_t i = 0; i < stack->n_members; i++)
        if (tv_stack_own_column(&stack->members[i], position) == TV_NO_COLUMN) return false;
    return true;
}

tv_status tv_stack_type_keys(struct tv_stack *stack, struct tv_strings paths, struct tv_strings null_words,
                             struct tv_error *err)
{
    for (size_t k = 0; k < stack->keys.count; k++) {
        struct tv_hive_key *const key = &stack->keys.at[k];
        const size_t position = stack->key_positions[k];
        if (all_have(stack, position))
            tv_vector_release(tv_vector_move(&key->values));
        else
            TV_TRY(tv_hive_key_type(stack->arena, key, paths, null_words, &stack->declarations[position],
                                    stack->simd, err));
    }
    return TV_OK;
}

tv_status tv_stack_find_file_constants(struct tv_stack *stack, struct tv_error *err)
{
    const size_t n_columns = stack->names->n_fields;
    struct tv_vector **const by_input = tv_arena_array(stack->arena, n_columns, sizeof(struct tv_vector *));
    stack->fills = tv_arena_array(stack->arena, n_columns, sizeof(struct tv_vector *));
    TV_NEED((stack->reader.by_input = by_input) && stack->fills, err);
    for (size_t k = 0; k < stack->keys.count; k++) {
        const size_t position = stack->key_positions[k];
        if (position >= stack->n_stored)
            by_input[position] = stack->keys.at[k].values;
        else
            TV_TRY(find_stored_key(stack, position, &by_input[position], err));
    }
    if (!stack->has_source_column) return TV_OK;
    struct tv_vector *const names = tv_vector_new(TV_STORE_STR, stack->n_members);
    TV_NEED(keep(stack, names), err);
    for (size_t i = 0; i < stack->n_members; i++) {
        const char *const name = tv_input_name(stack->members[i].opened.input);
        TV_NEED(tv_vector_set_text(names, i, name, strlen(name)), err);
    }
    by_input[n_columns - 1] = stack->fills[n_columns - 1] = names;
    return TV_OK;
}

bool tv_stack_types_only_keys(const struct tv_reader *reader)
{
    const struct tv_stack *const stack = (const struct tv_stack *)reader;
    const size_t end_of_keys = stack->names->n_fields - stack->has_source_column;
    for (size_t i = 0; i < stack->names->n_fields; i++)
        if (stack->declarations[i].given &&
            (i < stack->n_stored || i >= end_of_keys || stack->declarations[i].id == TV_FACTOR))
            return false;
    return !stack->has_null_words;
}
