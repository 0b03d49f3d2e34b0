//! AES. The initialization vector stands ahead of the encrypted bytes.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, KeyInit, KeyIvInit,
};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use firesteel_binding::rows::write;
use firesteel_binding::{Call, Term};
use firesteel_diagnostic::{Error, Result};
use firesteel_expr::Volatility;
use firesteel_types::Value;

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "aes_encrypt(expr: binary, key: binary, mode: string = 'GCM', padding: string = 'DEFAULT', iv: binary = '', aad: binary = '') -> binary",
        encrypt,
    )
    .doc("The bytes encrypted with a key of 16, 24 or 32 bytes, in the mode `GCM`, `CBC` or `ECB`. The vector `iv` is random unless given.")
    .example("hex(aes_encrypt('fire', '0123456789abcdef', 'ECB'))", "F1FEDDF0D5C40008FB5074179FAEBE9E"),
    Function::new(
        "aes_decrypt or try_aes_decrypt(expr: binary, key: binary, mode: string = 'GCM', padding: string = 'DEFAULT', aad: binary = '') -> binary",
        decrypt,
    )
    .doc("The reverse of `aes_encrypt`. The `try_` form gives null for what cannot be decrypted.")
    .example("aes_decrypt(aes_encrypt('fire', '0123456789abcdef'), '0123456789abcdef')", "fire"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

impl Mode {
    fn of(mode: &str, padding: &str, aad: &[u8]) -> Result<Self> {
        let (is_mode, is_padding) = (
            |name| mode.eq_ignore_ascii_case(name),
            |name| [name, "default"].iter().any(|known| padding.eq_ignore_ascii_case(known)),
        );
        let known = [("gcm", "none", Self::Gcm), ("cbc", "pkcs", Self::Cbc), ("ecb", "pkcs", Self::Ecb)];
        match known.into_iter().find(|&(mode, padding, _)| is_mode(mode) && is_padding(padding)) {
            None => Err(Error::new(
                "UNSUPPORTED_FEATURE.AES_MODE",
                format!("There is no AES mode {mode} with the padding {padding}."),
            )),
            Some((.., found)) if found != Self::Gcm && !aad.is_empty() => {
                Err(Error::new("UNSUPPORTED_FEATURE.AES_MODE_AAD", "Only GCM takes authenticated data."))
            }
            Some((.., found)) => Ok(found),
        }
    }

    fn vector_length(self) -> usize {
        [0, 16, 12][self as usize]
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    mode: Mode,
    encrypts: bool,
    key: &'a [u8],
    vector: &'a [u8],
    payload: [&'a [u8]; 2],
}

impl Job<'_> {
    fn run(self) -> Result<Vec<u8>> {
        let result = match self.key.len() {
            16 => self.with::<Aes128>(),
            24 => self.with::<Aes192>(),
            32 => self.with::<Aes256>(),
            other => {
                return Err(Error::new(
                    "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH",
                    format!("The key must have 16, 24 or 32 bytes, not {other}."),
                ));
            }
        };
        result.ok_or_else(|| {
            Error::new(
                "INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR",
                "The bytes were not encrypted with this key and mode.",
            )
        })
    }

    fn with<C: BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16> + KeyInit>(
        self,
    ) -> Option<Vec<u8>> {
        let (Self { key, vector, .. }, [msg, aad]) = (self, self.payload);
        match (self.mode, self.encrypts) {
            (Mode::Ecb, true) => Some(ecb::Encryptor::<C>::new_from_slice(key).ok()?.encrypt_padded_vec::<Pkcs7>(msg)),
            (Mode::Ecb, false) => ecb::Decryptor::<C>::new_from_slice(key).ok()?.decrypt_padded_vec::<Pkcs7>(msg).ok(),
            (Mode::Cbc, true) => {
                Some(cbc::Encryptor::<C>::new_from_slices(key, vector).ok()?.encrypt_padded_vec::<Pkcs7>(msg))
            }
            (Mode::Cbc, false) => {
                cbc::Decryptor::<C>::new_from_slices(key, vector).ok()?.decrypt_padded_vec::<Pkcs7>(msg).ok()
            }
            (Mode::Gcm, encrypts) => {
                let (cipher, nonce) = (AesGcm::<C, U12>::new_from_slice(key).ok()?, vector.try_into().ok()?);
                if encrypts {
                    cipher.encrypt(nonce, Payload { msg, aad })
                } else {
                    cipher.decrypt(nonce, Payload { msg, aad })
                }
                .ok()
            }
        }
    }
}

fn encrypt(call: &mut Call<'_>) -> Result<Term> {
    let has_vector = matches!(call.constant(4), Some(Value::Binary(vector)) if !vector.is_empty());
    if !has_vector && call.constant(2).and_then(Value::as_str).is_none_or(|mode| !mode.eq_ignore_ascii_case("ecb")) {
        call.volatility(Volatility::Volatile);
    }
    call.write(|out: &mut Vec<u8>, plain: &[u8], key: &[u8], mode: &str, padding: &str, given: &[u8], aad: &[u8]| {
        let (mode, start) = (Mode::of(mode, padding, aad)?, out.len());
        if given.is_empty() {
            out.resize(start + mode.vector_length(), 0);
            getrandom::fill(&mut out[start..]).map_err(Error::internal)?;
        } else if given.len() == mode.vector_length() {
            out.extend_from_slice(given);
        } else {
            return Err(Error::new(
                "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
                format!("The vector must have {} bytes.", mode.vector_length()),
            ));
        }
        Job { mode, encrypts: true, key, vector: &out[start..], payload: [plain, aad] }
            .run()
            .map(|sealed| out.extend(sealed))
    })
}

fn decrypt(call: &mut Call<'_>) -> Result<Term> {
    let logic = write(|out: &mut Vec<u8>, bytes: &[u8], key: &[u8], mode: &str, padding: &str, aad: &[u8]| {
        let mode = Mode::of(mode, padding, aad)?;
        let (vector, sealed) = bytes.split_at(mode.vector_length().min(bytes.len()));
        Job { mode, encrypts: false, key, vector, payload: [sealed, aad] }.run().map(|plain| out.extend(plain))
    });
    call.canonical_name = call.name;
    call.with(logic.or_null(call.is_try()))
}
