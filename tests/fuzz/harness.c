#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#define TARGET_OPTION "--target="
#define OUTPUT_FILE "output.csv"

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"stream", fuzz_stream},   {"csv", fuzz_csv},       {"json", fuzz_json},
    {"parquet", fuzz_parquet}, {"arrow", fuzz_arrow},   {"expression", fuzz_expression},
    {"shell", fuzz_shell},     {"sql", fuzz_sql},       {"demand", fuzz_demand},
    {"zip", fuzz_zip},         {"sheet", fuzz_sheet},   {"spaced", fuzz_spaced},
    {"logfmt", fuzz_logfmt},   {"widths", fuzz_widths}, {"pattern", fuzz_pattern},
};

static fuzz_target *chosen;
static struct tv_settings usual_settings;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    REQUIRE(*argc > 1 && !strncmp((*argv)[1], TARGET_OPTION, strlen(TARGET_OPTION)));
    for (size_t i = 0; i < TV_COUNT(targets); i++)
        if (!strcmp((*argv)[1] + strlen(TARGET_OPTION), targets[i].name)) chosen = targets[i].run;
    struct tv_context context;
    struct tv_error err;
    REQUIRE(chosen && tv_context_init(&context, &err) == TV_OK);
    usual_settings = context.settings;
    usual_settings.n_threads = 1;
    tv_context_release(&context);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TV_AUTO_ARENA struct tv_arena arena = {0};
    char *const input = calloc(size + 1, 1);
    REQUIRE(input);
    memcpy(input, data, size);
    chosen(&arena, input, size);
    free(input);
    return 0;
}

tv_status plan_of_pipeline(struct tv_plan *plan, const char *text, const struct tv_node **root,
                           struct tv_error *err)
{
    struct tv_pipeline pipeline;
    TV_TRY(tv_pipeline_parse(plan->arena, text, &pipeline, err));
    TV_TRY(tv_pipeline_lower(plan, &pipeline, NULL, err));
    *root = tv_pipeline_last(&pipeline)->node;
    return TV_OK;
}

static void take_output(struct tv_bytes *output)
{
    const int fd = open(OUTPUT_FILE, O_RDONLY);
    const off_t size = lseek(fd, 0, SEEK_END);
    REQUIRE(size >= 0);
    char *const space = tv_bytes_reserve(output, (size_t)size);
    REQUIRE(space && pread(fd, space, (size_t)size, 0) == size && !close(fd) && !unlink(OUTPUT_FILE));
    output->size = (size_t)size;
}

static bool run_once(plan_maker *make, const char *text, struct tv_settings settings, struct tv_bytes *output,
                     struct tv_error *err)
{
    struct tv_context context = {.settings = settings, .notes_lock = PTHREAD_MUTEX_INITIALIZER};
    struct tv_arena arena = {0};
    struct tv_plan plan = {.context = &context, .arena = &arena};
    const struct tv_node *root = NULL;
    tv_status status = make(&plan, text, &root, err);
    if (status == TV_OK)
        status = tv_plan_write(&plan, root, &(struct tv_destination){.path = OUTPUT_FILE}, err);
    tv_arena_release(&arena);
    tv_context_release(&context);
    if (status == TV_OK) take_output(output);
    /* Every refusal has a message of one line, and no header may talk us into an allocation that fails. */
    REQUIRE(status == TV_OK || (tv_status_tag(status) && *err->message && !strchr(err->message, '\n')));
    REQUIRE(status != TV_ERR_MEMORY);
    return status == TV_OK;
}

void run_both_ways(plan_maker *make, const char *text, bool may_stop_early)
{
    struct tv_settings tiny_settings = usual_settings;
    tiny_settings.batch_rows = 5;
    tiny_settings.simd = TV_SIMD_SCALAR;
    TV_AUTO_BYTES struct tv_bytes usual = {0};
    TV_AUTO_BYTES struct tv_bytes tiny = {0};
    struct tv_error err = {0};
    const bool usual_passed = run_once(make, text, usual_settings, &usual, &err);
    if (!usual_passed && may_stop_early) return;
    const bool tiny_passed = run_once(make, text, tiny_settings, &tiny, &err);
    if (usual_passed != tiny_passed && !may_stop_early) fprintf(stderr, "in one run only: %s\n", err.message);
    REQUIRE(usual_passed == tiny_passed || may_stop_early);
    if (usual_passed && tiny_passed)
        REQUIRE(usual.size == tiny.size && !memcmp(usual.data, tiny.data, usual.size));
}
