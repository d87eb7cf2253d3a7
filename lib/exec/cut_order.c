#include "exec/cut_order.h"

#include "column/text_facts.h"
#include "format/text/cells.h"
#include "format/text/stats.h"

#include <pthread.h>

struct check {
    struct tv_op op;
    size_t column;
    const char *name;
    pthread_mutex_t lock;
    struct tv_text_stats stats;
};

static tv_status count(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                       struct tv_error *err)
{
    (void)local;
    struct check *const check = (struct check *)op;
    struct tv_text_stats stats = {0};
    for (size_t i = 0; i < batch->n_selected; i++) {
        union tv_cell cell;
        if (!tv_vector_get(batch->columns[check->column], tv_batch_row(batch, i), &cell)) continue;
        const struct tv_text text =
            tv_text_trim((struct tv_text){tv_str_data(&cell.str), tv_str_size(&cell.str)});
        if (!tv_text_is_null_word(text)) tv_text_stats_add(&stats, text);
    }
    pthread_mutex_lock(&check->lock);
    tv_text_stats_merge(&check->stats, &stats);
    pthread_mutex_unlock(&check->lock);
    return next->push(next, batch, err);
}

static tv_status judge(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out;
    const struct check *const check = (const struct check *)op;
    if (!tv_text_stats_misleads(&check->stats)) return TV_OK;
    const struct tv_field field = {
        check->name,
        {.id = TV_STR},
        .text = {.kind = TV_TEXT_UNORDERED,
                 .cause = "it was cut out of other text, and is mostly numbers or dates",
                 .hint = "convert it by int(), parse_number() or parse_date()"}};
    return tv_field_check_order(&field, err);
}

tv_status tv_flow_check_cut_order(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                                  struct tv_error *err)
{
    static const struct tv_op_class class = {
        .accepts = TV_ACCEPTS_SELECTION | TV_ACCEPTS_ENCODED, .process = count, .rest = judge};
    const struct tv_field *const field = &(*flow)->schema->fields[column];
    struct check *const check = TV_NEW(exec->arena, struct check);
    TV_NEED(check, err);
    *check = (struct check){{&class},
                            column,
                            field->name && *field->name ? field->name : field->origin,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    return tv_flow_step(exec, flow, &check->op, (*flow)->schema, err);
}
