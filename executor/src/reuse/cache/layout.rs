//! Where each file of a cache lies, and how it is sealed. A folder and a bucket are laid out alike.

use plan::Digest;
use plan::format::codec;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Each version of the format has its own first folder, so releases can share a cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    V1,
    V2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Results,
    Blobs,
    History,
    Epochs,
    Observations,
}

impl Format {
    pub const CURRENT: Format = Format::V2;
    pub const ALL: [Format; 2] = [Format::V1, Format::V2];

    pub fn folder(self) -> &'static str {
        match self {
            Format::V1 => "v1",
            Format::V2 => "v2",
        }
    }

    pub fn path(self, section: Section, key: &Digest) -> String {
        let key = key.to_hex();
        format!("{}/{}/{}/{}", self.folder(), section.folder(), &key[..1], &*key)
    }
}

impl Section {
    pub const ALL: [Section; 5] = [
        Section::Results,
        Section::Blobs,
        Section::History,
        Section::Epochs,
        Section::Observations,
    ];

    pub fn folder(self) -> &'static str {
        match self {
            Section::Results => "results",
            Section::Blobs => "blobs",
            Section::History => "history",
            Section::Epochs => "epochs",
            Section::Observations => "observations",
        }
    }
}

/// The checksum covers the key, so a file under another name is damaged too.
pub fn seal(key: &Digest, value: &impl Serialize) -> Vec<u8> {
    let payload = codec::encode(value);
    [&Digest::of_parts([&key.0[..], &payload]).0[..], &payload].concat()
}

pub fn unseal<T: DeserializeOwned>(key: &Digest, bytes: &[u8]) -> Option<T> {
    let (checksum, payload) = bytes.split_first_chunk()?;
    (Digest::of_parts([&key.0[..], payload]).0 == *checksum).then(|| codec::decode(payload))?
}
