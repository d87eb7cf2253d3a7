#include "cli/tool.h"

#include "base/escape.h"
#include "base/progress.h"
#include "base/receipt_place.h"
#include "base/relay.h"
#include "base/signals.h"
#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

static void print_lines(const char *label, const char *text)
{
    for (int indent = 0; *text; indent = (int)strlen(label)) {
        const size_t length = strcspn(text, "\n");
        (void)fprintf(stderr, "%*s%.*s\n", indent, indent ? "" : label, (int)length, text);
        text += length + (text[length] == '\n');
    }
}

/* The most common slip is a file given as an operand, which is then taken for a column. */
static void hint_at_file_operand(const struct tv_invocation *invocation, struct tv_error *err)
{
    const struct tv_command *const command = invocation->command;
    if (!(command->shared & TV_TAKES_INPUT) || command->operands == TV_FILE_OPERANDS ||
        invocation->common.input)
        return;
    if (invocation->operands.count == 0) return;
    const char *const last = invocation->operands.at[invocation->operands.count - 1];
    if (tv_format_of_path(last) && access(last, F_OK) == 0)
        tv_hint(err, "to read %s, write -i %s", last, last);
}

static int report_failure(const struct tv_tool *tool, const char *name, struct tv_error *err)
{
    if (err->status == TV_OUTPUT_CLOSED) return 0;
    const char *const tag = tv_status_tag(err->status);
    if (tag) {
        tv_progress_give_way(STDERR_FILENO);
        if (tool->invocation.command) hint_at_file_operand(&tool->invocation, err);
        (void)fprintf(stderr, "%s: %s [%s]\n", name, err->message, tag);
        print_lines("  hint: ", err->hint);
    }
    const int exit_status = err->exit_status != 0 ? err->exit_status : 2;
    (void)tv_output_mark_failure(exit_status);
    return exit_status;
}

tv_status tv_tool_print(const struct tv_context *context, const struct tv_bytes *text, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes escaped = {0};
    TV_NEED(!text->failed, err);
    if (isatty(STDOUT_FILENO)) {
        tv_escape_lines(&escaped, text->data, text->size);
        TV_NEED(!escaped.failed, err);
        text = &escaped;
    }
    return tv_output_save(context, NULL, TV_NOT_SYNCED, text->data, text->size, err);
}

static tv_status run_tool(struct tv_tool *tool, const struct tv_command *command, tv_tool_work *work,
                          struct tv_strings words, struct tv_error *err)
{
    TV_TRY(tv_context_init(&tool->context, err));
    /* The shell has already changed such a file. */
    if (tool->context.settings.receipts_dir)
        TV_TRY(tv_receipt_remove(&tool->context, tv_output_redirected_name(NULL, &tool->arena), err));
    TV_TRY(tv_invocation_parse(&tool->arena, command, words, &tool->invocation, err));
    const struct tv_common *const common = &tool->invocation.common;
    if (common->help || common->version) {
        TV_AUTO_BYTES struct tv_bytes text = {0};
        if (common->help)
            tv_command_help(&text, command);
        else
            tv_bytes_printf(&text, "%s (TidyView) %s\n", command->name, TV_VERSION);
        return tv_tool_print(&tool->context, &text, err);
    }
    TV_TRY(tv_invocation_settings(&tool->invocation, &tool->context.settings, err));
    if (!common->quiet) tv_progress_start(command->name);
    const tv_status status = work(tool, err);
    tv_progress_stop();
    TV_TRY(status);
    if (tool->context.notes && !common->quiet) tv_progress_give_way(STDERR_FILENO);
    for (const struct tv_note *note = tool->context.notes; note && !common->quiet; note = note->next)
        (void)fprintf(stderr, "%s: note: %s\n", command->name, note->text);
    return TV_OK;
}

int tv_tool_main(const struct tv_command *command, tv_tool_work *work, int argc, char **argv)
{
    tv_relay_enter(argc, argv);
    tv_memory_tune();
    tv_signals_handle();
    struct tv_tool tool = {0};
    struct tv_error err = {0};
    const struct tv_strings words = {argc > 0 ? (size_t)argc - 1 : 0, (const char **)argv + 1};
    if (run_tool(&tool, command, work, words, &err) != TV_OK)
        tool.exit_status = report_failure(&tool, command->name, &err);
    tv_arena_release(&tool.arena);
    tv_context_release(&tool.context);
    return tool.exit_status;
}

static tv_status run_verb(struct tv_tool *tool, struct tv_error *err)
{
    /* A verb's first member is its command. */
    const struct tv_verb *const verb = (const struct tv_verb *)tool->invocation.command;
    struct tv_plan plan = {.context = &tool->context,
                           .arena = &tool->arena,
                           .commands = {1, &tool->invocation.text},
                           .takes_demand = !tool->context.settings.without_demand};
    const struct tv_lowering lowering = {
        .plan = &plan, .arena = &tool->arena, .invocation = &tool->invocation, .stage = 1};
    const struct tv_node *root = NULL;
    TV_TRY(tv_verb_lower(verb, &lowering, &root, err));
    TV_TRY(tv_verb_run(verb, &lowering, root, err));
    tool->exit_status = plan.said_no;
    return TV_OK;
}

int tv_verb_main(const struct tv_verb *verb, int argc, char **argv)
{
    return tv_tool_main(&verb->command, run_verb, argc, argv);
}
