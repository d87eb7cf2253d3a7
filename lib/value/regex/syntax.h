/* Reading a pattern's text: what it holds, and rewriting its classes of characters to another engine's. */
#ifndef TV_VALUE_REGEX_SYNTAX_H
#define TV_VALUE_REGEX_SYNTAX_H

#include "base/bytes.h"
#include "value/span.h"

/* The characters that do not stand for themselves in a pattern. */
#define TV_REGEX_SIGNS "\\^$.[|()?*+{"

enum tv_regex_dialect {
    TV_REGEX_ICU, /* stringr's: a word includes combining marks, and a carriage return ends a line */
    TV_REGEX_RE2, /* DuckDB's: classes are of ASCII alone, and $ is the very end */
};

enum tv_regex_difference { TV_REGEX_CLASSES = 1, TV_REGEX_LINE_ENDS = 2 };

/* Appends a pattern that means to PCRE2 what this one means in the dialect, and says in what the two
 * differ. */
unsigned tv_regex_translate(struct tv_bytes *out, struct tv_span pattern, enum tv_regex_dialect dialect);
/* Where brackets hold ICU's intersection, as in [a-z&&[^e]], which PCRE2 would take for plain signs; or
 * NULL. */
const char *tv_regex_find_set_operation(struct tv_span pattern);

enum tv_backtracking {
    TV_BACKTRACKS_PLAINLY, /* a try that fails gives back each character that it has read, a step at a time */
    TV_BACKTRACKS_IN_JUMPS, /* a repeat of one character is possessive, or has a long count */
    /* What follows a part depends on how it was reached, as with lookahead, references and counted groups. */
    TV_BACKTRACKS_BY_CONTEXT,
};

enum tv_backtracking tv_regex_backtracking(struct tv_span pattern);

#endif
