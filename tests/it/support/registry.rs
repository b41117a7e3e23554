//! The real schema registry, and a stand-in for the faults that a test scripts. That one judges no compatibility; a test
//! tells it what to refuse.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::runtime::{Builder, Runtime};

/// The URL of Confluent's API on the Apicurio that `scripts/e2e` started.
pub fn real_registry() -> String {
    super::e2e("E2E_REGISTRY")
}

/// What the stand-in holds and how it behaves.
#[derive(Default)]
pub struct Books {
    /// What every path must start with.
    pub base_path: &'static str,
    /// The `Authorization` header that every request must have.
    pub authorization: Option<&'static str>,
    pub is_read_only: bool,
    /// Subjects that take no new schema.
    pub incompatible: BTreeSet<String>,
    /// The statuses with which the next requests fail, last first.
    pub failures: Vec<u16>,
    /// Each subject's schema and its id.
    pub subjects: BTreeMap<String, (u32, String)>,
    /// How often registering was tried.
    pub registrations: usize,
}

impl Books {
    /// Ids start high, so that each of their four bytes counts.
    pub fn register(&mut self, subject: &str, schema: &str) -> u32 {
        let id = 0x0102_0304 + self.subjects.len() as u32;
        self.subjects.entry(subject.to_owned()).or_insert((id, schema.to_owned())).0
    }

    fn answer(&mut self, method: &Method, path: &str, headers: &HeaderMap, body: &str) -> Result<Value, (u32, &str)> {
        if let Some(status) = self.failures.pop() {
            return Err((status.into(), "Try again"));
        }
        if self.authorization.is_some_and(|wanted| headers.get("authorization").is_none_or(|given| given != wanted)) {
            return Err((401, "Unauthorized"));
        }
        let path: Vec<_> = path.strip_prefix(self.base_path).unwrap_or_default().split('/').skip(1).collect();
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        let schema = body["schema"].as_str().unwrap_or_default();
        match (method.as_str(), &path[..]) {
            ("GET", ["schemas", "ids", wanted]) => {
                let found = self.subjects.values().find(|(id, _)| id.to_string() == *wanted);
                found.map(|(_, schema)| json!({"schema": schema})).ok_or((40403, "Schema not found"))
            }
            ("POST", ["subjects", subject]) => match self.subjects.get(*subject) {
                Some((id, known)) if known == schema => {
                    Ok(json!({"subject": subject, "id": id, "version": 1, "schema": schema}))
                }
                Some(_) => Err((40403, "Schema not found")),
                None => Err((40401, "Subject not found")),
            },
            ("POST", ["subjects", subject, "versions"]) => {
                self.registrations += 1;
                if self.is_read_only {
                    Err((42205, "Subject is in read-only mode"))
                } else if apache_avro::Schema::parse_str(schema).is_err() {
                    Err((42201, "Invalid schema"))
                } else if self.incompatible.contains(*subject) {
                    Err((409, "READER_FIELD_MISSING_DEFAULT_VALUE"))
                } else {
                    Ok(json!({"id": self.register(subject, schema)}))
                }
            }
            ("POST", ["compatibility", "subjects", subject, "versions", "latest"]) => {
                Ok(json!({"is_compatible": !self.incompatible.contains(*subject)}))
            }
            _ => Err((404, "HTTP 404 Not Found")),
        }
    }
}

/// It serves on a loopback port until it is dropped.
pub struct StandInRegistry {
    pub port: u16,
    books: Arc<Mutex<Books>>,
    unopened: Option<TcpSocket>,
    runtime: Runtime,
}

impl StandInRegistry {
    pub fn start(books: Books) -> Self {
        let mut registry = Self::down(books);
        registry.come_up();
        registry
    }

    /// It has its port, and refuses connections.
    pub fn down(books: Books) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        Self {
            port: socket.local_addr().unwrap().port(),
            books: Arc::new(Mutex::new(books)),
            unopened: Some(socket),
            runtime,
        }
    }

    pub fn come_up(&mut self) {
        let _inside = self.runtime.enter();
        let listener = self.unopened.take().unwrap().listen(128).unwrap();
        let routes = axum::Router::new().fallback(serve).with_state(self.books.clone());
        self.runtime.spawn(axum::serve(listener, routes).into_future());
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.books().base_path)
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap()
    }
}

async fn serve(
    State(books): State<Arc<Mutex<Books>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, String) {
    match books.lock().unwrap().answer(&method, uri.path(), &headers, &body) {
        Ok(answer) => (StatusCode::OK, answer.to_string()),
        Err((code, message)) => {
            // An error's code starts with its status.
            (code.to_string()[..3].parse().unwrap(), json!({"error_code": code, "message": message}).to_string())
        }
    }
}
