//! Calls with `OVER`.

use firesteel_diagnostic::{Error, Result, Span};
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, Window, WindowSpec};
use firesteel_logical::{Column, Expr, Frame, FrameBound, SortKey, WindowCall, WindowFunction};
use firesteel_types::{DataType, Value};

use super::Typed;
use super::aggregate::BoundCall;
use super::call::refuse_syntax;
use crate::frame::{Clause, LiftedWindow};
use crate::resolver::{Resolver, refuse};

/// The functions that exist only with `OVER`.
pub(crate) const WINDOW_FUNCTIONS: [&str; 9] =
    ["cume_dist", "dense_rank", "lag", "lead", "nth_value", "ntile", "percent_rank", "rank", "row_number"];

/// A call before its window is looked at.
struct Unframed {
    call: WindowCall,
    text: String,
    nullable: bool,
    /// How its frame reads, if the function decides that rather than the user.
    own_frame: Option<String>,
    within_group: Vec<SortKey>,
}

impl Unframed {
    fn new(function: WindowFunction, args: Vec<Expr>, data_type: DataType, text: String) -> Self {
        let frame = Frame { start: FrameBound::Unbounded, end: FrameBound::Unbounded };
        let nullable = !args.is_empty();
        Self {
            call: WindowCall { function, args, filter: None, frame, data_type },
            text,
            nullable,
            own_frame: None,
            within_group: vec![],
        }
    }
}

impl Resolver<'_> {
    pub(super) fn window_call(&mut self, name: &str, written: &ast::Call, span: Span) -> Result<Typed> {
        let Some(window) = &written.over else {
            return refuse("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", format!("`{name}` needs an OVER clause."), span);
        };
        let spec = self.window_spec(window)?;
        let was_in_window = std::mem::replace(&mut self.frame_mut().in_window, true);
        let lifted = self.lift_window(name, written, &spec, span);
        self.frame_mut().in_window = was_in_window;
        let (lifted, is_hive) = (lifted?, self.is_hive());
        let frame = self.frame_mut();
        let class = match frame.clause {
            Clause::OrderBy if !is_hive => "UNSUPPORTED_EXPR_FOR_OPERATOR",
            Clause::Select | Clause::Qualify | Clause::OrderBy => {
                let typed = Typed::new(Expr::column(&lifted.column), &*lifted.column.name);
                let is_same = |other: &&LiftedWindow| {
                    (&other.call, &other.partition, &other.order) == (&lifted.call, &lifted.partition, &lifted.order)
                };
                if let Some(same) = frame.lifted.windows.iter().find(is_same) {
                    return Ok(Typed { expr: Expr::column(&same.column), ..typed });
                }
                frame.lifted.windows.push(lifted);
                return Ok(typed);
            }
            Clause::Where | Clause::Having => "INVALID_WHERE_CONDITION",
            _ => "UNSUPPORTED_EXPR_FOR_OPERATOR",
        };
        let error = Error::new(class, format!("A window function cannot stand in {}.", frame.clause.name()));
        Err(if class == "INVALID_WHERE_CONDITION" { error.with_help("Filter on it with QUALIFY.") } else { error })
    }

    fn window_spec(&self, window: &Window) -> Result<WindowSpec> {
        let mut window = window;
        // One name may stand for another, but only once.
        for _ in 0..=2 {
            let name = match window {
                Window::Spec(spec) => return Ok(spec.clone()),
                Window::Named(name) => name,
            };
            match self.named_windows.iter().rfind(|named| self.same_name(&named.name.text, &name.text)) {
                Some(named) => window = &named.window,
                None => {
                    return refuse(
                        "MISSING_WINDOW_SPECIFICATION",
                        format!("There is no window `{}`.", name.text),
                        name.span,
                    );
                }
            }
        }
        Err(Error::new("INVALID_SQL_SYNTAX.INVALID_WINDOW_REFERENCE", "This name leads to no window."))
    }

    fn lift_window(&mut self, name: &str, written: &ast::Call, spec: &WindowSpec, span: Span) -> Result<LiftedWindow> {
        let is_aggregate = !WINDOW_FUNCTIONS.contains(&name);
        let mut unframed =
            if is_aggregate { self.aggregate_over(name, written, span)? } else { self.window_function(name, written)? };
        let (partition, partition_texts): (Vec<_>, Vec<_>) =
            self.exprs(&spec.partition_by)?.into_iter().map(|key| (key.expr, key.text)).unzip();
        let keys = spec.order_by.iter().map(|item| self.sort_key(item));
        let (mut order, order_texts): (Vec<_>, Vec<_>) = keys.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        if let Some(key) = partition.iter().find(|key| !key.data_type.is_orderable()) {
            let message = format!("A window cannot be partitioned by {}.", key.data_type.sql());
            return refuse("EXPRESSION_TYPE_IS_NOT_ORDERABLE", message, key.span);
        }
        if !is_aggregate && order.is_empty() {
            return refuse(
                "WINDOW_FUNCTION_FRAME_NOT_ORDERED",
                format!("`{name}` needs a window with ORDER BY."),
                span,
            );
        }
        let (frame, mut frame_text) = self.window_frame(spec.frame.as_deref(), &mut order)?;
        let is_whole = frame.start == FrameBound::Unbounded && frame.end == FrameBound::Unbounded;
        let needs_whole = !written.within_group.is_empty() && name != "mode" || name == "median";
        if needs_whole && !(is_whole && order.is_empty()) {
            let message = format!("The window of `{name}` may have neither ORDER BY nor a frame.");
            return refuse("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message, span);
        }
        if let Some(own) = unframed.own_frame {
            if spec.frame.is_some() && (own != frame_text || matches!(name, "lag" | "lead")) {
                return refuse("WINDOW_FUNCTION_AND_FRAME_MISMATCH", format!("`{name}` takes no frame."), span);
            }
            frame_text = own;
        }
        // The frame is the whole partition then, so the window's order is free to serve.
        order.append(&mut unframed.within_group);
        unframed.call.frame = frame;
        let clause = |keyword: &str, texts: &[String]| {
            if texts.is_empty() { String::new() } else { format!("{keyword} {} ", texts.join(", ")) }
        };
        let (partition_text, order_text) = (clause("PARTITION BY", &partition_texts), clause("ORDER BY", &order_texts));
        let text = format!("{} OVER ({partition_text}{order_text}{frame_text})", unframed.text);
        let column = Column::new(text, unframed.call.data_type.clone(), unframed.nullable);
        Ok(LiftedWindow { column, partition, order, call: unframed.call })
    }

    fn aggregate_over(&mut self, name: &str, written: &ast::Call, span: Span) -> Result<Unframed> {
        let BoundCall { call, column } = self.bind_aggregate(name, written, span)?;
        if call.distinct {
            return refuse("DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", "A window function cannot take DISTINCT.", span);
        }
        let function = WindowFunction::Aggregate(call.function);
        let mut unframed = Unframed::new(function, call.args, column.data_type, column.name.to_string());
        if let Some(filter) = call.filter {
            return refuse(
                "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                "FILTER does not go with OVER.",
                filter.span,
            );
        }
        (unframed.within_group, unframed.nullable) = (call.order, column.nullable);
        Ok(unframed)
    }

    fn window_function(&mut self, name: &str, written: &ast::Call) -> Result<Unframed> {
        let ignore_nulls = written.ignore_nulls == Some(true);
        refuse_syntax(name, written, ignore_nulls && !matches!(name, "lag" | "lead" | "nth_value"))?;
        let operands = self.arguments(&written.arguments)?.operands;
        let ranking = |function, data_type, text: &str, units: &str| Unframed {
            own_frame: Some(format!("{units} BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW")),
            ..Unframed::new(function, vec![], data_type, text.into())
        };
        Ok(match (name, operands.as_slice()) {
            ("row_number", []) => ranking(WindowFunction::RowNumber, DataType::Int, "row_number()", "ROWS"),
            ("rank", _) => ranking(WindowFunction::Rank, DataType::Int, "RANK()", "ROWS"),
            ("dense_rank", _) => ranking(WindowFunction::DenseRank, DataType::Int, "DENSE_RANK()", "ROWS"),
            ("percent_rank", _) => ranking(WindowFunction::PercentRank, DataType::Double, "PERCENT_RANK()", "ROWS"),
            ("cume_dist", []) => ranking(WindowFunction::CumeDist, DataType::Double, "cume_dist()", "RANGE"),
            ("ntile", []) => ranking(WindowFunction::Ntile { buckets: 1 }, DataType::Int, "ntile(1)", "ROWS"),
            ("ntile", [count]) => {
                let function = WindowFunction::Ntile { buckets: self.positive_constant(count)? };
                ranking(function, DataType::Int, &format!("ntile({})", count.text), "ROWS")
            }
            ("nth_value", [value, position]) => {
                let suffix = if ignore_nulls { " ignore nulls" } else { "" };
                let text = format!("nth_value({}, {}){suffix}", value.text, position.text);
                let function = WindowFunction::NthValue { position: self.positive_constant(position)?, ignore_nulls };
                Unframed::new(function, vec![value.expr.clone()], value.expr.data_type.clone(), text)
            }
            ("lag" | "lead", [value, rest @ ..]) if rest.len() <= 2 => {
                self.offset_function(name, value, rest, ignore_nulls)?
            }
            _ => {
                let message = format!("`{name}` does not take {} arguments.", operands.len());
                return Err(Error::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message));
            }
        })
    }

    fn offset_function(&self, name: &str, value: &Typed, rest: &[Typed], ignore_nulls: bool) -> Result<Unframed> {
        let offset = rest.first().map_or(Ok(1), |offset| self.int_constant(offset))?;
        let data_type = value.expr.data_type.clone();
        let default = rest.get(1).map_or(Expr::null(DataType::Null), |default| default.expr.clone());
        let is_castable =
            firesteel_functions::common_type(&[data_type.clone(), default.data_type.clone()], self.settings).is_some();
        if !is_castable {
            let message = format!("The default is {}, but the value is {}.", default.data_type.sql(), data_type.sql());
            return refuse("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, default.span);
        }
        let data_type = data_type.as_nullable();
        let args = [value.expr.clone(), default].map(|arg| self.cast(arg, &data_type, CastMode::Implicit));
        let text_of =
            |position: usize, default: &'static str| rest.get(position).map_or(default, |operand| &operand.text);
        let text = format!("{name}({}, {}, {})", value.text, text_of(0, "1"), text_of(1, "NULL"));
        let rows = if name == "lag" { -offset } else { offset };
        let function = WindowFunction::Offset { rows, ignore_nulls };
        Ok(Unframed {
            own_frame: Some(format!("ROWS BETWEEN {rows} FOLLOWING AND {rows} FOLLOWING")),
            ..Unframed::new(function, args.into_iter().collect::<Result<_>>()?, data_type, text)
        })
    }

    fn int_constant(&self, operand: &Typed) -> Result<i64> {
        let Expr { data_type, span, .. } = &operand.expr;
        if !operand.expr.is_foldable() {
            return refuse("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "This argument must be a constant.", *span);
        }
        if !data_type.is_numeric() && *data_type != DataType::String {
            return refuse("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "This argument must be an INT.", *span);
        }
        match self.cast(operand.expr.clone(), &DataType::Int, CastMode::Implicit)?.evaluate()? {
            Value::Int(value) => Ok(value),
            _ => refuse("DATATYPE_MISMATCH.UNEXPECTED_NULL", "This argument cannot be NULL.", *span),
        }
    }

    fn positive_constant(&self, operand: &Typed) -> Result<u32> {
        match u32::try_from(self.int_constant(operand)?) {
            Ok(value @ 1..) => Ok(value),
            _ => refuse("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "This argument must be positive.", operand.expr.span),
        }
    }
}
