/* Trees to text, with no more parentheses than the parser needs. */
#include "expr/function.h"
#include "expr/grammar.h"
#include "value/utf8.h"

static void print_at(struct tv_bytes *out, const struct tv_expr *expr, enum tv_precedence least);

static void print_quoted(struct tv_bytes *out, const char *text, char quote)
{
    tv_bytes_add_char(out, quote);
    for (; *text; text++) {
        if (*text == quote) tv_bytes_add_char(out, quote);
        tv_bytes_add_char(out, *text);
    }
    tv_bytes_add_char(out, quote);
}

static void print_column(struct tv_bytes *out, const char *name)
{
    const size_t n_bytes = strlen(name);
    /* A name may not start with a typographer's quote, and all of those start with this byte. */
    const bool is_word = n_bytes > 0 && tv_word_span(name) == n_bytes && name[0] != '\xe2';
    if (is_word && !tv_keyword_spelled(name, n_bytes) && !tv_infix_spelled(name, n_bytes))
        tv_bytes_add_text(out, name);
    else
        print_quoted(out, name, '`');
}

static void print_list(struct tv_bytes *out, const struct tv_expr *call, size_t first)
{
    tv_bytes_add_char(out, '(');
    for (size_t i = first; i < call->n_args; i++) {
        if (i > first) tv_bytes_add_text(out, ", ");
        tv_expr_print(out, call->args[i]);
    }
    tv_bytes_add_char(out, ')');
}

static bool is_not_in(const struct tv_expr *expr)
{
    return tv_expr_is_call(expr, "!") && tv_expr_is_call(expr->args[0], "in");
}

static enum tv_precedence level_of(const struct tv_expr *expr)
{
    if (expr->kind == TV_EXPR_NUMBER && expr->text[0] == '-') return TV_LEVEL_SIGN;
    if (expr->kind != TV_EXPR_CALL) return TV_LEVEL_ATOM;
    if (tv_expr_is_call(expr, "!")) return is_not_in(expr) ? TV_LEVEL_COMPARE : TV_LEVEL_NOT;
    if (tv_expr_is_call(expr, "neg")) return TV_LEVEL_SIGN;
    const struct tv_infix *const infix = tv_infix_spelled(expr->function->name, strlen(expr->function->name));
    return infix ? infix->level : TV_LEVEL_ATOM;
}

static void print_call(struct tv_bytes *out, const struct tv_expr *call)
{
    const enum tv_precedence level = level_of(call);
    if (level == TV_LEVEL_ATOM) {
        tv_bytes_add_text(out, call->function->name);
        print_list(out, call, 0);
    } else if (is_not_in(call) || tv_expr_is_call(call, "in")) {
        const struct tv_expr *const membership = is_not_in(call) ? call->args[0] : call;
        print_at(out, membership->args[0], level + 1);
        tv_bytes_add_text(out, membership == call ? " in " : " not in ");
        print_list(out, membership, 1);
    } else if (call->n_args == 1) {
        tv_bytes_add_char(out, level == TV_LEVEL_NOT ? '!' : '-');
        print_at(out, call->args[0], TV_LEVEL_POWER);
    } else {
        const bool groups_left = level != TV_LEVEL_POWER && level != TV_LEVEL_COMPARE;
        print_at(out, call->args[0], groups_left ? level : level + 1);
        tv_bytes_printf(out, " %s ", call->function->name);
        print_at(out, call->args[1], level == TV_LEVEL_POWER ? level : level + 1);
    }
}

static void print_at(struct tv_bytes *out, const struct tv_expr *expr, enum tv_precedence least)
{
    const bool encloses = level_of(expr) < least;
    if (encloses) tv_bytes_add_char(out, '(');
    tv_expr_print(out, expr);
    if (encloses) tv_bytes_add_char(out, ')');
}

void tv_expr_print(struct tv_bytes *out, const struct tv_expr *expr)
{
    switch (expr->kind) {
    case TV_EXPR_COLUMN:
        print_column(out, expr->text);
        break;
    case TV_EXPR_TEXT:
        print_quoted(out, expr->text, '"');
        break;
    case TV_EXPR_ARGUMENT:
        tv_bytes_printf(out, "@%s", expr->text);
        break;
    case TV_EXPR_CALL:
        print_call(out, expr);
        break;
    default:
        tv_bytes_add_text(out, expr->written ? expr->written : expr->text);
    }
}

struct tv_quoted tv_expr_brief(const struct tv_expr *expr)
{
    struct tv_quoted brief = {"..."};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    tv_expr_print(&text, expr);
    if (text.failed) return brief;
    size_t n_kept = TV_MIN(text.size, sizeof brief.text - sizeof "...");
    while (n_kept < text.size && n_kept > 0 && tv_utf8_continues(text.data[n_kept]))
        n_kept--;
    memcpy(brief.text, text.data, n_kept);
    brief.text[n_kept] = '\0';
    if (n_kept < text.size) memcpy(brief.text + n_kept, "...", sizeof "...");
    return brief;
}
