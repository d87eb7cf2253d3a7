/* A join, after which each column that both sides have takes the right value in the rows that have a right
 * row. */
#include "column/shape.h"
#include "column/unify.h"
#include "exec/visit.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/nodes/join.h"
#include "plan/spell.h"

/* The spec, once bound. */
struct upsert {
    struct tv_join_spec join;
    const struct tv_schema *joined; /* the join's columns, of which the last tells the sides */
    size_t n_left;
    const size_t *updates; /* for each left one, the place of its new values or TV_NO_COLUMN */
};

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    const struct tv_schema *const left = node->inputs[TV_LEFT]->schema, *const right =
                                                                            node->inputs[TV_RIGHT]->schema;
    struct tv_join_spec spec = *(const struct tv_join_spec *)node->spec;
    /* No name that a user can type ends so. */
    spec.suffixes[TV_LEFT] = "";
    spec.suffixes[TV_RIGHT] = "\xff";
    spec.side_name = "\xfe";
    node->spec = &spec;
    TV_TRY(tv_join_bind(plan, node, err));
    const struct tv_schema *const joined = node->schema;
    size_t *const updates = tv_arena_array(plan->arena, left->n_fields, sizeof *updates);
    const size_t *const sources = tv_schema_places(plan->arena, right, joined);
    struct tv_schema *const schema = tv_schema_copy(plan->arena, joined, 0);
    const struct upsert upsert = {*(const struct tv_join_spec *)node->spec, joined, left->n_fields, updates};
    TV_AUTO_NAME_INDEX struct tv_name_index names = {0};
    TV_NEED(updates && sources && (node->schema = schema) && tv_name_index_init(&names, left) &&
                (node->spec = tv_arena_copy(plan->arena, &upsert, 1, sizeof upsert)),
            err);
    for (size_t k = 0; k < node->keys.count; k++)
        if (!node->keys.at[k].expr->column || !node->right_keys.at[k].expr->column)
            return tv_fail(err, TV_ERR_USAGE, "an update takes columns as keys, not %s",
                           tv_quote_text(node->keys.at[k].name).text);
    schema->n_fields = left->n_fields;
    for (size_t i = 0; i < left->n_fields; i++)
        updates[i] = TV_NO_COLUMN;
    for (size_t i = left->n_fields; i + 1 < joined->n_fields; i++) {
        size_t place = tv_name_index_match(&names, right->fields[sources[i]].name);
        if (place == TV_NO_COLUMN &&
            tv_schema_find(left, right->fields[sources[i]].name, &place, err) != TV_OK)
            return tv_error_prefix(err, "an update adds no columns, and the input has ");
        if (updates[place] != TV_NO_COLUMN)
            return tv_fail(err, TV_ERR_DUPLICATE_COLUMN, "two columns would replace %s",
                           tv_quote_text(left->fields[place].name).text);
        updates[place] = i;
        schema->fields[place] =
            (struct tv_field){left->fields[place].name, .nullable = true, .id = ++plan->last_id};
    }
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    (void)node;
    return (struct tv_traits){.can_fail = true,
                              .reads_first = 1U << TV_RIGHT,
                              .lineage = TV_LINEAGE_PAIR,
                              .why_dropped = {NULL, "no left row matches it"}};
}

/* A batch's rows, by the side that gives their values. */
struct sides {
    uint32_t *rows[2];
    size_t counts[2];
};

static bool merge(struct tv_vector **column, struct tv_vector *updates, const struct sides *sides)
{
    if (sides->counts[TV_RIGHT] == 0) return true;
    TV_AUTO_VECTOR struct tv_vector *merged =
        tv_vector_new((*column)->storage, sides->counts[TV_LEFT] + sides->counts[TV_RIGHT]);
    if (!merged) return false;
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++) {
        TV_AUTO_VECTOR struct tv_vector *values =
            tv_vector_take(side == TV_LEFT ? *column : updates, sides->rows[side], sides->counts[side]);
        if (!values || !tv_vector_place(merged, values, sides->rows[side], sides->counts[side])) return false;
    }
    return tv_vector_replace(column, tv_vector_move(&merged));
}

/* Replaces the nulls of a flat column. */
static bool patch(struct tv_vector **column, struct tv_vector *updates, size_t n_rows)
{
    const uint8_t *const valid = (*column)->valid;
    if (!valid) return true;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_rows, 2 * sizeof *rows);
    if (!rows) return false;
    struct sides sides = {{rows, rows + n_rows}, {0, 0}};
    for (uint32_t row = 0; row < n_rows; row++)
        sides.rows[!valid[row]][sides.counts[!valid[row]]++] = row;
    return merge(column, updates, &sides);
}

/* The two columns of each pair have one type. */
static tv_status update(void *state, struct tv_batch *batch, struct tv_error *err)
{
    const struct upsert *const upsert = state;
    const tv_str *const labels = batch->columns[upsert->joined->n_fields - 1]->str,
                        unmatched = tv_str_view("left", strlen("left"));
    TV_AUTO_FREE uint32_t *rows = tv_alloc(batch->n_rows, 2 * sizeof *rows);
    TV_NEED(rows, err);
    struct sides sides = {{rows, rows + batch->n_rows}, {0, 0}};
    for (uint32_t row = 0; row < batch->n_rows; row++) {
        const bool side = !tv_str_equal(&labels[row], &unmatched);
        sides.rows[side][sides.counts[side]++] = row;
    }
    for (size_t i = 0; i < upsert->n_left; i++) {
        if (upsert->updates[i] == TV_NO_COLUMN || batch->columns[i]->storage == TV_STORE_NONE) continue;
        struct tv_vector *const updates = batch->columns[upsert->updates[i]];
        TV_NEED(upsert->join.patches ? patch(&batch->columns[i], updates, batch->n_rows)
                                     : merge(&batch->columns[i], updates, &sides),
                err);
    }
    return TV_OK;
}

static tv_status meet(struct tv_arena *arena, struct tv_field *old, struct tv_field *new,
                      struct tv_error *err)
{
    struct tv_field common = *old;
    TV_NEED(tv_field_cover_list(arena, &common, new), err);
    if (!tv_field_stack(&common, new)) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is %s on the left and %s on the right",
                tv_quote_text(old->name).text, tv_type_name(tv_field_shown(old).type.id),
                tv_type_name(tv_field_shown(new).type.id));
        return tv_field_explain_text(tv_field_shown(old).type.id == TV_STR ? old : new, err);
    }
    *old = *new = common;
    new->id = 0;
    return TV_OK;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    const struct upsert *const upsert = node->spec;
    const struct tv_exec *const exec = build->exec;
    struct tv_node join = *node;
    /* tv-audit asks for a column of its own after the others. */
    struct tv_schema *const joined =
        tv_schema_copy(exec->arena, upsert->joined, node->schema->n_fields - upsert->n_left);
    TV_NEED(join.schema = joined, err);
    for (size_t i = upsert->n_left; i < node->schema->n_fields; i++)
        tv_schema_add(joined, &node->schema->fields[i]);
    TV_TRY(tv_join_build(&join, build, out, err));
    TV_TRY(tv_flow_select(exec, out, joined, err));
    struct tv_schema *const common = tv_schema_copy(exec->arena, (*out)->schema, 0);
    const size_t *const all = tv_first_columns(exec->arena, joined->n_fields, 0);
    TV_NEED(common && all, err);
    for (size_t i = 0; i < upsert->n_left; i++) {
        if (upsert->updates[i] != TV_NO_COLUMN)
            TV_TRY(meet(exec->arena, &common->fields[i], &common->fields[upsert->updates[i]], err));
        common->fields[i].id = node->schema->fields[i].id;
    }
    TV_TRY(tv_flow_pick(exec, out, (struct tv_columns){joined->n_fields, all}, common, err));
    return tv_flow_visit(exec, out, (struct tv_visit){.visit = update, .state = (void *)upsert}, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_join_node.describe(out, node);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_join_spec *const spec = node->spec;
    tv_spell_command(speller, node, "tv-join", TV_BY_PIPE);
    const struct tv_schema *const sides[] = {speller->stream, tv_spell_side(speller, node, TV_RIGHT)};
    if (speller->problem || speller->out->failed) return;
    tv_spell_flag(speller, spec->patches ? "--patch" : "--upsert", true);
    tv_spell_flag(speller, "--left", spec->kind == TV_JOIN_LEFT && !spec->patches);
    tv_spell_flag(speller, "--match-nulls", spec->match_nulls);
    if (spec->unique_left) tv_shell_option(speller->out, "--expect", "1:1");
    for (size_t i = 0; i < 2 * node->keys.count; i++) {
        if (i > 0) tv_bytes_add_char(&speller->word, i % 2 ? '=' : ',');
        speller->stream = sides[i % 2];
        tv_spell_key(speller, &node->lists[i % 2].at[i / 2]);
    }
    tv_spell_word(speller, "--by");
}

const struct tv_node_class tv_upsert_node = {
    .name = "upsert", .bind = bind, .traits = traits, .build = build, .describe = describe, .spell = spell};
