tv-read sales.csv --to table

tv-read sales.csv | tv-filter 'region == "West"' | tv-join --left --by product prices.csv |
    tv-group --by product 'total=sum(units * price)' | tv-sort total:desc --to table
