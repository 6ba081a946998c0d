-- One query a line. Each must give PostgreSQL's column names and rows; in its order, if the line
-- has ORDER BY. After " == " stands PostgreSQL's spelling of a query in our wider dialect.

-- Precedence
select 2 + 3 * 4, (2 + 3) * 4, 7 - 2 - 1, 8 / 4 / 2, 7 % 4 * 2, -2 ^ 2, 2 ^ 3 ^ 2, - - 3, + - + 3, 2 - -1, 2*-1
select not true and false, not (true and false), true or true and false, not 1 = 2, true = not false
select 1 = 1 is null, null is null is null, 1 is null = false, not null is null, 1 < 2 is true
select 1 + 1 in (2) = true, 2 between 1 and 3 and false, 2 not between 1 and 1 + 2, 1 in (1) in (true)
select 'a' || 1 + 2, 'a' || 'b' like 'ab', 1 | 2 + 4, 1 << 2 + 1, ~ 1 + 1, -1::float8, 6 & 3 = 2
select 1 isnull, 1 notnull, 3 between symmetric 5 and 1, 3 not between symmetric 5 and null
select ok is true, ok is not true, ok is false, ok is not false, ok is unknown, ok is not unknown from emp
select dept is distinct from 1, dept is not distinct from null, dept not in (1, null) from emp

-- Literals and comments
select 2147483647, 2147483648, -2147483648, -9223372036854775808, 9223372036854775808, 1.50, .5, 5., 1e3, -1.5E-2
select 'it''s', E'a\tb\\\'\x41\101\u00e9\U0001F600\ud83d\ude00\q', $$a'b$$, $t$ $$ $t$, '\n', '?', ':x', '{d}'
select /* a /* nested */ ? */ 1 as "a""b", 2 as "é😀", 3 as select, 4 plain; -- ?
select date '2024-03-01', time '01:02:03', timestamp '2024-03-01 01:02:03.5', numeric(4,1) '1.25', double precision '1.5'
select timestamp without time zone '2024-03-01', timestamp with time zone '2024-03-01 00:00+02' at time zone 'UTC', char 'abc'
select interval '1 day 2 hours'::text, (interval '3' month)::text, (interval '1-2' year to month)::text, (interval '1.5' day)::text
select (interval '1 2' day to hour)::text, (interval '1:2' minute to second)::text, (interval '1 2:3:4' day to minute)::text, (interval '1:2' hour to minute)::text
select cast('12' as int), '1.255'::numeric(5,2), 'abcdef'::varchar(3), 'ab'::char, 1::boolean, 1.5::float(10), 1::int8::text, text(1), int4('2')

-- Names of result columns
select id, e.name, (pay), pay + 1, pay::text, 1::int2, lower(name), coalesce(pay, 0), true, null, name collate "C" from emp e
select case when ok then 1 end, case when ok then 1 else id end, case id when 1 then 'x' when 2 then 'y' end::text, nullif(id, 1) from emp
select (select max(id) from emp), (select 1), exists (select 1), not exists (select 1), (select 1 as one)::text
select key, value, size, count, date, text, public, words.key, count(count) from words group by 1, 2, 3, 4, 5, 6, 7

-- Functions with a syntax of their own
select extract(year from hired), position('n' in name), substring(name from 2), substring(name from 1 for 2), substring(name for 1), substring(name, 2, 1) from emp
select trim(' a '), trim(leading 'x' from 'xax'), trim(trailing from ' a '), trim(both 'x' from 'xax'), trim('x' from 'xax'), overlay('abcd' placing 'X' from 2 for 2)
select left(name, 1), right(name, 1), pg_catalog.upper(name), current_date > hired from emp
select name like 'a%', name not like '_o', name ilike 'b%', name like '%!%' escape '!', name like '%\%', name ~~ 'c_' from emp where id <> 3

-- Joins
select * from a, b
select * from a cross join b join dept d on d.id = a.k
select * from a join b using (k)
select *, a.k, b.k from a left outer join b using (k)
select *, b.* from a right join b using (k)
select * from a full join b using (k)
select * from a natural full join b natural left join (select 3 as k, 'c' as z) c
select * from a natural join dept
select * from dept d, a right join b on a.k = b.k where d.id = 1
select * from a left join b join dept d on d.id = b.k on a.k = b.k
select * from a left join (b join dept d on d.id = b.k) on a.k = b.k
select j.k, j.y, * from (a join b using (k)) j
select * from (a cross join b) as j (p, q)
select n, t.x from a t (n)

-- Derived tables, VALUES and WITH
select * from (select id, name from emp order by 2 limit 2) as q (n)
select * from ((select 1 as n) union (select 2)) q, (((select 3))) r
values (1, 'a'), (2.5, null) order by 1 desc
select column1 + 1, column2 from (values (1, 'x'), (null, 'y')) v
with w (n) as (select id from dept), v as (select n + 1 as n from w) select * from w join v using (n)
with a as (select k + 10 as k from a) select * from a, (with a as (select 0) select * from a) inner_a
with unused as (select 1) select (with w as (select d.id) select id * 2 from w) from dept d

-- Set operations
select k from a union select k from b
select k, x from a union all select 1.5, null order by k nulls first, 2
select k from a except all select k from b
select k from a intersect all select k from a where k > 1
select 1 union select 2 intersect select 3
select 1 union all select 1 union select 2 union all select 2 except select 3
(select k from a order by k limit 1) union all (select k from b order by k desc limit 1)
select distinct pay from emp union all select 0.5
select null as n union select 1 order by n
(select x from a) order by k desc, x

-- Subqueries and rows
select name, (select count(*) from emp e where e.dept = d.id) from dept d
select id from dept d where not exists (select * from emp where dept = d.id)
select id, id in (select dept from emp), id not in (select dept from emp), id in ((select 1) union (select 3)) from dept
select id > all (select dept from emp where dept > 0), id <= any (select k from b), id <> all (select 1 where false), budget = some (select 200) from dept
select ((select 1) + 2), ((select 1) union select 1), 2.0 in (select distinct k from a order by k)
select id from dept d where id in (select k from (select k from a where k = d.id) q)
select (1, 2) = (1, 2), (1, null) = (2, 2), (1, null) <> (1, 2), (1, 2, 3) < (1, 3, null), (1, 2) >= (1, 2), (null, 1) < (1, 2)
select (1, null) is null, (1, null) is not null, (null, null) is null, (1, null) is distinct from (1, null), row(1, 2) = row(1, 2)
select id from emp where (dept, pay) in ((1, 10), (2, 30))
select id from emp where (dept, id) in (select id, id from dept)
select (dept, id) not in (select k, 2 from a), (dept, id) < all (select 2, 9), (dept, id) = (select 1, 1) from emp

-- Groups
select dept, count(*), count(distinct pay), sum(pay) filter (where ok), string_agg(name, ',' order by name desc) from emp group by dept
select dept + 1 as d, min(name) from emp group by d having count(*) > 0 order by d
select pay / 20, (pay / 20) * 2, count(*) from emp group by pay / 20
select -dept as dept, count(*) from emp group by dept order by dept
select d.name, d.budget, count(*) from dept d join emp e on e.dept = d.id group by d.id order by d.name
select dept, (select name from dept where id = e.dept) from emp e group by (dept, ok)
select 1 from emp having count(*) > 3
select 'c', count(*) from emp where false group by 1
select count(*) from emp where false group by ()
select k, count(*) from a full join b using (k) group by k
select dept from emp group by dept order by sum(pay) desc nulls last, 1

-- Order and limits
select pay from emp order by pay desc
select pay from emp order by pay nulls first, 1 desc
select -id as id from emp order by id
select -id as id from emp order by emp.id
select -id as "ID" from emp order by id
select id, id from emp order by id desc
select distinct pay + 1 from emp order by pay + 1
select id from emp order by id offset 1 limit 2
select id from emp order by id limit all offset 1 + 1
select id from emp order by id offset 1 row fetch next 2 rows only
select id from emp order by id fetch first row only
select id from emp order by id limit (select 2) for update

-- Our wider dialect
select top 2 id from emp order by id == select id from emp order by id limit 2
select distinct top (1) pay from emp order by 1 == select distinct pay from emp order by 1 limit 1
select id from emp order by id limit 1, 2 == select id from emp order by id limit 2 offset 1
select id from emp order by id offset 1 size 2 == select id from emp order by id limit 2 offset 1
select id from emp order by id {limit 2 offset 1} == select id from emp order by id limit 2 offset 1
select `name`, ID as Total, E.PAY from `emp` e == select name, id as "Total", pay from emp
select 1 as user, N'é' as n, X'00fF' as x == select 1 as user, 'é' as n, '\x00ff'::bytea as x
select * from (select 1 as n) == select 1 as n
select {d '2024-03-01'}, {t '01:02:03'}, {TS '2024-03-01 01:02:03.25'} == select date '2024-03-01', time '01:02:03', timestamp '2024-03-01 01:02:03.25'
select {guid '6F9619FF-8B86-D011-B42D-00C04FC964FF'}::text == select '6f9619ff-8b86-d011-b42d-00c04fc964ff'::text
select hired + {interval -'1 02:03' day(3) to minute} from emp == select hired - interval '1 day 02:03' from emp
select {fn UCASE({fn LEFT(name, 2)})} u, {fn CONVERT(id, SQL_WVARCHAR)} c, {fn convert(pay, SQL_CHAR)} p from emp == select upper(left(name, 2)) u, id::text c, pay::text p from emp
select {fn TIMESTAMPDIFF(SQL_TSI_DAY, {d '2024-02-01'}, {d '2024-03-01'})} n, {fn CURRENT_DATE()} = {fn CURDATE()} s == select 29 n, true s
select id from emp where name like '%!%' {escape '!'} == select id from emp where name like '%!%' escape '!'
select * from {oj a left outer join b on a.k = b.k} == select * from a left join b on a.k = b.k
select cast(1 as tinyint) a, cast('x' as nvarchar(max)) b, cast(1 as double) c, cast(1 as bit) d == select 1 a, 'x' b, 1::float8 c, true d
