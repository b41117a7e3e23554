//! A folder served on loopback, as a web server and as buckets of S3 and GCS, with faults on demand.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;

use super::process::Ledgertap;

/// Few, so that small lakes have listings of several pages.
const PAGE_NAMES: usize = 3;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Decoded, and without its first slash.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
}

impl Request {
    pub fn is_listing(&self) -> bool {
        self.query.contains_key("list-type")
    }

    pub fn is_multipart(&self) -> bool {
        self.query.contains_key("uploads") || self.query.contains_key("uploadId")
    }

    pub fn is_for(&self, ledger: u32) -> bool {
        self.path.ends_with(&format!("--{ledger}.xdr.zst"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Usual,
    Status(u16),
    /// 429, with a `Retry-After` of so many seconds.
    Busy(u32),
    /// The usual one, after a blank a second for so many seconds.
    AfterBlanks(usize),
    /// The usual one, but with this status in place of a 404.
    IfMissing(u16),
    /// The usual one, without a `Content-Length`.
    Chunked,
    /// The connection is closed before any answer.
    Reset,
    /// Half of the body, and then the connection is closed.
    Cut,
    /// Half of the body, and then silence until the client gives up.
    Stall,
    /// Like `Cut`, from a server that honours a `Range`. A last kilobyte is sent whole.
    CutRange,
    /// No body, but a `Content-Length` of this.
    Length(u64),
    /// The usual one, a byte a second.
    Drip,
    /// This status, with the request's query and headers as the reason.
    Echo(u16),
    /// A redirect to the same path on this port.
    MovedTo(u16),
}

type Script = Box<dyn FnMut(&Request) -> Answer + Send>;

struct Shared {
    folder: PathBuf,
    script: Mutex<Script>,
    requests: Mutex<Vec<Request>>,
    /// The parts of each upload that is neither completed nor aborted.
    uploads: Mutex<BTreeMap<String, BTreeMap<u32, Vec<u8>>>>,
}

/// Each folder in the served one is a bucket. The server runs until the tests end.
pub struct Server {
    pub address: String,
    shared: Arc<Shared>,
}

impl Server {
    pub fn of(folder: impl Into<PathBuf>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let script: Script = Box::new(|_| Answer::Usual);
        let shared = Arc::new(Shared {
            folder: folder.into(),
            script: script.into(),
            requests: Mutex::default(),
            uploads: Mutex::default(),
        });
        let server = Self { address: listener.local_addr().unwrap().to_string(), shared: shared.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = shared.clone();
                std::thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    pub fn answer(&self, script: impl FnMut(&Request) -> Answer + Send + 'static) {
        *self.shared.script.lock().unwrap() = Box::new(script);
    }

    pub fn port(&self) -> u16 {
        self.address.rsplit(':').next().unwrap().parse().unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    pub fn unfinished_uploads(&self) -> usize {
        self.shared.uploads.lock().unwrap().len()
    }

    /// Points the S3 and GCS clients here. They have keys, so neither looks for any elsewhere.
    pub fn as_cloud(&self, command: Ledgertap) -> Ledgertap {
        let endpoint = format!("http://{}", self.address);
        let account = self.shared.folder.join("service-account.json");
        let fields = r#"{"private_key":"","private_key_id":"","client_email":"","disable_oauth":true}"#;
        fs::write(&account, fields).unwrap();
        let command = with_endpoints(command, &endpoint, &endpoint).env("GOOGLE_SERVICE_ACCOUNT", account);
        command.env("AWS_ACCESS_KEY_ID", "test-key").env("AWS_SECRET_ACCESS_KEY", "test-secret")
    }
}

/// The command must also be given keys or `--anonymous`, or its client asks the cloud's metadata service.
pub fn with_endpoints(command: Ledgertap, s3: &str, gcs: &str) -> Ledgertap {
    command.env("AWS_ENDPOINT", s3).env("GOOGLE_BASE_URL", gcs)
}

impl Shared {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        let (request, upload) = read_request(&stream)?;
        self.requests.lock().unwrap().push(request.clone());
        let answer = self.script.lock().unwrap()(&request);
        let (status, body) = match answer {
            Answer::Reset => return Ok(()),
            Answer::Status(status) => (status, b"<html>no</html>".to_vec()),
            Answer::Echo(status) => {
                let words: Vec<_> = request.query.values().chain(request.headers.values()).cloned().collect();
                (status, format!("<Error><Message>\x1b[2Jrefused {0}</Message>{0}</Error>", words.join(" ")).into())
            }
            Answer::MovedTo(port) => {
                let location = format!("Location: http://127.0.0.1:{port}/{}", request.path);
                return write!(stream, "HTTP/1.1 302 Found\r\n{location}\r\nConnection: close\r\n\r\n");
            }
            Answer::Busy(seconds) => {
                return write!(stream, "HTTP/1.1 429 Busy\r\nRetry-After: {seconds}\r\nConnection: close\r\n\r\n");
            }
            Answer::AfterBlanks(seconds) => {
                stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
                for _ in 0..seconds {
                    std::thread::sleep(std::time::Duration::from_secs(1));
                    stream.write_all(b" ")?;
                }
                return stream.write_all(&self.usual(&request, &upload)?);
            }
            Answer::IfMissing(status) => self.usual(&request, &upload).map_or((status, Vec::new()), |body| (200, body)),
            _ => self.usual(&request, &upload).map_or((404, Vec::new()), |body| (200, body)),
        };
        let range = request.headers.get("range").and_then(|range| range.strip_prefix("bytes=")?.split_once('-'));
        let offset = range.map(|(from, _)| from.parse::<usize>().unwrap());
        let (framing, body) = match answer {
            Answer::Chunked => {
                let chunks = body.chunks(100).chain([&[][..]]);
                let framed =
                    chunks.flat_map(|chunk| [format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
                ("Transfer-Encoding: chunked".to_owned(), framed.collect())
            }
            Answer::Length(length) => (format!("Content-Length: {length}"), Vec::new()),
            Answer::CutRange if let Some(from) = offset => {
                let range = format!("Content-Range: bytes {from}-{}/{}", body.len() - 1, body.len());
                (format!("Content-Length: {}\r\n{range}", body.len() - from), body[from..].to_vec())
            }
            _ => (format!("Content-Length: {}", body.len()), body),
        };
        let status = if answer == Answer::CutRange && offset.is_some() { 206 } else { status };
        let fixed = "ETag: \"1\"\r\nLast-Modified: Tue, 01 Dec 2026 00:00:00 GMT\r\nConnection: close";
        let head = format!("HTTP/1.1 {status} Status\r\n{framing}\r\n{fixed}\r\n\r\n");
        let sent = match answer {
            _ if request.method == "HEAD" => 0,
            Answer::Drip => {
                stream.write_all(head.as_bytes())?;
                return body.chunks(1).try_for_each(|byte| {
                    std::thread::sleep(std::time::Duration::from_secs(1));
                    stream.write_all(byte)
                });
            }
            Answer::Cut | Answer::Stall => body.len() / 2,
            Answer::CutRange if body.len() > 1024 => body.len() / 2,
            _ => body.len(),
        };
        stream.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
        if answer == Answer::Stall { stream.read_to_end(&mut Vec::new()).map(drop) } else { Ok(()) }
    }

    fn usual(&self, request: &Request, upload: &[u8]) -> io::Result<Vec<u8>> {
        let path = self.folder.join(&request.path);
        match request.method.as_str() {
            _ if request.is_multipart() => self.multipart(request, upload),
            "PUT" => fs::create_dir_all(path.parent().unwrap()).and(fs::write(path, upload)).map(|()| Vec::new()),
            _ if request.is_listing() => listing(&path, &request.query),
            _ => fs::read(path),
        }
    }

    fn multipart(&self, request: &Request, part: &[u8]) -> io::Result<Vec<u8>> {
        let mut uploads = self.uploads.lock().unwrap();
        let Some(id) = request.query.get("uploadId") else {
            let id = fastrand::u64(..).to_string();
            uploads.insert(id.clone(), BTreeMap::new());
            return Ok(format!("<Result><UploadId>{id}</UploadId></Result>").into());
        };
        if let Some(number) = request.query.get("partNumber") {
            uploads.get_mut(id).ok_or(io::ErrorKind::NotFound)?.insert(number.parse().unwrap(), part.to_vec());
            return Ok(Vec::new());
        }
        let parts = uploads.remove(id).ok_or(io::ErrorKind::NotFound)?;
        if request.method == "POST" {
            let path = self.folder.join(&request.path);
            fs::create_dir_all(path.parent().unwrap())?;
            fs::write(path, Vec::from_iter(parts.into_values()).concat())?;
        }
        Ok(b"<Result><ETag>1</ETag></Result>".to_vec())
    }
}

pub fn read_request(stream: &TcpStream) -> io::Result<(Request, Vec<u8>)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = head.first().into_iter().flat_map(|line| line.split(' '));
    let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::UnexpectedEof)?;
    let (path, query) = target[1..].split_once('?').unwrap_or((&target[1..], ""));
    let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
    let request = Request {
        method: method.to_owned(),
        path: percent_decode_str(path).decode_utf8_lossy().into_owned(),
        query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers: headers.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect(),
    };
    let mut body = vec![0; request.headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).map(|()| (request, body))
}

/// A page of `ListObjectsV2` with a slash for its delimiter.
fn listing(bucket: &Path, query: &BTreeMap<String, String>) -> io::Result<Vec<u8>> {
    let field = |name| query.get(name).map_or("", String::as_str);
    fs::metadata(bucket)?;
    let key = |entry: fs::DirEntry| {
        format!("{}{}{}", field("prefix"), entry.file_name().display(), if entry.path().is_dir() { "/" } else { "" })
    };
    let mut keys: Vec<_> =
        fs::read_dir(bucket.join(field("prefix"))).into_iter().flatten().flatten().map(key).collect();
    keys.retain(|key| key.as_str() > field("continuation-token"));
    keys.sort();
    let next = keys
        .get(PAGE_NAMES)
        .map(|_| format!("<NextContinuationToken>{}</NextContinuationToken>", keys[PAGE_NAMES - 1]));
    let (folders, files): (Vec<_>, Vec<_>) = keys.iter().take(PAGE_NAMES).partition(|key| key.ends_with('/'));
    let details = "<Size>1</Size><LastModified>2026-12-01T00:00:00Z</LastModified>";
    let files = files.iter().map(|key| format!("<Contents><Key>{key}</Key>{details}</Contents>"));
    let folders = folders.iter().map(|key| format!("<CommonPrefixes><Prefix>{key}</Prefix></CommonPrefixes>"));
    Ok(format!("<ListBucketResult>{}</ListBucketResult>", files.chain(folders).chain(next).collect::<String>()).into())
}

/// The status and the body of a page that `--listen` serves.
pub fn get(address: &str, path: &str) -> (u16, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    let mut answer = String::new();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}
