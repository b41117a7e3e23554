//! Keeps passwords and tokens out of everything that the program prints.
//!
//! Our own messages never include them. This is the net under the messages of libraries and servers, which may quote
//! a URL or a setting back.

use parking_lot::RwLock;

const MASK: &str = "***";
/// Masking anything shorter would garble messages, and give the secret away by where it did.
const MIN_LENGTH: usize = 6;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Masks `secret` from now on.
pub fn register(secret: &str) {
    if secret.len() >= MIN_LENGTH {
        SECRETS.write().push(secret.to_owned());
    }
}

/// Takes the user and password out of `url`, decoded, and masks them and its query from now on.
pub fn take_credentials(url: &mut url::Url) -> Option<(String, String)> {
    let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let credentials = (decode(url.username()), decode(url.password().unwrap_or_default()));
    register(&credentials.1);
    register(url.query().unwrap_or_default());
    // Both fail only for a URL that cannot hold credentials.
    let _ = (url.set_username(""), url.set_password(None));
    Some(credentials).filter(|(user, password)| !user.is_empty() || !password.is_empty())
}

/// `text` without any registered secret, and without the credentials of any URL in it.
pub fn scrub(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        out.extend([before, "://"]);
        let word = after.split(|c: char| c.is_whitespace() || c == '"').next().unwrap_or_default();
        let authority = word.split('/').next().unwrap_or_default();
        // A password with a bare slash in it makes the URL invalid, which is just when it is quoted back.
        let has_password = authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
        rest = match if has_password { word } else { authority }.rfind('@') {
            Some(at) => {
                out.push_str(MASK);
                &after[at..]
            }
            None => after,
        };
    }
    out.push_str(rest);
    let secrets = SECRETS.read();
    secrets.iter().fold(out, |text, secret| text.replace(secret, MASK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_in_urls_are_masked_and_other_at_signs_are_not() {
        assert_eq!(scrub("GET https://ann:p@ss@host/a failed"), "GET https://***@host/a failed");
        assert_eq!(scrub("bad URL http://ann:p/ss@host"), "bad URL http://***@host");
        assert_eq!(scrub("http://host:80/a@b and me@example.org"), "http://host:80/a@b and me@example.org");
    }
}
