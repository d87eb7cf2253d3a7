/* The part of a scanner that is the same for every instruction set. Define these, then include this file:
 *
 *   SCAN_NAME, SCAN_TARGET       the function, and its attributes
 *   SCAN_PARITY(bits)            as tv_running_parity
 *   SCAN_LOWEST(bits)            the index of the lowest set bit; anything for 0
 *   masks_of(block, separator)   a function that returns struct tv_csv_masks
 */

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

/* What is wrong or notable in the blocks so far, each as a union of masks. */
struct findings {
    uint64_t strays;
    uint64_t quotes;
    uint64_t escapes;
    uint64_t breaks;
    uint64_t returns;
};

/* Checks the block's quotes and carriage returns, and returns the mask of the bytes inside quotes. */
SCAN_TARGET TV_INLINE uint64_t follow_quotes(const struct tv_csv_masks *masks, uint64_t present,
                                             struct tv_csv_carry *carry, struct findings *found)
{
    const uint64_t inside = SCAN_PARITY(masks->quotes) ^ (0 - carry->in_quotes);
    const uint64_t opens = masks->quotes & inside, closes = masks->quotes & ~inside;
    const uint64_t ends = masks->separators | masks->line_feeds, returns = masks->returns & ~inside;
    const uint64_t after_close = closes << 1 | carry->closes;

    found->strays |= (opens & (~ends << 1 | carry->in_field) & ~after_close) |
                     (after_close & ~(ends | returns | opens) & present) |
                     ((returns << 1 | carry->is_return) & ~masks->line_feeds & present);
    found->quotes |= masks->quotes;
    found->escapes |= opens & after_close;
    found->breaks |= (masks->line_feeds | masks->returns) & inside;
    found->returns |= returns;
    carry->in_quotes = inside >> 63;
    carry->closes = closes >> 63;
    carry->is_return = returns >> 63;
    return inside;
}

SCAN_TARGET void SCAN_NAME(struct tv_csv_scan *scan, const char *text, size_t from, size_t to, uint32_t *ends)
{
    const char separator = scan->separator;
    struct tv_csv_carry carry = scan->carry;
    struct findings found = {0};
    uint32_t *out = ends + scan->n_ends;
    size_t n_rows = 0;
    bool has_high_bytes = false, follows_quotes = true;

    for (size_t at = from; at < to; at += TV_CSV_BLOCK_BYTES) {
        char last_block[TV_CSV_BLOCK_BYTES];
        const char *block = text + at;
        uint64_t present = UINT64_MAX;
        if (TV_UNLIKELY(to - at < TV_CSV_BLOCK_BYTES)) {
            memset(last_block, '0', sizeof last_block);
            block = memcpy(last_block, block, to - at);
            present = ((uint64_t)1 << (to - at)) - 1;
        }
        const struct tv_csv_masks masks = masks_of(block, separator);
        uint64_t field_ends = masks.separators | masks.line_feeds;
        if (follows_quotes || (masks.quotes | masks.returns)) {
            field_ends &= ~follow_quotes(&masks, present, &carry, &found);
            follows_quotes = carry.in_quotes | carry.closes | carry.is_return;
        }
        carry.in_field = ~field_ends >> 63;
        has_high_bytes |= masks.has_high_bytes;
        n_rows += (size_t)__builtin_popcountll(field_ends & masks.line_feeds);
        out = list_ends(out, (uint32_t)at, field_ends);
    }

    scan->carry = carry;
    scan->n_ends = (size_t)(out - ends);
    scan->n_rows += n_rows;
    scan->is_irregular |= found.strays != 0;
    scan->has_quotes |= found.quotes != 0;
    scan->has_escapes |= found.escapes != 0;
    scan->has_breaks |= found.breaks != 0;
    scan->has_returns |= found.returns != 0;
    scan->has_high_bytes |= has_high_bytes;
}
