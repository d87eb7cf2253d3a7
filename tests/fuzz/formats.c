/* The targets that read a table. */
#include "fuzz.h"

#include "format/stream/wire.h"

#include <fcntl.h>
#include <unistd.h>

void save_input(const char *input, size_t size)
{
    const int fd = open(INPUT_FILE, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(fd >= 0 && write(fd, input, size) == (ssize_t)size && !close(fd));
}

/* A few bytes can rightly stand for billions of rows, so only the first are taken. */
static void read_binary(struct tv_arena *arena, const char *format, const char *input, size_t size)
{
    save_input(input, size);
    run_both_ways(plan_of_pipeline,
                  tv_arena_printf(arena, "tv-read --from %s " INPUT_FILE " | tv-head -n 300", format), true);
}

static void reseal_chunks(struct tv_batch_head *head, const struct tv_frame_header *header)
{
    const size_t n_chunks = (header->head_bytes - sizeof *head) / sizeof *head->chunks;
    const char *const body = (const char *)head + header->head_bytes;
    for (size_t i = 0, at = 0; i < n_chunks && head->chunks[i].n_bytes <= header->body_bytes - at; i++) {
        head->chunks[i].checksum = tv_checksum(body + at, head->chunks[i].n_bytes);
        at += head->chunks[i].n_bytes;
    }
}

/* Puts the checksums right, as a hostile writer could, so that a change reaches the code behind them. */
static void reseal(char *stream, size_t size)
{
    struct tv_end_head counted = {0};
    size_t at = sizeof(struct tv_opening);
    while (at % TV_WIRE_ALIGNMENT == 0 && at + sizeof(struct tv_frame_header) <= size) {
        struct tv_frame_header *const header = (void *)(stream + at);
        void *const head = header + 1;
        at += sizeof *header;
        if (header->head_bytes > size - at || header->body_bytes > size - at - header->head_bytes) return;
        const bool is_batch =
            header->kind == TV_FRAME_BATCH && header->head_bytes >= sizeof(struct tv_batch_head);
        if (is_batch) reseal_chunks(head, header);
        if (header->kind == TV_FRAME_END && header->head_bytes == sizeof counted)
            ((struct tv_end_head *)head)->order_check = counted.order_check;
        tv_frame_seal((char *)header, header->kind, header->head_bytes, header->body_bytes);
        if (is_batch) tv_end_count(&counted, header, head);
        at += header->head_bytes + header->body_bytes;
    }
}

void fuzz_stream(struct tv_arena *arena, char *input, size_t size)
{
    reseal(input, size);
    read_binary(arena, "tv", input, size);
}

void fuzz_parquet(struct tv_arena *arena, char *input, size_t size)
{
    read_binary(arena, "parquet", input, size);
}

void fuzz_arrow(struct tv_arena *arena, char *input, size_t size)
{
    read_binary(arena, "arrow", input, size);
}

/* The length chooses the options, so that an input is an ordinary file. */
void fuzz_csv(struct tv_arena *arena, char *input, size_t size)
{
    static const char *const options[] = {"",
                                          "--ragged",
                                          "",
                                          "--no-header --null x",
                                          "--comment '#' --skip 1",
                                          "--infer 2",
                                          "--escape '\\'",
                                          "--names a,b",
                                          "--decimal , --sep ';'"};
    save_input(input, size);
    run_both_ways(
        plan_of_pipeline,
        tv_arena_printf(arena, "tv-read --from csv %s " INPUT_FILE, options[size % TV_COUNT(options)]),
        false);
}

void fuzz_json(struct tv_arena *arena, char *input, size_t size)
{
    static const char *const steps[] = {"",
                                        "--records e",
                                        "| tv-unnest --keep-empty e",
                                        "--infer 1 | tv-unnest e",
                                        "--type e=str | tv-mutate 'e=list_distinct(e)'",
                                        "| tv-sort e",
                                        "| tv-mutate 'e=list_concat(list_sort(e), e)'"};
    save_input(input, size);
    run_both_ways(
        plan_of_pipeline,
        tv_arena_printf(arena, "tv-read --from json " INPUT_FILE " %s", steps[size % TV_COUNT(steps)]),
        false);
}
