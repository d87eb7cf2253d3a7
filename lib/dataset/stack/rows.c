/* Gives the members' batches one after another, with the stack's columns. */
#include "dataset/stack/members.h"
#include "format/text/values.h"

struct local {
    struct tv_stack_member *member;
    const struct tv_source_class *class; /* the member's */
    void *inner;
};

/* Gives a member's batches the stack's columns. */
struct adapter {
    struct tv_receiver receiver;
    const struct tv_stack *stack;
    const struct tv_stack_member *member;
    struct tv_receiver *next;
};

static tv_status fill_gaps(const struct adapter *adapter, struct tv_batch *batch, struct tv_error *err)
{
    const struct tv_stack *const stack = adapter->stack;
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    for (size_t i = 0; i < batch->n_columns; i++) {
        if (batch->columns[i]) continue;
        const enum tv_storage storage = tv_type_storage(&stack->reader.schema->fields[i].type);
        union tv_cell cell;
        const bool has_value =
            stack->fills[i] &&
            tv_vector_get(stack->fills[i], (size_t)(adapter->member - stack->members), &cell);
        batch->columns[i] = has_value ? tv_vector_constant(storage, &cell, batch->n_rows)
                                      : tv_nulls_get(&nulls, storage, batch->n_rows);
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
static void leave(struct tv_stack_member *member)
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
static bool pass_tests_on(const struct tv_stack *stack, struct tv_stack_member *member)
{
    const struct tv_schema *const own = member->opened.reader->schema;
    if (stack->hints->n_tests == 0 || member->hints.tests) return true;
    struct tv_zone_test *const tests = tv_arena_array(stack->arena, stack->hints->n_tests, sizeof *tests);
    for (size_t k = 0; tests && k < stack->hints->n_tests; k++) {
        struct tv_zone_test test = stack->hints->tests[k];
        const struct tv_field *const joint = &stack->reader.schema->fields[test.column];
        test.column = tv_stack_own_column(member, test.column);
        if (test.column != TV_NO_COLUMN && tv_type_equal(&own->fields[test.column].type, &joint->type))
            tests[member->hints.n_tests++] = test;
    }
    member->hints.tests = tests;
    return tests != NULL;
}

bool tv_stack_is_ruled_out(const struct tv_stack *stack, const struct tv_stack_member *member)
{
    return stack->hints->skips_input && stack->hints->skips_input[member - stack->members] &&
           !member->opened.reader->guessed && !tv_input_is_live(member->opened.input);
}

static bool skip_if_ruled_out(const struct tv_stack *stack, const struct tv_stack_member *member)
{
    const struct tv_reader *const reader = member->opened.reader;
    if (!tv_stack_is_ruled_out(stack, member)) return false;
    tv_meter_add(stack->hints->meter, TV_FILES_SKIPPED, 1);
    /* The shares of a file count its rows once. */
    if (member->share.from == 0) tv_meter_add(stack->hints->meter, TV_ROWS_SKIPPED, reader->n_rows.value);
    return true;
}

static tv_status next_piece(struct tv_source *base, void *state, bool *found, struct tv_error *err)
{
    struct tv_stack_source *const source = (struct tv_stack_source *)base;
    struct local *const local = state;
    for (; source->n_ended < source->stack->n_members; source->n_ended++) {
        struct tv_stack_member *const member = &source->stack->members[source->n_ended];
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
    struct adapter adapter = {{adapt}, ((struct tv_stack_source *)base)->stack, local->member, next};
    const tv_status status =
        local->class->decode(local->member->source, local->inner, &adapter.receiver, err);
    leave(local->member);
    return status;
}

const struct tv_source_class tv_stack_source_class = {.local_size = sizeof(struct local),
                                                      .next_piece = next_piece,
                                                      .decode = decode,
                                                      .release_local = release_local};
