/* The options of read_csv and its kin, as those of tv-read. */
#include "sql/parser.h"

#define OPTION(member) offsetof(struct tv_read_options, member)

static const struct {
    const char *name;
    size_t offset;
} texts[] = {{"delim", OPTION(separator)}, {"sep", OPTION(separator)},
             {"quote", OPTION(quote)},     {"escape", OPTION(escape)},
             {"comment", OPTION(comment)}, {"decimal_separator", OPTION(decimal_mark)}};

/* What every read does here. */
static const char *const always_true[] = {"auto_detect", "union_by_name", "hive_partitioning"};

static tv_status parse_text(struct tv_sql_parser *p, const char **out)
{
    if (p->next->kind != TV_TOKEN_TEXT) return tv_sql_fail_expected(p, "text in single quotes");
    TV_NEED(*out = tv_token_content(p->arena, p->next++), p->err);
    return TV_OK;
}

static tv_status parse_truth(struct tv_sql_parser *p, bool *out)
{
    *out = tv_sql_takes(p, "TRUE") || tv_sql_takes(p, "1");
    return *out || tv_sql_takes(p, "FALSE") || tv_sql_takes(p, "0")
               ? TV_OK
               : tv_sql_fail_expected(p, "TRUE or FALSE");
}

static bool takes_name(struct tv_sql_parser *p, const char *name)
{
    const struct tv_token *const start = p->next;
    if (tv_sql_takes(p, name) && (tv_sql_takes(p, "=") || tv_sql_takes(p, ": ="))) return true;
    p->next = start;
    return false;
}

static tv_status parse_option(struct tv_sql_parser *p, struct tv_read_options *options)
{
    const struct tv_token *const start = p->next;
    bool is_true = false;
    for (size_t i = 0; i < TV_COUNT(texts); i++)
        if (takes_name(p, texts[i].name))
            return parse_text(p, (const char **)((char *)options + texts[i].offset));
    if (takes_name(p, "header")) {
        TV_TRY(parse_truth(p, &options->header));
        options->no_header = !options->header;
        return TV_OK;
    }
    if (takes_name(p, "skip")) {
        options->skip.given = true;
        return tv_sql_take_count(p, &options->skip.value);
    }
    if (takes_name(p, "nullstr")) {
        const char *word = NULL;
        TV_TRY(parse_text(p, &word));
        TV_NEED(TV_PUSH(p->arena, options->nulls, word), p->err);
        return TV_OK;
    }
    if (takes_name(p, "all_varchar")) {
        TV_TRY(parse_truth(p, &is_true));
        if (is_true) TV_NEED(TV_PUSH(p->arena, options->types, "*=str"), p->err);
        return TV_OK;
    }
    if (tv_sql_takes(p, "sample_size = - 1")) return TV_OK;
    for (size_t i = 0; !is_true && i < TV_COUNT(always_true); i++)
        if (takes_name(p, always_true[i])) TV_TRY(parse_truth(p, &is_true));
    if (is_true) return TV_OK;
    p->next = start;
    return tv_sql_fail_unsupported(p, "this option of a reader", "give one to tv-sql: see tv-sql --help");
}

tv_status tv_sql_parse_read_options(struct tv_sql_parser *p, const struct tv_read_options **out)
{
    struct tv_read_options *const options = TV_NEW(p->arena, struct tv_read_options);
    TV_NEED(options, p->err);
    for (; tv_sql_takes(p, ","); *out = options)
        TV_TRY(parse_option(p, options));
    return tv_sql_expect(p, ")");
}
