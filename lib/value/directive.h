/* The parts of a layout, for the files that implement value/layout.h. */
#ifndef TV_VALUE_DIRECTIVE_H
#define TV_VALUE_DIRECTIVE_H

#include "base/compiler.h"

#define TV_SHORT_NAME_BYTES 3

extern const char *const tv_month_names[12];
extern const char *const tv_weekday_names[7];

struct tv_directive {
    char letter; /* NUL if the layout ends after the percent sign */
    bool unpadded;
    unsigned n_colons;
};

/* Reads what follows a percent sign, and moves *layout past it. */
static inline struct tv_directive tv_directive_take(const char **layout)
{
    const char *at = *layout;
    struct tv_directive directive = {.unpadded = *at == '-'};
    for (at += directive.unpadded; *at == ':'; at++)
        directive.n_colons++;
    directive.letter = *at;
    *layout = at + (*at != '\0');
    return directive;
}

#endif
