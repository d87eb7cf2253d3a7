/* Text by its words and letters. */
#include "column/text_facts.h"
#include "expr/function.h"
#include "expr/scalar/form.h"
#include "expr/scalar/text.h"
#include "value/utf8.h"

#include <utf8proc.h>

typedef void rewriter(struct tv_bytes *out, struct tv_span text);

static int32_t take(struct tv_span *text)
{
    size_t n_bytes = 0;
    const int32_t character = tv_span_first(*text, &n_bytes);
    *text = (struct tv_span){text->data + n_bytes, text->size - n_bytes};
    return character;
}

static int32_t peek(struct tv_span text)
{
    return text.size > 0 ? take(&text) : ' ';
}

static bool is_mark(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

static bool is_letter(int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

static bool is_digit(int32_t character)
{
    return utf8proc_category(character) == UTF8PROC_CATEGORY_ND;
}

static bool is_apostrophe(int32_t character)
{
    return character == '\'' || character == 0x2019;
}

static void squish(struct tv_bytes *out, struct tv_span text)
{
    bool has_gap = false;
    for (text = tv_span_trim(text); text.size > 0;) {
        const int32_t character = take(&text);
        const bool is_space = tv_is_white_space(character);
        if (!is_space && has_gap) tv_bytes_add_char(out, ' ');
        if (!is_space) tv_add_character(out, character);
        has_gap = is_space;
    }
}

/* As in Unicode's rules for words, an apostrophe or a point before a letter is part of the word. */
static void to_title(struct tv_bytes *out, struct tv_span text)
{
    for (bool in_word = false; text.size > 0;) {
        const int32_t character = take(&text);
        tv_add_character(out, (in_word ? utf8proc_tolower : utf8proc_totitle)(character));
        in_word = is_letter(character) || is_digit(character) ||
                  (in_word && (is_mark(character) || character == '_' ||
                               ((is_apostrophe(character) || character == '.') && is_letter(peek(text)))));
    }
}

static void to_sentence(struct tv_bytes *out, struct tv_span text)
{
    for (bool starts = true; text.size > 0;) {
        const int32_t character = take(&text);
        tv_add_character(out, (starts ? utf8proc_totitle : utf8proc_tolower)(character));
        if (is_letter(character) || is_digit(character)) starts = false;
        /* A full stop before a small letter ends an abbreviation. */
        starts |= character == '!' || character == '?' || character == '\n' ||
                  (character == '.' && text.size > 0 && tv_is_white_space(peek(text)) &&
                   utf8proc_category(peek(tv_span_trim(text))) == UTF8PROC_CATEGORY_LU);
    }
}

/* By what a reader takes for letters, so that marks stay on theirs. */
static void reverse(struct tv_bytes *out, struct tv_span text)
{
    char *const space = tv_bytes_reserve(out, text.size);
    utf8proc_int32_t state = 0;
    out->size += space ? text.size : 0;
    for (const char *start = text.data; space && text.size > 0;) {
        const int32_t character = take(&text);
        if (text.size > 0 && !utf8proc_grapheme_break_stateful(character, peek(text), &state)) continue;
        memcpy(space + text.size, start, (size_t)(text.data - start));
        start = text.data;
    }
}

/* Only letters that consist of another and marks change, so that Hangul stays composed. */
static void add_bare(struct tv_bytes *out, int32_t character)
{
    utf8proc_int32_t parts[4];
    const utf8proc_ssize_t count =
        character < 0x80
            ? 0
            : utf8proc_decompose_char(character, parts, TV_COUNT(parts), UTF8PROC_DECOMPOSE, NULL);
    if (count > 1 && count <= (utf8proc_ssize_t)TV_COUNT(parts) && is_mark(parts[1])) character = parts[0];
    if (character < 0x80 || !is_mark(character)) tv_add_character(out, character);
}

static void strip_accents(struct tv_bytes *out, struct tv_span text)
{
    while (text.size > 0)
        add_bare(out, take(&text));
}

/* A small letter without its accent, also where Unicode does not take the two apart. Other scripts need their
 * marks. */
static void add_plain(struct tv_bytes *out, int32_t character)
{
    enum { FIRST_CYRILLIC = 0x400, FIRST_LATER_LATIN = 0x1e00, LAST_LATER_GREEK = 0x1fff };
    static const struct {
        int32_t letter;
        const char *plain;
    } ligatures[] = {{0xdf, "ss"}, {0xe6, "ae"}, {0xf0, "d"},  {0xf8, "o"},   {0xfe, "th"},
                     {0x111, "d"}, {0x131, "i"}, {0x142, "l"}, {0x153, "oe"}, {0x3c2, "\u03c3"}};
    if (character < 0x80) {
        tv_bytes_add_char(out, (char)(character >= 'A' && character <= 'Z' ? character | ' ' : character));
        return;
    }
    character = utf8proc_tolower(character);
    for (size_t i = 0; i < TV_COUNT(ligatures); i++) {
        if (ligatures[i].letter != character) continue;
        tv_bytes_add_text(out, ligatures[i].plain);
        return;
    }
    const bool has_accents =
        character < FIRST_CYRILLIC || (character >= FIRST_LATER_LATIN && character <= LAST_LATER_GREEK);
    (has_accents ? add_bare : tv_add_character)(out, character);
}

/* A number is its count of digits, in nines and a last digit under nine, and then those digits. */
static void natural_key(struct tv_bytes *out, struct tv_span text)
{
    while (text.size > 0) {
        size_t end = 0, start = 0;
        while (end < text.size && text.data[end] >= '0' && text.data[end] <= '9')
            end++;
        if (end == 0) {
            add_plain(out, take(&text));
            continue;
        }
        while (start < end && text.data[start] == '0')
            start++;
        for (size_t i = 0; i < (end - start) / 9; i++)
            tv_bytes_add_char(out, '9');
        tv_bytes_add_char(out, (char)('0' + (end - start) % 9));
        tv_bytes_add(out, text.data + start, end - start);
        text = (struct tv_span){text.data + end, text.size - end};
    }
}

static void clean_name(struct tv_bytes *out, struct tv_span text)
{
    bool has_gap = false;
    for (int32_t previous = ' ', character; text.size > 0; previous = character) {
        character = take(&text);
        const char *const word = character == '%' ? "percent" : character == '#' ? "number" : NULL;
        if (!word && !is_letter(character) && !is_digit(character) && !is_mark(character)) {
            has_gap |= !is_apostrophe(character) && character != '"';
            continue;
        }
        has_gap |= word || (utf8proc_isupper(character) &&
                            (utf8proc_islower(previous) || utf8proc_islower(peek(text))));
        if (out->size > 0 ? has_gap : is_digit(character)) tv_bytes_add_char(out, out->size > 0 ? '_' : 'x');
        if (word)
            tv_bytes_add_text(out, word);
        else
            add_plain(out, character);
        has_gap = word;
    }
    if (out->size == 0) tv_bytes_add_char(out, 'x');
}

enum rewriting { SQUISH, TITLE, SENTENCE, REVERSE, STRIP_ACCENTS, NATURAL, CLEAN_NAME };

static tv_status rewrite(const struct tv_call *call, struct tv_error *err)
{
    static rewriter *const rewriters[] = {[SQUISH] = squish,
                                          [TITLE] = to_title,
                                          [SENTENCE] = to_sentence,
                                          [REVERSE] = reverse,
                                          [STRIP_ACCENTS] = strip_accents,
                                          [NATURAL] = natural_key,
                                          [CLEAN_NAME] = clean_name};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        rewriters[call->bound->variant](&text, tv_arg_text(call, 0, row));
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static tv_status bind_edit(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.text = tv_text_facts_after_edit(&call->args[0]->field);
    return TV_OK;
}

/* The fewest characters to insert, remove or replace. One row of the table of distances is enough. */
static tv_status edit_distances(const struct tv_call *call, struct tv_error *err)
{
    enum { MAX_STEPS = 100000000 };
    TV_AUTO_BYTES struct tv_bytes scratch = {0};
    TV_EACH_ROW (call, row) {
        struct tv_span a = tv_arg_text(call, 0, row);
        const struct tv_span b = tv_arg_text(call, 1, row);
        if ((uint64_t)a.size * b.size > MAX_STEPS)
            return tv_call_fail(call, row, 2, TV_ERR_CAPACITY,
                                "are too long to compare: their sizes multiply to over 100 million", err);
        const size_t length = tv_utf8_length(b.data, b.size);
        uint32_t *const costs = (uint32_t *)tv_bytes_reserve(&scratch, (length + 1) * sizeof *costs);
        TV_NEED(costs, err);
        for (uint32_t j = 0; j <= length; j++)
            costs[j] = j;
        while (a.size > 0) {
            const int32_t character = take(&a);
            struct tv_span rest = b;
            for (uint32_t j = 1, diagonal = costs[0]++; j <= length; j++) {
                const uint32_t replaced = diagonal + (take(&rest) != character);
                diagonal = costs[j];
                costs[j] = TV_MIN(replaced, TV_MIN(costs[j], costs[j - 1]) + 1);
            }
        }
        call->out->i64[row] = costs[length];
    }
    return TV_OK;
}

static tv_status translate(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes out = {0};
    TV_EACH_ROW (call, row) {
        for (struct tv_span text = tv_arg_text(call, 0, row); text.size > 0;) {
            struct tv_span from = tv_arg_text(call, 1, row), to = tv_arg_text(call, 2, row);
            int32_t character = take(&text);
            while (from.size > 0) {
                const int32_t replacement = to.size > 0 ? take(&to) : -1;
                if (take(&from) != character) continue;
                character = replacement;
                break;
            }
            if (character >= 0) tv_add_character(&out, character);
        }
        TV_TRY(tv_store_text(call, row, &out, err));
    }
    return TV_OK;
}

static tv_status give_code_points(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    TV_EACH_ROW (call, row) {
        const struct tv_span text = tv_arg_text(call, 0, row);
        call->out->i64[row] = text.size > 0 ? peek(text) : -1;
    }
    return TV_OK;
}

static tv_status give_characters(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        const int64_t point = TV_ARG(call, 0, i64, row);
        if (point != (int32_t)point || !utf8proc_codepoint_valid((int32_t)point))
            return tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, "is no code point of Unicode", err);
        tv_add_character(&text, (int32_t)point);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static const struct tv_scalar_class edit_class = {"s", TV_STR, .bind = bind_edit, .kernel = rewrite};
static const struct tv_scalar_class key_class = {"p", TV_STR, .kernel = rewrite};
static const struct tv_scalar_class distance_class = {"s", TV_INT, .kernel = edit_distances};
static const struct tv_scalar_class translate_class = {"s", TV_STR, .bind = bind_edit, .kernel = translate};
static const struct tv_scalar_class code_point_class = {"s", TV_INT, .kernel = give_code_points};
static const struct tv_scalar_class character_class = {"i", TV_STR, .kernel = give_characters};
TV_FORM_CLASS(word, "si", TV_STR, "str_split_i(str_squish(a), ' ', b)");
TV_FORM_CLASS(trunc, "si", TV_STR,
              "if_else(str_length(a) > b, str_c(str_sub(a, 1, require(b, b >= 3) - 3), '...'), a)");

static const struct tv_function functions[] = {
    {"str_squish", "x", "x without white space at its ends, and with one space for each run within",
     TV_SCALAR, 1, 1, 0, &edit_class, SQUISH},
    {"str_to_title", "x", "x with each word in small letters after a capital", TV_SCALAR, 1, 1, TV_CAN_FAIL,
     &edit_class, TITLE},
    {"str_to_sentence", "x", "the same for each sentence", TV_SCALAR, 1, 1, TV_CAN_FAIL, &edit_class,
     SENTENCE},
    {"word", "x, i", "word i, between white space; -1 is the last; null if there is none", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &word_class, 0},
    {"str_trunc", "x, length", "x, cut to so many characters with \"...\" as the last three", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &trunc_class, 0},
    {"str_reverse", "x", "the letters of x from last to first", TV_SCALAR, 1, 1, 0, &edit_class, REVERSE},
    {"strip_accents", "x", "x without accents and other marks", TV_SCALAR, 1, 1, TV_CAN_FAIL, &edit_class,
     STRIP_ACCENTS},
    {"translate", "x, from, to",
     "x with each character of from replaced by the one in its place in to, or by none", TV_SCALAR, 3, 3,
     TV_CAN_FAIL, &translate_class, 0},
    {"natural", "x", "a key that ignores letter case and accents, and orders digits as numbers", TV_SCALAR, 1,
     1, TV_CAN_FAIL, &key_class, NATURAL},
    {"clean_name", "x", "x as small words with underscores between them, as tv-rename --clean has it",
     TV_SCALAR, 1, 1, TV_CAN_FAIL, &key_class, CLEAN_NAME},
    {"levenshtein", "x, y", "how many characters must be inserted, removed or replaced to make y of x",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &distance_class, 0},
    {"unicode", "x", "the code point of the first character, or -1", TV_SCALAR, 1, 1, 0, &code_point_class,
     0},
    {"chr", "n", "the character with this code point", TV_SCALAR, 1, 1, TV_CAN_FAIL, &character_class, 0},
};

const struct tv_family tv_word_family = {"Word and letter", TV_COUNT(functions), functions};
