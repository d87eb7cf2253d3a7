/* Finds a rank among a group's words by histograms over a narrowing range: linear time for any values, no
 * branch that depends on them, and no need to have the group in memory.
 * Define WORD (an unsigned type) and NAMED(name), then include. It uses struct search and struct
 * neighbours. */

/* The candidates are the words from `low` to `high`: in `kept` if they fit, and until then in the group. */
struct NAMED(candidates) {
    WORD low, high;
    uint64_t count;
    const WORD *kept;
    size_t n_kept;
};

/* Gives the next piece of words, of which some may be no candidates; n_bytes is 0 at the end. */
static tv_status NAMED(next)(const struct NAMED(candidates) * among, struct tv_holistic_cursor *cursor,
                             struct tv_error *err)
{
    if (!among->kept) return tv_holistic_next(cursor, err);
    cursor->n_bytes = cursor->piece ? 0 : among->n_kept * sizeof(WORD);
    cursor->piece = (const char *)among->kept;
    return TV_OK;
}

/* Copies a piece in which every word is a candidate, as at first they all are. */
TV_WIDE_LOOPS static void NAMED(keep_all)(const char *piece, size_t n_words, WORD *keep, WORD *least,
                                          WORD *greatest)
{
    WORD low = *least, high = *greatest;
    for (size_t i = 0; i < n_words; i++) {
        WORD word;
        memcpy(&word, piece + i * sizeof word, sizeof word);
        keep[i] = word;
        low = TV_MIN(low, word);
        high = TV_MAX(high, word);
    }
    *least = low;
    *greatest = high;
}

/* Shrinks the range to the least and greatest candidate, and copies the candidates to `keep` if given. */
static tv_status NAMED(tighten)(const struct search *search, struct NAMED(candidates) * among, WORD *keep,
                                struct tv_error *err)
{
    const WORD low = among->low;
    const WORD span = among->high - low;
    WORD least = span;
    WORD greatest = 0;
    size_t n_kept = 0;
    struct tv_holistic_cursor cursor = search->start;
    do {
        TV_TRY(NAMED(next)(among, &cursor, err));
        if (keep && span == ~(WORD)0) {
            NAMED(keep_all)(cursor.piece, cursor.n_bytes / sizeof(WORD), keep + n_kept, &least, &greatest);
            n_kept += cursor.n_bytes / sizeof(WORD);
            continue;
        }
        for (const char *at = cursor.piece, *end = at + cursor.n_bytes; at < end; at += sizeof(WORD)) {
            WORD word;
            memcpy(&word, at, sizeof word);
            const WORD above = word - low;
            if (keep) keep[n_kept] = word;
            n_kept += above <= span;
            least = TV_MIN(least, above);
            greatest = TV_MAX(greatest, above & -(WORD)(above <= span));
        }
    } while (cursor.n_bytes > 0);
    among->low = low + least;
    among->high = low + greatest;
    if (keep) {
        among->kept = keep;
        among->n_kept = n_kept;
    }
    return TV_OK;
}

/* Words outside the range fall in the extra bucket at the end. */
static tv_status NAMED(tally)(const struct search *search, const struct NAMED(candidates) * among, int shift,
                              size_t n_buckets, uint64_t *counts, struct tv_error *err)
{
    const WORD low = among->low;
    const WORD span = among->high - low;
    memset(counts, 0, (n_buckets + 1) * sizeof *counts);
    struct tv_holistic_cursor cursor = search->start;
    do {
        TV_TRY(NAMED(next)(among, &cursor, err));
        for (const char *at = cursor.piece, *end = at + cursor.n_bytes; at < end; at += sizeof(WORD)) {
            WORD word;
            memcpy(&word, at, sizeof word);
            counts[word - low <= span ? (size_t)((word - low) >> shift) : n_buckets]++;
        }
    } while (cursor.n_bytes > 0);
    return TV_OK;
}

/* Narrows the candidates to the bucket of *rank. If that is the bucket's last rank, sets the word after
 * it. */
static tv_status NAMED(narrow)(const struct search *search, struct NAMED(candidates) * among, uint64_t *rank,
                               struct tv_neighbours *found, struct tv_error *err)
{
    const int n_bits = TV_MIN(MAX_BUCKET_BITS, tv_bit_length(among->count) - 1);
    const int shift = TV_MAX(0, tv_bit_length(among->high - among->low) - n_bits);
    uint64_t counts[((size_t)1 << MAX_BUCKET_BITS) + 1];
    TV_TRY(NAMED(tally)(search, among, shift, (size_t)1 << n_bits, counts, err));
    size_t bucket = 0;
    for (; *rank >= counts[bucket]; bucket++)
        *rank -= counts[bucket];
    const WORD low = among->low + ((WORD)bucket << shift);
    const WORD high = low + TV_MIN(among->high - low, ((WORD)1 << shift) - 1);
    if (*rank + 1 == counts[bucket] && high < among->high) {
        struct NAMED(candidates) later = *among;
        later.low = high + 1;
        TV_TRY(NAMED(tighten)(search, &later, NULL, err));
        found->next = later.low;
    }
    among->low = low;
    among->high = high;
    among->count = counts[bucket];
    return TV_OK;
}

static tv_status NAMED(select)(const struct search *search, uint64_t rank, struct tv_neighbours *found,
                               struct tv_error *err)
{
    struct NAMED(candidates) among = {.high = ~(WORD)0, .count = search->count};
    WORD *kept = NULL;
    for (bool first = true;; first = false) {
        if (!kept && among.count <= MAX_KEPT)
            TV_NEED(kept = (WORD *)tv_bytes_reserve(search->scratch, among.count * sizeof *kept), err);
        TV_TRY(NAMED(tighten)(search, &among, kept, err));
        if (first) found->greatest = found->next = among.high;
        if (among.low == among.high || (kept && among.count <= FEW_WORDS)) break;
        TV_TRY(NAMED(narrow)(search, &among, &rank, found, err));
    }
    const bool sorting = kept && among.low != among.high;
    for (size_t i = 1; sorting && i < among.count; i++) {
        const WORD word = kept[i];
        size_t place = i;
        for (; place > 0 && kept[place - 1] > word; place--)
            kept[place] = kept[place - 1];
        kept[place] = word;
    }
    found->word = sorting ? kept[rank] : among.low;
    if (rank + 1 < among.count) found->next = sorting ? kept[rank + 1] : among.low;
    return TV_OK;
}

#undef WORD
#undef NAMED
