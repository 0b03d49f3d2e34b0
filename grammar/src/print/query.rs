//! Queries and relations.

use firesteel_diagnostic::recurse;

use super::expr::{primary, value};
use super::{After, If, Indented, Joined, Line, Parens, Plain, Print, Printer, Text, names, put, text};
use crate::ast::*;

/// A query, in parentheses if the flag is set.
struct Wrapped<'a>(&'a Query, bool);

impl Print for Wrapped<'_> {
    fn print(&self, out: &mut Printer) {
        if self.1 { put!(out, Parens(Indented(self.0))) } else { put!(out, self.0) }
    }
}

fn operand(query: &Query) -> Wrapped<'_> {
    Wrapped(query, !matches!(query.kind, QueryKind::Select(_) | QueryKind::Relation(_)))
}

/// What comes before `ORDER BY` or `|>`.
fn term(query: &Query) -> Wrapped<'_> {
    Wrapped(query, matches!(query.kind, QueryKind::With { .. } | QueryKind::Organized { .. } | QueryKind::Pipe { .. }))
}

impl Print for Query {
    fn print(&self, out: &mut Printer) {
        recurse(|| match &self.kind {
            QueryKind::With { with, body } => {
                put!(out, with, Wrapped(body, matches!(body.kind, QueryKind::With { .. })))
            }
            QueryKind::Select(select) => put!(out, select),
            QueryKind::Relation(relation) => {
                let stands_alone = matches!(relation.first.kind, FactorKind::Values(_)) && relation.steps.is_empty();
                put!(out, If(!stands_alone, "FROM "), relation);
            }
            QueryKind::SetOperations { first, rest } => {
                // With the legacy precedence, an INTERSECT may follow an operation that it would otherwise outbind.
                let needs_group =
                    |at: usize| at > 0 && rest[at].op == SetOp::Intersect && rest[at - 1].op != SetOp::Intersect;
                put!(out, Joined("", (0..rest.len()).filter(|&at| needs_group(at)).map(|_| "(")), operand(first));
                rest.iter()
                    .enumerate()
                    .for_each(|(at, operation)| put!(out, If(needs_group(at), ")"), Line, operation));
            }
            QueryKind::Organized { input, organization } if organization.windows.is_empty() => {
                put!(out, term(input), organization)
            }
            QueryKind::Organized { input, organization } => put!(out, Wrapped(input, true), organization),
            QueryKind::Pipe { input, operators } => {
                put!(out, term(input), Joined("", operators.iter().map(|operator| (Line, "|>", operator))));
            }
        });
    }
}

impl Print for With {
    fn print(&self, out: &mut Printer) {
        put!(out, "WITH ", If(self.recursive, "RECURSIVE "), self.tables, Line);
    }
}

impl Print for CommonTable {
    fn print(&self, out: &mut Printer) {
        put!(
            out,
            self.name,
            After("", Parens(&self.columns)),
            After(" MAX RECURSION LEVEL ", self.max_recursion.map(Plain))
        );
        put!(out, " AS ", Wrapped(&self.query, true));
    }
}

impl Print for Select {
    fn print(&self, out: &mut Printer) {
        put!(out, "SELECT ", If(!self.hints.is_empty(), ("/*+ ", &self.hints, " */ ")), If(self.distinct, "DISTINCT "));
        match &self.transform {
            Some(transform) => put!(out, "TRANSFORM", Parens(&self.items), transform),
            None => put!(out, self.items),
        }
        put!(out, After((Line, "FROM "), &self.from), Joined("", self.lateral_views.iter().map(|view| (Line, view))));
        put!(out, After((Line, "WHERE "), &self.filter), self.group_by, After((Line, "HAVING "), &self.having));
        put!(out, After((Line, "WINDOW "), &self.windows), After((Line, "QUALIFY "), &self.qualify));
    }
}

impl Print for Hint {
    fn print(&self, out: &mut Printer) {
        put!(out, self.name, After("", Parens(Joined(", ", self.arguments.iter().map(primary)))));
    }
}

impl Print for Transform {
    fn print(&self, out: &mut Printer) {
        let columns = Joined(", ", self.columns.iter().map(|column| (&column.name, " ", &column.data_type)));
        put!(out, After(" ", &self.input_format), After(" RECORDWRITER ", text(&self.record_writer)));
        put!(out, " USING ", Text(&self.script), After(" AS ", Parens(columns)));
        put!(out, After(" ", &self.output_format), After(" RECORDREADER ", text(&self.record_reader)));
    }
}

fn sets(sets: &[Vec<Expr>]) -> impl Print {
    Parens(Joined(", ", sets.iter().map(Parens)))
}

impl Print for GroupBy {
    fn print(&self, out: &mut Printer) {
        put!(out, Line, "GROUP BY ", self.items);
        match &self.suffix {
            Some(GroupSuffix::Rollup) => put!(out, " WITH ROLLUP"),
            Some(GroupSuffix::Cube) => put!(out, " WITH CUBE"),
            Some(GroupSuffix::GroupingSets(all)) => put!(out, " GROUPING SETS ", sets(all)),
            None => {}
        }
    }
}

impl Print for GroupItem {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Set(keys) if keys.len() == 1 => put!(out, keys),
            Self::Set(keys) => put!(out, Parens(keys)),
            Self::Rollup(all) => put!(out, "ROLLUP", sets(all)),
            Self::Cube(all) => put!(out, "CUBE", sets(all)),
            Self::GroupingSets(items) => recurse(|| put!(out, "GROUPING SETS ", Parens(items))),
        }
    }
}

impl Print for NamedWindow {
    fn print(&self, out: &mut Printer) {
        put!(out, self.name, " AS ", self.window);
    }
}

impl Print for SetOperation {
    fn print(&self, out: &mut Printer) {
        let keyword = match self.op {
            SetOp::Union => "UNION",
            SetOp::Intersect => "INTERSECT",
            SetOp::Except => "EXCEPT",
        };
        put!(out, keyword, If(self.all, " ALL"), Line, operand(&self.right));
    }
}

impl Print for Organization {
    fn print(&self, out: &mut Printer) {
        put!(out, After((Line, "ORDER BY "), &self.order_by), After((Line, "CLUSTER BY "), &self.cluster_by));
        put!(out, After((Line, "DISTRIBUTE BY "), &self.distribute_by), After((Line, "SORT BY "), &self.sort_by));
        put!(out, After((Line, "WINDOW "), &self.windows));
        match &self.limit {
            Some(Limit::All) => put!(out, Line, "LIMIT ALL"),
            Some(Limit::Rows(count)) => put!(out, Line, "LIMIT ", count),
            None => {}
        }
        put!(out, After((Line, "OFFSET "), &self.offset));
    }
}

impl Print for PipeOperator {
    fn print(&self, out: &mut Printer) {
        let indent = out.indent.take();
        match self {
            Self::Select(select) => put!(out, " ", select),
            Self::Extend(items) => put!(out, " EXTEND ", items),
            Self::Set(assignments) => {
                put!(out, " SET ", Joined(", ", assignments.iter().map(|(name, value)| (name, " = ", value))))
            }
            Self::Drop(columns) => put!(out, " DROP ", names(columns)),
            Self::As(alias) => put!(out, " AS ", alias),
            Self::Where(condition) => put!(out, " WHERE ", condition),
            Self::Step(step) => put!(out, step),
            Self::Sample(sample) => put!(out, sample),
            Self::SetOperation(operation) => put!(out, " ", operation),
            Self::Organize(organization) => put!(out, organization),
            Self::Aggregate { aggregates, group_by } => {
                put!(out, " AGGREGATE", After(" ", aggregates), After(" GROUP BY ", group_by))
            }
        }
        out.indent = indent;
    }
}

impl Print for Relation {
    fn print(&self, out: &mut Printer) {
        put!(out, self.first, Joined("", self.steps.iter()));
    }
}

impl Print for Step {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Join(join) => put!(out, join),
            Self::LateralView(view) => put!(out, Line, view),
            Self::Pivot(pivot) => {
                put!(
                    out,
                    Line,
                    "PIVOT (",
                    pivot.aggregates,
                    " FOR ",
                    Parens(&pivot.columns),
                    " IN ",
                    Parens(&pivot.values),
                    ")"
                );
            }
            Self::Unpivot(unpivot) => {
                let several = unpivot.value_columns.len() > 1;
                let (open, close) = if several { ("(", ")") } else { ("", "") };
                put!(
                    out,
                    Line,
                    "UNPIVOT ",
                    If(unpivot.include_nulls, "INCLUDE NULLS "),
                    "(",
                    open,
                    unpivot.value_columns,
                    close
                );
                put!(
                    out,
                    " FOR ",
                    unpivot.name_column,
                    " IN ",
                    Parens(&unpivot.groups),
                    ")",
                    After(" AS ", &unpivot.alias)
                );
            }
        }
    }
}

impl Print for UnpivotGroup {
    fn print(&self, out: &mut Printer) {
        let several = self.columns.len() > 1;
        put!(out, If(several, "("), names(&self.columns), If(several, ")"), After(" AS ", &self.alias));
    }
}

impl Print for Join {
    fn print(&self, out: &mut Printer) {
        let keyword = match self.kind {
            JoinKind::Comma => return put!(out, ", ", self.right),
            JoinKind::Cross => "CROSS ",
            JoinKind::Inner => "",
            JoinKind::Left => "LEFT ",
            JoinKind::Right => "RIGHT ",
            JoinKind::Full => "FULL ",
            JoinKind::Semi => "LEFT SEMI ",
            JoinKind::Anti => "LEFT ANTI ",
        };
        put!(out, Line, If(self.condition == JoinCondition::Natural, "NATURAL "), keyword, "JOIN ", self.right);
        match &self.condition {
            JoinCondition::On(condition) => put!(out, " ON ", condition),
            JoinCondition::Using(keys) => put!(out, " USING ", Parens(keys)),
            JoinCondition::None | JoinCondition::Natural => {}
        }
    }
}

impl Print for LateralView {
    fn print(&self, out: &mut Printer) {
        put!(out, "LATERAL VIEW ", If(self.outer, "OUTER "), self.function, Parens(&self.arguments));
        put!(out, After(" ", &self.alias), After(" AS ", &self.columns));
    }
}

impl Print for Factor {
    fn print(&self, out: &mut Printer) {
        put!(out, If(self.lateral, "LATERAL "));
        match &self.kind {
            FactorKind::Table { name, as_of, options } => put!(out, name, as_of, After(" WITH ", Parens(options))),
            FactorKind::Query(query) => put!(out, Wrapped(query, true)),
            FactorKind::Nested(relation) => recurse(|| put!(out, Parens(relation))),
            FactorKind::Values(rows) => {
                let is_bare = |row: &Expr| !matches!(row.kind, ExprKind::Struct { is_row: true, .. });
                put!(
                    out,
                    "VALUES ",
                    Joined(", ", rows.iter().map(|row| (If(is_bare(row), "("), row, If(is_bare(row), ")"))))
                );
            }
            FactorKind::Function { name, arguments } => put!(out, name, Parens(arguments)),
        }
        put!(
            out,
            self.sample,
            self.alias.as_ref().map(|alias| (" AS ", &alias.name, After("", Parens(&alias.columns))))
        );
    }
}

impl Print for AsOf {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Version(version) => put!(out, " VERSION AS OF ", Text(version)),
            Self::Timestamp(time) => put!(out, " TIMESTAMP AS OF ", value(time)),
        }
    }
}

impl Print for Sample {
    fn print(&self, out: &mut Printer) {
        put!(out, " TABLESAMPLE (");
        match &self.method {
            SampleMethod::Percent(percent) => put!(out, Plain(percent), " PERCENT"),
            SampleMethod::Rows(count) => put!(out, count, " ROWS"),
            SampleMethod::Bucket { numerator, denominator } => {
                put!(out, "BUCKET ", Plain(numerator), " OUT OF ", Plain(denominator))
            }
        }
        put!(out, ")", After(" REPEATABLE ", Parens(self.seed.map(Plain))));
    }
}
