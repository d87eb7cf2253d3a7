/* Whatever the straight pass matches, PCRE2 matches alike, on random patterns and texts. */
#include "check.h"

#include "value/regex/regex.h"
#include "value/regex/straight.h"

#define MAX_OFFSETS 512

static uint64_t state = 1;

static size_t draw(size_t count)
{
    return next_random(&state) % count;
}

#define DRAW(words) (words)[draw(TV_COUNT(words))]

static void add_pattern(struct tv_bytes *out, int depth)
{
    static const char *const atoms[] = {"a",   "b",   " ",   "ab",    "\\\"", ".",     ".",        "\\S",
                                        "\\d", "\\w", "\\s", "[^\"]", "[]a]", "[^] ]", "[a-c1\\]]"};
    static const char *const repeats[] = {"",   "",   "",   "*",   "+",     "?",     "*?",
                                          "+?", "??", "++", "{2}", "{1,3}", "{2,}?", "{0}"};
    static const char *const openings[] = {"(", "(", "(?:", "(", "(?:", "(?="};
    for (size_t n_parts = 1 + draw(3); n_parts > 0; n_parts--) {
        if (depth > 0 && draw(3) == 0) {
            tv_bytes_add_text(out, DRAW(openings));
            add_pattern(out, depth - 1);
            tv_bytes_add_text(out, draw(3) ? ")" : draw(8) ? ")?" : ")+");
        } else {
            tv_bytes_printf(out, "%s%s", DRAW(atoms), DRAW(repeats));
        }
        if (draw(8) == 0) tv_bytes_add_char(out, "||$^"[draw(4)]);
    }
}

static size_t count_matches(const struct tv_straight_step *steps, struct tv_matcher *matcher)
{
    size_t count = 0;
    for (int i = 0; i < 60; i++) {
        char text[64] = {0};
        const size_t size = draw(4) ? draw(7) : draw(40),
                     n_offsets = 2 + 2 * (size_t)matcher->regex->n_groups;
        for (size_t at = 0; at <= size; at++)
            text[at] = "aaabb 1\"]\r"[draw(10)];
        size_t offsets[MAX_OFFSETS];
        memset(offsets, 0xff, sizeof offsets);
        if (!tv_straight_match(steps, (struct tv_span){text, size}, offsets)) continue;
        tv_matcher_start(matcher, (struct tv_span){text, size});
        CHECK(tv_matcher_find(matcher, 0) == 1 && matcher->offsets[0] == 0);
        CHECK(memcmp(offsets + 2, matcher->offsets + 2, (n_offsets - 2) * sizeof *offsets) == 0);
        count++;
    }
    return count;
}

int main(void)
{
    size_t n_matches = 0;
    for (int i = 0; i < 3000; i++) {
        TV_AUTO_ARENA struct tv_arena arena = {0};
        TV_AUTO_BYTES struct tv_bytes text = {0};
        tv_bytes_add_char(&text, '(');
        add_pattern(&text, 2);
        tv_bytes_add_char(&text, ')');
        const char *const pattern = tv_bytes_keep(&text, &arena);
        struct tv_error err;
        const struct tv_regex *regex = NULL;
        const struct tv_straight_step *steps = NULL;
        struct tv_matcher *matcher = NULL;
        CHECK(tv_regex_compile(&arena, (struct tv_span){pattern, text.size}, TV_ANYWHERE, false, &regex,
                               &err) == TV_OK);
        CHECK(tv_matcher_new(&arena, regex, &matcher, &err) == TV_OK);
        CHECK(tv_straight_compile(&arena, pattern, &steps, &err) == TV_OK);
        if (steps) n_matches += count_matches(steps, matcher);
    }
    CHECK(n_matches > 20000);
    return 0;
}
