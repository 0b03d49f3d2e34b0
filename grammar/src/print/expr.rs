//! Expressions and types.

use firesteel_diagnostic::recurse;

use super::{After, Dotted, If, Indented, Joined, Parens, Plain, Print, Printer, Text, names, put, text};
use crate::ast::*;

/// How tightly each kind of expression binds. Binary operators lie between `PREDICATE` and `SIGNED`.
const OR: u8 = 1;
const AND: u8 = 2;
const NOT: u8 = 3;
const PREDICATE: u8 = 4;
const SIGNED: u8 = 20;
const SUFFIXED: u8 = 21;

/// An expression, in parentheses unless it binds at least this tightly.
struct Operand<'a>(&'a Expr, u8);

/// For places that take no predicate or logical operator.
pub(super) fn value(expr: &Expr) -> impl Print {
    Operand(expr, PREDICATE + 1)
}

/// For places that take no operator at all.
pub(super) fn primary(expr: &Expr) -> impl Print {
    Operand(expr, SIGNED + u8::from(!matches!(expr.kind, ExprKind::Literal(_))))
}

impl Print for Operand<'_> {
    fn print(&self, out: &mut Printer) {
        let tightness = match &self.0.kind {
            ExprKind::Lambda { .. } => 0,
            ExprKind::Or(_) => OR,
            ExprKind::And(_) => AND,
            ExprKind::Unary { op: UnaryOp::Not, .. } => NOT,
            ExprKind::Predicate { .. } | ExprKind::Exists(_) => PREDICATE,
            ExprKind::Binary { op, .. } => PREDICATE + op.precedence(),
            // A suffix would run into the last token of these.
            ExprKind::Unary { .. } | ExprKind::Literal(_) | ExprKind::VariantPath { .. } | ExprKind::Collate { .. } => {
                SIGNED
            }
            ExprKind::Call(call) if call.over.is_some() => SIGNED,
            _ => SUFFIXED,
        };
        if tightness < self.1 { put!(out, Parens(self.0)) } else { put!(out, self.0) }
    }
}

impl Print for Expr {
    fn print(&self, out: &mut Printer) {
        let operands = |operands, separator, tightness: u8| {
            Joined(separator, <[Expr]>::iter(operands).map(move |operand| Operand(operand, tightness)))
        };
        recurse(|| match &self.kind {
            ExprKind::Literal(literal) => put!(out, literal),
            ExprKind::Column(name) => put!(out, Dotted(name)),
            ExprKind::ComputedColumn(name) => put!(out, "IDENTIFIER", Parens(name)),
            ExprKind::Star(star) => {
                put!(out, Dotted(&star.qualifier), If(!star.qualifier.is_empty(), "."), "*");
                put!(out, After(" EXCEPT ", Parens(names(&star.except))));
            }
            ExprKind::Parameter(name) => put!(out, if name.is_some() { ":" } else { "?" }, name),
            ExprKind::Field { base, field } => put!(out, Operand(base, SUFFIXED), ".", field),
            ExprKind::Subscript { base, index } => put!(out, Operand(base, SUFFIXED), "[", value(index), "]"),
            ExprKind::VariantPath { base, path } => {
                put!(out, Operand(base, SUFFIXED), ":", path.trim_start_matches(['$', '.']))
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } => put!(out, "NOT ", Operand(operand, NOT)),
            ExprKind::Unary { op, operand } => {
                let sign = match op {
                    UnaryOp::Minus => "-",
                    UnaryOp::Plus => "+",
                    _ => "~",
                };
                put!(out, sign, Operand(operand, SUFFIXED));
            }
            ExprKind::Binary { op, left, right } => {
                let tightness = PREDICATE + op.precedence();
                put!(out, Operand(left, tightness), " ", op.symbol(), " ", Operand(right, tightness + 1));
            }
            ExprKind::And(all) => put!(out, operands(all, " AND ", NOT)),
            ExprKind::Or(any) => put!(out, operands(any, " OR ", AND)),
            ExprKind::Predicate { operand, negated, test } => {
                put!(out, value(operand), " ");
                predicate(out, if *negated { "NOT " } else { "" }, test);
            }
            ExprKind::Case(case) => {
                let branches = case.branches.iter().map(|(when, then)| ((" WHEN ", when), (" THEN ", then)));
                put!(
                    out,
                    "CASE",
                    After(" ", &case.operand),
                    Joined("", branches),
                    After(" ELSE ", &case.otherwise),
                    " END"
                );
            }
            ExprKind::Cast { operand, to, is_try } => {
                put!(out, If(*is_try, "TRY_"), "CAST", Parens((operand, " AS ", to)))
            }
            ExprKind::Collate { operand, collation } => put!(out, primary(operand), " COLLATE ", Dotted(collation)),
            ExprKind::Call(call) => put!(out, call),
            ExprKind::UnitCall(call) => {
                let name = if call.is_difference { "TIMESTAMPDIFF(" } else { "TIMESTAMPADD(" };
                put!(out, name, call.unit, ", ", value(&call.first), ", ", value(&call.second), ")");
            }
            ExprKind::Lambda { parameters, body } if parameters.len() == 1 => put!(out, parameters, " -> ", body),
            ExprKind::Lambda { parameters, body } => put!(out, Parens(parameters), " -> ", body),
            ExprKind::Struct { fields, is_row } => put!(out, If(!is_row, "STRUCT"), Parens(fields)),
            ExprKind::Subquery(query) => put!(out, Parens(Indented(query))),
            ExprKind::Exists(query) => put!(out, "EXISTS ", Parens(Indented(query))),
            ExprKind::TableArgument(query) => put!(out, "TABLE", Parens(Indented(query))),
        });
    }
}

fn predicate(out: &mut Printer, not: &str, test: &Predicate) {
    let like = |ignore_case: &bool| if *ignore_case { "ILIKE " } else { "LIKE " };
    match test {
        Predicate::IsNull => put!(out, "IS ", not, "NULL"),
        Predicate::IsTrue => put!(out, "IS ", not, "TRUE"),
        Predicate::IsFalse => put!(out, "IS ", not, "FALSE"),
        Predicate::IsUnknown => put!(out, "IS ", not, "UNKNOWN"),
        Predicate::IsDistinctFrom(other) => put!(out, "IS ", not, "DISTINCT FROM ", value(other)),
        Predicate::Between { low, high } => put!(out, not, "BETWEEN ", value(low), " AND ", value(high)),
        Predicate::InList(list) => put!(out, not, "IN ", Parens(list)),
        Predicate::InQuery(query) => put!(out, not, "IN ", Parens(Indented(query))),
        Predicate::Like { ignore_case, pattern, escape } => {
            put!(out, not, like(ignore_case), value(pattern), After(" ESCAPE ", escape.map(String::from).map(Text)));
        }
        Predicate::LikeMany { ignore_case, all, patterns } => {
            put!(out, not, like(ignore_case), if *all { "ALL " } else { "ANY " }, Parens(patterns));
        }
        Predicate::Regex(pattern) => put!(out, not, "RLIKE ", value(pattern)),
    }
}

impl Print for Literal {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Null => put!(out, "NULL"),
            Self::Boolean(value) => put!(out, if *value { "TRUE" } else { "FALSE" }),
            Self::Number { digits, kind } => put!(out, &**digits, kind.suffix()),
            Self::String(value) => put!(out, Text(value)),
            Self::Typed { kind, text } => put!(out, kind.keyword(), If(*kind != TypedLiteral::Hex, " "), Text(text)),
            Self::Interval(amounts) => {
                put!(
                    out,
                    "INTERVAL ",
                    Joined(" ", amounts.iter().map(|(amount, unit)| (Text(amount), " ", unit.name())))
                );
            }
            Self::IntervalRange { negative, text, from, to } => {
                put!(out, "INTERVAL ", If(*negative, "-"), Text(text), " ", from.name(), " TO ", to.name());
            }
        }
    }
}

impl Print for Call {
    fn print(&self, out: &mut Printer) {
        put!(out, self.name, Parens((If(self.distinct, "DISTINCT "), &self.arguments)));
        put!(out, After(" WITHIN GROUP ", Parens(After("ORDER BY ", &self.within_group))));
        put!(out, After(" FILTER ", Parens(After("WHERE ", &self.filter))));
        put!(out, self.ignore_nulls.map(|ignore| if ignore { " IGNORE NULLS" } else { " RESPECT NULLS" }));
        put!(out, self.over.as_ref().map(|window| (" OVER ", window)));
    }
}

impl Print for Argument {
    fn print(&self, out: &mut Printer) {
        put!(out, self.name.as_ref().map(|name| (name, " => ")), self.value);
    }
}

impl Print for NamedExpr {
    fn print(&self, out: &mut Printer) {
        match self.aliases.as_slice() {
            [alias] => put!(out, self.expr, " AS ", alias),
            _ => put!(out, self.expr, After(" AS ", Parens(&self.aliases))),
        }
    }
}

impl Print for SortItem {
    fn print(&self, out: &mut Printer) {
        let nulls = self.nulls_first.map(|first| if first { " NULLS FIRST" } else { " NULLS LAST" });
        put!(out, self.expr, If(self.descending, " DESC"), nulls);
    }
}

impl Print for Window {
    fn print(&self, out: &mut Printer) {
        let WindowSpec { partition_by, order_by, frame } = match self {
            Self::Named(name) => return put!(out, name),
            Self::Spec(spec) => spec,
        };
        let (has_partition, has_order) = (!partition_by.is_empty(), !order_by.is_empty());
        put!(out, "(", After("PARTITION BY ", partition_by), After((If(has_partition, " "), "ORDER BY "), order_by));
        if let Some(frame) = frame {
            put!(out, If(has_partition || has_order, " "), if frame.is_range { "RANGE" } else { "ROWS" });
            put!(out, " BETWEEN ", frame.start, " AND ", frame.end);
        }
        put!(out, ")");
    }
}

impl Print for FrameBound {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::UnboundedPreceding => put!(out, "UNBOUNDED PRECEDING"),
            Self::Preceding(offset) => put!(out, offset, " PRECEDING"),
            Self::CurrentRow => put!(out, "CURRENT ROW"),
            Self::Following(offset) => put!(out, offset, " FOLLOWING"),
            Self::UnboundedFollowing => put!(out, "UNBOUNDED FOLLOWING"),
        }
    }
}

impl Print for Type {
    fn print(&self, out: &mut Printer) {
        recurse(|| match &self.kind {
            TypeKind::Void => put!(out, "VOID"),
            TypeKind::Boolean => put!(out, "BOOLEAN"),
            TypeKind::Byte => put!(out, "TINYINT"),
            TypeKind::Short => put!(out, "SMALLINT"),
            TypeKind::Int => put!(out, "INT"),
            TypeKind::Long => put!(out, "BIGINT"),
            TypeKind::Float => put!(out, "FLOAT"),
            TypeKind::Double => put!(out, "DOUBLE"),
            TypeKind::Decimal { precision, scale } => {
                put!(out, "DECIMAL", Parens((Plain(precision), ",", Plain(scale))))
            }
            TypeKind::String { collation } => put!(out, "STRING", After(" COLLATE ", collation)),
            TypeKind::Char(length) => put!(out, "CHAR", Parens(Plain(length))),
            TypeKind::Varchar(length) => put!(out, "VARCHAR", Parens(Plain(length))),
            TypeKind::Binary => put!(out, "BINARY"),
            TypeKind::Date => put!(out, "DATE"),
            TypeKind::Time(precision) => put!(out, "TIME", precision.map(Plain).map(Parens)),
            TypeKind::Timestamp => put!(out, "TIMESTAMP"),
            TypeKind::TimestampLtz => put!(out, "TIMESTAMP_LTZ"),
            TypeKind::TimestampNtz => put!(out, "TIMESTAMP_NTZ"),
            TypeKind::CalendarInterval => put!(out, "INTERVAL"),
            TypeKind::Interval { from, to } => put!(out, "INTERVAL ", from.name(), If(from != to, (" TO ", to.name()))),
            TypeKind::Variant => put!(out, "VARIANT"),
            TypeKind::Array(element) => put!(out, "ARRAY<", element, ">"),
            TypeKind::Map(key, value) => put!(out, "MAP<", key, ", ", value, ">"),
            TypeKind::Struct(fields) => put!(out, "STRUCT<", fields, ">"),
        });
    }
}

impl Print for StructField {
    fn print(&self, out: &mut Printer) {
        put!(
            out,
            self.name,
            ": ",
            self.data_type,
            If(self.not_null, " NOT NULL"),
            After(" COMMENT ", text(&self.comment))
        );
    }
}
