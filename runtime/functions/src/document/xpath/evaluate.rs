//! Evaluating XPath expressions.

use std::borrow::Cow;

use roxmltree::Node;

use super::syntax::{Axis, Expr, Test};

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Node(Node<'a, 'a>),
    /// An element, and the position of one of its attributes.
    Attribute(Node<'a, 'a>, usize),
}

impl<'a> Item<'a> {
    fn node(self) -> Node<'a, 'a> {
        let (Self::Node(node) | Self::Attribute(node, _)) = self;
        node
    }

    fn document_order(&self) -> (usize, Option<usize>) {
        (self.node().id().get_usize(), if let Self::Attribute(_, position) = self { Some(*position) } else { None })
    }

    fn name(self) -> &'a str {
        match self {
            Self::Node(node) => node.tag_name().name(),
            Self::Attribute(element, position) => {
                element.attributes().nth(position).map_or("", |attribute| attribute.name())
            }
        }
    }

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Attribute(element, position) => {
                element.attributes().nth(position).map_or("", |attribute| attribute.value()).into()
            }
            Self::Node(node) if node.has_children() => {
                node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
            }
            Self::Node(node) => node.text().unwrap_or_default().into(),
        }
    }

    /// In the axis's own order, which for ancestors and preceding siblings is backwards.
    fn along(self, axis: Axis) -> Vec<Self> {
        let (node, is_attribute) = (self.node(), matches!(self, Self::Attribute(..)));
        let nodes = |nodes: &mut dyn Iterator<Item = Node<'a, 'a>>| nodes.map(Self::Node).collect::<Vec<_>>();
        let ancestors = || node.ancestors().skip(usize::from(!is_attribute));
        match axis {
            Axis::Itself => vec![self],
            Axis::Parent => nodes(&mut ancestors().take(1)),
            Axis::Ancestor => nodes(&mut ancestors()),
            Axis::AncestorOrSelf => [vec![self], nodes(&mut ancestors())].concat(),
            _ if is_attribute => Vec::new(),
            Axis::Child => nodes(&mut node.children()),
            Axis::Descendant => nodes(&mut node.descendants().skip(1)),
            Axis::DescendantOrSelf => nodes(&mut node.descendants()),
            Axis::FollowingSibling => nodes(&mut node.next_siblings().skip(1)),
            Axis::PrecedingSibling => nodes(&mut node.prev_siblings().skip(1)),
            Axis::Attribute => (0..node.attributes().len()).map(|position| Self::Attribute(node, position)).collect(),
        }
    }

    fn passes(self, test: &Test) -> bool {
        match (test, self) {
            (Test::AnyNode, _) => true,
            (Test::AnyName, _) => !self.name().is_empty(),
            (Test::Name(name), _) => self.name() == name,
            (Test::Text, Self::Node(node)) => node.is_text(),
            (Test::Comment, Self::Node(node)) => node.is_comment(),
            _ => false,
        }
    }
}

pub(super) enum Outcome<'a> {
    /// In document order.
    Items(Vec<Item<'a>>),
    Text(Cow<'a, str>),
    Number(f64),
    Boolean(bool),
}

impl<'a> Outcome<'a> {
    fn of_items(mut items: Vec<Item<'a>>) -> Self {
        items.sort_by_key(Item::document_order);
        items.dedup_by_key(|item| item.document_order());
        Self::Items(items)
    }

    fn items(self) -> Vec<Item<'a>> {
        if let Self::Items(items) = self { items } else { Vec::new() }
    }

    pub fn text(&self) -> Cow<'a, str> {
        match self {
            Self::Items(items) => items.first().map(|first| first.text()).unwrap_or_default(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Self::Boolean(value) => value.to_string().into(),
        }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Boolean(value) => f64::from(*value),
            _ => Some(self.text().trim())
                .filter(|text| !text.contains(|c: char| c.is_alphabetic() || c == '+'))
                .and_then(|text| text.parse().ok())
                .unwrap_or(f64::NAN),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Items(items) => !items.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Boolean(value) => *value,
        }
    }

    /// A set of items compares as any one of them does.
    fn compare(&self, operator: &str, other: &Self) -> bool {
        let is_equality = matches!(operator, "=" | "!=");
        match (self, other) {
            (Self::Boolean(_), _) | (_, Self::Boolean(_)) if is_equality => {
                (self.is_true() == other.is_true()) == (operator == "=")
            }
            (Self::Items(items), _) => items.iter().any(|item| Self::Text(item.text()).compare(operator, other)),
            (_, Self::Items(items)) => items.iter().any(|item| self.compare(operator, &Self::Text(item.text()))),
            (Self::Text(a), Self::Text(b)) if is_equality => (a == b) == (operator == "="),
            _ => match self.number().partial_cmp(&other.number()) {
                _ if operator == "!=" => self.number() != other.number(),
                Some(order) => operator.contains(["<", "=", ">"][(order as i8 + 1) as usize]),
                None => false,
            },
        }
    }
}

/// The item that an expression is evaluated for, and its place among its fellows.
#[derive(Clone, Copy)]
pub(super) struct Focus<'a> {
    pub item: Item<'a>,
    pub position: usize,
    pub size: usize,
}

impl<'a> Focus<'a> {
    pub fn evaluate(self, expr: &'a Expr) -> Outcome<'a> {
        match expr {
            Expr::Number(number) => Outcome::Number(*number),
            Expr::Text(text) => Outcome::Text(text.into()),
            Expr::Current => Outcome::Items(vec![self.item]),
            Expr::Root => Outcome::Items(vec![Item::Node(self.item.node().document().root())]),
            Expr::Filter(base, predicates) if predicates.is_empty() => self.evaluate(base),
            Expr::Filter(base, predicates) => Outcome::Items(filter(self.evaluate(base).items(), predicates)),
            Expr::Step { from, axis, test, predicates } => {
                let reached = |item: Item<'a>| {
                    filter(item.along(*axis).into_iter().filter(|item| item.passes(test)).collect(), predicates)
                };
                Outcome::of_items(self.evaluate(from).items().into_iter().flat_map(reached).collect())
            }
            Expr::Binary(operator, operands) => {
                binary(operator, self.evaluate(&operands[0]), self.evaluate(&operands[1]))
            }
            Expr::Call(name, args) if args.is_empty() => self.call(name, vec![Outcome::Items(vec![self.item])]),
            Expr::Call(name, args) => self.call(name, args.iter().map(|arg| self.evaluate(arg)).collect()),
        }
    }

    fn call(self, name: &str, mut args: Vec<Outcome<'a>>) -> Outcome<'a> {
        let round = |number: f64| (number + 0.5).floor();
        let text = |position: usize| args[position].text();
        let owned = |text: String| Outcome::Text(text.into());
        match name {
            "last" => Outcome::Number(self.size as f64),
            "position" => Outcome::Number(self.position as f64),
            "true" | "false" => Outcome::Boolean(name == "true"),
            "boolean" | "not" => Outcome::Boolean(args[0].is_true() == (name == "boolean")),
            "count" => Outcome::Number(args.remove(0).items().len() as f64),
            "sum" => Outcome::Number(
                args.remove(0).items().iter().fold(0.0, |sum, item| sum + Outcome::Text(item.text()).number()),
            ),
            "number" => Outcome::Number(args[0].number()),
            "floor" => Outcome::Number(args[0].number().floor()),
            "ceiling" => Outcome::Number(args[0].number().ceil()),
            "round" => Outcome::Number(round(args[0].number())),
            "name" | "local-name" => {
                Outcome::Text(args.remove(0).items().first().map_or("", |item| item.name()).into())
            }
            "string-length" => Outcome::Number(text(0).encode_utf16().count() as f64),
            "normalize-space" => owned(text(0).split_ascii_whitespace().collect::<Vec<_>>().join(" ")),
            "contains" => Outcome::Boolean(text(0).contains(&*text(1))),
            "starts-with" => Outcome::Boolean(text(0).starts_with(&*text(1))),
            "substring-before" => owned(text(0).split_once(&*text(1)).unwrap_or_default().0.into()),
            "substring-after" => owned(text(0).split_once(&*text(1)).unwrap_or_default().1.into()),
            "substring" => {
                let start = round(args[1].number());
                let kept = start..args.get(2).map_or(f64::INFINITY, |length| start + round(length.number()));
                owned(
                    text(0)
                        .chars()
                        .zip(1..)
                        .filter(|&(_, place)| kept.contains(&f64::from(place)))
                        .map(|(c, _)| c)
                        .collect(),
                )
            }
            "translate" => {
                let replacement = |c: char| {
                    text(1).chars().position(|known| known == c).map_or(Some(c), |at| text(2).chars().nth(at))
                };
                owned(text(0).chars().filter_map(replacement).collect())
            }
            _ => owned(args.iter().map(Outcome::text).collect()),
        }
    }
}

fn filter<'a>(items: Vec<Item<'a>>, predicates: &'a [Expr]) -> Vec<Item<'a>> {
    predicates.iter().fold(items, |items, predicate| {
        let size = items.len();
        let holds = |&(item, position): &(Item<'a>, usize)| match (Focus { item, position, size }).evaluate(predicate) {
            Outcome::Number(wanted) => wanted == position as f64,
            outcome => outcome.is_true(),
        };
        items.into_iter().zip(1..).filter(holds).map(|(item, _)| item).collect()
    })
}

fn binary<'a>(operator: &str, left: Outcome<'a>, right: Outcome<'a>) -> Outcome<'a> {
    match operator {
        "or" => Outcome::Boolean(left.is_true() || right.is_true()),
        "and" => Outcome::Boolean(left.is_true() && right.is_true()),
        "|" => Outcome::of_items([left.items(), right.items()].concat()),
        "+" => Outcome::Number(left.number() + right.number()),
        "-" => Outcome::Number(left.number() - right.number()),
        "*" => Outcome::Number(left.number() * right.number()),
        "div" => Outcome::Number(left.number() / right.number()),
        "mod" => Outcome::Number(left.number() % right.number()),
        _ => Outcome::Boolean(left.compare(operator, &right)),
    }
}
