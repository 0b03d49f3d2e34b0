//! Types.

use firesteel_diagnostic::{Error, Result};

use super::Parser;
use crate::ast::{StructField, TimeUnit, Type, TypeKind};
use crate::token::Kind::*;

impl Parser<'_> {
    pub fn data_type(&mut self) -> Result<Type> {
        let start = self.position;
        let kind = match self.peek() {
            ARRAY | MAP | STRUCT => self.nested(Self::nested_type)?,
            INTERVAL => self.interval_type()?,
            kind if kind.is_name() => self.atomic_type()?,
            _ => return Err(self.expected("a type")),
        };
        Ok(Type { kind, span: self.span_from(start) })
    }

    /// `a INT, b STRING`, as a struct.
    pub fn schema(&mut self) -> Result<Type> {
        let start = self.position;
        let fields = self.list(Self::struct_field)?;
        Ok(Type { kind: TypeKind::Struct(fields), span: self.span_from(start) })
    }

    fn nested_type(&mut self) -> Result<TypeKind> {
        let start = self.position;
        let keyword = self.advance();
        if keyword == STRUCT && (self.eat(NotEqual) || self.eat_all(&[Less, Greater])) {
            return Ok(TypeKind::Struct(vec![]));
        }
        if !self.eat(Less) {
            let class = match keyword {
                ARRAY => "INCOMPLETE_TYPE_DEFINITION.ARRAY",
                MAP => "INCOMPLETE_TYPE_DEFINITION.MAP",
                _ => "INCOMPLETE_TYPE_DEFINITION.STRUCT",
            };
            return self.refuse(start, class, format!("{keyword:?} must say what it holds, between < and >."));
        }
        let kind = match keyword {
            ARRAY => TypeKind::Array(Box::new(self.data_type()?)),
            MAP => {
                let key = self.data_type()?;
                self.expect(Comma)?;
                TypeKind::Map(Box::new(key), Box::new(self.data_type()?))
            }
            _ => TypeKind::Struct(self.list(Self::struct_field)?),
        };
        self.expect(Greater)?;
        Ok(kind)
    }

    pub(super) fn struct_field(&mut self) -> Result<StructField> {
        let name = self.ident()?;
        self.eat(Colon);
        let data_type = self.data_type()?;
        let not_null = self.eat_not(&[NULL])?;
        Ok(StructField { name, data_type, not_null, comment: self.after(&[COMMENT], Self::string)? })
    }

    fn interval_type(&mut self) -> Result<TypeKind> {
        let start = self.position;
        self.advance();
        if !matches!(self.peek(), YEAR | MONTH | DAY | HOUR | MINUTE | SECOND) {
            return Ok(TypeKind::CalendarInterval);
        }
        let from = self.time_unit()?;
        if !self.eat(TO) {
            return Ok(TypeKind::Interval { from, to: from });
        }
        let to = match (from, self.peek()) {
            (TimeUnit::Year | TimeUnit::Month, MONTH)
            | (TimeUnit::Day | TimeUnit::Hour | TimeUnit::Minute, HOUR | MINUTE | SECOND) => self.time_unit()?,
            _ => return Err(self.expected("a smaller unit of the same kind")),
        };
        if to <= from {
            let message = format!("There are no intervals from {} to {}.", from.name(), to.name());
            return self.refuse(start, "UNSUPPORTED_DATATYPE", message);
        }
        Ok(TypeKind::Interval { from, to })
    }

    fn atomic_type(&mut self) -> Result<TypeKind> {
        let start = self.position;
        let name = self.word()?.text.to_ascii_uppercase();
        if matches!(name.as_str(), "GEOMETRY" | "GEOGRAPHY") {
            return Err(Error::not_implemented(format!("The type {name}")).at(self.span_from(start)));
        }
        let sizes: Vec<u32> = if self.at(LeftParen) { self.parenthesized_list(Self::integer)? } else { vec![] };
        Ok(match (name.as_str(), sizes.as_slice()) {
            ("VOID", []) => TypeKind::Void,
            ("BOOLEAN", []) => TypeKind::Boolean,
            ("TINYINT" | "BYTE", []) => TypeKind::Byte,
            ("SMALLINT" | "SHORT", []) => TypeKind::Short,
            ("INT" | "INTEGER", []) => TypeKind::Int,
            ("BIGINT" | "LONG", []) => TypeKind::Long,
            ("FLOAT" | "REAL", []) => TypeKind::Float,
            ("DOUBLE", []) if self.options.hive && self.eat(PRECISION) => TypeKind::Double,
            ("DOUBLE", []) => TypeKind::Double,
            ("DECIMAL" | "DEC" | "NUMERIC", []) => TypeKind::Decimal { precision: 10, scale: 0 },
            ("DECIMAL" | "DEC" | "NUMERIC", &[precision]) => TypeKind::Decimal { precision, scale: 0 },
            ("DECIMAL" | "DEC" | "NUMERIC", &[precision, scale]) => TypeKind::Decimal { precision, scale },
            ("STRING", []) => {
                TypeKind::String { collation: self.after(&[COLLATE], Self::name)?.and_then(|mut name| name.pop()) }
            }
            ("CHAR" | "CHARACTER", &[length]) => TypeKind::Char(length),
            ("VARCHAR", &[length]) => TypeKind::Varchar(length),
            ("CHAR" | "CHARACTER" | "VARCHAR", []) => {
                return self.refuse(
                    start,
                    "DATATYPE_MISSING_SIZE",
                    format!("{name} needs a length, as in {name}(10)."),
                );
            }
            ("BINARY", []) => TypeKind::Binary,
            ("DATE", []) => TypeKind::Date,
            ("TIME", [] | [_]) => {
                self.eat_all(&[WITHOUT, TIME, ZONE]);
                TypeKind::Time(sizes.first().copied())
            }
            ("TIMESTAMP", []) if self.eat_all(&[WITHOUT, TIME, ZONE]) => TypeKind::TimestampNtz,
            ("TIMESTAMP", []) => TypeKind::Timestamp,
            ("TIMESTAMP_LTZ", []) => TypeKind::TimestampLtz,
            ("TIMESTAMP_NTZ", []) => TypeKind::TimestampNtz,
            ("VARIANT", []) => TypeKind::Variant,
            _ => {
                let known = ["BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL", "STRING"];
                let known = known.into_iter().chain(["VARCHAR", "BINARY", "DATE", "TIMESTAMP"]);
                let form = if sizes.is_empty() { "" } else { " with such a size" };
                let error = Error::new("UNSUPPORTED_DATATYPE", format!("There is no type {name}{form}."));
                return Err(error.with_nearest(&name, known).at(self.span_from(start)));
            }
        })
    }
}
