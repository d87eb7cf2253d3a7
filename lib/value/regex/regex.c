#include "value/regex/regex.h"

#include "base/lanes.h"
#include "base/memory.h"
#include "value/caret.h"

enum { MAX_HEAP_KIB = 512 * 1024 };
/* Counting is slow, so a search first runs without it, for as long as each try stays within its share of so
 * many steps. In long text, what a repeat reads could outweigh those. */
enum {
    QUICK_STEPS = 1 << 24,
    LONG_TEXT_BYTES = 1024,
    SHORT_TRY_STEPS = QUICK_STEPS / LONG_TEXT_BYTES,
    LEAST_TRY_STEPS = 1024
};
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
    pcre2_code_free(regex->written.code);
    pcre2_code_free(regex->as_icu.code);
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

/* Returns PCRE2's error code, or 0. */
static int compile_code(const struct tv_regex *regex, struct tv_regex_code *out, uint32_t options,
                        bool as_machine_code, size_t *offset)
{
    pcre2_compile_context *const context = pcre2_compile_context_create(regex->memory);
    if (!context) return PCRE2_ERROR_HEAP_FAILED;
    /* \C could split a character. */
    options |= PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
               (regex->anchors & TV_AT_START ? PCRE2_ANCHORED : 0) |
               (regex->anchors & TV_AT_END ? PCRE2_ENDANCHORED : 0);
    int failure = 0;
    out->code =
        pcre2_compile((PCRE2_SPTR)out->pattern.data, out->pattern.size, options, &failure, offset, context);
    pcre2_compile_context_free(context);
    if (!out->code) return failure;

    /* Where a system or a pattern allows no machine code, the interpreter gives the same answers. */
    size_t n_code_bytes = 0;
    if (as_machine_code && pcre2_jit_compile(out->code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(out->code, PCRE2_INFO_JITSIZE, &n_code_bytes);
    out->has_machine_code = n_code_bytes > 0;
    return 0;
}

static tv_status compile(struct tv_arena *arena, struct tv_regex *regex, bool will_repeat,
                         struct tv_error *err)
{
    const struct tv_span pattern = regex->written.pattern;
    TV_NEED(regex->memory = pcre2_general_context_create(allocate, deallocate, NULL), err);
    const char *const intersection = tv_regex_find_set_operation(pattern);
    if (intersection) {
        tv_fail(err, TV_ERR_SYNTAX, "bad pattern %s: classes cannot be intersected",
                tv_quote(pattern.data, pattern.size).text);
        return tv_hint_caret(err, "write a lookahead, as in (?!e)[a-z]", pattern.data,
                             TV_MIN((size_t)(intersection - pattern.data), strlen(pattern.data)));
    }
    size_t offset = 0;
    int failure = compile_code(regex, &regex->written, 0, will_repeat, &offset);
    if (failure) return fail_pattern(pattern, failure, offset, err);
    uint32_t options = 0;
    pcre2_pattern_info(regex->written.code, PCRE2_INFO_CAPTURECOUNT, &regex->n_groups);
    pcre2_pattern_info(regex->written.code, PCRE2_INFO_ALLOPTIONS, &options);
    regex->is_tried_once = options & PCRE2_ANCHORED;
    regex->backtracking = tv_regex_backtracking(pattern);

    TV_AUTO_BYTES struct tv_bytes as_icu = {0};
    regex->differences = tv_regex_translate(&as_icu, pattern, TV_REGEX_ICU);
    if (!regex->differences) return TV_OK;
    regex->as_icu.pattern = (struct tv_span){tv_bytes_keep(&as_icu, arena), as_icu.size};
    TV_NEED(regex->as_icu.pattern.data, err);
    failure = compile_code(regex, &regex->as_icu, 0, will_repeat, &offset);
    return failure ? fail_pattern(pattern, failure, 0, err) : TV_OK;
}

tv_status tv_regex_compile(struct tv_arena *arena, struct tv_span pattern, enum tv_anchors anchors,
                           bool will_repeat, const struct tv_regex **out, struct tv_error *err)
{
    struct tv_regex *const regex = TV_NEW(arena, struct tv_regex);
    char *const copy = tv_arena_array(arena, pattern.size + sizeof(tv_str), 1);
    TV_NEED(regex && copy && tv_arena_defer(arena, free_regex, regex), err);
    *regex = (struct tv_regex){.written.pattern = {memcpy(copy, pattern.data, pattern.size), pattern.size},
                               .anchors = anchors};
    *out = regex;
    const bool starts = copy[0] == '^';
    const struct tv_span rest = {copy + starts, pattern.size - starts};
    if (!is_plain(rest)) return compile(arena, regex, will_repeat, err);
    regex->written.pattern = rest;
    if (starts) regex->anchors |= TV_AT_START;
    return TV_OK;
}

static void release_matcher(void *object)
{
    const struct tv_matcher *const matcher = object;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->limits);
    for (size_t i = 0; i < TV_COUNT(matcher->for_counting); i++) {
        pcre2_code_free(matcher->for_long_text[i].code);
        pcre2_code_free(matcher->for_counting[i].code);
    }
}

tv_status tv_matcher_new(struct tv_arena *arena, const struct tv_regex *regex, struct tv_matcher **out,
                         struct tv_error *err)
{
    struct tv_matcher *const matcher = *out = TV_NEW(arena, struct tv_matcher);
    TV_NEED(matcher, err);
    matcher->regex = regex;
    if (!regex->written.code) {
        matcher->offsets = tv_arena_array(arena, 2, sizeof *matcher->offsets);
        TV_NEED(matcher->offsets, err);
        return TV_OK;
    }
    TV_NEED(tv_arena_defer(arena, release_matcher, matcher), err);
    matcher->data = pcre2_match_data_create_from_pattern(regex->written.code, regex->memory);
    matcher->limits = pcre2_match_context_create(regex->memory);
    TV_NEED(matcher->data && matcher->limits, err);
    pcre2_set_match_limit(matcher->limits, SHORT_TRY_STEPS);
    pcre2_set_heap_limit(matcher->limits, MAX_HEAP_KIB);
    matcher->offsets = pcre2_get_ovector_pointer(matcher->data);
    return TV_OK;
}

/* PCRE2 and ICU agree on the classes of ASCII and of Latin letters, whose bytes are below 0xcc and not
 * 0xc2. */
static bool can_show(struct tv_span text, unsigned differences)
{
    for (size_t at = 0; differences && at < text.size; at += sizeof(tv_lanes)) {
        const tv_lanes bytes = tv_lanes_load(text.data + at);
        unsigned found = differences & TV_REGEX_LINE_ENDS ? tv_lanes_bits(bytes == '\r') : 0;
        if (differences & TV_REGEX_CLASSES) found |= tv_lanes_bits((bytes >= 0xcc) | (bytes == 0xc2));
        if (found && (size_t)__builtin_ctz(found) < text.size - at) return true;
    }
    return false;
}

void tv_matcher_start(struct tv_matcher *matcher, struct tv_span text)
{
    matcher->text = text;
    matcher->needs_icu = can_show(text, matcher->regex->differences);
    matcher->has_allowance = false;
}

static const char *find_plain(const struct tv_regex *regex, struct tv_span text, size_t from)
{
    const struct tv_span wanted = regex->written.pattern;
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

TV_INLINE int search(const struct tv_matcher *matcher, const struct tv_regex_code *code, size_t from)
{
    const PCRE2_SPTR text = (PCRE2_SPTR)matcher->text.data;
    if (code->has_machine_code)
        return pcre2_jit_match(code->code, text, matcher->text.size, from, 0, matcher->data, matcher->limits);
    return pcre2_match(code->code, text, matcher->text.size, from, PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK,
                       matcher->data, matcher->limits);
}

static int search_within(const struct tv_matcher *matcher, const struct tv_regex_code *code, size_t from,
                         uint64_t try_steps)
{
    pcre2_set_match_limit(matcher->limits, (uint32_t)TV_MIN(try_steps, UINT32_MAX));
    const int result = search(matcher, code, from);
    pcre2_set_match_limit(matcher->limits, SHORT_TRY_STEPS);
    return result;
}

/* Compiles another form of the code unless that was tried before. A form that is too large stays without. */
static bool provide(const struct tv_regex *regex, const struct tv_regex_code *like, uint32_t options,
                    bool as_machine_code, struct tv_regex_code *form)
{
    if (form->pattern.data) return true;
    size_t offset = 0;
    form->pattern = like->pattern;
    return compile_code(regex, form, options, as_machine_code, &offset) != PCRE2_ERROR_HEAP_FAILED;
}

/* Unless PCRE2 makes a repeat possessive, it counts a step for each character that the repeat gives back. */
static int search_long_text(struct tv_matcher *matcher, const struct tv_regex_code *code, size_t from)
{
    const struct tv_regex *const regex = matcher->regex;
    struct tv_regex_code *const form = &matcher->for_long_text[matcher->needs_icu];
    if (regex->backtracking != TV_BACKTRACKS_PLAINLY) return PCRE2_ERROR_MATCHLIMIT;
    if (!provide(regex, code, PCRE2_NO_AUTO_POSSESS, code->has_machine_code, form))
        return PCRE2_ERROR_NOMEMORY;
    if (!form->code) return PCRE2_ERROR_MATCHLIMIT;
    const uint64_t try_steps = regex->is_tried_once && from == 0
                                   ? (uint64_t)matcher->work.for_each_try / TV_REGEX_STEP_COST
                                   : TV_MAX(QUICK_STEPS / matcher->text.size, LEAST_TRY_STEPS);
    return search_within(matcher, form, from, try_steps);
}

/* Only this refuses a search, and it counts alike on every machine. */
static int search_and_count(struct tv_matcher *matcher, const struct tv_regex_code *code, size_t from)
{
    const struct tv_regex *const regex = matcher->regex;
    struct tv_regex_code *const form = &matcher->for_counting[matcher->needs_icu];
    if (!provide(regex, code, PCRE2_AUTO_CALLOUT, false, form)) return PCRE2_ERROR_NOMEMORY;
    const struct tv_regex_code uncounted = {.pattern = code->pattern, .code = code->code};
    tv_regex_work_start(&matcher->work,
                        regex->backtracking == TV_BACKTRACKS_BY_CONTEXT ? NULL : code->pattern.data, from);
    pcre2_set_callout(matcher->limits, tv_regex_work_step, &matcher->work);
    const int result = search_within(matcher, form->code ? form : &uncounted, from,
                                     (uint64_t)matcher->work.for_each_try / TV_REGEX_STEP_COST);
    pcre2_set_callout(matcher->limits, NULL, NULL);
    return result;
}

/* For long text, and for a search that has passed the limit for short text. */
static __attribute__((noinline)) int search_with_care(struct tv_matcher *matcher,
                                                      const struct tv_regex_code *code, size_t from)
{
    if (!matcher->has_allowance)
        tv_regex_work_allow(&matcher->work, matcher->regex->written.pattern.size, matcher->text.size);
    matcher->has_allowance = true;
    const int result =
        matcher->text.size > LONG_TEXT_BYTES ? search_long_text(matcher, code, from) : PCRE2_ERROR_MATCHLIMIT;
    return result >= PCRE2_ERROR_NOMATCH || result == PCRE2_ERROR_NOMEMORY
               ? result
               : search_and_count(matcher, code, from);
}

int tv_matcher_find(struct tv_matcher *matcher, size_t from)
{
    const struct tv_regex *const regex = matcher->regex;
    const struct tv_span text = matcher->text;
    if (!regex->written.code) {
        const char *const found = find_plain(regex, text, from);
        if (!found) return 0;
        matcher->offsets[0] = (size_t)(found - text.data);
        matcher->offsets[1] = matcher->offsets[0] + regex->written.pattern.size;
        return 1;
    }
    const struct tv_regex_code *const code = matcher->needs_icu ? &regex->as_icu : &regex->written;
    int result = text.size <= LONG_TEXT_BYTES ? search(matcher, code, from) : PCRE2_ERROR_MATCHLIMIT;
    if (result < PCRE2_ERROR_NOMATCH && result != PCRE2_ERROR_NOMEMORY)
        result = search_with_care(matcher, code, from);
    return result < PCRE2_ERROR_NOMATCH ? result : result != PCRE2_ERROR_NOMATCH;
}
