//! Parsing XPath expressions.

use firesteel_diagnostic::{Error, Result};

pub(super) enum Expr {
    Number(f64),
    Text(String),
    Binary(&'static str, Box<[Expr; 2]>),
    Call(&'static str, Vec<Expr>),
    Root,
    Current,
    /// What is along an axis from each item of an expression.
    Step {
        from: Box<Expr>,
        axis: Axis,
        test: Test,
        predicates: Vec<Expr>,
    },
    Filter(Box<Expr>, Vec<Expr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Child,
    Descendant,
    DescendantOrSelf,
    Parent,
    Ancestor,
    AncestorOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Attribute,
    Itself,
}

pub(super) enum Test {
    Name(String),
    AnyName,
    AnyNode,
    Text,
    Comment,
}

/// From the loosest to the tightest. A longer operator comes before one that it starts with.
const OPERATORS: [&[&str]; 7] =
    [&["or"], &["and"], &["!=", "="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "div", "mod"], &["|"]];

/// Each with its fewest and most arguments.
const FUNCTIONS: [(&str, usize, usize); 24] = [
    ("last", 0, 0),
    ("position", 0, 0),
    ("true", 0, 0),
    ("false", 0, 0),
    ("count", 1, 1),
    ("sum", 1, 1),
    ("not", 1, 1),
    ("boolean", 1, 1),
    ("floor", 1, 1),
    ("ceiling", 1, 1),
    ("round", 1, 1),
    ("name", 0, 1),
    ("local-name", 0, 1),
    ("string", 0, 1),
    ("number", 0, 1),
    ("string-length", 0, 1),
    ("normalize-space", 0, 1),
    ("concat", 2, usize::MAX),
    ("contains", 2, 2),
    ("starts-with", 2, 2),
    ("substring-before", 2, 2),
    ("substring-after", 2, 2),
    ("substring", 2, 3),
    ("translate", 3, 3),
];

/// Java limits an expression to 100 operators, which keeps the tree shallow.
const MAX_PARTS: usize = 200;

pub(super) fn parse(path: &str) -> Result<Expr> {
    let mut parser = Parser { rest: path, parts: 0 };
    parser.binary(0).filter(|_| parser.rest.trim().is_empty()).ok_or_else(|| {
        Error::new(
            "INVALID_PARAMETER_VALUE.XPATH",
            format!("The XPath expression '{path}' cannot be read from '{}' on.", parser.rest),
        )
    })
}

struct Parser<'a> {
    rest: &'a str,
    parts: usize,
}

impl<'a> Parser<'a> {
    fn skip(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn count_part(&mut self) -> Option<()> {
        self.parts += 1;
        (self.parts <= MAX_PARTS).then_some(())
    }

    /// The name that comes next, and what follows it.
    fn peek_name(&self) -> (&'a str, &'a str) {
        let rest = self.rest.trim_start();
        let length = rest.find(|c: char| !c.is_alphanumeric() && !"-_.:".contains(c)).unwrap_or(rest.len());
        let (name, after) = rest.split_at(rest[..length].find("::").unwrap_or(length));
        (name, after.trim_start())
    }

    fn binary(&mut self, level: usize) -> Option<Expr> {
        let Some(operators) = OPERATORS.get(level) else { return self.path() };
        if level + 1 == OPERATORS.len() && self.skip("-") {
            self.count_part()?;
            return Some(Expr::Binary("-", Box::new([Expr::Number(0.0), self.binary(level)?])));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.skip(operator)) {
            left = Expr::Binary(operator, Box::new([left, self.binary(level + 1)?]));
        }
        Some(left)
    }

    fn path(&mut self) -> Option<Expr> {
        self.count_part()?;
        let rest = self.rest.trim_start();
        let mut path = if let Some(after) = rest.strip_prefix('/') {
            if !after.trim_start().starts_with(|c: char| c.is_alphabetic() || "/.@*_".contains(c)) {
                self.rest = after;
            }
            Expr::Root
        } else {
            match self.primary()? {
                Some(primary) => Expr::Filter(Box::new(primary), self.predicates()?),
                None => self.step(Expr::Current)?,
            }
        };
        while self.skip("/") {
            if self.skip("/") {
                path = Expr::Step {
                    from: Box::new(path),
                    axis: Axis::DescendantOrSelf,
                    test: Test::AnyNode,
                    predicates: Vec::new(),
                };
            }
            path = self.step(path)?;
        }
        Some(path)
    }

    /// `Some(None)` if what comes is a step instead.
    fn primary(&mut self) -> Option<Option<Expr>> {
        let (rest, (name, after)) = (self.rest.trim_start(), self.peek_name());
        let digits = &rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len())];
        let expr = if let Ok(number) = digits.parse() {
            self.skip(digits);
            Expr::Number(number)
        } else if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.skip(quote)) {
            let text;
            (text, self.rest) = self.rest.split_once(quote)?;
            Expr::Text(text.into())
        } else if self.skip("(") {
            self.binary(0).filter(|_| self.skip(")"))?
        } else if let Some(&(name, fewest, most)) =
            FUNCTIONS.iter().find(|(known, ..)| *known == name && after.starts_with('('))
        {
            self.rest = &after[1..];
            let mut args = Vec::new();
            while !self.skip(")") {
                args.push((args.is_empty() || self.skip(",")).then(|| self.binary(0))??);
            }
            (fewest..=most).contains(&args.len()).then_some(Expr::Call(name, args))?
        } else {
            return Some(None);
        };
        Some(Some(expr))
    }

    fn step(&mut self, from: Expr) -> Option<Expr> {
        self.count_part()?;
        let (axis, test) = if self.skip("..") {
            (Axis::Parent, Test::AnyNode)
        } else if self.skip(".") {
            (Axis::Itself, Test::AnyNode)
        } else {
            (self.axis()?, self.test()?)
        };
        Some(Expr::Step { from: Box::new(from), axis, test, predicates: self.predicates()? })
    }

    fn axis(&mut self) -> Option<Axis> {
        let (name, after) = self.peek_name();
        let Some(after) = after.strip_prefix("::") else {
            return Some(if self.skip("@") { Axis::Attribute } else { Axis::Child });
        };
        self.rest = after;
        Some(match name {
            "child" => Axis::Child,
            "descendant" => Axis::Descendant,
            "descendant-or-self" => Axis::DescendantOrSelf,
            "parent" => Axis::Parent,
            "ancestor" => Axis::Ancestor,
            "ancestor-or-self" => Axis::AncestorOrSelf,
            "following-sibling" => Axis::FollowingSibling,
            "preceding-sibling" => Axis::PrecedingSibling,
            "attribute" => Axis::Attribute,
            "self" => Axis::Itself,
            _ => return None,
        })
    }

    fn test(&mut self) -> Option<Test> {
        if self.skip("*") {
            return Some(Test::AnyName);
        }
        let name;
        (name, self.rest) = Some(self.peek_name()).filter(|(name, _)| !name.is_empty())?;
        match name {
            _ if !self.skip("(") => Some(Test::Name(name.into())),
            _ if !self.skip(")") => None,
            "node" => Some(Test::AnyNode),
            "text" => Some(Test::Text),
            "comment" => Some(Test::Comment),
            _ => None,
        }
    }

    fn predicates(&mut self) -> Option<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.skip("[") {
            predicates.push(self.binary(0).filter(|_| self.skip("]"))?);
        }
        Some(predicates)
    }
}
