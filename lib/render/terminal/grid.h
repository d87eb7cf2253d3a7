/* The look of the terminal table: measuring cells, fitting columns to a window, and drawing lines. */
#ifndef TV_RENDER_TERMINAL_GRID_H
#define TV_RENDER_TERMINAL_GRID_H

#include "column/schema.h"
#include "render/terminal/display.h"

struct tv_grid {
    const struct tv_schema *schema;
    struct tv_window window;
    const char *null_text;
    bool has_header;
    size_t n_measured; /* the first columns: no more could fit the window */
    size_t n_shown;    /* set by tv_grid_fit */
    struct tv_grid_column *columns;
};

/* Set the members before n_measured first. False without memory. */
TV_MUST_CHECK bool tv_grid_init(struct tv_grid *grid, struct tv_arena *arena);

/* Appends a cell; a NULL value is a null. A row is n_measured of them. Threads may call this at once. */
void tv_grid_encode(const struct tv_grid *grid, size_t column, const union tv_cell *value,
                    struct tv_bytes *scratch, struct tv_bytes *out);

/* Measure every row, fit, then draw. The two that take a row return its end. */
const char *tv_grid_measure(struct tv_grid *grid, const char *row);
void tv_grid_fit(struct tv_grid *grid);
/* For rows that are drawn as they come: fits again, and says whether the header has changed. */
bool tv_grid_refit(struct tv_grid *grid);
void tv_grid_draw_header(const struct tv_grid *grid, struct tv_bytes *out);
const char *tv_grid_draw_row(const struct tv_grid *grid, const char *row, struct tv_bytes *out);
void tv_grid_draw_footer(const struct tv_grid *grid, uint64_t n_rows, uint64_t n_rows_shown,
                         struct tv_bytes *out);

#endif
