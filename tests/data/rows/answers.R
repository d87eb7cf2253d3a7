# Writes the tables of this folder, and answers.txt: what dplyr gives for each command. Run it here.
suppressPackageStartupMessages(library(dplyr))

set.seed(1)
pick <- function(...) sample(c(...), 24, replace = TRUE)
many <- tibble(id = 1:24, g = pick("a", "A", "é", "東京", NA), k = pick(1L, 2L, 3L, NA), flag = pick(TRUE, FALSE, NA))
other <- tibble(k = c(7L, NA), note = c("ü", "x"), id = 101:102)
tables <- list(many = many, one = many[1, ], none = many[0, ])

as_csv <- function(table) capture.output(write.csv(table, row.names = FALSE, na = "", quote = FALSE))
writeLines(as_csv(other), "other.csv")

# slice_head and slice_tail give the groups one after another, and the tools keep the input's order.
verbs <- list(
  "tv-rename n=id 'größe=k'" = \(t) rename(t, n = id, größe = k),
  "tv-rename k=g,g=k" = \(t) rename(t, k = g, g = k),
  "tv-relocate flag,g" = \(t) relocate(t, flag, g),
  "tv-relocate id --after k" = \(t) relocate(t, id, .after = k),
  "tv-relocate flag id --before k" = \(t) relocate(t, flag, id, .before = k),
  "tv-relocate id:g --after '*'" = \(t) relocate(t, id:g, .after = last_col()),
  "tv-relocate id,k --after k" = \(t) relocate(t, id, k, .after = k),
  "tv-relocate flag --before k,g" = \(t) relocate(t, flag, .before = c(k, g)),
  "tv-distinct g" = \(t) distinct(t, g, .keep_all = TRUE),
  "tv-distinct g k" = \(t) distinct(t, g, k, .keep_all = TRUE),
  "tv-distinct 'odd=k % 2'" = \(t) select(distinct(t, odd = k %% 2, .keep_all = TRUE), -odd),
  "tv-select k,flag | tv-distinct" = \(t) distinct(select(t, k, flag)),
  "tv-distinct g,flag --keep last" = \(t) arrange(slice_tail(t, n = 1, by = c(g, flag)), id),
  "tv-distinct g,k --keep none" = \(t) filter(t, n() == 1, .by = c(g, k)),
  "tv-tail" = \(t) slice_tail(t, n = 10),
  "tv-tail -n 0" = \(t) slice_tail(t, n = 0),
  "tv-tail -n 99" = \(t) slice_tail(t, n = 99),
  "tv-tail -n 2 --by g" = \(t) arrange(slice_tail(t, n = 2, by = g), id),
  "tv-filter 'id % 5 == 1' | tv-tail -n 3" = \(t) slice_tail(filter(t, id %% 5 == 1), n = 3),
  "tv-slice 3:7" = \(t) slice(t, 3:7),
  "tv-slice :2" = \(t) slice(t, 1:2),
  "tv-slice 22:" = \(t) slice(t, -(1:21)),
  "tv-slice 23:30" = \(t) slice(t, 23:30),
  "tv-slice 1" = \(t) slice(t, 1),
  "tv-bind other.csv other.csv" = \(t) bind_rows(t, other, other),
  "tv-bind --beside <(tv-select n=id,h=g -i TABLE)" = \(t) bind_cols(t, select(t, n = id, h = g))
)

answers <- character()
for (name in names(tables)) {
  file <- paste0(name, ".csv")
  writeLines(as_csv(tables[[name]]), file)
  for (verb in names(verbs)) {
    command <- paste("$ tv-read", file, "|", sub("TABLE", file, verb))
    answers <- c(answers, command, as_csv(verbs[[verb]](tables[[name]])))
  }
}
writeLines(answers, "answers.txt")
