#include "dataset/stack.h"

#include "column/unify.h"
#include "dataset/together.h"
#include "format/text/values.h"

struct member {
    struct tv_opened opened;
    size_t *position; /* of each of its columns in the stack */
    bool *wanted;
    struct tv_share share;
    struct tv_read_hints hints;
    struct tv_source *source;
    bool was_read;         /* it has given a piece */
    atomic_size_t n_users; /* its pieces under way, and one while it has more */
};

struct stack {
    struct tv_reader reader;
    struct tv_arena *arena;
    const struct tv_schema *names;
    size_t n_stored; /* columns that some file has, which come first */
    struct tv_hive_keys keys;
    size_t *key_positions;
    bool has_source_column; /* as the last */
    /* For each column, or NULL: what stands in for it in each member that lacks it, in the joint type. */
    struct tv_vector **fills;
    bool has_null_words;
    bool is_shared;
    enum tv_simd_level simd;
    const struct tv_declaration *declarations;
    struct member *members;
    size_t n_members;
    const struct tv_read_hints *hints;
    struct stack_source {
        struct tv_source source;
        struct stack *stack;
        size_t n_ended;
    } source;
};

struct local {
    struct member *member;
    const struct tv_source_class *class; /* the member's */
    void *inner;
};

/* Gives a member's batches the stack's columns. */
struct adapter {
    struct tv_receiver receiver;
    const struct stack *stack;
    const struct member *member;
    struct tv_receiver *next;
};

static tv_status fill_gaps(const struct adapter *adapter, struct tv_batch *batch, struct tv_error *err)
{
    const struct stack *const stack = adapter->stack;
    for (size_t i = 0; i < batch->n_columns; i++) {
        if (batch->columns[i]) continue;
        const enum tv_storage storage = tv_type_storage(&stack->reader.schema->fields[i].type);
        union tv_cell cell;
        const bool has_value =
            stack->fills[i] &&
            tv_vector_get(stack->fills[i], (size_t)(adapter->member - stack->members), &cell);
        batch->columns[i] = storage == TV_STORE_NONE
                                ? tv_vector_new(storage, batch->n_rows)
                                : tv_vector_constant(storage, has_value ? &cell : NULL, batch->n_rows);
        TV_NEED(batch->columns[i], err);
    }
    return TV_OK;
}

static tv_status adapt(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct adapter *const adapter = (struct adapter *)receiver;
    const struct tv_schema *const from = adapter->member->opened.reader->schema;
    const struct tv_schema *const to = adapter->stack->reader.schema;
    TV_AUTO_BATCH struct tv_batch out = {0};
    TV_NEED(tv_batch_init(&out, to->n_fields, batch->n_rows), err);
    for (size_t i = 0; i < from->n_fields; i++) {
        const size_t position = adapter->member->position[i];
        const struct tv_field *const given = &from->fields[i], *const joint = &to->fields[position];
        if (given->type.id == TV_NULL) continue;
        if (!tv_values_differ(given, joint)) {
            out.columns[position] = tv_vector_retain(batch->columns[i]);
            continue;
        }
        TV_TRY(tv_vector_unpack(&batch->columns[i], err));
        if (tv_values_convert(batch->columns[i], batch->n_rows, given, joint, adapter->stack->simd,
                              &out.columns[position], err) == TV_OK)
            continue;
        err->row = TV_NO_ROW;
        return tv_error_prefix(err, "%s, column %s: ", tv_input_name(adapter->member->opened.input),
                               tv_quote_text(joint->name).text);
    }
    TV_TRY(fill_gaps(adapter, &out, err));
    out.origins = tv_vector_move(&batch->origins);
    if (batch->selection) tv_batch_select(&out, batch->selection, batch->n_selected);
    batch->selection = NULL;
    return adapter->next->push(adapter->next, &out, err);
}

/* The last to leave a file gives back its descriptor. */
static void leave(struct member *member)
{
    if (--member->n_users == 0) tv_input_rest(member->opened.input);
}

static void release_local(void *state)
{
    struct local *const local = state;
    tv_source_free_local(local->class, local->inner);
    *local = (struct local){0};
}

/* The member's place for a column of the stack, or TV_NO_COLUMN. */
static size_t own_column(const struct member *member, size_t position)
{
    const size_t n_columns = member->opened.reader->schema->n_fields;
    if (position < n_columns && member->position[position] == position) return position;
    for (size_t i = 0; i < n_columns; i++)
        if (member->position[i] == position) return i;
    return TV_NO_COLUMN;
}

/* The plan fills in the tests after the start. One holds for a member only if that has the column as it
 * is. */
static bool pass_tests_on(const struct stack *stack, struct member *member)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    if (stack->hints->n_tests == 0 || member->hints.tests) return true;
    struct tv_zone_test *const tests = tv_arena_array(stack->arena, stack->hints->n_tests, sizeof *tests);
    for (size_t k = 0; tests && k < stack->hints->n_tests; k++) {
        struct tv_zone_test test = stack->hints->tests[k];
        const struct tv_field *const joint = &stack->reader.schema->fields[test.column];
        test.column = own_column(member, test.column);
        if (test.column != TV_NO_COLUMN && tv_type_equal(&own->fields[test.column].type, &joint->type))
            tests[member->hints.n_tests++] = test;
    }
    member->hints.tests = tests;
    return tests != NULL;
}

/* Types that were guessed hold only once all rows have been read. */
static bool skip_if_ruled_out(const struct stack *stack, const struct member *member)
{
    const struct tv_reader *const reader = member->opened.reader;
    if (!stack->hints->skips_input || !stack->hints->skips_input[member - stack->members] ||
        reader->guessed || tv_input_is_live(member->opened.input))
        return false;
    tv_meter_add(stack->hints->meter, TV_FILES_SKIPPED, 1);
    /* The shares of a file count its rows once. */
    if (member->share.from == 0) tv_meter_add(stack->hints->meter, TV_ROWS_SKIPPED, reader->n_rows.value);
    return true;
}

static tv_status next_piece(struct tv_source *base, void *state, bool *found, struct tv_error *err)
{
    struct stack_source *const source = (struct stack_source *)base;
    struct local *const local = state;
    for (; source->n_ended < source->stack->n_members; source->n_ended++) {
        struct member *const member = &source->stack->members[source->n_ended];
        if (source->stack->is_shared && member->share.from == member->share.to) continue;
        if (skip_if_ruled_out(source->stack, member)) continue;
        if (local->member != member) {
            release_local(local);
            const struct tv_source_class *const class = member->source->class;
            *local = (struct local){member, class, tv_alloc_zeroed(1, class->local_size)};
            TV_NEED(local->inner && pass_tests_on(source->stack, member), err);
        }
        TV_TRY(local->class->next_piece(member->source, local->inner, found, err));
        if (*found) {
            if (!member->was_read) tv_meter_add(member->hints.meter, TV_FILES_READ, 1);
            member->was_read = true;
            member->n_users++;
            break;
        }
        if (!member->was_read) tv_meter_add(member->hints.meter, TV_FILES_SKIPPED, 1);
        leave(member);
    }
    return TV_OK;
}

static tv_status decode(struct tv_source *base, void *state, struct tv_receiver *next, struct tv_error *err)
{
    const struct local *const local = state;
    struct adapter adapter = {{adapt}, ((struct stack_source *)base)->stack, local->member, next};
    const tv_status status =
        local->class->decode(local->member->source, local->inner, &adapter.receiver, err);
    leave(local->member);
    return status;
}

static tv_status type_text_together(struct stack *stack, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_text_member *texts = tv_alloc(stack->n_members, sizeof *texts);
    TV_NEED(texts, err);
    for (struct member *member = stack->members; member < stack->members + stack->n_members; member++) {
        for (size_t i = 0; i < member->opened.reader->schema->n_fields; i++)
            member->wanted[i] = !stack->hints->wanted || stack->hints->wanted[member->position[i]];
        texts[member - stack->members] =
            (struct tv_text_member){member->opened.reader, member->wanted, member->position,
                                    stack->is_shared ? &member->share : NULL};
    }
    return tv_type_together(stack->arena, texts, stack->n_members, stack->names->n_fields, err);
}

/* Makes a column's joint field take in one more input's. `n_having` counts the inputs so far. */
static tv_status add_type(const struct stack *stack, const struct tv_field *own, const char *input,
                          size_t position, struct tv_schema *joint, size_t *n_having, struct tv_error *err)
{
    struct tv_field *const field = &joint->fields[position];
    if (n_having[position]++ == 0) {
        const char *const name = field->name;
        *field = *own;
        field->name = name;
        return TV_OK;
    }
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

/* The joint schema of the members as they are now. `wanted` is as in the hints. */
static tv_status join_types(const struct stack *stack, const bool *wanted, const struct tv_schema **out,
                            struct tv_error *err)
{
    struct tv_schema *const joint = tv_schema_copy(stack->arena, stack->names, 0);
    TV_AUTO_FREE size_t *n_having = tv_alloc_zeroed(stack->names->n_fields, sizeof *n_having);
    TV_NEED(joint && n_having, err);
    for (const struct member *member = stack->members; member < stack->members + stack->n_members; member++) {
        const struct tv_schema *const own = member->opened.reader->schema;
        for (size_t i = 0; i < own->n_fields; i++)
            TV_TRY(add_type(stack, &own->fields[i], tv_input_name(member->opened.input), member->position[i],
                            joint, n_having, err));
    }
    for (size_t k = 0; k < stack->keys.count; k++) {
        const struct tv_field *const key = &stack->keys.at[k].field;
        const size_t position = stack->key_positions[k];
        if (!stack->keys.at[k].values || (wanted && !wanted[position])) continue;
        TV_TRY(add_type(stack, key, key->origin, position, joint, n_having, err));
        n_having[position] = stack->n_members;
    }
    for (size_t i = 0; i < joint->n_fields; i++)
        joint->fields[i].nullable |= n_having[i] < stack->n_members;
    const size_t last = joint->n_fields - 1;
    if (stack->has_source_column && (!wanted || wanted[last]))
        joint->fields[last] = (struct tv_field){.name = joint->fields[last].name, .type.id = TV_STR};
    *out = joint;
    return TV_OK;
}

static void release_vector(void *vector)
{
    tv_vector_release(vector);
}

/* Gives a new vector to the arena. */
static bool keep(const struct stack *stack, struct tv_vector *vector)
{
    return vector && tv_arena_defer(stack->arena, release_vector, vector);
}

static tv_status fill_by_keys(const struct stack *stack, struct tv_error *err)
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

/* The bound holds for a member only if that has the key as the stack had it on opening. */
static void pass_top_on(const struct stack *stack, struct member *member)
{
    const size_t key = stack->hints->top ? own_column(member, stack->hints->top_key) : TV_NO_COLUMN;
    if (key == TV_NO_COLUMN || stack->reader.schema->fields[stack->hints->top_key].type.id == TV_NULL ||
        !tv_type_equal(&member->opened.reader->schema->fields[key].type,
                       &stack->reader.schema->fields[stack->hints->top_key].type))
        return;
    member->hints.top = stack->hints->top;
    member->hints.top_key = key;
}

static bool needs_converting(const struct stack *stack, const struct member *member)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    for (size_t i = 0; i < own->n_fields; i++)
        if (own->fields[i].type.id != TV_NULL &&
            tv_values_differ(&own->fields[i], &stack->reader.schema->fields[member->position[i]]))
            return true;
    return false;
}

static tv_status start(struct tv_reader *reader, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    static const struct tv_source_class class = {.local_size = sizeof(struct local),
                                                 .next_piece = next_piece,
                                                 .decode = decode,
                                                 .release_local = release_local};
    struct stack *const stack = (struct stack *)reader;
    stack->hints = hints;
    TV_TRY(type_text_together(stack, err));

    size_t first_input = hints->first_input;
    reader->guessed = false;
    for (struct member *member = stack->members; member < stack->members + stack->n_members; member++) {
        struct tv_reader *const inner = member->opened.reader;
        member->hints =
            (struct tv_read_hints){.wanted = member->wanted,
                                   .only_rows = hints->only_rows,
                                   .n_only_rows = hints->n_only_rows,
                                   .origins = hints->origins,
                                   .first_input = first_input,
                                   .may_guess = hints->may_guess,
                                   .ignores_nullable = hints->ignores_nullable,
                                   .share = stack->is_shared && inner->is_divisible ? &member->share : NULL,
                                   .meter = hints->meter};
        pass_top_on(stack, member);
        member->n_users = 1;
        member->was_read = false;
        TV_TRY(inner->class->start(inner, &member->hints, &member->source, err));
        tv_input_rest(member->opened.input);
        first_input += inner->history.n_inputs;
        reader->guessed |= inner->guessed;
    }
    TV_TRY(join_types(stack, hints->wanted, &reader->schema, err));
    TV_TRY(fill_by_keys(stack, err));
    for (struct member *member = stack->members; member < stack->members + stack->n_members; member++)
        member->hints.defers = hints->defers && !needs_converting(stack, member);
    stack->source = (struct stack_source){.source = {.class = &class}, .stack = stack};
    *out = &stack->source.source;
    return TV_OK;
}

/* Bounds count only where the member has the column in the joint type. */
static tv_status measure_member(const struct stack *stack, const struct member *member, size_t position,
                                struct tv_arena *arena, struct tv_zone *out, struct tv_error *err)
{
    const struct tv_reader *const reader = member->opened.reader;
    const size_t column = own_column(member, position);
    *out = (struct tv_zone){.n_rows = reader->n_rows.value, .n_nulls = SIZE_MAX};
    if (column == TV_NO_COLUMN || !reader->class->measure) return TV_OK;
    TV_TRY(reader->class->measure(reader, column, arena, out, err));
    out->has_bounds &=
        tv_type_equal(&reader->schema->fields[column].type, &stack->reader.schema->fields[position].type);
    return TV_OK;
}

static tv_status measure(const struct tv_reader *reader, size_t column, struct tv_arena *arena,
                         struct tv_zone *out, struct tv_error *err)
{
    const struct stack *const stack = (const struct stack *)reader;
    if (reader->by_input[column]) {
        tv_zone_measure(reader->by_input[column], stack->n_members, out);
        out->n_rows = reader->n_rows.value;
        out->n_nulls = out->n_nulls == 0 ? 0 : SIZE_MAX;
        out->sorted = false;
        return TV_OK;
    }
    *out = (struct tv_zone){0};
    for (const struct member *member = stack->members; member < stack->members + stack->n_members; member++) {
        struct tv_zone zone;
        TV_TRY(measure_member(stack, member, column, arena, &zone, err));
        tv_zone_merge(out, &zone, tv_type_storage(&reader->schema->fields[column].type));
    }
    return TV_OK;
}

/* A key that the files hold too, as Polars writes it, is the files' word. Their statistics show whether it is
 * constant in each. If not, *out stays NULL. */
static tv_status find_stored_key(const struct stack *stack, size_t position, struct tv_vector **out,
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

static bool all_have(const struct stack *stack, size_t position)
{
    for (size_t i = 0; i < stack->n_members; i++)
        if (own_column(&stack->members[i], position) == TV_NO_COLUMN) return false;
    return true;
}

/* A key that no member needs is left without values. */
static tv_status type_keys(struct stack *stack, struct tv_strings paths, struct tv_strings null_words,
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

static tv_status find_file_constants(struct stack *stack, struct tv_error *err)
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
    const struct stack *const stack = (const struct stack *)reader;
    const size_t end_of_keys = stack->names->n_fields - stack->has_source_column;
    for (size_t i = 0; i < stack->names->n_fields; i++)
        if (stack->declarations[i].given &&
            (i < stack->n_stored || i >= end_of_keys || stack->declarations[i].id == TV_FACTOR))
            return false;
    return !stack->has_null_words;
}

/* Makes *names the names so far and the member's new ones. */
static bool add_names(struct tv_arena *arena, struct member *member, struct tv_schema **names,
                      struct tv_name_index *index)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    member->position = tv_arena_array(arena, own->n_fields, sizeof *member->position);
    member->wanted = tv_arena_array(arena, own->n_fields, sizeof *member->wanted);
    if (!member->position || !member->wanted) return false;
    const size_t n_known = (*names)->n_fields;
    size_t n_new = 0;
    if (!tv_name_index_match_all(index, own, member->position)) return false;
    for (size_t i = 0; i < own->n_fields; i++)
        if (member->position[i] == TV_NO_COLUMN) member->position[i] = n_known + n_new++;
    if (n_new == 0) return true;

    *names = tv_schema_copy(arena, *names, n_new);
    if (!*names) return false;
    for (size_t i = 0; i < own->n_fields; i++)
        if (member->position[i] >= n_known)
            tv_schema_add(*names, &(struct tv_field){.name = own->fields[i].name, .nullable = true});
    tv_name_index_release(index);
    return tv_name_index_init(index, *names);
}

static tv_status join_names(struct stack *stack, const char *source_column, struct tv_error *err)
{
    struct tv_schema *names = tv_schema_new(stack->arena, 1);
    TV_AUTO_NAME_INDEX struct tv_name_index index = {0};
    TV_NEED(names && tv_name_index_init(&index, names), err);
    for (size_t i = 0; i < stack->n_members; i++)
        TV_NEED(add_names(stack->arena, &stack->members[i], &names, &index), err);
    stack->n_stored = names->n_fields;
    stack->key_positions = tv_arena_array(stack->arena, stack->keys.count, sizeof *stack->key_positions);
    TV_NEED(stack->key_positions && (names = tv_schema_copy(stack->arena, names, stack->keys.count + 1)),
            err);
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

/* The stages of one stream are the stack's too. Those of several would make no one history. */
static bool join_histories(struct stack *stack)
{
    struct tv_history *const history = &stack->reader.history;
    if (stack->n_members == 1) {
        *history = stack->members[0].opened.reader->history;
        return true;
    }
    size_t n_inputs = 0;
    for (size_t i = 0; i < stack->n_members; i++)
        n_inputs += stack->members[i].opened.reader->history.n_inputs;
    history->inputs = tv_arena_array(stack->arena, n_inputs, sizeof *history->inputs);
    for (size_t i = 0; history->inputs && i < stack->n_members; i++) {
        const struct tv_history *const own = &stack->members[i].opened.reader->history;
        for (size_t k = 0; k < own->n_inputs; k++)
            history->inputs[history->n_inputs++] = own->inputs[k];
    }
    return history->inputs != NULL;
}

/* Gives each member the part of the share that lies in its file. */
static void divide(const struct stack *stack, const struct tv_share *share)
{
    uint64_t start = 0;
    for (size_t i = 0; i < stack->n_members; start += share->sizes[i++]) {
        const struct tv_reader *const reader = stack->members[i].opened.reader;
        struct tv_share *const own = &stack->members[i].share;
        *own = *share;
        own->sizes = &share->sizes[i];
        own->from = TV_MIN(TV_MAX(share->from, start) - start, *own->sizes);
        own->to = TV_MIN(TV_MAX(share->to, start) - start, *own->sizes);
        /* A file that was decompressed into memory has other offsets. */
        const bool is_plain =
            reader->is_divisible && tv_input_size(stack->members[i].opened.input) == *own->sizes;
        if (is_plain && !(reader->is_text && share->keeps_text_whole)) continue;
        own->to = own->from == 0 && own->to > 0 ? *own->sizes : 0;
        own->from = 0;
    }
}

tv_status tv_stack_open(const struct tv_context *context, struct tv_arena *arena,
                        const struct tv_opened *opened, struct tv_strings paths, struct tv_hive_keys keys,
                        const struct tv_read_options *options, struct tv_reader **out, struct tv_error *err)
{
    static const struct tv_reader_class class = {.start = start, .measure = measure};
    const size_t n_opened = paths.count;
    struct stack *const stack = TV_NEW(arena, struct stack);
    struct member *const members = tv_arena_array(arena, n_opened, sizeof *members);
    TV_NEED(stack && members, err);
    *stack = (struct stack){
        .reader = {.class = &class, .n_rows.given = true, .fetches_rows = true, .rewindable = true},
        .arena = arena,
        .keys = keys,
        .has_null_words = options->nulls.count > 0,
        .has_source_column = options->source_column != NULL,
        .is_shared = options->share != NULL,
        .simd = context->settings.simd,
        .members = members,
        .n_members = n_opened};
    for (size_t i = 0; i < n_opened; i++) {
        members[i].opened = opened[i];
        stack->reader.n_rows.given &= opened[i].reader->n_rows.given;
        stack->reader.n_rows.value += opened[i].reader->n_rows.value;
        stack->reader.fetches_rows &= opened[i].reader->fetches_rows;
        stack->reader.is_text |= opened[i].reader->is_text;
        stack->reader.has_zones |= opened[i].reader->has_zones;
        stack->reader.resists_sharing |= opened[i].reader->resists_sharing;
        stack->reader.rewindable &= opened[i].reader->rewindable;
    }
    TV_NEED(join_histories(stack), err);
    if (options->share) divide(stack, options->share);
    *out = &stack->reader;
    TV_TRY(join_names(stack, options->source_column, err));
    TV_TRY(tv_declare(arena, options, stack->names, &stack->declarations, err));
    TV_TRY(type_keys(stack, paths, options->nulls, err));
    /* Types that do not meet are an error only in a column that is read. */
    if (!stack->reader.is_text && join_types(stack, NULL, &stack->reader.schema, err) == TV_ERR_MEMORY)
        return TV_ERR_MEMORY;
    return find_file_constants(stack, err);
}
