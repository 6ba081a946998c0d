"""Expressions, and the awkward values to try them on. Each {} takes every value of its list."""

import random
import struct
from decimal import Decimal
from typing import Any


def quoted(*texts: str) -> list[str]:
    return ["'" + text.replace("'", "''") + "'" for text in texts]


def typed(kind: str, *values: object) -> list[str]:
    return [f"{literal}::{kind}" for literal in quoted(*map(str, values))]


def random_floats(code: str, count: int) -> tuple[float, ...]:
    bits = random.Random(code).randbytes(struct.calcsize(code) * count)
    return struct.unpack(f"{count}{code}", bits)


def random_decimals(seed: int, count: int, digits: int) -> list[str]:
    pick = random.Random(seed)
    return typed("numeric", *(
        Decimal(pick.randrange(-(size := 10 ** pick.randint(1, digits)), size))
        .scaleb(-pick.randint(0, digits)) for _ in range(count)))


SMALLINTS = typed("smallint", 0, -1, 7, -32768, 32767)
INTEGERS = typed("integer", 0, 1, -7, 10000, -2**31, 2**31 - 1)
BIGINTS = typed("bigint", 0, -1, 2**53 + 1, -2**63, 2**63 - 1)
COUNTS = typed("integer", -20, -2, -1, 0, 1, 2, 3, 9)
DECIMALS = typed("numeric", 0, "0.00", 1, "-1.0", "2.5", "-3.50", "0.0001", "9999.9995", "1e-20",
                 "9223372036854775808", "-92233720368547758.08", "NaN", "Infinity", "-Infinity")
WIDE_DECIMALS = typed("numeric", "9" * 38, "-" + "9" * 50 + ".5", "1e300", "1e-80", "1." + "0" * 70,
                      "0." + "0" * 70)
REALS = typed("real", 0, "0.1", "-2.5", 16777216, "3e38", "1e-45", "NaN", "Infinity")
DOUBLES = typed("float8", 0, "-0", "0.1", "-2.5", 1, "3.5", "1e15", "1e308", "5e-324",
                "9223372036854775808", "NaN", "Infinity", "-Infinity")
NUMBERS = SMALLINTS[2:] + INTEGERS[:5] + BIGINTS[1:] + DECIMALS + REALS[1:] + DOUBLES[1:]

TEXTS = typed("text", "", " ", "a", "Hello, wORLD 9x", " ab  ", "é😀aÉ", "aaa", "a,b,,c")
PARTS = typed("text", "", "a", "aa", " ", ",", "😀é")
CHARS = typed("char(4)", "", "a", " ab", "é😀aÉ")
BYTES = typed("bytea", "", "a", "\\x00ff5c", "ab\\000", "x" * 57, "y" * 59)

DATES = typed("date", "2024-02-29", "2021-01-03", "1999-12-31", "1969-12-31", "0001-01-01",
              "0044-03-15 BC", "12345-06-07", "infinity", "-infinity")
TIMES = typed("time", "00:00", "12:34:56.789", "23:59:59.999999", "24:00")
TIMESTAMPS = typed("timestamp", "2024-01-31 13:04:05.678901", "2000-01-01", "2023-03-01 00:00:01",
                   "1969-12-31 23:59:59.5", "0101-12-31 12:00 BC", "infinity", "-infinity")
ZONED = typed("timestamptz", "2024-12-30 23:30-05", "1900-01-01 00:00Z")
INTERVALS = typed("interval", 0, "1 mon", "30 days", "-1 day +2:03:04.5", "36 hours",
                  "123 years 7 mons -45 days 01:00:00.000001", "-14 mons -00:00:01")
MOMENTS = DATES + TIMES + TIMESTAMPS + ZONED + INTERVALS
UNITS = quoted("microseconds", "milliseconds", "second", "minute", "HOUR", "day", "week", "month",
               "quarter", "year", "decade", "century", "millennium")
FIELDS = UNITS + quoted("epoch", "dow", "isodow", "doy", "isoyear", "fortnight")

JSON_TEXTS = ['null', 'true', '1', '1.0', '-2e3', '"a"', '"é\\n\\u00e9"', '[]', '{}', '[1, "a"]',
              '[[1, 2], {"a": null}]', '{"a": 1}', '{ "b":{"a":[1, 2.50]} , "a":1.0 }',
              '{"a": 0, "a": 1}', '{"aa": 1, "c": 2}', '{"b": 1, "d": "x"}']
JSONS, JSONBS = typed("json", *JSON_TEXTS), typed("jsonb", *JSON_TEXTS)

NUMBER_TYPES = ["smallint", "integer", "bigint", "numeric", "numeric(5,2)", "numeric(3,0)",
                "numeric(60,30)", "real", "float8"]
DATETIME_TYPES = ["date", "time", "timestamp", "timestamptz"]
ARITHMETIC = list("+-*/%")
PATTERNS = quoted("", "a", "^a+$", "A|é", "(a)(b)?", "\\s*", ".", "[[:upper:]]\\w", "\\ya\\y",
                  "\\m\\w", "\\d$", "\\u00e9", "a|aa", "(a|ab)(c|,)?", "a?(ab)?", "a+?|b",
                  "[é-ëh]+",
                  "[^é]", "[]a]", "\\x61", "(")

CASES: dict[str, list[Any]] = {
    "number input": [
        ("CAST({} AS {})", quoted(
            "", " 12 ", "+5", "-0", "1.", ".5", ".", "1e3", "1E-2", "1e", "1 2", "007", "32768",
            "-9223372036854775808", "9223372036854775808", "1" * 25, "999.995", "1e39", "1e-46",
            "1e309", "1e-400", "0e999", "nan", "-inf", "+Infinity", "0." + "3" * 900,
            "9007199254740993." + "0" * 800 + "1", "1e200000"), NUMBER_TYPES),
        ("CAST({} AS boolean)", quoted("t", "TRUE", " no ", "o", "of", "on", "1", "0", "2", "")),
    ],
    "float output": [
        ("{}", typed("float8", *random_floats("d", 400), *(2.0**n for n in range(-1074, 1024, 7)),
                     *(f"{m}e{n}" for m in (1, 1.25, 9.999999999999999) for n in range(-16, 25)))),
        ("{}", typed("real", *random_floats("f", 400), *(2.0**n for n in range(-149, 128)),
                     *(f"{m}e{n}" for m in (1, 1.2345) for n in range(-8, 12)))),
        ("CAST({} AS numeric)", typed("float8", *random_floats("d", 100), 0.1 + 0.2, 1e15 + 5)),
    ],
    "number casts": [("CAST({} AS {})", NUMBERS + WIDE_DECIMALS, NUMBER_TYPES)],
    "arithmetic": [
        ("{} {} {}", NUMBERS[::2], ARITHMETIC, NUMBERS[1::3]),
        *(("{} {} {}", values, ARITHMETIC, values)
          for values in (SMALLINTS, BIGINTS, DECIMALS, REALS, DOUBLES[::2])),
        ("{} {} {}", random_decimals(1, 12, 24), ARITHMETIC, random_decimals(2, 12, 20)),
        ("-({})", NUMBERS + WIDE_DECIMALS + INTERVALS),
        ("{} {} {}", SMALLINTS[1:4] + INTEGERS[2:5] + BIGINTS[2:4], ["&", "|", "#", "<<", ">>"],
         typed("integer", 3, -1, 33)),
    ],
    "comparison": [
        ("{} {} {}", values, ["=", "<"], values) for values in (
            NUMBERS[::2], DECIMALS[:7] + WIDE_DECIMALS, DOUBLES[:3] + DOUBLES[-3:], JSONBS,
            TEXTS[:5] + CHARS + typed("varchar(5)", "a "), DATES[::2] + TIMESTAMPS[::2] + ZONED,
            INTERVALS + TIMES[:2])
    ],
    "number functions": [
        ("{}({})", "abs sign round trunc ceil floor".split(), NUMBERS + WIDE_DECIMALS),
        ("{}({}, {})", ["round", "trunc"], DECIMALS + WIDE_DECIMALS, COUNTS),
        ("{}({})", "sqrt exp ln log".split(), DECIMALS + DOUBLES + random_decimals(3, 30, 6)),
        ("{}({})", "cbrt degrees radians sin cos tan cot asin acos atan".split(), DOUBLES),
        ("{}({})", ["scale", "trim_scale"], DECIMALS + WIDE_DECIMALS),
        ("{}({}, {})", ["power", "log", "div"], DECIMALS[:8] + DECIMALS[-3:],
         DECIMALS[1:7] + DECIMALS[-3:]),
        ("{}({}, {})", ["power", "log"], random_decimals(4, 12, 4), random_decimals(5, 12, 2)),
        ("power({}, {})", DOUBLES, DOUBLES),
        ("{}({}, {})", ["gcd", "lcm", "mod"], INTEGERS, INTEGERS + BIGINTS[2:4]),
    ],
    "text casts": [
        ("CAST({} AS {})", TEXTS + CHARS, ["varchar(2)", "bytea"]),
        ("octet_length(CAST({} AS char(5)))", TEXTS + CHARS),
        ("CAST({} AS bytea)", quoted("\\x", "\\xAb cd", "\\\\", "\\101", "\\9", "\\")),
        ("CAST({} AS uuid)", quoted(
            "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "{a0eebc999c0b4ef8bb6d6bb9bd380a11}", "a0ee",
            "a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11-")),
    ],
    "string functions": [
        ("{}({})", "length octet_length bit_length upper lower initcap reverse ascii btrim".split(),
         TEXTS + CHARS),
        ("{}({}, {})", "left right repeat lpad rpad substr".split(), TEXTS, COUNTS),
        ("substr({}, {}, {})", TEXTS[4:6] + BYTES[2:3], COUNTS, COUNTS),
        ("{}({}, {}, {})", ["lpad", "rpad"], TEXTS[4:6], COUNTS, PARTS),
        ("{}({}, {})", "strpos starts_with btrim ltrim rtrim concat".split(), TEXTS, PARTS),
        ("{}({}, {}, {})", ["replace", "translate"], TEXTS, PARTS, PARTS[::2] + PARTS[-1:]),
        ("split_part({}, {}, {})", TEXTS[::7], PARTS, COUNTS),
        ("overlay({}, {}, {}, {})", TEXTS[5:6], PARTS[::5], COUNTS, COUNTS),
        ("{} || {}", TEXTS[2:3] + CHARS[1:2], CHARS + DECIMALS[:2] + DATES[:1] + ["true", "NULL"]),
        ("concat_ws({}, {}, NULL, true, 'x')", PARTS + ["NULL"], CHARS + ["NULL"]),
        ("chr({})", typed("integer", -1, 0, 65, 233, 0xD800, 0x1F600, 0x110000)),
        ("to_hex({})", INTEGERS + BIGINTS),
        ("position({} IN {})", BYTES[:3], BYTES[:4]),
        ("encode({}, {})", BYTES, quoted("hex", "base64", "escape", "rot13")),
        ("decode({}, {})", quoted("", "YQ==", "YWI=", "YW Jj", "6162", "?"),
         quoted("hex", "base64")),
        ("soundex({})", TEXTS + quoted("Ashcraft", "Tymczak", "Pfister")),
        ("difference({0}, {1})", quoted("Anne", "Andrew", "Margaret"), quoted("Ann", "Robert")),
    ],
    "patterns": [
        ("{} {} {}", TEXTS + CHARS, ["LIKE", "ILIKE"], quoted(
            "", "%", "_", "a", "A%", "%a", "%a%a", "a_a", "%_a_", "__aé", "%L%d%", "a%  ", "%\\%",
            "\\a",
            "_%_%_", "%,%,c")),
        ("'5%_é' LIKE {} ESCAPE {}", quoted("5!%!_é", "5é%é_éé", "5%%%_é", "%\\_é"),
         quoted("", "!", "é", "%", "ab")),
        ("{} {} {}", TEXTS + CHARS[1:2], ["~", "!~*"], PATTERNS),
        ("{}({}, {})", ["substring", "regexp_count", "regexp_instr"], TEXTS, PATTERNS),
        ("regexp_replace({}, {}, '<\\1\\&\\\\\\x>', {})", TEXTS[3:], PATTERNS,
         quoted("", "gi", "z")),
        ("regexp_replace('aaé a', 'a?', '-', {}, {})", COUNTS[2:], COUNTS[2:]),
        ("regexp_substr('a1 b2 c3', '(.)(\\d)', {}, {}, 'i', {})", COUNTS[3:7], COUNTS[3:7],
         COUNTS[2:7]),
        ("regexp_like('a\nb\n', {}, {})", quoted("a.b", "^b$", "b$"), quoted("", "n", "p", "w")),
    ],
    "datetime input": [
        ("CAST({} AS {})", quoted(
            "2024-02-29 13:04:05", "2023-02-29 1:2", "2024-2-9 1:2:3.1234565", " 2024-02-29 24:00 ",
            "2024-02-29 13:04:05Z", "2024-02-29 23:59:60", "2024-02-29 25:00", "2024/02/29 3:00 PM",
            "2024-02-29 01:00+05:30", "2024-02-29 23:00 -0800", "2024-02-29 12:00 am UTC",
            "2024-02-29 01:00+16", "0000-01-01 00:00", "0001-01-01 00:00 BC", "", "soon"),
         DATETIME_TYPES),
        ("CAST({} AS {})", quoted(
            "2024-02-29", "20240229", "240229", "2024-02-29T13:04:05.5+01", "20240229T130405Z",
            "1/8/1999", "01-02-03", "13/1/2000", "January 8, 1999", "8 jan 1999", "1999-Jan-08",
            "Fri Jan 8 04:05:06 1999", "2024-02", "2024-13-01", "epoch", "-Infinity",
            "4714-11-23 BC",
            "5874898-01-01", "2024-02-29 x"), ["date", "timestamp", "timestamptz"]),
        ("CAST({} AS time)", quoted("4:05", "040506", "04:05:06.789-08", "T04:05:06", "12:00 PM",
                                    "13:00 PM", "24:00:01", "4:60", "1:2.5", "2024-02-29", "4")),
        ("CAST({} AS interval)", quoted(
            "5", "1.5", "1.5 years", "1.7 mons", "1.5 weeks", "-1.5 days", "0.5h 30s", "1-2",
            "-1-2",
            "3 4:05:06", "-3 -4:05", "1:2.5", "100:00", "1:60", "@ 1 day 2 hours ago",
            "1 day 1 day",
            "2 decades 1 century", "1 ms 1 us", "P1Y2M3DT4H5M6.5S", "PT-1M", "P2W", "P", "", "day",
            "1 fortnight", "3000000000 days", "-1 mon 1 day -1 sec", "1 day, 2 min")),
        ("CAST({} AS {})", TIMESTAMPS + ZONED, DATETIME_TYPES),
        ("CAST({} AS {})", DATES + TIMES + INTERVALS, ["time", "timestamp", "interval"]),
    ],
    "datetime arithmetic": [
        ("{} {} {}", MOMENTS, ["+", "-"], DATES[:1] + DATES[-1:] + TIMESTAMPS[:2] + ZONED[:1]
         + INTERVALS[1:] + INTEGERS[2:3] + INTEGERS[-1:]),
        ("{} {} {}", DATES[:2] + TIMESTAMPS[:1] + INTERVALS[:4], ["+", "-"], TIMES[:3]),
        ("{} - {}", DATES[:1] + TIMESTAMPS[:1] + INTERVALS[:2], quoted("2020-01-01", "1 day")),
        ("{} {} {}", INTERVALS, ["*", "/"], typed("float8", 0, 3, -0.7, 1e30) + DECIMALS[4:5]),
        ("age({0}, {1})", TIMESTAMPS[:5] + DATES[:3], TIMESTAMPS[:5] + DATES[:3]),
    ],
    "datetime functions": [
        ("extract({} FROM {})", FIELDS, MOMENTS),
        ("extract('timezone' FROM {})", ZONED + TIMESTAMPS[:1]),
        ("date_part({}, {})", FIELDS, MOMENTS[::3]),
        ("date_trunc({}, {})", UNITS, DATES[:2] + TIMESTAMPS + ZONED + INTERVALS),
        ("date_bin({}, {}, '2001-01-01 00:07'::timestamp)", INTERVALS[:5], TIMESTAMPS),
        ("justify_{}({})", ["hours", "days", "interval"], INTERVALS),
        ("make_date({}, {}, {})", ["2024", "-44", "0"], ["2", "13"], ["29", "30"]),
        ("make_timestamp(2024, 2, 29, {}, {}, {})", ["0", "24"], ["0", "60"], ["0", "1.25", "61"]),
        ("make_interval(1, -2, 3, 4, 5, 6, {})", ["0", "7.5"]),
        ("to_timestamp({})", DOUBLES),
        ("timezone('UTC', {})", TIMESTAMPS + ZONED),
    ],
    "formats": [
        ("to_char({}, {})", DATES + TIMESTAMPS + ZONED, quoted(
            "YYYY-MM-DD HH24:MI:SS.US", "yy Y mm dd hh12 am P.M. MS FF2 SSSS", "",
            "Month MONTH month Mon Day DY dy|", "FMMonth FMDDth, FMHH:FMMI FMDay DDTH",
            "IYYY-IW-ID DDD D W WW Q CC J BC b.c.", 'TZ tz OF TZH:TZM "Day" é\\"')),
        ("to_char({}, {})", INTERVALS, quoted("YYYY MM DD HH24:MI:SS.MS", "Day")),
        ("to_char({}, {})",
         typed("numeric", 0, "0.004", "-0.5", 12, "-1234.567", 1234567) + INTEGERS[:3],
         quoted("9999", "0999", "9,999.99", "FM9,999.99", "FM990.00", "S9999D9", "9999S", "9999MI",
                "MI9999", "$9G999", ".99", "FM0000", '9999" m"')),
        *(("{}" + f"('{text}', '{template}')", ["to_date", "to_timestamp"]) for text, template in [
            ("2024-02-29 13:04:05.25", "YYYY-MM-DD HH24:MI:SS.MS"), ("20240229", "YYYYMMDD"),
            ("5 dec 69", "DD Mon YY"), ("1/2/70 12:30 am", "MM/DD/YY HH:MI AM"),
            ("2024", "YYYY-MM"),
            ("Friday, March  1st 2024", "Day, Month DDth YYYY"), ("2023-02-29", "YYYY-MM-DD"),
            ("2024 060", "YYYY DDD"), ("x", "YYYY"), ("44 BC", "YYYY BC"), ("13", "HH")]),
    ],
    "json": [
        ("CAST({} AS json)",
         quoted(*JSON_TEXTS, "", " 1 ", "01", "1.", "[1,]", "{a:1}", "1 2", '1 "a',
                "tru", '"\\x"', '"\t"', "\f1", "[" * 50 + "]" * 50, "-", "1e5")),
        ("{} {} {}", JSONS, ["->", "->>"], quoted("a", "b", "0") + ["0", "1", "(-1)", "5"]),
        ("{} {} {}", JSONS, ["#>", "#>>"],
         quoted("{}", "{b,a,1}", '{ "b" , a,-2}', "{0,1}", "{1,a}", "{NULL}", "a", "{a,}")),
        ("json_extract_path_text({}, 'b', 'a')", JSONS),
        ("json_{}({})", ["typeof", "array_length"], JSONS),
        ("{} @> {}", JSONBS, JSONBS),
        ("jsonb_exists({}, 'a')", JSONBS),
        ("CAST({} AS {})", JSONBS[1:8], ["integer", "numeric", "boolean"]),
    ],
    "conditionals": [
        ("{}({}, {})", ["nullif", "greatest", "least", "coalesce"], values + ["NULL"],
         values + ["NULL"])
        for values in (INTEGERS[:2] + DECIMALS[3:5] + DOUBLES[2:3], TEXTS[:3], DATES[:2])
    ] + [
        ("{} IN ({}, 1, 9, 8, 7, 6, 5, 4, 3, 2)", ["NULL", "0", "7", "7.0", "7.5"],
         ["NULL", "0", "7.5"]),
    ],
}

AGGREGATES = "count sum avg min max variance var_pop stddev stddev_pop".split()
AGGREGATED = [
    SMALLINTS, INTEGERS, BIGINTS, INTEGERS[1:2], DECIMALS[:8], DECIMALS[-2:],
    DECIMALS[:3] + DECIMALS[-1:], DECIMALS[-5:-3], DECIMALS[-4:-2],
    random_decimals(6, 20, 8), REALS[:4], DOUBLES[:7], DOUBLES[7:8] * 2, DOUBLES[-2:],
    INTERVALS, TEXTS, DATES, typed("numeric", "1.0", "1.00"), ["NULL::integer"],
]
