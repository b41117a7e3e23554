//! The custom sections of a Wasm module.

use anyhow::{Context, Result, bail, ensure};

/// What every module starts with, before its version.
const MAGIC: &[u8] = b"\0asm";
const HEADER: &[u8] = b"\0asm\x01\0\0\0";
const CUSTOM_SECTION: u8 = 0;
const SPEC_SECTION: &[u8] = b"contractspecv0";

pub fn is_wasm(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The module's spec, if it has one. Like a linker, this joins sections of the same name.
pub fn spec_section(module: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut rest = module.strip_prefix(HEADER).context("it is not a Wasm module of version 1")?;
    let mut spec: Option<Vec<u8>> = None;
    while let Some(&id) = rest.split_off_first() {
        let mut section = take_sized(&mut rest)?;
        if id == CUSTOM_SECTION && take_sized(&mut section)? == SPEC_SECTION {
            spec.get_or_insert_default().extend_from_slice(section);
        }
    }
    Ok(spec)
}

/// A module that has nothing but this spec.
pub fn with_spec(spec: &[u8]) -> Vec<u8> {
    [HEADER, &[CUSTOM_SECTION], &sized(&[&sized(SPEC_SECTION), spec].concat())].concat()
}

/// Takes bytes that follow their length, which is in LEB128.
fn take_sized<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8]> {
    const CUT_SHORT: &str = "the Wasm module is cut short";
    let mut length = 0u64;
    for shift in (0..35).step_by(7) {
        let byte = *bytes.split_off_first().context(CUT_SHORT)?;
        length |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            ensure!(length <= bytes.len() as u64, CUT_SHORT);
            return bytes.split_off(..length as usize).context(CUT_SHORT);
        }
    }
    bail!("the Wasm module is damaged: a section's length does not end")
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut length = bytes.len();
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(bytes);
    out
}
