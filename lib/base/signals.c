#include "base/signals.h"

#include "base/draft.h"

#include <signal.h>

static void die_cleanly(int number)
{
    tv_draft_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

static sighandler_t inherited_pipe_action, inherited_size_action;

void tv_signals_restore(void)
{
    signal(SIGPIPE, inherited_pipe_action);
    signal(SIGXFSZ, inherited_size_action);
}

void tv_signals_handle(void)
{
    inherited_pipe_action = signal(SIGPIPE, SIG_IGN);
    inherited_size_action = signal(SIGXFSZ, SIG_IGN);
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = die_cleanly}, before;
    sigfillset(&action.sa_mask);
    /* A signal that nohup or a shell has switched off stays off. */
    for (size_t i = 0; i < TV_COUNT(fatal); i++)
        if (!sigaction(fatal[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
}
