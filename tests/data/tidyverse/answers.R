# Writes answers.txt: pipelines over table.csv, each followed by what R gives for the same question.
#     cd tests/data/tidyverse && Rscript answers.R
# Where tv-expr(7) states a difference from R, the R side spells that difference out.
suppressMessages({
  library(dplyr)
  library(forcats)
  library(slider)
  library(tidyr)
})
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
invisible(Sys.setlocale("LC_COLLATE", "C"))

whole <- readr::read_csv("table.csv", col_types = "icdddcDlc", na = "")
subsets <- list(
  "true" = whole, "i == 1" = whole[1, ], "i == 0" = whole[0, ], "i >= 15" = filter(whole, i >= 15)
)
out <- file("answers.txt", "w")
packages <- c("dplyr", "tidyr", "forcats", "slider")
writeLines(paste0("# Made by answers.R with R ", getRversion(), ", ",
                  paste(packages, sapply(packages, \(p) format(packageVersion(p))), collapse = ", ")), out)

as_text <- function(x) {
  text <- if (is.logical(x)) tolower(x) else if (is.numeric(x)) sprintf("%.15g", x) else as.character(x)
  text[is.na(x) & !(is.numeric(x) & is.nan(unclass(x)))] <- NA
  ifelse(is.na(text), "", ifelse(text == "", '""', text))
}

case <- function(pipeline, answer, only = names(subsets)) {
  for (rows in only) {
    table <- suppressWarnings(answer(subsets[[rows]]))
    writeLines(sprintf("$ tv-filter '%s' -i table.csv | %s", rows, pipeline), out)
    writeLines(c(paste(names(table), collapse = ","), do.call(paste, c(unname(lapply(table, as_text)), sep = ","))), out)
  }
}

# Each of `...` is named by our expression and holds R's. They are asked of the whole table and of each group.
compute <- function(verb, ...) {
  exprs <- rlang::enquos(...)
  results <- paste0("r", seq_along(exprs))
  words <- paste0("'", results, "=", names(exprs), "'", collapse = " ")
  names(exprs) <- results
  for (by in list(NULL, "g")) {
    call <- paste(c(verb, if (length(by)) "--by g", words), collapse = " ")
    if (verb == "tv-group") {
      case(call, \(t) summarise(t, !!!exprs, .by = all_of(by)))
    } else {
      case(paste(call, "| tv-select 'i,r*'"), \(t) select(mutate(t, !!!exprs, .by = all_of(by)), i, all_of(results)))
    }
  }
}

# Aggregates skip nulls, and give null where none is left.
some <- function(f, x, ...) if (all(is.na(x))) f(x[NA_integer_][0], ...)[NA_integer_] else f(x[!is.na(x)], ...)
paired <- function(f, x, y) if (sum(!is.na(x + y)) < 2) NA_real_ else f(x, y, use = "complete.obs")
at <- function(x, p) unname(quantile(x, p, type = 7))

compute("tv-group",
  "n()" = n(), "count(s)" = sum(!is.na(s)), "n_distinct(s)" = n_distinct(s, na.rm = TRUE),
  "n_distinct(f)" = n_distinct(f, na.rm = TRUE), "n_distinct(ok)" = n_distinct(ok, na.rm = TRUE),
  "sum(n)" = some(sum, n), "sum(d)" = some(sum, d), "sum(f)" = some(sum, f), "sum(ok)" = some(sum, ok),
  "mean(n)" = some(mean, n), "mean(d)" = some(mean, d), "mean(f)" = some(mean, f), "mean(ok)" = some(mean, ok),
  "any(ok)" = some(any, ok), "all(ok)" = some(all, ok))
compute("tv-group",
  "min(n)" = some(min, n), "max(d)" = some(max, d), "min(f)" = some(min, f), "min(s)" = first(sort(s)),
  "max(s)" = last(sort(s)), "min(day)" = some(min, day), "max(day)" = some(max, day),
  "first(n)" = first(n, na_rm = TRUE), "last(s)" = last(s, na_rm = TRUE), "first(s)" = first(s, na_rm = TRUE),
  "last(ok)" = last(ok, na_rm = TRUE), "str_flatten(s, \"+\")" = some(paste, s, collapse = "+"),
  "str_flatten(n)" = some(paste, n, collapse = ""))
compute("tv-group",
  "median(n)" = some(median, n), "median(d)" = some(median, d), "median(f)" = some(median, f),
  "quantile(n, 0)" = some(at, n, 0), "quantile(d, 0.9)" = some(at, d, 0.9), "quantile(f, 0.33)" = some(at, f, 0.33),
  "quantile(f, 1)" = some(at, f, 1), "iqr(n)" = some(IQR, n), "iqr(f)" = some(IQR, f),
  "var(n)" = some(var, n), "var(d)" = some(var, d), "sd(f)" = some(sd, f),
  "cov(n, d)" = paired(cov, n, d), "cov(f, d)" = paired(cov, f, d), "cor(n, f)" = paired(cor, n, f),
  "cor(i, d)" = paired(cor, i, d), "max(n - mean(n))" = some(max, n - some(mean, n)),
  "sum(d * row_number())" = some(sum, d * row_number()))

# Running and rolling functions skip nulls too.
running <- function(f, x) slide_vec(x, \(seen) some(f, seen), .before = Inf, .ptype = f(x[NA_integer_]))
rolling <- function(f, x, width) slide_dbl(x, \(seen) some(f, seen), .before = width - 1)
filled <- function(x, direction) fill(tibble(x), x, .direction = direction)$x
mean_rank <- function(x) rank(x, na.last = "keep")

compute("tv-mutate",
  "row_number()" = row_number(), "row_number(n)" = row_number(n), "row_number(desc(s))" = row_number(desc(s)),
  "rank(n)" = mean_rank(n), "rank(desc(f))" = mean_rank(-f), "rank(s)" = mean_rank(s), "min_rank(d)" = min_rank(d),
  "min_rank(desc(day))" = min_rank(desc(day)), "dense_rank(s)" = dense_rank(s), "dense_rank(ok)" = dense_rank(ok),
  "percent_rank(n)" = percent_rank(n), "percent_rank(desc(f))" = percent_rank(desc(f)), "ntile(n, 3)" = ntile(n, 3),
  "ntile(desc(d), 20)" = ntile(desc(d), 20))
compute("tv-mutate",
  "lag(n)" = lag(n), "lag(s, 2)" = lag(s, 2), "lag(d, 1, 0)" = lag(d, 1, 0), "lag(f, 0)" = lag(f, 0),
  "lead(day)" = lead(day), "lead(s, 3, \"end\")" = lead(s, 3, "end"), "lead(ok, 100)" = lead(ok, 100),
  "fill_down(n)" = filled(n, "down"), "fill_up(s)" = filled(s, "up"), "n - mean(n)" = n - some(mean, n),
  "d / sum(d)" = d / some(sum, d), "lag(cumsum(i))" = lag(cumsum(i)))
compute("tv-mutate",
  "cumsum(n)" = running(sum, n), "cumsum(d)" = running(sum, d), "cumsum(f)" = running(sum, f),
  "cumsum(ok)" = running(sum, ok), "cumprod(d)" = running(prod, d), "cummin(f)" = running(min, f),
  "cummax(n)" = running(max, n), "cummean(d)" = running(mean, d), "roll_sum(n, 2)" = rolling(sum, n, 2),
  "roll_sum(f, 1)" = rolling(sum, f, 1), "roll_mean(d, 3)" = rolling(mean, d, 3), "roll_min(f, 3)" = rolling(min, f, 3),
  "roll_max(n, 2)" = rolling(max, n, 2), "roll_var(d, 4)" = rolling(var, d, 4), "roll_sd(f, 100)" = rolling(sd, f, 100))

# A factor's levels are those of the whole column. Each is shown by its labels and its numbers.
levels_case <- function(...) {
  exprs <- rlang::enquos(...)
  names <- paste0("r", seq_along(exprs))
  words <- paste0("'", names, "=", names(exprs), "' '", names, "_n=int(", names(exprs), ")'", collapse = " ")
  case(paste("tv-mutate -q", words, "| tv-select 'i,r*'"), \(t) {
    result <- select(t, i)
    for (k in seq_along(exprs)) {
      result[[names[k]]] <- rlang::eval_tidy(exprs[[k]], t)
      result[[paste0(names[k], "_n")]] <- as.integer(result[[names[k]]])
    }
    result
  })
}
by_median <- function(f, x, ...) if (all(is.na(f))) factor(f) else fct_reorder(f, x, .na_rm = TRUE, ...)

levels_case(
  "factor(s)" = fct_inorder(s), "factor(n)" = fct_inorder(factor(n)), "fct_sort(factor(s))" = factor(s),
  "fct_sort(n)" = factor(n), "fct_infreq(s)" = fct_infreq(s), "fct_infreq(factor(g))" = fct_infreq(fct_inorder(g)),
  "fct_rev(s)" = fct_rev(s), "fct_rev(factor(s))" = fct_rev(fct_inorder(s)),
  "try_factor(s, \"fig\", \"kiwi\", \"pear\")" = factor(s, c("fig", "kiwi", "pear")))
levels_case(
  "fct_relevel(s, \"pear\", \"日本\")" = fct_relevel(s, "pear", "日本"),
  "fct_reorder(s, i)" = by_median(s, i), "fct_reorder(s, desc(f))" = by_median(s, f, .desc = TRUE),
  "fct_lump(s, 2)" = fct_lump_n(s, 2), "fct_lump(s, 3)" = fct_lump_n(s, 3), "fct_lump(g, 4)" = fct_lump_n(g, 4),
  "fct_collapse(factor(s), \"fruit\", \"fig\", \"pear\")" = fct_collapse(fct_inorder(s), fruit = c("fig", "pear")),
  "fct_other(factor(s), \"fig\", \"pear\")" = fct_other(fct_inorder(s), keep = c("fig", "pear")))

case("tv-longer f,n,d --names-to k --values-to v", \(t) pivot_longer(t, c(f, n, d), names_to = "k", values_to = "v"))
case("tv-select i,g,s | tv-longer g:s", \(t) pivot_longer(select(t, i, g, s), g:s))
case("tv-select i,tags,s | tv-longer tags --split ';'", \(t) separate_longer_delim(select(t, i, tags, s), tags, ";"))
case("tv-select i,g,s | tv-wider --names-from g --values-from s",
     \(t) pivot_wider(select(t, i, g, s), names_from = g, values_from = s))
case("tv-wider --by i --names-from g,n --values-from d --fill 0",
     \(t) pivot_wider(t, id_cols = i, names_from = c(g, n), values_from = d, values_fill = 0))
case("tv-wider --by g --names-from s --values-from f --agg mean",
     \(t) pivot_wider(t, id_cols = g, names_from = s, values_from = f, values_fn = \(x) some(mean, x)))
case("tv-wider --by s,ok --names-from day --values-from n --agg n --fill 0",
     \(t) pivot_wider(t, id_cols = c(s, ok), names_from = day, values_from = n, values_fn = length, values_fill = 0))
case("tv-select i,s | tv-wider --names-from i --values-from s",
     \(t) pivot_wider(select(t, i, s), names_from = i, values_from = s), only = c("true", "i == 1"))

describe <- function(x, column) {
  values <- x[!is.na(x)]
  number <- \(f, ...) if (is.numeric(x) || is.logical(x)) some(f, as.numeric(x), ...) else NA_real_
  tibble(column, nulls = sum(is.na(x)), distinct = n_distinct(values), min = as_text(first(sort(x))),
         q1 = number(at, 0.25), median = number(median), q3 = number(at, 0.75), max = as_text(last(sort(x))),
         mean = number(mean), sd = number(sd),
         commonest = as_text(first(values[order(-tabulate(match(values, values))[match(values, values)])]))) |>
    mutate(across(c(min, max, commonest), \(text) na_if(text, "")))
}
case("tv-describe | tv-select --drop type", \(t) bind_rows(Map(describe, t, names(t))))
close(out)
