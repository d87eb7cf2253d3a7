#include "table.h"

#include "plan/bind.h"

#include <stdio.h>

#define N_REGIONS 4

enum { ID, VALUE, CATEGORY, REGION };

struct table {
    struct tv_schema *schema;
    struct tv_batch rows;
    size_t batch_rows;
};

struct scan {
    struct tv_source source;
    const struct table *table;
    const size_t *columns;
    size_t n_columns;
    size_t next_row;
};

static tv_status next_piece(struct tv_source *source, void *first_row, bool *found, struct tv_error *err)
{
    (void)err;
    struct scan *scan = (struct scan *)source;
    *found = scan->next_row < scan->table->rows.n_rows;
    *(size_t *)first_row = scan->next_row;
    scan->next_row += scan->table->batch_rows;
    return TV_OK;
}

static tv_status decode(struct tv_source *source, void *first_row, struct tv_receiver *next,
                        struct tv_error *err)
{
    const struct scan *scan = (struct scan *)source;
    const struct tv_batch *rows = &scan->table->rows;
    const size_t first = *(size_t *)first_row, n_rows = TV_MIN(scan->table->batch_rows, rows->n_rows - first);
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_NEED(tv_batch_init(&batch, scan->n_columns, n_rows), err);
    for (size_t i = 0; i < scan->n_columns; i++)
        TV_NEED(batch.columns[i] = tv_vector_slice(rows->columns[scan->columns[i]], first, n_rows), err);
    return next->push(next, &batch, err);
}

static tv_status build_scan(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                            struct tv_error *err)
{
    static const struct tv_source_class class = {
        .local_size = sizeof(size_t), .next_piece = next_piece, .decode = decode};
    const struct tv_exec *exec = build->exec;
    const struct table *table = node->spec;
    struct scan *scan = TV_NEW(exec->arena, struct scan);
    size_t *columns = tv_arena_array(exec->arena, node->schema->n_fields, sizeof *columns);
    TV_NEED(scan && columns, err);
    for (size_t i = 0; i < node->schema->n_fields; i++)
        columns[i] = tv_schema_index(table->schema, node->schema->fields[i].name);
    *scan = (struct scan){{.class = &class}, table, columns, node->schema->n_fields, 0};
    return tv_flow_from_source(exec, &scan->source, node->schema, out, err);
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_NEED(node->schema = tv_plan_columns(plan, ((const struct table *)node->spec)->schema), err);
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.uses_named_columns = true};
}

static struct tv_vector *make_ids(const struct shape *shape)
{
    struct tv_vector *ids = tv_vector_new(TV_STORE_I64, shape->n_rows);
    uint64_t state = 1;
    for (size_t row = 0; ids && row < shape->n_rows; row++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        const size_t other = shape->shuffled ? (state >> 33) % (row + 1) : row;
        if (other != row) ids->i64[row] = ids->i64[other];
        ids->i64[other] = (int64_t)row;
    }
    return ids;
}

static struct tv_vector *make_values(const struct tv_vector *ids)
{
    struct tv_vector *values = tv_vector_new(TV_STORE_F64, ids->n_rows);
    for (size_t row = 0; values && row < ids->n_rows; row++)
        values->f64[row] = (double)ids->i64[row] / 1000;
    return values;
}

static struct tv_vector *make_texts(const struct tv_vector *ids, const char *prefix, size_t n_texts,
                                    bool plain)
{
    TV_AUTO_VECTOR struct tv_vector *dictionary = tv_vector_new(TV_STORE_STR, n_texts);
    if (!dictionary) return NULL;
    for (size_t i = 0; i < n_texts; i++) {
        char text[64];
        if (!tv_vector_set_text(dictionary, i, text,
                                (size_t)snprintf(text, sizeof text, "%s_%zu", prefix, i)))
            return NULL;
    }
    TV_AUTO_VECTOR struct tv_vector *coded = tv_vector_coded(dictionary, ids->n_rows);
    if (!coded) return NULL;
    for (size_t row = 0; row < ids->n_rows; row++)
        coded->codes[row] = (uint32_t)((size_t)ids->i64[row] % n_texts);
    return plain ? tv_vector_flatten(coded) : tv_vector_move(&coded);
}

static bool add_column(struct tv_arena *arena, struct table *table, const struct shape *shape, size_t column)
{
    static const struct tv_field fields[] = {
        [ID] = {.name = "id", .type.id = TV_INT},
        [VALUE] = {.name = "value", .type.id = TV_FLOAT},
        [CATEGORY] = {.name = "category", .type.id = TV_STR},
        [REGION] = {.name = "region", .type.id = TV_STR},
    };
    struct tv_field *field = tv_schema_add(table->schema, &fields[column > REGION ? VALUE : column]);
    if (column > REGION) field->name = tv_arena_printf(arena, "value%zu", column);
    struct tv_vector **columns = table->rows.columns;
    if (column == ID)
        columns[column] = make_ids(shape);
    else if (column == CATEGORY)
        columns[column] = make_texts(columns[ID], "cat", shape->n_categories, shape->plain);
    else if (column == REGION)
        columns[column] = make_texts(columns[ID], "region", N_REGIONS, shape->plain);
    else
        columns[column] = make_values(columns[ID]);
    return field->name && columns[column];
}

static void release_rows(void *rows)
{
    tv_batch_release(rows);
}

const struct tv_node *table_node(struct tv_arena *arena, const struct shape *shape, size_t batch_rows)
{
    static const struct tv_node_class class = {
        .name = "table", .bind = bind, .traits = traits, .build = build_scan};
    struct table *table = TV_NEW(arena, struct table);
    if (!table || !tv_arena_defer(arena, release_rows, &table->rows)) return NULL;
    table->schema = tv_schema_new(arena, shape->n_columns);
    table->batch_rows = batch_rows;
    if (!table->schema || !tv_batch_init(&table->rows, shape->n_columns, shape->n_rows)) return NULL;
    for (size_t column = 0; column < shape->n_columns; column++)
        if (!add_column(arena, table, shape, column)) return NULL;
    return tv_arena_copy(arena, &(struct tv_node){&class, table, .stage = 1}, 1, sizeof(struct tv_node));
}
