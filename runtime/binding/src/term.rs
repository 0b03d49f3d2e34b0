//! What goes into binding a call, and what comes out.

use std::sync::Arc;

use firesteel_expr::{CompareOp, ScalarFunction};
use firesteel_types::{DataType, Value};

/// What the resolver knows of one argument.
#[derive(Clone, Debug)]
pub struct Argument {
    pub data_type: DataType,
    pub nullable: bool,
    /// The value, if the argument can be folded to one.
    pub constant: Option<Value>,
    /// Written as a literal, which decimal typing and a few implicit casts treat specially.
    pub is_literal: bool,
    /// The name of the column or alias, which `struct` gives to its field.
    pub name: Option<Arc<str>>,
    /// The parameter that `parameter => value` named.
    pub parameter: Option<Arc<str>>,
    /// How many parameters it has, if it is a lambda.
    pub lambda_arity: Option<usize>,
}

impl Argument {
    pub fn new(data_type: DataType, nullable: bool) -> Self {
        Self { data_type, nullable, constant: None, is_literal: false, name: None, parameter: None, lambda_arity: None }
    }

    pub fn literal(value: Value, data_type: DataType) -> Self {
        let nullable = value.is_null();
        Self { constant: Some(value), is_literal: true, ..Self::new(data_type, nullable) }
    }

    pub fn lambda(arity: usize) -> Self {
        Self { lambda_arity: Some(arity), ..Self::new(DataType::Null, true) }
    }
}

/// A typed expression over the arguments of a call, with its implicit casts and defaults spelt out.
#[derive(Clone, Debug)]
pub struct Term {
    pub kind: TermKind,
    pub data_type: DataType,
    pub nullable: bool,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    Argument(usize),
    Literal(Value),
    Call(Arc<ScalarFunction>, Vec<Term>),
    /// The lambda at this position among the arguments. Inside the term, that argument stands for the lambda's body.
    Lambda(usize, Box<Term>),
    Compare(CompareOp, Box<[Term; 2]>),
    And(Vec<Term>),
    Or(Vec<Term>),
    Not(Box<Term>),
    IsNull(Box<Term>),
    In(Box<Term>, Vec<Term>),
    Case(Vec<(Term, Term)>, Box<Term>),
    Coalesce(Vec<Term>),
}

impl Term {
    pub fn argument(position: usize, argument: &Argument) -> Self {
        Self { kind: TermKind::Argument(position), data_type: argument.data_type.clone(), nullable: argument.nullable }
    }

    pub fn literal(value: Value, data_type: DataType) -> Self {
        Self { nullable: value.is_null(), kind: TermKind::Literal(value), data_type }
    }

    pub fn null(data_type: DataType) -> Self {
        Self::literal(Value::Null, data_type)
    }

    /// The operands must be of one type.
    pub fn compare(op: CompareOp, left: Self, right: Self) -> Self {
        let nullable = op != CompareOp::NullSafeEq && (left.nullable || right.nullable);
        Self::condition(TermKind::Compare(op, Box::new([left, right])), nullable)
    }

    pub fn and(self, other: Self) -> Self {
        let nullable = self.nullable || other.nullable;
        Self::condition(TermKind::And(vec![self, other]), nullable)
    }

    pub fn or(self, other: Self) -> Self {
        let nullable = self.nullable || other.nullable;
        Self::condition(TermKind::Or(vec![self, other]), nullable)
    }

    pub fn negated(self) -> Self {
        let nullable = self.nullable;
        Self::condition(TermKind::Not(Box::new(self)), nullable)
    }

    pub fn null_test(self) -> Self {
        Self::condition(TermKind::IsNull(Box::new(self)), false)
    }

    pub fn among(self, items: Vec<Self>) -> Self {
        let nullable = self.nullable || items.iter().any(|item| item.nullable);
        Self::condition(TermKind::In(Box::new(self), items), nullable)
    }

    /// The results must be of one type.
    pub fn case(branches: Vec<(Self, Self)>, otherwise: Self) -> Self {
        let nullable = otherwise.nullable || branches.iter().any(|(_, result)| result.nullable);
        Self { data_type: otherwise.data_type.clone(), nullable, kind: TermKind::Case(branches, Box::new(otherwise)) }
    }

    /// There must be at least one operand, and all of one type.
    pub fn coalesce(operands: Vec<Self>) -> Self {
        let (data_type, nullable) = (operands[0].data_type.clone(), operands.iter().all(|operand| operand.nullable));
        Self { kind: TermKind::Coalesce(operands), data_type, nullable }
    }

    /// The same term, over `arguments` in place of its own. It must hold no lambda.
    pub fn substituted(mut self, arguments: &[Self]) -> Self {
        self.substitute(arguments);
        self
    }

    fn substitute(&mut self, arguments: &[Self]) {
        let operands: Vec<&mut Self> = match &mut self.kind {
            TermKind::Argument(position) => return *self = arguments[*position].clone(),
            TermKind::Literal(_) | TermKind::Lambda(..) => return,
            TermKind::Call(_, list) | TermKind::And(list) | TermKind::Or(list) | TermKind::Coalesce(list) => {
                list.iter_mut().collect()
            }
            TermKind::Compare(_, pair) => pair.iter_mut().collect(),
            TermKind::Not(operand) | TermKind::IsNull(operand) => vec![operand],
            TermKind::In(operand, list) => list.iter_mut().chain([&mut **operand]).collect(),
            TermKind::Case(branches, otherwise) => {
                branches.iter_mut().flat_map(|(when, then)| [when, then]).chain([&mut **otherwise]).collect()
            }
        };
        operands.into_iter().for_each(|operand| operand.substitute(arguments));
    }

    fn condition(kind: TermKind, nullable: bool) -> Self {
        Self { kind, data_type: DataType::Boolean, nullable }
    }
}

/// A bound call.
#[derive(Clone, Debug)]
pub struct Bound {
    pub term: Term,
    pub naming: Naming,
}

/// How Spark names a result column that has no alias.
#[derive(Clone, Debug, Default)]
pub struct Naming(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Argument(usize),
}

impl Naming {
    pub fn render(&self, argument_names: &[impl AsRef<str>]) -> String {
        let pieces = self.0.iter().map(|piece| match piece {
            Piece::Text(text) => text.as_str(),
            Piece::Argument(position) => argument_names.get(*position).map_or("", AsRef::as_ref),
        });
        pieces.collect()
    }

    pub fn argument(position: usize) -> Self {
        Self(vec![Piece::Argument(position)])
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    /// Fills in a template: `$0` to `$9` stand for one of `parts`, and `$*` for all of them, with commas between.
    pub fn template(template: &str, parts: &[Self]) -> Self {
        let mut segments = template.split('$');
        let mut naming = Self::text(segments.next().unwrap_or_default());
        for (key, text) in segments.filter_map(|segment| segment.split_at_checked(1)) {
            let chosen = key.parse().map_or(parts, |index: usize| parts.get(index..=index).unwrap_or_default());
            for (index, part) in chosen.iter().enumerate() {
                naming.0.extend((index > 0).then(|| Piece::Text(", ".into())));
                naming.0.extend_from_slice(&part.0);
            }
            naming.0.push(Piece::Text(text.into()));
        }
        naming
    }
}

impl FromIterator<Self> for Naming {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}
