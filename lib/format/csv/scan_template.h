/* The part of a scanner that is the same for every instruction set. Define these, then include this file:
 *
 *   SCAN_NAME, SCAN_TARGET       the function, and its attributes
 *   masks_of(block, separator, is_bare)
 *                                a function that returns struct tv_csv_masks; is_bare says that quotes are
 * unlikely SCAN_PARITY(bits)            as tv_running_parity SCAN_LOWEST(bits)            the index of the
 * lowest set bit, and anything for 0; or else SCAN_LIST                    a function that does the work of
 * list_ends
 */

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

/* What is wrong or notable in the blocks so far, each as a union of masks. */
struct findings {
    uint64_t strays;
    uint64_t quotes;
    uint64_t escapes;
    uint64_t breaks;
    uint64_t returns;
    uint64_t empties;
    bool has_high_bytes;
};

struct progress {
    uint32_t *out;
    size_t n_rows;
    struct tv_csv_carry carry;
    struct findings found;
};

/* Checks the block's quotes and carriage returns, and returns the mask of the bytes inside quotes. */
SCAN_TARGET TV_INLINE uint64_t follow_quotes(const struct tv_csv_masks *masks, uint64_t present,
                                             struct tv_csv_carry *carry, struct findings *found)
{
    const uint64_t inside = SCAN_PARITY(masks->quotes) ^ (0 - carry->in_quotes);
    const uint64_t opens = masks->quotes & inside, closes = masks->quotes & ~inside;
    const uint64_t ends = masks->separators | masks->line_feeds, returns = masks->returns & ~inside;
    const uint64_t after_close = closes << 1 | carry->closes, starts = ends << 1 | carry->ends_field;

    found->strays |= (opens & ~starts & ~after_close) | (after_close & ~(ends | returns | opens) & present) |
                     ((returns << 1 | carry->is_return) & ~masks->line_feeds & present);
    found->quotes |= masks->quotes;
    found->escapes |= opens & after_close;
    found->breaks |= (masks->line_feeds | masks->returns) & inside;
    found->returns |= returns;
    found->empties |= returns & starts;
    carry->in_quotes = inside >> 63;
    carry->closes = closes >> 63;
    carry->is_return = returns >> 63;
    return inside;
}

SCAN_TARGET TV_INLINE void take_ends(struct progress *progress, size_t at, uint64_t ends, uint64_t line_feeds)
{
    progress->found.empties |= ends & (ends * 2 + progress->carry.ends_field);
    progress->carry.ends_field = ends >> 63;
    progress->n_rows += (size_t)__builtin_popcountll(ends & line_feeds);
    progress->out = SCAN_LIST(progress->out, (uint32_t)at, ends);
}

SCAN_TARGET TV_INLINE void take_any_block(struct progress *progress, size_t at, struct tv_csv_masks masks,
                                          uint64_t present)
{
    const uint64_t inside = follow_quotes(&masks, present, &progress->carry, &progress->found);
    progress->found.has_high_bytes |= masks.has_high_bytes;
    take_ends(progress, at, (masks.separators | masks.line_feeds) & ~inside, masks.line_feeds);
}

SCAN_TARGET void SCAN_NAME(struct tv_csv_scan *scan, const char *text, size_t from, size_t to, uint32_t *ends)
{
    const char separator = scan->separator;
    struct progress progress = {.out = ends + scan->n_ends, .n_rows = scan->n_rows, .carry = scan->carry};
    const struct findings *const found = &progress.found;
    const size_t blocks_end = to - (to - from) % TV_CSV_BLOCK_BYTES;
    size_t at = from;

    /* Text that has shown a quote will show more, and a branch on each block would be mispredicted. */
    for (const bool is_bare = !scan->has_quotes && !scan->has_returns; is_bare && at < blocks_end;
         at += TV_CSV_BLOCK_BYTES) {
        const struct tv_csv_masks masks = masks_of(text + at, separator, true);
        if (masks.quotes | masks.returns) break;
        progress.found.has_high_bytes |= masks.has_high_bytes;
        take_ends(&progress, at, masks.separators | masks.line_feeds, masks.line_feeds);
    }
    for (; at < blocks_end; at += TV_CSV_BLOCK_BYTES)
        take_any_block(&progress, at, masks_of(text + at, separator, false), UINT64_MAX);
    if (at < to) {
        char block[TV_CSV_BLOCK_BYTES];
        memset(block, '0', sizeof block);
        memcpy(block, text + at, to - at);
        take_any_block(&progress, at, masks_of(block, separator, false), ((uint64_t)1 << (to - at)) - 1);
    }

    scan->carry = progress.carry;
    scan->n_ends = (size_t)(progress.out - ends);
    scan->n_rows = progress.n_rows;
    scan->is_irregular |= found->strays != 0;
    scan->has_quotes |= found->quotes != 0;
    scan->has_escapes |= found->escapes != 0;
    scan->has_breaks |= found->breaks != 0;
    scan->has_returns |= found->returns != 0;
    scan->has_empties |= found->empties != 0;
    scan->has_high_bytes |= found->has_high_bytes;
}
