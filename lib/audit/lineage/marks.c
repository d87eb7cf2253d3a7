#include "audit/lineage/marks.h"

#include "audit/report/origins.h"
#include "exec/visit.h"

/* Tables are numbered far above the inputs, so that an error message never takes an id for an origin. */
#define FIRST_TABLE ((size_t)1 << 22)

uint64_t tv_row_id(size_t table, uint64_t row)
{
    return (uint64_t)(FIRST_TABLE + table) << TV_ORIGIN_ROW_BITS | row;
}

size_t tv_row_id_table(uint64_t id)
{
    return tv_origin_input(id) - FIRST_TABLE;
}

bool tv_marks_clear(struct tv_marks *marks)
{
    tv_marks_release(marks);
    for (struct tv_numbered_table *table = marks->tables; table < marks->tables + marks->n_tables; table++) {
        table->marks = tv_alloc_zeroed(table->n_rows / 64 + 1, sizeof *table->marks);
        if (!table->marks) return false;
        table->n_marks = table->n_rows;
    }
    return true;
}

void tv_marks_release(struct tv_marks *marks)
{
    for (size_t i = 0; i < marks->n_tables; i++) {
        tv_free(marks->tables[i].marks);
        marks->tables[i].marks = NULL;
        marks->tables[i].n_marks = 0;
    }
}

static inline _Atomic uint64_t *word_of(const struct tv_marks *marks, uint64_t id)
{
    const size_t table = tv_row_id_table(id);
    if (table >= marks->n_tables || tv_origin_row(id) - 1 >= marks->tables[table].n_marks) return NULL;
    return &marks->tables[table].marks[tv_origin_row(id) / 64];
}

bool tv_is_marked(const struct tv_marks *marks, uint64_t id)
{
    const _Atomic uint64_t *const word = word_of(marks, id);
    return word && (atomic_load_explicit(word, memory_order_relaxed) >> id % 64 & 1);
}

uint64_t tv_next_marked(const struct tv_marks *marks, size_t table, uint64_t first_row, uint64_t last_row)
{
    const struct tv_numbered_table *const rows = &marks->tables[table];
    for (uint64_t row = first_row; row <= TV_MIN(last_row, rows->n_marks); row = (row | 63) + 1) {
        const uint64_t word = rows->marks[row / 64] >> row % 64;
        if (word == 0) continue;
        row += (uint64_t)__builtin_ctzll(word);
        return row <= last_row ? row : 0;
    }
    return 0;
}

void tv_mark(const struct tv_marks *marks, uint64_t id)
{
    _Atomic uint64_t *const word = word_of(marks, id);
    if (word) atomic_fetch_or_explicit(word, (uint64_t)1 << id % 64, memory_order_relaxed);
}

struct identifying {
    struct tv_numbered_table *table;
    uint64_t first_id;
};

static tv_status identify(void *state, struct tv_batch *batch, struct tv_error *err)
{
    struct identifying *const identifying = state;
    const uint64_t first = identifying->first_id + identifying->table->n_rows;
    TV_NEED(tv_vector_replace(&batch->origins,
                              tv_origins_new(tv_origin_input(first), tv_origin_row(first), batch->n_rows)),
            err);
    for (size_t i = 0; batch->selection && i < batch->n_selected; i++)
        batch->origins->i64[batch->selection[i]] = (int64_t)(first + i);
    identifying->table->n_rows += batch->n_selected;
    return TV_OK;
}

tv_status tv_flow_identify(const struct tv_exec *exec, struct tv_flow **flow, struct tv_marks *marks,
                           size_t table, struct tv_error *err)
{
    struct identifying *const identifying = TV_NEW(exec->arena, struct identifying);
    TV_NEED(identifying, err);
    *identifying = (struct identifying){&marks->tables[table], tv_row_id(table, 1)};
    identifying->table->n_rows = 0;
    return tv_flow_visit(exec, flow,
                         (struct tv_visit){identify, identifying, TV_ACCEPTS_ANY, .ordered = true}, err);
}

struct looking {
    const struct tv_marks *marks;
    size_t column;
    tv_status (*look)(const struct tv_marks *marks, const uint64_t *ids, struct tv_batch *batch,
                      struct tv_error *err);
};

static tv_status look_at_ids(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct looking *const looking = state;
    struct tv_vector **const ids = &batch->columns[looking->column];
    TV_TRY(tv_vector_unpack(ids, err));
    TV_NEED(tv_vector_replace(ids, tv_vector_flatten(*ids)), err);
    return looking->look(looking->marks, (*ids)->values, batch, err);
}

static tv_status add_look(const struct tv_exec *exec, struct tv_flow **flow, struct looking looking,
                          const struct tv_schema *schema, struct tv_error *err)
{
    struct looking *const copy = tv_arena_copy(exec->arena, &looking, 1, sizeof looking);
    TV_NEED(copy, err);
    return tv_flow_visit(exec, flow, (struct tv_visit){look_at_ids, copy, TV_ACCEPTS_ANY, .schema = schema},
                         err);
}

static tv_status add_marks(const struct tv_marks *marks, const uint64_t *ids, struct tv_batch *batch,
                           struct tv_error *err)
{
    struct tv_vector *const marked = tv_vector_new(TV_STORE_I64, batch->n_rows);
    TV_NEED(tv_batch_add_column(batch, marked), err);
    for (size_t row = 0; row < batch->n_rows; row++)
        marked->i64[row] = tv_is_marked(marks, ids[row]);
    return TV_OK;
}

tv_status tv_flow_add_marks(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_marks *marks,
                            size_t ids, const char *name, struct tv_error *err)
{
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 1);
    TV_NEED(schema, err);
    tv_schema_add(schema, &(struct tv_field){.name = name, .type.id = TV_INT});
    return add_look(exec, flow, (struct looking){marks, ids, add_marks}, schema, err);
}

static tv_status keep_marked(const struct tv_marks *marks, const uint64_t *ids, struct tv_batch *batch,
                             struct tv_error *err)
{
    uint32_t *const rows = tv_alloc(batch->n_selected, sizeof *rows);
    TV_NEED(rows, err);
    size_t n_kept = 0;
    for (size_t i = 0; i < batch->n_selected; i++) {
        rows[n_kept] = (uint32_t)tv_batch_row(batch, i);
        n_kept += tv_is_marked(marks, ids[rows[n_kept]]);
    }
    tv_batch_select(batch, rows, n_kept);
    return TV_OK;
}

tv_status tv_flow_keep_marked(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_marks *marks,
                              size_t ids, struct tv_error *err)
{
    return add_look(exec, flow, (struct looking){marks, ids, keep_marked}, NULL, err);
}

static tv_status mark_all(const struct tv_marks *marks, const uint64_t *ids, struct tv_batch *batch,
                          struct tv_error *err)
{
    (void)err;
    for (size_t i = 0; i < batch->n_selected; i++)
        if (!tv_is_marked(marks, ids[tv_batch_row(batch, i)])) tv_mark(marks, ids[tv_batch_row(batch, i)]);
    return TV_OK;
}

tv_status tv_flow_mark_all(const struct tv_exec *exec, struct tv_flow *flow, const struct tv_marks *marks,
                           size_t ids, struct tv_error *err)
{
    TV_TRY(add_look(exec, &flow, (struct looking){marks, ids, mark_all}, NULL, err));
    return tv_flow_exhaust(exec, flow, err);
}
