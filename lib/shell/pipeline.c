/* From shell text to stages, and back. */
#include "shell/pipeline.h"

#include "base/list.h"
#include "base/suggest.h"

#include <glob.h>
#include <locale.h>
#include <stdlib.h>

static tv_status fail_needs_shell(const struct tv_script *script, struct tv_text_span span,
                                  struct tv_error *err)
{
    tv_fail(err, TV_ERR_UNSUPPORTED, "only a shell could run %s",
            tv_quote(script->text + span.start, span.end - span.start).text);
    return tv_hint(err, "give one pipeline of tv-* commands, with $, ` and * in single quotes");
}

static tv_status fail_not_a_verb(const char *name, struct tv_error *err)
{
    struct tv_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < tv_n_verbs; i++)
        tv_suggestion_offer(&suggestion, tv_verbs[i]->command.name);
    tv_fail(err, TV_ERR_UNSUPPORTED, "%s is not a tv-* verb", tv_quote_text(name).text);
    return suggestion.best ? tv_hint(err, "did you mean \"%s\"?", suggestion.best) : err->status;
}

static size_t count_commands(const struct tv_shell_pipeline *pipeline)
{
    size_t count = 0;
    for (const struct tv_shell_command *command = pipeline->commands; command; command = command->next)
        count++;
    return count;
}

static bool add_word(struct tv_arena *arena, struct tv_stage *stage, const char *word,
                     struct tv_pipeline *side)
{
    if (!word ||
        !tv_list_reserve(arena, (void *)&stage->sides, stage->words.count, sizeof(struct tv_pipeline *)))
        return false;
    stage->sides[stage->words.count] = side;
    return TV_PUSH(arena, stage->words, word);
}

static int collate(const void *a, const void *b, void *locale)
{
    return strcoll_l(*(char *const *)a, *(char *const *)b, locale);
}

/* As the user's shell would, whose order is that of the locale. */
static bool add_matches(struct tv_arena *arena, struct tv_stage *stage, const char *pattern)
{
    glob_t found = {0};
    bool is_done = glob(pattern, GLOB_NOCHECK, NULL, &found) == 0;
    const locale_t locale = newlocale(LC_COLLATE_MASK, "", NULL);
    if (is_done && locale) qsort_r((void *)found.gl_pathv, found.gl_pathc, sizeof(char *), collate, locale);
    if (locale) freelocale(locale);
    for (size_t i = 0; is_done && i < found.gl_pathc; i++)
        is_done = add_word(arena, stage, tv_arena_printf(arena, "%s", found.gl_pathv[i]), NULL);
    globfree(&found);
    return is_done;
}

static tv_status read_word(struct tv_arena *arena, const struct tv_script *script,
                           const struct tv_shell_word *word, struct tv_stage *stage, struct tv_error *err)
{
    if (word->literal || (word->pattern && script->expands_globs)) {
        TV_NEED(word->literal ? add_word(arena, stage, word->literal, NULL)
                              : add_matches(arena, stage, word->pattern),
                err);
        return TV_OK;
    }
    if (!word->side) return fail_needs_shell(script, word->span, err);
    struct tv_pipeline *const side = TV_NEW(arena, struct tv_pipeline);
    TV_NEED(side && add_word(arena, stage, "", side), err);
    TV_TRY(tv_pipeline_from_commands(arena, script, word->side->commands, count_commands(word->side), side,
                                     err));
    return side->input || side->output ? fail_needs_shell(script, word->span, err) : TV_OK;
}

static tv_status read_stage(struct tv_arena *arena, const struct tv_script *script,
                            const struct tv_shell_command *command, struct tv_stage *stage,
                            struct tv_error *err)
{
    const char *const name = tv_shell_command_name(command);
    if (!command->simple || command->appends || command->messages.end > 0 || !*name)
        return fail_needs_shell(script, command->span, err);
    stage->verb = tv_verb_named(name);
    if (!stage->verb) return fail_not_a_verb(name, err);
    for (const struct tv_shell_word *word = command->words->next; word; word = word->next)
        TV_TRY(read_word(arena, script, word, stage, err));
    return TV_OK;
}

tv_status tv_pipeline_from_commands(struct tv_arena *arena, const struct tv_script *script,
                                    const struct tv_shell_command *first, size_t n_commands,
                                    struct tv_pipeline *out, struct tv_error *err)
{
    *out = (struct tv_pipeline){.n_stages = n_commands,
                                .stages = tv_arena_array(arena, n_commands, sizeof *out->stages)};
    TV_NEED(out->stages, err);
    const struct tv_shell_command *command = first;
    for (size_t i = 0; i < n_commands; i++, command = command->next) {
        TV_TRY(read_stage(arena, script, command, &out->stages[i], err));
        if ((command->input && (i > 0 || !command->input->literal)) ||
            (command->output && (i + 1 < n_commands || !command->output->literal)))
            return fail_needs_shell(script, command->span, err);
        if (command->input) out->input = command->input->literal;
        if (command->output) out->output = command->output->literal;
    }
    return TV_OK;
}

static tv_status parse(struct tv_arena *arena, const char *text, bool expands_globs, struct tv_pipeline *out,
                       struct tv_error *err)
{
    struct tv_script script;
    TV_TRY(tv_script_scan(arena, text, &script, err));
    script.expands_globs = expands_globs;
    if (!script.pipelines) return tv_fail(err, TV_ERR_USAGE, "the pipeline is empty");
    if (!script.only) return fail_needs_shell(&script, (struct tv_text_span){0, strlen(text)}, err);
    return tv_pipeline_from_commands(arena, &script, script.only->commands, count_commands(script.only), out,
                                     err);
}

tv_status tv_pipeline_parse(struct tv_arena *arena, const char *text, struct tv_pipeline *out,
                            struct tv_error *err)
{
    return parse(arena, text, false, out, err);
}

tv_status tv_pipeline_parse_with_globs(struct tv_arena *arena, const char *text, struct tv_pipeline *out,
                                       struct tv_error *err)
{
    return parse(arena, text, true, out, err);
}

struct tv_pipeline tv_pipeline_part(const struct tv_pipeline *pipeline, size_t first, size_t n_stages)
{
    return (struct tv_pipeline){
        .n_stages = n_stages, .stages = pipeline->stages + first, .n_before = pipeline->n_before + first};
}

void tv_pipeline_print(struct tv_bytes *out, const struct tv_pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->n_stages; i++) {
        const struct tv_stage *const stage = &pipeline->stages[i];
        tv_bytes_printf(out, "%s%s", i > 0 ? " | " : "", stage->verb->command.name);
        for (size_t w = 0; w < stage->words.count; w++) {
            tv_bytes_add_char(out, ' ');
            if (!stage->sides[w]) {
                tv_shell_quote(out, stage->words.at[w]);
                continue;
            }
            tv_bytes_add_text(out, "<(");
            tv_pipeline_print(out, stage->sides[w]);
            tv_bytes_add_char(out, ')');
        }
    }
}
