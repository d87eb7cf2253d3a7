/* The command line of tv-plan, which is also that of a shell. */
#include "planner/planner.h"

#define ARG(member) offsetof(struct tv_planner_args, member)

static const struct tv_option options[] = {
    {'f', "file", TV_OPT_FILE, ARG(file), "SCRIPT", "take the commands from a bash script"},
    {0, "explain", TV_OPT_FLAG, ARG(explain), NULL, "show the plan before and after, and each rule"},
    {0, "run", TV_OPT_FLAG, ARG(run), NULL, "run it, with neighbouring stages in one process"},
    {'c', "commands", TV_OPT_FLAG, ARG(commands), NULL, "the same, spelled as for a shell"},
    {0, "profile", TV_OPT_FLAG, ARG(profile), NULL, "report what each step did, on standard error"},
    {0, "receipt", TV_OPT_FILE, ARG(receipt), "FILE", "write a receipt for tv-audit verify"},
    {'e', "errexit", TV_OPT_FLAG, ARG(shell_flags[0]), NULL, "for bash: stop at a command that fails"},
    {'u', "nounset", TV_OPT_FLAG, ARG(shell_flags[1]), NULL, "for bash: an unset variable is an error"},
    {'x', "xtrace", TV_OPT_FLAG, ARG(shell_flags[2]), NULL, "for bash: show each command"},
    {'o', "shell-option", TV_OPT_LIST, ARG(shell_options), "NAME", "for bash: set an option, as pipefail"},
    {0, "stages", TV_OPT_COUNT, ARG(stages), "N", "how a script calls back: fuse the words that follow"},
    {0},
};

extern const struct tv_command tv_plan_command;
const struct tv_command tv_plan_command = {
    .name = "tv-plan",
    .summary = "rewrite pipelines into faster ones, and run them fused",
    .usage =
        "[--explain|--run] 'PIPELINE'\n[--explain|--run] -f SCRIPT [ARG...]\n-c 'COMMANDS' [NAME [ARG...]]",
    .example = "tv-plan 'tv-read sales.csv | tv-sort units:desc | tv-head -n 3'",
    .options = options,
    .args_size = sizeof(struct tv_planner_args),
    .operands = TV_TEXT_OPERANDS,
};

static tv_status read_all(struct tv_input *input, struct tv_bytes *text, struct tv_error *err)
{
    enum { PIECE_BYTES = 1 << 16 };
    for (size_t n_read = PIECE_BYTES; n_read == PIECE_BYTES; text->size += n_read) {
        char *const room = tv_bytes_room(text, PIECE_BYTES);
        TV_NEED(room, err);
        TV_TRY(tv_input_read(input, room, PIECE_BYTES, PIECE_BYTES, &n_read, err));
        if (memchr(room, '\0', n_read))
            return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not a script: it holds a NUL byte",
                           tv_input_name(input));
    }
    return TV_OK;
}

static tv_status read_script(struct tv_tool *tool, const char *path, const char **out, struct tv_error *err)
{
    struct tv_input *input = NULL;
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_TRY(tv_input_open(&tool->context, path, NULL, &input, err));
    const tv_status status = read_all(input, &text, err);
    tv_input_close(input);
    TV_TRY(status);
    TV_NEED(*out = tv_bytes_keep(&text, &tool->arena), err);
    return TV_OK;
}

static tv_status check_usage(const struct tv_invocation *invocation, struct tv_error *err)
{
    const struct tv_planner_args *const args = invocation->args;
    if (args->run && args->explain) return tv_fail(err, TV_ERR_USAGE, "give --explain or --run, not both");
    if (args->commands && args->file) return tv_fail(err, TV_ERR_USAGE, "give -c or -f, not both");
    if (!args->run && (args->profile || args->receipt))
        return tv_fail(err, TV_ERR_USAGE, "%s needs --run", args->profile ? "--profile" : "--receipt");
    const size_t n_texts = invocation->operands.count + (args->file != NULL);
    if (n_texts == 1 || (n_texts > 1 && (args->commands || args->stages.given || (args->file && args->run))))
        return TV_OK;
    tv_fail(err, TV_ERR_USAGE, "needs one pipeline, in quotes");
    return tv_hint(err, "for example: %s", tv_plan_command.example);
}

static tv_status work(struct tv_tool *tool, struct tv_error *err)
{
    struct tv_planner_args *const args = tool->invocation.args;
    struct tv_strings operands = tool->invocation.operands;
    args->run |= args->commands || args->stages.given;
    TV_TRY(check_usage(&tool->invocation, err));
    if (args->stages.given) return tv_planner_run_words(tool, operands, err);

    const char *text = NULL;
    if (args->file) {
        TV_TRY(read_script(tool, args->file, &text, err));
    } else {
        text = *operands.at++;
        operands.count--;
    }
    if (args->run) return tv_planner_run_text(tool, text, operands, err);
    TV_AUTO_BYTES struct tv_bytes out = {0};
    TV_TRY(tv_planner_preview(tool, text, &out, err));
    return tv_tool_print(&tool->context, &out, err);
}

/* As in a shell, the commands of -c end the options. Gives their place in argv, or 0. */
static int find_commands(int argc, char *const *argv)
{
    bool expected = false;
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        const char *const word = argv[i];
        if (word[0] != '-') {
            if (expected) return i;
        } else if (word[1] == '-') {
            expected = false; /* a value may follow */
        } else if (word[1 + strspn(word + 1, TV_SHELL_FLAGS "cqjo")] == '\0') {
            expected |= strchr(word, 'c') != NULL;
            i += strpbrk(word, "jo") != NULL;
        }
    }
    return 0;
}

int tv_plan_main(int argc, char **argv)
{
    static char end_of_options[] = "--";
    const int place = find_commands(argc, argv);
    TV_AUTO_FREE char **words = place > 0 ? tv_alloc((size_t)argc + 1, sizeof *words) : NULL;
    if (!words) return tv_tool_main(&tv_plan_command, work, argc, argv);
    memcpy(words, argv, (size_t)place * sizeof *words);
    words[place] = end_of_options;
    memcpy(words + place + 1, argv + place, (size_t)(argc - place) * sizeof *words);
    return tv_tool_main(&tv_plan_command, work, argc + 1, words);
}
