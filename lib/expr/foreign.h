/* What R and SQL call things that have another spelling here. */
#ifndef TV_EXPR_FOREIGN_H
#define TV_EXPR_FOREIGN_H

/* Our function's name, or with a space or a parenthesis in it, what to write instead. NULL for any other
 * name. */
const char *tv_foreign_spelling(const char *name);

#endif
