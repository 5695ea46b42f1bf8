//! The binary encoding of plans and cache records. Nothing else knows that it is bincode.

use serde::{Serialize, de::DeserializeOwned};

/// Without a limit, bincode aborts the process on a corrupt length.
const LIMIT: usize = crate::limits::STORED_BYTES as usize;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("stored types have known lengths")
}

/// `None` unless the bytes are exactly one `T`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<LIMIT>();
    let (value, used) = bincode::serde::decode_from_slice(bytes, config).ok()?;
    (used == bytes.len()).then_some(value)
}
