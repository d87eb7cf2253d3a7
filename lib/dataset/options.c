#include "dataset/options.h"

#include "format/text/profile.h"

const char *tv_read_option_unused(const struct tv_read_options *options, unsigned kinds)
{
    const unsigned in_lines = TV_DELIMITED_INPUT | TV_LAID_OUT_INPUT, with_header = in_lines | TV_SHEET_INPUT;
    /* Only JSON that is not surveyed whole can have keys beyond its columns. */
    const unsigned with_late_keys = options->live || options->infer.given ? TV_JSON_INPUT : 0;
    const struct {
        const char *name;
        bool is_given;
        unsigned kinds;
    } all[] = {
        {"--sep", options->separator, in_lines},
        {"--decimal", options->decimal_mark, with_header},
        {"--quote", options->quote, TV_DELIMITED_INPUT},
        {"--escape", options->escape, TV_DELIMITED_INPUT},
        {"--comment", options->comment, in_lines},
        {"--header", options->header, with_header},
        {"--no-header", options->no_header, with_header},
        {"--names", options->names, with_header | with_late_keys},
        {"--ragged", options->ragged, in_lines | with_late_keys},
        {"--skip", options->skip.given, with_header},
        {"--skip-after-header", options->skip_after_header.given, with_header},
        {"--skip-footer", options->skip_footer.given, with_header},
        {"--encoding", options->encoding, in_lines | TV_JSON_INPUT},
        {"--pattern", options->pattern, TV_LAID_OUT_INPUT},
        {"--widths", options->widths, TV_LAID_OUT_INPUT},
        {"--records", options->records, TV_JSON_INPUT},
        {"--sheet", options->sheet, TV_SHEET_INPUT},
        {"--range", options->range, TV_SHEET_INPUT},
    };
    for (size_t i = 0; i < TV_COUNT(all); i++)
        if (all[i].is_given && !(all[i].kinds & kinds)) return all[i].name;
    return NULL;
}

bool tv_read_options_retype(const struct tv_read_options *options)
{
    return options->nulls.count > 0 || options->types.count > 0 || options->schema_path;
}

struct tv_read_options tv_read_options_shared(const struct tv_read_options *options)
{
    return (struct tv_read_options){.schema_path = options->schema_path,
                                    .infer = options->infer,
                                    .nulls = options->nulls,
                                    .types = options->types,
                                    .is_one_of_many = options->is_one_of_many,
                                    .types_are_shared = options->types_are_shared};
}

static bool is_list(const char *word)
{
    const char *const comma = strchr(word, ',');
    if (!comma || !comma[1] || tv_text_likeness((struct tv_text){word, strlen(word)}) != TV_LIKE_TEXT)
        return false;
    return comma[1] != ' ' ||
           tv_text_likeness((struct tv_text){word, (size_t)(comma - word)}) != TV_LIKE_TEXT;
}

tv_status tv_read_options_settle_nulls(struct tv_arena *arena, struct tv_strings *nulls, struct tv_error *err)
{
    const char **const words = tv_arena_copy(arena, nulls->at, nulls->count, sizeof *words);
    TV_NEED(nulls->at = words, err);
    for (size_t i = 0; i < nulls->count; i++) {
        const size_t size = strlen(words[i]);
        if (size > 2 && words[i][0] == '"' && words[i][size - 1] == '"' && strchr(words[i], ',')) {
            TV_NEED(words[i] = tv_arena_text(arena, words[i] + 1, size - 2), err);
        } else if (is_list(words[i])) {
            tv_fail(err, TV_ERR_USAGE, "--null takes one word, and %s looks like a list",
                    tv_quote_text(words[i]).text);
            return tv_hint(
                err,
                "give --null for each word; one with a comma goes in double quotes, as --null '\"a,b\"'");
        }
    }
    return TV_OK;
}
