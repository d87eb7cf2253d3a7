#include "expr/scalar/regex.h"

#include "expr/caret.h"

/* A match that needs more steps than this has run away. Long text gets more, in proportion. */
enum { QUICK_STEPS = 1000000, MAX_STEPS = 5000000, STEPS_PER_BYTE = 16, MAX_HEAP_KIB = 512 * 1024 };
/* Up to this length, comparing a word at every place beats a call of memmem. */
enum { SHORT_TEXT_BYTES = 32 };

static void *allocate(size_t n_bytes, void *unused)
{
    (void)unused;
    return tv_alloc(n_bytes, 1);
}

static void deallocate(void *block, void *unused)
{
    (void)unused;
    tv_free(block);
}

static void free_regex(void *object)
{
    const struct tv_regex *const regex = object;
    pcre2_code_free(regex->code);
    pcre2_general_context_free(regex->memory);
}

static bool is_plain(struct tv_span pattern)
{
    for (size_t i = 0; i < pattern.size; i++)
        if (strchr(TV_REGEX_SIGNS, pattern.data[i])) return false;
    return true;
}

static tv_status fail_pattern(struct tv_span pattern, int code, size_t offset, struct tv_error *err)
{
    if (code == PCRE2_ERROR_HEAP_FAILED) return tv_fail_memory(err);
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(code, reason, sizeof reason);
    tv_fail(err, TV_ERR_SYNTAX, "bad pattern %s: %s", tv_quote(pattern.data, pattern.size).text,
            (const char *)reason);
    return tv_hint_caret(err, "a backslash makes the next sign plain text", pattern.data,
                         TV_MIN(offset, strlen(pattern.data)));
}

static tv_status compile(struct tv_regex *regex, bool will_repeat, struct tv_error *err)
{
    regex->memory = pcre2_general_context_create(allocate, deallocate, NULL);
    pcre2_compile_context *const context = regex->memory ? pcre2_compile_context_create(regex->memory) : NULL;
    TV_NEED(context, err);
    /* \C could split a character. */
    const uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
                             (regex->anchors & TV_AT_START ? PCRE2_ANCHORED : 0) |
                             (regex->anchors & TV_AT_END ? PCRE2_ENDANCHORED : 0);
    int code = 0;
    size_t offset = 0;
    regex->code =
        pcre2_compile((PCRE2_SPTR)regex->pattern.data, regex->pattern.size, options, &code, &offset, context);
    pcre2_compile_context_free(context);
    if (!regex->code) return fail_pattern(regex->pattern, code, offset, err);
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->n_groups);

    /* Where a system or a pattern allows no machine code, the interpreter gives the same answers. */
    size_t n_code_bytes = 0;
    if (will_repeat && pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &n_code_bytes);
    regex->has_machine_code = n_code_bytes > 0;
    return TV_OK;
}

tv_status tv_regex_compile(struct tv_arena *arena, struct tv_span pattern, enum tv_anchors anchors,
                           bool will_repeat, const struct tv_regex **out, struct tv_error *err)
{
    struct tv_regex *const regex = TV_NEW(arena, struct tv_regex);
    char *const copy = tv_arena_array(arena, pattern.size + sizeof(tv_str), 1);
    TV_NEED(regex && copy && tv_arena_defer(arena, free_regex, regex), err);
    *regex = (struct tv_regex){.pattern = {memcpy(copy, pattern.data, pattern.size), pattern.size},
                               .anchors = anchors};
    *out = regex;
    const bool starts = copy[0] == '^';
    const struct tv_span rest = {copy + starts, pattern.size - starts};
    if (!is_plain(rest)) return compile(regex, will_repeat, err);
    regex->pattern = rest;
    if (starts) regex->anchors |= TV_AT_START;
    return TV_OK;
}

static void free_match_data(void *data)
{
    pcre2_match_data_free(data);
}

static void free_limits(void *limits)
{
    pcre2_match_context_free(limits);
}

tv_status tv_matcher_init(struct tv_matcher *matcher, struct tv_arena *arena, const struct tv_regex *regex,
                          struct tv_error *err)
{
    *matcher = (struct tv_matcher){.regex = regex};
    if (!regex->code) {
        matcher->offsets = tv_arena_array(arena, 2, sizeof *matcher->offsets);
        TV_NEED(matcher->offsets, err);
        return TV_OK;
    }
    matcher->data = pcre2_match_data_create_from_pattern(regex->code, regex->memory);
    TV_NEED(matcher->data && tv_arena_defer(arena, free_match_data, matcher->data), err);
    matcher->limits = pcre2_match_context_create(regex->memory);
    TV_NEED(matcher->limits && tv_arena_defer(arena, free_limits, matcher->limits), err);
    pcre2_set_match_limit(matcher->limits, QUICK_STEPS);
    pcre2_set_heap_limit(matcher->limits, MAX_HEAP_KIB);
    matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
    return TV_OK;
}

static const char *find_plain(const struct tv_regex *regex, struct tv_span text, size_t from)
{
    const struct tv_span wanted = regex->pattern;
    if (text.size - from < wanted.size) return NULL;
    size_t last = text.size - wanted.size;
    if (regex->anchors & TV_AT_END) from = last;
    if (regex->anchors & TV_AT_START) last = 0;
    if (last >= from + SHORT_TEXT_BYTES)
        return memmem(text.data + from, text.size - from, wanted.data, wanted.size);

    const uint64_t mask = tv_str_masks[TV_MIN(wanted.size, sizeof mask)][0];
    const uint64_t head = tv_load_u64(wanted.data) & mask;
    for (size_t at = from; at <= last; at++) {
        if ((tv_load_u64(text.data + at) & mask) != head) continue;
        if (wanted.size <= sizeof mask || memcmp(text.data + at, wanted.data, wanted.size) == 0)
            return text.data + at;
    }
    return NULL;
}

/* Machine code has a small stack, and counts steps in its own way, so the interpreter has the last word. */
static int interpret(const struct tv_matcher *matcher, struct tv_span text, size_t from)
{
    pcre2_set_match_limit(matcher->limits,
                          (uint32_t)TV_MIN(MAX_STEPS + (uint64_t)STEPS_PER_BYTE * text.size, UINT32_MAX));
    const int result = pcre2_match(matcher->regex->code, (PCRE2_SPTR)text.data, text.size, from,
                                   PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK, matcher->data, matcher->limits);
    pcre2_set_match_limit(matcher->limits, QUICK_STEPS);
    return result;
}

int tv_matcher_find(const struct tv_matcher *matcher, struct tv_span text, size_t from)
{
    const struct tv_regex *const regex = matcher->regex;
    if (!regex->code) {
        const char *const found = find_plain(regex, text, from);
        if (!found) return 0;
        matcher->offsets[0] = (size_t)(found - text.data);
        matcher->offsets[1] = matcher->offsets[0] + regex->pattern.size;
        return 1;
    }
    int result = PCRE2_ERROR_JIT_BADOPTION;
    if (regex->has_machine_code)
        result = pcre2_jit_match(regex->code, (PCRE2_SPTR)text.data, text.size, from, 0, matcher->data,
                                 matcher->limits);
    if (result < PCRE2_ERROR_NOMATCH) result = interpret(matcher, text, from);
    return result < PCRE2_ERROR_NOMATCH ? result : result != PCRE2_ERROR_NOMATCH;
}
