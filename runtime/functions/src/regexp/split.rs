//! Cutting strings at the matches of a pattern.

use firesteel_binding::lists::Lists;
use firesteel_binding::rows::{Read, TextColumn, offsets_of, write_list};
use firesteel_binding::{Call, Input, Term, batch};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use firesteel_vector::{Vector, list_array};
use unicode_segmentation::UnicodeSegmentation;

use super::Pattern;
use crate::Function;
use crate::collection::maps::MapMaker;
use crate::string::slice::find;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("split(str: string, regexp: string, limit: int = -1) -> array<string>", |call| {
        call.prepare_text(1, |source| {
            let splitter = Splitter::new(source)?;
            Ok(write_list(move |out: &mut TextColumn, text: &str, limit: i32| splitter.split(text, limit, |part| out.push(part))))
        })
    })
    .doc("The parts between the matches, empty ones too. With a positive `limit`, the last of so many parts is the rest.")
    .example("split('a1b22c', '[0-9]+', 2)", "[\"a\",\"b22c\"]"),
    Function::new("str_to_map(text: exactly string, pairDelim: exactly string = ',', keyValueDelim: exactly string = ':')", str_to_map)
        .doc("A map from text that two regular expressions cut into pairs, and each pair into a key and a value.")
        .example("str_to_map('a=1&b', '&', '=')", "{\"a\":\"1\",\"b\":null}"),
    Function::new("sentences(str: string, lang: string = '', country: string = '') -> array<array<string>>", |call| {
        call.with(batch(sentences).sees_nulls())
    })
    .doc("The words of each sentence, by Unicode's rules for any language.")
    .example("sentences('It burns. Does it?')", "[[\"It\",\"burns\"],[\"Does\",\"it\"]]"),
];

enum Splitter {
    Characters,
    Literal(String),
    Pattern(Box<Pattern>),
}

impl Splitter {
    fn new(source: &str) -> Result<Self> {
        let is_special = |c: char| r".$|()[]{}^?*+\".contains(c);
        Ok(match source.strip_prefix('\\').map(str::parse::<char>) {
            _ if source.is_empty() => Self::Characters,
            _ if !source.contains(is_special) => Self::Literal(source.into()),
            Some(Ok(escaped)) if !escaped.is_ascii_alphanumeric() => Self::Literal(escaped.into()),
            Some(Ok('t')) => Self::Literal("\t".into()),
            _ => Self::Pattern(Box::new(Pattern::new(source)?)),
        })
    }

    fn split<'a>(&self, text: &'a str, limit: i32, mut emit: impl FnMut(&'a str)) -> Result<()> {
        let (mut cuts_left, mut start) = (if limit > 0 { limit as usize - 1 } else { usize::MAX }, 0);
        let mut cut = |start: &mut usize, at: std::ops::Range<usize>| {
            let is_allowed = cuts_left > 0;
            // An empty match at the very start makes no empty part.
            if is_allowed && at.end > 0 {
                emit(&text[*start..at.start]);
                (*start, cuts_left) = (at.end, cuts_left - 1);
            }
            is_allowed
        };
        match self {
            Self::Characters => _ = text.char_indices().all(|(at, _)| cut(&mut start, at..at)),
            Self::Literal(delimiter) => {
                while let Some(at) = find(&text.as_bytes()[start..], delimiter.as_bytes()).map(|at| start + at)
                    && cut(&mut start, at..at + delimiter.len())
                {}
            }
            Self::Pattern(pattern) => pattern.each_match(text, false, |whole, _| Ok(cut(&mut start, whole)))?,
        }
        emit(&text[start..]);
        Ok(())
    }
}

fn str_to_map(call: &mut Call<'_>) -> Result<Term> {
    let maker = MapMaker::new(call, DataType::String, DataType::String, true)?;
    call.prepare(&[1, 2], move |delimiters| {
        let [pairs, parts] = [0, 1].map(|position| Splitter::new(delimiters[position].as_str().unwrap_or_default()));
        let (pairs, parts, maker) = (pairs?, parts?, maker.clone());
        let logic = batch(move |input| {
            let texts = Option::<&str>::column(&input.args[0]);
            let (mut keys, mut values, mut ends, mut pieces) =
                (TextColumn::default(), TextColumn::default(), Vec::new(), Vec::new());
            for row in 0..input.rows {
                if let Some(text) = Option::<&str>::get(&texts, row) {
                    pairs.split(text, -1, |pair| pieces.push(pair))?;
                }
                for pair in pieces.drain(..) {
                    parts.split(pair, 2, |part| {
                        if keys.count() == values.count() { keys.push(part) } else { values.push(part) }
                    })?;
                    if values.count() < keys.count() {
                        values.push_null();
                    }
                }
                ends.push(keys.count());
            }
            let [keys, values] = [keys, values].map(|column| column.into_array(None, &DataType::String));
            maker.make(
                Lists { offsets: offsets_of(&ends)?, nulls: input.nulls(), elements: keys, values: Some(values) },
                input,
            )
        });
        Ok(logic.failing())
    })
}

fn sentences(input: Input<'_>) -> Result<Vector> {
    let texts = Option::<&str>::column(&input.args[0]);
    let (mut words, mut word_ends, mut sentence_ends) = (TextColumn::default(), Vec::new(), Vec::new());
    for row in 0..input.rows {
        for sentence in Option::<&str>::get(&texts, row).unwrap_or_default().split_sentence_bounds() {
            sentence.unicode_words().for_each(|word| words.push(word));
            word_ends.push(words.count());
        }
        sentence_ends.push(word_ends.len());
    }
    let sentences = list_array(offsets_of(&word_ends)?, words.into_array(None, &DataType::String), None);
    Ok(list_array(offsets_of(&sentence_ends)?, sentences, input.args[0].nulls()).into())
}
