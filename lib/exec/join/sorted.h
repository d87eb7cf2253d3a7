/* Right rows in groups, each in the order of a word, for binary search. Ties are in table order. */
#ifndef TV_EXEC_JOIN_SORTED_H
#define TV_EXEC_JOIN_SORTED_H

#include "base/context.h"

/* Group g has the places from starts[g] to starts[g + 1] - 1. A zeroed one can be released. */
struct tv_sorted_rows {
    uint32_t *starts;
    uint32_t *rows;
    uint64_t *words;
};

/* A row whose group is TV_NULL_ROW is left out. Release `sorted` even if this fails. */
TV_MUST_CHECK tv_status tv_sorted_rows_init(struct tv_sorted_rows *sorted, const struct tv_context *context,
                                            const uint32_t *groups, size_t n_groups, const uint64_t *words,
                                            size_t n_rows, struct tv_error *err);
void tv_sorted_rows_release(struct tv_sorted_rows *sorted);

/* Gives each row the place after the words of its group that are below its own or, with `or_equal`, not above
 * it. A row whose group is TV_NULL_ROW gets 0. */
void tv_sorted_rows_search(const struct tv_sorted_rows *sorted, const uint32_t *groups, const uint64_t *words,
                           size_t n_rows, bool or_equal, uint32_t *ends);

#endif
