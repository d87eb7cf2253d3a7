/* The way back from nodes to the verbs that lower to them. */
#include "verbs/spell.h"

#include "cli/command.h"
#include "column/cols.h"
#include "expr/function.h"
#include "expr/grammar.h"
#include "expr/resolve.h"
#include "plan/explain.h"
#include "plan/patterns.h"

#include <inttypes.h>

static tv_status build_piped(const struct tv_node *node, const struct tv_build *build, struct tv_flow **out,
                             struct tv_error *err)
{
    if (!node->spec) return tv_signal(err, TV_SCHEMA_UNKNOWN);
    return tv_flow_concat(build->exec, NULL, 0, node->spec, out, err);
}

const struct tv_node_class tv_piped_node = {.name = "piped", .build = build_piped};

struct speller {
    struct tv_bytes *out;
    const char *const *options;
    struct tv_arena arena;
    struct tv_bytes word;        /* the one being written */
    struct tv_strings arguments; /* those that the command has been given, each as NAME=VALUE */
    size_t arguments_capacity;
    bool piped;            /* a command comes before the next one */
    size_t depth;          /* of sides */
    const char *input;     /* for the next command's -i */
    const char *unspelled; /* what no command can say */
};

static void spell(struct speller *speller, const struct tv_node *node);

static void end_word(struct speller *speller)
{
    const char *const word = tv_bytes_keep(&speller->word, &speller->arena);
    speller->word.size = 0;
    speller->out->failed |= !word;
    tv_bytes_add_char(speller->out, ' ');
    if (word) tv_shell_quote(speller->out, word);
}

static void end_operand(struct speller *speller)
{
    if (speller->word.size > 1 && speller->word.data[0] == '-')
        speller->unspelled = "an operand like an option";
    end_word(speller);
}

static void add_flag(struct speller *speller, const char *option, bool set)
{
    if (set) tv_bytes_printf(speller->out, " %s", option);
}

static void add_count(struct speller *speller, const char *option, struct tv_count count)
{
    if (count.given) tv_bytes_printf(speller->out, " %s %" PRIu64, option, count.value);
}

static void need_argument(struct speller *speller, const char *assignment)
{
    struct tv_strings *const known = &speller->arguments;
    if (!assignment ||
        !tv_reserve(&known->at, &speller->arguments_capacity, known->count + 1, sizeof(char *))) {
        speller->out->failed = true;
        return;
    }
    for (size_t i = 0; i < known->count; i++) {
        if (strncmp(known->at[i], assignment, strcspn(assignment, "=") + 1) != 0) continue;
        if (strcmp(known->at[i], assignment) != 0) speller->unspelled = "an --arg with two values";
        return;
    }
    known->at[known->count++] = assignment;
}

static void note_argument(void *state, const struct tv_expr *node)
{
    struct speller *const speller = state;
    if (node->kind == TV_EXPR_ARGUMENT)
        need_argument(speller, tv_arena_printf(&speller->arena, "%s=%s", node->text, node->value));
}

static void note_arguments(struct speller *speller, const struct tv_item *item)
{
    if (item->kind == TV_ITEM_EXPR) {
        tv_expr_walk(item->expr, note_argument, speller);
        return;
    }
    for (size_t i = 0; item->arguments && i < item->arguments->count; i++)
        need_argument(speller, item->arguments->at[i]);
}

static void begin_command(struct speller *speller, const char *name)
{
    tv_bytes_printf(speller->out, "%s%s", speller->piped ? " | " : "", name);
    tv_shell_option(speller->out, "-i", speller->input);
    speller->input = NULL;
    speller->piped = true;
}

static void end_command(struct speller *speller, const struct tv_node *node)
{
    for (size_t i = 0; i < speller->arguments.count; i++)
        tv_shell_option(speller->out, "--arg", speller->arguments.at[i]);
    speller->arguments.count = 0;
    if (speller->options && node->stage > 0)
        tv_bytes_add_text(speller->out, speller->options[node->stage - 1]);
}

/* In a command, a new column called true or null hides that constant from the rest of its list. */
static void check_constants(struct speller *speller, struct tv_items items, const struct tv_item *maker)
{
    if (maker->kind != TV_ITEM_EXPR || !tv_keyword_spelled(maker->name, strlen(maker->name))) return;
    const struct tv_schema made = {1, &(struct tv_field){.name = maker->name}, 1};
    for (const struct tv_item *item = maker + 1; item < items.at + items.count; item++)
        if (item->kind == TV_ITEM_EXPR && !item->text && !tv_expr_keeps_meaning(item->expr, &made))
            speller->unspelled = "a constant after a column of its name";
}

/* As one word. */
static void add_list(struct speller *speller, const char *option, struct tv_items items)
{
    if (items.count == 0) return;
    for (const struct tv_item *item = items.at; item < items.at + items.count; item++) {
        if (item > items.at) tv_bytes_add_char(&speller->word, ',');
        tv_item_print(&speller->word, item);
        note_arguments(speller, item);
        check_constants(speller, items, item);
    }
    add_flag(speller, option, option != NULL);
    end_operand(speller);
}

static void add_assignment(struct speller *speller, const struct tv_item *item)
{
    if (tv_item_is_bare(item)) {
        tv_cols_quote(&speller->word, item->name);
        tv_bytes_add_char(&speller->word, '=');
        tv_expr_print(&speller->word, item->expr);
    } else {
        tv_item_print(&speller->word, item);
    }
    note_arguments(speller, item);
    end_operand(speller);
}

static void add_assignments(struct speller *speller, struct tv_items items)
{
    const char *across = NULL;
    for (size_t i = 0; i < items.count; i++) {
        add_assignment(speller, &items.at[i]);
        if (items.at[i].kind == TV_ITEM_ACROSS) across = items.at[i].across;
    }
    tv_shell_option(speller->out, "--across", across);
}

static void add_condition(struct speller *speller, const struct tv_expr *condition)
{
    tv_expr_print(&speller->word, condition);
    if (speller->word.size > 0 && speller->word.data[0] == '-') {
        speller->word.size = 0;
        tv_bytes_add_char(&speller->word, '(');
        tv_expr_print(&speller->word, condition);
        tv_bytes_add_char(&speller->word, ')');
    }
    tv_expr_walk(condition, note_argument, speller);
    end_word(speller);
}

static void add_typing_options(struct speller *speller, const struct tv_read_options *options)
{
    for (size_t i = 0; i < options->nulls.count; i++)
        tv_shell_option(speller->out, "--null", options->nulls.at[i]);
    for (size_t i = 0; i < options->types.count; i++)
        tv_shell_option(speller->out, "--type", options->types.at[i]);
    tv_shell_option(speller->out, "--schema", options->schema_path);
    add_count(speller, "--infer", options->infer);
}

static void add_layout_options(struct speller *speller, const struct tv_read_options *options)
{
    tv_shell_option(speller->out, "--from", options->from);
    tv_shell_option(speller->out, "--sep", options->separator);
    tv_shell_option(speller->out, "--quote", options->quote);
    tv_shell_option(speller->out, "--decimal", options->decimal_mark);
    tv_shell_option(speller->out, "--comment", options->comment);
    tv_shell_option(speller->out, "--encoding", options->encoding);
    tv_shell_option(speller->out, "--source-column", options->source_column);
    add_flag(speller, "--header", options->header);
    add_flag(speller, "--no-header", options->no_header);
    add_flag(speller, "--ragged", options->ragged);
    add_count(speller, "--skip", options->skip);
    add_count(speller, "--skip-after-header", options->skip_after_header);
    add_count(speller, "--skip-footer", options->skip_footer);
    add_count(speller, "--rows", options->rows);
}

/* The spec of a node that reads one file without the options that `add` writes; NULL for any other. */
static const struct tv_read_spec *reads_without(const struct tv_node *node,
                                                void (*add)(struct speller *, const struct tv_read_options *))
{
    if (node->class != &tv_read_node) return NULL;
    const struct tv_read_spec *const read = node->spec;
    TV_AUTO_BYTES struct tv_bytes options = {0};
    add(&(struct speller){.out = &options}, &read->options);
    return read->paths.count == 1 && options.size == 0 && !options.failed ? read : NULL;
}

static void add_path(struct speller *speller, const char *path)
{
    if (speller->depth > 0 && strcmp(path, "-") == 0) speller->unspelled = "standard input in a side";
    tv_bytes_add_text(&speller->word, path);
    end_operand(speller);
}

static void spell_scan(struct speller *speller, const struct tv_scan *scan, struct tv_items columns)
{
    const struct tv_read_spec *const read = scan->read->spec;
    if (read->reader) speller->unspelled = "a table in memory";
    if (read->options.types_are_shared && (read->options.types.count > 0 || read->options.schema_path))
        speller->unspelled = "types that two inputs share";
    begin_command(speller, "tv-read");
    if (speller->depth > 0 || read->paths.count != 1 || strcmp(read->paths.at[0], "-") != 0)
        for (size_t i = 0; i < read->paths.count; i++)
            add_path(speller, read->paths.at[i]);
    add_layout_options(speller, &read->options);
    add_typing_options(speller, &read->options);
    add_flag(speller, "--where", scan->where != NULL);
    if (scan->where) add_condition(speller, scan->where);
    add_list(speller, "--columns", columns);
    end_command(speller, scan->read);
}

/* Spells the node's input, or leaves it to the command's -i where the stage read the file itself. */
static void begin_step(struct speller *speller, const struct tv_node *node, const char *name)
{
    const struct tv_node *const input = node->inputs[0];
    const struct tv_read_spec *const read = reads_without(input, add_layout_options);
    if (!read || !reads_without(input, add_typing_options) || input->stage != node->stage ||
        node->class == &tv_slice_node || node->n_inputs > 1 || speller->depth > 0)
        spell(speller, input);
    else if (strcmp(read->paths.at[0], "-") != 0)
        speller->input = read->paths.at[0];
    begin_command(speller, name);
}

static void add_side(struct speller *speller, const struct tv_node *side)
{
    const struct tv_read_spec *const read = reads_without(side, add_layout_options);
    speller->depth++;
    if (read) {
        add_path(speller, read->paths.at[0]);
        add_typing_options(speller, &read->options);
    } else {
        tv_bytes_add_text(speller->out, " <(");
        speller->piped = false;
        spell(speller, side);
        tv_bytes_add_char(speller->out, ')');
    }
    speller->depth--;
}

static bool all_bare(struct tv_items items)
{
    for (size_t i = 0; i < items.count; i++)
        if (!tv_item_is_bare(&items.at[i])) return false;
    return true;
}

static void spell_columns(struct speller *speller, const struct tv_node *node, struct tv_items columns,
                          bool drop)
{
    struct tv_scan scan;
    if (columns.count == 0) speller->unspelled = "a table without columns";
    if (!drop && all_bare(columns) && tv_node_as_scan(node->inputs[0], &scan)) {
        spell_scan(speller, &scan, columns);
        return;
    }
    begin_step(speller, node, "tv-select");
    add_flag(speller, "--drop", drop);
    add_list(speller, NULL, columns);
    end_command(speller, node);
}

static void spell_select(struct speller *speller, const struct tv_node *node)
{
    const struct tv_select_spec *const select = node->spec;
    spell_columns(speller, node, select->columns, select->drop);
}

static void spell_filter(struct speller *speller, const struct tv_node *node)
{
    const struct tv_filter_spec *const filter = node->spec;
    begin_step(speller, node, "tv-filter");
    add_list(speller, "--by", filter->by);
    tv_shell_option(speller->out, "--complete", filter->complete);
    if (filter->predicate) add_condition(speller, filter->predicate);
    end_command(speller, node);
}

static void spell_rename(struct speller *speller, const struct tv_node *node)
{
    const struct tv_rename_spec *const rename = node->spec;
    begin_step(speller, node, "tv-rename");
    for (size_t i = 0; i < rename->count; i++) {
        tv_cols_quote(&speller->word, rename->new_names[i]);
        tv_bytes_add_char(&speller->word, '=');
        tv_cols_quote(&speller->word, rename->old_names[i]);
        end_operand(speller);
    }
    end_command(speller, node);
}

static void spell_mutate(struct speller *speller, const struct tv_node *node)
{
    const struct tv_mutate_spec *const mutate = node->spec;
    begin_step(speller, node, "tv-mutate");
    add_list(speller, "--by", mutate->by);
    add_assignments(speller, mutate->columns);
    end_command(speller, node);
}

static void spell_group(struct speller *speller, const struct tv_node *node)
{
    const struct tv_group_spec *const group = node->spec;
    if (group->results.count == 0) {
        spell_columns(speller, node, group->keys, false);
        begin_command(speller, "tv-distinct");
    } else {
        begin_step(speller, node, "tv-group");
        add_flag(speller, "--partial", group->phase == TV_GROUP_PARTIAL);
        add_flag(speller, "--merge", group->phase == TV_GROUP_MERGE);
        add_list(speller, "--by", group->keys);
        add_assignments(speller, group->results);
    }
    end_command(speller, node);
}

static void spell_sort(struct speller *speller, const struct tv_node *node)
{
    const struct tv_sort_spec *const sort = node->spec;
    begin_step(speller, node, "tv-sort");
    for (size_t i = 0; i < sort->keys.count; i++) {
        const bool negated =
            sort->keys.at[i].kind == TV_ITEM_EXPR && tv_expr_is_call(sort->keys.at[i].expr, "neg");
        if (negated) tv_bytes_add_char(&speller->word, ' ');
        tv_item_print_key(&speller->word, &sort->keys.at[i]);
        note_arguments(speller, &sort->keys.at[i]);
        end_operand(speller);
    }
    add_count(speller, "--top", (struct tv_count){sort->top != TV_ALL_ROWS, sort->top});
    add_list(speller, "--by", sort->by);
    end_command(speller, node);
}

static void spell_slice(struct speller *speller, const struct tv_node *node)
{
    const struct tv_slice_spec *const slice = node->spec;
    const bool bounded = slice->n_kept < TV_ALL_ROWS - slice->n_skipped;
    if (bounded && (slice->n_skipped == 0 || slice->n_kept == 0)) {
        begin_step(speller, node, "tv-head");
        add_count(speller, "-n", (struct tv_count){true, slice->n_kept});
        add_list(speller, "--by", slice->by);
    } else {
        begin_step(speller, node, "tv-slice");
        tv_bytes_printf(speller->out, " %" PRIu64 ":", slice->n_skipped + 1);
        if (bounded) tv_bytes_printf(speller->out, "%" PRIu64, slice->n_skipped + slice->n_kept);
    }
    end_command(speller, node);
}

static void spell_longer(struct speller *speller, const struct tv_node *node)
{
    const struct tv_longer_spec *const longer = node->spec;
    begin_step(speller, node, "tv-longer");
    tv_bytes_add_text(&speller->word, longer->columns);
    end_operand(speller);
    tv_shell_option(speller->out, "--names-to", longer->names_to);
    tv_shell_option(speller->out, "--values-to", longer->values_to);
    tv_shell_option(speller->out, "--split", longer->separator);
    end_command(speller, node);
}

static void spell_wider(struct speller *speller, const struct tv_node *node)
{
    const struct tv_wider_spec *const wider = node->spec;
    begin_step(speller, node, "tv-wider");
    tv_shell_option(speller->out, "--names-from", wider->names_from);
    tv_shell_option(speller->out, "--values-from", wider->values_from);
    tv_shell_option(speller->out, "--agg", wider->aggregate ? wider->aggregate->name : NULL);
    tv_shell_option(speller->out, "--fill", wider->fill);
    end_command(speller, node);
}

static void spell_describe(struct speller *speller, const struct tv_node *node)
{
    begin_step(speller, node, "tv-describe");
    end_command(speller, node);
}

static void spell_relocate(struct speller *speller, const struct tv_node *node)
{
    const struct tv_relocate_spec *const relocate = node->spec;
    begin_step(speller, node, "tv-relocate");
    tv_bytes_add_text(&speller->word, relocate->columns);
    end_operand(speller);
    tv_shell_option(speller->out, "--before", relocate->before);
    tv_shell_option(speller->out, "--after", relocate->after);
    end_command(speller, node);
}

static void spell_tail(struct speller *speller, const struct tv_node *node)
{
    const struct tv_tail_spec *const tail = node->spec;
    begin_step(speller, node, "tv-tail");
    add_count(speller, "-n", (struct tv_count){true, tail->n_kept});
    add_list(speller, "--by", tail->by);
    end_command(speller, node);
}

static void spell_sample(struct speller *speller, const struct tv_node *node)
{
    const struct tv_sample_spec *const sample = node->spec;
    begin_step(speller, node, "tv-sample");
    tv_draw_print(speller->out, &sample->draw);
    add_list(speller, "--by", sample->by);
    end_command(speller, node);
}

static void print_key_pair(struct speller *speller, const struct tv_join_spec *join, size_t pair)
{
    const struct tv_item *const left = &join->left_keys.at[pair], *const right = &join->right_keys.at[pair];
    note_arguments(speller, left);
    note_arguments(speller, right);
    if (left->kind == TV_ITEM_COLS) {
        if (join->keep_keys || right->kind != TV_ITEM_COLS || strcmp(left->text, right->text) != 0)
            speller->unspelled = "these keys of a join";
        tv_item_print(&speller->word, left);
        return;
    }
    if (left->kind == TV_ITEM_KEY && right->kind == TV_ITEM_KEY && !join->keep_keys &&
        strcmp(left->text, right->text) == 0) {
        tv_item_print_key(&speller->word, left);
        return;
    }
    /* tv-join shows a pair of bare columns once, and keeps both of any other. */
    tv_bytes_add_text(&speller->word, join->keep_keys ? "coalesce(" : "");
    tv_item_print_key(&speller->word, left);
    tv_bytes_add_text(&speller->word, join->keep_keys ? ", null)=" : "=");
    tv_item_print_key(&speller->word, right);
}

static void add_key_pairs(struct speller *speller, const char *option, const struct tv_join_spec *join,
                          size_t first, size_t end)
{
    if (first == end) return;
    for (size_t pair = first; pair < end; pair++) {
        if (pair > first) tv_bytes_add_char(&speller->word, ',');
        print_key_pair(speller, join, pair);
    }
    add_flag(speller, option, true);
    end_word(speller);
}

static void spell_join(struct speller *speller, const struct tv_node *node)
{
    const struct tv_join_spec *const join = node->spec;
    const size_t n_pairs = join->left_keys.count, n_equal = n_pairs - (join->kind == TV_JOIN_ASOF);
    if (n_pairs == 0 && !join->natural && join->kind != TV_JOIN_INNER)
        speller->unspelled = "an outer join without keys";
    begin_step(speller, node, "tv-join");
    add_side(speller, node->inputs[1]);
    if (join->kind != TV_JOIN_ASOF && strcmp(tv_join_kind_name(join), "inner") != 0)
        tv_bytes_printf(speller->out, " --%s", tv_join_kind_name(join));
    add_key_pairs(speller, "--by", join, 0, n_equal);
    add_key_pairs(speller, "--asof", join, n_equal, n_pairs);
    add_flag(speller, "--match-nulls", join->match_nulls);
    if (join->unique_left || join->unique_right)
        tv_bytes_printf(speller->out, " --expect %c:%c", join->unique_left ? '1' : 'm',
                        join->unique_right ? '1' : 'm');
    if (strcmp(join->left_suffix, ".x") != 0 || strcmp(join->right_suffix, ".y") != 0) {
        tv_bytes_printf(&speller->word, "%s,%s", join->left_suffix, join->right_suffix);
        add_flag(speller, "--suffix", true);
        end_word(speller);
    }
    tv_shell_option(speller->out, "--side-column", join->side_column);
    end_command(speller, node);
}

static void spell_bind(struct speller *speller, const struct tv_node *node)
{
    spell(speller, node->inputs[0]);
    for (size_t i = 1; i < node->n_inputs; i++) {
        begin_command(speller, "tv-bind");
        add_flag(speller, "--beside", node->class == &tv_beside_node);
        add_side(speller, node->inputs[i]);
        end_command(speller, node);
    }
}

typedef void node_speller(struct speller *speller, const struct tv_node *node);

static node_speller *speller_of(const struct tv_node_class *class)
{
    static const struct {
        const struct tv_node_class *class;
        node_speller *spell;
    } spellings[] = {
        {&tv_filter_node, spell_filter},     {&tv_select_node, spell_select},
        {&tv_rename_node, spell_rename},     {&tv_mutate_node, spell_mutate},
        {&tv_group_node, spell_group},       {&tv_sort_node, spell_sort},
        {&tv_slice_node, spell_slice},       {&tv_join_node, spell_join},
        {&tv_longer_node, spell_longer},     {&tv_wider_node, spell_wider},
        {&tv_describe_node, spell_describe}, {&tv_stack_node, spell_bind},
        {&tv_beside_node, spell_bind},       {&tv_tail_node, spell_tail},
        {&tv_sample_node, spell_sample},     {&tv_relocate_node, spell_relocate},
    };
    for (size_t i = 0; i < TV_COUNT(spellings); i++)
        if (spellings[i].class == class) return spellings[i].spell;
    return NULL;
}

static void spell(struct speller *speller, const struct tv_node *node)
{
    struct tv_scan scan;
    if (node->class == &tv_piped_node && speller->depth == 0) return;
    if (tv_node_as_scan(node, &scan))
        spell_scan(speller, &scan, (struct tv_items){0});
    else if (speller_of(node->class))
        speller_of(node->class)(speller, node);
    else
        speller->unspelled = node->class->name;
}

bool tv_stage_has_spelling(const struct tv_node *node, size_t stage)
{
    if (node->stage != stage || node->class == &tv_read_node) return true;
    for (size_t i = 0; i < node->n_inputs; i++)
        if (!tv_stage_has_spelling(node->inputs[i], stage)) return false;
    return speller_of(node->class) != NULL;
}

tv_status tv_plan_spell(struct tv_bytes *out, const struct tv_node *root, const char *const *options,
                        struct tv_error *err)
{
    struct speller speller = {.out = out, .options = options};
    spell(&speller, root);
    if (!speller.piped) begin_command(&speller, "tv-read");
    tv_bytes_release(&speller.word);
    tv_arena_release(&speller.arena);
    tv_free(speller.arguments.at);
    TV_NEED(!out->failed, err);
    if (!speller.unspelled) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "no tv-* command spells this part of the plan: %s",
                   speller.unspelled);
}
