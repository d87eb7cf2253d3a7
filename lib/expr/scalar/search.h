/* Searches many texts for one piece of plain text. */
#ifndef TV_EXPR_SCALAR_SEARCH_H
#define TV_EXPR_SCALAR_SEARCH_H

#include "expr/scalar/text.h"

/* Sets a byte for each text: whether it holds `wanted`, which is not empty. */
void tv_search_texts(const tv_str *texts, size_t n_texts, struct tv_span wanted, uint8_t *found);

/* The longest plain text that every match of a pattern holds, as far as a simple look can tell. It may be
 * empty. */
struct tv_span tv_regex_required_text(struct tv_span pattern);
struct tv_span tv_like_required_text(struct tv_span pattern, char escape);

#endif
