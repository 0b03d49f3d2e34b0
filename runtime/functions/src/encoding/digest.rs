//! Hashes and checksums.

use firesteel_binding::hash::{Algorithm, Murmur3, SEED, XxHash64, row_hasher};
use firesteel_binding::rows::collect;
use firesteel_binding::text::write_hex;
use firesteel_binding::{Call, Term, batch};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;
use md5::{Digest, Md5};
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512};

use crate::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("hash(value: any, more...: any) -> int", hash::<Murmur3>)
        .doc("Spark's 32-bit Murmur3 hash of the arguments, by which it buckets rows.")
        .example("hash('fire', 1)", "1773521239"),
    Function::new("xxhash64(value: any, more...: any) -> bigint", hash::<XxHash64>)
        .doc("Spark's 64-bit xxHash of the arguments.")
        .example("xxhash64('fire', 1)", "6881101283182136670"),
    Function::new("crc32(bytes: binary) -> bigint", |call| call.map(|bytes: &[u8]| i64::from(crc32fast::hash(bytes))))
        .doc("The CRC-32 checksum.")
        .example("crc32('123456789')", "3421780262"),
    Function::new("md5(bytes: binary) -> string", |call| call.write(digest::<Md5>))
        .doc("The MD5 digest, in hexadecimal.")
        .example("md5('abc')", "900150983cd24fb0d6963f7d28e17f72"),
    Function::new("sha1 or sha(bytes: binary) -> string", |call| call.write(digest::<Sha1>))
        .doc("The SHA-1 digest, in hexadecimal.")
        .example("sha1('abc')", "a9993e364706816aba3e25717850c26c9cd0d89d"),
    Function::new("sha2(bytes: binary, bits: int) -> string", |call| {
        call.write(|out: &mut Vec<u8>, bytes: &[u8], bits: i32| {
            match bits {
                224 => digest::<Sha224>(out, bytes),
                0 | 256 => digest::<Sha256>(out, bytes),
                384 => digest::<Sha384>(out, bytes),
                512 => digest::<Sha512>(out, bytes),
                _ => return None,
            }
            Some(())
        })
    })
    .doc("The SHA-2 digest of 224, 256 (or 0), 384 or 512 bits, in hexadecimal. Null for another number.")
    .example("sha2('abc', 224)", "23097d223405d8228642a477bda255b32aadbce4bda0b3f7e36c9da7"),
];

fn digest<D: Digest>(out: &mut Vec<u8>, bytes: &[u8]) {
    write_hex(out, &D::digest(bytes), false);
}

fn hash<A: Algorithm>(call: &mut Call<'_>) -> Result<Term> {
    let has_map = call.args.iter().any(|arg| arg.data_type().contains(&|part| matches!(part, DataType::Map(_))));
    if has_map && !call.settings.flag("spark.sql.legacy.allowHashOnMapType", false) {
        return Err(call.mismatch("DATATYPE_MISMATCH.HASH_MAP_TYPE"));
    }
    if call.args.iter().any(|arg| arg.data_type().contains(&|part| *part == DataType::Variant)) {
        return Err(call.mismatch("DATATYPE_MISMATCH.HASH_VARIANT_TYPE"));
    }
    let logic = batch(|input| {
        let mut hashes = vec![SEED; input.rows];
        for (array, data_type) in input.arrays().iter().zip(input.types) {
            let hasher = row_hasher::<A>(array, data_type);
            hashes.iter_mut().enumerate().for_each(|(row, hash)| *hash = hasher(row, *hash));
        }
        collect(input, None, |row| hashes[row] as i64)
    });
    call.with(logic.never_null())
}
