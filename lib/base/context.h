/* What every layer may know about a run: its settings, and a place for notes to the user. */
#ifndef TV_BASE_CONTEXT_H
#define TV_BASE_CONTEXT_H

#include "base/arena.h"
#include "base/error.h"
#include "base/file_ids.h"

#include <pthread.h>
#include <stdatomic.h>

#define TV_VERSION "0.2.0"
#define TV_MAX_THREADS 256
#define TV_MAX_BATCH_ROWS ((size_t)1 << 20)

enum tv_simd_level { TV_SIMD_SCALAR, TV_SIMD_NEON, TV_SIMD_AVX2 };

enum tv_simd_level tv_simd_best(void); /* that the CPU has */

#if defined(__x86_64__)
/* Whether a kernel at the level of AVX2 may use its AVX-512 form. */
static inline bool tv_simd_has_avx512(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
}
#endif

/* None of these changes a result. */
struct tv_settings {
    size_t n_threads;
    size_t memory_limit_bytes;
    size_t batch_rows;       /* no source gives more rows in one batch */
    enum tv_simd_level simd; /* AVX2 implies BMI1, BMI2, POPCNT and PCLMUL */
    const char *temp_dir;
    const char *receipts_dir;   /* or NULL */
    const char *receipts_start; /* as base/receipt_place.h passes it on, or NULL */
    bool without_demand;        /* neighbours in a pipe do not tell each other what they need */
    bool unpacks_late; /* decompress an input only once its rows are read: a cluster job opens most for their
                          headers */
};

struct tv_note {
    const struct tv_note *next;
    const char *text;
};

struct tv_context {
    struct tv_settings settings;
    atomic_bool stop_reading;  /* set by the driver, so that a thread waiting on a pipe gives up */
    atomic_bool abandoned;     /* no one wants the result any more, so no further piece is started */
    struct tv_file_ids inputs; /* the files that this run has opened, and the tools before it in a pipe */
    int64_t
        clock_seconds;   /* since 1970, for the whole run; negative if SOURCE_DATE_EPOCH is no such number */
    bool is_clock_given; /* by SOURCE_DATE_EPOCH or the tool before this one */
    atomic_bool has_read_clock;
    struct tv_output_log *output_log; /* or NULL */
    const struct tv_note *notes;
    pthread_mutex_t notes_lock;
    struct tv_arena notes_arena;
};

/* Takes settings from the machine and the environment. Release the context even if this fails. */
TV_MUST_CHECK tv_status tv_context_init(struct tv_context *context, struct tv_error *err);
void tv_context_release(struct tv_context *context);

/* Sets one setting from text; `from` names the option or variable for the error. */
TV_MUST_CHECK tv_status tv_settings_threads(struct tv_settings *settings, const char *from, const char *text,
                                            struct tv_error *err);
TV_MUST_CHECK tv_status tv_settings_memory(struct tv_settings *settings, const char *from, const char *text,
                                           struct tv_error *err);
/* For programs, once their settings stand. */
void tv_settings_tune_allocator(const struct tv_settings *settings);

/* Gives `clock_seconds`, and notes that the result depends on them. */
TV_MUST_CHECK tv_status tv_context_clock(struct tv_context *context, int64_t *seconds, struct tv_error *err);

/* Keeps a note for the tool to print. Any thread may call it; a repeated text is kept once. */
void tv_note(struct tv_context *context, const char *format, ...) TV_PRINTF(2, 3);

#endif
