/* The names and types in which the members' columns meet. */
#include "column/shape.h"
#include "column/text_facts.h"
#include "column/unify.h"
#include "dataset/stack/members.h"

size_t tv_stack_own_column(const struct tv_stack_member *member, size_t position)
{
    const size_t n_columns = member->opened.reader->schema->n_fields;
    if (position < n_columns && member->position[position] == position) return position;
    for (size_t i = 0; i < n_columns; i++)
        if (member->position[i] == position) return i;
    return TV_NO_COLUMN;
}

/* Makes a column's joint field take in one more input's. `n_having` counts the inputs so far. */
static tv_status add_type(const struct tv_stack *stack, const struct tv_field *own, const char *input,
                          size_t position, struct tv_schema *joint, size_t *n_having, struct tv_error *err)
{
    struct tv_field *const field = &joint->fields[position];
    if (n_having[position]++ == 0) {
        const char *const name = field->name;
        *field = *own;
        field->name = name;
        return TV_OK;
    }
    TV_NEED(tv_field_cover_list(stack->arena, field, own), err);
    if (tv_field_stack(field, own)) return TV_OK;
    /* As text, the values of all files can then be read as the declared type. */
    if (stack->declarations[position].given) {
        *field = (struct tv_field){field->name, {.id = TV_STR}, .nullable = true, .origin = field->origin};
        return TV_OK;
    }
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "column %s is %s in %s, but %s in the files before it",
            tv_quote_text(field->name).text, tv_type_name(own->type.id), input, tv_type_name(field->type.id));
    return tv_field_explain_text(field->text.cause ? field : own, err);
}

/* Whether the member before has this column in the same place, and just so. */
static bool repeats_column(const struct tv_stack_member *member, size_t column)
{
    const struct tv_schema *const before = member[-1].opened.reader->schema;
    if (column >= before->n_fields || member[-1].position[column] != member->position[column]) return false;
    const struct tv_field *const a = &before->fields[column], *const b = &member->opened.reader->schema
                                                                              ->fields[column];
    return !tv_field_list(a) && !tv_field_list(b) && !tv_field_is_near_miss(a) && !tv_field_is_near_miss(b) &&
           a->nullable == b->nullable && tv_type_equal(&a->type, &b->type) &&
           tv_spelling_equal(&a->spelling, &b->spelling);
}

tv_status tv_stack_join_types(const struct tv_stack *stack, const bool *wanted, const struct tv_schema **out,
                              struct tv_error *err)
{
    struct tv_schema *const joint = tv_schema_copy(stack->arena, stack->names, 0);
    TV_AUTO_FREE size_t *n_having = tv_alloc_zeroed(stack->names->n_fields, sizeof *n_having);
    TV_NEED(joint && n_having, err);
    for (const struct tv_stack_member *member = stack->members; member < stack->members + stack->n_members;
         member++) {
        const struct tv_schema *const own = member->opened.reader->schema;
        for (size_t i = 0; i < own->n_fields; i++) {
            const size_t position = member->position[i];
            if (wanted && !wanted[position]) continue;
            /* The thousands of files of a folder are mostly alike. Once two have met, a repeat changes
             * nothing. */
            if (n_having[position] > 1 && !member->opened.reader->is_text && repeats_column(member, i))
                n_having[position]++;
            else
                TV_TRY(add_type(stack, &own->fields[i], tv_input_name(member->opened.input), position, joint,
                                n_having, err));
        }
    }
    for (size_t k = 0; k < stack->keys.count; k++) {
        const struct tv_field *const key = &stack->keys.at[k].field;
        const size_t position = stack->key_positions[k];
        if (!stack->keys.at[k].values || (wanted && !wanted[position])) continue;
        TV_TRY(add_type(stack, key, key->origin, position, joint, n_having, err));
        n_having[position] = stack->n_members;
    }
    for (size_t i = 0; i < joint->n_fields; i++) {
        joint->fields[i].nullable |= n_having[i] < stack->n_members;
        if (stack->names->fields[i].path) joint->fields[i].path = stack->names->fields[i].path;
    }
    const size_t last = joint->n_fields - 1;
    if (stack->has_source_column && (!wanted || wanted[last]))
        joint->fields[last] = (struct tv_field){.name = joint->fields[last].name, .type.id = TV_STR};
    *out = joint;
    return TV_OK;
}

static bool have_same_names(const struct tv_schema *a, const struct tv_schema *b)
{
    for (size_t i = 0; a->n_fields == b->n_fields && i < a->n_fields; i++)
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0) return false;
    return a->n_fields == b->n_fields;
}

/* Adds the member's new names to the index. */
static bool add_names(struct tv_arena *arena, struct tv_stack_member *member,
                      const struct tv_stack_member *previous, struct tv_name_index *index)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    member->position = tv_arena_array(arena, own->n_fields, sizeof *member->position);
    member->wanted = tv_arena_array(arena, own->n_fields, sizeof *member->wanted);
    if (!member->position || !member->wanted) return false;
    if (previous && have_same_names(own, previous->opened.reader->schema)) {
        memcpy(member->position, previous->position, own->n_fields * sizeof *member->position);
        return true;
    }
    const size_t n_known = index->schema.n_fields;
    size_t n_new = 0;
    if (!tv_name_index_match_all(index, own, member->position)) return false;
    for (size_t i = 0; i < own->n_fields; i++)
        if (member->position[i] == TV_NO_COLUMN) member->position[i] = n_known + n_new++;
    for (size_t i = 0; i < own->n_fields; i++)
        if (member->position[i] >= n_known &&
            !tv_name_index_add(index, &(struct tv_field){.name = own->fields[i].name, .nullable = true}))
            return false;
    return true;
}

tv_status tv_stack_join_names(struct tv_stack *stack, const char *source_column, struct tv_error *err)
{
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    for (size_t i = 0; i < stack->n_members; i++)
        TV_NEED(add_names(stack->arena, &stack->members[i], i > 0 ? &stack->members[i - 1] : NULL, &index),
                err);
    TV_NEED(tv_stack_drop_null_objects(stack, &index), err);
    struct tv_schema *const names = tv_schema_copy(stack->arena, &index.schema, stack->keys.count + 1);
    TV_NEED(names, err);
    stack->n_stored = names->n_fields;
    stack->key_positions = tv_arena_array(stack->arena, stack->keys.count, sizeof *stack->key_positions);
    TV_NEED(stack->key_positions, err);
    for (size_t k = 0; k < stack->keys.count; k++) {
        const char *const name = stack->keys.at[k].field.name;
        stack->key_positions[k] = tv_name_index_match(&index, name);
        if (stack->key_positions[k] != TV_NO_COLUMN) continue;
        stack->key_positions[k] = names->n_fields;
        tv_schema_add(names, &(struct tv_field){.name = name, .nullable = true});
    }
    stack->reader.schema = stack->names = names;
    if (!source_column) return TV_OK;
    tv_schema_add(names, &(struct tv_field){.name = source_column});
    return tv_schema_check_names(names, err);
}
