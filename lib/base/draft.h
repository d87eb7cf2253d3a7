/* A temporary file beside its target, for output.c. Live drafts are listed, so that a signal can remove
 * them. */
#ifndef TV_BASE_DRAFT_H
#define TV_BASE_DRAFT_H

#include "base/compiler.h"

#include <sys/types.h>

struct tv_draft;

/* Both report failure with errno. EEXIST means that the file system takes the target's name for that of
 * another live draft. */
TV_MUST_CHECK struct tv_draft *tv_draft_create(const char *target, mode_t mode, int *fd);
TV_MUST_CHECK bool tv_draft_publish(struct tv_draft *draft, const char *target);
const char *tv_draft_path(const struct tv_draft *draft);
/* Removes the file unless it was published. Takes NULL. */
void tv_draft_free(struct tv_draft *draft);

/* Calls work(argument), which may publish drafts but not make or free any. A signal waits until it
 * returns. */
void tv_draft_defer_signals(void (*work)(void *), void *argument);

/* For a signal handler. No draft can be made or freed afterwards, so the process must end. */
void tv_draft_remove_all(void);

#endif
