/* "Did you mean": offer every candidate, then read `best`. */
#ifndef TV_BASE_SUGGEST_H
#define TV_BASE_SUGGEST_H

#include "base/compiler.h"

struct tv_suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void tv_suggestion_offer(struct tv_suggestion *suggestion, const char *candidate);

#endif
