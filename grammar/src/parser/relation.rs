//! The `FROM` clause.

use firesteel_diagnostic::Result;

use super::Parser;
use crate::ast::*;
use crate::token::Kind::*;

impl Parser<'_> {
    pub(super) fn relation(&mut self) -> Result<Relation> {
        let mut relation = Relation::from(self.factor()?);
        // The plan nests one level for each step, though the tree does not.
        let depth = self.depth;
        loop {
            let start = self.position;
            let step = if self.eat(Comma) {
                let right = self.factor()?;
                let span = self.span_from(start + 1);
                Step::Join(Box::new(Join { kind: JoinKind::Comma, right, condition: JoinCondition::None, span }))
            } else if self.at_all(&[LATERAL, VIEW]) {
                Step::LateralView(Box::new(self.lateral_view()?))
            } else if let Some(step) = self.step()? {
                step
            } else {
                self.depth = depth;
                return Ok(relation);
            };
            self.deepen()?;
            relation.steps.push(step);
        }
    }

    /// A join, `PIVOT` or `UNPIVOT`.
    pub(super) fn step(&mut self) -> Result<Option<Step>> {
        Ok(Some(match self.peek() {
            PIVOT => Step::Pivot(Box::new(self.pivot()?)),
            UNPIVOT => Step::Unpivot(Box::new(self.unpivot()?)),
            NATURAL | JOIN | INNER | CROSS | LEFT | RIGHT | FULL | SEMI | ANTI => Step::Join(Box::new(self.join()?)),
            _ => return Ok(None),
        }))
    }

    fn join(&mut self) -> Result<Join> {
        let start = self.position;
        let natural = self.eat(NATURAL);
        if matches!(self.nth(1), SEMI | ANTI) {
            self.eat(LEFT);
        }
        let kind = match self.peek() {
            CROSS => JoinKind::Cross,
            LEFT => JoinKind::Left,
            RIGHT => JoinKind::Right,
            FULL => JoinKind::Full,
            SEMI => JoinKind::Semi,
            ANTI => JoinKind::Anti,
            _ => JoinKind::Inner,
        };
        self.eat_any(&[INNER, CROSS, LEFT, RIGHT, FULL, SEMI, ANTI]);
        if matches!(kind, JoinKind::Left | JoinKind::Right | JoinKind::Full) {
            self.eat(OUTER);
        }
        self.expect(JOIN)?;
        let right = self.factor()?;
        let condition = if natural {
            JoinCondition::Natural
        } else if self.eat(ON) {
            JoinCondition::On(self.expr()?)
        } else {
            self.after(&[USING], Self::ident_list)?.map_or(JoinCondition::None, JoinCondition::Using)
        };
        if natural && (right.lateral || kind == JoinKind::Cross) {
            return self.refuse(start, "INCOMPATIBLE_JOIN_TYPES", "A NATURAL join can be neither LATERAL nor CROSS.");
        }
        if right.lateral && matches!(condition, JoinCondition::Using(_)) {
            return self.refuse(start, "UNSUPPORTED_FEATURE.LATERAL_JOIN_USING", "A LATERAL join cannot have USING.");
        }
        if right.lateral && !matches!(kind, JoinKind::Inner | JoinKind::Cross | JoinKind::Left) {
            return self.refuse(start, "INVALID_LATERAL_JOIN_TYPE", "A LATERAL join must be INNER, CROSS or LEFT.");
        }
        Ok(Join { kind, right, condition, span: self.span_from(start) })
    }

    pub(super) fn factor(&mut self) -> Result<Factor> {
        let start = self.position;
        let lateral = self.eat(LATERAL);
        let kind = match self.peek() {
            LeftParen if self.at_parenthesized_query() => match (self.nth(1), self.parenthesized(Self::query)?) {
                // Only at its end does `(VALUES ... AS v JOIN t)` turn out to be no query.
                (VALUES, Query { kind: QueryKind::Relation(joins), .. }) if !joins.steps.is_empty() => {
                    FactorKind::Nested(joins)
                }
                (_, query) => FactorKind::Query(Box::new(query)),
            },
            LeftParen => FactorKind::Nested(Box::new(self.nested(|parser| parser.parenthesized(Self::relation))?)),
            VALUES if self.starts_query(0) && !matches!(self.nth(1), WHERE | AS | JOIN) => self.values()?,
            _ => self.table_or_function()?,
        };
        if lateral && matches!(kind, FactorKind::Table { .. } | FactorKind::Nested(_) | FactorKind::Values(_)) {
            let message = "LATERAL goes only before a subquery or a table function.";
            return self.refuse(start, "INVALID_SQL_SYNTAX.LATERAL_WITHOUT_SUBQUERY_OR_TABLE_VALUED_FUNC", message);
        }
        let sample = if self.at_all(&[TABLESAMPLE, LeftParen]) { Some(Box::new(self.sample()?)) } else { None };
        let alias = self.table_alias()?;
        Ok(Factor { kind, lateral, sample, alias, span: self.span_from(start) })
    }

    fn values(&mut self) -> Result<FactorKind> {
        self.advance();
        let mut rows = vec![self.expr()?];
        // A comma may also lead on to the next table.
        while self.at(Comma) && !matches!(self.nth(1), LATERAL | VALUES) {
            self.advance();
            rows.push(self.expr()?);
        }
        Ok(FactorKind::Values(rows))
    }

    fn table_or_function(&mut self) -> Result<FactorKind> {
        if !self.peek().is_name() {
            return Err(self.expected("a table"));
        }
        let name = self.object_name()?;
        if self.at(LeftParen) {
            return Ok(FactorKind::Function { name, arguments: self.possibly_empty_list(Self::argument)? });
        }
        let as_of = self.as_of()?.map(Box::new);
        Ok(FactorKind::Table { name, as_of, options: self.table_options()? })
    }

    pub(super) fn table_options(&mut self) -> Result<Vec<Property>> {
        if self.at_all(&[WITH, LeftParen]) && self.eat(WITH) { self.properties() } else { Ok(vec![]) }
    }

    fn as_of(&mut self) -> Result<Option<AsOf>> {
        let ahead = usize::from(self.at(FOR));
        let keyword = self.nth(ahead);
        let is_version = matches!(keyword, VERSION | SYSTEM_VERSION);
        if !(is_version || matches!(keyword, TIMESTAMP | SYSTEM_TIME)) || self.nth(ahead + 1) != AS {
            return Ok(None);
        }
        self.position += ahead + 1;
        self.expect_all(&[AS, OF])?;
        Ok(Some(match is_version {
            true if self.at(Number) => AsOf::Version(self.integer::<u64>()?.to_string()),
            true => AsOf::Version(self.string()?),
            false => AsOf::Timestamp(self.value()?),
        }))
    }

    pub(super) fn sample(&mut self) -> Result<Sample> {
        let start = self.position;
        self.advance();
        let method = self.parenthesized(Self::sample_method)?;
        let fraction = match method {
            SampleMethod::Percent(percent) => percent / 100.0,
            SampleMethod::Bucket { numerator, denominator } => f64::from(numerator) / f64::from(denominator),
            SampleMethod::Rows(_) => 1.0,
        };
        if !(0.0..=1.0).contains(&fraction) {
            return self.not_allowed(start, "A sample of less than none or more than all of the rows");
        }
        let seed = self.after(&[REPEATABLE], |parser| parser.parenthesized(Self::integer))?;
        Ok(Sample { method, seed, span: self.span_from(start) })
    }

    fn sample_method(&mut self) -> Result<SampleMethod> {
        let start = self.position;
        if self.eat(BUCKET) {
            let numerator = self.integer()?;
            self.expect_all(&[OUT, OF])?;
            let denominator = self.integer()?;
            if self.at(ON) {
                return self.not_allowed(start, "TABLESAMPLE (BUCKET ... ON ...)");
            }
            return Ok(SampleMethod::Bucket { numerator, denominator });
        }
        let amount = self.expr()?;
        if let ExprKind::Literal(Literal::Number { digits, .. }) = &amount.kind
            && let Ok(percent) = digits.parse()
            && self.eat(PERCENT)
        {
            return Ok(SampleMethod::Percent(percent));
        }
        if self.eat(ROWS) { Ok(SampleMethod::Rows(amount)) } else { Err(self.expected("PERCENT or ROWS")) }
    }

    pub(super) fn lateral_view(&mut self) -> Result<LateralView> {
        let start = self.position;
        self.expect_all(&[LATERAL, VIEW])?;
        let outer = self.nth(1) != LeftParen && self.eat(OUTER);
        let function = self.object_name()?;
        let arguments = self.possibly_empty_list(Self::argument)?;
        // In `explode(a) AS b`, Spark reads `AS` as the alias of the table.
        let alias = if self.at(AS) { None } else { Some(self.ident()?) };
        let has_columns = self.eat(AS) || self.at_bare_table_alias();
        let columns = if has_columns { self.list(Self::ident)? } else { vec![] };
        Ok(LateralView { outer, function, arguments, alias, columns, span: self.span_from(start) })
    }

    fn one_or_list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at(LeftParen) { self.parenthesized_list(item) } else { Ok(vec![item(self)?]) }
    }

    fn pivot(&mut self) -> Result<Pivot> {
        let start = self.position;
        self.expect_all(&[PIVOT, LeftParen])?;
        let aggregates = self.list(Self::named_expr)?;
        self.expect(FOR)?;
        let columns = self.one_or_list(Self::ident)?;
        self.expect(IN)?;
        let values = self.parenthesized_list(Self::named_expr)?;
        self.expect(RightParen)?;
        Ok(Pivot { aggregates, columns, values, span: self.span_from(start) })
    }

    fn unpivot(&mut self) -> Result<Unpivot> {
        let start = self.position;
        self.advance();
        let include_nulls = !self.eat_all(&[EXCLUDE, NULLS]) && self.eat_all(&[INCLUDE, NULLS]);
        self.expect(LeftParen)?;
        let value_columns = self.one_or_list(Self::ident)?;
        self.expect(FOR)?;
        let name_column = self.ident()?;
        self.expect(IN)?;
        let groups = self.parenthesized_list(|parser| {
            Ok(UnpivotGroup { columns: parser.one_or_list(Self::name)?, alias: parser.column_alias()? })
        })?;
        self.expect(RightParen)?;
        let alias = self.table_alias()?.map(|alias| alias.name);
        Ok(Unpivot { include_nulls, value_columns, name_column, groups, alias, span: self.span_from(start) })
    }
}
