#include "cli/verb.h"

#define TV_VERB(verb) extern const struct tv_verb verb;
#include "verb_list.h"
#undef TV_VERB

const struct tv_verb *const tv_verbs[] = {
#define TV_VERB(verb) &(verb),
#include "verb_list.h"
#undef TV_VERB
};
const size_t tv_n_verbs = TV_COUNT(tv_verbs);

const struct tv_verb *tv_verb_named(const char *name)
{
    for (size_t i = 0; i < tv_n_verbs; i++)
        if (strcmp(tv_verbs[i]->command.name, name) == 0) return tv_verbs[i];
    return NULL;
}
