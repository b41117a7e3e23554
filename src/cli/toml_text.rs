//! What the TOML files that people write have in common.

/// The line, from 1, of a place in `text`.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.get(..offset).unwrap_or_default().matches('\n').count() + 1
}

/// The parser's own message quotes the line, which may hold a password. This one does not.
pub fn invalid(text: &str, error: &toml::de::Error) -> String {
    let line = line_at(text, error.span().unwrap_or_default().start);
    let hint = text.lines().nth(line - 1).and_then(pasted_character).unwrap_or_default();
    format!("line {line} is not valid TOML: {}{hint}", error.message())
}

/// What a web page or a word processor leaves in a line, and the eye takes for TOML.
fn pasted_character(line: &str) -> Option<&'static str> {
    line.chars().find_map(|c| match c {
        '“' | '”' | '‘' | '’' => Some("; it has curly quotes: type straight ones"),
        '`' if line.starts_with("```") => Some("; it is the fence of a Markdown block: delete it"),
        _ if c.is_whitespace() && !c.is_ascii() => Some("; it has a no-break or other special space: type a plain one"),
        _ => None,
    })
}
