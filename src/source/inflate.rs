//! zstd, in bounded memory.

use anyhow::{Result, bail, ensure};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

use crate::objects::MAX_FILE_BYTES;
use crate::observe::secrets;

/// A file that inflates to more than this is measured before memory is given to it.
const TRUSTED_BYTES: usize = 32 << 20;
const MAGIC: [u8; 4] = 0xFD2F_B528u32.to_le_bytes();

/// Bytes that are no whole zstd stream, which is how a file looks while it is being written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unfinished(String);

/// A decompressor with its buffer, both of which serve file after file.
pub struct Inflater {
    whole: zstd::bulk::Decompressor<'static>,
    buffer: Vec<u8>,
}

impl Inflater {
    pub fn new() -> Result<Self> {
        Ok(Self { whole: zstd::bulk::Decompressor::new()?, buffer: Vec::new() })
    }

    pub fn inflate(&mut self, file: &[u8]) -> Result<&[u8]> {
        ensure!(!file.is_empty(), Unfinished("it is empty".to_owned()));
        if self.buffer.capacity() > TRUSTED_BYTES {
            self.buffer = Vec::new();
        }
        // Most files fit the buffer that the ones before them needed. Any failure is explained by `measure`.
        self.buffer.clear();
        if self.whole.decompress_to_buffer(file, &mut self.buffer).is_err() {
            let size = measure(file)?;
            self.buffer = Vec::with_capacity((size * 2).min(TRUSTED_BYTES).max(size));
            self.whole.decompress_to_buffer(file, &mut self.buffer).map_err(|error| unfinished(file, &error))?;
        }
        Ok(&self.buffer)
    }
}

/// The inflated size, found without keeping the bytes.
pub fn measure(file: &[u8]) -> Result<usize> {
    ensure!(!file.is_empty(), Unfinished("it is empty".to_owned()));
    let mut decoder = Decoder::new()?;
    let mut input = InBuffer::around(file);
    let mut window = vec![0; 1 << 17];
    let mut size = 0;
    loop {
        let mut output = OutBuffer::around(window.as_mut_slice());
        let frame_is_open = decoder.run(&mut input, &mut output).map_err(|error| unfinished(file, &error))? != 0;
        size += output.pos();
        ensure!(size <= MAX_FILE_BYTES, "it inflates to more than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        match (input.pos() == file.len(), frame_is_open) {
            (true, false) => return Ok(size),
            (true, true) if output.pos() == 0 => {
                bail!(Unfinished(format!("it is cut short, after {} bytes", file.len())))
            }
            _ => {}
        }
    }
}

fn unfinished(file: &[u8], error: &std::io::Error) -> Unfinished {
    let opening = file.trim_ascii_start();
    let text = String::from_utf8_lossy(&opening[..opening.len().min(8 << 10)]);
    // A page may quote the request. Secrets are masked before the cut, since a part of one would not be recognised.
    let quote = |length| String::from_iter(secrets::scrub(&text).chars().take(length));
    Unfinished(if file.starts_with(&MAGIC) {
        format!("its zstd data is damaged: {error}")
    } else if opening.starts_with(b"<") {
        format!("it is not zstd data but an HTML or XML page, which begins {:?}", quote(60))
    } else {
        format!("it is not zstd data: it begins {:?}", quote(16))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bomb_gets_none_of_the_memory_that_it_asks_for() {
        let bomb = zstd::bulk::compress(&vec![0; 4 << 20], 1).unwrap().repeat(1024);
        let mut inflater = Inflater::new().unwrap();

        let error = inflater.inflate(&bomb).unwrap_err().to_string();

        assert_eq!(error, "it inflates to more than the limit of 1024 MiB");
        assert_eq!(inflater.buffer.capacity(), 0);
    }

    #[test]
    fn a_quoted_opening_has_no_control_bytes() {
        let error = measure(b"\x1b[2J\xff\"").unwrap_err().to_string();

        assert_eq!(error, "it is not zstd data: it begins \"\\u{1b}[2J\u{fffd}\\\"\"");
    }

    #[test]
    fn a_page_in_place_of_a_file_is_quoted_without_the_query_that_it_echoes() {
        let error = measure(b"<p>no http://host/lake?token=sesame here").unwrap_err().to_string();

        assert!(error.contains("<p>no http://host/lake?") && !error.contains("sesame"), "{error}");
    }
}
