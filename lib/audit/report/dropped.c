#include "audit/report/dropped.h"

#include "audit/report/origins.h"
#include "exec/ranges.h"

/* A bit for each row, by its number. */
struct row_set {
    struct tv_bytes bits;
    uint64_t last_row;
};

struct dropped {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    const struct tv_reader *reader;
    bool *is_whole;
    struct row_set selected;
    struct row_set hidden;
    bool lacks_origins;
};

static bool add_row(struct row_set *set, uint64_t row)
{
    if (row / 8 >= set->bits.size) {
        const size_t n_more = row / 8 + 1 - set->bits.size;
        char *const space = tv_bytes_reserve(&set->bits, n_more);
        if (!space) return false;
        memset(space, 0, n_more);
        set->bits.size += n_more;
    }
    ((uint8_t *)set->bits.data)[row / 8] |= 1U << row % 8;
    set->last_row = TV_MAX(set->last_row, row);
    return true;
}

static bool has_row(const struct row_set *set, uint64_t row)
{
    return row / 8 < set->bits.size && (set->bits.data[row / 8] >> row % 8 & 1);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    struct dropped *const dropped = (struct dropped *)op;
    TV_AUTO_VECTOR struct tv_vector *origins = NULL;
    TV_TRY(tv_batch_origins(batch, &origins, err));
    size_t n_passed = 0, n_nameless = 0;
    for (size_t i = 0; i < batch->n_rows; i++) {
        const bool is_selected = n_passed < batch->n_selected && tv_batch_row(batch, n_passed) == i;
        const uint64_t row = tv_origin_row((uint64_t)origins->i64[i]);
        n_passed += is_selected;
        n_nameless += row == 0 && !is_selected;
        dropped->lacks_origins |= row == 0;
        if (row > 0) TV_NEED(add_row(is_selected ? &dropped->selected : &dropped->hidden, row), err);
    }
    if (n_nameless == 0) return TV_OK;
    TV_AUTO_BATCH struct tv_batch nameless = {0};
    TV_NEED(tv_batch_init(&nameless, 0, n_nameless), err);
    return next->push(next, &nameless, err);
}

static tv_status fetch(void *state, size_t first, size_t n_rows, struct tv_batch *out, struct tv_error *err)
{
    const struct dropped *const dropped = state;
    TV_NEED(tv_batch_init(out, 0, n_rows) && (out->origins = tv_origins_new(0, first + 1, n_rows)), err);
    uint32_t *const rows = tv_alloc(n_rows, sizeof *rows);
    TV_NEED(rows, err);
    size_t n_dropped = 0;
    for (uint32_t i = 0; i < n_rows; i++) {
        const uint64_t row = first + i + 1;
        if (!has_row(&dropped->selected, row) && (*dropped->is_whole || has_row(&dropped->hidden, row)))
            rows[n_dropped++] = i;
    }
    tv_batch_select(out, rows, n_dropped);
    return TV_OK;
}

static tv_status rest(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    struct dropped *const dropped = (struct dropped *)op;
    const struct tv_history *const history = &dropped->reader->history;
    *dropped->is_whole = history->n_stages > 0 && history->stages[history->n_stages - 1].trusts_reader &&
                         history->stages[0].counted && !dropped->lacks_origins;
    const uint64_t n_read = *dropped->is_whole ? tv_origin_row(history->stages[0].counters[TV_ROWS_IN]) : 0;
    const struct tv_ranges rows = {TV_MAX(n_read, dropped->hidden.last_row), .fetch = fetch,
                                   .state = dropped};
    return tv_flow_from_ranges(dropped->exec, &rows, dropped->schema, out, err);
}

static void release(struct tv_op *op)
{
    tv_bytes_release(&((struct dropped *)op)->selected.bits);
    tv_bytes_release(&((struct dropped *)op)->hidden.bits);
}

tv_status tv_flow_dropped(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_reader *reader,
                          bool *is_whole, struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_ANY, .ordered = true, .process = process, .rest = rest, .release = release};
    struct dropped *const dropped = TV_NEW(exec->arena, struct dropped);
    TV_NEED(dropped, err);
    *dropped = (struct dropped){.op = {&class}, .exec = exec, .schema = (*flow)->schema, .reader = reader};
    dropped->is_whole = is_whole;
    return tv_flow_step(exec, flow, &dropped->op, dropped->schema, err);
}
