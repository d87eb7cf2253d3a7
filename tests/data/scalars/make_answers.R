# Writes answers.tsv: R's values for each line of cases.tsv on the rows of values.csv. Run it in this folder.
# A case is a type, an expression and, where R spells it differently, R's expression.
suppressPackageStartupMessages({
  library(dplyr)
  library(stringr)
  library(lubridate)
})
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))

values <- read.csv("values.csv", na.strings = "", encoding = "UTF-8", colClasses = c(money = "character")) |>
  mutate(p = as.logical(p), q = as.logical(q), day = ymd(day), t = ymd_hms(t))
values$s[6] <- "" # read.csv does not tell "" from an empty field

printed <- function(layout, x) ifelse(is.na(x), NA, sprintf(layout, x))

shown <- function(x) {
  if (is.POSIXt(x)) return(format(x, "%Y-%m-%dT%H:%M:%S"))
  if (is.logical(x)) return(tolower(x))
  if (is.numeric(x)) return(ifelse(is.na(x) & !is.nan(x), NA, sprintf("%.17g", x)))
  as.character(x)
}

answer <- function(case) {
  result <- shown(suppressWarnings(eval(parse(text = tail(case, 1)), values)))
  paste(c(case[2], coalesce(result, "NA")), collapse = "\t")
}
writeLines(sapply(strsplit(readLines("cases.tsv", encoding = "UTF-8"), "\t"), answer), "answers.tsv")
