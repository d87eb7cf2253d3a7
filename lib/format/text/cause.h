/* Says why a column is text, and what would make it numbers or dates. */
#ifndef TV_FORMAT_TEXT_CAUSE_H
#define TV_FORMAT_TEXT_CAUSE_H

#include "format/text/reading.h"

/* Sets the cause and the hint of a column that has a value. False without memory. */
TV_MUST_CHECK bool tv_text_find_cause(struct tv_arena *arena, const struct tv_evidence *evidence,
                                      struct tv_text_facts *text);

#endif
