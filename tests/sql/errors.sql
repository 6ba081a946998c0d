-- One statement a line: the SQLSTATE | part of the message | the statement.

42000 | line 1, column 10: syntax error at "form" | select * form emp
42000 | at the end of the statement | select 1 +
42000 | expected a statement | selec 1
42000 | expected a statement | ;
42000 | this quote is never closed | select 'a
42000 | this comment is never closed | select 1 /* a
42000 | "0x1F" | select 0x1F
42000 | comparisons do not chain | select 1 < 2 < 3
42000 | reserved | select * from order
42000 | cannot be empty | select ""
42000 | ON or USING | select * from a join b
42000 | at most three parts | select * from w.x.y.z
42000 | the name of a type | select 1::whole
42000 | pairs of hexadecimal digits | select X'abc'
42000 | multiple LIMIT | select top 1 id from emp limit 2
22021 | NUL or invalid UTF-8 | select E'\0'
22021 | NUL or invalid UTF-8 | select E'\xff'
22021 | NUL or invalid UTF-8 | select E'\ud800'
22023 | from 1 to | select 'a'::varchar(0)
21S01 | same length | values (1), (1, 2)

42S22 | column 8: column "nmae" does not exist; did you mean "name"? | select nmae from emp
42S22 | column "e.py" does not exist; did you mean "pay"? | select e.py from emp e
42S22 | "Name" | select "Name" from emp
42S22 | no table "emp" | select emp.id from emp e
42S22 | no table "a" | select * from a, b join dept on a.k = dept.id
42S22 | no table "a" | select * from a, (select a.k) q
42S22 | no table "a" | select a.k from (a join b using (k)) j
42S22 | "id" | select * from emp limit id
42S22 | right table | select * from a join b using (x)
42S22 | "nope" | with unused as (select nope) select 1
42S02 | column 15 | select * from nowhere
42000 | "k" is ambiguous | select k from a, b
42000 | "n" is ambiguous | select n from (select 1 n, 2 n) q
42000 | ORDER BY "n" is ambiguous | select id n, pay n from emp order by n
42000 | more than once | select * from a, A
42000 | more than once | with w as (select 1), W as (select 2) select 1
42000 | more than once in the left | select * from a cross join b join a c using (k)
42000 | missing from FROM | select z.* from a
21S02 | 3 columns are named | select * from a t (p, q, r)
42000 | must be type boolean | select * from a where k
42000 | column 13 | select 1, k + x from a
42000 | position 3 | select k, x from a order by 3
42000 | non-integer constant | select k from a order by 'k'
42000 | must appear in the select list | select distinct k from a order by x
42000 | "emp.name" must appear in the GROUP BY | select name from emp group by dept
42000 | "emp.pay" must appear | select dept from emp group by dept having pay > 1
42000 | "emp.pay" must appear | select count(*) from emp order by pay
42000 | "e.pay" must appear | select (select e.pay) from emp e group by dept
42000 | "q.name" must appear | select name from (select * from emp) q group by id
42000 | not allowed in WHERE | select 1 from emp where count(*) > 1
42000 | not allowed in GROUP BY | select count(*) from emp group by 1
42000 | not allowed in the arguments | select max(count(*)) from emp
42000 | not a known aggregate | select lower(distinct name) from emp
42000 | same number of columns | select 1 union select 1, 2
42000 | column "x" is of type | select 1 from a where x = true
42000 | cannot be matched | select k from a union select x from a
42000 | one column | select (select 1, 2)
42000 | a row of 2 | select (1, 2) in (select 1)
42000 | DEFAULT is not allowed | select default
42000 | does not exist | select "f(); drop table a; --"(1)

21S01 | 3 values for 2 columns | insert into a values (1, 'x', 2)
21S01 | 1 values for 2 columns | insert into a (k, x) select 1
42S22 | did you mean "x" | insert into a (xx) values ('x')
42000 | assigned more than once | update a set k = 1, K = 2
42000 | "k" is of type integer | update a set k = current_date
22001 | for column "name" | insert into dept values (9, 'a name that is too long to fit')
42S21 | more than once | create table t (n int, N int)
42S01 | already exists | create table EMP (n int)
42S02 | does not exist | drop table nowhere
42000 | not a view | drop view a
42000 | only one primary key | create table t (n int primary key, m int, primary key (m))
42S22 | "m" | create table t (n int, unique (m))
42000 | has no primary key | create table t (n int references a)

0A000 | window function | select sum(k) over () from a
0A000 | WITH RECURSIVE | with recursive r as (select 1) select * from r
0A000 | ROLLUP | select k from a group by rollup (k)
0A000 | GROUPING SETS | select k from a group by grouping sets ((k), ())
0A000 | DISTINCT ON | select distinct on (k) x from a
0A000 | LATERAL | select * from a, lateral (select k) q
0A000 | array | select 1 = any (array[1])
0A000 | collation "en_US" | select x collate "en_US" from a
0A000 | outer query | select (select max(a.k)) from a
0A000 | volatile | select case floor(random() * 2) when 0 then 'a' when 1 then 'b' end
0A000 | volatile | with r as (select random() n) select * from r x, r y
0A000 | FOR UPDATE | select distinct k from a for update
0A000 | ON CONFLICT | insert into a values (1) on conflict do nothing
0A000 | RETURNING | delete from a returning k
0A000 | UPDATE ... FROM | update a set k = 1 from b
0A000 | ALTER | alter table a add z int
0A000 | CREATE temp | create temp table t (n int)
0A000 | SAVEPOINT | rollback to s
0A000 | more than one statement | select 1; select 2
