/* A schema holds its levels, so one pass over the input finds them, and a second gives the rows. */
#include "dataset/levels.h"

#include "keys/key_table.h"

struct factor {
    size_t column;
    struct tv_key_table *table;
    struct tv_vector *levels;
};

struct levelled {
    struct tv_reader reader;
    struct tv_arena *arena;
    struct tv_reader *inner;
    const struct tv_declaration *declarations;
};

/* The rows of one start. */
struct levelled_source {
    struct tv_source source;
    struct tv_source_class class;
    struct tv_source *inner;
    struct factor *factors;
    size_t n_factors;
};

struct stage {
    struct tv_receiver receiver;
    const struct levelled_source *source;
    struct tv_receiver *next;
};

static tv_status learn_column(const struct factor *factor, const struct tv_batch *batch, struct tv_error *err)
{
    struct tv_vector *const text = batch->columns[factor->column];
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_rows, sizeof *rows);
    TV_NEED(rows, err);
    size_t n_values = 0;
    for (size_t row = 0; row < batch->n_rows; row++)
        if (!text->valid || text->valid[row]) rows[n_values++] = (uint32_t)row;
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_take(text, rows, n_values);
    TV_NEED(values, err);
    return tv_key_table_insert(factor->table, &values, n_values, rows, err);
}

static tv_status learn(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct levelled_source *const source = ((struct stage *)receiver)->source;
    TV_TRY(tv_batch_conform(batch, 0, err));
    for (size_t i = 0; i < source->n_factors; i++)
        TV_TRY(learn_column(&source->factors[i], batch, err));
    return TV_OK;
}

static tv_status number_column(const struct factor *factor, struct tv_batch *batch, struct tv_error *err)
{
    struct tv_vector **const text = &batch->columns[factor->column];
    TV_AUTO_FREE uint32_t *ids = tv_alloc(batch->n_rows, sizeof *ids);
    TV_AUTO_VECTOR struct tv_vector *numbers = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(ids && numbers, err);
    TV_TRY(tv_key_table_find(factor->table, text, batch->n_rows, ids, err));
    for (size_t row = 0; row < batch->n_rows; row++) {
        numbers->i64[row] = ids[row];
        TV_NEED(ids[row] != TV_NULL_ROW || tv_vector_set_null(numbers, row), err);
    }
    TV_NEED(tv_vector_replace(text, tv_vector_move(&numbers)), err);
    return TV_OK;
}

static tv_status number(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct stage *const stage = (struct stage *)receiver;
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    for (size_t i = 0; i < stage->source->n_factors; i++)
        TV_TRY(number_column(&stage->source->factors[i], batch, err));
    return stage->next->push(stage->next, batch, err);
}

static tv_status next_piece(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    struct tv_source *const inner = ((struct levelled_source *)base)->inner;
    return inner->class->next_piece(inner, local, found, err);
}

static tv_status decode(struct tv_source *base, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct levelled_source *const source = (struct levelled_source *)base;
    struct stage stage = {{number}, source, next};
    return source->inner->class->decode(source->inner, local, &stage.receiver, err);
}

static void release_factors(void *argument)
{
    const struct levelled_source *const source = argument;
    for (size_t i = 0; i < source->n_factors; i++) {
        tv_key_table_free(source->factors[i].table);
        tv_vector_release(source->factors[i].levels);
    }
}

static bool keep_levels(struct factor *factor)
{
    const size_t n_levels = tv_key_table_size(factor->table);
    TV_AUTO_FREE uint32_t *ids = tv_alloc(n_levels, sizeof *ids);
    for (size_t i = 0; ids && i < n_levels; i++)
        ids[i] = (uint32_t)i;
    factor->levels = ids ? tv_key_table_column(factor->table, 0, ids, n_levels) : NULL;
    return factor->levels != NULL;
}

static tv_status find_levels(const struct levelled *levelled, const bool *wanted,
                             struct levelled_source *source, struct tv_error *err)
{
    struct tv_reader *const inner = levelled->inner;
    const size_t n_columns = inner->schema->n_fields;
    struct tv_read_hints *const hints = TV_NEW(levelled->arena, struct tv_read_hints);
    bool *const is_factor = tv_arena_array(levelled->arena, n_columns, sizeof *is_factor);
    source->factors = tv_arena_array(levelled->arena, n_columns, sizeof *source->factors);
    TV_NEED(hints && is_factor && source->factors && tv_arena_defer(levelled->arena, release_factors, source),
            err);
    for (size_t i = 0; i < n_columns; i++)
        is_factor[i] = levelled->declarations[i].id == TV_FACTOR && (!wanted || wanted[i]);
    if (!memchr(is_factor, true, n_columns)) return TV_OK;

    struct tv_source *rows = NULL;
    hints->wanted = is_factor;
    TV_TRY(inner->class->start(inner, hints, &rows, err));
    for (size_t i = 0; i < n_columns; i++) {
        if (!is_factor[i] || inner->schema->fields[i].type.id != TV_STR) continue;
        struct factor *const factor = &source->factors[source->n_factors++];
        factor->column = i;
        TV_NEED(factor->table = tv_key_table_new(&(enum tv_storage){TV_STORE_STR}, 1), err);
    }
    struct stage stage = {{learn}, source, NULL};
    TV_TRY(tv_source_drain(rows, &stage.receiver, err));
    for (size_t i = 0; i < source->n_factors; i++)
        TV_NEED(keep_levels(&source->factors[i]), err);
    return TV_OK;
}

static tv_status start(struct tv_reader *reader, const struct tv_read_hints *hints, struct tv_source **out,
                       struct tv_error *err)
{
    const struct levelled *const levelled = (struct levelled *)reader;
    struct tv_reader *const inner = levelled->inner;
    struct levelled_source *const source = TV_NEW(levelled->arena, struct levelled_source);
    struct tv_read_hints *const untested = tv_arena_copy(levelled->arena, hints, 1, sizeof *hints);
    TV_NEED(source && untested, err);
    TV_TRY(find_levels(levelled, hints->wanted, source, err));
    TV_TRY(inner->class->start(inner, untested, &source->inner, err));

    struct tv_schema *const schema = tv_schema_copy(levelled->arena, inner->schema, 0);
    TV_NEED(schema, err);
    for (const struct factor *factor = source->factors; factor < source->factors + source->n_factors;
         factor++)
        schema->fields[factor->column].type = (struct tv_type){
            .id = TV_FACTOR, .n_levels = factor->levels->n_rows, .levels = factor->levels->str};
    reader->schema = schema;
    reader->guessed = inner->guessed;
    source->class = (struct tv_source_class){.local_size = source->inner->class->local_size,
                                             .next_piece = next_piece,
                                             .decode = decode,
                                             .release_local = source->inner->class->release_local};
    source->source.class = &source->class;
    *out = &source->source;
    return TV_OK;
}

tv_status tv_levels_open(struct tv_arena *arena, const struct tv_declaration *declarations,
                         struct tv_reader **reader, struct tv_error *err)
{
    static const struct tv_reader_class class = {.start = start};
    struct tv_reader *const inner = *reader;
    size_t column = 0;
    while (column < inner->schema->n_fields && declarations[column].id != TV_FACTOR)
        column++;
    if (column == inner->schema->n_fields) return TV_OK;
    if (!inner->rewindable) {
        const char *const name = inner->schema->fields[column].name;
        tv_fail(err, TV_ERR_USAGE,
                "the levels of column %s need the whole input, which --infer and --live do not wait for",
                tv_quote_text(name).text);
        return tv_hint(
            err, "read it as text, then give the levels, as in tv-mutate 'size=factor(size, \"S\", \"L\")'");
    }
    struct levelled *const levelled = TV_NEW(arena, struct levelled);
    TV_NEED(levelled, err);
    *levelled = (struct levelled){*inner, arena, inner, declarations};
    levelled->reader.class = &class;
    levelled->reader.by_input = NULL;
    levelled->reader.resists_sharing = true;
    *reader = &levelled->reader;
    return TV_OK;
}
