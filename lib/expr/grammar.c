#include "expr/grammar.h"

static const struct tv_infix infixes[] = {
    {"||", "||", TV_LEVEL_OR},      {"or", "||", TV_LEVEL_OR},      {"&&", "&&", TV_LEVEL_AND},
    {"and", "&&", TV_LEVEL_AND},    {"==", "==", TV_LEVEL_COMPARE}, {"!=", "!=", TV_LEVEL_COMPARE},
    {"<", "<", TV_LEVEL_COMPARE},   {"<=", "<=", TV_LEVEL_COMPARE}, {">", ">", TV_LEVEL_COMPARE},
    {">=", ">=", TV_LEVEL_COMPARE}, {"in", "in", TV_LEVEL_COMPARE}, {"not", "in", TV_LEVEL_COMPARE},
    {"+", "+", TV_LEVEL_SUM},       {"-", "-", TV_LEVEL_SUM},       {"*", "*", TV_LEVEL_PRODUCT},
    {"/", "/", TV_LEVEL_PRODUCT},   {"//", "//", TV_LEVEL_MODULO},  {"%", "%", TV_LEVEL_MODULO},
    {"^", "^", TV_LEVEL_POWER},
};

static const struct tv_keyword keywords[] = {
    {"true", "true", TV_EXPR_BOOL},   {"TRUE", "true", TV_EXPR_BOOL}, {"false", "false", TV_EXPR_BOOL},
    {"FALSE", "false", TV_EXPR_BOOL}, {"null", "null", TV_EXPR_NULL}, {"NULL", "null", TV_EXPR_NULL},
    {"pi", "pi", TV_EXPR_NUMBER},     {"Inf", "Inf", TV_EXPR_NUMBER}, {"NaN", "NaN", TV_EXPR_NUMBER},
};

static bool spells(const char *text, size_t n_bytes, const char *spelling)
{
    return strlen(spelling) == n_bytes && memcmp(text, spelling, n_bytes) == 0;
}

const struct tv_infix *tv_infix_spelled(const char *text, size_t n_bytes)
{
    for (size_t i = 0; i < TV_COUNT(infixes); i++)
        if (spells(text, n_bytes, infixes[i].spelling)) return &infixes[i];
    return NULL;
}

const struct tv_keyword *tv_keyword_spelled(const char *text, size_t n_bytes)
{
    for (size_t i = 0; i < TV_COUNT(keywords); i++)
        if (spells(text, n_bytes, keywords[i].spelling)) return &keywords[i];
    return NULL;
}

static bool is_word_byte(char c)
{
    const char lower = (char)(c | 0x20);
    return (lower >= 'a' && lower <= 'z') || tv_is_digit(c) || c == '_' || c == '.' ||
           (unsigned char)c >= 0x80;
}

size_t tv_word_span(const char *text)
{
    if (tv_is_digit(text[0]) || (text[0] == '.' && tv_is_digit(text[1]))) return 0;
    size_t n_bytes = 0;
    while (is_word_byte(text[n_bytes]))
        n_bytes++;
    return n_bytes;
}
