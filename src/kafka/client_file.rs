//! Client settings as people have them: written for librdkafka or for Java, and mixed with a registry's.

use anyhow::Result;
use java_properties::PropertiesIter;
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;
use rdkafka::types::RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN;
use reqwest::header::HeaderValue;

use super::auth::{MSK_IAM, is_of_token_server};
use super::registry::{RegistryAuth, RegistrySettings};
use super::web;
use crate::error::{Fault, fault};
use crate::observe::secrets;

type Pairs = Vec<(String, String)>;

const JAAS: &str = "sasl.jaas.config";
/// Only Java's clients have it, and ledgertap's own client of a token server.
const URLENCODE: &str = "sasl.oauthbearer.header.urlencode";

/// Settings that only Java's clients know, and that change nothing which ledgertap needs. One that ends in a dot stands
/// for all that start so. Key stores are not among them: librdkafka refuses those, and says what to give.
const JAVA_ONLY: &[&str] = &[
    "buffer.memory",
    "confluent.",
    "default.api.timeout.ms",
    "fetch.max.wait.ms",
    "interceptor.classes",
    "key.deserializer",
    "key.serializer",
    "key.subject.name.strategy",
    "max.block.ms",
    "max.poll.records",
    "max.request.size",
    "metadata.max.idle.ms",
    "metric.reporters",
    "metrics.",
    "partitioner.class",
    "receive.buffer.bytes",
    "sasl.client.callback.handler.class",
    "sasl.login.",
    "send.buffer.bytes",
    "specific.avro.reader",
    "ssl.enabled.protocols",
    "ssl.protocol",
    "use.latest.version",
    "value.deserializer",
    "value.serializer",
];

/// What the settings of a registry's client start with.
const OF_REGISTRY: &[&str] =
    &["schema.registry.", "basic.auth.", "bearer.auth.", "auto.register.schemas", "normalize.schemas"];

/// The prefixes of settings that are ignored with a warning, each with what happens instead.
const UNHEEDED: &[(&[&str], &str)] = &[
    (&["partitioner.class"], "each key goes where Java's default partitioner puts it"),
    (&["interceptor.classes"], "no interceptor sees or changes a record"),
    (&["schema.registry.proxy."], "a proxy is taken from HTTPS_PROXY or HTTP_PROXY"),
    (&["schema.registry.ssl.truststore.location"], "give the registry's CA as PEM, with --schema-registry-ca"),
    (
        &[
            "schema.registry.ssl.keystore.location",
            "schema.registry.ssl.certificate.",
            "schema.registry.ssl.key.location",
        ],
        "the registry is shown no client certificate",
    ),
];

fn is_java_only(key: &str) -> bool {
    JAVA_ONLY.iter().any(|name| key == *name || (name.ends_with('.') && key.starts_with(name)))
}

fn is_of_registry(key: &str) -> bool {
    OF_REGISTRY.iter().any(|start| key.starts_with(start))
}

/// Whether Java's clients, librdkafka or ledgertap's own client of a token server know `key`.
fn is_setting(key: &str) -> bool {
    let is_unknown = || {
        let outcome = ClientConfig::new().set(key, "").create_native_config();
        matches!(outcome, Err(KafkaError::ClientConfig(RD_KAFKA_CONF_UNKNOWN, ..)))
    };
    is_java_only(key) || is_of_registry(key) || key == JAAS || is_of_token_server(key) || !is_unknown()
}

/// Reads a `client.properties` file.
///
/// Backslashes stand for themselves, except at the end of a line, in a file that librdkafka could take as it is. Any
/// other is read as Java reads it, where `\=` is `=`.
pub fn parse_properties(text: &str) -> Result<Pairs> {
    let literal = parse_literally(text)?;
    let Some((sign, _)) = literal.iter().find(|(key, value)| is_for_java(key, value)) else { return Ok(literal) };
    let mut settings = Vec::new();
    PropertiesIter::new_with_encoding(text.as_bytes(), encoding_rs::UTF_8)
        .read_into(|key, value| settings.push((key, value.trim().to_owned())))
        .map_err(|error| Fault::usage(format!("line {} has a bad escape", error.line_number().unwrap_or(1))))?;
    if settings != literal {
        tracing::info!("the Kafka settings have {sign}, so their backslashes are read as Java's escapes");
    }
    Ok(settings)
}

fn is_for_java(key: &str, value: &str) -> bool {
    match key {
        JAAS => value.contains("\\=") && jaas_option(value, "password").is_none(),
        "bootstrap.servers" | "sasl.oauthbearer.token.endpoint.url" => value.contains("\\:"),
        _ => key == URLENCODE || is_java_only(key) || is_of_registry(key),
    }
}

fn parse_literally(text: &str) -> Result<Pairs> {
    let mut settings = Vec::new();
    let mut logical = String::new();
    for (index, line) in text.lines().map(str::trim).chain([""]).enumerate() {
        if logical.is_empty() && (line.is_empty() || line.starts_with(['#', '!'])) {
            continue;
        }
        logical.push_str(line);
        if logical.ends_with('\\') {
            logical.pop();
            continue;
        }
        // What is no setting may be a password that an editor has wrapped, and so is not repeated.
        let Some((key, value)) = logical.split_once(['=', ':']).filter(|(key, _)| is_setting(key.trim())) else {
            fault!(
                Usage, "line {} is not key=value with a setting of Kafka's clients", index + 1;
                "check its spelling, or join it to the line before if it is part of that"
            )
        };
        settings.push((key.trim().to_owned(), value.trim().to_owned()));
        logical.clear();
    }
    Ok(settings)
}

/// Settings, sorted by whom they are for.
pub struct ClientSettings {
    /// In librdkafka's words.
    pub kafka: Pairs,
    pub registry: RegistrySettings,
}

impl ClientSettings {
    pub fn sort(given: Pairs) -> Result<Self> {
        let mut kafka = Vec::new();
        let mut of_registry = Vec::new();
        let mut ignored = Vec::new();
        let mut wants_iam = false;
        for (key, value) in given {
            match key.as_str() {
                JAAS => {
                    wants_iam |= value.contains("IAMLoginModule");
                    kafka.extend(from_jaas(&value)?);
                }
                _ if key.ends_with(".callback.handler.class") && value.contains(".msk.auth.iam.") => wants_iam = true,
                // Java turns the check of a broker's name off with an empty value.
                "ssl.endpoint.identification.algorithm" if value.is_empty() => kafka.push((key, "none".to_owned())),
                "ssl.enabled.protocols" if !value.contains("TLSv1.2") => {
                    tracing::warn!("{key} is ignored: the broker and OpenSSL's own settings decide the version of TLS");
                }
                _ if is_of_registry(&key) => of_registry.push((key, value)),
                _ if is_java_only(&key) => ignored.push(key),
                _ => kafka.push((key, value)),
            }
        }
        kafka.extend(wants_iam.then(|| ("sasl.mechanism".to_owned(), MSK_IAM.to_owned())));
        let registry = RegistrySettings::of(of_registry, &kafka, &mut ignored)?;
        for (starts, instead) in UNHEEDED {
            for key in ignored.extract_if(.., |key| starts.iter().any(|start| key.starts_with(start))) {
                tracing::warn!("{key} is ignored: {instead}");
            }
        }
        if !ignored.is_empty() {
            tracing::info!("ignoring the settings that only Java's clients have: {}", ignored.join(", "));
        }
        Ok(Self { kafka, registry })
    }
}

impl RegistrySettings {
    fn of(given: Pairs, kafka: &Pairs, ignored: &mut Vec<String>) -> Result<Self> {
        let sasl = |name: &str| kafka.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let mut settings = Self::default();
        let mut inherited = None;
        let trusts_pem = given
            .iter()
            .any(|(key, value)| key == "schema.registry.ssl.truststore.type" && value.eq_ignore_ascii_case("PEM"));
        for (key, value) in given.into_iter().filter(|(_, value)| !value.is_empty()) {
            match (key.strip_prefix("schema.registry.").unwrap_or(&key), value.to_ascii_uppercase().as_str()) {
                ("url", _) => {
                    // The others of a list are copies of the first.
                    let first = value.split(',').next().unwrap_or_default();
                    settings.url = Some(web::parse_url(first, &key).map(|_| first.to_owned())?);
                }
                ("basic.auth.user.info", _) => {
                    let Some((user, password)) = value.split_once(':') else {
                        fault!(Usage, "{key} takes USER:PASSWORD")
                    };
                    settings.auth = Some(RegistryAuth::Basic(user.to_owned(), password.to_owned()));
                }
                ("basic.auth.credentials.source", "SASL_INHERIT") => {
                    inherited = sasl("sasl.username").zip(sasl("sasl.password"));
                }
                ("basic.auth.credentials.source", "USER_INFO" | "URL") => {}
                ("bearer.auth.credentials.source", "STATIC_TOKEN") => {}
                ("basic.auth.credentials.source" | "bearer.auth.credentials.source", _) => {
                    fault!(Usage, "{key}={value} is not supported"; "give the registry a user and password, or a token")
                }
                ("bearer.auth.token", _) => settings.auth = Some(RegistryAuth::Bearer(value)),
                ("bearer.auth.logical.cluster", _) => settings.send("target-sr-cluster", &key, &value)?,
                ("bearer.auth.identity.pool.id", _) => settings.send("confluent-identity-pool-id", &key, &value)?,
                ("ssl.ca.location", _) => settings.ca = Some(value.into()),
                ("ssl.truststore.location", _) if trusts_pem => settings.ca = Some(value.into()),
                ("normalize.schemas", switch) => settings.normalize = switch == "TRUE",
                ("auto.register.schemas", switch) => settings.look_up_only = switch == "FALSE",
                _ => ignored.push(key),
            }
        }
        settings.auth = inherited.map(|(user, password)| RegistryAuth::Basic(user, password)).or(settings.auth);
        Ok(settings)
    }

    fn send(&mut self, header: &'static str, key: &str, value: &str) -> Result<()> {
        let Ok(value) = HeaderValue::from_str(value) else {
            fault!(Usage, "{key} has a character that a header cannot have")
        };
        self.headers.insert(header, value);
        Ok(())
    }
}

/// Java's clients have their SASL credentials as the options of a login module.
fn from_jaas(jaas: &str) -> Result<Pairs> {
    let option = |name: &str| jaas_option(jaas, name);
    let setting = |key: &str, value: &str| (key.to_owned(), value.to_owned());
    if let (Some(user), Some(password)) = (option("username"), option("password")) {
        return Ok(vec![setting("sasl.username", user), setting("sasl.password", password)]);
    }
    secrets::register(jaas);
    if jaas.contains("IAMLoginModule") || jaas.contains("OAuthBearerLoginModule") {
        if let Some(name) = ["awsProfileName", "awsRoleArn"].into_iter().find(|name| jaas.contains(name)) {
            fault!(Usage, "{JAAS} has {name}, which is not read"; "give that identity in the AWS_ variables");
        }
        let names = jaas.split([' ', '\t', '=']).filter_map(|word| Some((word, word.strip_prefix("extension_")?)));
        let extensions = Vec::from_iter(names.filter_map(|(word, name)| Some(format!("{name}={}", option(word)?))));
        let extensions = Some(extensions.join(",")).filter(|list| !list.is_empty());
        let options = [
            ("sasl.oauthbearer.client.id", option("clientId")),
            ("sasl.oauthbearer.client.secret", option("clientSecret")),
            ("sasl.oauthbearer.scope", option("scope")),
            ("sasl.oauthbearer.extensions", extensions.as_deref()),
        ];
        return Ok(options.into_iter().filter_map(|(key, value)| Some(setting(key, value?))).collect());
    }
    fault!(Usage, "the Kafka setting {JAAS} has no quoted username and password, and is not for OAuth or IAM")
}

/// The value of `name="value"`, or of `name='value'`.
fn jaas_option<'a>(jaas: &'a str, name: &str) -> Option<&'a str> {
    jaas.match_indices(name).find_map(|(start, _)| {
        let rest = jaas[start + name.len()..].trim_start().strip_prefix('=')?.trim_start();
        let quote = rest.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        Some(rest[1..].split_once(quote)?.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, RegistrySettings) {
        let ClientSettings { kafka, registry } = ClientSettings::sort(parse_properties(text).unwrap()).unwrap();
        (kafka.into_iter().map(|(key, value)| format!("{key}={value}")).collect(), registry)
    }

    fn basic(registry: RegistrySettings) -> [String; 2] {
        let Some(RegistryAuth::Basic(user, password)) = registry.auth else { panic!("it has no password") };
        [user, password]
    }

    #[test]
    fn a_file_that_librdkafka_could_take_keeps_its_backslashes() {
        let plain = [r"sasl.password=a\=b\\c\t", r"ssl.ca.location=C:\new\ca.pem"];
        assert_eq!(read(&plain.join("\n")).0, plain);
        let jaas = r#"sasl.jaas.config=PlainLoginModule required username="ann" password="a\=b\c";"#;
        assert_eq!(read(jaas).0, ["sasl.username=ann", r"sasl.password=a\=b\c"]);
    }

    #[test]
    fn a_file_for_java_has_its_escapes_read_and_its_registry_set_apart() {
        let (kafka, registry) = read(
            r"# Connection
            bootstrap.servers=broker\:9092
            sasl.jaas.config=PlainLoginModule required username\='änn' \
                password\='a+b/c\=\=';
            key.serializer=org.apache.kafka.common.serialization.StringSerializer
            ssl.endpoint.identification.algorithm=
            schema.registry.url=https\://one.example,https\://two.example
            basic.auth.credentials.source=USER_INFO
            basic.auth.user.info=bob\:x\:y\=
            auto.register.schemas=False",
        );
        let check = "ssl.endpoint.identification.algorithm=none";
        assert_eq!(kafka, ["bootstrap.servers=broker:9092", "sasl.username=änn", "sasl.password=a+b/c==", check]);
        assert_eq!((registry.url.as_deref(), registry.look_up_only), (Some("https://one.example"), true));
        assert_eq!(basic(registry), ["bob", "x:y="]);
    }

    #[test]
    fn escapes_in_the_login_module_alone_mark_a_file_as_javas() {
        let jaas = r#"sasl.jaas.config=PlainLoginModule required username\="ann" password\="a\=";"#;
        assert_eq!(read(jaas).0, ["sasl.username=ann", "sasl.password=a="]);
    }

    #[test]
    fn a_registry_can_inherit_the_brokers_password() {
        let text = "basic.auth.credentials.source=SASL_INHERIT\nsasl.username=ann\nsasl.password=sesame";
        assert_eq!(basic(read(text).1), ["ann", "sesame"]);
    }

    #[test]
    fn the_login_modules_for_oauth_and_iam_become_settings() {
        let oauth = "sasl.jaas.config=OAuthBearerLoginModule required clientId='app' scope='a b' clientSecret='sesame' \
                     extension_logicalCluster='lkc-1' extension_identityPoolId = 'pool-2';";
        let expected = [
            "client.id=app",
            "client.secret=sesame",
            "scope=a b",
            "extensions=logicalCluster=lkc-1,identityPoolId=pool-2",
        ];
        assert_eq!(read(oauth).0, expected.map(|setting| format!("sasl.oauthbearer.{setting}")));

        let iam = "sasl.jaas.config=OAuthBearerLoginModule required;\nsasl.mechanism=OAUTHBEARER\n\
                   sasl.login.callback.handler.class=software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler";
        assert_eq!(read(iam).0.last().unwrap(), "sasl.mechanism=AWS_MSK_IAM");
    }

    #[test]
    fn what_would_silently_be_another_identity_is_refused() {
        for (line, cause) in [
            (r#"sasl.jaas.config=IAMLoginModule required awsRoleArn="arn";"#, "awsRoleArn"),
            ("sasl.jaas.config=Krb5LoginModule required;", "no quoted username"),
            ("bearer.auth.credentials.source=OAUTHBEARER", "not supported"),
            ("schema.registry.url=https://{{ SR_ENDPOINT }}", "schema.registry.url still has a {{ PLACEHOLDER }}"),
        ] {
            let refusal = ClientSettings::sort(parse_properties(line).unwrap()).err().unwrap().to_string();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
