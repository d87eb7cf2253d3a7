/* Counts how many of a column's values are numbers or dates, and whether bytes put those in their order. That
 * matters once another value makes the column text. The counts of parts merge into those of the whole. */
#ifndef TV_FORMAT_TEXT_STATS_H
#define TV_FORMAT_TEXT_STATS_H

#include "format/text/number.h"
#include "format/text/stamp.h"

#define TV_FEW_NUMBERS 8
#define TV_FEW_WORDS 2

/* A zeroed one has seen nothing. */
struct tv_text_stats {
    uint64_t n_values;  /* that are no word for null */
    uint64_t n_numbers; /* with amounts and times of day */
    uint64_t n_dates;
    /* A bit for each shape. Among values of one shape, such as whole numbers of three digits, bytes are
     * right. */
    uint64_t number_shapes;
    uint64_t date_shapes;
    /* So few numbers are held against each other, and their shapes do not matter. */
    struct tv_ranked {
        double value;
        uint64_t bytes; /* the first eight, as a big-endian number */
    } few[TV_FEW_NUMBERS];
    uint64_t words[TV_FEW_WORDS + 1]; /* hashes of the first distinct other values, or 0 */
};

/* Takes trimmed text. It is quick for most text that is neither a number nor a date. */
void tv_text_stats_add(struct tv_text_stats *stats, struct tv_text text);
/* Counts the numbers that tv_plain_read has read. Only once it has more than a few. */
void tv_text_stats_add_plain(struct tv_text_stats *stats, size_t count, const struct tv_digits *digits);
/* Counts dates that are written like one that it has seen. */
void tv_text_stats_add_dates(struct tv_text_stats *stats, size_t count);
/* Forgets the counts, and takes it to have seen so many other values. */
void tv_text_stats_restart(struct tv_text_stats *stats, uint64_t n_words);
void tv_text_stats_merge(struct tv_text_stats *into, const struct tv_text_stats *other);

static inline bool tv_text_stats_has_many_numbers(const struct tv_text_stats *stats)
{
    return stats->n_numbers > TV_FEW_NUMBERS;
}

/* Its number of values. If the other values are so few words, such as "." or "pending", they stand for
 * missing numbers, and each counts once. */
uint64_t tv_text_stats_weight(const struct tv_text_stats *stats);
/* Whether it has more words than that, and nothing else. */
bool tv_text_stats_is_varied_text(const struct tv_text_stats *stats);
bool tv_text_stats_is_mostly_values(const struct tv_text_stats *stats);
/* Whether most of its values are numbers or dates, and bytes would put those in another order. */
bool tv_text_stats_misleads(const struct tv_text_stats *stats);
/* The digits before the point, if most of its values are numbers and all those have so many; else 0. */
uint8_t tv_text_stats_common_width(const struct tv_text_stats *stats);
/* Whether a few more rows could change either answer. */
bool tv_text_stats_is_close(const struct tv_text_stats *stats);

#endif
