//! The operators of pipe syntax.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn pipe(&mut self, input: Query) -> Result<Query> {
        let start = self.position;
        let mut operators = vec![];
        while self.eat(Pipe) {
            self.deepen()?;
            operators.push(self.pipe_operator()?);
        }
        let span = input.span.to(self.span_from(start));
        Ok(Query::new(QueryKind::Pipe { input: Box::new(input), operators }, span))
    }

    fn pipe_operator(&mut self) -> Result<PipeOperator> {
        let start = self.position;
        if let Some(step) = self.step()? {
            return Ok(PipeOperator::Step(step));
        }
        if let Some(operation) = self.set_operation()? {
            return Ok(PipeOperator::SetOperation(operation));
        }
        if let Some(clauses) = self.organization()? {
            let orders = [&clauses.order_by, &clauses.sort_by].iter().any(|keys| !keys.is_empty())
                || [&clauses.cluster_by, &clauses.distribute_by].iter().any(|keys| !keys.is_empty());
            if orders && (clauses.limit.is_some() || clauses.offset.is_some()) {
                let message = "Each of these clauses needs a |> of its own.";
                return self.refuse(start, "MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS", message);
            }
            return Ok(PipeOperator::Organize(clauses));
        }
        Ok(match self.peek() {
            SELECT => {
                let mut select = self.select_list()?;
                select.windows = self.named_windows()?;
                PipeOperator::Select(select)
            }
            TABLESAMPLE => PipeOperator::Sample(self.sample()?),
            _ if self.eat(EXTEND) => PipeOperator::Extend(self.list(Self::named_expr)?),
            _ if self.eat(SET) => PipeOperator::Set(self.list(Self::column_assignment)?),
            _ if self.eat(DROP) => PipeOperator::Drop(self.list(Self::name)?),
            _ if self.eat(AS) => PipeOperator::As(self.ident()?),
            _ if self.eat(WHERE) => {
                let condition = self.expr()?;
                if self.at(WINDOW) {
                    let message = "|> WHERE cannot have a WINDOW clause.";
                    return self.refuse(start, "NOT_ALLOWED_IN_PIPE_OPERATOR_WHERE.WINDOW_CLAUSE", message);
                }
                PipeOperator::Where(condition)
            }
            _ if self.eat(AGGREGATE) => self.pipe_aggregate(start)?,
            _ => return Err(self.expected("a pipe operator")),
        })
    }

    fn column_assignment(&mut self) -> Result<(Ident, Expr)> {
        let start = self.position;
        let column = self.ident()?;
        if self.at(Dot) {
            return self.not_allowed(start, "Setting a field or a qualified column with |> SET");
        }
        self.expect(Equal)?;
        Ok((column, self.expr()?))
    }

    fn pipe_aggregate(&mut self, start: usize) -> Result<PipeOperator> {
        let has_aggregates = !self.at_all(&[GROUP, BY]);
        let aggregates = if has_aggregates { self.list(Self::named_expr)? } else { vec![] };
        let mut is_plain = true;
        let group_by = self.list_after(&[GROUP, BY], |parser| {
            is_plain &=
                !matches!((parser.peek(), parser.nth(1)), (ROLLUP | CUBE, LeftParen) | (GROUPING, SETS) | (ALL, _));
            if is_plain { parser.named_expr().map(Some) } else { Ok(None) }
        })?;
        if !is_plain || matches!(self.peek(), ROLLUP | CUBE | SETS) {
            let message = "|> AGGREGATE cannot group by ALL, ROLLUP, CUBE or GROUPING SETS.";
            return self.refuse(start, "UNSUPPORTED_FEATURE.PIPE_OPERATOR_AGGREGATE_UNSUPPORTED_CASE", message);
        }
        Ok(PipeOperator::Aggregate { aggregates, group_by: group_by.into_iter().flatten().collect() })
    }
}
