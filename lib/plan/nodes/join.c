/* What a join says of itself, to rules, to people and as a command. */
#include "plan/nodes/join.h"

#include "plan/explain.h"
#include "plan/spell.h"

static const char *const default_suffixes[] = {".x", ".y"};
const char *const tv_asof_direction_names[] = {
    [TV_ASOF_BACKWARD] = "backward", [TV_ASOF_FORWARD] = "forward", [TV_ASOF_NEAREST] = "nearest"};

static struct tv_traits traits(const struct tv_node *node)
{
    const struct tv_join_spec *const spec = node->spec;
    const bool only_tests = !tv_join_gives_right_columns(spec),
               checks = spec->unique_left || spec->unique_right;
    const bool is_local[] = {tv_terms_are_row_local(node->keys), tv_terms_are_row_local(node->right_keys)};
    /* A filter may go into a side whose columns the join never fills with nulls. */
    const unsigned safe = (is_local[TV_LEFT] && !tv_join_keeps_all_right(spec)) << TV_LEFT |
                          (is_local[TV_RIGHT] && (spec->kind == TV_JOIN_INNER || spec->kind == TV_JOIN_RIGHT))
                              << TV_RIGHT;
    return (struct tv_traits){
        .uses_named_columns = true,
        .passes_filters = checks ? 0 : safe,
        .why_filters_stay = checks ? "the join checks that keys do not repeat"
                                   : "it reads both sides, or one whose rows decide what else the join gives",
        .only_drops_rows = only_tests && is_local[TV_LEFT] && !checks,
        .needs_matches =
            checks || !is_local[TV_LEFT] || !is_local[TV_RIGHT] || spec->kind == TV_JOIN_ASOF
                ? 0
                : (spec->kind == TV_JOIN_INNER || spec->kind == TV_JOIN_RIGHT || spec->kind == TV_JOIN_SEMI)
                          << TV_LEFT |
                      !tv_join_keeps_all_right(spec) << TV_RIGHT,
        .ignores_order = (only_tests && is_local[TV_RIGHT]) << TV_RIGHT,
        .can_fail = spec->unique_left,
        .reads_first = 1U << TV_RIGHT,
        .lineage = only_tests ? TV_LINEAGE_SAME_ROW : TV_LINEAGE_PAIR,
        .why_dropped = {spec->kind == TV_JOIN_ANTI ? "a right row matches it" : "no right row matches it",
                        only_tests ? "this join only tests left rows against it" : "no left row matches it"},
        .sharding = TV_SHARDS_AS_JOIN};
}

/* As its option, without the dashes. */
static const char *kind_name(const struct tv_node *node)
{
    static const char *const names[] = {
        [TV_JOIN_INNER] = "inner", [TV_JOIN_LEFT] = "left", [TV_JOIN_RIGHT] = "right",
        [TV_JOIN_FULL] = "full",   [TV_JOIN_SEMI] = "semi", [TV_JOIN_ANTI] = "anti",
        [TV_JOIN_ASOF] = "asof",
    };
    const struct tv_join_spec *const spec = node->spec;
    const bool crosses =
        spec->kind == TV_JOIN_INNER && !spec->natural && node->keys.count == 0 && !node->condition;
    return crosses ? "cross" : names[spec->kind];
}

/* All are unset in any other kind of join. */
static void add_asof_options(struct tv_bytes *out, const struct tv_asof *asof)
{
    if (asof->is_inner) tv_bytes_add_text(out, " --inner");
    if (asof->direction != TV_ASOF_BACKWARD)
        tv_shell_option(out, "--direction", tv_asof_direction_names[asof->direction]);
    if (asof->is_strict) tv_bytes_add_text(out, " --strict");
    tv_shell_option(out, "--within", asof->within);
}

static void describe(struct tv_bytes *out, const struct tv_node *node)
{
    tv_bytes_printf(out, " (%s", kind_name(node));
    add_asof_options(out, &((const struct tv_join_spec *)node->spec)->asof);
    tv_bytes_add_char(out, ')');
    tv_describe_keys(out, " on ", node->keys);
    tv_describe_keys(out, " = ", node->right_keys);
    tv_describe_condition(out, " where ", node->condition);
}

/* The streams of both sides, and which of their columns tv-join will take for one pair of keys. */
struct spelling {
    const struct tv_schema *sides[2];
    struct tv_schema *stream;
    bool *is_key;
};

static void spell_pair(struct tv_speller *speller, const struct tv_node *node, size_t pair,
                       struct spelling *join)
{
    const struct tv_join_spec *const spec = node->spec;
    const struct tv_term *const left = &node->keys.at[pair], *const right = &node->right_keys.at[pair];
    const size_t places[] = {tv_schema_place(join->stream, left->column->id),
                             tv_schema_place(join->stream, right->column->id)};
    const tv_column_id merged = spec->merged ? spec->merged[pair] : 0;
    const bool would_merge = left->expr->column && right->expr->column && !join->is_key[places[TV_LEFT]];
    /* tv-join shows a pair of bare columns once, and keeps both of any other. */
    const bool keeps_both =
        would_merge && !merged &&
        (tv_join_keeps_all_right(spec) || tv_schema_place(node->schema, right->column->id) != TV_NO_COLUMN ||
         (node->condition && tv_expr_reads(node->condition, right->column->id)));
    if (would_merge && !keeps_both) join->is_key[places[TV_LEFT]] = join->is_key[places[TV_RIGHT]] = true;

    const size_t start = speller->word.size;
    speller->stream = join->sides[TV_LEFT];
    tv_bytes_add_text(&speller->word, keeps_both ? "coalesce(" : "");
    tv_spell_key(speller, left);
    tv_bytes_add_text(&speller->word, keeps_both ? ", null)=" : "=");
    const size_t middle = speller->word.size;
    speller->stream = join->sides[TV_RIGHT];
    tv_spell_key(speller, right);
    const char *const word = speller->word.data;
    if (would_merge && speller->word.size - middle == middle - 1 - start &&
        memcmp(word + start, word + middle, middle - 1 - start) == 0)
        speller->word.size = middle - 1;
}

static void spell_keys(struct tv_speller *speller, const struct tv_node *node, struct spelling *join)
{
    const struct tv_join_spec *const spec = node->spec;
    const size_t n_equal = node->keys.count - (spec->kind == TV_JOIN_ASOF);
    for (size_t pair = 0; pair < node->keys.count; pair++) {
        if (speller->word.size > 0) tv_bytes_add_char(&speller->word, ',');
        spell_pair(speller, node, pair, join);
        if (pair + 1 >= n_equal) tv_spell_word(speller, pair < n_equal ? "--by" : "--asof");
    }
}

static void spell_options(struct tv_speller *speller, const struct tv_join_spec *spec,
                          const char *const suffixes[2])
{
    add_asof_options(speller->out, &spec->asof);
    tv_spell_flag(speller, "--match-nulls", spec->match_nulls);
    if (spec->unique_left || spec->unique_right)
        tv_bytes_printf(speller->out, " --expect %c:%c", spec->unique_left ? '1' : 'm',
                        spec->unique_right ? '1' : 'm');
    tv_shell_option(speller->out, "--side-column", spec->side_name);
    if (strcmp(suffixes[0], default_suffixes[0]) == 0 && strcmp(suffixes[1], default_suffixes[1]) == 0)
        return;
    tv_bytes_printf(&speller->word, "%s,%s", suffixes[0], suffixes[1]);
    tv_spell_word(speller, "--suffix");
}

static bool has_ending(const struct tv_schema *schema, const char *ending)
{
    for (size_t i = 0; i < schema->n_fields; i++) {
        const char *const last = strrchr(schema->fields[i].name, '.');
        if (last && strcmp(last, ending) == 0) return true;
    }
    return false;
}

/* For a join that has none of its own: a pair that no earlier join has used, so that no names clash. */
static bool choose_suffixes(struct tv_arena *arena, const struct tv_schema *const sides[2],
                            const char *out[2])
{
    for (size_t which = 0; which < 2; which++) {
        out[which] = default_suffixes[which];
        for (size_t n = 2;
             out[which] && (has_ending(sides[0], out[which]) || has_ending(sides[1], out[which])); n++)
            out[which] = tv_arena_printf(arena, "%s%zu", default_suffixes[which], n);
    }
    return out[0] && out[1];
}

static void spell(struct tv_speller *speller, const struct tv_node *node)
{
    const struct tv_join_spec *const spec = node->spec;
    const char *suffixes[] = {spec->suffixes[0], spec->suffixes[1]};
    tv_spell_command(speller, node, "tv-join", TV_BY_PIPE);
    struct spelling join = {.sides = {speller->stream, tv_spell_side(speller, node, TV_RIGHT)}};
    if (speller->problem || speller->out->failed) return;
    if (!tv_join_gives_right_columns(spec) && !node->condition)
        memcpy(suffixes, default_suffixes, sizeof suffixes);
    speller->out->failed |= !suffixes[0] && !choose_suffixes(speller->plan->arena, join.sides, suffixes);
    const size_t n_left = join.sides[TV_LEFT]->n_fields, n_all = n_left + join.sides[TV_RIGHT]->n_fields;
    struct tv_schema *const stream = join.stream = tv_spell_schema(speller, n_all + 1);
    speller->out->failed |= !(join.is_key = tv_arena_array(speller->plan->arena, n_all, sizeof *join.is_key));
    if (speller->out->failed) return;
    for (size_t i = 0; i < n_all; i++)
        tv_schema_add(stream, i < n_left ? &join.sides[TV_LEFT]->fields[i]
                                         : &join.sides[TV_RIGHT]->fields[i - n_left]);

    if (spec->kind != TV_JOIN_ASOF && strcmp(kind_name(node), "inner") != 0)
        tv_bytes_printf(speller->out, " --%s", kind_name(node));
    spell_keys(speller, node, &join);
    stream->n_fields = n_left;
    for (size_t i = n_left; i < n_all; i++)
        if (!join.is_key[i]) stream->fields[stream->n_fields++] = stream->fields[i];
    speller->out->failed |=
        !tv_join_add_suffixes(speller->plan->arena, suffixes, stream, n_left, join.is_key);
    if (speller->out->failed) return;
    speller->stream = stream;
    if (node->condition) tv_spell_condition(speller, "--where", node->condition);
    if (!node->condition && node->keys.count == 0 && spec->kind != TV_JOIN_INNER)
        tv_shell_option(speller->out, "--where", "true");
    spell_options(speller, spec, suffixes);

    for (size_t k = 0; spec->merged && k < node->keys.count; k++)
        if (spec->merged[k])
            stream->fields[tv_schema_place(stream, node->keys.at[k].column->id)].id = spec->merged[k];
    if (spec->side) tv_schema_add(stream, spec->side);
    struct tv_error err;
    if (!tv_join_gives_right_columns(spec))
        speller->stream = join.sides[TV_LEFT];
    else if (tv_schema_check_names(stream, &err) != TV_OK)
        speller->problem = "a join whose names clash";
}

const struct tv_node_class tv_join_node = {.name = "join",
                                           .bind = tv_join_bind,
                                           .traits = traits,
                                           .build = tv_join_build,
                                           .describe = describe,
                                           .spell = spell};
