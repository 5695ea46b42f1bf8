//! The vectorised part of the reader, with instructions chosen at run time.
//!
//! It knows no grammar. It only finds words that are too dull to be anything but bare values, and
//! leaves every other byte to the lexer.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

const WIDTH: usize = 64;

/// The dull words at the start of some bytes. Bit `n` stands for byte `n`.
#[derive(Default, Clone, Copy)]
pub(crate) struct Run {
    pub starts: u64,
    /// The blank after each word.
    pub ends: u64,
    pub count: usize,
    /// The bytes that these words and their blanks take up.
    pub length: usize,
}

/// `bytes` must start between two tokens and hold no control characters.
#[inline]
pub(crate) fn dull_run(level: Level, bytes: &[u8]) -> Run {
    match bytes.first_chunk::<WIDTH>() {
        Some(window) => dispatch!(level, simd => classify(simd, window)),
        None => Run::default(),
    }
}

#[inline(always)]
fn classify<S: Simd>(simd: S, window: &[u8; WIDTH]) -> Run {
    let bytes = u8x64::from_slice(simd, window);
    let blank = bytes.simd_le(b' ').to_bitmask();
    let digit = between(bytes, b'0', b'9');
    // Every keyword has an underscore after a letter. One after a digit is a symmetry code.
    let underscore = bytes.simd_eq(b'_').to_bitmask() & !(digit << 1);
    let delimiter = between(bytes, b'"', b'\'') | bytes.simd_eq(b';').to_bitmask();
    let bracket = between(bytes | 0x20, b'{', b'}');
    let special = underscore | delimiter | bracket;

    let blanks_before_special = blank & special.wrapping_sub(1) & !special;
    let unused = blanks_before_special.leading_zeros();
    let used = u64::MAX.checked_shr(unused).unwrap_or(0);
    let starts = !blank & (blank << 1 | 1) & used;
    let ends = blank & (!blank << 1) & used;
    Run { starts, ends, count: starts.count_ones() as usize, length: WIDTH - unused as usize }
}

#[inline(always)]
fn between<S: Simd>(bytes: u8x64<S>, low: u8, high: u8) -> u64 {
    (bytes - low).simd_le(high - low).to_bitmask()
}

/// The offset of the first byte that no CIF may hold.
pub(crate) fn first_control(level: Level, bytes: &[u8]) -> Option<usize> {
    #[inline(always)]
    fn is_control(byte: u8) -> bool {
        (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r') | (byte == 0x7f)
    }
    #[inline(always)]
    fn search<S: Simd>(_: S, bytes: &[u8]) -> Option<usize> {
        const CHUNK: usize = 4096;
        for (number, chunk) in bytes.chunks(CHUNK).enumerate() {
            // No early exit, so that the compiler vectorises it.
            let mut found = 0;
            for &byte in chunk {
                found |= u8::from(is_control(byte));
            }
            if found != 0 {
                return Some(number * CHUNK + chunk.iter().position(|&byte| is_control(byte))?);
            }
        }
        None
    }
    dispatch!(level, simd => search(simd, bytes))
}
