/* Searches many texts for one piece of plain text. */
#ifndef TV_EXPR_SCALAR_SEARCH_H
#define TV_EXPR_SCALAR_SEARCH_H

#include "expr/scalar/text.h"

/* Sets a byte for each text: whether it holds `wanted`, which is not empty. */
void tv_search_texts(const tv_str *texts, size_t n_texts, struct tv_span wanted, uint8_t *found);

/* Pieces of plain text that every match of a pattern holds, as far as a simple look can tell. */
struct tv_required_texts {
    size_t count;
    struct tv_span at[4];
};

struct tv_required_texts tv_regex_required_texts(struct tv_span pattern);
struct tv_required_texts tv_like_required_texts(struct tv_span pattern, char escape);

/* The piece that the fewest of the first texts hold, or NULL if most hold them all. */
const struct tv_span *tv_rarest_text(const struct tv_required_texts *required, const tv_str *texts,
                                     size_t n_texts);

#endif
