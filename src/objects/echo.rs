//! Keeps a request's credentials out of what a server says about it.

use reqwest::header::{AUTHORIZATION, HeaderMap};

/// Shorter pieces of a secret would match common words, and give nothing away.
const SHORTEST_PIECE: usize = 4;
const LONGEST_TEXT: usize = 300;

/// The runs of letters and digits in a request's secrets, which outlast quoting, escaping and percent-encoding.
#[derive(Clone, Default)]
pub struct Echoes(Vec<String>);

impl Echoes {
    /// `url_part` is what of the URL may hold a key.
    pub fn of(url_part: Option<&str>, headers: &HeaderMap) -> Self {
        let secret = headers.iter().filter(|(name, value)| value.is_sensitive() || *name == "x-amz-security-token");
        let values = secret.map(|(_, value)| value).filter_map(|value| value.to_str().ok());
        // Its other words name the scheme and the signed headers.
        let signature = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.rsplit(' ').next());
        // A token may stand as the user's name, and a server may show what it decoded.
        let basic = signature.and_then(|token| base64_simd::STANDARD.decode_to_vec(token).ok());
        let basic = basic.and_then(|pair| String::from_utf8(pair).ok());
        let texts = values.chain(signature).chain(basic.as_deref()).chain(url_part);
        let pieces = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        Self(pieces.filter(|piece| piece.len() >= SHORTEST_PIECE).map(str::to_owned).collect())
    }

    /// The start of `text`, with each word masked that has a piece of a secret.
    pub fn mask(&self, text: &str) -> String {
        self.mask_up_to(text, LONGEST_TEXT)
    }

    /// The same for the first `chars` characters. Secrets go before the cut, which could leave a part of one.
    pub fn mask_up_to(&self, text: &str, chars: usize) -> String {
        let is_secret = |word: &str| self.0.iter().any(|piece| word.contains(piece));
        let words = text.split_whitespace().take(chars).map(|word| if is_secret(word) { "***" } else { word });
        crate::observe::secrets::scrub(&words.collect::<Vec<_>>().join(" ")).chars().take(chars).collect()
    }

    /// What an error's page gives as the reason, in the XML of S3 and GCS or the JSON of OAuth. The rest of a page may
    /// quote the request in any encoding, and is dropped.
    pub fn reason(&self, page: &str) -> String {
        let json: serde_json::Value = serde_json::from_str(page).unwrap_or_default();
        let element = |name: &str| Some(page.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
        let parts = [element("Code"), element("Message"), json["error"].as_str(), json["error_description"].as_str()];
        self.mask(&parts.into_iter().flatten().collect::<Vec<_>>().join(": "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reason_is_kept_and_without_a_token_however_that_is_escaped() {
        let headers =
            HeaderMap::from_iter([("x-amz-security-token".parse().unwrap(), "IQoJb3/JpZ2lu+X2Vj".parse().unwrap())]);
        let echoes = Echoes::of(Some("key=open-sesame"), &headers);

        let page =
            "<Error><Code>InvalidToken</Code><Message>IQoJb3%2FJpZ2lu is malformed</Message><Token-0>x</Token-0>";
        assert_eq!(echoes.reason(page), "InvalidToken: *** is malformed");
        assert_eq!(echoes.reason(r#"{"error": "no such key: open-sesame"}"#), "no such key: ***");
        assert_eq!(echoes.reason("<html>GET /?key=open-sesame</html>"), "");
    }

    #[test]
    fn both_halves_of_basic_authentication_are_masked_as_the_server_decodes_them() {
        let headers = crate::objects::web_headers(Some(&("ghp_token".into(), "x-oauth".into())), &HeaderMap::new());
        let echoes = Echoes::of(None, &headers.unwrap());

        assert_eq!(echoes.mask("no user 'ghp_token' with x-oauth"), "no user *** with ***");
    }
}
