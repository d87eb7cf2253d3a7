#include "plan/spell.h"

#include "base/list.h"
#include "column/cols.h"
#include "expr/grammar.h"
#include "expr/resolve.h"
#include "plan/nodes.h"

#include <inttypes.h>
#include <strings.h>

/* Linux takes no argument of over 128 kB. */
#define MAX_WORD_BYTES 100000
/* A command with more, as --across or a glob can give, is better left as it was typed. */
#define MAX_TERMS 2000

bool tv_node_has_spelling(const struct tv_node *node)
{
    return node->class->spell && (node->is_bound || node->class->spells_unbound);
}

struct tv_schema *tv_spell_schema(struct tv_speller *speller, size_t capacity)
{
    static _Thread_local struct tv_schema none;
    struct tv_schema *const schema = tv_schema_new(speller->plan->arena, capacity);
    speller->out->failed |= !schema;
    return schema ? schema : &none;
}

void tv_spell_add(struct tv_schema *schema, const struct tv_field *field)
{
    if (schema->n_fields < schema->capacity) tv_schema_add(schema, field);
}

void tv_spell_word(struct tv_speller *speller, const char *option)
{
    if (speller->word.size > MAX_WORD_BYTES) speller->problem = "so long a list";
    const char *const word = tv_bytes_keep(&speller->word, speller->plan->arena);
    speller->word.size = 0;
    speller->out->failed |= !word;
    if (!word) return;
    if (!option && word[0] == '-' && word[1]) speller->problem = "an operand like an option";
    tv_spell_flag(speller, option, option != NULL);
    tv_bytes_add_char(speller->out, ' ');
    tv_shell_quote(speller->out, word);
}

void tv_spell_operand(struct tv_speller *speller, const char *text)
{
    tv_bytes_add_text(&speller->word, text);
    tv_spell_word(speller, NULL);
}

void tv_spell_flag(struct tv_speller *speller, const char *option, bool is_set)
{
    if (is_set) tv_bytes_printf(speller->out, " %s", option);
}

void tv_spell_count(struct tv_speller *speller, const char *option, struct tv_count count)
{
    if (count.given) tv_bytes_printf(speller->out, " %s %" PRIu64, option, count.value);
}

static void need_argument(struct tv_speller *speller, const char *assignment)
{
    struct tv_strings *const known = &speller->arguments;
    for (size_t i = 0; assignment && i < known->count; i++) {
        if (strncmp(known->at[i], assignment, strcspn(assignment, "=") + 1) != 0) continue;
        if (strcmp(known->at[i], assignment) != 0) speller->problem = "an --arg with two values";
        return;
    }
    speller->out->failed |= !assignment || !TV_PUSH(speller->plan->arena, *known, assignment);
}

static const struct tv_field *find_column(const struct tv_schema *schema, tv_column_id id)
{
    const size_t place = schema ? tv_schema_place(schema, id) : TV_NO_COLUMN;
    return place == TV_NO_COLUMN ? NULL : &schema->fields[place];
}

static tv_status name_leaf(void *state, const struct tv_expr *node, const struct tv_expr **replacement,
                           struct tv_error *err)
{
    struct tv_speller *const speller = state;
    struct tv_arena *const arena = speller->plan->arena;
    if (node->kind == TV_EXPR_ARGUMENT)
        need_argument(speller, tv_arena_printf(arena, "%s=%s", node->text, node->value));
    if (!node->column) return TV_OK;
    const struct tv_field *field = find_column(speller->stream, node->column->id);
    if (!field) field = find_column(&speller->made, node->column->id);
    /* A step that has no spelling leaves its columns out, and is the problem to report. */
    if (!field && !speller->problem) speller->problem = "a column that is out of sight";
    if (field) TV_NEED(*replacement = tv_expr_leaf(arena, TV_EXPR_COLUMN, field->name), err);
    return TV_OK;
}

static void print_expr(struct tv_speller *speller, const struct tv_expr *expr, enum tv_expr_role role)
{
    struct tv_error err;
    if (tv_expr_rewrite(speller->plan->arena, expr, name_leaf, speller, &expr, &err) != TV_OK) {
        speller->out->failed = true;
        return;
    }
    if ((speller->stream && !tv_expr_keeps_meaning(expr, role, speller->stream)) ||
        !tv_expr_keeps_meaning(expr, role, &speller->made))
        speller->problem = "a constant beside a column of its name";
    const size_t start = speller->word.size;
    tv_expr_print(&speller->word, expr);
    if (start > 0 || speller->word.size == 0 || speller->word.data[0] != '-') return;
    /* It would be taken for an option. */
    speller->word.data[0] = '(';
    speller->word.size = 1;
    tv_expr_print(&speller->word, expr);
    tv_bytes_add_char(&speller->word, ')');
}

static void spell_expr(struct tv_speller *speller, const struct tv_expr *expr)
{
    print_expr(speller, expr, TV_AS_KEY);
}

void tv_spell_condition(struct tv_speller *speller, const char *option, const struct tv_expr *condition)
{
    spell_expr(speller, condition);
    tv_spell_word(speller, option);
}

static bool has_namesake(const struct tv_schema *schema, const char *name)
{
    for (size_t i = 0; schema && i < schema->n_fields; i++)
        if (strcasecmp(schema->fields[i].name, name) == 0) return true;
    return schema && tv_schema_match(schema, name) != TV_NO_COLUMN;
}

void tv_spell_term(struct tv_speller *speller, const struct tv_term *term, bool is_read, bool may_be_bare,
                   struct tv_schema *beside)
{
    struct tv_field field = *term->column;
    const struct tv_field *const source =
        find_column(speller->stream, term->expr->column ? tv_expr_id(term->expr) : UINT32_MAX);
    if (may_be_bare && source && strcmp(source->name, field.name) == 0 &&
        tv_schema_index(beside, field.name) == TV_NO_COLUMN) {
        tv_cols_quote(&speller->word, field.name);
    } else {
        const bool must_differ = is_read && !tv_term_passes(term);
        for (size_t n = 1;
             field.name &&
             (!*field.name || tv_keyword_spelled(field.name, strlen(field.name)) ||
              has_namesake(beside, field.name) || (must_differ && has_namesake(speller->stream, field.name)));
             n++)
            field.name = tv_arena_printf(speller->plan->arena, "%s_%zu", term->name, n);
        speller->out->failed |= !field.name;
        if (!field.name) return;
        tv_cols_quote(&speller->word, field.name);
        tv_bytes_add_char(&speller->word, '=');
        print_expr(speller, term->expr, TV_AS_RESULT);
    }
    struct tv_schema *const made = &speller->made;
    speller->out->failed |= !tv_reserve(&made->fields, &made->capacity, made->n_fields + 1, sizeof field);
    tv_spell_add(made, &field);
    tv_spell_add(beside, &field);
}

/* For a term that was not bound. */
static void add_as_written(struct tv_speller *speller, const struct tv_term *term)
{
    if (term->kind == TV_TERM_EXPR) {
        tv_cols_quote(&speller->word, term->name);
        tv_bytes_add_char(&speller->word, '=');
    }
    tv_bytes_add_text(&speller->word, term->text);
    for (size_t i = 0; term->arguments && i < term->arguments->count; i++)
        need_argument(speller, term->arguments->at[i]);
}

void tv_spell_keys(struct tv_speller *speller, struct tv_terms keys)
{
    if (keys.count == 0) return;
    struct tv_schema *const names = tv_spell_schema(speller, keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        if (i > 0) tv_bytes_add_char(&speller->word, ',');
        if (keys.at[i].column)
            tv_spell_term(speller, &keys.at[i], tv_terms_read(keys, i + 1, keys.at[i].column->id), true,
                          names);
        else
            add_as_written(speller, &keys.at[i]);
    }
    tv_spell_word(speller, "--by");
    speller->made.n_fields = 0;
}

void tv_spell_key(struct tv_speller *speller, const struct tv_term *key)
{
    if (!key->column) {
        add_as_written(speller, key);
        return;
    }
    const size_t start = speller->word.size;
    spell_expr(speller, key->expr);
    /* A column of that very name would win. */
    const char *const word = tv_bytes_keep(&speller->word, speller->plan->arena);
    speller->out->failed |= !word;
    if (word && !key->expr->column && tv_schema_match(speller->stream, word + start) != TV_NO_COLUMN)
        speller->problem = "a key that is also the name of a column";
}

static void end_command(struct tv_speller *speller)
{
    for (size_t i = 0; i < speller->arguments.count; i++)
        tv_shell_option(speller->out, "--arg", speller->arguments.at[i]);
    if (speller->command && speller->settings && speller->command->stage > 0)
        tv_bytes_add_text(speller->out, speller->settings[speller->command->stage - 1]);
    speller->arguments = (struct tv_strings){0};
    speller->made.n_fields = 0;
    speller->command = NULL;
}

void tv_spell_next(struct tv_speller *speller, const struct tv_node *node, const char *name)
{
    tv_spell_end_scan(speller);
    end_command(speller);
    tv_bytes_printf(speller->out, "%s%s", speller->is_piped ? " | " : "", name);
    speller->is_piped = true;
    speller->command = node;
}

static bool needs_exact_inputs(const struct tv_node *node)
{
    const struct tv_traits traits = tv_node_traits(node);
    return node->is_bound && (traits.matches_names || !traits.uses_named_columns);
}

static void spell_input(struct tv_speller *speller, const struct tv_node *node, size_t input)
{
    tv_spell_node(speller, node->inputs[input]);
    if (needs_exact_inputs(node)) tv_spell_columns(speller, node, node->inputs[input]->schema);
}

void tv_spell_command(struct tv_speller *speller, const struct tv_node *node, const char *name,
                      enum tv_spell_input how)
{
    spell_input(speller, node, 0);
    const char *const path = tv_spell_take_scan(speller, node, how);
    tv_spell_next(speller, node, name);
    if (path && strcmp(path, "-") != 0) tv_shell_option(speller->out, "-i", path);
}

void tv_spell_node(struct tv_speller *speller, const struct tv_node *node)
{
    if (!speller->problem && !tv_node_has_spelling(node)) speller->problem = node->class->name;
    for (size_t i = 0; i < TV_N_TERM_LISTS; i++)
        if (node->lists[i].count > MAX_TERMS) speller->problem = "so long a list";
    if (speller->problem) return;
    node->class->spell(speller, node);
    if (needs_exact_inputs(node)) speller->stream = node->schema;
}

/* Within a query, names are mere labels and may repeat. */
static const struct tv_schema *tell_apart(struct tv_speller *speller, const struct tv_schema *columns)
{
    struct tv_error err;
    const tv_status status = tv_schema_check_names(columns, &err);
    speller->out->failed |= status == TV_ERR_MEMORY;
    if (status != TV_ERR_DUPLICATE_COLUMN) return columns;
    struct tv_schema *const distinct = tv_spell_schema(speller, columns->n_fields);
    for (size_t i = 0; i < columns->n_fields; i++) {
        struct tv_field field = columns->fields[i];
        for (size_t n = 1; field.name && tv_schema_index(distinct, field.name) != TV_NO_COLUMN; n++)
            field.name = tv_arena_printf(speller->plan->arena, "%s_%zu", columns->fields[i].name, n);
        speller->out->failed |= !field.name;
        if (field.name) tv_spell_add(distinct, &field);
    }
    return distinct;
}

void tv_spell_columns(struct tv_speller *speller, const struct tv_node *node, const struct tv_schema *wanted)
{
    const struct tv_schema *const stream = speller->stream;
    if (speller->problem || !wanted || wanted->n_fields == 0) return;
    wanted = tell_apart(speller, wanted);
    const size_t *const places = tv_schema_places(speller->plan->arena, stream, wanted);
    speller->out->failed |= !places;
    bool are_in_place = wanted->n_fields == stream->n_fields, are_named = true;
    for (size_t i = 0; places && i < wanted->n_fields; i++) {
        if (places[i] == TV_NO_COLUMN) speller->problem = "a column that is out of sight";
        if (speller->problem) return;
        are_in_place &= places[i] == i;
        are_named &= strcmp(stream->fields[places[i]].name, wanted->fields[i].name) == 0;
    }
    if (speller->scan && are_named) speller->columns = wanted;
    if (!places || (are_named && (are_in_place || speller->scan))) return;
    if (speller->scan) { /* its command decides what the stream has */
        tv_spell_end_scan(speller);
        tv_spell_columns(speller, node, wanted);
        return;
    }
    tv_spell_next(speller, node, are_in_place ? "tv-rename" : "tv-select");
    for (size_t i = 0; i < wanted->n_fields; i++) {
        const char *const name = wanted->fields[i].name, *const old = stream->fields[places[i]].name;
        if (are_in_place && strcmp(name, old) == 0) continue;
        if (speller->word.size > 0) tv_bytes_add_char(&speller->word, ',');
        tv_cols_quote(&speller->word, name);
        if (strcmp(name, old) == 0) continue;
        struct tv_error err;
        if (tv_schema_index(stream, name) == TV_NO_COLUMN &&
            tv_schema_check_new_name(wanted, name, &err) != TV_OK)
            speller->problem = "names that differ only in letter case";
        tv_bytes_add_char(&speller->word, '=');
        tv_expr_print(&speller->word, &(struct tv_expr){.kind = TV_EXPR_COLUMN, .text = old});
    }
    tv_spell_word(speller, NULL);
    speller->stream = wanted;
}

const struct tv_schema *tv_spell_side(struct tv_speller *speller, const struct tv_node *node, size_t input)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    struct tv_speller side = {&text, speller->plan, .settings = speller->settings, .is_side = true};
    spell_input(&side, node, input);
    if (!tv_spell_scan_as_operand(&side)) {
        if (speller->plan->optimizing.for_plain_sh) side.problem = "a side for sh";
        tv_spell_end_scan(&side);
        end_command(&side);
        tv_bytes_add_text(speller->out, " <(");
    }
    if (text.size > 0) tv_bytes_add(speller->out, text.data, text.size);
    if (side.is_piped) tv_bytes_add_char(speller->out, ')');
    speller->out->failed |= text.failed;
    if (side.problem) speller->problem = side.problem;
    tv_bytes_release(&side.word);
    tv_free(side.made.fields);
    return side.stream;
}

tv_status tv_plan_spell(struct tv_bytes *out, struct tv_plan *plan, const struct tv_node *root,
                        const char *const *settings, struct tv_error *err)
{
    struct tv_speller speller = {out, plan, .settings = settings};
    const struct tv_node *tree = NULL;
    TV_TRY(tv_plan_unshare(plan, root, &tree, err));
    if (!tree) speller.problem = "a table that is used again, and is a pipe or too long to repeat";
    tv_spell_node(&speller, tree ? tree : root);
    tv_spell_columns(&speller, root, root->schema);
    tv_spell_end_scan(&speller);
    if (!speller.is_piped) tv_spell_next(&speller, root, "tv-read");
    end_command(&speller);
    tv_bytes_release(&speller.word);
    tv_free(speller.made.fields);
    TV_NEED(!out->failed, err);
    if (!speller.problem) return TV_OK;
    return tv_fail(err, TV_ERR_UNSUPPORTED, "no tv-* command spells this part of the plan: %s",
                   speller.problem);
}
