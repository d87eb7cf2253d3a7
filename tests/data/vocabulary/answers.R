# Writes answers.txt: pipelines over the tables here, each followed by what R gives for the same question.
#     cd tests/data/vocabulary && Rscript answers.R
# Where the manual states a difference from R, the R side spells that difference out.
suppressMessages({
  library(dplyr)
  library(lubridate)
  library(stringr)
  library(tidyr)
})
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
invisible(Sys.setlocale("LC_COLLATE", "C"))

read <- function(name, types) readr::read_csv(name, col_types = types, na = "", trim_ws = FALSE)
whole <- read("table.csv", "iccidiDTcc")
subsets <- list("true" = whole, "i == 1" = whole[1, ], "i == 0" = whole[0, ])
out <- file("answers.txt", "w")
packages <- c("dplyr", "tidyr", "stringr", "lubridate", "janitor")
writeLines(paste0("# Made by answers.R with R ", getRversion(), ", ",
                  paste(packages, sapply(packages, \(p) format(packageVersion(p))), collapse = ", ")), out)

as_text <- function(x) {
  text <- if (is.logical(x)) tolower(x) else if (is.numeric(x)) sprintf("%.15g", x) else
    if (is.POSIXct(x)) format(x, "%FT%T") else as.character(x)
  ifelse(is.na(x), "", ifelse(text == "", '""', text))
}

answer <- function(command, table) {
  rows <- do.call(paste, c(unname(lapply(table, as_text)), sep = ","))
  writeLines(c(paste("$", command), paste(names(table), collapse = ","), rows), out)
}

case <- function(pipeline, compute, only = names(subsets)) {
  for (rows in only) {
    answer(sprintf("tv-filter '%s' -i table.csv | %s", rows, pipeline), suppressWarnings(compute(subsets[[rows]])))
  }
}

# Each of `...` is named by our expression and holds R's.
compute <- function(verb, ..., only = names(subsets)) {
  exprs <- rlang::enquos(...)
  words <- paste0("'r", seq_along(exprs), "=", names(exprs), "'", collapse = " ")
  names(exprs) <- paste0("r", seq_along(exprs))
  if (verb == "tv-group") {
    case(paste("tv-group --by g", words), \(t) summarise(t, !!!exprs, .by = g), only)
  } else {
    case(paste("tv-select", words), \(t) transmute(t, !!!exprs), only)
  }
}

# Columns.
case("tv-select 'is(number),!i'", \(t) select(t, where(is.numeric), -i), "true")
case("tv-select '!(g,h:t)'", \(t) select(t, !c(g, h:t)), "i == 0")
case("tv-select 'at(-1),at(2):at(3),matches(\"^[XY]$\")'", \(t) select(t, last_col(), 2:3, matches("^[XY]$")), "i == 1")
case("tv-select '!is(str),!is(bool),!i,i'", \(t) select(t, -where(is.character), -where(is.logical), -i, i), "true")
case("tv-group --across 'is(int)' '{col}=max({col})'",
     \(t) summarise(t, across(where(is.integer), \(v) max(v, na.rm = TRUE))), "true")
case("tv-rename --with 'str_c(name, \"_1\")' --across 'x:w' id=i | tv-select '!s'",
     \(t) select(rename(rename_with(t, \(n) str_c(n, "_1"), x:w), id = i), !s), "i == 1")
answer("tv-rename --clean -i names.csv", janitor::clean_names(read("names.csv", "iiiiiiiiiii")))

# Windows and aggregates that are made of others.
compute("tv-select", "cume_dist(x)" = cume_dist(x), "cume_dist(desc(g))" = cume_dist(desc(g)),
        "consecutive_id(x > 2)" = consecutive_id(x > 2), "consecutive_id(h)" = consecutive_id(h),
        "cumall(x > 2)" = cumall(x > 2), "cumany(x > 4)" = cumany(x > 4), "cumany(x > 99)" = cumany(x > 99))
case("tv-filter --complete x | tv-select i,x | tv-mutate 'x=abs(x) % 3' | tv-longer x --uncount",
     \(t) uncount(mutate(select(drop_na(t, x), i, x), x = abs(x) %% 3L), x, .id = "x"))

# Ties.
for (n in c(0, 1, 4, 7)) {
  case(sprintf("tv-sort x:desc --top %d --ties | tv-select i", n), \(t) select(slice_max(t, x, n = n), i), "true")
}
case("tv-sort x,h --top 1 --ties --by g | tv-select i | tv-sort i",
     \(t) arrange(select(slice_min(t, tibble(x, h), n = 1, by = g), i), i))

# Missing rows. Ours come in order of first occurrence, so both sides are sorted.
case("tv-select i,x,g,h | tv-complete g,h --fill x=0 | tv-sort g,h,i",
     \(t) arrange(complete(select(t, i, x, g, h), g, h, fill = list(x = 0L)), g, h, i))
case("tv-select i,x,g,h | tv-complete --by g h,x | tv-sort g,h,x,i",
     \(t) arrange(complete(group_by(select(t, i, x, g, h), g), h, x), g, h, x, i), "true")
case("tv-mutate 'h=factor(h, \"w\", \"z\", \"v\", \"u\")' | tv-select h,i | tv-complete h",
     \(t) complete(select(mutate(t, h = factor(h, c("w", "z", "v", "u"))), h, i), h))
case("tv-select g,i,x | tv-complete --by g i --step 1 | tv-sort g,i",
     \(t) arrange(complete(group_by(select(t, g, i, x), g), i = full_seq(i, 1)), g, i), "true")
case("tv-filter 'i <= 2 || i == 5' | tv-select day=d,i | tv-complete day --step '1 day'",
     \(t) complete(select(filter(t, i <= 2 | i == 5), day = d, i), day = full_seq(day[!is.na(day)], 1)), "true")
case("tv-select y,i | tv-complete y --step 0.25",
     \(t) complete(select(t, y, i), y = full_seq(y[!is.na(y)], 0.25)), "true")

# Pieces.
case("tv-select i,pair,x | tv-separate pair --into a,b --delim -",
     \(t) separate_wider_delim(select(t, i, pair, x), pair, "-", names = c("a", "b")), c("true", "i == 1"))
for (few in c("start", "end")) for (many in c("merge", "drop")) {
  case(sprintf("tv-filter 'i > 1' | tv-select s | tv-separate s --into a,,c --delim ' ' --too-few %s --too-many %s", few, many),
       \(t) separate_wider_delim(select(filter(t, i > 1), s), s, " ", names = c("a", NA, "c"),
                                 too_few = paste0("align_", few), too_many = many), "true")
}
case("tv-select d | tv-separate d --into y,m --pattern '^(\\d+)-0?(\\d+)' --keep",
     \(t) extract(select(t, d), d, c("y", "m"), "^(\\d+)-0?(\\d+)", remove = FALSE), "true")

# Pivots.
case("tv-wider --by i --names-from h --values-from x,d --names-sort --names-prefix p --names-sep .",
     \(t) pivot_wider(t, id_cols = i, names_from = h, values_from = c(x, d), names_sort = TRUE, names_prefix = "p",
                      names_sep = "."))
case("tv-wider --by g --names-from h --values-from i,w --agg max --fill 0",
     \(t) pivot_wider(t, id_cols = g, names_from = h, values_from = c(i, w), values_fn = max, values_fill = 0), "true")
wide <- function(t) transmute(t, i, x_a = x, y_a = y, d_b = d, x_b = w, y_b = NA_real_, d_a = as.Date(NA))
case("tv-select i,x_a=x,y_a=y,d_b=d,x_b=w | tv-longer '!i' --names-to .value,k --names-sep _",
     \(t) pivot_longer(wide(t), !i, names_to = c(".value", "k"), names_sep = "_"))
case("tv-select i,x_a=x,y_a=y,x_b=w | tv-longer '!i' --names-to v,k --names-pattern '(.)_(.)'",
     \(t) pivot_longer(select(wide(t), i, x_a, y_a, x_b), !i, names_to = c("v", "k"), names_pattern = "(.)_(.)"))

# Totals, each after the groups that it sums.
totals <- function(t) {
  sums <- function(rows, ...) summarise(rows, n = n(), mid = median(i), kinds = n_distinct(h, na.rm = TRUE), .by = c(...))
  parts <- lapply(unique(t$g), \(key) {
    rows <- filter(t, g %in% key)
    bind_rows(sums(rows, g, h), mutate(sums(rows, g), h = "Total"))
  })
  select(bind_rows(parts, mutate(sums(t), g = "Total", h = "Total")), g, h, n, mid, kinds)
}
case("tv-group --by g,h --totals 'n=n()' 'mid=median(i)' 'kinds=n_distinct(h)'", totals)

# Updates.
new <- read("new.csv", "iic")
case("tv-select i,g,x,s | tv-filter 'i != 1' | tv-join --upsert --by i new.csv",
     \(t) rows_upsert(filter(select(t, i, g, x, s), i != 1), new, by = "i"))
case("tv-select i,g,x,s | tv-filter 'i != 1' | tv-join --upsert --left --by i new.csv",
     \(t) rows_update(filter(select(t, i, g, x, s), i != 1), new, by = "i", unmatched = "ignore"))
case("tv-select 'i=i + 1' x 's=str_squish(s)' | tv-join --patch --by i new.csv",
     \(t) rows_patch(transmute(t, i = i + 1L, x, s = str_squish(s)), new, by = "i", unmatched = "ignore"))

# Aggregates skip nulls.
both <- function(a, b) !is.na(a) & !is.na(b)
fit <- function(y, x, part) if (n_distinct(x[both(x, y)]) < 2) NA_real_ else unname(coef(lm(y ~ x))[part])
compute("tv-group",
  "weighted_mean(y, w)" = weighted.mean(y[both(y, w)], w[both(y, w)]),
  "slope(y, i)" = fit(y, i, 2),
  "intercept(y, i)" = fit(y, i, 1),
  "arg_max(i, x)" = i[which.max(x)][1],
  "arg_min(d, y)" = d[both(d, y)][which.min(y[both(d, y)])][1],
  "mode(x)" = c(count(drop_na(tibble(x = factor(x, unique(x)))), x, sort = TRUE)$x |> as.character(), NA)[1],
  "n_distinct(h, x)" = n_distinct(h, x, na.rm = TRUE),
  "nth(x, 2)" = nth(x, 2, na_rm = TRUE),
  "first(i, row_order(desc(d)))" = first(i, order_by = desc(d)),
  "sum(unique(i % 3))" = sum(unique(i %% 3)),
  "mean(d)" = as.Date(floor(mean(as.numeric(d), na.rm = TRUE))),
  "median(t)" = floor_date(median(t, na.rm = TRUE)))

across_row <- function(f, ...) apply(cbind(...), 1, \(v) if (all(is.na(v))) NA else f(v[!is.na(v)]))
compute("tv-select", only = "true",
  "row_sum(cols(\"x:y\"))" = across_row(sum, x, y),
  "row_mean(x, y, w)" = across_row(mean, x, y, w),
  "row_sd(cols(\"x,y\"), w)" = across_row(sd, x, y, w),
  "row_min(x, y)" = pmin(x, y, na.rm = TRUE),
  "row_max(x, w)" = pmax(x, w, na.rm = TRUE),
  "row_any(x > 4, y > 2)" = across_row(any, x > 4, y > 2),
  "row_all(x > 2, y > 1)" = across_row(all, x > 2, y > 1),
  "row_count(cols(\"g:w\"))" = rowSums(!is.na(pick(g:w))),
  "row_flatten(\"/\", g, h, x)" = unite(pick(g, h, x), "u", sep = "/", na.rm = TRUE)$u,
  "recode(g, \"a\", \"A\", \"b\", \"B\")" = recode(g, a = "A", b = "B"),
  "recode(x, 1, \"one\", null, \"none\", \"more\")" = recode(x, `1` = "one", .default = "more", .missing = "none"),
  "near(y / 3 * 3, y)" = near(y / 3 * 3, y))

compute("tv-select",
  "str_squish(s)" = str_squish(s),
  "str_to_title(str_squish(s))" = str_to_title(str_squish(s)),
  "str_to_sentence(str_squish(s))" = str_to_sentence(str_squish(s)),
  "word(s, 2)" = word(str_squish(s), 2),
  "str_trunc(str_squish(s), 9)" = str_trunc(str_squish(s), 9),
  "str_remove(pair, \"[a-e]\")" = str_remove(pair, "[a-e]"),
  "str_remove_all(s, \"[ a-e]\")" = str_remove_all(s, "[ a-e]"),
  "str_locate(s, \"[az]\")" = str_locate(s, "[az]")[, 1],
  "str_dup(g, w)" = str_dup(g, w),
  "str_escape(str_trim(s))" = str_escape(str_trim(s)))

compute("tv-select",
  "isoweek(d)" = isoweek(d), "isoyear(d)" = isoyear(d), "week(d)" = week(d),
  "days_in_month(d)" = unname(days_in_month(d)), "leap_year(d)" = leap_year(d),
  "format_time(d, \"%G-%V-%u/%U/%W/%w/%e\")" = format(d, "%G-%V-%u/%U/%W/%w/%e"),
  "parse_date(format_time(d, \"%G-W%V-%u\"), \"%G-W%V-%u\")" = d,
  "parse_date(format_time(d, \"%Y %U %a\"), \"%Y %U %a\")" = d,
  "ceiling_date(d, \"month\")" = ceiling_date(d, "month"), "ceiling_date(d, \"week\")" = ceiling_date(d, "week"),
  "round_date(d, \"month\")" = round_date(d, "month"), "ceiling_date(t, \"hour\")" = ceiling_date(t, "hour"),
  "ceiling_date(t, \"quarter\")" = ceiling_date(t, "quarter"), "round_date(t, \"month\")" = round_date(t, "month"),
  "round_date(t, \"minute\")" = round_date(t, "minute"), "round_date(t, \"15 minutes\")" = round_date(t, "15 minutes"),
  "months_between(d, date(\"2025-03-01\"))" = interval(d, ymd("2025-03-01")) %/% months(1),
  "dmy_hms(format_time(t, \"%d/%m/%Y %I:%M:%S %p\"))" = t)
each <- function(f, texts) as.Date(sapply(texts, f, USE.NAMES = FALSE))
answer("tv-mutate 'dmy=dmy(dmy)' 'mdy=mdy(mdy)' 'ymd=ymd(ymd)' -i dates.csv",
       suppressWarnings(mutate(read("dates.csv", "ccc"), dmy = each(lubridate::dmy, dmy),
                               mdy = each(lubridate::mdy, mdy), ymd = each(lubridate::ymd, ymd))))
close(out)
