//! Keeps text from outside, such as a memo, a file's name or a server's answer, from acting on a terminal or a log.

use std::borrow::Cow;

/// `text` as one line that a terminal only shows: each character that would act is written as Rust would, such as `\n`
/// or `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    escape(text, acts, |c, out| out.extend(c.escape_default()))
}

/// The same JSON value as `json`, with `\u` escapes for the characters that JSON allows bare and that would act.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    // Valid JSON has the characters below a space only as white space.
    escape(json, |c| c > ' ' && acts(c), |c, out| out.push_str(&format!("\\u{:04x}", u32::from(c))))
}

/// Whether `c` is a control character, ends a line, or turns the direction of the text after it.
fn acts(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool, write: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_escape(c) { write(c, &mut out) } else { out.push(c) }
    }
    Cow::Owned(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\r\n\0\x7f\u{9b}\u{202e}é";

    #[test]
    fn what_would_act_is_spelt_out_and_the_rest_is_kept() {
        assert_eq!(printable(HOSTILE), r"a\u{1b}[2J\r\n\u{0}\u{7f}\u{9b}\u{202e}é");
        assert_eq!(printable(r#"C:\a "b" 日本"#), r#"C:\a "b" 日本"#);
    }

    #[test]
    fn json_keeps_its_value_and_its_layout() {
        let value = serde_json::json!({ HOSTILE: [HOSTILE] });
        let pretty = format!("{value:#}");
        let safe = printable_json(&pretty);
        assert!(!safe.contains(|c| c != '\n' && acts(c)), "{safe:?}");
        assert_eq!(safe.lines().count(), pretty.lines().count());
        assert_eq!(serde_json::from_str::<serde_json::Value>(&safe).unwrap(), value);
    }
}
