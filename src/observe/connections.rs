//! The connections of `--listen`, bounded in number and in time, so that they never use up the stream's descriptors.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

const MAX_CONNECTIONS: u64 = 128;
/// The process may have this many descriptors for each connection that it keeps.
const DESCRIPTORS_PER_CONNECTION: u64 = 8;
/// The time that a client has for the head of its first or next request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The time that a client has to take an answer.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// A connection that has been quiet for less may have a request on its way, and is not closed to make room.
const GRACE: Duration = Duration::from_millis(50);

/// Since when a connection has waited for its client. `None` while the client waits for us.
type IdleSince = Arc<Mutex<Option<Instant>>>;

struct Connection {
    task: JoinHandle<()>,
    idle_since: IdleSince,
}

/// Answers with `routes`, without end.
pub async fn serve(listener: TcpListener, routes: Router) {
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let limit = (descriptors / DESCRIPTORS_PER_CONNECTION).clamp(1, MAX_CONNECTIONS) as usize;
    let mut open = Vec::new();
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                make_room(&mut open, limit).await;
                let idle_since = Arc::new(Mutex::new(Some(Instant::now())));
                let task = tokio::spawn(answer(socket, routes.clone(), idle_since.clone()));
                open.push(Connection { task, idle_since });
            }
            // The client has left, or descriptors are short for now.
            Err(_) => sleep(GRACE).await,
        }
    }
}

/// Closes the connection that has been idle longest. Turning new ones away would let idle ones lock the probes out.
async fn make_room(open: &mut Vec<Connection>, limit: usize) {
    loop {
        open.retain(|connection| !connection.task.is_finished());
        if open.len() < limit {
            return;
        }
        let idle = open.iter().enumerate().filter_map(|(index, it)| Some(((*it.idle_since.lock())?, index)));
        match idle.min() {
            Some((since, index)) if since.elapsed() >= GRACE => {
                let task = open.swap_remove(index).task;
                task.abort();
                // Its socket is closed once it has ended.
                let _ = task.await;
            }
            _ => sleep(GRACE / 10).await,
        }
    }
}

async fn answer(socket: TcpStream, routes: Router, idle_since: IdleSince) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|request| async {
        *idle_since.lock() = None;
        let response = routes.call(request).await;
        *idle_since.lock() = Some(Instant::now());
        response
    });
    let answer_is_not_taken = async {
        let idle_for = || idle_since.lock().map_or(Duration::ZERO, |since| since.elapsed());
        while let Some(left) = ANSWER_TIMEOUT.checked_sub(idle_for()) {
            sleep(left).await;
        }
    };
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(REQUEST_TIMEOUT);
    // Errors are not logged, or any client could fill the log.
    tokio::select! {
        _ = http.serve_connection(TokioIo::new(socket), service) => (),
        () = answer_is_not_taken => (),
    }
}
