#include "format/text/alike.h"

#include "value/parse.h"

/* Unpadded days and months make four forms. */
#define N_FORMS 4

struct precedent {
    struct tv_stamp_form form;
    int16_t offset_minutes;
    unsigned padding; /* of its parts, and those of others of this form */
    bool is_padded;   /* its fraction, or that of another of this form, ends in 0 */
};

static bool ends_in_zero(const char *text, const struct tv_stamp_form *form)
{
    return form->fraction.count > 0 && text[form->fraction.at + form->fraction.count - 1] == '0';
}

static bool follows(struct precedent *precedent, const char *text, enum tv_date_order order,
                    struct tv_parsed_time *parsed)
{
    if (!tv_stamp_read(text, &precedent->form, order, parsed)) return false;
    const unsigned padding = precedent->form.is_iso ? 0 : tv_stamp_padding(text, &precedent->form);
    const bool is_alike = parsed->offset_minutes == precedent->offset_minutes &&
                          !(padding & ~precedent->padding) &&
                          (precedent->is_padded || !ends_in_zero(text, &precedent->form));
    if (is_alike) return true;
    precedent->offset_minutes = parsed->offset_minutes;
    precedent->padding |= padding;
    precedent->is_padded |= ends_in_zero(text, &precedent->form);
    return false;
}

void tv_alike_read_stamps(const struct tv_cells *cells, enum tv_date_order order, const struct tv_type *type,
                          int64_t *values, struct tv_cell_set *left)
{
    struct precedent precedents[N_FORMS];
    size_t n_known = 0;
    *left = (struct tv_cell_set){0};
    for (size_t i = 0; i < cells->count; i++) {
        const struct tv_text text = tv_cells_text(cells, i);
        size_t k = 0;
        while (k < n_known && !tv_stamp_has_form(text, &precedents[k].form))
            k++;
        struct tv_parsed_time parsed;
        if (k < n_known && follows(&precedents[k], text.bytes, order, &parsed) &&
            (!type || tv_stamp_value(&parsed, type, &values[i])))
            continue;
        tv_cell_set_add(left, i);
        if (k < n_known || k == N_FORMS || text.size == 0) continue;
        precedents[k] = (struct precedent){.offset_minutes = INT16_MIN};
        n_known += tv_stamp_match(text, &precedents[k].form);
    }
}

void tv_alike_read_bools(const struct tv_cells *cells, uint8_t *values, struct tv_cell_set *left)
{
    uint64_t words[2] = {UINT64_MAX, UINT64_MAX}; /* for false and true, as last written, with their sizes */
    *left = (struct tv_cell_set){0};
    for (size_t i = 0; i < cells->count; i++) {
        const struct tv_text text = tv_cells_text(cells, i);
        const size_t size = TV_MIN(text.size, 7);
        const uint64_t word = (tv_load_u64(text.bytes) & tv_str_masks[size][0]) | (uint64_t)size << 56;
        bool value = size == strlen("true");
        values[i] = value;
        if (word == words[value]) continue;
        tv_cell_set_add(left, i);
        if (tv_parse_bool(text.bytes, text.size, &value)) words[value] = word;
    }
}
