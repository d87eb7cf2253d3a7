#include "format/history.h"

#define ARGUMENT_OPTION "--arg"

/* Commands are quoted by tv_shell_quote, and a word also ends at the bracket that closes a `<(...)`. */
static size_t word_bytes(const char *word)
{
    const char *at = word;
    for (bool quoted = false; *at && (quoted || (*at != ' ' && *at != ')')); at++) {
        if (*at == '\'')
            quoted = !quoted;
        else if (*at == '\\' && !quoted && at[1])
            at++;
    }
    return (size_t)(at - word);
}

static const char *next_word(const char *word)
{
    word += word_bytes(word);
    return word + strspn(word, " )");
}

/* Whether the word is this name, alone or before an `=`. */
static bool is_named(const char *word, const char *name)
{
    word += *word == '\'';
    return strncmp(word, name, strlen(name)) == 0 && strchr(" =", word[strlen(name)]);
}

bool tv_history_only_copies(const struct tv_history *history)
{
    /* Of several inputs, the stages of all but the first are not known. */
    if (history->n_inputs != 1 || history->n_stages == 0) return false;
    for (size_t i = 0; i < history->n_stages; i++) {
        const char *word = history->stages[i].command;
        if (!is_named(word, "tv-read") && !is_named(word, "tv-write")) return false;
        for (; *word; word = next_word(word))
            if (is_named(word, "--where") || is_named(word, "--rows") || is_named(word, "--max-rows"))
                return false;
    }
    return true;
}

/* Appends a word up to the `=` that follows its first n_skipped bytes, and dots for the rest. */
static void add_name_alone(struct tv_bytes *out, const char *word, size_t n_skipped)
{
    const size_t n_bytes = word_bytes(word);
    const char *const equals = memchr(word + n_skipped, '=', n_bytes - n_skipped);
    tv_bytes_add(out, word, equals ? (size_t)(equals - word) : n_bytes);
    if (equals) tv_bytes_add_text(out, *word == '\'' ? "=...'" : "=...");
}

static const char *without_arguments(struct tv_arena *arena, const char *command)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    bool is_value = false;
    for (const char *word = command; *word; word = next_word(word)) {
        const char *const end = word + word_bytes(word);
        const bool is_option = !is_value && is_named(word, ARGUMENT_OPTION);
        const char *const joined = is_option ? memchr(word, '=', (size_t)(end - word)) : NULL;
        if (is_value || joined)
            add_name_alone(&text, word, joined ? (size_t)(joined + 1 - word) : 0);
        else
            tv_bytes_add(&text, word, (size_t)(end - word));
        tv_bytes_add(&text, end, (size_t)(next_word(word) - end));
        is_value = is_option && !joined;
    }
    return tv_bytes_keep(&text, arena);
}

bool tv_history_hide_arguments(struct tv_arena *arena, struct tv_history *history)
{
    if (history->n_stages == 0) return true;
    history->stages = tv_arena_copy(arena, history->stages, history->n_stages, sizeof *history->stages);
    for (size_t i = 0; history->stages && i < history->n_stages; i++) {
        history->stages[i].command = without_arguments(arena, history->stages[i].command);
        if (!history->stages[i].command) return false;
    }
    return history->stages != NULL;
}
