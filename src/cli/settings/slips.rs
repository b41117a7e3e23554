//! Keeps a secret out of a usage error when a slip has made it a word of its own.

use std::ffi::OsString;

use clap::error::ContextValue;

/// The flags whose values hold secrets, each with how a value is written.
const SECRET_FLAGS: [(&str, &str); 6] = [
    ("-X", "KEY=VALUE"),
    ("--kafka-option", "KEY=VALUE"),
    ("--schema-registry-auth", "USER:PASSWORD"),
    ("--schema-registry-token", "TOKEN"),
    ("--source-header", "'NAME: VALUE'"),
    ("--fallback-header", "'N=NAME: VALUE'"),
];

/// What to say in place of `error`, if that would quote a word which may be the rest of a secret value.
pub fn without_secret(error: &clap::Error, argv: &[OsString]) -> Option<String> {
    let words = Vec::from_iter(argv.iter().map(|word| word.to_string_lossy()));
    // Of a word that looks like a flag, clap quotes only the start.
    let is_quoted = |word: &str| {
        error.context().any(|(_, quoted)| {
            matches!(quoted, ContextValue::String(text) if text == word || (text.starts_with('-') && word.starts_with(text)))
        })
    };
    for (at, word) in words.iter().enumerate() {
        let Some((flag, form)) = SECRET_FLAGS.iter().find(|(flag, _)| word.starts_with(flag)) else { continue };
        let value_at = at + usize::from(word == flag);
        let value = words.get(value_at)?.trim_start_matches(flag).trim_start_matches('=');
        // After a whole value, a word with a dash is the next flag. After half of one, it may be the other half.
        let is_half = value.ends_with(['=', ':']) || (*form != "TOKEN" && !value.contains(['=', ':']));
        let mut rest = (value_at + 1..words.len())
            .take_while(|&next| !words[next].starts_with('-') || (is_half && next == value_at + 1));
        if let Some(stray) = rest.find(|&next| is_quoted(&words[next])) {
            return Some(format!(
                "error: argument {stray}, after {flag} and its value, is not understood. It is not shown, since it may be \
                 a secret: write {flag} {form} with the value as one word, in quotes if it has spaces"
            ));
        }
    }
    None
}
