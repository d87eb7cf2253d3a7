#include "optimize/cardinality.h"

#include "expr/function.h"

#define SHARE_OF_EQUAL 0.05
#define SHARE_OF_COMPARISON 0.4
#define SHARE_OF_OTHER 0.2

static double share_of(const struct tv_expr *condition)
{
    if (tv_expr_is_call(condition, "&&")) return share_of(condition->args[0]) * share_of(condition->args[1]);
    if (tv_expr_is_call(condition, "||"))
        return 1 - (1 - share_of(condition->args[0])) * (1 - share_of(condition->args[1]));
    if (tv_expr_is_call(condition, "!")) return 1 - share_of(condition->args[0]);
    if (tv_expr_is_call(condition, "==")) return SHARE_OF_EQUAL;
    if (tv_expr_is_call(condition, "!=")) return 1 - SHARE_OF_EQUAL;
    return condition->n_args == 2 && condition->function->traits & TV_COMPARES ? SHARE_OF_COMPARISON
                                                                               : SHARE_OF_OTHER;
}

static struct tv_cardinality scaled(struct tv_cardinality of, double share)
{
    return (struct tv_cardinality){of.n_rows * share, of.share * share};
}

/* The keys of the smaller side are taken to be unique, and the larger one to refer to them. */
static struct tv_cardinality of_join(const struct tv_node *join, const struct tv_traits *traits)
{
    const struct tv_cardinality left = tv_node_cardinality(join->inputs[0]),
                                right = tv_node_cardinality(join->inputs[1]);
    const double right_share = tv_has_bit(traits->needs_matches, 0) ? right.share : 1;
    if (traits->only_drops_rows || left.n_rows * right.share >= right.n_rows * left.share)
        return scaled(left, right_share);
    return (struct tv_cardinality){TV_MAX(right.n_rows * left.share, left.n_rows * right_share),
                                   left.share * right_share};
}

struct tv_cardinality tv_node_cardinality(const struct tv_node *node)
{
    const struct tv_traits traits = tv_node_traits(node);
    if (node->n_inputs == 2 && traits.needs_matches && node->keys.count > 0) return of_join(node, &traits);
    if (node->n_inputs != 1) return (struct tv_cardinality){(double)tv_node_estimate(node), 1};
    struct tv_cardinality out = tv_node_cardinality(node->inputs[0]);
    if (node->condition) return scaled(out, share_of(node->condition));
    if (traits.kept_share > 0) return scaled(out, traits.kept_share);
    if (node->class->estimate && out.n_rows < (double)INT64_MAX)
        out.n_rows = (double)node->class->estimate(node, (uint64_t)out.n_rows);
    return out;
}
