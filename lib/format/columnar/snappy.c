#include "format/columnar/snappy.h"

/* An element starts with a tag, whose low two bits give its kind. A copy's offset has 11, 16 or 32 bits. */
enum { LITERAL, NEAR_COPY, COPY, FAR_COPY, KIND_MASK = 3 };

#define MAX_SIZE_BYTES 5
/* Where the wide decoder gets less far than this, the scalar one takes a turn, each time a longer one. */
#define LEAST_WIDE_BYTES 128
#define LONGEST_TURN_BYTES 16384
#define MOST_ODD_TURN 16
#define TINY_LITERAL_MASK 0xf3 /* none of these bits is in the tag of a literal of 1 to 4 bytes */
#define NEAR_TAG_MASK 0xffe3   /* the kind and the offset of such a copy */
#define COPY_TAG_MASK 0xffff03
#define WORD_BYTES 8
#define MAX_RUN_BYTES 64

struct copy_tag {
    uint8_t n_bytes;
    uint16_t offset_base;
    uint16_t offset_mask; /* of the bytes after the tag */
};

#define IS_NEAR(tag) (((tag)&KIND_MASK) == NEAR_COPY)
#define TAG(tag)                                                                                  \
    {                                                                                             \
        IS_NEAR(tag) ? ((tag) >> 2 & 7) + 4 : ((tag) >> 2) + 1, IS_NEAR(tag) * ((tag) >> 5 << 8), \
            IS_NEAR(tag) ? UINT8_MAX : UINT16_MAX                                                 \
    }
#define TAGS_4(tag) TAG(tag), TAG((tag) + 1), TAG((tag) + 2), TAG((tag) + 3)
#define TAGS_16(tag) TAGS_4(tag), TAGS_4((tag) + 4), TAGS_4((tag) + 8), TAGS_4((tag) + 12)
#define TAGS_64(tag) TAGS_16(tag), TAGS_16((tag) + 16), TAGS_16((tag) + 32), TAGS_16((tag) + 48)

/* A table, because the two common kinds of copy alternate in a way that no branch predicts. */
static const struct copy_tag copy_tags[256] = {TAGS_64(0), TAGS_64(64), TAGS_64(128), TAGS_64(192)};

uint64_t tv_snappy_size(const char *bytes, size_t n_bytes, size_t *n_header)
{
    uint64_t size = 0;
    for (size_t i = 0; i < TV_MIN(n_bytes, MAX_SIZE_BYTES); i++) {
        size |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
        *n_header = i + 1;
        if (!(bytes[i] & 0x80)) return size;
    }
    return UINT64_MAX;
}

/* Reads all before it writes any. */
TV_INLINE void move_word(char *to, const char *from, size_t width)
{
    char word[16];
    memcpy(word, from, width);
    memcpy(to, word, width);
}

/* A copy longer than its offset repeats what it has just written. Up to 15 more bytes are overwritten. */
TV_INLINE void copy_back(char *to, size_t offset, size_t n_bytes)
{
    const char *from = to - offset;
    if (offset >= 16) {
        for (size_t i = 0; i < n_bytes; i += 16)
            move_word(to + i, from + i, 16);
    } else if (offset == 8 || offset == 4 || offset == 2 || offset == 1) {
        uint64_t word = tv_load_u64(from) << (64 - 8 * offset) >> (64 - 8 * offset);
        for (size_t n_bits = 8 * offset; n_bits < 64; n_bits *= 2)
            word |= word << n_bits;
        for (size_t i = 0; i < n_bytes; i += 16)
            memcpy(to + i, (uint64_t[]){word, word}, 16);
    } else {
        for (size_t i = 0; i < n_bytes; i += TV_MIN(offset, 8))
            move_word(to + i, from + i, 8);
    }
}

/* Sorted or clustered 64-bit values come as a tiny literal, a copy that completes the value, and often a copy
 * that repeats it. Byte by byte, each of those would wait for the stores before it, and the lengths defeat
 * prediction. Here the value is put together in a register and stored as often as any run could need. Stops
 * at any other element, near the ends, and once the values have stopped following one another. */
__attribute__((noinline)) static void advance_by_words(struct tv_snappy *snappy, const char *until)
{
    const char *in = snappy->in, *const plain = snappy->plain;
    char *out = snappy->out;
    if (snappy->in_end - in <= WORD_BYTES || snappy->out_end - out <= MAX_RUN_BYTES) return;
    const char *const last_in = snappy->in_end - WORD_BYTES, *const last_out = TV_MIN(
                                                                 until, snappy->out_end - MAX_RUN_BYTES);
    for (uint16_t recent_runs = 1; recent_runs && in < last_in && out < last_out;) {
        const uint64_t bytes = tv_load_u64(in), tag = bytes & UINT8_MAX;
        if (tag & TINY_LITERAL_MASK) break;
        const uint64_t ahead = bytes >> 16 >> 2 * tag, kind = ahead & KIND_MASK;
        const struct copy_tag copy = copy_tags[ahead & UINT8_MAX];
        const size_t n_literal = (tag >> 2) + 1, offset = copy.offset_base + (ahead >> 8 & copy.offset_mask);
        const size_t n_bytes = n_literal + copy.n_bytes, n_taken = n_literal + kind + 2;
        const size_t most_bytes = offset == WORD_BYTES ? MAX_RUN_BYTES : WORD_BYTES;
        if (kind == LITERAL || kind == FAR_COPY || offset < WORD_BYTES || offset > (size_t)(out - plain) ||
            n_bytes > most_bytes || n_bytes % WORD_BYTES)
            break;
        const uint64_t literal_mask = ((uint64_t)1 << 8 * n_literal) - 1;
        const uint64_t word = (tv_load_u64(out - offset) & ~literal_mask) | (bytes >> 8 & literal_mask);
#pragma GCC unroll 4
        for (size_t i = 0; i < MAX_RUN_BYTES; i += 16)
            memcpy(out + i, (uint64_t[]){word, word}, 16);

        const uint64_t next = ahead >> 8 >> 8 * kind;
        const size_t n_repeated = copy_tags[next & UINT8_MAX].n_bytes;
        const size_t is_near = (next & NEAR_TAG_MASK) == (WORD_BYTES << 8 | NEAR_COPY);
        const size_t is_copy = (next & COPY_TAG_MASK) == (WORD_BYTES << 8 | COPY);
        const size_t repeats =
            (is_near | is_copy) & (n_taken + 3 <= WORD_BYTES) & (n_bytes + n_repeated <= MAX_RUN_BYTES);
        in += n_taken + ((2 + is_copy) & -repeats);
        out += n_bytes + (n_repeated & -repeats);
        recent_runs = (uint16_t)(recent_runs << 1 | repeats | (offset == WORD_BYTES));
    }
    snappy->in = in;
    snappy->out = out;
}

static bool advance(struct tv_snappy *snappy, const char *until)
{
    const char *in = snappy->in, *const in_end = snappy->in_end, *const plain = snappy->plain;
    char *out = snappy->out, *const out_end = snappy->out_end;
    /* A short literal may run into the padding of either block, which ends the loop and fails. */
    while (in < in_end && out < until) {
        uint64_t ahead = tv_load_u64(in);
        const size_t tag = ahead & UINT8_MAX;
        size_t n_literal = (tag >> 2) + 1;
        if ((tag & TINY_LITERAL_MASK) == 0) {
            /* The copy that usually follows is in the same word, which saves waiting for another load. */
            move_word(out, in + 1, 8);
            out += n_literal;
            in += n_literal + 1;
            ahead = ahead >> 16 >> 2 * tag;
            if (in >= in_end || (ahead & KIND_MASK) == LITERAL) continue;
        } else if ((tag & KIND_MASK) == LITERAL) {
            in++;
            if (n_literal > TV_SNAPPY_MAX_TAGGED_LITERAL) {
                const size_t n_size_bytes = n_literal - TV_SNAPPY_MAX_TAGGED_LITERAL;
                n_literal = (ahead >> 8 & (((uint64_t)1 << 8 * n_size_bytes) - 1)) + 1;
                in += n_size_bytes;
            }
            if (n_literal <= 16)
                move_word(out, in, 16);
            else if ((ptrdiff_t)n_literal <= TV_MIN(in_end - in, out_end - out))
                memcpy(out, in, n_literal);
            else
                return false;
            in += n_literal;
            out += n_literal;
            continue;
        }
        const struct copy_tag copy = copy_tags[ahead & UINT8_MAX];
        size_t offset = copy.offset_base + (ahead >> 8 & copy.offset_mask);
        if (TV_UNLIKELY((ahead & KIND_MASK) == FAR_COPY)) offset = tv_load_u32(++in);
        in += (ahead & KIND_MASK) + 1;
        if (TV_UNLIKELY(offset - 1 >= (size_t)(out - plain) || copy.n_bytes > out_end - out)) return false;
        if (TV_LIKELY(copy.n_bytes <= 16 && copy.n_bytes <= offset)) {
            move_word(out, out - offset, 16);
            out += copy.n_bytes;
            continue;
        }
        copy_back(out, offset, copy.n_bytes);
        out += copy.n_bytes;
        if (offset != WORD_BYTES) continue;
        snappy->in = in;
        snappy->out = out;
        advance_by_words(snappy, until);
        in = snappy->in;
        out = snappy->out;
    }
    snappy->in = in;
    snappy->out = out;
    return out < out_end ? out >= until && in < in_end : in == in_end && out == out_end;
}

bool tv_snappy_start(struct tv_snappy *snappy, const char *bytes, size_t n_bytes, char *plain, size_t n_plain,
                     enum tv_simd_level simd)
{
    size_t n_header = 0;
    if (tv_snappy_size(bytes, n_bytes, &n_header) != n_plain) return false;
    *snappy = (struct tv_snappy){bytes + n_header, bytes + n_bytes, plain, plain, .out_end = plain + n_plain};
#if defined(__x86_64__)
    snappy->uses_avx512 = simd == TV_SIMD_AVX2 && tv_simd_has_avx512();
#else
    (void)simd;
#endif
    return true;
}

#if defined(__x86_64__)
static bool advance_wide(struct tv_snappy *snappy, const char *until)
{
    for (ptrdiff_t turn = 1; snappy->out < until;) {
        const char *const before = snappy->out;
        tv_snappy_advance_avx512(snappy, until);
        turn = snappy->out - before < LEAST_WIDE_BYTES ? TV_MIN(4 * turn, LONGEST_TURN_BYTES) : 1;
        if (!advance(snappy, snappy->out + TV_MIN(turn, until - snappy->out))) return false;
    }
    return true;
}
#endif

bool tv_snappy_advance(struct tv_snappy *snappy, const char *until)
{
#if defined(__x86_64__)
    for (ptrdiff_t turn = 1; snappy->uses_avx512 && snappy->out < until;) {
        const char *const before = snappy->out;
        tv_snappy_advance_words_avx512(snappy, until);
        /* After an odd element, it takes one or two more to come back to the start of a value. */
        turn = snappy->out - before < LEAST_WIDE_BYTES ? TV_MIN(2 * turn, LONGEST_TURN_BYTES) : 1;
        const bool may_resume = turn <= MOST_ODD_TURN;
        const char *const stop =
            snappy->out + TV_MIN(may_resume ? 1 : WORD_BYTES * turn, until - snappy->out);
        if (!(may_resume ? advance(snappy, stop) : advance_wide(snappy, stop))) return false;
    }
#endif
    return advance(snappy, until);
}

bool tv_snappy_expand(const char *bytes, size_t n_bytes, char *plain, size_t n_plain, enum tv_simd_level simd)
{
    struct tv_snappy snappy;
    return tv_snappy_start(&snappy, bytes, n_bytes, plain, n_plain, simd) &&
           tv_snappy_advance(&snappy, snappy.out_end);
}
