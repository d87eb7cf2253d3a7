#include "plan/nodes/join.h"
#include "base/list.h"
#include "cli/verb.h"
#include "column/cols.h"

struct join_args {
    bool kinds[TV_JOIN_ASOF];
    bool cross;
    bool upsert;
    const char *asof;
    const char *direction;
    const char *by;
    const char *where;
    const char *expect;
    const char *suffix;
    struct tv_join_spec spec;
};

#define JOIN(member) offsetof(struct join_args, member)

static const struct tv_option options[] = {
    {'b', "by", TV_OPT_COLUMNS, JOIN(by), "KEYS", "each a name or LEFT=RIGHT; else the shared names"},
    {0, "where", TV_OPT_TEXT, JOIN(where), "EXPR", "a pair of rows matches only if this is true"},
    {0, "inner", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_INNER]), NULL, "keep rows that match (the default)"},
    {0, "left", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_LEFT]), NULL, "also keep unmatched rows of the input"},
    {0, "right", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_RIGHT]), NULL, "also keep unmatched rows of FILE"},
    {0, "full", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_FULL]), NULL, "keep unmatched rows of both"},
    {0, "semi", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_SEMI]), NULL, "keep input rows that have a match"},
    {0, "anti", TV_OPT_FLAG, JOIN(kinds[TV_JOIN_ANTI]), NULL, "keep input rows that have none"},
    {0, "cross", TV_OPT_FLAG, JOIN(cross), NULL, "pair every row with every row"},
    {0, "upsert", TV_OPT_FLAG, JOIN(upsert), NULL, "update matching rows from FILE, and add its others"},
    {0, "patch", TV_OPT_FLAG, JOIN(spec.patches), NULL, "fill only the nulls of matching rows from FILE"},
    {0, "asof", TV_OPT_COLUMNS, JOIN(asof), "KEY", "match the last row of FILE at or before KEY"},
    {0, "direction", TV_OPT_TEXT, JOIN(direction), "WAY", "for --asof: backward, forward or nearest"},
    {0, "within", TV_OPT_TEXT, JOIN(spec.asof.within), "DISTANCE", "for --asof: match no row farther away"},
    {0, "strict", TV_OPT_FLAG, JOIN(spec.asof.is_strict), NULL, "for --asof: match no row with an equal KEY"},
    {0, "expect", TV_OPT_TEXT, JOIN(expect), "1:1|m:1|1:m", "fail if a key repeats on a side marked 1"},
    {0, "match-nulls", TV_OPT_FLAG, JOIN(spec.match_nulls), NULL, "let a null key match a null key"},
    {0, "suffix", TV_OPT_TEXT, JOIN(suffix), "L,R", "endings for clashing names, not .x,.y"},
    {0, "side-column", TV_OPT_TEXT, JOIN(spec.side_name), "NAME", "add a column of left, right or both"},
    {0},
};

static tv_status choose_kind(struct join_args *args, struct tv_error *err)
{
    size_t n_chosen = args->cross;
    for (enum tv_join_kind kind = TV_JOIN_INNER; kind < TV_JOIN_ASOF; kind++) {
        if (args->kinds[kind]) args->spec.kind = kind;
        n_chosen += args->kinds[kind];
    }
    if (args->asof) {
        args->spec.asof.is_inner = args->kinds[TV_JOIN_INNER];
        n_chosen += !args->kinds[TV_JOIN_LEFT] && !args->kinds[TV_JOIN_INNER];
        args->spec.kind = TV_JOIN_ASOF;
    }
    if (n_chosen > 1) return tv_fail(err, TV_ERR_USAGE, "give only one kind of join");
    if (args->where && (args->cross || args->asof || args->expect))
        return tv_fail(err, TV_ERR_USAGE, "--where goes with none of --cross, --asof and --expect");
    if (args->cross && args->by) return tv_fail(err, TV_ERR_USAGE, "--cross takes no --by");
    if (args->spec.side_name && (args->kinds[TV_JOIN_SEMI] || args->kinds[TV_JOIN_ANTI]))
        return tv_fail(err, TV_ERR_USAGE, "--semi and --anti add no columns, so they take no --side-column");
    if (args->suffix && !args->where && (args->kinds[TV_JOIN_SEMI] || args->kinds[TV_JOIN_ANTI]))
        return tv_fail(err, TV_ERR_USAGE, "--semi and --anti add no columns, so they take no --suffix");
    if (args->cross && args->spec.match_nulls)
        return tv_fail(err, TV_ERR_USAGE, "--cross has no keys, so it takes no --match-nulls");
    args->spec.natural = !args->by && !args->cross && !args->asof && !args->where;
    return TV_OK;
}

static tv_status parse_asof(struct join_args *args, struct tv_error *err)
{
    struct tv_asof *const asof = &args->spec.asof;
    if (!args->asof && (args->direction || asof->within || asof->is_strict))
        return tv_fail(err, TV_ERR_USAGE, "--direction, --within and --strict need --asof");
    while (args->direction && strcmp(args->direction, tv_asof_direction_names[asof->direction]) != 0)
        if (asof->direction++ == TV_ASOF_NEAREST)
            return tv_fail(err, TV_ERR_USAGE, "--direction takes backward, forward or nearest, not %s",
                           tv_quote_text(args->direction).text);
    if (asof->is_strict && asof->direction == TV_ASOF_NEAREST)
        return tv_fail(err, TV_ERR_USAGE, "--strict goes with --direction backward or forward");
    return TV_OK;
}

static tv_status parse_details(struct tv_arena *arena, struct join_args *args, struct tv_error *err)
{
    const char *const expect = args->expect ? args->expect : "m:m";
    if (strlen(expect) != 3 || !strchr("1m", expect[0]) || expect[1] != ':' || !strchr("1m", expect[2]))
        return tv_fail(err, TV_ERR_USAGE, "--expect takes 1:1, m:1 or 1:m, not %s",
                       tv_quote_text(expect).text);
    args->spec.unique_left = expect[0] == '1';
    args->spec.unique_right = expect[2] == '1';

    const char *const suffix = args->suffix ? args->suffix : ".x,.y";
    const char *const comma = strchr(suffix, ',');
    if (!comma || strchr(comma + 1, ','))
        return tv_fail(err, TV_ERR_USAGE,
                       "--suffix takes two endings with a comma between them, as _old,_new");
    args->spec.suffixes[1] = comma + 1;
    TV_NEED(args->spec.suffixes[0] = tv_arena_text(arena, suffix, (size_t)(comma - suffix)), err);
    return TV_OK;
}

static tv_status check_upsert(struct join_args *args, struct tv_error *err)
{
    const char *const option = args->upsert ? "--upsert" : "--patch";
    if (!args->by) return tv_fail(err, TV_ERR_USAGE, "%s needs --by", option);
    if ((args->spec.kind != TV_JOIN_LEFT &&
         (args->spec.kind != TV_JOIN_INNER || args->kinds[TV_JOIN_INNER])) ||
        args->where || args->suffix || args->spec.side_name)
        return tv_fail(err, TV_ERR_USAGE,
                       "%s takes no --where, --suffix or --side-column, and of the kinds only --left",
                       option);
    if (args->expect && !args->spec.unique_right)
        return tv_fail(err, TV_ERR_USAGE, "with %s, a key may not repeat on the right", option);
    if (args->spec.kind == TV_JOIN_INNER) args->spec.kind = args->upsert ? TV_JOIN_FULL : TV_JOIN_LEFT;
    args->spec.unique_right = true;
    return TV_OK;
}

static tv_status add_key(const struct tv_lowering *lowering, const char *text, size_t length,
                         struct tv_terms *keys, struct tv_error *err)
{
    struct tv_term key;
    TV_TRY(tv_term_parse_key(lowering->arena, tv_arena_text(lowering->arena, text, length),
                             &lowering->invocation->arguments, &key, err));
    TV_NEED(TV_PUSH(lowering->arena, *keys, key), err);
    return TV_OK;
}

static tv_status parse_keys(const struct tv_lowering *lowering, const struct join_args *args,
                            struct tv_node *join, struct tv_error *err)
{
    if (!args->by && !args->asof) return TV_OK;
    if (args->asof && args->asof[tv_cols_span(args->asof, ",")])
        return tv_fail(err, TV_ERR_USAGE, "--asof takes one key");
    const char *text = args->by ? args->by : args->asof;
    if (args->by && args->asof)
        TV_NEED(text = tv_arena_printf(lowering->arena, "%s,%s", args->by, args->asof), err);
    while (text) {
        const size_t length = tv_cols_span(text, ",");
        size_t left_length = tv_cols_span(text, ",=");
        if (left_length > 0 && strchr("<>!", text[left_length - 1])) left_length = length;
        TV_TRY(add_key(lowering, text, left_length, &join->keys, err));
        const size_t right_start = left_length + strspn(text + left_length, "=");
        if (left_length < length)
            TV_TRY(add_key(lowering, text + right_start, length - right_start, &join->right_keys, err));
        else
            TV_NEED(TV_PUSH(lowering->arena, join->right_keys, join->keys.at[join->keys.count - 1]), err);
        text = text[length] ? text + length + 1 : NULL;
    }
    return TV_OK;
}

static tv_status lower(const struct tv_lowering *lowering, const struct tv_node **out, struct tv_error *err)
{
    const struct tv_invocation *const invocation = lowering->invocation;
    struct join_args *const args = invocation->args;
    TV_TRY(tv_lower_operands(lowering, 1, 1, "a file to join", err));
    TV_TRY(choose_kind(args, err));
    TV_TRY(parse_asof(args, err));
    TV_TRY(parse_details(lowering->arena, args, err));
    const struct tv_node *sides[2];
    struct tv_node join = {&tv_join_node, &args->spec, lowering->stage, TV_COUNT(sides), .inputs = sides};
    if (args->upsert && args->spec.patches)
        return tv_fail(err, TV_ERR_USAGE, "give --upsert or --patch, not both");
    if (args->upsert || args->spec.patches) {
        TV_TRY(check_upsert(args, err));
        join.class = &tv_upsert_node;
    }
    TV_TRY(parse_keys(lowering, args, &join, err));
    if (args->where)
        TV_TRY(tv_expr_parse(lowering->arena, args->where, &invocation->arguments, &join.condition, err));
    if (strcmp(invocation->operands.at[0], "-") == 0 &&
        strcmp(invocation->common.input ? invocation->common.input : "-", "-") == 0)
        return tv_fail(err, TV_ERR_USAGE, "standard input cannot be both sides");
    lowering->invocation->common.read.types_are_shared = true;
    TV_TRY(tv_lower_input(lowering, &sides[0], err));
    TV_TRY(tv_lower_other_file(lowering, invocation->operands.at[0], &sides[1], err));
    return tv_node_new(lowering->arena, join, 0, out, err);
}

const struct tv_verb tv_verb_join = {
    .command = {.name = "tv-join",
                .summary = "combine the input with a file by keys",
                .usage = "[KIND] [--by KEYS] [--where EXPR] FILE",
                .example = "tv-join --left --by product prices.csv -i sales.csv",
                .options = options,
                .args_size = sizeof(struct join_args),
                .shared = TV_TAKES_TABLE | TV_TAKES_ARGS,
                .operands = TV_FILE_OPERANDS},
    .lower = lower,
};
