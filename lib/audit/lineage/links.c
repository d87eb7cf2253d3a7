#include "audit/lineage/links.h"

#include "audit/report/origins.h"
#include "exec/calls.h"
#include "exec/lift.h"
#include "exec/store.h"
#include "exec/visit.h"
#include "expr/bind.h"
#include "expr/frame.h"

#include <inttypes.h>

struct recording {
    struct tv_columns columns;
    bool with_ids;
    struct tv_store *store;
};

static tv_status record(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct recording *const recording = state;
    TV_AUTO_BATCH struct tv_batch copy = {0};
    TV_NEED(tv_batch_init(&copy, recording->columns.count + recording->with_ids, batch->n_rows), err);
    copy.position = batch->position;
    for (size_t i = 0; i < recording->columns.count; i++) {
        TV_TRY(tv_vector_unpack(&batch->columns[recording->columns.at[i]], err));
        copy.columns[i] = tv_vector_retain(batch->columns[recording->columns.at[i]]);
    }
    if (recording->with_ids) TV_TRY(tv_batch_origins(batch, &copy.columns[recording->columns.count], err));
    if (batch->selection) {
        uint32_t *const rows = tv_alloc(batch->n_selected, sizeof *rows);
        TV_NEED(rows, err);
        tv_batch_select(&copy, memcpy(rows, batch->selection, batch->n_selected * sizeof *rows),
                        batch->n_selected);
    }
    return tv_store_add(recording->store, &copy, err);
}

static void free_store(void *store)
{
    tv_store_free(store);
}

tv_status tv_flow_record(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns columns,
                         bool with_ids, struct tv_store **out, struct tv_error *err)
{
    struct recording *const recording = TV_NEW(exec->arena, struct recording);
    struct tv_schema *const schema = tv_schema_new(exec->arena, columns.count + 1);
    TV_NEED(recording && schema, err);
    for (size_t i = 0; i < columns.count; i++)
        tv_schema_add(schema, &(*flow)->schema->fields[columns.at[i]])->name = "";
    if (with_ids) tv_schema_add(schema, &(struct tv_field){.name = "", .type.id = TV_INT});
    *out = tv_store_new(exec, schema, TV_IN_MEMORY_FIRST);
    TV_NEED(*out && tv_arena_defer(exec->arena, free_store, *out), err);
    *recording = (struct recording){columns, with_ids, *out};
    return tv_flow_visit(exec, flow, (struct tv_visit){record, recording, .accepts = TV_ACCEPTS_ANY}, err);
}

struct following {
    const struct tv_exec *exec;
    struct tv_marks *marks;
    size_t table;
    bool backward;
};

static size_t last_column(const struct tv_flow *flow)
{
    return flow->schema->n_fields - 1;
}

/* A store with a row for each row made, and then that row's id. */
static tv_status replay_made(const struct following *way, struct tv_store *store, struct tv_flow **out,
                             struct tv_error *err)
{
    TV_TRY(tv_store_replay(way->exec, store, false, out, err));
    TV_TRY(tv_flow_identify(way->exec, out, way->marks, way->table, err));
    return tv_flow_add_origins(way->exec, out, "", err);
}

static tv_status follow_rows(const struct following *way, const struct tv_links *links, size_t input,
                             struct tv_error *err)
{
    struct tv_flow *flow = NULL;
    enum { PART, MADE };
    TV_TRY(replay_made(way, links->inputs[input], &flow, err));
    TV_TRY(tv_flow_keep_marked(way->exec, &flow, way->marks, way->backward ? MADE : PART, err));
    return tv_flow_mark_all(way->exec, flow, way->marks, way->backward ? PART : MADE, err);
}

/* Keeps the rows of one level, and drops that column. */
static tv_status keep_level(const struct tv_exec *exec, struct tv_flow **made, size_t level,
                            struct tv_error *err)
{
    const size_t ids = last_column(*made);
    const char *const text = tv_arena_printf(exec->arena, "level == %zu", level);
    const struct tv_expr *condition = NULL;
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*made)->schema, 0);
    TV_NEED(text && schema, err);
    schema->fields[ids - 1].name = "level";
    TV_TRY(tv_flow_relabel(exec, made, schema, err));
    TV_TRY(tv_expr_parse(exec->arena, text, NULL, &condition, err));
    TV_TRY(tv_flow_filter_by(exec, made, (struct tv_columns){0}, condition, err));
    return tv_flow_keep_then(exec, made, ids - 1, (struct tv_columns){1, &ids}, NULL, err);
}

/* For the rows in which all but the last n_dropped keys count. */
static tv_status follow_keys(const struct following *way, const struct tv_links *links, size_t input,
                             size_t n_dropped, struct tv_error *err)
{
    const struct tv_exec *const exec = way->exec;
    struct tv_flow *made = NULL;
    struct tv_flow *parts = NULL;
    TV_TRY(replay_made(way, links->output, &made, err));
    TV_TRY(tv_store_replay(exec, links->inputs[input], false, &parts, err));
    const size_t ids = last_column(parts);
    if (links->has_levels) TV_TRY(keep_level(exec, &made, ids - n_dropped, err));
    const struct tv_columns keys = {ids - n_dropped, tv_first_columns(exec->arena, ids + 1, 0)};
    const struct tv_join_request semi = {
        .kind = TV_JOIN_SEMI, .left_keys = keys, .right_keys = keys, .match_nulls = true};
    const struct tv_join_request *const request = tv_arena_copy(exec->arena, &semi, 1, sizeof semi);
    TV_NEED(keys.at && request, err);
    /* Where two inputs met, the keys of the result have the wider types. */
    TV_TRY(tv_flow_pick(exec, &parts, (struct tv_columns){ids + 1, keys.at}, made->schema, err));

    struct tv_flow *from = way->backward ? made : parts;
    struct tv_flow *to = way->backward ? parts : made;
    TV_TRY(tv_flow_keep_marked(exec, &from, way->marks, ids, err));
    TV_TRY(tv_flow_join(exec, &to, from, request, err));
    TV_TRY(tv_flow_mark_all(exec, to, way->marks, ids, err));
    return links->has_levels && n_dropped < ids ? follow_keys(way, links, input, n_dropped + 1, err) : TV_OK;
}

/* The number of ones in the group up to this offset. */
static void print_count(struct tv_bytes *out, int64_t offset)
{
    if (offset <= -TV_UNBOUNDED || offset >= TV_UNBOUNDED)
        tv_bytes_add_text(out, offset < 0 ? "0" : "sum(m)");
    else if (offset == 0)
        tv_bytes_add_text(out, "cumsum(m)");
    else if (offset < 0)
        tv_bytes_printf(out, "coalesce(lag(cumsum(m), %" PRId64 "), 0)", -offset);
    else
        tv_bytes_printf(out, "coalesce(lead(cumsum(m), %" PRId64 "), sum(m))", offset);
}

/* A condition over a column `m` of 0 and 1. It holds for the rows that read a row with 1 or, `backward`, that
 * such a row reads. */
static void print_condition(struct tv_bytes *out, const struct tv_frames *frames, bool backward)
{
    tv_bytes_add_text(out, "m == 1");
    for (const struct tv_frame_bounds *frame = frames->at; frame < frames->at + frames->count; frame++) {
        tv_bytes_add_text(out, " || ");
        print_count(out, backward ? -frame->first : frame->last);
        tv_bytes_add_text(out, " > ");
        print_count(out, (backward ? -frame->last : frame->first) - 1);
    }
}

/* Adds to a condition the same for a call over frames, whose keys are the columns from *column on. */
static tv_status add_call(const struct following *way, const struct tv_expr *call,
                          const struct tv_schema *schema, size_t *column, const struct tv_expr **condition,
                          struct tv_error *err)
{
    struct tv_arena *const arena = way->exec->arena;
    const struct tv_expr **const args =
        tv_arena_copy(arena, call->args, call->n_args, sizeof(struct tv_expr *));
    TV_NEED(args, err);
    TV_TRY(tv_expr_parse(arena, "sum(m)", NULL, &args[TV_OVER_AGGREGATE], err));
    for (size_t edge = 0; way->backward && edge < 2; edge++)
        TV_TRY(tv_framed_mirror(arena, call, edge, &args[TV_OVER_FROM + edge], err));
    size_t first = 0;
    const size_t n_keys = tv_framed_keys(call, &first);
    for (size_t arg = first; arg < first + n_keys; arg++) {
        const struct tv_expr *const key =
            tv_expr_leaf(arena, TV_EXPR_COLUMN, schema->fields[(*column)++].name);
        TV_TRY(tv_expr_fill(arena, tv_framed_bare_key(call, arg) == args[arg] ? "a" : "desc(a)", &key,
                            &args[arg], err));
    }
    const struct tv_expr *sides[] = {*condition, NULL};
    TV_TRY(tv_expr_call(arena, call->function->name, args, call->n_args, &sides[1], err));
    return tv_expr_fill(arena, "a || b > 0", sides, condition, err);
}

static tv_status follow_window(const struct following *way, const struct tv_links *links,
                               struct tv_error *err)
{
    const struct tv_exec *const exec = way->exec;
    struct tv_flow *flow = NULL;
    TV_TRY(replay_made(way, links->inputs[0], &flow, err));
    const size_t made = last_column(flow);
    const size_t part = made - 1;
    struct tv_exprs frame_keys = {0};
    TV_NEED(tv_frames_keys(exec->arena, links->frames, &frame_keys), err);
    const struct tv_columns keys = {part - frame_keys.count, tv_first_columns(exec->arena, part, 0)};
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    print_condition(&printed, links->frames, way->backward);
    const char *const text = tv_bytes_keep(&printed, exec->arena);
    TV_NEED(keys.at && text, err);

    const struct tv_expr *reached = NULL;
    TV_TRY(tv_flow_add_marks(exec, &flow, way->marks, way->backward ? made : part, "m", err));
    TV_TRY(tv_expr_parse(exec->arena, text, NULL, &reached, err));
    for (size_t i = keys.count; i < part; i++) {
        flow->schema->fields[i].id = 0;
        TV_NEED(flow->schema->fields[i].name = tv_arena_printf(exec->arena, "key %zu", i), err);
    }
    for (size_t i = 0, column = keys.count; i < links->frames->n_calls; i++)
        TV_TRY(add_call(way, links->frames->calls[i], flow->schema, &column, &reached, err));
    TV_TRY(tv_flow_filter_by(exec, &flow, keys, reached, err));
    return tv_flow_mark_all(exec, flow, way->marks, way->backward ? part : made, err);
}

tv_status tv_links_follow(const struct tv_exec *exec, const struct tv_links *links, struct tv_marks *marks,
                          size_t table, bool backward, struct tv_error *err)
{
    const struct following way = {exec, marks, table, backward};
    if (links->kind == TV_LINK_WINDOW) return follow_window(&way, links, err);
    for (size_t i = 0; i < links->n_inputs; i++) {
        if (links->kind == TV_LINK_ROWS) TV_TRY(follow_rows(&way, links, i, err));
        if (links->kind == TV_LINK_KEYS) TV_TRY(follow_keys(&way, links, i, 0, err));
    }
    return TV_OK;
}
