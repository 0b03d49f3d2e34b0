//! Bytes as text.

use base64::Engine;
use firesteel_types::Settings;

#[inline]
pub fn write_hex(out: &mut Vec<u8>, bytes: &[u8], upper: bool) {
    let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
    out.extend(bytes.iter().flat_map(|byte| [digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]));
}

/// How a `BINARY` is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryStyle {
    Utf8,
    /// `[69, -1]`.
    Basic,
    Base64,
    Hex,
    /// `[45 FF]`.
    HexDiscrete,
}

impl BinaryStyle {
    /// The setting `spark.sql.binaryOutputStyle`. Without it, each printer has a style of its own.
    pub fn of_session(settings: &Settings) -> Option<Self> {
        match settings.get("spark.sql.binaryOutputStyle")?.trim().to_uppercase().as_str() {
            "UTF-8" | "UTF8" => Some(Self::Utf8),
            "BASIC" => Some(Self::Basic),
            "BASE64" => Some(Self::Base64),
            "HEX" => Some(Self::Hex),
            "HEX_DISCRETE" => Some(Self::HexDiscrete),
            _ => None,
        }
    }

    pub fn write(self, out: &mut Vec<u8>, bytes: &[u8]) {
        match self {
            Self::Utf8 => out.extend_from_slice(bytes),
            Self::Basic => {
                out.extend(format!("{:?}", bytes.iter().map(|&byte| byte as i8).collect::<Vec<_>>()).bytes())
            }
            Self::Base64 => out.extend(base64::prelude::BASE64_STANDARD_NO_PAD.encode(bytes).bytes()),
            Self::Hex => write_hex(out, bytes, true),
            Self::HexDiscrete => out.extend(format!("{bytes:02X?}").bytes().filter(|&byte| byte != b',')),
        }
    }
}
