//! Calls to a metastore, in unframed binary Thrift.
//!
//! Structs are kept as trees of numbered fields, so that one which is read, changed and sent back keeps the fields that
//! we do not know.

use std::collections::BTreeMap;
use std::io::{BufReader, BufWriter};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use thrift::protocol::*;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Hive's own default.
const REPLY_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    Double(f64),
    Text(String),
    List(TType, Vec<Value>),
    Map(TType, TType, Vec<(Value, Value)>),
    Struct(Struct),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Struct(BTreeMap<i16, Value>);

impl Struct {
    pub(crate) fn with(mut self, id: i16, value: impl Into<Value>) -> Self {
        self.0.insert(id, value.into());
        self
    }

    pub(crate) fn with_optional(mut self, id: i16, value: Option<impl Into<Value>>) -> Self {
        self.0.remove(&id);
        self.0.extend(value.map(|value| (id, value.into())));
        self
    }

    pub(crate) fn text(&self, id: i16) -> Option<&str> {
        self.0.get(&id)?.text()
    }

    pub(crate) fn int(&self, id: i16) -> Option<i32> {
        if let Some(&Value::Int(number)) = self.0.get(&id) { Some(number) } else { None }
    }

    /// Empty if it is missing.
    pub(crate) fn inner(&self, id: i16) -> Self {
        if let Some(Value::Struct(inner)) = self.0.get(&id) { inner.clone() } else { Self::default() }
    }

    fn items(&self, id: i16) -> impl Iterator<Item = &Value> {
        if let Some(Value::List(_, items)) = self.0.get(&id) { items.iter() } else { [].iter() }
    }

    pub(crate) fn texts(&self, id: i16) -> impl Iterator<Item = &str> {
        self.items(id).filter_map(Value::text)
    }

    pub(crate) fn structs(&self, id: i16) -> impl Iterator<Item = &Self> {
        self.items(id).filter_map(|item| if let Value::Struct(item) = item { Some(item) } else { None })
    }

    pub(crate) fn map(&self, id: i16) -> BTreeMap<String, String> {
        let Some(Value::Map(.., entries)) = self.0.get(&id) else { return BTreeMap::new() };
        entries.iter().filter_map(|(key, value)| Some((key.text()?.to_owned(), value.text()?.to_owned()))).collect()
    }
}

impl Value {
    pub(crate) fn texts<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::List(TType::String, texts.into_iter().map(Self::from).collect())
    }

    fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn kind(&self) -> TType {
        match self {
            Self::Bool(_) => TType::Bool,
            Self::Byte(_) => TType::I08,
            Self::Short(_) => TType::I16,
            Self::Int(_) => TType::I32,
            Self::Long(_) => TType::I64,
            Self::Double(_) => TType::Double,
            Self::Text(_) => TType::String,
            Self::List(..) => TType::List,
            Self::Map(..) => TType::Map,
            Self::Struct(_) => TType::Struct,
        }
    }

    /// The binary protocol marks the end of nothing but a struct.
    fn write(&self, out: &mut impl TOutputProtocol) -> thrift::Result<()> {
        match self {
            Self::Bool(value) => out.write_bool(*value),
            Self::Byte(value) => out.write_i8(*value),
            Self::Short(value) => out.write_i16(*value),
            Self::Int(value) => out.write_i32(*value),
            Self::Long(value) => out.write_i64(*value),
            Self::Double(value) => out.write_double(*value),
            Self::Text(text) => out.write_string(text),
            Self::List(kind, items) => {
                out.write_list_begin(&TListIdentifier::new(*kind, items.len() as i32))?;
                items.iter().try_for_each(|item| item.write(out))
            }
            Self::Map(key, value, entries) => {
                out.write_map_begin(&TMapIdentifier::new(*key, *value, entries.len() as i32))?;
                entries.iter().try_for_each(|(key, value)| key.write(out).and_then(|()| value.write(out)))
            }
            Self::Struct(Struct(fields)) => {
                for (&id, value) in fields {
                    out.write_field_begin(&TFieldIdentifier { name: None, field_type: value.kind(), id: Some(id) })?;
                    value.write(out)?;
                }
                out.write_field_stop()
            }
        }
    }

    fn read(input: &mut impl TInputProtocol, kind: TType, depth: usize) -> thrift::Result<Self> {
        Ok(match kind {
            _ if depth > MAX_DEPTH => return Err("a reply is nested too deeply".into()),
            TType::Bool => Self::Bool(input.read_bool()?),
            TType::I08 => Self::Byte(input.read_i8()?),
            TType::I16 => Self::Short(input.read_i16()?),
            TType::I32 => Self::Int(input.read_i32()?),
            TType::I64 => Self::Long(input.read_i64()?),
            TType::Double => Self::Double(input.read_double()?),
            TType::String => Self::Text(String::from_utf8_lossy(&input.read_bytes()?).into_owned()),
            TType::List => {
                let TListIdentifier { element_type, size } = input.read_list_begin()?;
                Self::List(
                    element_type,
                    (0..size).map(|_| Self::read(input, element_type, depth + 1)).collect::<Result<_, _>>()?,
                )
            }
            TType::Map => {
                let TMapIdentifier { key_type, value_type, size } = input.read_map_begin()?;
                let (key, value) = (key_type.unwrap_or(TType::String), value_type.unwrap_or(TType::String));
                let entry = |_| Ok((Self::read(input, key, depth + 1)?, Self::read(input, value, depth + 1)?));
                Self::Map(key, value, (0..size).map(entry).collect::<thrift::Result<_>>()?)
            }
            TType::Struct => {
                let mut fields = BTreeMap::new();
                while let TFieldIdentifier { field_type, id: Some(id), .. } = input.read_field_begin()?
                    && field_type != TType::Stop
                {
                    fields.insert(id, Self::read(input, field_type, depth + 1)?);
                }
                Self::Struct(Struct(fields))
            }
            other => return Err(format!("a reply has a value of type {other}").into()),
        })
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Struct> for Value {
    fn from(fields: Struct) -> Self {
        Self::Struct(fields)
    }
}

impl From<Vec<Struct>> for Value {
    fn from(items: Vec<Struct>) -> Self {
        Self::List(TType::Struct, items.into_iter().map(Self::Struct).collect())
    }
}

impl From<BTreeMap<String, String>> for Value {
    fn from(entries: BTreeMap<String, String>) -> Self {
        Self::Map(
            TType::String,
            TType::String,
            entries.into_iter().map(|(key, value)| (Self::Text(key), Self::Text(value))).collect(),
        )
    }
}

pub(crate) struct Client {
    input: TBinaryInputProtocol<BufReader<TcpStream>>,
    output: TBinaryOutputProtocol<BufWriter<TcpStream>>,
}

/// The field of a reply that holds its result.
pub(crate) const RESULT: i16 = 0;

impl Client {
    /// Takes the first of `uris`, which commas separate, that answers.
    pub(crate) fn connect(uris: &str) -> Result<Self, String> {
        let connect = |uri: &str| -> std::io::Result<_> {
            let address = uri
                .trim()
                .strip_prefix("thrift://")
                .ok_or_else(|| std::io::Error::other("it is not thrift://HOST:PORT"))?;
            let attempts = address
                .trim_end_matches('/')
                .to_socket_addrs()?
                .map(|address| TcpStream::connect_timeout(&address, CONNECT_TIMEOUT));
            let stream = first_success(attempts).unwrap_or_else(|| Err(std::io::ErrorKind::NotFound.into()))?;
            stream.set_read_timeout(Some(REPLY_TIMEOUT)).and_then(|()| stream.set_nodelay(true))?;
            let input = TBinaryInputProtocol::new(BufReader::new(stream.try_clone()?), true);
            Ok(Self { input, output: TBinaryOutputProtocol::new(BufWriter::new(stream), true) })
        };
        first_success(uris.split(',').map(connect)).expect("a split has a part").map_err(|cause| cause.to_string())
    }

    /// The reply has the result, or else one of the exceptions that the method declares.
    pub(crate) fn call(&mut self, method: &str, arguments: impl IntoIterator<Item = Value>) -> Result<Struct, String> {
        let call = || {
            self.output.write_message_begin(&TMessageIdentifier::new(method, TMessageType::Call, 0))?;
            Value::Struct(Struct((1..).zip(arguments).collect())).write(&mut self.output)?;
            self.output.flush()?;
            if self.input.read_message_begin()?.message_type == TMessageType::Exception {
                return Err(thrift::Error::read_application_error_from_in_protocol(&mut self.input)?.into());
            }
            Value::read(&mut self.input, TType::Struct, 0)
        };
        match call() {
            Ok(Value::Struct(reply)) => Ok(reply),
            Ok(_) => Err("its reply makes no sense".into()),
            Err(thrift::Error::Transport(cause)) => Err(cause.message),
            Err(thrift::Error::Protocol(cause)) => Err(cause.message),
            Err(thrift::Error::Application(cause)) => Err(cause.message),
            Err(other) => Err(other.to_string()),
        }
    }
}

impl Struct {
    /// The field and the message of the exception that a reply holds.
    pub(crate) fn exception(&self) -> Option<(i16, String)> {
        let id = self.0.keys().copied().find(|&id| id != RESULT)?;
        Some((id, self.inner(id).text(1).unwrap_or("it gave no reason").to_owned()))
    }
}

/// Or else the last failure.
fn first_success<T, E>(mut attempts: impl Iterator<Item = Result<T, E>>) -> Option<Result<T, E>> {
    let first = attempts.next()?;
    Some(first.or_else(|cause| first_success(attempts).unwrap_or(Err(cause))))
}
