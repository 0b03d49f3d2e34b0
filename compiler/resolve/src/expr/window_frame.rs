//! `ROWS BETWEEN` and `RANGE BETWEEN`.

use std::cmp::Ordering;

use firesteel_diagnostic::Result;
use firesteel_functions::CastMode;
use firesteel_grammar::ast::{self, FrameBound as Written};
use firesteel_logical::{Expr, Frame, FrameBound, SortKey};
use firesteel_types::{DataType, DecimalType, IntervalUnit, Value};

use super::Typed;
use crate::resolver::{Resolver, refuse};

/// One end of a frame.
struct End {
    bound: FrameBound<Expr>,
    text: String,
    /// Its signed distance from the current row, if it was written as one.
    distance: Option<Value>,
}

impl Resolver<'_> {
    /// The frame, and how it reads in a column's name. A decimal sort key is widened so that offsets cannot overflow.
    pub(super) fn window_frame(
        &mut self,
        written: Option<&ast::Frame>,
        order: &mut [SortKey],
    ) -> Result<(Frame<Expr>, String)> {
        let Some(written) = written else {
            let (end, text) = match order {
                [] => (FrameBound::Unbounded, "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"),
                _ => (FrameBound::Peers, "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"),
            };
            return Ok((Frame { start: FrameBound::Unbounded, end }, text.into()));
        };
        let is_unbounded =
            (&written.start, &written.end) == (&Written::UnboundedPreceding, &Written::UnboundedFollowing);
        if written.is_range && order.is_empty() && !is_unbounded {
            return refuse(
                "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER",
                "A RANGE frame needs ORDER BY.",
                written.span,
            );
        }
        if written.start == Written::UnboundedFollowing || written.end == Written::UnboundedPreceding {
            let message = "The frame would end before it starts.";
            return refuse("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND", message, written.span);
        }
        let keys = order.to_vec();
        let (start, end) =
            (self.frame_end(&written.start, written, &keys)?, self.frame_end(&written.end, written, &keys)?);
        if start.distance.zip(end.distance).is_some_and(|(start, end)| start.compare(&end) == Some(Ordering::Greater)) {
            let message = "The frame would end before it starts.";
            return refuse("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", message, written.span);
        }
        if let ((FrameBound::Key(moved), _) | (_, FrameBound::Key(moved)), [key]) = ((&start.bound, &end.bound), order)
        {
            key.expr = self.cast(key.expr.take(), &moved.data_type, CastMode::Implicit)?;
        }
        let text =
            format!("{} BETWEEN {} AND {}", if written.is_range { "RANGE" } else { "ROWS" }, start.text, end.text);
        Ok((Frame { start: start.bound, end: end.bound }, text))
    }

    fn frame_end(&mut self, end: &Written, frame: &ast::Frame, order: &[SortKey]) -> Result<End> {
        let fixed = |bound, text: &str| Ok(End { bound, text: text.into(), distance: None });
        let (offset, precedes) = match end {
            Written::UnboundedPreceding => return fixed(FrameBound::Unbounded, "UNBOUNDED PRECEDING"),
            Written::UnboundedFollowing => return fixed(FrameBound::Unbounded, "UNBOUNDED FOLLOWING"),
            Written::CurrentRow if frame.is_range => return fixed(FrameBound::Peers, "CURRENT ROW"),
            Written::CurrentRow => return fixed(FrameBound::Rows(0), "CURRENT ROW"),
            Written::Preceding(offset) => (self.expr(offset)?, true),
            Written::Following(offset) => (self.expr(offset)?, false),
        };
        let span = offset.expr.span;
        if !offset.expr.is_foldable() {
            return refuse(
                "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE",
                "The offset must be a constant.",
                span,
            );
        }
        let Typed { expr: offset, text: written, .. } = offset;
        let is_cast = frame.is_range
            && order.iter().any(|key| key.expr.data_type.is_numeric() && key.expr.data_type != offset.data_type);
        let text = match (precedes, is_cast) {
            (true, true) => format!("(- {written}) FOLLOWING"),
            (true, false) => format!("{written} PRECEDING"),
            (false, _) => format!("{written} FOLLOWING"),
        };
        let offset = if precedes { self.apply("-", [offset])? } else { offset };
        if frame.is_range {
            let (moved, distance) = self.moved_key(offset, order)?;
            return Ok(End { bound: FrameBound::Key(moved), text, distance: Some(distance) });
        }
        match (offset.evaluate()?, &offset.data_type) {
            (Value::Int(rows), DataType::Int) => {
                Ok(End { bound: FrameBound::Rows(rows), text, distance: Some(Value::Int(rows)) })
            }
            _ => refuse(
                "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                "An offset in ROWS must be an INT.",
                span,
            ),
        }
    }

    /// The sort key moved by `offset` in the direction of the sort, and the offset's value.
    fn moved_key(&self, offset: Expr, order: &[SortKey]) -> Result<(Expr, Value)> {
        use DataType::*;
        let span = offset.span;
        let [SortKey { expr: key, order }] = order else {
            return refuse(
                "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER",
                "An offset in RANGE needs exactly one sort key.",
                span,
            );
        };
        let is_amount = |data_type: &DataType| {
            data_type.is_numeric() || matches!(data_type, YearMonthInterval(_) | DayTimeInterval(_))
        };
        let offset = match (&key.data_type, &offset.data_type) {
            (Date, Int | YearMonthInterval(_)) => offset,
            (Date, DayTimeInterval(units)) if units.end == IntervalUnit::Day => offset,
            (Timestamp | TimestampNtz, CalendarInterval | YearMonthInterval(_) | DayTimeInterval(_)) => offset,
            (key, given) if is_amount(key) && (is_amount(given) || *given == String) => {
                self.cast(offset, key, CastMode::Implicit)?
            }
            (key, given) => {
                let class = match key.is_datetime() {
                    true => "DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE",
                    false => "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                };
                return refuse(
                    class,
                    format!("A sort key of type {} cannot move by {}.", key.sql(), given.sql()),
                    span,
                );
            }
        };
        let key_type = match key.data_type {
            Decimal(DecimalType { precision, scale }) => {
                DataType::decimal(DecimalType::MAX_PRECISION.min(precision + 1), scale)
            }
            ref other => other.clone(),
        };
        let distance = offset.evaluate()?;
        let moved = self.apply(if order.descending { "-" } else { "+" }, [key.fresh_copy(), offset])?;
        Ok((self.cast(moved, &key_type, CastMode::Implicit)?, distance))
    }
}
