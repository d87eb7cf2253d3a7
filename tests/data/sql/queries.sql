select * from people
select p.*, 1 as one from people p where id < 3
select name "Full Name", AGE yrs from People where "age" > 40
select distinct city from people
select distinct age, member from people order by age desc nulls first, 2
select 1 + 2 * 3, -2 ^ 2, 7 / 2, -7 // 2, -7 % 3, 'a' || 'b' || 1, null, true /* no table */ -- at all
select id from 'people.csv' where people.id > 5;
select count(*) from 'peo*.csv'
select * from people join orders on people.id = orders.person
select * from people p left join orders o on p.id = o.person
select * from people p right outer join orders o on p.id = o.person
select * from people p full join orders o on p.id = o.person
select p.id, c.country from people p cross join cities c
select * from people join cities using (city)
select * from people right join cities using (city)
select city, p.city, c.city, id from people p full join cities c using (city)
select p.id, o.id from people p join orders o on p.id = o.person and o.amount * 5 > p.age
select p.id, o.id from people p left join orders o on p.id = o.person and o.amount > 5 and p.age < 45
select p.id, o.id from people p left join orders o on p.id = o.person and o.amount * 5 > p.age
select p.id, o.id from people p right join orders o on p.id < o.person
select p.id, o.id from people p full join orders o on p.id = o.person and o.amount * 5 > p.age
select p.id, o.id from people p full join orders o on p.id = o.person and p.member and o.amount < 10
select p.id, c.city from people p left join cities c on false
select p.id from people p left join orders o on p.id = o.person where o.id is null
select a.id, b.id from people a join people b on a.age = b.age and a.id < b.id
select a.id, b.id from people a join people b on a.id + 1 = b.id * 2
select o.id, country from orders o, cities c, people p where o.person = p.id and p.city = c.city
select o.id from orders o, people p where (o.person = p.id and age > 40) or (o.person = p.id and amount = 7)
select c.city, o.id from cities c left join (people p join orders o on p.id = o.person) on c.city = p.city
select country, sum(amount) s from cities c, people p, orders o where o.person = p.id and p.city = c.city group by country order by s desc
select city, count(*), count(age), count(distinct age), sum(score), avg(age), min(name), max(born) from people group by city
select city, age > 35 as old, count(*) from people group by 1, 2
select city, age // 10 * 10 as decade, count(*), 'x' from people group by all
select age // 10 as decade, count(*) from people group by decade
select upper(city) || '!', age + 1 - 1, sum(id) / count(*) from people group by upper(city), age + 1
select city from people group by city having count(*) > 1 and max(age) > 45
select city, avg(age) age from people group by city having age > 40
select count(*), sum(age), min(name) from people where id > 100
select count(*) from people having count(*) > 100
select stddev(age), var_samp(age), var_pop(age), stddev_pop(age), median(age), quantile_cont(age, 0.3), corr(age, id), covar_samp(age, id) from people
select bool_and(member), bool_or(member), string_agg(name, '; '), any_value(city), first(id), last(name) from people
select id from people order by age, id
select id from people order by age desc, id
select id from people order by age nulls first, score desc nulls first, id
select id, -id age from people order by age
select city from people group by city order by sum(id) desc, 1 limit 2
select id from people order by length(name) desc, id limit 3 offset 2
select id from people order by id offset 5
select id from people limit 0
with aged as (select * from people where age > 35), n(k) as (select count(*) from aged) select id, k from aged, n
with t as (select id, age from people) select a.id, b.id from t a join t b using (age) where a.id <> b.id
select * from (with people as (select 1 x) select * from people) a, (select max(id) from people) b(top)
select x from (select age + 1 x from people where member) where x > 30
select id from people where id in (select person from orders)
select id from people where id not in (select person from orders)
select id from people where id not in (select person from orders where person is not null)
select id, age in (select amount * 3 from orders), age in (select id * 3 from orders), age not in (select id from orders where false) from people
select id from people where age > (select avg(age) from people) or id in (select 1)
select id, (select name from people where id = 2), (select id from orders where false) from people
select city, count(*) * 100 / (select count(*) from people) from people group by city having min(id) in (select person from orders)
select ((select max(id) from people) + 1), (select id from people order by id desc limit 1)
select city from people union select city from cities
select id, age from people union all select person, amount / 2 from orders
select city from people intersect select city from cities
select city from people except select city from cities
select id from people except select person from orders intersect select 1
(select id from people order by id desc limit 2) union all (select id from orders order by id limit 1) order by id
select id n from people union select person from orders order by n desc nulls first limit 3
select case when age < 30 then 'young' when age < 45 then 'mid' else 'old' end, case city when 'Oslo' then 1 when 'Rome' then 2 end from people
select cast(score as integer), cast(age as double), cast(id as varchar), cast(score as decimal(9, 1)), cast(id - 1 as boolean), born::timestamp, try_cast(name as int), '12'::bigint from people
select cast(placed as date), date '2024-01-01', timestamp '2024-01-01 10:00:00' from orders
select age between 30 and 41, age not between 30 and 41, age in (30, null), age not in (30, 50), born > '1990-01-01' from people
select name like '%o', name not like '_da', name ilike 'D%', name like '%!%' escape '!', name like 'dan\_o', name like '%n%n_' from people
select age is null, age is not null, age is distinct from 30, age is not distinct from null, member is true, member is not false, not member or age = 30 from people
select coalesce(age, 0), ifnull(city, '?'), nullif(age, 30), if(member, 1, 2), greatest(age, id * 7, 25), least(age, id * 7) from people
select abs(score), round(score, 1), floor(score), ceiling(score), trunc(score), sign(score), mod(-id, 3), power(id, 2), sqrt(id), ln(id), log(id), log(2, id), exp(id), pi() from people
select length(name), upper(name), lower(name), concat(name, '-', age), trim(name), ltrim(name), rtrim(name), trim(name, ' Aan'), trim(leading 'd' from name), rtrim(name, '%0]^-') from people
select substr(name, 2), substr(name, 2, 3), substring(name from 1 for 2), substr(name, 0, 2), substr(name, -2), substr(name, -3, 2), substr(name, 3, -2), substr(name, id, 1) from people
select left(name, 2), left(name, -2), right(name, 2), right(name, -2), right(name, 0), lpad(name, 5, '*'), rpad(name, 5, '*') from people
select replace(name, 'n', '\1'), replace(name, '.', 'x'), replace(name, '', 'x'), replace('a\Eb', '\E', '-'), contains(name, '%'), starts_with(name, 'Bj'), ends_with(name, 'o'), instr(name, 'n'), position('r' in name), split_part(name, '_', 2) from people
select regexp_matches(name, '^[A-C]'), regexp_replace(name, '([a-z])', '<\1>'), regexp_extract(name, '\d+'), regexp_extract(name, '(.)o', 1) from people
select year(born), quarter(born), month(born), day(born), dayofweek(born), isodow(born), dayofyear(born), extract(week from born), extract(dow from born), date_part('year', born), born + 1, born - date '1990-01-01' from people
select hour(placed), extract(minute from placed), second(placed), epoch(placed), date_trunc('week', placed), date_trunc('hour', placed), date_trunc('quarter', placed), strftime(placed, '%d/%m/%Y %H:%M') from orders
select placed + interval 1 month, placed - interval '2' day, placed + interval '90 minutes', interval (id) year + placed, (placed::date + interval 2 weeks)::date from orders
select date_diff('day', born, date '2024-03-01'), date_diff('month', born, date '2024-03-01'), datediff('year', born, date '2024-03-01'), date_diff('hour', born, timestamp '2024-03-01 10:30:00'), make_date(2000, id, 1), strptime('03.04.2022', '%d.%m.%Y') from people
select id, row_number() over (order by age, id), rank() over (order by age), dense_rank() over (order by age desc), percent_rank() over (order by age nulls first), cume_dist() over (order by age), ntile(3) over (order by id) from people
select id, rank() over (partition by city order by member desc, age), rank() over (), percent_rank() over (partition by city order by id) from people
select id, lag(age) over (order by id), lead(age, 2) over (order by id desc), lag(age, 1, -1) over (partition by city order by id) from people
select id, sum(age) over (), count(*) over (partition by city), avg(age) over (partition by id % 2), count(distinct age) over (partition by member), median(id) over (partition by city) from people
select id, sum(score) over (order by age), count(*) over (order by age), count(score) over (order by age), min(name) over (order by age desc), max(score) over (order by age), avg(score) over (order by age nulls first), stddev(id) over (order by age) from people
select id, sum(age) over (order by id rows unbounded preceding), sum(age) over (order by id rows between 1 preceding and current row), count(*) over (order by id rows 2 preceding), min(age) over (order by id rows current row), sum(age) over (order by id range between unbounded preceding and unbounded following), bool_or(member) over (order by id desc) from people
select id, first_value(age) over (partition by city order by id desc), last_value(age) over (order by id), last_value(city) over (order by city), last_value(name) over (order by id rows between unbounded preceding and unbounded following), first_value(age) over (order by id rows 1 preceding) from people
select city, sum(id), sum(sum(id)) over (order by city), rank() over (order by count(*) desc) from people group by city
select id from (select id, row_number() over (partition by city order by age desc, id) n from people) where n = 1
select id from people order by rank() over (order by score desc), id
select g, quantile(id, 0.5), quantile_disc(id, 0), quantile_disc(id, 0.34), '<' || quantile_disc(t, 1), '<' || quantile(x, 0.9) from edges group by g
select g, '<' || min(x), '<' || max(x), '<' || median(x), '<' || quantile_cont(x, 0.25), '<' || corr(id, length(g)) from edges group by g
select id, '<' || min(x) over (order by id), '<' || min(x) over (order by id rows 1 preceding), '<' || min(x) over (partition by g) from edges
select id, '<' || least(x, 2), '<' || greatest(x, 2), sign(x), '<' || nullif(x, 'NaN'::double), x is distinct from x from edges
select id, upper(s), lower(s), s ilike '%σασ', s ilike '____', s like 'a\%', '<' || trim(s) || '>', ltrim(s), rtrim(s), lpad(s, 5, '*') from edges
select id, split_part(s, '', 2), split_part(s, '', -1), split_part(s, 'ß', 0), split_part(s, '', 9) from edges
select id, regexp_extract(s, '\w+'), regexp_extract(s, '[\W\d]+'), regexp_extract(s, '\S+'), regexp_matches(s, '٣$'), regexp_replace(s, '\b', '|'), regexp_extract(s, '[[:alpha:]]+') from edges
select id, '<' || t, concat('<', day, id > 2), '<' || cast(t as varchar), substr(day::text, 1, 7), try_cast(word as boolean), 'Q' || ceil(id / 3) from edges
select id, strftime(t, '%S.%f|%g|%%f'), strptime(strftime(t, '%Y-%m-%d %H:%M:%S.%f'), '%Y-%m-%d %H:%M:%S.%f') = t, strptime(id || ' Feb', '%d %b') from edges
select id, cast('2024/1/' || id as date), try_cast('2024-1-' || id || ' 9:30:00' as timestamp), sqrt(id - 1), ln(id), log(2, id) from edges
select strlen(s), bit_length(s), reverse(s), repeat(g, id - 2), ascii(s), unicode(s), chr((id + 200)::int), strip_accents(s) from edges
select ascii(''), unicode(''), reverse(''), translate(name, 'adøa', 'Xy'), levenshtein(city, 'Solo'), md5(name), sha1(name), sha256(name) from people
select concat_ws('-', name, age, city, member), concat_ws(city, id, null, 1.5e0), prefix(name, 'A'), suffix(name, 'a'), printf('%5.1f!', score::double + 0.01) from people
select regexp_replace(name, '[aeiou]', '<\0>', 'g'), regexp_replace(name, 'a', '-', 'gi'), regexp_replace(name, 'a', '-', 'i'), regexp_matches(name, '^a', 'i'), regexp_full_match(name, 'A.|A.a') from people
select regexp_replace('https://www.example.org/a/b', '^https?://(?:www\.)?([^/]+)/.*$', '\1'), regexp_matches('a.b', regexp_escape('a.b')), regexp_matches('axb', regexp_escape('a.b'))
select isinf(x), isfinite(x), cbrt(x), degrees(x), radians(x) from edges
select even(score), even(-score), trunc(score, 1), trunc(-score, 1), trunc(age::int, -1), cot(id) from people
select week(born), isoyear(born), yearweek(born), weekday(born), decade(born), century(born), dayname(born), monthname(born), last_day(born) from people
select millisecond(t), microsecond(t), epoch_ms(t), epoch_us(t), extract(isoyear from t), extract(millisecond from t), datepart('dayofyear', t) from edges
select epoch_ms(id * 1000000007::bigint) || '!', make_timestamp(id * -1000000007::bigint) || '!', make_date((id * 1000)::int), epoch_ms(born), epoch(to_timestamp(id * 1000)) from people
select date_trunc('millisecond', t) || '!', date_trunc('decade', t), (t + interval 5 millisecond) || '!', date_add(t, interval 1 month) || '!', date_diff('millisecond', t, t + interval 1 day) from edges
select time_bucket(interval 15 minute, t), time_bucket(interval '7 hours', t), time_bucket(interval 1 week, t), time_bucket(interval 5 month, t), time_bucket(interval 2 year, t), time_bucket(interval 300 millisecond, t) || '!' from edges
select time_bucket(interval 10 day, born), time_bucket(interval 36 hour, born), time_bucket(interval 3 month, born, date '2001-02-15'), time_bucket(interval 1 week, born, date '2024-03-31') from people
select date_sub('month', a.born, b.born), date_sub('year', a.born, b.born), date_sub('week', a.born, b.born), date_sub('hour', a.born, b.born) from people a, people b order by a.id, b.id
select date_sub('month', date '2024-01-31', date '2024-02-29'), date_sub('month', date '2024-02-29', date '2024-01-31'), date_sub('month', date '2024-03-31', date '2024-04-29')
select strftime(born, '%G-%V-%u %U %W %w'), try_strptime(name, '%Y'), try_strptime(id || ' 2020', '%m %Y'), now() > timestamp '2020-01-01 00:00:00' from people
select sum(distinct age), count(*) filter (where member), string_agg(distinct city, '+' order by city desc), arg_min(name, born), median(born), geomean(age), weighted_avg(score, age) from people
select id from people p where age > (select avg(age) from people q where q.city = p.city)
select id, (select count(*) from orders o where o.person = p.id), (select sum(amount) from orders where person = p.id) from people p
select id, (select count(*) + p.age from orders o where o.person < p.id), (select count(distinct amount) from orders where person = p.id having count(*) <> 1) from people p
select id, (select name from people where id = o.person), (select o.amount * 2), (select o.id where o.amount > 5) from orders o
select id, (select id from orders where person = p.id order by amount desc, id limit 1 offset 1) from people p
select id, (select count(*) from people q where q.city is not distinct from p.city) from people p
select id from people p where exists (select * from orders where person = p.id and amount * 4 > p.age)
select id from people p where not exists (select 1 from orders where person = p.id) or age = 30
select id, exists (select 1 from people q where q.age > p.age), exists (select max(id) from orders where false), not exists (from orders) from people p
select id, age in (select age from people q where q.id > p.id), age not in (select age from people q where q.city = p.city and q.id <> p.id) from people p
select id, age > any (select age from people where city = 'Rome'), age <= all (select age from people q where q.city = p.city), age <> some (select age from people q where q.id < p.id), age = all (select 30), age <> all (select id from orders where false) from people p
select id from people where (id, age) in (select person, amount * 3 from orders)
select id from people where (city, age) in (('Oslo', 30), ('Rome', 41)) or (age, id) < (30, 7) and (id, 1) <> (5, 1)
select city, (select count(*) from cities c where c.city = p.city), (select count(*) from orders where person <= max(p.id)) from people p group by city
select city from people p group by city having exists (select 1 from orders where amount > sum(p.id))
select sum((select count(*) from orders where person = p.id)) from people p
select id from people p where exists (select 1 from orders o where o.person = p.id and o.amount > (select min(x.amount) from orders x where x.person <> p.id and x.id > o.id))
select id, (select sum(n) from (select count(*) n from orders where person <= p.id group by rollup (person))) from people p
select id, (select count(*) from (select person from orders where person < p.id union select p.id except select 2)) from people p
select id, (with mine as (select * from orders where person = p.id) select count(*) from mine where amount >= (select max(amount) from mine)) from people p
select id, (select max(r) from (select rank() over (order by amount) r from orders where person <= p.id)) from people p
select p.id, o.id from people p join orders o on o.id = (select max(id) from orders where person = p.id)
select id from people p order by (select count(*) from orders where person = p.id) desc, id
select p.id, t.id from people p, lateral (select id from orders where person = p.id order by amount desc, id limit 2) t
select p.id, n, twice from people p cross join lateral (select count(*) n from orders where person = p.id) a, (select n * 2 twice) b where twice < 6
select p.id, t.id from people p left join lateral (select id from orders where person = p.id) t on true
select p.id, v.n from people p, lateral (values (p.id), (p.age)) v(n)
select city, member, count(*), grouping(city), grouping(city, member) from people group by rollup (city, member)
select city, age, sum(score), grouping_id(age, city) g from people group by cube (city, age) having g > 0
select city, age // 10 as decade, member, max(name) from people group by member, grouping sets ((city, decade), city, (), ())
select count(*), sum(id) from people where false group by rollup (city)
select count(*), 1 from people group by ()
select city, sum(age), rank() over (partition by grouping(city) order by sum(age)) from people group by rollup ((city))
select id, rank() over (order by age) r, count(*) over () from people qualify r <= 2
select city from people group by city qualify row_number() over (order by count(*) desc, city) = 1
select distinct on (city) city, id from people order by city, age desc, id
select distinct on (1, member) age, member from people
select * exclude (born, name) replace (age + 1 as age) rename (city as town) from people
select p.* exclude name, o.* exclude (id) from people p join orders o on p.id = o.person
select * exclude (id) from people p join orders o on p.id = o.person
select age + 1 as older, older * 2 as twice, from people where twice > 70
from people where id < 3
from people select name
select age, id from people order by all desc
values (1, 'a'), (2, null), (null, 'c')
select * from (values (1, 2.5), (2, (select max(id) from people))) v(a) where col1 > 3
select * from range(3) a(i), generate_series(10, 0, -5), range(2, 4) b(j)
select count(*), sum(i) from range(5, 100000, 7) t(i)
select id from read_csv('people.csv') order by id offset 2 rows fetch first 3 rows only
select id from people where age isnull or (score notnull and city not null and id > 6)
select id from people where born < '1984-1-1'
select * from people natural join cities
select * from cities natural full join (select city, id from people)
select id from people p semi join orders o on p.id = o.person and o.amount > 6
select * from people anti join cities using (city)
select j.a, j.country from (cities c join orders o on length(c.city) > o.person) j(a)
select p.id, o.id, c.city from cities c left join people p join orders o on p.id = o.person on c.city = p.city
select p.id, o.id from people p asof join orders o on p.id >= o.id - 11 and p.id % 2 = o.id % 2
select p.id, o.id from people p asof left join orders o on o.id - 11 > p.id
select p.id, o.id from people p asof left join orders o on p.id <= o.id - 11
select p.id, q.name from people p asof join (select id + 1 id, city, name from people) q using (city, id)
select age from people except all select 30
select age from people intersect all select age from people where id <> 2
select id, city from people union all by name select country, city from cities
with t as materialized (select id from people), u as not materialized (from t) select count(*) from t, u
with recursive up(n, f) as (select 1, 1 union all select n + 1, f * (n + 1) from up where n < 10) select * from up
with recursive reach(id) as (select 1 union select (id * 3 + amount) % 11 from reach, (select amount from orders)) select * from reach
with recursive chain as (select id, name, 0 depth from people where id = 1 union all select p.id, c.name || '>' || p.name, depth + 1 from chain c join people p on p.id // 2 = c.id) select * from chain
with recursive n(i) as (values (1) union all select i + 1 from n) select i * i from n limit 4 offset 2
with recursive loan(i, due) as (select 1, 100.00::decimal(9, 2) union all select i + 1, due * 1.0125 from loan where i < 30) select max(due) from loan
with recursive days(d) as (select min(born) from people union all select (d + interval 400 day)::date from days where d < (select max(born) from people)) select count(*) from days
with recursive a(i) as (select 1 union all select i + 1 from a where i < 3), b(j) as (select 1 union all select j + (select count(*) from a where i <= j) from b where j < 9) select * from b
select id, (with recursive r(n) as (select p.id union all select n + p.id from r where n < p.age) select count(*) from r) from people p
select p.id, t.n from people p, lateral (with recursive r(n) as (select 1 union select (n * o.id + p.id) % 7 from r, orders o where o.person = p.id) from r) t
select p.id, p.name from people p union all select o.id as number, 'x' from orders o order by number desc, p.name
select * from generate_series(date '2024-01-28', date '2024-05-28', interval 2 month), range(timestamp '2024-01-01 10:30:00', timestamp '2024-01-01 13:30:00', interval '1 hour')
select * from generate_series(date '2024-03-02', date '2024-02-10', interval '-1 week') a, range(date '2024-01-15', date '2024-03-14', interval 1 month) b
select id from people union select name from people union all select placed from orders union all select x from edges
select (select count(*) from orders o where o.person = p.id) + 1, count(*) from people p group by (SELECT count(*) FROM orders o WHERE o.person = p.id) having (select count(*) from orders o where o.person = p.id) < 9
select city in (select city from cities where country = 'Italy'), sum(age) from people group by city in (select city from cities where country = 'Italy')
select id, age = '30', '41' <= age, score between '3' and '7.5', name < '5' from people where id in ('1', '2', '3', '-4')
select (id / 2)::int, (-id / 2)::hugeint, try_cast(id * 0.5e0 as ubigint), (id * 0.5)::int8, id::float8 ** 2 from people
select name ~ 'A.a', name !~ '.le', name similar to '[AB].*', city not similar to 'O', member is not unknown from people
select city, count(*), from people group by city,
select id, placed + id * interval 2 day, placed - interval 1 hour * amount::int, placed + to_months(id::int), extract('year' from placed), strftime('%d/%m', placed) from orders
select a.id, b.id, interval 30 day >= b.placed - a.placed from orders a, orders b where b.placed - a.placed > interval 36 hour
select printf('%s is %03d%% %.1f', name, age, score::double), format('{{{}}} {:.2f} {:03d} {}', name, score::double, id, born) from people
select member, round(skewness(age), 9), round(kurtosis(id), 9), round(skewness(distinct id) filter (where id > 1), 9) from people group by rollup (member)
select count(*), max(id) from read_csv('people.csv', header = true, delim = ',', all_varchar = true, auto_detect = true) where id like '_'
select city from read_csv('cities.csv', nullstr = 'Oslo', sample_size = -1) where country = 'Norway'
