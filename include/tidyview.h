/* TidyView's C API: run a pipeline or a query, with Arrow C streams in and out. See tidyview(3). */
#ifndef TIDYVIEW_H
#define TIDYVIEW_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's C data and stream interfaces fix these layouts and guards, so any Arrow header may come first. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

struct tidyview_error {
    char tag[32];       /* stable, as "column-not-found" */
    char message[1024]; /* one line */
    char hint[1024];    /* advice, or empty */
};

/* Starts a pipeline of tv-* commands, and returns once its columns are known: 0 with *result set, else an
 * errno value with *error set (if not NULL) and *result marked released. A later failure comes from get_next.
 *
 * `input` may be NULL, or stands for standard input. It is taken over even on failure, and called from the
 * library's threads, one at a time. Releasing the result stops the work; its schemas and arrays stay valid.
 */
int tidyview_run(const char *pipeline, struct ArrowArrayStream *input, struct ArrowArrayStream *result,
                 struct tidyview_error *error);

/* The same for a SELECT as tv-sql takes it, in which `input` is the table stdin. */
int tidyview_query(const char *query, struct ArrowArrayStream *input, struct ArrowArrayStream *result,
                   struct tidyview_error *error);

/* As "1.2.3". */
const char *tidyview_version(void);

#ifdef __cplusplus
}
#endif

#endif
