/* The part of a scanner that is the same for every instruction set. Define these, then include this file:
 *
 *   SCAN_NAME, SCAN_TARGET       the function, and its attributes
 *   masks_of(block, separator, is_bare)
 *                                a function that returns struct tv_csv_masks; is_bare says that quotes are
 * unlikely SCAN_PARITY(bits)            as tv_running_parity SCAN_LOWEST(bits)            the index of the
 * lowest set bit, and anything for 0; or else SCAN_LIST                    a function that does the work of
 *
 * list_ends */

#ifndef SCAN_LIST
#define SCAN_LIST list_ends
/* Writes past the real ends, because a loop that stopped exactly would be mispredicted in every block. */
SCAN_TARGET TV_INLINE uint32_t *list_ends(uint32_t *out, uint32_t base, uint64_t bits)
{
    uint32_t *const stop = out + __builtin_popcountll(bits);
    do {
        for (size_t i = 0; i < 4; i++) {
            uint32_t end = base + (uint32_t)SCAN_LOWEST(bits);
            __asm__("" : "+r"(end)); /* four plain stores are faster than the vector a compiler would build */
            out[i] = end;
            bits &= bits - 1;
        }
        out += 4;
    } while (bits);
    return stop;
}
#endif

#define GROUP_BLOCKS 64

/* The masks of some blocks, after those of the block before them. The checks run over a whole group, in
 * vectors. */
struct group {
    uint64_t ends[1 + GROUP_BLOCKS]; /* inside quotes too */
    uint64_t line_feeds[1 + GROUP_BLOCKS];
    uint64_t quotes[1 + GROUP_BLOCKS];
    uint64_t returns[1 + GROUP_BLOCKS];
    uint64_t inside[1 + GROUP_BLOCKS]; /* an opening quote is, and a closing one is not */
};

/* The bytes that follow those of a mask. */
SCAN_TARGET TV_INLINE uint64_t after(uint64_t mask, uint64_t earlier_mask)
{
    return mask << 1 | earlier_mask >> 63;
}

SCAN_TARGET TV_INLINE void check_group(struct tv_csv_scan *scan, struct group *group, size_t n_blocks)
{
    const struct tv_csv_carry carry = scan->carry;
    group->ends[0] = carry.ends;
    group->quotes[0] = carry.quotes;
    group->returns[0] = carry.returns;
    group->inside[0] = carry.inside;

    uint64_t strays = 0, quotes = 0, escapes = 0, breaks = 0, all_returns = 0, empties = 0;
    for (size_t i = 1; i <= n_blocks; i++) {
        const uint64_t inside = group->inside[i], was_outside = ~group->inside[i - 1];
        const uint64_t opens = group->quotes[i] & inside, returns = group->returns[i] & ~inside;
        const uint64_t starts = after(group->ends[i], group->ends[i - 1]), stops = group->ends[i] | returns;
        const uint64_t after_close = after(group->quotes[i] & ~inside, group->quotes[i - 1] & was_outside);
        strays |= (opens & ~starts & ~after_close) | (after_close & ~(stops | opens)) |
                  (after(returns, group->returns[i - 1] & was_outside) & ~group->line_feeds[i]);
        quotes |= group->quotes[i];
        escapes |= opens & after_close;
        breaks |= (group->line_feeds[i] | group->returns[i]) & inside;
        all_returns |= returns;
        empties |= starts & stops & ~inside;
    }
    scan->carry = (struct tv_csv_carry){group->ends[n_blocks], group->quotes[n_blocks],
                                        group->returns[n_blocks], group->inside[n_blocks]};
    scan->is_irregular |= strays != 0;
    scan->has_quotes |= quotes != 0;
    scan->has_escapes |= escapes != 0;
    scan->has_breaks |= breaks != 0;
    scan->has_returns |= all_returns != 0;
    scan->has_empties |= empties != 0;
}

/* Scans n_blocks, which lie at offset `at` of the text, and hold n_bytes of it. */
SCAN_TARGET TV_INLINE void scan_group(struct tv_csv_scan *scan, const char *blocks, size_t at,
                                      size_t n_blocks, size_t n_bytes, uint32_t *ends)
{
    const char separator = scan->separator;
    struct group group;
    uint32_t *out = ends + scan->n_ends;
    uint64_t inside = scan->carry.inside;
    size_t n_rows = 0;
    bool has_high_bytes = false;
    for (size_t i = 0; i < n_blocks; i++) {
        const struct tv_csv_masks masks = masks_of(blocks + i * TV_CSV_BLOCK_BYTES, separator, false);
        inside = SCAN_PARITY(masks.quotes) ^ (0 - (inside >> 63));
        group.ends[i + 1] = masks.separators | masks.line_feeds;
        group.line_feeds[i + 1] = masks.line_feeds;
        group.quotes[i + 1] = masks.quotes;
        group.returns[i + 1] = masks.returns;
        group.inside[i + 1] = inside;
        has_high_bytes |= masks.has_high_bytes;
        n_rows += (size_t)__builtin_popcountll(masks.line_feeds & ~inside);
        out = SCAN_LIST(out, (uint32_t)(at + i * TV_CSV_BLOCK_BYTES), group.ends[i + 1] & ~inside);
    }
    if (n_bytes < TV_CSV_BLOCK_BYTES) {
        /* Whatever is under way where the text stops is checked as if its line ended there. */
        const uint64_t stop = (uint64_t)1 << n_bytes & ~(group.ends[1] << 1);
        group.ends[1] |= stop;
        group.line_feeds[1] |= stop;
    }
    scan->n_ends = (size_t)(out - ends);
    scan->n_rows += n_rows;
    scan->has_high_bytes |= has_high_bytes;
    check_group(scan, &group, n_blocks);
}

/* Scans whole blocks up to the first with a quote or a carriage return, and returns its offset. */
SCAN_TARGET TV_INLINE size_t scan_bare(struct tv_csv_scan *scan, const char *text, size_t at, size_t to,
                                       uint32_t *ends)
{
    const char separator = scan->separator;
    uint32_t *out = ends + scan->n_ends;
    uint64_t earlier_ends = scan->carry.ends, empties = 0;
    size_t n_rows = 0;
    bool has_high_bytes = false;
    for (; at + TV_CSV_BLOCK_BYTES <= to; at += TV_CSV_BLOCK_BYTES) {
        const struct tv_csv_masks masks = masks_of(text + at, separator, true);
        if (masks.quotes | masks.returns) break;
        const uint64_t field_ends = masks.separators | masks.line_feeds;
        has_high_bytes |= masks.has_high_bytes;
        empties |= field_ends & after(field_ends, earlier_ends);
        earlier_ends = field_ends;
        n_rows += (size_t)__builtin_popcountll(masks.line_feeds);
        out = SCAN_LIST(out, (uint32_t)at, field_ends);
    }
    scan->carry.ends = earlier_ends;
    scan->n_ends = (size_t)(out - ends);
    scan->n_rows += n_rows;
    scan->has_empties |= empties != 0;
    scan->has_high_bytes |= has_high_bytes;
    return at;
}

SCAN_TARGET void SCAN_NAME(struct tv_csv_scan *scan, const char *text, size_t from, size_t to, uint32_t *ends)
{
    /* Text that has shown one quote will show more, and a branch on each block would be mispredicted. */
    size_t at = scan->has_quotes || scan->has_returns ? from : scan_bare(scan, text, from, to, ends);
    while (to - at >= TV_CSV_BLOCK_BYTES) {
        const size_t n_blocks = TV_MIN((to - at) / TV_CSV_BLOCK_BYTES, GROUP_BLOCKS);
        scan_group(scan, text + at, at, n_blocks, n_blocks * TV_CSV_BLOCK_BYTES, ends);
        at += n_blocks * TV_CSV_BLOCK_BYTES;
    }
    if (at == to) return;
    char block[TV_CSV_BLOCK_BYTES];
    memset(block, '0', sizeof block);
    memcpy(block, text + at, to - at);
    scan_group(scan, block, at, 1, to - at, ends);
}
