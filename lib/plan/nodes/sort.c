#include "base/list.h"
#include "column/text_facts.h"
#include "plan/bind.h"
#include "plan/compute.h"
#include "plan/explain.h"
#include "plan/nodes.h"
#include "plan/spell.h"

#include <inttypes.h>

static uint64_t top_of(const struct tv_node *node)
{
    return ((const struct tv_sort_spec *)node->spec)->top;
}

static tv_status bind(struct tv_plan *plan, struct tv_node *node, struct tv_error *err)
{
    TV_TRY(tv_bind_same_columns(plan, node, err));
    TV_TRY(tv_bind_keys(plan, &node->order, node->schema, err));
    struct tv_terms order = {0};
    for (const struct tv_term *key = node->order.at; key != TV_END(node->order); key++) {
        if (key->text && tv_expr_is_literal(key->expr)) {
            tv_fail(err, TV_ERR_USAGE, "the key %s is the same in every row", tv_expr_brief(key->expr).text);
            return tv_hint(err, "write a column's name, in backticks if it is not one word");
        }
        const bool reverses = tv_expr_is_call(key->expr, "desc");
        TV_TRY(tv_terms_add_key(plan, &order, key->name, reverses ? key->expr->args[0] : key->expr, err));
        order.at[order.count - 1].descending = key->descending != reverses;
    }
    node->order = order;
    return TV_OK;
}

static struct tv_traits traits(const struct tv_node *node)
{
    const bool keeps_all = top_of(node) == TV_ALL_ROWS;
    return (struct tv_traits){.uses_named_columns = true,
                              /* A stable sort keeps the order of any subset of its rows. */
                              .passes_filters = keeps_all && tv_node_is_row_local(node),
                              .why_filters_stay = keeps_all ? "a key of the sort depends on other rows"
                                                            : "the sort would keep other rows",
                              .sorts = true,
                              .top = {!keeps_all, top_of(node)},
                              .reads_first = 1,
                              .lineage = TV_LINEAGE_SAME_ROW,
                              .why_dropped = {"it does not sort among the top rows"},
                              .sharding = TV_SHARDS_AS_SORT};
}

static bool has_cut_key(const struct tv_sort_request *request, const struct tv_schema *schema)
{
    for (size_t i = 0; i < request->n_keys; i++)
        if (tv_field_is_cut(&schema->fields[request->keys[i].column])) return true;
    return false;
}

static tv_status build(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                       struct tv_error *err)
{
    struct tv_sort_request request = {.top = top_of(node),
                                      .bound = ((const struct tv_sort_spec *)node->spec)->bound};
    *out = build->inputs[0];
    const tv_status status = tv_terms_compute_order(build->exec, out, node->order, &request, err);
    if (status != TV_OK) return node->stage == TV_DEMANDED && status != TV_ERR_MEMORY ? TV_OK : status;
    if (has_cut_key(&request, (*out)->schema)) {
        /* Whether such a key has an order depends on all rows, so none is skipped before the sort that was
         * asked for. */
        request.bound = NULL;
        if (node->stage == TV_DEMANDED) {
            *out = build->inputs[0];
            return TV_OK;
        }
    }
    TV_TRY(tv_terms_compute_keys(build->exec, out, node->keys, &request.by, err));
    return tv_flow_sort(build->exec, out, &request, err);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_describe_keys(out, " ", node->order);
    if (top_of(node) != TV_ALL_ROWS) tv_bytes_printf(out, ", top %" PRIu64, top_of(node));
    tv_describe_terms(out, " by ", node->keys);
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    tv_spell_command(speller, node, "tv-sort", TV_BY_OPTION);
    for (size_t i = 0; i < node->order.count && !speller->problem; i++) {
        tv_spell_key(speller, &node->order.at[i]);
        if (node->order.at[i].descending) tv_bytes_add_text(&speller->word, ":desc");
        tv_spell_word(speller, NULL);
    }
    tv_spell_count(speller, "--top", (struct tv_count){top_of(node) != TV_ALL_ROWS, top_of(node)});
    tv_spell_keys(speller, node->keys);
}

const struct tv_node_class tv_sort_node = {.name = "sort",
                                           .bind = bind,
                                           .traits = traits,
                                           .build = build,
                                           .describe = describe,
                                           .spell = spell,
                                           .spells_unbound = true};
