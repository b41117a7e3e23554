//! A TCP proxy in front of the broker that can cut a commit in two.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::e2e;

/// The API key of the request that commits a transaction.
const END_TXN: [u8; 2] = 26_i16.to_be_bytes();

/// Which half of a commit never arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lost {
    Request,
    Response,
}

#[derive(Default)]
struct State {
    armed: Option<Lost>,
    is_cut: bool,
    clients: Vec<TcpStream>,
}

/// It stands where the broker's proxied listener says that it is, so only one test can have one.
pub struct Proxy {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub fn start() -> Self {
        let base: u16 = e2e("E2E_KAFKA_PORT").parse().unwrap();
        let listener = TcpListener::bind(("127.0.0.1", base + 6)).unwrap();
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), state: Arc::default() };
        let state = proxy.state.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || relay(client, TcpStream::connect(("127.0.0.1", base + 5))?, &state));
            }
        });
        proxy
    }

    /// At the next commit, closes every connection, and takes no new one until it is [mended](Self::mend).
    pub fn cut_next_commit(&self, lost: Lost) {
        self.state.lock().unwrap().armed = Some(lost);
    }

    pub fn is_cut(&self) -> bool {
        self.state.lock().unwrap().is_cut
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().is_cut = false;
    }
}

fn relay(mut client: TcpStream, mut broker: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    match &mut *state.lock().unwrap() {
        State { is_cut: true, .. } => return Ok(()),
        State { clients, .. } => clients.push(client.try_clone()?),
    }
    client.set_nodelay(true).and(broker.set_nodelay(true))?;
    let mut responses = broker.try_clone()?;
    let mut back = client.try_clone()?;
    thread::spawn(move || io::copy(&mut responses, &mut back));
    loop {
        let mut size = [0; 4];
        client.read_exact(&mut size)?;
        let mut request = vec![0; u32::from_be_bytes(size) as usize];
        client.read_exact(&mut request)?;
        let mut state = state.lock().unwrap();
        let lost = state.armed.take_if(|_| request.starts_with(&END_TXN));
        if lost.is_some() {
            state.is_cut = true;
            state.clients.drain(..).for_each(|client| drop(client.shutdown(Shutdown::Both)));
        }
        drop(state);
        if lost != Some(Lost::Request) {
            broker.write_all(&[&size[..], &request].concat())?;
        }
    }
}
