/* --pattern: the named groups of a regular expression. */
#include "format/lines/layout.h"
#include "value/regex/regex.h"
#include "value/regex/straight.h"

struct pattern {
    struct tv_line_layout layout;
    const struct tv_regex *regex;
    const struct tv_straight_step *steps; /* or NULL */
    uint32_t *groups;                     /* for each column */
};

static tv_status fail_line(struct tv_text line, int verdict, struct tv_error *err)
{
    if (verdict == PCRE2_ERROR_NOMEMORY) return tv_fail_memory(err);
    const struct tv_quoted shown = tv_quote(line.bytes, line.size);
    if (verdict < 0) {
        tv_fail(err, TV_ERR_CAPACITY, "%s takes the pattern too much work", shown.text);
        return tv_hint(err, "start it with ^, and avoid repeats that can take the same text, as in (a+)+");
    }
    tv_fail(err, TV_ERR_BAD_INPUT, "%s does not match the pattern", shown.text);
    return tv_hint(err, "--ragged reads such a line as a row of nulls; --skip and --comment pass over lines");
}

static int match(const struct pattern *pattern, struct tv_matcher *matcher, struct tv_span line,
                 bool is_ascii)
{
    if (pattern->steps && is_ascii) {
        memset(matcher->offsets, 0, 2 * ((size_t)pattern->regex->n_groups + 1) * sizeof *matcher->offsets);
        if (tv_straight_match(pattern->steps, line, matcher->offsets)) return 1;
    }
    tv_matcher_start(matcher, line);
    return tv_matcher_find(matcher, 0);
}

static tv_status cut_line(const struct tv_line_layout *layout, struct tv_text line, struct tv_line_cut *cut,
                          struct tv_error *err)
{
    const struct pattern *const pattern = (const struct pattern *)layout;
    const bool is_ascii = cut->is_ascii || tv_text_is_ascii(line);
    if (!is_ascii && tv_utf8_valid_prefix(line.bytes, line.size) < line.size) {
        tv_fail(err, TV_ERR_BAD_INPUT, "%s is not UTF-8", tv_quote(line.bytes, line.size).text);
        return tv_hint(err, "name the encoding, as in --encoding windows-1252");
    }
    struct tv_matcher *matcher = cut->state;
    if (!matcher) TV_TRY(tv_matcher_new(&cut->arena, pattern->regex, &matcher, err));
    cut->state = matcher;
    const int verdict = match(pattern, matcher, (struct tv_span){line.bytes, line.size}, is_ascii);
    if (verdict < 0 || (verdict == 0 && !layout->is_ragged)) return fail_line(line, verdict, err);
    cut->lost_text |= verdict == 0;
    for (size_t i = 0; i < layout->n_columns; i++) {
        const size_t *const ends = matcher->offsets + 2 * (size_t)pattern->groups[i];
        const bool is_set = verdict > 0 && ends[0] < ends[1];
        cut->fields[i] =
            is_set ? (struct tv_text){line.bytes + ends[0], ends[1] - ends[0]} : (struct tv_text){0};
    }
    return TV_OK;
}

/* PCRE2 lists the names in alphabetical order, each after the two bytes of its group's number. */
static bool list_names(struct tv_arena *arena, struct pattern *pattern)
{
    const pcre2_code *const code = pattern->regex->written.code;
    const size_t n_groups = pattern->regex->n_groups;
    struct tv_text *const names = tv_arena_array(arena, n_groups + 1, sizeof *names);
    pattern->groups = tv_arena_array(arena, n_groups, sizeof *pattern->groups);
    if (!names || !pattern->groups) return false;
    uint32_t count = 0, entry_bytes = 0;
    PCRE2_SPTR entry = NULL;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &entry_bytes);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &entry);
    for (uint32_t i = 0; i < count; i++, entry += entry_bytes)
        names[entry[0] << 8 | entry[1]] =
            (struct tv_text){(const char *)entry + 2, strlen((const char *)entry + 2)};
    for (uint32_t group = 1; group <= n_groups; group++) {
        if (!names[group].bytes) continue;
        pattern->groups[pattern->layout.n_columns] = group;
        names[pattern->layout.n_columns++] = names[group];
    }
    pattern->layout.names = names;
    return true;
}

tv_status tv_pattern_layout(struct tv_arena *arena, const char *text, struct tv_line_layout **out,
                            struct tv_error *err)
{
    struct pattern *const pattern = TV_NEW(arena, struct pattern);
    TV_NEED(pattern, err);
    pattern->layout.cut = cut_line;
    *out = &pattern->layout;
    TV_TRY(tv_regex_compile(arena, (struct tv_span){text, strlen(text)}, TV_ANYWHERE, true, &pattern->regex,
                            err));
    TV_NEED(pattern->regex->n_groups == 0 || list_names(arena, pattern), err);
    if (pattern->layout.n_columns > 0) return tv_straight_compile(arena, text, &pattern->steps, err);
    tv_fail(err, TV_ERR_USAGE, "--pattern has no named group");
    return tv_hint(err, "each makes a column, as in '^(?<ip>\\S+) (?<status>\\d+)'");
}
