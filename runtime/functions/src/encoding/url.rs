//! URLs, as Java's `URI`, `URLEncoder` and `URLDecoder` treat them.

use firesteel_binding::rows::{Slice, map, write};
use firesteel_binding::text::write_hex;
use firesteel_binding::{Call, Logic, Term, decode_hex};
use firesteel_diagnostic::{Error, Result};
use firesteel_types::Value;

use crate::Function;
use crate::regexp::Pattern;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("url_encode(str: string) -> string", |call| call.write(encode))
        .doc("The string as a form's field: `+` for a space, and `%` escapes.")
        .example("url_encode('a b&é')", "a+b%26%C3%A9"),
    Function::new("url_decode(str: string) -> string", |call| call.with(decoder(call)))
        .doc("The reverse of `url_encode`.")
        .example("url_decode('a+b%26')", "a b&"),
    Function::new("try_url_decode(str: string) -> string", |call| call.with(decoder(call)))
        .doc("As `url_decode`, but null for a broken escape.")
        .example("try_url_decode('100%')", "NULL"),
    Function::new("parse_url(url: exactly string, part: exactly string, key?: exactly string) -> string", parse_url)
        .doc("The `PROTOCOL`, `AUTHORITY`, `USERINFO`, `HOST`, `PATH`, `FILE`, `QUERY` or `REF` of a URL, or one key's value in its `QUERY`.")
        .example("parse_url('https://example.org/a?x=1&y=2', 'QUERY', 'y')", "2"),
    Function::new("try_parse_url(url: exactly string, part: exactly string, key?: exactly string) -> string", parse_url)
        .doc("As `parse_url`, but null for what is not a URL.")
        .example("try_parse_url('not a url', 'HOST')", "NULL"),
];

fn encode(out: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'*' | b'_' => out.push(byte),
            b' ' => out.push(b'+'),
            _ => {
                out.push(b'%');
                write_hex(out, &[byte], true);
            }
        }
    }
}

fn decode(out: &mut Vec<u8>, mut text: &[u8]) -> Option<()> {
    while let Some(special) = memchr::memchr2(b'%', b'+', text) {
        out.extend_from_slice(text.split_off(..special)?);
        match text.split_off_first()? {
            b'+' => out.push(b' '),
            _ => decode_hex(out, text.split_off(..2)?)?,
        }
    }
    out.extend_from_slice(text);
    Some(())
}

fn decoder(call: &Call<'_>) -> Logic {
    write(decode).or_raise(!call.is_try(), |row| {
        Error::new("CANNOT_DECODE_URL", format!("'{}' has a broken % escape.", row[0].as_str().unwrap_or_default()))
            .with_help("Use try_url_decode to get NULL for such values.")
    })
}

fn parse_url(call: &mut Call<'_>) -> Result<Term> {
    let raises = call.raises();
    call.prepare(if call.args.len() == 3 { &[1, 2] } else { &[1] }, move |values| {
        let part = values[0].as_str().unwrap_or_default().to_owned();
        let key = values.get(1).and_then(Value::as_str).map(Key::new).transpose()?;
        Ok(map(move |text: &str| {
            if key.is_some() && part != "QUERY" {
                return Ok(None);
            }
            let found = match Url::parse(text) {
                None if raises => {
                    return Err(Error::new("INVALID_URL", format!("'{text}' is not a URL."))
                        .with_help("Use try_parse_url to get NULL for such values."));
                }
                url => url.and_then(|url| url.part(&part)),
            };
            let found = match (found, &key) {
                (Some(query), Some(key)) => key.value_in(query)?,
                _ => found,
            };
            Ok(found.map(|found| Slice::of(text, found)))
        }))
    })
}

/// Spark puts a key into a regular expression as it is.
enum Key {
    Plain(String),
    Pattern(Box<Pattern>),
}

impl Key {
    fn new(key: &str) -> Result<Self> {
        Ok(match key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            true => Self::Plain(format!("{key}=")),
            false => Self::Pattern(Box::new(Pattern::new(&format!("(?:&|^){key}=([^&]*)"))?)),
        })
    }

    fn value_in<'a>(&self, query: &'a str) -> Result<Option<&'a str>> {
        match self {
            Self::Plain(start) => Ok(query.split('&').find_map(|pair| pair.strip_prefix(start))),
            Self::Pattern(pattern) => Ok(pattern.first(query, 1)?.map(|value| &query[value])),
        }
    }
}

/// By RFC 2396. An opaque URL such as `mailto:a@b` has only a scheme and a fragment.
#[derive(Default)]
struct Url<'a> {
    scheme: Option<&'a str>,
    authority: Option<&'a str>,
    /// The path and the query.
    file: Option<&'a str>,
    fragment: Option<&'a str>,
}

fn cut(text: &str, at: u8) -> (&str, Option<&str>) {
    memchr::memchr(at, text.as_bytes()).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let is_legal = |(at, c): (usize, char)| match c {
            '%' => text.as_bytes().get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
            '"' | '<' | '>' | '\\' | '^' | '`' | '{' | '|' | '}' => false,
            _ => !c.is_control() && !c.is_whitespace(),
        };
        let (mut rest, fragment) = cut(text, b'#');
        let is_plain = |byte: u8| matches!(byte, b'!' | b'#' | b'$' | b'&'..=b';' | b'=' | b'?'..=b'[' | b']' | b'_' | b'a'..=b'z' | b'~');
        let doubtful = text.bytes().enumerate().filter(|&(at, byte)| !is_plain(byte) && text.is_char_boundary(at));
        let is_all_legal = text.bytes().fold(true, |all, byte| all & is_plain(byte))
            || doubtful.filter_map(|(at, _)| Some((at, text[at..].chars().next()?))).all(is_legal);
        if !is_all_legal || fragment.is_some_and(|fragment| fragment.contains('#')) {
            return None;
        }
        let mut url = Self { fragment, ..Self::default() };
        if let Some(colon) = rest.find([':', '/', '?']).filter(|&at| rest[at..].starts_with(':')) {
            let scheme = &rest[..colon];
            let is_name = scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
            (url.scheme, rest) = (Some(scheme), &rest[colon + 1..]);
            if !is_name || !scheme.starts_with(char::is_alphabetic) || rest.is_empty() {
                return None;
            }
            if !rest.starts_with('/') {
                return Some(url);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) = after.split_at(memchr::memchr2(b'/', b'?', after.as_bytes()).unwrap_or(after.len()));
            url.authority = Some(authority).filter(|authority| !authority.is_empty());
            if (after.is_empty() && fragment.is_none()) || (has_brackets(authority) && url.server().is_none()) {
                return None;
            }
        }
        url.file = Some(rest);
        (!has_brackets(cut(rest, b'?').0)).then_some(url)
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => self.scheme,
            "AUTHORITY" => self.authority,
            "USERINFO" => self.server()?.0,
            "HOST" => Some(self.server()?.1),
            "FILE" => self.file,
            "PATH" => Some(cut(self.file?, b'?').0),
            "QUERY" => cut(self.file?, b'?').1,
            "REF" => self.fragment,
            _ => None,
        }
    }

    /// The user and the host, if the authority has the form of a server's. A name with an underscore has not.
    fn server(&self) -> Option<(Option<&'a str>, &'a str)> {
        let (user, place) = match cut(self.authority?, b'@') {
            (user, Some(place)) => (Some(user), place),
            (place, None) => (None, place),
        };
        let (host, port) =
            place.split_at(if place.starts_with('[') { place.find(']')? + 1 } else { cut(place, b':').0.len() });
        let is_port = port.is_empty()
            || port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        (is_port && is_host(host)).then_some((user, host))
    }
}

fn is_host(host: &str) -> bool {
    if let Some(address) = host.strip_prefix('[') {
        return cut(address.trim_end_matches(']'), b'%').0.parse::<std::net::Ipv6Addr>().is_ok();
    }
    let is_address = || {
        host.split('.').count() == 4 && host.split('.').all(|part| part.parse::<u8>().is_ok() && !part.starts_with('+'))
    };
    let labels = || host.strip_suffix('.').unwrap_or(host).as_bytes().split(|&byte| byte == b'.');
    let is_label = |label: &[u8]| match label {
        [] | [b'-', ..] | [.., b'-'] => false,
        _ => label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-'),
    };
    let ends_in_name =
        || labels().next_back().is_some_and(|last| last[0].is_ascii_alphabetic()) || labels().count() == 1;
    labels().all(is_label) && (ends_in_name() || is_address())
}

fn has_brackets(text: &str) -> bool {
    memchr::memchr2(b'[', b']', text.as_bytes()).is_some()
}
