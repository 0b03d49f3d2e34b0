//! `*`, `t.*`, `* EXCEPT (...)`, and Hive's regular expressions for columns.

use firesteel_diagnostic::{Result, Span};
use firesteel_grammar::ast::{self, ExprKind, Ident, span_of};
use firesteel_logical::Expr;
use firesteel_types::{DataType, Value};

use super::{Label, Typed, unresolved_column};
use crate::frame::Clause;
use crate::names::quoted;
use crate::resolver::{At, Resolver, refuse};
use crate::scope::{Binding, Scope};

impl Resolver<'_> {
    /// The columns that a star stands for, or else the one expression.
    pub fn expanded(&mut self, written: &ast::Expr) -> Result<Vec<Typed>> {
        let mut columns = match &written.kind {
            ExprKind::Star(star) => {
                let columns = self.star(&star.qualifier, written.span)?;
                self.except(columns, &star.except, star.qualifier.is_empty())?
            }
            ExprKind::Column(name) if self.is_column_pattern(name) => self.matching_columns(name).at(written.span)?,
            _ => vec![self.expr(written)?],
        };
        columns.iter_mut().for_each(|column| column.expr.span = written.span);
        Ok(columns)
    }

    fn star(&mut self, qualifier: &[Ident], span: Span) -> Result<Vec<Typed>> {
        let of = |scope: &Scope| -> Vec<Binding> {
            let hidden = scope.bindings.iter().filter(|binding| binding.hidden && !qualifier.is_empty());
            hidden
                .chain(scope.visible())
                .filter(|binding| binding.has_qualifier(qualifier, self.case_sensitive))
                .cloned()
                .collect()
        };
        let own = of(&self.frame().inputs);
        if !own.is_empty() || qualifier.is_empty() {
            let input =
                |binding: Binding| Typed::new(binding.expr(), &**binding.name()).labelled(Label::Input(binding));
            return Ok(own.into_iter().map(input).collect());
        }
        let outer = self.outer_frame().map(|outer| of(&outer.inputs)).unwrap_or_default();
        if !outer.is_empty() {
            let reference = |binding: Binding| {
                Typed::new(binding.expr(), format!("outer({})", binding.full_name()))
                    .labelled(Label::Reference(binding.column.name))
            };
            return Ok(outer.into_iter().map(reference).collect());
        }
        match self.column(qualifier) {
            Ok(value) if matches!(value.expr.data_type, DataType::Struct(_)) => self.field_columns(value),
            Ok(value) => {
                let message = format!("{} is {}, not a struct.", quoted(qualifier), value.expr.data_type.sql());
                refuse("CANNOT_RESOLVE_STAR_EXPAND", message, span)
            }
            Err(error) if error.class().starts_with("UNRESOLVED_COLUMN") => refuse(
                "CANNOT_RESOLVE_STAR_EXPAND",
                format!("There is no table or struct {}.", quoted(qualifier)),
                span,
            ),
            Err(error) => Err(error),
        }
    }

    fn field_columns(&self, value: Typed) -> Result<Vec<Typed>> {
        let fields = self.fields_of(value.expr)?.into_iter();
        Ok(fields
            .map(|(field, expr)| {
                Typed::new(expr, format!("{}.{}", value.text, field.name)).labelled(Label::Path(field.name))
            })
            .collect())
    }

    fn except(&self, columns: Vec<Typed>, names: &[ast::Name], keep_qualifiers: bool) -> Result<Vec<Typed>> {
        if names.is_empty() {
            return Ok(columns);
        }
        let binding = |column: &Typed| match &column.label {
            Label::Input(binding) if keep_qualifiers => binding.clone(),
            _ => crate::scope::output(column.column_name().cloned().unwrap_or_default(), Expr::null(DataType::Null)).0,
        };
        let scope: Scope = columns.iter().map(binding).collect();
        let mut paths = vec![vec![]; columns.len()];
        for name in names {
            let found = scope.find(name, self.case_sensitive)?;
            let (found, length) = found.ok_or_else(|| unresolved_column(name, &scope.bindings))?;
            let is_same = |other: &Binding| other.column.id == found.column.id;
            let positions = scope.bindings.iter().zip(&mut paths).filter(|(other, _)| is_same(other));
            positions.for_each(|(_, paths)| paths.push((&name[length..], span_of(name))));
        }
        let kept = columns.into_iter().zip(paths).map(|(column, paths)| self.without_fields(column, &paths));
        kept.filter_map(Result::transpose).collect()
    }

    /// `None` if a path is empty, and so names the value itself.
    fn without_fields(&self, value: Typed, paths: &[(&[Ident], Span)]) -> Result<Option<Typed>> {
        match paths {
            [] => return Ok(Some(value)),
            [([], _)] => return Ok(None),
            [.., (_, span)] if paths.iter().any(|(path, _)| path.is_empty()) => {
                return refuse("EXCEPT_OVERLAPPING_COLUMNS", "EXCEPT names a column or a part of it twice.", *span);
            }
            _ => {}
        }
        for (path, span) in paths {
            self.field(value.clone(), &path[0])?;
            if !matches!(value.expr.data_type, DataType::Struct(_)) {
                return refuse("EXCEPT_NESTED_COLUMN_INVALID_TYPE", "EXCEPT can reach only into structs.", *span);
            }
        }
        let (name, mut fields) = (value.column_name().cloned().unwrap_or_default(), vec![]);
        for field in self.field_columns(value)? {
            let name = field.column_name().cloned().unwrap_or_default();
            let within = paths.iter().filter(|(path, _)| self.same_name(&path[0].text, &name));
            let within: Vec<_> = within.map(|(path, span)| (&path[1..], *span)).collect();
            fields.extend(self.without_fields(field, &within)?.map(|field| (name, field.expr)));
        }
        Ok(Some(Typed::new(self.named_struct(fields)?, &*name).labelled(Label::Path(name))))
    }

    fn is_column_pattern(&self, name: &[Ident]) -> bool {
        let is_enabled = || {
            self.settings.flag("spark.sql.parser.quotedRegexColumnNames", false)
                || self
                    .settings
                    .get("hive.support.quoted.identifiers")
                    .is_some_and(|mode| mode.eq_ignore_ascii_case("none"))
        };
        let is_pattern =
            |last: &Ident| last.quoted && !last.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        name.len() <= 2 && name.last().is_some_and(is_pattern) && self.frame().clause == Clause::Select && is_enabled()
    }

    fn matching_columns(&mut self, name: &[Ident]) -> Result<Vec<Typed>> {
        let (qualifier, pattern) = (&name[..name.len() - 1], &name[name.len() - 1]);
        let flags = if self.case_sensitive { "" } else { "(?i)" };
        let regex = self.string(&format!("{flags}^(?:{})$", pattern.text)).expr;
        let mut matching = vec![];
        for binding in
            self.frame().inputs.visible().filter(|binding| binding.has_qualifier(qualifier, self.case_sensitive))
        {
            if self.apply("rlike", [self.string(binding.name()).expr, regex.clone()])?.evaluate()?
                == Value::Boolean(true)
            {
                matching.push(Typed::new(binding.expr(), &**binding.name()).labelled(Label::Input(binding.clone())));
            }
        }
        Ok(matching)
    }
}
