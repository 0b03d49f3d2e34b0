//! Talend's routines and Java's methods, each as a signature and the SQL that does the same.
//!
//! A name that starts with a dot is a method, whose first parameter is its receiver. A `?` marks what may be null; for
//! any other parameter null is a failure. `Printed` is any value as concatenation would show it. The first overload that
//! fits is taken.

use firesteel_types::DataType;

use super::Typed;
use crate::schema::Column;

macro_rules! or_throw {
    ($value:expr, $exception:literal) => {
        concat!("coalesce(", $value, ", raise_error('java.", $exception, "'))")
    };
}
macro_rules! parsed {
    ($type:literal) => {
        concat!("coalesce(try_cast(#0 AS ", $type, "), raise_error(concat('java.lang.NumberFormatException: ', #0)))")
    };
}
/// Java trims every character up to the space.
macro_rules! trimmed {
    ($ends:literal) => {
        concat!("regexp_replace(#0, r'", $ends, "', '')")
    };
}
/// Talend's pattern letters for a date's parts, as milliseconds.
macro_rules! unit_millis {
    ($part:literal) => {
        concat!("decode(", $part, ", 'dd', 86400000, 'HH', 3600000, 'mm', 60000, 'ss', 1000, 'SSS', 1, raise_error(concat('Cannot support the date part ', ", $part, ")))")
    };
}

#[rustfmt::skip]
pub(crate) const ROUTINES: &[(&str, &str)] = &[
    (".equals(Object, Object?) boolean", "#0 <=> #1"),
    (".equalsIgnoreCase(String, String?) boolean", "lower(#0) <=> lower(#1)"),
    (".toString(Printed) String", "#0"),
    (".length(String) int", "length(#0)"),
    (".isEmpty(String) boolean", "#0 = ''"),
    (".trim(String) String", trimmed!(r"^[\x00-\x20]+|[\x00-\x20]+\z")),
    (".toUpperCase(String) String", "upper(#0)"),
    (".toLowerCase(String) String", "lower(#0)"),
    (".startsWith(String, String) boolean", "startswith(#0, #1)"),
    (".endsWith(String, String) boolean", "endswith(#0, #1)"),
    (".contains(String, String) boolean", "contains(#0, #1)"),
    (".concat(String, String) String", "concat(#0, #1)"),
    (".indexOf(String, String) int", "instr(#0, #1) - 1"),
    (".indexOf(String, String, int) int", "locate(#1, #0, greatest(#2, 0) + 1) - 1"),
    (".lastIndexOf(String, String) int", "if(contains(#0, #1), length(#0) - instr(reverse(#0), reverse(#1)) - length(#1) + 1, -1)"),
    (".substring(String, int) String", or_throw!("if(#1 BETWEEN 0 AND length(#0), substr(#0, #1 + 1), NULL)", "lang.StringIndexOutOfBoundsException")),
    (".substring(String, int, int) String", or_throw!("if(#1 BETWEEN 0 AND #2 AND #2 <= length(#0), substr(#0, #1 + 1, #2 - #1), NULL)", "lang.StringIndexOutOfBoundsException")),
    (".replace(String, String, String) String", "replace(#0, #1, #2)"),
    (".replaceAll(String, String, String) String", "regexp_replace(#0, #1, #2)"),
    (".matches(String, String) boolean", r"#0 RLIKE concat(r'\A(?:', #1, r')\z')"),
    (".compareTo(String, String) int", "if(#0 = #1, 0, if(#0 < #1, -1, 1))"),
    (".compareTo(Date, Date) int", "if(#0 = #1, 0, if(#0 < #1, -1, 1))"),
    (".compareTo(BigDecimal, BigDecimal) int", "if(#0 = #1, 0, if(#0 < #1, -1, 1))"),
    (".compareTo(double, double) int", "if(#0 = #1, 0, if(#0 < #1, -1, 1))"),
    (".before(Date, Date) boolean", "#0 < #1"),
    (".after(Date, Date) boolean", "#0 > #1"),
    (".getTime(Date) long", "unix_millis(timestamp(#0))"),
    (".intValue(Object) int", "int(#0)"),
    (".longValue(Object) long", "bigint(#0)"),
    (".floatValue(Object) float", "float(#0)"),
    (".doubleValue(Object) double", "double(#0)"),
    (".booleanValue(boolean) boolean", "#0"),
    (".add(BigDecimal, BigDecimal) BigDecimal", or_throw!("CAST(#0 + #1 AS DECIMAL(28,10))", "lang.ArithmeticException: more than 18 digits")),
    (".subtract(BigDecimal, BigDecimal) BigDecimal", or_throw!("CAST(#0 - #1 AS DECIMAL(28,10))", "lang.ArithmeticException: more than 18 digits")),
    (".multiply(BigDecimal, BigDecimal) BigDecimal", or_throw!("CAST(#0 * #1 AS DECIMAL(28,10))", "lang.ArithmeticException: more than 18 digits")),
    (".negate(BigDecimal) BigDecimal", "CAST(- #0 AS DECIMAL(28,10))"),
    (".abs(BigDecimal) BigDecimal", "CAST(abs(#0) AS DECIMAL(28,10))"),
    (".signum(BigDecimal) int", "int(signum(#0))"),
    ("new BigDecimal(Object) BigDecimal", parsed!("DECIMAL(28,10)")),
    ("BigDecimal.valueOf(Object) BigDecimal", parsed!("DECIMAL(28,10)")),
    ("new Date() Date", "timestamp_millis(unix_millis(now()))"),
    ("new Date(long) Date", "timestamp_millis(#0)"),
    ("String.valueOf(Printed) String", "#0"),
    ("Integer.toString(int) String", "string(#0)"),
    ("Integer.parseInt(String) int", parsed!("INT")),
    ("Integer.valueOf(Object) int", parsed!("INT")),
    ("Long.parseLong(String) long", parsed!("BIGINT")),
    ("Long.valueOf(Object) long", parsed!("BIGINT")),
    ("Float.parseFloat(String) float", parsed!("FLOAT")),
    ("Float.valueOf(Object) float", parsed!("FLOAT")),
    ("Double.parseDouble(String) double", parsed!("DOUBLE")),
    ("Double.valueOf(Object) double", parsed!("DOUBLE")),
    ("Boolean.parseBoolean(String?) boolean", "lower(#0) <=> 'true'"),
    ("Math.abs(int) int", "abs(#0)"),
    ("Math.abs(long) long", "abs(#0)"),
    ("Math.abs(float) float", "abs(#0)"),
    ("Math.abs(double) double", "abs(#0)"),
    ("Mathematical.ABS(double) double", "abs(#0)"),
    ("Math.max(int, int) int", "greatest(#0, #1)"),
    ("Math.max(long, long) long", "greatest(#0, #1)"),
    ("Math.max(double, double) double", "greatest(#0, #1)"),
    ("Math.min(int, int) int", "least(#0, #1)"),
    ("Math.min(long, long) long", "least(#0, #1)"),
    ("Math.min(double, double) double", "least(#0, #1)"),
    ("Math.round(float) int", "int(double(floor(double(#0) + 0.5D)))"),
    ("Math.round(double) long", "floor(#0 + 0.5D)"),
    ("Math.floor(double) double", "if(rint(#0) > #0, rint(#0) - 1, rint(#0))"),
    ("Math.ceil(double) double", "if(rint(#0) < #0, rint(#0) + 1, rint(#0))"),
    ("Math.pow(double, double) double", "pow(#0, #1)"),
    ("Math.sqrt(double) double", "sqrt(#0)"),
    ("Math.random() double", "#r"),
    ("Relational.ISNULL(Object?) boolean", "#0 IS NULL"),
    ("Relational.NOT(boolean) boolean", "NOT #0"),
    ("Numeric.random(int, int) int", "int(#0 + floor(#r * (#1 - #0 + 1L)))"),
    ("StringHandling.UPCASE(String?) String?", "upper(#0)"),
    ("StringHandling.DOWNCASE(String?) String?", "lower(#0)"),
    ("StringHandling.LEFT(String?, int) String?", "left(#0, #1)"),
    ("StringHandling.RIGHT(String?, int) String?", "right(#0, #1)"),
    ("StringHandling.LEN(String?) int", "coalesce(length(#0), -1)"),
    ("StringHandling.INDEX(String?, String?) int", "coalesce(instr(#0, #1), 0) - 1"),
    ("StringHandling.TRIM(String?) String?", trimmed!(r"^[\x00-\x20]+|[\x00-\x20]+\z")),
    ("StringHandling.BTRIM(String?) String?", trimmed!(r"[\x00-\x20]+\z")),
    ("StringHandling.FTRIM(String?) String?", trimmed!(r"^[\x00-\x20]+")),
    ("StringHandling.CHANGE(String?, String?, String?) String?", "coalesce(regexp_replace(#0, #1, #2), #0)"),
    ("StringHandling.EREPLACE(String?, String?, String?) String?", "coalesce(regexp_replace(#0, #1, #2), #0)"),
    ("StringHandling.SPACE(int) String", "space(#0)"),
    ("TalendString.getAsciiRandomString(int) String", "array_join(transform(array_repeat(0, #0), i -> substr('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz', int(#r * 62) + 1, 1)), '')"),
    ("TalendDate.getCurrentDate() Date", "timestamp_millis(unix_millis(now()))"),
    ("TalendDate.getDate(String) String", "date_format(now(), replace(replace(replace(replace(#0, 'CC', 'yy'), 'YY', 'yy'), 'DD', 'dd'), 'hh', 'HH'))"),
    ("TalendDate.formatDate(String, Date) String", "date_format(#1, #0)"),
    ("TalendDate.parseDate(String, String) Date", "coalesce(lenient_timestamp(#1, #0), raise_error(concat('java.text.ParseException: ', #1)))"),
    ("TalendDate.isDate(String?, String) boolean", "try_to_timestamp(#0, #1) IS NOT NULL AND length(#0) = length(#1)"),
    ("TalendDate.getRandomDate(String, String) Date", "timestamp_millis(unix_millis(timestamp(#0)) + floor(#r * (unix_millis(timestamp(#1)) - unix_millis(timestamp(#0)))))"),
    ("TalendDate.compareDate(Date?, Date?) int", "if(#0 <=> #1, 0, if(#0 IS NULL OR #0 < #1, -1, 1))"),
    ("TalendDate.compareDate(Date?, Date?, String) int", "if(date_format(#0, #2) <=> date_format(#1, #2), 0, if(#0 IS NULL OR date_format(#0, #2) < date_format(#1, #2), -1, 1))"),
    ("TalendDate.addDate(Date?, int, String) Date?", concat!("CASE #2 WHEN 'yyyy' THEN timestampadd(YEAR, #1, #0) WHEN 'MM' THEN timestampadd(MONTH, #1, #0) WHEN 'dd' THEN timestampadd(DAY, #1, #0) ELSE timestamp_millis(unix_millis(timestamp(#0)) + bigint(#1) * ", unit_millis!("#2"), ") END")),
    ("TalendDate.diffDate(Date, Date) long", "(unix_millis(timestamp(#0)) - unix_millis(timestamp(#1))) DIV 86400000"),
    ("TalendDate.diffDate(Date, Date, String) long", concat!("CASE #2 WHEN 'yyyy' THEN year(#0) - year(#1) WHEN 'MM' THEN (year(#0) - year(#1)) * 12 + month(#0) - month(#1) ELSE (unix_millis(timestamp(#0)) - unix_millis(timestamp(#1))) DIV ", unit_millis!("#2"), " END")),
];

pub(super) fn constant(name: &str) -> Option<Typed> {
    let (sql, data_type) = match name.trim_start_matches("java.math.").trim_start_matches("java.lang.") {
        "BigDecimal.ZERO" => ("CAST(0 AS DECIMAL(28,10))", Column::UNSCALED),
        "BigDecimal.ONE" => ("CAST(1 AS DECIMAL(28,10))", Column::UNSCALED),
        "BigDecimal.TEN" => ("CAST(10 AS DECIMAL(28,10))", Column::UNSCALED),
        "Integer.MAX_VALUE" => ("2147483647", DataType::Int),
        "Integer.MIN_VALUE" => ("-2147483648", DataType::Int),
        "Boolean.TRUE" => ("true", DataType::Boolean),
        "Boolean.FALSE" => ("false", DataType::Boolean),
        "Math.PI" => ("pi()", DataType::Double),
        _ => return None,
    };
    Some(Typed::certain(sql.into(), data_type))
}
