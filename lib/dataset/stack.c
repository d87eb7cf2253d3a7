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
    atomic_size_t n_users; /* its pieces under way, and one while it has more */
};

struct stack {
    struct tv_reader reader;
    struct tv_arena *arena;
    const struct tv_schema *names;
    bool has_source_column; /* as the last */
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
    const struct tv_field *const fields = adapter->stack->reader.schema->fields;
    const char *const name = tv_input_name(adapter->member->opened.input);
    const union tv_cell file = {.str = tv_str_view(name, strlen(name))};
    for (size_t i = 0; i < batch->n_columns; i++) {
        if (batch->columns[i]) continue;
        const enum tv_storage storage = tv_type_storage(&fields[i].type);
        const bool is_source = adapter->stack->has_source_column && i + 1 == batch->n_columns;
        batch->columns[i] = storage == TV_STORE_NONE
                                ? tv_vector_new(storage, batch->n_rows)
                                : tv_vector_constant(storage, is_source ? &file : NULL, batch->n_rows);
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
        const size_t position = test.column;
        for (test.column = 0; test.column < own->n_fields && member->position[test.column] != position;)
            test.column++;
        const struct tv_type *const type =
            test.column == own->n_fields ? NULL : &own->fields[test.column].type;
        if (type && tv_type_equal(type, &joint->type)) tests[member->hints.n_tests++] = test;
    }
    member->hints.tests = tests;
    return tests != NULL;
}

static tv_status next_piece(struct tv_source *base, void *state, bool *found, struct tv_error *err)
{
    struct stack_source *const source = (struct stack_source *)base;
    struct local *const local = state;
    for (; source->n_ended < source->stack->n_members; source->n_ended++) {
        struct member *const member = &source->stack->members[source->n_ended];
        if (source->stack->is_shared && member->share.from == member->share.to) continue;
        if (local->member != member) {
            release_local(local);
            const struct tv_source_class *const class = member->source->class;
            *local = (struct local){member, class, tv_alloc_zeroed(1, class->local_size)};
            TV_NEED(local->inner && pass_tests_on(source->stack, member), err);
        }
        TV_TRY(local->class->next_piece(member->source, local->inner, found, err));
        if (*found) {
            member->n_users++;
            break;
        }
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

/* `n_having` counts the members that have each column. */
static tv_status add_types(const struct stack *stack, const struct member *member, struct tv_schema *joint,
                           size_t *n_having, struct tv_error *err)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    for (size_t i = 0; i < own->n_fields; i++) {
        struct tv_field *const field = &joint->fields[member->position[i]];
        if (n_having[member->position[i]]++ == 0) {
            const char *const name = field->name;
            *field = own->fields[i];
            field->name = name;
        } else if (!tv_field_stack(field, &own->fields[i])) {
            /* As text, the values of all files can then be read as the declared type. */
            if (stack->declarations[member->position[i]].given) {
                *field =
                    (struct tv_field){field->name, {.id = TV_STR}, .nullable = true, .origin = field->origin};
                continue;
            }
            tv_fail(err, TV_ERR_TYPE_MISMATCH, "column %s is %s in %s, but %s in the files before it",
                    tv_quote_text(field->name).text, tv_type_name(own->fields[i].type.id),
                    tv_input_name(member->opened.input), tv_type_name(field->type.id));
            return tv_field_explain_text(field->text.cause ? field : &own->fields[i], err);
        }
    }
    return TV_OK;
}

static tv_status start(struct tv_reader *reader, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    static const struct tv_source_class class = {.local_size = sizeof(struct local),
                                                 .next_piece = next_piece,
                                                 .decode = decode,
                                                 .release_local = release_local};
    struct stack *const stack = (struct stack *)reader;
    struct tv_schema *const schema = tv_schema_copy(stack->arena, stack->names, 0);
    TV_AUTO_FREE size_t *n_having = tv_alloc_zeroed(stack->names->n_fields, sizeof *n_having);
    TV_NEED(schema && n_having, err);
    stack->hints = hints;
    TV_TRY(type_text_together(stack, err));

    size_t first_input = hints->first_input;
    reader->guessed = false;
    for (struct member *member = stack->members; member < stack->members + stack->n_members; member++) {
        struct tv_reader *const inner = member->opened.reader;
        member->hints =
            (struct tv_read_hints){.wanted = member->wanted,
                                   .origins = hints->origins,
                                   .first_input = first_input,
                                   .may_guess = hints->may_guess,
                                   .ignores_nullable = hints->ignores_nullable,
                                   .share = stack->is_shared && inner->is_divisible ? &member->share : NULL,
                                   .meter = hints->meter};
        member->n_users = 1;
        TV_TRY(inner->class->start(inner, &member->hints, &member->source, err));
        TV_TRY(add_types(stack, member, schema, n_having, err));
        tv_input_rest(member->opened.input);
        first_input += inner->history.n_inputs;
        reader->guessed |= inner->guessed;
    }
    for (size_t i = 0; i < schema->n_fields; i++)
        schema->fields[i].nullable |= n_having[i] < stack->n_members;

    const size_t last = schema->n_fields - 1;
    if (stack->has_source_column && (!hints->wanted || hints->wanted[last]))
        schema->fields[last] = (struct tv_field){.name = schema->fields[last].name, .type.id = TV_STR};
    reader->schema = schema;
    stack->source = (struct stack_source){.source = {.class = &class}, .stack = stack};
    *out = &stack->source.source;
    return TV_OK;
}

/* Makes *names the names so far and the member's new ones, with room for one more. */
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

    *names = tv_schema_copy(arena, *names, n_new + 1);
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
                        const struct tv_opened *opened, size_t n_opened,
                        const struct tv_read_options *options, struct tv_reader **out, struct tv_error *err)
{
    static const struct tv_reader_class class = {.start = start};
    struct stack *const stack = TV_NEW(arena, struct stack);
    struct member *const members = tv_arena_array(arena, n_opened, sizeof *members);
    TV_NEED(stack && members, err);
    *stack = (struct stack){.reader = {.class = &class, .rewindable = true},
                            .arena = arena,
                            .has_source_column = options->source_column != NULL,
                            .is_shared = options->share != NULL,
                            .simd = context->settings.simd,
                            .members = members,
                            .n_members = n_opened};
    for (size_t i = 0; i < n_opened; i++) {
        members[i].opened = opened[i];
        stack->reader.is_text |= opened[i].reader->is_text;
        stack->reader.has_zones |= opened[i].reader->has_zones;
        stack->reader.resists_sharing |= opened[i].reader->resists_sharing;
        stack->reader.rewindable &= opened[i].reader->rewindable;
    }
    TV_NEED(join_histories(stack), err);
    if (options->share) divide(stack, options->share);
    *out = &stack->reader;
    TV_TRY(join_names(stack, options->source_column, err));
    return tv_declare(arena, options, stack->names, &stack->declarations, err);
}
