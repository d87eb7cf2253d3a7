/* Opens a stack, and starts its members. */
#include "dataset/stack/members.h"
#include "dataset/together.h"
#include "format/text/values.h"

static tv_status type_text_together(struct tv_stack *stack, struct tv_error *err)
{
    TV_AUTO_FREE struct tv_text_member *texts = tv_alloc(stack->n_members, sizeof *texts);
    TV_NEED(texts, err);
    for (struct tv_stack_member *member = stack->members; member < stack->members + stack->n_members;
         member++) {
        for (size_t i = 0; i < member->opened.reader->schema->n_fields; i++)
            member->wanted[i] = !stack->hints->wanted || stack->hints->wanted[member->position[i]];
        texts[member - stack->members] =
            (struct tv_text_member){member->opened.reader, member->wanted, member->position,
                                    stack->is_shared ? &member->share : NULL};
    }
    return tv_type_together(stack->arena, texts, stack->n_members, stack->names->n_fields, err);
}

/* The bound holds for a member only if that has the key as the stack had it on opening. */
static void pass_top_on(const struct tv_stack *stack, struct tv_stack_member *member)
{
    const size_t key = stack->hints->top ? tv_stack_own_column(member, stack->hints->top_key) : TV_NO_COLUMN;
    if (key == TV_NO_COLUMN || stack->reader.schema->fields[stack->hints->top_key].type.id == TV_NULL ||
        !tv_type_equal(&member->opened.reader->schema->fields[key].type,
                       &stack->reader.schema->fields[stack->hints->top_key].type))
        return;
    member->hints.top = stack->hints->top;
    member->hints.top_key = key;
}

static bool needs_converting(const struct tv_stack *stack, const struct tv_stack_member *member)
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
    struct tv_stack *const stack = (struct tv_stack *)reader;
    stack->hints = hints;
    TV_TRY(type_text_together(stack, err));

    size_t first_input = hints->first_input;
    reader->guessed = false;
    for (struct tv_stack_member *member = stack->members; member < stack->members + stack->n_members;
         member++) {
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
        if (inner->fetches_rows) inner->schema = member->schema_on_opening;
        pass_top_on(stack, member);
        member->n_users = 1;
        member->was_read = false;
        /* Such an input has its types without a start. */
        if (!inner->fetches_rows || !tv_stack_is_ruled_out(stack, member))
            TV_TRY(inner->class->start(inner, &member->hints, &member->source, err));
        tv_input_rest(member->opened.input);
        first_input += inner->history.n_inputs;
        reader->guessed |= inner->guessed;
    }
    TV_TRY(tv_stack_join_types(stack, hints->wanted, &reader->schema, err));
    TV_TRY(tv_stack_fill_by_keys(stack, err));
    for (struct tv_stack_member *member = stack->members; member < stack->members + stack->n_members;
         member++)
        member->hints.defers = hints->defers && !needs_converting(stack, member);
    stack->source = (struct tv_stack_source){.source = {.class = &tv_stack_source_class}, .stack = stack};
    *out = &stack->source.source;
    return TV_OK;
}

/* The stages of one stream are the stack's too. Those of several would make no one history. */
static bool join_histories(struct tv_stack *stack)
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
static void divide(const struct tv_stack *stack, const struct tv_share *share)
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
    static const struct tv_reader_class class = {.start = start};
    const size_t n_opened = paths.count;
    struct tv_stack *const stack = TV_NEW(arena, struct tv_stack);
    struct tv_stack_member *const members = tv_arena_array(arena, n_opened, sizeof *members);
    TV_NEED(stack && members, err);
    *stack = (struct tv_stack){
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
        members[i].schema_on_opening = opened[i].reader->schema;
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
    TV_TRY(tv_stack_join_names(stack, options->source_column, err));
    TV_TRY(tv_declare(arena, options, stack->names, &stack->declarations, err));
    TV_TRY(tv_stack_type_keys(stack, paths, options->nulls, err));
    /* Types that do not meet are an error only in a column that is read. */
    if (!stack->reader.is_text &&
        tv_stack_join_types(stack, NULL, &stack->reader.schema, err) == TV_ERR_MEMORY)
        return TV_ERR_MEMORY;
    return tv_stack_find_file_constants(stack, err);
}
