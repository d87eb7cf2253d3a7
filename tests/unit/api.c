/* The C API: one result feeds another call, and every struct can be kept or dropped at any time. */
#include "base/memory.h"
#include "check.h"
#include "tidyview.h"

#include <errno.h>
#include <locale.h>
#include <unistd.h>

#define BATCH_ROWS 50000

/* An int column x that counts from 0 in each batch. */
struct numbers {
    size_t n_batches; /* still to come */
    int code;         /* after them */
    bool released;
};

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    (void)stream;
    static struct ArrowSchema x = {.format = "l", .name = "x", .release = release_schema}, *children[] = {&x};
    *out = (struct ArrowSchema){
        .format = "+s", .n_children = 1, .children = children, .release = release_schema};
    return 0;
}

static int64_t values[BATCH_ROWS];
static atomic_int n_batches_out;

static void release_batch(struct ArrowArray *array)
{
    n_batches_out--;
    array->release = NULL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *buffers[] = {NULL, values};
    static struct ArrowArray x = {.length = BATCH_ROWS, .n_buffers = 2, .buffers = buffers},
                             *children[] = {&x};
    struct numbers *numbers = stream->private_data;
    CHECK(MB_CUR_MAX == 1); /* the library's threads ignore the locale that main set */
    *out = (struct ArrowArray){
        .length = BATCH_ROWS, .n_buffers = 1, .n_children = 1, .buffers = buffers, .children = children};
    if (numbers->n_batches == 0) return numbers->code;
    numbers->n_batches--;
    n_batches_out++;
    out->release = release_batch;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the cable is cut";
}

static void release_numbers(struct ArrowArrayStream *stream)
{
    ((struct numbers *)stream->private_data)->released = true;
    stream->release = NULL;
}

static struct ArrowArrayStream stream_of(struct numbers *numbers)
{
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_numbers, numbers};
}

static void check_chained_calls(void)
{
    struct numbers numbers = {.n_batches = 3};
    struct ArrowArrayStream input = stream_of(&numbers), middle, result;
    CHECK(tidyview_run("tv-mutate 'f=factor(if_else(x % 2 == 0, \"even\", \"odd\"), \"odd\", \"even\")'",
                       &input, &middle, NULL) == 0);
    CHECK(tidyview_query("SELECT f, sum(x) AS total FROM stdin GROUP BY f ORDER BY f", &middle, &result,
                         NULL) == 0);
    CHECK(!input.release && !middle.release);
    struct ArrowSchema schema;
    struct ArrowArray batch, end;
    CHECK(result.get_schema(&result, &schema) == 0 && result.get_next(&result, &batch) == 0);
    CHECK(result.get_next(&result, &end) == 0 && !end.release);
    result.release(&result);
    CHECK(numbers.released && !result.release);

    CHECK(schema.n_children == 2 && strcmp(schema.children[1]->name, "total") == 0);
    CHECK(schema.children[0]->flags & ARROW_FLAG_DICTIONARY_ORDERED);
    schema.release(&schema);
    CHECK(batch.length == 2 && memcmp(batch.children[0]->dictionary->buffers[2], "oddeven", 7) == 0);
    struct ArrowArray totals = *batch.children[1];
    batch.children[1]->release = NULL;
    batch.release(&batch);
    const int64_t half = BATCH_ROWS / 2, *sums = totals.buffers[1];
    CHECK(sums[0] == 3 * half * half && sums[1] == 3 * half * (half - 1));
    totals.release(&totals);
}

static void check_lists(void)
{
    struct numbers numbers = {.n_batches = 1};
    struct ArrowArrayStream input = stream_of(&numbers), result;
    CHECK(tidyview_run("tv-head -n 3 | tv-group --by 'k=x % 2' 'l=list(x)'", &input, &result, NULL) == 0);
    struct ArrowSchema schema;
    struct ArrowArray batch;
    CHECK(result.get_schema(&result, &schema) == 0 && result.get_next(&result, &batch) == 0);
    result.release(&result);
    CHECK(strcmp(schema.children[1]->format, "+l") == 0 && *schema.children[1]->children[0]->format == 'l');
    const struct ArrowArray *lists = batch.children[1];
    CHECK(memcmp(lists->buffers[1], (int32_t[]){0, 2, 3}, 3 * sizeof(int32_t)) == 0);
    CHECK(memcmp(lists->children[0]->buffers[1], (int64_t[]){0, 2, 1}, 3 * sizeof(int64_t)) == 0);
    schema.release(&schema);
    batch.release(&batch);
}

static void check_endless_input(void)
{
    for (int n_taken = 0; n_taken < 3; n_taken++) {
        struct numbers numbers = {.n_batches = SIZE_MAX};
        struct ArrowArrayStream input = stream_of(&numbers), result;
        CHECK(tidyview_run(n_taken == 0 ? "tv-filter 'x < 0'" : "tv-filter -j 3 'x > 5'", &input, &result,
                           NULL) == 0);
        for (int i = 0; i < n_taken; i++) {
            struct ArrowArray batch;
            CHECK(result.get_next(&result, &batch) == 0 && batch.release);
            batch.release(&batch);
        }
        result.release(&result);
        CHECK(numbers.released);
    }
}

static void check_refusal(const char *pipeline, const char *tag, const char *words)
{
    struct numbers numbers = {.n_batches = 1};
    struct ArrowArrayStream input = stream_of(&numbers), result;
    struct tidyview_error error;
    optind = 7;
    CHECK(tidyview_run(pipeline, &input, &result, &error) != 0 && !result.release && numbers.released);
    CHECK(strcmp(error.tag, tag) == 0 && (strstr(error.message, words) || strstr(error.hint, words)));
    CHECK(optind == 7);
}

static void check_late_failure(void)
{
    struct numbers numbers = {.n_batches = 2, .code = EIO};
    struct ArrowArrayStream input = stream_of(&numbers), result;
    CHECK(tidyview_run("tv-read", &input, &result, NULL) == 0);
    struct ArrowArray batch;
    int code = 0;
    while ((code = result.get_next(&result, &batch)) == 0) {
        CHECK(batch.release);
        batch.release(&batch);
    }
    CHECK(code == EIO && strstr(result.get_last_error(&result), "the cable is cut [io]"));
    result.release(&result);
}

int main(void)
{
    CHECK(setlocale(LC_ALL, "C.UTF-8") && MB_CUR_MAX > 1);
    for (size_t i = 0; i < BATCH_ROWS; i++)
        values[i] = (int64_t)i;
    check_chained_calls();
    check_lists();
    check_endless_input();
    check_late_failure();
    check_refusal("tv-head | tv-sort xx", "column-not-found", "stage 2 (tv-sort)");
    check_refusal("tv-head --bogus", "usage", "--bogus");
    check_refusal("tv-head -o never.csv", "usage", "gives no table");
    check_refusal("tv-head --help", "unsupported", "help");
    check_refusal("tv-head | cat", "unsupported", "cat");
    check_refusal("", "usage", "empty");
    CHECK(n_batches_out == 0);
    return 0;
}
