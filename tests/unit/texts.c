/* The kernels for many texts at once against plain loops, on texts that lie apart and end to end. */
#include "check.h"
#include "expr/scalar/search.h"
#include "value/utf8.h"

#define N_TEXTS 40
#define MOST_BYTES 300

static size_t fill(char *bytes, size_t n_pieces, uint64_t *seed)
{
    static const char *const pieces[] = {"a", "a", "b", "ab", "\xc3\xa9", "\xe6\x9d\xb1", "\xf0\x9f\x98\x80"};
    char *end = bytes;
    for (size_t i = 0; i < n_pieces; i++)
        end = stpcpy(end, pieces[next_random(seed) % TV_COUNT(pieces)]);
    return (size_t)(end - bytes);
}

static void check_search(uint64_t *seed)
{
    TV_AUTO_FREE char *page = tv_alloc_zeroed(N_TEXTS + 1, MOST_BYTES);
    TV_AUTO_FREE tv_str *texts = tv_alloc(N_TEXTS, sizeof *texts);
    CHECK(page && texts);
    const struct tv_span wanted = {page, fill(page, 1 + next_random(seed) % 5, seed)};
    char *at = page + wanted.size;
    for (size_t i = 0; i < N_TEXTS; i++) {
        at += fill(at, next_random(seed) % 8 == 0 ? 12 : next_random(seed) % 3, seed);
        texts[i] = tv_str_view(at, fill(at, next_random(seed) % 50, seed));
        at += tv_str_size(&texts[i]);
    }
    uint8_t found[N_TEXTS];
    tv_search_texts(texts, N_TEXTS, wanted, found);
    for (size_t i = 0; i < N_TEXTS; i++) {
        const struct tv_span text = tv_span_of(&texts[i]);
        CHECK(found[i] == (memmem(text.data, text.size, wanted.data, wanted.size) != NULL));
        CHECK(tv_utf8_length_padded(text.data, text.size) == tv_utf8_length(text.data, text.size));
    }
}

static void check_utf8(uint64_t *seed)
{
#if defined(__x86_64__)
    static const uint8_t odd[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                  0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    char bytes[MOST_BYTES + TV_PADDING] = {0};
    size_t n_bytes = fill(bytes, 1 + next_random(seed) % (MOST_BYTES / 4), seed);
    const size_t place = next_random(seed) % n_bytes;
    for (size_t n = next_random(seed) % 3; n-- > 0;)
        bytes[place + n] = (char)odd[next_random(seed) % sizeof odd];
    n_bytes -= next_random(seed) % 4 == 0;
    const tv_str text = tv_str_view(bytes, n_bytes);
    if (tv_simd_has_avx512())
        CHECK(tv_str_all_utf8_avx512(&text, 1) == (tv_utf8_valid_prefix(bytes, n_bytes) == n_bytes));
#else
    (void)seed;
#endif
}

static bool requires(const char *pattern, const char *text)
{
    const struct tv_required_texts required =
        tv_regex_required_texts((struct tv_span){pattern, strlen(pattern)});
    TV_AUTO_BYTES struct tv_bytes joined = {0};
    for (size_t i = 0; i < required.count; i++)
        tv_bytes_printf(&joined, "%s%.*s", i > 0 ? " " : "", (int)required.at[i].size, required.at[i].data);
    return joined.size == strlen(text) && (joined.size == 0 || memcmp(joined.data, text, joined.size) == 0);
}

int main(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++)
        check_search(&seed);
    for (int i = 0; i < 100000; i++)
        check_utf8(&seed);
    CHECK(requires("/(hotel|tickets)/.*id=[0-9]*77&", "id= 77&") && requires("colou?rs", "colo rs"));
    CHECK(requires("ab\xc3\xa9*", "ab") && requires("[(|]xy\\.z", "xy") && requires("(?:abc)?de", "de"));
    CHECK(requires("abc|d", "") && requires("(?i)abc", "") && requires("abc{0}", "") &&
          requires("\\x41bc", ""));
    CHECK(requires("[]ab]", "") && requires("[[:alpha:]]bc", "") && requires("\\Qa\\E?", ""));
    return 0;
}
