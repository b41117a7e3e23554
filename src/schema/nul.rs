//! NUL in the stream's text. Postgres refuses it, so anyone could stop a sink with a memo: it becomes U+FFFD.

const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// Replaces each NUL of the text that begins at `start`.
#[inline]
pub fn replace_nuls(out: &mut Vec<u8>, start: usize) {
    // Texts are short, and a search that can stop early costs more than it saves.
    if out[start..].iter().fold(false, |found, &byte| found | (byte == 0)) {
        replace_found(out, start);
    }
}

#[cold]
fn replace_found(out: &mut Vec<u8>, start: usize) {
    let text = out.split_off(start);
    out.extend(text.split(|&byte| byte == 0).collect::<Vec<_>>().join(REPLACEMENT));
}

/// Appends JSON text, with each NUL of its strings replaced.
#[inline]
pub fn replace_escaped_nuls(mut json: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', json) {
        json = match json[at..].strip_prefix(br"\u0000") {
            Some(rest) => {
                out.extend_from_slice(&json[..at]);
                out.extend_from_slice(REPLACEMENT);
                rest
            }
            // The escaped byte may be a backslash itself, which begins no escape.
            None => {
                let (kept, rest) = json.split_at(json.len().min(at + 2));
                out.extend_from_slice(kept);
                rest
            }
        };
    }
    out.extend_from_slice(json);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_nuls_are_replaced() {
        let mut text = b"\0|\0a\0\0".to_vec();
        replace_nuls(&mut text, 2);
        assert_eq!(text, "\0|\u{fffd}a\u{fffd}\u{fffd}".as_bytes());

        let mut json = Vec::new();
        replace_escaped_nuls(&serde_json::to_vec(&["a\0", r"\u0000", "\\\0\n\u{1}"]).unwrap(), &mut json);
        let texts: Vec<String> = serde_json::from_slice(&json).unwrap();
        assert_eq!(texts, ["a\u{fffd}", r"\u0000", "\\\u{fffd}\n\u{1}"]);
    }
}
