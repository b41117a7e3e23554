//! Keeps passwords and tokens out of everything that the program prints.
//!
//! Our own messages never include them. Those of libraries and servers may quote a URL or a setting back.

use parking_lot::RwLock;

const MASK: &str = "***";
/// Masking anything shorter would garble messages, and give the secret away by where it did.
const MIN_LENGTH: usize = 6;

static SECRETS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Masks `secret` from now on, also with the backslashes that a message adds when it quotes it.
pub fn register(secret: &str) {
    if secret.len() < MIN_LENGTH {
        return;
    }
    let quoted = format!("{secret:?}");
    let mut secrets = SECRETS.write();
    for form in [secret, &quoted[1..quoted.len() - 1]] {
        if !secrets.iter().any(|known| known == form) {
            // The longest first, so that none is left half masked by another that it contains.
            let place = secrets.partition_point(|known| known.len() > form.len());
            secrets.insert(place, form.to_owned());
        }
    }
}

/// Takes the user and password out of `url`, decoded, and masks them and its query from now on.
pub fn take_credentials(url: &mut url::Url) -> Option<(String, String)> {
    let decode = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let credentials = (decode(url.username()), decode(url.password().unwrap_or_default()));
    // A user without a password is a token.
    register(if credentials.1.is_empty() { &credentials.0 } else { &credentials.1 });
    register(url.query().unwrap_or_default());
    // Both fail only for a URL that cannot hold credentials.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    Some(credentials).filter(|(user, password)| !user.is_empty() || !password.is_empty())
}

/// `text` without any registered secret. A URL in it loses its credentials and its query, and an RPC server's its path.
pub fn scrub(text: &str) -> String {
    // Secrets go first: one that holds a URL is not found once that is shortened.
    let text = SECRETS.read().iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
    let mut out = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once("://") {
        out.extend([before, "://"]);
        let word = after.split(|c: char| c.is_whitespace() || c == '"').next().unwrap_or_default();
        // What closes a quote or a clause is the message's, and so is the backslash before a quote in JSON.
        let url = word.trim_end_matches(['\'', '`', ')', ',', ';', ':', '\\']);
        let authority = url.split('/').next().unwrap_or_default();
        // A password with a bare slash in it makes the URL invalid, which is just when it is quoted back.
        let has_password = authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
        let host = if has_password { url } else { authority }.rfind('@').unwrap_or(0);
        if host > 0 {
            out.push_str(MASK);
        }
        let scheme = before.rsplit(|c: char| !c.is_ascii_alphabetic() && c != '+').next().unwrap_or_default();
        let is_rpc = scheme.to_ascii_lowercase().contains("rpc");
        rest = match url[host..].find(|c| c == '?' || (is_rpc && c == '/')) {
            Some(at) => {
                out.extend([&url[host..=host + at], "…"]);
                &after[url.len()..]
            }
            None => &after[host..],
        };
    }
    out + rest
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

    #[test]
    fn a_url_that_is_quoted_back_loses_the_places_of_a_key() {
        for (text, shown) in [
            ("unexpected argument 'rpc+https://host/v1/key' found", "unexpected argument 'rpc+https://host/…' found"),
            ("RPC+HTTP://ann:pw@host:80?key=k: no", "RPC+HTTP://***@host:80?…: no"),
            ("http://host:x/lake?token=t is not valid", "http://host:x/lake?… is not valid"),
            (r#"{"message":"\"rpc://host/key\""}"#, r#"{"message":"\"rpc://host/…\""}"#),
            ("rpc+http://a, else https://rpc/lake", "rpc+http://a, else https://rpc/lake"),
        ] {
            assert_eq!([scrub(text), scrub(shown)], [shown; 2]);
        }
    }

    #[test]
    fn a_secret_is_masked_when_it_is_quoted_or_holds_a_url() {
        let (password, setting) = (r#"num"bat\1"#, "url=https://host/token?v=1 secret=bilby");
        [password, setting].into_iter().for_each(register);
        assert_eq!(scrub(&format!("{password:?} and {setting} are wrong")), r#""***" and *** are wrong"#);
    }

    #[test]
    fn a_secret_that_contains_another_is_masked_whole() {
        ["quokka", "quokka-wombat"].into_iter().for_each(register);
        assert_eq!(scrub("quokka-wombat or quokka"), "*** or ***");
    }
}
