/* A scan as a command. Its tv-read is written late, so that it can take a filter and a choice of columns. */
#include "column/cols.h"
#include "plan/nodes.h"
#include "plan/spell.h"

static void add_typing_options(struct tv_speller *speller, const struct tv_read_options *options)
{
    for (size_t i = 0; i < options->nulls.count; i++)
        tv_shell_option(speller->out, "--null", options->nulls.at[i]);
    for (size_t i = 0; i < options->types.count; i++)
        tv_shell_option(speller->out, "--type", options->types.at[i]);
    tv_shell_option(speller->out, "--schema", options->schema_path);
    tv_spell_count(speller, "--infer", options->infer);
}

static void add_layout_options(struct tv_speller *speller, const struct tv_read_options *options)
{
    tv_shell_option(speller->out, "--from", options->from);
    tv_shell_option(speller->out, "--sep", options->separator);
    tv_shell_option(speller->out, "--pattern", options->pattern);
    tv_shell_option(speller->out, "--widths", options->widths);
    tv_shell_option(speller->out, "--quote", options->quote);
    tv_shell_option(speller->out, "--escape", options->escape);
    tv_shell_option(speller->out, "--names", options->names);
    tv_shell_option(speller->out, "--records", options->records);
    tv_shell_option(speller->out, "--sheet", options->sheet);
    tv_shell_option(speller->out, "--range", options->range);
    tv_shell_option(speller->out, "--decimal", options->decimal_mark);
    tv_shell_option(speller->out, "--comment", options->comment);
    tv_shell_option(speller->out, "--encoding", options->encoding);
    tv_shell_option(speller->out, "--source-column", options->source_column);
    tv_spell_flag(speller, "--header", options->header);
    tv_spell_flag(speller, "--no-header", options->no_header);
    tv_spell_flag(speller, "--live", options->live);
    tv_spell_flag(speller, "--ragged", options->ragged);
    tv_spell_count(speller, "--skip", options->skip);
    tv_spell_count(speller, "--skip-after-header", options->skip_after_header);
    tv_spell_count(speller, "--skip-footer", options->skip_footer);
    tv_spell_count(speller, "--rows", options->rows);
}

/* Whether the open scan reads one file, without a condition and without the options that `add` writes. */
static bool reads_without(const struct tv_speller *speller,
                          void (*add)(struct tv_speller *, const struct tv_read_options *))
{
    if (!speller->scan || speller->where) return false;
    const struct tv_dataset *const dataset = tv_node_dataset(speller->scan);
    TV_AUTO_BYTES struct tv_bytes options = {0};
    add(&(struct tv_speller){.out = &options}, &dataset->options);
    return tv_dataset_operands(dataset).count == 1 && options.size == 0 && !options.failed;
}

static bool gives_all_columns(const struct tv_speller *speller)
{
    const struct tv_schema *const all = speller->stream, *const wanted = speller->columns;
    for (size_t i = 0; all && i < all->n_fields; i++)
        if (i == wanted->n_fields || wanted->fields[i].id != all->fields[i].id) return false;
    return true;
}

void tv_spell_scan(struct tv_speller *speller, const struct tv_node *scan)
{
    const struct tv_dataset *const dataset = tv_node_dataset(scan);
    const struct tv_read_options *const options = &dataset->options;
    if (speller->is_side && tv_dataset_reads_standard_input(dataset))
        speller->problem = "standard input in a side";
    if (options->types_are_shared && (options->types.count > 0 || options->schema_path))
        speller->problem = "types that two inputs share";
    speller->stream = ((const struct tv_scan_spec *)scan->spec)->all;
    speller->scan = scan->stage > 0 ? scan : NULL;
    speller->columns = scan->schema;
}

void tv_spell_end_scan(struct tv_speller *speller)
{
    const struct tv_node *const scan = speller->scan;
    if (!scan) return;
    const struct tv_dataset *const dataset = tv_node_dataset(scan);
    speller->scan = NULL;
    tv_spell_next(speller, scan, "tv-read");
    const struct tv_strings operands = tv_dataset_operands(dataset);
    if (operands.count > 1 || !tv_dataset_reads_standard_input(dataset))
        for (size_t i = 0; i < operands.count; i++)
            tv_spell_operand(speller, operands.at[i]);
    add_layout_options(speller, &dataset->options);
    add_typing_options(speller, &dataset->options);
    if (speller->where) tv_spell_condition(speller, "--where", speller->where);
    speller->where = NULL;
    if (gives_all_columns(speller)) return;
    struct tv_schema *const first = tv_spell_schema(speller, 1); /* for the rows still count */
    tv_spell_add(first, speller->stream->fields);
    speller->stream = speller->columns->n_fields > 0 ? speller->columns : first;
    for (size_t i = 0; i < speller->stream->n_fields; i++) {
        if (i > 0) tv_bytes_add_char(&speller->word, ',');
        tv_cols_quote(&speller->word, speller->stream->fields[i].name);
    }
    tv_spell_word(speller, "--columns");
}

const char *tv_spell_take_scan(struct tv_speller *speller, const struct tv_node *node,
                               enum tv_spell_input how)
{
    if (how == TV_BY_PIPE || speller->is_side || !reads_without(speller, add_layout_options) ||
        !reads_without(speller, add_typing_options) || speller->scan->stage != node->stage ||
        (how == TV_BY_OPTION && !gives_all_columns(speller)))
        return NULL;
    const char *const path = tv_dataset_operands(tv_node_dataset(speller->scan)).at[0];
    speller->scan = NULL;
    return path;
}

bool tv_spell_scan_as_operand(struct tv_speller *speller)
{
    if (!reads_without(speller, add_layout_options) ||
        !(gives_all_columns(speller) ||
          (speller->plan->optimizing.for_plain_sh && speller->columns == speller->scan->schema)))
        return false;
    const struct tv_dataset *const dataset = tv_node_dataset(speller->scan);
    tv_spell_operand(speller, tv_dataset_operands(dataset).at[0]);
    add_typing_options(speller, &dataset->options);
    return true;
}
