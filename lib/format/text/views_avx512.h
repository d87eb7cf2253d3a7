/* Cells as text values and as codes, eight at a time. Each takes those that it has done out of `left`. */
#ifndef TV_FORMAT_TEXT_VIEWS_AVX512_H
#define TV_FORMAT_TEXT_VIEWS_AVX512_H

#include "format/text/lexicon.h"

/* Leaves the empty cells, and a few at the end. */
void tv_cells_view_avx512(const struct tv_cells *cells, tv_str *views, struct tv_cell_set *left);
/* Also leaves those that are not in their own slot. The lexicon has some text, and none that is long. */
void tv_cells_code_avx512(const struct tv_lexicon *lexicon, const struct tv_cells *cells, uint32_t *codes,
                          struct tv_cell_set *left);

#endif
