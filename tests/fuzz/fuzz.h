/* The fuzz targets. Each takes any bytes, and aborts if a promise is broken. They run in a scratch folder
 * that tests/fuzz/run has prepared, and open no file but those in it. */
#ifndef TV_TESTS_FUZZ_H
#define TV_TESTS_FUZZ_H

#include "shell/pipeline.h"

#include <stdio.h>
#include <stdlib.h>

/* A table with a column of every type, for expressions and queries. */
#define TABLE_FILE "table.tv"

#define INPUT_FILE "input"
void save_input(const char *input, size_t size);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* The input is followed by a NUL, and may be changed. */
typedef void fuzz_target(struct tv_arena *arena, char *input, size_t size);
fuzz_target fuzz_stream, fuzz_csv, fuzz_json, fuzz_parquet, fuzz_arrow, fuzz_expression, fuzz_shell, fuzz_sql,
    fuzz_demand, fuzz_zip, fuzz_sheet, fuzz_spaced, fuzz_logfmt, fuzz_widths, fuzz_pattern;

/* libFuzzer's entry points. The argument --target=NAME, which libFuzzer ignores, chooses the target. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes the nodes of a plan from text. */
typedef tv_status plan_maker(struct tv_plan *plan, const char *text, const struct tv_node **root,
                             struct tv_error *err);
plan_maker plan_of_pipeline;

/* Runs a plan as usual, and again with scalar code on tiny batches. Both must give the same bytes or, unless
 * `may_stop_early`, both fail. A plan that stops early can leave damage unseen in one run only. */
void run_both_ways(plan_maker *make, const char *text, bool may_stop_early);

#endif
