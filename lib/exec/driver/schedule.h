/* Keeps the threads of one pipeline in table order: who holds which piece, whose turn it is at an ordered
 * step, which output is delivered next, and which failure counts. */
#ifndef TV_EXEC_DRIVER_SCHEDULE_H
#define TV_EXEC_DRIVER_SCHEDULE_H

#include "exec/flow.h"

#define TV_NO_PIECE UINT64_MAX

struct tv_queued_output {
    struct tv_sink_output output;
    uint64_t piece;
    size_t n_bytes;
    struct tv_queued_output *next;
};

/* Steps are numbered from 0 at the source. */
struct tv_place {
    uint64_t piece;
    size_t step;
};

struct tv_schedule {
    struct tv_context *context;
    struct tv_sink *sink;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct tv_place *places; /* for each worker: its piece, which has wholly passed the steps before `step` */

    struct tv_queued_output *queue; /* in table order */
    struct tv_queued_output *spare;
    size_t n_queued;
    size_t queued_bytes;
    size_t max_queued_bytes;
    bool delivering;

    _Atomic uint64_t failed_piece; /* or TV_NO_PIECE */
    size_t failed_step;            /* SIZE_MAX for a delivery */
    struct tv_error failure;
};

/* Release the schedule even if this fails. */
TV_MUST_CHECK bool tv_schedule_init(struct tv_schedule *schedule, struct tv_context *context,
                                    struct tv_sink *sink, bool is_live);
void tv_schedule_release(struct tv_schedule *schedule);

/* Pieces must begin in order. */
void tv_schedule_move(struct tv_schedule *schedule, size_t worker, struct tv_place place);
/* Ends the worker's piece, and delivers whatever waited for it. */
void tv_schedule_leave(struct tv_schedule *schedule, size_t worker);
/* Waits until every earlier piece has passed the step. False if one of them has failed. */
bool tv_schedule_await_turn(struct tv_schedule *schedule, size_t worker, size_t step);

/* The failure that counts is in the earliest piece, and there at the latest step, which had earlier rows. */
void tv_schedule_fail(struct tv_schedule *schedule, struct tv_place place, const struct tv_error *err);

/* An empty output, to be given back by one of the two calls below; NULL without memory. */
TV_MUST_CHECK struct tv_queued_output *tv_schedule_new_output(struct tv_schedule *schedule);
void tv_schedule_discard(struct tv_schedule *schedule, struct tv_queued_output *queued);
/* Queues the output, and waits while too many are. False if no more outputs of this piece are wanted. */
bool tv_schedule_post(struct tv_schedule *schedule, size_t worker, struct tv_queued_output *queued);

#endif
