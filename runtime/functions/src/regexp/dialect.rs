//! Java's regular expressions, rewritten for the `regex` and `fancy-regex` crates.

use std::fmt::Write;
use std::str::Chars;

pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END_CLASS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_NESTING: usize = 200;

pub(super) struct Translation {
    pub pattern: String,
    /// It has look-around, back-references or atomic parts.
    pub backtracks: bool,
    pub anchors: Anchors,
}

/// Which texts an anchor would treat otherwise than as the start or end of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Anchors {
    None,
    EndingInLineEnd,
    WithLineEnds,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multi_line: bool,
    unix_lines: bool,
    comments: bool,
}

struct Translator<'a> {
    rest: Chars<'a>,
    flags: Flags,
    /// The flags to go back to at the end of each open group.
    enclosing: Vec<Flags>,
    exact_anchors: bool,
    out: Translation,
}

/// `None` if Java would refuse the pattern for a reason that the crates would not.
///
/// Java's `$` also matches before a final line end, which takes look-ahead. Without `exact_anchors` it is written as
/// the end of the text, which is far quicker and, as [`Translation::anchors`] tells, right for most texts.
pub(super) fn translate(pattern: &str, exact_anchors: bool) -> Option<Translation> {
    let out = Translation { pattern: String::new(), backtracks: false, anchors: Anchors::None };
    let mut translator =
        Translator { rest: pattern.chars(), flags: Flags::default(), enclosing: Vec::new(), exact_anchors, out };
    translator.sequence()?;
    Some(translator.out)
}

impl<'a> Translator<'a> {
    fn push(&mut self, text: &str) {
        self.out.pattern.push_str(text);
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.as_str().strip_prefix(prefix).map(|rest| self.rest = rest.chars()).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (text, rest) = self.rest.as_str().split_once(end)?;
        self.rest = rest.chars();
        Some(text)
    }

    fn sequence(&mut self) -> Option<()> {
        let mut can_repeat = false;
        while let Some(c) = self.rest.next() {
            match c {
                _ if self.flags.comments && c.is_ascii_whitespace() => continue,
                '#' if self.flags.comments => {
                    self.rest.find(|&c| c == '\n');
                    continue;
                }
                '*' | '+' | '?' | '{' => can_repeat.then(|| self.quantifier(c))??,
                '\\' => self.escape(false)?,
                '[' => self.class(0)?,
                '(' => self.open_group()?,
                ')' => {
                    self.flags = self.enclosing.pop()?;
                    self.push(")");
                }
                '|' => self.push("|"),
                '.' if self.flags.dot_all => self.push("(?s:.)"),
                '.' => self.push(&format!("[^{}]", self.line_ends())),
                '^' if self.flags.multi_line => {
                    self.anchor(
                        Anchors::WithLineEnds,
                        r"\A",
                        &format!(r"(?:\A|(?<=[{}])(?!(?<=\r)\n))(?!\z)", self.line_ends()),
                    );
                }
                '^' => self.push(r"\A"),
                '$' if self.flags.multi_line => {
                    self.anchor(
                        Anchors::WithLineEnds,
                        r"\z",
                        &format!(r"(?:\z|(?=[{}])(?!(?<=\r)\n))", self.line_ends()),
                    );
                }
                '$' => self.end_anchor(),
                _ => self.literal(c, false),
            }
            can_repeat = !matches!(c, '*' | '+' | '?' | '{' | '(' | '|');
        }
        Some(())
    }

    fn line_ends(&self) -> &'static str {
        if self.flags.unix_lines { r"\n" } else { LINE_END_CLASS }
    }

    fn anchor(&mut self, matters_for: Anchors, simple: &str, exact: &str) {
        self.out.anchors = self.out.anchors.max(matters_for);
        self.out.backtracks |= self.exact_anchors;
        self.push(if self.exact_anchors { exact } else { simple });
    }

    fn end_anchor(&mut self) {
        let exact = format!(r"(?:(?=(?:\r\n|[{}])?\z)(?!(?<=\r)\n))", self.line_ends());
        self.anchor(Anchors::EndingInLineEnd, r"\z", if self.flags.unix_lines { r"(?=\n?\z)" } else { &exact });
    }

    fn quantifier(&mut self, first: char) -> Option<()> {
        self.out.pattern.push(first);
        if first == '{' {
            let bounds = self.until("}").filter(|bounds| bounds.starts_with(|c: char| c.is_ascii_digit()))?;
            self.push(&format!("{bounds}}}"));
        }
        if self.skip("?") {
            self.push("?");
        } else if self.skip("+") {
            self.out.backtracks = true;
            self.push("+");
        }
        Some(())
    }

    fn open_group(&mut self) -> Option<()> {
        (self.enclosing.len() < MAX_NESTING).then(|| self.enclosing.push(self.flags))?;
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.skip(kind)) {
            self.out.backtracks = true;
            self.push(&format!("({kind}"));
        } else if self.skip("?<") {
            let name = self.until(">").filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric()))?;
            self.push(&format!("(?P<{name}>"));
        } else if self.skip("?") {
            self.flag_group()?;
        } else {
            self.push("(");
        }
        Some(())
    }

    /// What follows `(?`: flags, then `)` or `:`.
    fn flag_group(&mut self) -> Option<()> {
        let (mut on, before) = (true, self.flags.ignore_case);
        let end = loop {
            match self.rest.next()? {
                '-' => on = false,
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                's' => self.flags.dot_all = on,
                'm' => self.flags.multi_line = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                end @ (')' | ':') => break end,
                _ => return None,
            }
        };
        let case = if self.flags.ignore_case { "i" } else { "-i" };
        if end == ')' {
            self.enclosing.pop();
        }
        if end == ':' || before != self.flags.ignore_case {
            self.push(&format!("(?{case}{end}"));
        }
        Some(())
    }

    fn literal(&mut self, c: char, in_class: bool) {
        let keeps_case = !c.is_ascii() && self.flags.ignore_case && !self.flags.unicode_case && !in_class;
        _ = match c {
            _ if c.is_ascii_alphanumeric() => self.out.pattern.write_char(c),
            _ if keeps_case => write!(self.out.pattern, r"(?-i:\x{{{:x}}})", c as u32),
            _ => write!(self.out.pattern, r"\x{{{:x}}}", c as u32),
        };
    }

    /// What follows `[`.
    fn class(&mut self, depth: usize) -> Option<()> {
        (depth < MAX_NESTING).then(|| self.push("["))?;
        if self.skip("^") {
            self.push("^");
        }
        let (start, mut can_start_range) = (self.out.pattern.len(), false);
        loop {
            let (c, before) = (self.rest.next()?, self.out.pattern.len());
            let is_range = c == '-' && can_start_range && !self.rest.as_str().starts_with([']', '[']);
            match c {
                ']' if before > start => break,
                _ if self.flags.comments && c.is_ascii_whitespace() => continue,
                '[' => self.class(depth + 1)?,
                '&' if self.skip("&") => self.push("&&"),
                '\\' => self.escape(true)?,
                _ if is_range => self.push("-"),
                _ => self.literal(c, true),
            }
            let written = &self.out.pattern[before..];
            let is_single = written.starts_with(r"\x") || (written.len() == 1 && !is_range);
            can_start_range = is_single && !self.out.pattern[..before].ends_with('-');
        }
        self.push("]");
        Some(())
    }

    /// What follows a backslash.
    fn escape(&mut self, in_class: bool) -> Option<()> {
        let c = self.rest.next()?;
        match c {
            'Q' => {
                let quoted =
                    self.until(r"\E").unwrap_or_else(|| std::mem::replace(&mut self.rest, "".chars()).as_str());
                quoted.chars().for_each(|c| self.literal(c, in_class));
            }
            'd' | 'D' | 'w' | 'W' | 's' | 'S' if self.flags.unicode_classes => self.push(&format!(r"\{c}")),
            'd' | 'D' | 'w' | 'W' | 's' | 'S' | 'h' | 'H' | 'v' | 'V' => {
                let members = match c.to_ascii_lowercase() {
                    'd' => "0-9",
                    'w' => "0-9A-Za-z_",
                    's' => r"\x20\t\n\x0b\x0c\r",
                    'h' => r"\x20\t\xa0\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}",
                    _ => r"\n\x0b\x0c\r\x{85}\x{2028}\x{2029}",
                };
                self.members(members, c.is_ascii_uppercase());
            }
            'p' | 'P' => {
                let name = if self.skip("{") { self.until("}")?.to_owned() } else { self.rest.next()?.to_string() };
                self.members(&property(&name)?, c == 'P');
            }
            'b' | 'B' | 'A' | 'z' if !in_class => self.push(&format!(r"\{c}")),
            'Z' if !in_class => self.end_anchor(),
            'R' if !in_class => self.push(&format!(r"(?:\r\n|[\x0b\x0c{LINE_END_CLASS}])")),
            '1'..='9' | 'G' if !in_class => {
                self.out.backtracks = true;
                self.push(&format!(r"(?:\{c})"));
            }
            'k' if !in_class && self.skip("<") => {
                let name = self.until(">")?;
                self.out.backtracks = true;
                self.push(&format!(r"\k<{name}>"));
            }
            _ => {
                let meant = self.escaped_char(c)?;
                self.literal(meant, in_class);
            }
        }
        Some(())
    }

    fn members(&mut self, members: &str, negated: bool) {
        self.push(&format!("[{}{members}]", if negated { "^" } else { "" }));
    }

    fn escaped_char(&mut self, c: char) -> Option<char> {
        let code = match c {
            't' => 0x09,
            'n' => 0x0a,
            'f' => 0x0c,
            'r' => 0x0d,
            'a' => 0x07,
            'e' => 0x1b,
            'c' => self.rest.next()? as u32 ^ 64,
            'x' if self.skip("{") => u32::from_str_radix(self.until("}")?, 16).ok()?,
            'x' => self.digits(16, 2)?,
            'u' => match self.digits(16, 4)? {
                high @ 0xd800..0xdc00 if self.skip(r"\u") => {
                    0x10000 + ((high & 0x3ff) << 10 | self.digits(16, 4)? & 0x3ff)
                }
                // Half a pair matches nothing in valid text, so as a range's end it may move to the nearest character.
                0xd800..0xe000 => 0xd7ff,
                code => code,
            },
            '0' => {
                let octal = self.rest.as_str().bytes().take(3).take_while(|digit| (b'0'..b'8').contains(digit)).count();
                let is_too_large = octal == 3 && self.rest.as_str() >= "4";
                self.digits(8, octal - usize::from(is_too_large))?
            }
            _ if c.is_ascii_alphanumeric() => return None,
            _ => c as u32,
        };
        char::from_u32(code)
    }

    fn digits(&mut self, radix: u32, count: usize) -> Option<u32> {
        let (digits, rest) = self.rest.as_str().split_at_checked(count)?;
        self.rest = rest.chars();
        u32::from_str_radix(digits, radix).ok()
    }
}

/// The members of `\p{name}`.
fn property(name: &str) -> Option<String> {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
        "Space",
    ];
    if POSIX.contains(&name) {
        return Some(format!("[:{}:]", name.to_lowercase()));
    }
    let unicode = match name {
        "javaLowerCase" => "Lowercase",
        "javaUpperCase" => "Uppercase",
        "javaWhitespace" => "White_Space",
        "javaLetter" => "L",
        "javaDigit" | "IsDigit" => "Nd",
        "javaLetterOrDigit" => return Some(r"\p{L}\p{Nd}".into()),
        "InBasicLatin" => return Some("[:ascii:]".into()),
        "InCombiningDiacriticalMarks" => return Some(r"\x{300}-\x{36f}".into()),
        "InCJKUnifiedIdeographs" => return Some(r"\x{4e00}-\x{9fff}".into()),
        _ if name.len() <= 2 || name.contains('=') => name,
        _ => name.strip_prefix("Is")?,
    };
    Some(format!(r"\p{{{unicode}}}"))
}
