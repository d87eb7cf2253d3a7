#include "format/xlsx/reference.h"

#define N_LETTERS 26

bool tv_xlsx_parse_place(struct tv_text text, struct tv_xlsx_place *out)
{
    const char *at = text.bytes, *const end = at + text.size;
    uint32_t row = 0, column = 0;
    at += at < end && *at == '$';
    for (; at < end && (unsigned)((*at | ' ') - 'a') < N_LETTERS && column <= TV_XLSX_MAX_COLUMNS; at++)
        column = column * N_LETTERS + (uint32_t)((*at | ' ') - 'a') + 1;
    at += at < end && *at == '$';
    const char *const digits = at;
    for (; at < end && tv_is_digit(*at) && row <= TV_XLSX_MAX_ROWS; at++)
        row = row * 10 + (uint32_t)(*at - '0');
    *out = (struct tv_xlsx_place){row, column};
    return at == end && row <= TV_XLSX_MAX_ROWS && column <= TV_XLSX_MAX_COLUMNS && (row > 0 || at == digits);
}

bool tv_xlsx_parse_area(const char *text, struct tv_xlsx_area *out)
{
    const size_t size = strcspn(text, ":");
    const char *const second = text + size + (text[size] == ':');
    if (size == 0 || !tv_xlsx_parse_place((struct tv_text){text, size}, &out->first) ||
        !tv_xlsx_parse_place((struct tv_text){second, strlen(second)}, &out->last))
        return false;
    out->first = (struct tv_xlsx_place){TV_MAX(out->first.row, 1), TV_MAX(out->first.column, 1)};
    if (out->last.row == 0) out->last.row = TV_XLSX_MAX_ROWS;
    if (out->last.column == 0) out->last.column = TV_XLSX_MAX_COLUMNS;
    return out->first.row <= out->last.row && out->first.column <= out->last.column;
}

const char *tv_xlsx_column_name(uint32_t column, char out[TV_XLSX_COLUMN_BYTES])
{
    size_t size = 1 + (column > N_LETTERS) + (column > N_LETTERS * (N_LETTERS + 1));
    for (out[size] = '\0'; size-- > 0; column = (column - 1) / N_LETTERS)
        out[size] = (char)('A' + (column - 1) % N_LETTERS);
    return out;
}
