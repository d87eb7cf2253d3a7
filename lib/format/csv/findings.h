/* What the survey of one share of a file found, as bytes for other processes of the same release. */
#ifndef TV_FORMAT_CSV_FINDINGS_H
#define TV_FORMAT_CSV_FINDINGS_H

#include "format/csv/survey.h"

/* Appends the findings of a survey that has listed its share. */
void tv_csv_findings_add(const struct tv_share *share, const struct tv_csv_survey *survey);

/* Merges the findings of all shares of the survey's file into its profiles, and numbers the file's lines and
 * rows from where this share starts. */
TV_MUST_CHECK tv_status tv_csv_findings_merge(const struct tv_share *share, struct tv_csv_survey *survey,
                                              struct tv_error *err);

#endif
