/* Parses a command line by its tables of options. */
#include "base/suggest.h"
#include "cli/command.h"
#include "value/parse.h"

#include <ctype.h>
#include <getopt.h>

#define MAX_OPTIONS 64
#define FIRST_LONG_CODE 256
#define OPERAND 1

struct parser {
    struct tv_arena *arena;
    struct tv_invocation *invocation;
    size_t n_words;
    size_t n_options;
    const struct tv_option *options[MAX_OPTIONS];
    void *targets[MAX_OPTIONS];
    const char *values[MAX_OPTIONS]; /* of those that take only one */
    struct option longs[MAX_OPTIONS + 1];
    char shorts[2 * MAX_OPTIONS + 3];
};

static void add_option(void *state, const struct tv_option *option, bool shared)
{
    struct parser *const parser = state;
    const size_t i = parser->n_options++;
    const bool has_value = option->kind != TV_OPT_FLAG;
    parser->options[i] = option;
    parser->targets[i] =
        (shared ? (char *)&parser->invocation->common : (char *)parser->invocation->args) + option->offset;
    parser->longs[i] = (struct option){option->name, has_value ? required_argument : no_argument, NULL,
                                       FIRST_LONG_CODE + (int)i};
    if (!option->letter) return;
    char *const end = parser->shorts + strlen(parser->shorts);
    end[0] = option->letter;
    end[1] = has_value ? ':' : '\0';
}

static tv_status add_to_list(struct parser *parser, struct tv_strings *list, const char *text,
                             struct tv_error *err)
{
    if (!list->at) TV_NEED(list->at = tv_arena_array(parser->arena, parser->n_words, sizeof *list->at), err);
    list->at[list->count++] = text;
    return TV_OK;
}

static tv_status store(struct parser *parser, size_t i, const char *value, struct tv_error *err)
{
    const struct tv_option *const option = parser->options[i];
    const char **const text = parser->targets[i];
    int64_t count = 0;
    if (option->kind == TV_OPT_COUNT || option->kind == TV_OPT_TEXT) {
        if (parser->values[i] && strcmp(parser->values[i], value) != 0)
            return tv_fail(err, TV_ERR_USAGE, "--%s is given twice, with different values", option->name);
        parser->values[i] = value;
    }
    switch (option->kind) {
    case TV_OPT_FLAG:
        *(bool *)parser->targets[i] = true;
        return TV_OK;
    case TV_OPT_LIST:
        return add_to_list(parser, parser->targets[i], value, err);
    case TV_OPT_COUNT:
        if (!tv_parse_int(value, strlen(value), &count) || count < 0)
            return tv_fail(err, TV_ERR_USAGE, "--%s takes a count from 0 up, not %s", option->name,
                           tv_quote_text(value).text);
        *(struct tv_count *)parser->targets[i] = (struct tv_count){true, (uint64_t)count};
        return TV_OK;
    case TV_OPT_COLUMNS:
        TV_NEED(*text = *text ? tv_arena_printf(parser->arena, "%s,%s", *text, value) : value, err);
        return TV_OK;
    case TV_OPT_FILE:
        if (*text) return tv_fail(err, TV_ERR_USAGE, "--%s is given twice", option->name);
        break;
    case TV_OPT_TEXT:
        break;
    }
    *text = value;
    return TV_OK;
}

static tv_status fail_unknown(const struct parser *parser, const char *word, struct tv_error *err)
{
    const struct tv_command *const command = parser->invocation->command;
    const char *const name = tv_arena_text(parser->arena, word, strcspn(word, "="));
    TV_NEED(name, err);
    tv_fail(err, TV_ERR_USAGE, "unknown option %s", name);
    if (word[1] != '-' && strcmp(command->name, "tv-sort") == 0)
        return tv_hint(err, "to sort from high to low, write %s:desc", word + 1);
    if (word[1] != '-' && strcmp(command->name, "tv-select") == 0)
        return tv_hint(err, "to remove a column, write --drop %s", word + 1);
    if (word[1] != '-' && isdigit((unsigned char)word[1]) && strchr(parser->shorts, 'n'))
        return tv_hint(err, "write -n %s", word + 1);
    if (word[1] != '-' && command->operands == TV_EXPR_OPERANDS)
        return tv_hint(err, "put -- before an expression that starts with a minus");

    struct tv_suggestion suggestion = {.typed = name + strspn(name, "-")};
    for (size_t i = 0; i < parser->n_options; i++) {
        if (strncmp(parser->options[i]->name, suggestion.typed, strlen(suggestion.typed)) == 0)
            return tv_hint(err, "did you mean --%s?", parser->options[i]->name);
        tv_suggestion_offer(&suggestion, parser->options[i]->name);
    }
    if (suggestion.best) return tv_hint(err, "did you mean --%s?", suggestion.best);
    return tv_hint(err, "see %s --help; options for writing text belong to tv-write", command->name);
}

/* `word` is where getopt_long began, and `code` what it gave. */
static tv_status take(struct parser *parser, int code, const char *word, struct tv_error *err)
{
    if (code == OPERAND) return add_to_list(parser, &parser->invocation->operands, optarg, err);
    if (code == ':') return tv_fail(err, TV_ERR_USAGE, "%s needs a value", word);
    if (code == '?' && optopt >= FIRST_LONG_CODE)
        return tv_fail(err, TV_ERR_USAGE, "--%s takes no value",
                       parser->options[optopt - FIRST_LONG_CODE]->name);
    for (size_t i = 0; i < parser->n_options; i++) {
        const struct tv_option *const option = parser->options[i];
        /* An abbreviation would stop working when an option is added. */
        const bool spelled_out =
            code == FIRST_LONG_CODE + (int)i && strcspn(word + 2, "=") == strlen(option->name);
        if (spelled_out || code == option->letter) return store(parser, i, optarg, err);
    }
    return fail_unknown(parser, word, err);
}

static tv_status take_words(struct parser *parser, struct tv_strings words, struct tv_error *err)
{
    const int argc = (int)words.count + 1;
    char **const argv = tv_arena_array(parser->arena, words.count + 2, sizeof *argv);
    TV_NEED(argv, err);
    memcpy(argv, &parser->invocation->command->name, sizeof *argv);
    if (words.count > 0) memcpy(argv + 1, words.at, words.count * sizeof *argv);
    optind = 0;
    opterr = 0;
    for (;;) {
        const char *const word = argv[TV_MAX(optind, 1)];
        const int code = getopt_long(argc, argv, parser->shorts, parser->longs, NULL);
        if (code == -1) break;
        TV_TRY(take(parser, code, word, err));
    }
    for (int i = optind; i < argc; i++)
        TV_TRY(add_to_list(parser, &parser->invocation->operands, argv[i], err));
    return TV_OK;
}

tv_status tv_invocation_parse(struct tv_arena *arena, const struct tv_command *command,
                              struct tv_strings words, struct tv_invocation *out, struct tv_error *err)
{
    *out = (struct tv_invocation){.command = command, .args = tv_arena_array(arena, 1, command->args_size)};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_bytes_add_text(&text, command->name);
    for (size_t i = 0; i < words.count; i++) {
        tv_bytes_add_char(&text, ' ');
        tv_shell_quote(&text, words.at[i]);
    }
    TV_NEED(out->args && (out->text = tv_bytes_keep(&text, arena)), err);

    /* "-" keeps operands in their places, and ":" tells a missing value from an unknown option. */
    struct parser parser = {.arena = arena, .invocation = out, .n_words = words.count, .shorts = "-:"};
    tv_command_options(command, add_option, &parser);
    TV_TRY(take_words(&parser, words, err));

    out->arguments = (struct tv_arguments){out->common.arguments.count, out->common.arguments.at};
    for (size_t i = 0; i < out->arguments.count; i++) {
        const char *const argument = out->arguments.at[i];
        if (argument[0] == '=' || !strchr(argument, '='))
            return tv_fail(err, TV_ERR_USAGE, "--arg takes NAME=VALUE, not %s", tv_quote_text(argument).text);
        const size_t size = strcspn(argument, "=");
        for (size_t k = 0; k < i; k++)
            if (strncmp(out->arguments.at[k], argument, size + 1) == 0 &&
                strcmp(out->arguments.at[k], argument) != 0)
                return tv_fail(err, TV_ERR_USAGE, "--arg gives %s twice, with different values",
                               tv_quote(argument, size).text);
    }
    return TV_OK;
}

tv_status tv_invocation_settings(const struct tv_invocation *invocation, struct tv_settings *settings,
                                 struct tv_error *err)
{
    const struct tv_common *const common = &invocation->common;
    if (common->threads) TV_TRY(tv_settings_threads(settings, "--threads", common->threads, err));
    if (common->memory) TV_TRY(tv_settings_memory(settings, "--memory", common->memory, err));
    tv_settings_tune_allocator(settings);
    return TV_OK;
}
