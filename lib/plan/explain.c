#include "plan/explain.h"

#include "column/cols.h"
#include "column/print.h"
#include "expr/function.h"

#include <inttypes.h>

bool tv_item_is_bare(const struct tv_item *item)
{
    if (item->kind != TV_ITEM_EXPR) return item->kind == TV_ITEM_COLS;
    return item->expr->kind == TV_EXPR_COLUMN && (!item->name || strcmp(item->name, item->expr->text) == 0);
}

static void print_value(struct tv_bytes *out, const struct tv_item *item)
{
    if (item->kind == TV_ITEM_EXPR)
        tv_expr_print(out, item->expr);
    else
        tv_bytes_add_text(out, item->text);
}

void tv_item_print(struct tv_bytes *out, const struct tv_item *item)
{
    if (item->kind == TV_ITEM_EXPR && tv_item_is_bare(item)) {
        tv_cols_quote(out, item->expr->text);
        return;
    }
    if (item->name && (item->kind == TV_ITEM_EXPR || item->kind == TV_ITEM_ACROSS)) {
        tv_cols_quote(out, item->name);
        tv_bytes_add_char(out, '=');
    }
    print_value(out, item);
}

void tv_item_print_key(struct tv_bytes *out, const struct tv_item *item)
{
    print_value(out, item);
    if (item->descending) tv_bytes_add_text(out, ":desc");
}

const char *tv_join_kind_name(const struct tv_join_spec *join)
{
    static const char *const names[] = {
        [TV_JOIN_INNER] = "inner", [TV_JOIN_LEFT] = "left", [TV_JOIN_RIGHT] = "right",
        [TV_JOIN_FULL] = "full",   [TV_JOIN_SEMI] = "semi", [TV_JOIN_ANTI] = "anti",
        [TV_JOIN_ASOF] = "asof",
    };
    const bool crosses = join->kind == TV_JOIN_INNER && !join->natural && join->left_keys.count == 0;
    return crosses ? "cross" : names[join->kind];
}

static void describe_items(struct tv_bytes *out, const char *opening, struct tv_items items,
                           void (*print)(struct tv_bytes *, const struct tv_item *))
{
    for (size_t i = 0; i < items.count; i++) {
        tv_bytes_add_text(out, i == 0 ? opening : ", ");
        print(out, &items.at[i]);
    }
}

static void describe_read(struct tv_bytes *out, const void *spec)
{
    const struct tv_read_spec *const read = spec;
    const size_t n_shown = read->paths.count > 4 ? 3 : read->paths.count;
    for (size_t i = 0; i < n_shown; i++)
        tv_bytes_printf(out, " %s", strcmp(read->paths.at[i], "-") == 0 ? "stdin" : read->paths.at[i]);
    if (n_shown < read->paths.count) tv_bytes_printf(out, " and %zu more", read->paths.count - n_shown);
}

static void describe_filter(struct tv_bytes *out, const void *spec)
{
    const struct tv_filter_spec *const filter = spec;
    if (filter->predicate) {
        tv_bytes_add_char(out, ' ');
        tv_expr_print(out, filter->predicate);
    }
    if (filter->complete) tv_bytes_printf(out, " complete in %s", filter->complete);
    describe_items(out, " by ", filter->by, tv_item_print);
}

static void describe_select(struct tv_bytes *out, const void *spec)
{
    const struct tv_select_spec *const select = spec;
    describe_items(out, select->drop ? " all but " : " ", select->columns, tv_item_print);
}

static void describe_rename(struct tv_bytes *out, const void *spec)
{
    const struct tv_rename_spec *const rename = spec;
    for (size_t i = 0; i < rename->count; i++)
        tv_bytes_printf(out, "%s%s=%s", i == 0 ? " " : ", ", rename->new_names[i], rename->old_names[i]);
}

static void describe_mutate(struct tv_bytes *out, const void *spec)
{
    const struct tv_mutate_spec *const mutate = spec;
    describe_items(out, " ", mutate->columns, tv_item_print);
    describe_items(out, " by ", mutate->by, tv_item_print);
}

static void describe_group(struct tv_bytes *out, const void *spec)
{
    const struct tv_group_spec *const group = spec;
    if (group->phase != TV_GROUP_WHOLE)
        tv_bytes_add_text(out, group->phase == TV_GROUP_PARTIAL ? " (partial)" : " (merge)");
    describe_items(out, " ", group->results, tv_item_print);
    describe_items(out, " by ", group->keys, tv_item_print);
}

static void describe_sort(struct tv_bytes *out, const void *spec)
{
    const struct tv_sort_spec *const sort = spec;
    describe_items(out, " ", sort->keys, tv_item_print_key);
    if (sort->top != TV_ALL_ROWS) tv_bytes_printf(out, ", top %" PRIu64, sort->top);
    describe_items(out, " by ", sort->by, tv_item_print);
}

static void describe_slice(struct tv_bytes *out, const void *spec)
{
    const struct tv_slice_spec *const slice = spec;
    if (slice->n_kept != TV_ALL_ROWS) tv_bytes_printf(out, " first %" PRIu64, slice->n_kept);
    if (slice->n_skipped > 0) tv_bytes_printf(out, " after row %" PRIu64, slice->n_skipped);
    describe_items(out, " by ", slice->by, tv_item_print);
}

static void describe_longer(struct tv_bytes *out, const void *spec)
{
    const struct tv_longer_spec *const longer = spec;
    tv_bytes_printf(out, " %s%s", longer->separator ? "parts of " : "", longer->columns);
}

static void describe_wider(struct tv_bytes *out, const void *spec)
{
    const struct tv_wider_spec *const wider = spec;
    if (wider->aggregate) tv_bytes_printf(out, " %s of", wider->aggregate->name);
    tv_bytes_printf(out, " %s under %s", wider->values_from, wider->names_from);
}

static void describe_relocate(struct tv_bytes *out, const void *spec)
{
    const struct tv_relocate_spec *const relocate = spec;
    tv_bytes_printf(out, " %s", relocate->columns);
    if (relocate->before) tv_bytes_printf(out, " before %s", relocate->before);
    if (relocate->after) tv_bytes_printf(out, " after %s", relocate->after);
}

static void describe_tail(struct tv_bytes *out, const void *spec)
{
    const struct tv_tail_spec *const tail = spec;
    tv_bytes_printf(out, " %" PRIu64, tail->n_kept);
    describe_items(out, " by ", tail->by, tv_item_print);
}

void tv_draw_print(struct tv_bytes *out, const struct tv_draw *draw)
{
    char fraction[TV_NUMBER_MAX_BYTES];
    *tv_print_dec(fraction, draw->size, TV_SAMPLE_PLACES, &(struct tv_spelling){.kept = true}) = '\0';
    if (draw->is_fraction)
        tv_bytes_printf(out, " --fraction %s", fraction);
    else
        tv_bytes_printf(out, " -n %" PRIu64, draw->size);
    if (draw->seed != 0) tv_bytes_printf(out, " --seed %" PRIu64, draw->seed);
    if (draw->rest) tv_bytes_add_text(out, " --rest");
}

static void describe_sample(struct tv_bytes *out, const void *spec)
{
    const struct tv_sample_spec *const sample = spec;
    tv_draw_print(out, &sample->draw);
    describe_items(out, " by ", sample->by, tv_item_print);
}

static void describe_join(struct tv_bytes *out, const void *spec)
{
    const struct tv_join_spec *const join = spec;
    tv_bytes_printf(out, " (%s%s)", join->natural ? "natural " : "", tv_join_kind_name(join));
    describe_items(out, " on ", join->left_keys, tv_item_print_key);
    describe_items(out, " = ", join->right_keys, tv_item_print_key);
}

void tv_node_describe(struct tv_bytes *out, const struct tv_node *node)
{
    static const struct {
        const struct tv_node_class *class;
        void (*describe)(struct tv_bytes *out, const void *spec);
    } describers[] = {
        {&tv_read_node, describe_read},     {&tv_filter_node, describe_filter},
        {&tv_select_node, describe_select}, {&tv_rename_node, describe_rename},
        {&tv_mutate_node, describe_mutate}, {&tv_group_node, describe_group},
        {&tv_sort_node, describe_sort},     {&tv_slice_node, describe_slice},
        {&tv_join_node, describe_join},     {&tv_longer_node, describe_longer},
        {&tv_wider_node, describe_wider},   {&tv_relocate_node, describe_relocate},
        {&tv_tail_node, describe_tail},     {&tv_sample_node, describe_sample},
    };
    tv_bytes_add_text(out, node->class->name);
    for (size_t i = 0; i < TV_COUNT(describers); i++)
        if (describers[i].class == node->class) describers[i].describe(out, node->spec);
}

struct listing {
    struct tv_bytes *out;
    const struct tv_rewrite *rewrite;
    bool shows_columns;
    struct tv_error *err;
};

static void list_columns(struct tv_bytes *out, const struct tv_schema *names, const bool *wanted)
{
    size_t n_wanted = 0;
    for (size_t c = 0; wanted && c < names->n_fields; c++)
        n_wanted += wanted[c];
    if (!wanted || n_wanted == names->n_fields) return;
    tv_bytes_printf(out, ", %zu of %zu columns", n_wanted, names->n_fields);
    for (size_t c = 0, n_listed = 0; c < names->n_fields; c++)
        if (wanted[c]) tv_bytes_printf(out, "%s%s", n_listed++ == 0 ? ": " : ", ", names->fields[c].name);
}

/* In the order in which rows flow, with any input but the first set in. */
static tv_status list_nodes(const struct listing *listing, const struct tv_node *node, const bool *wanted,
                            int depth)
{
    const struct tv_schema *names = NULL;
    bool **needed = NULL;
    if (listing->shows_columns) TV_TRY(tv_rewrite_names(listing->rewrite, node, &names, listing->err));
    if (names && node->n_inputs > 0)
        TV_TRY(tv_plan_needs(listing->rewrite->plan, node, wanted, &needed, listing->err));
    for (size_t i = 0; i < node->n_inputs; i++)
        TV_TRY(list_nodes(listing, node->inputs[i], needed ? needed[i] : NULL, depth + (i > 0)));
    tv_bytes_printf(listing->out, "%*s", 2 + 4 * depth, "");
    tv_node_describe(listing->out, node);
    if (names && node->class == &tv_read_node) list_columns(listing->out, names, wanted);
    tv_bytes_add_char(listing->out, '\n');
    return TV_OK;
}

tv_status tv_plan_explain(struct tv_bytes *out, const struct tv_rewrite *rewrite,
                          const struct tv_node *before, const struct tv_node *after, struct tv_error *err)
{
    tv_bytes_add_text(out, "before:\n");
    TV_TRY(list_nodes(&(struct listing){out, rewrite, false, err}, before, NULL, 0));
    tv_bytes_add_text(out, "after:\n");
    TV_TRY(list_nodes(&(struct listing){out, rewrite, true, err}, after, NULL, 0));
    tv_bytes_add_text(out, rewrite->events ? "rules:\n" : "rules: none applies\n");
    for (const struct tv_rule_event *event = rewrite->events; event; event = event->next)
        tv_bytes_printf(out, "  %s %s: %s\n", event->fired ? "fired  " : "blocked", event->rule, event->text);
    TV_NEED(!out->failed, err);
    return TV_OK;
}
