//! A link to a test's own broker whose speed can be changed.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use super::server::own_port;

/// It stands where the broker's proxied listener says that it is.
pub struct Throttle {
    pub address: String,
    /// Bytes a second towards the broker, for each connection; 0 for no limit.
    rate: Arc<AtomicU64>,
}

impl Throttle {
    /// In front of the cluster that was started at `offset`.
    pub fn start(offset: u16) -> Self {
        let broker = own_port(offset) + 5;
        let listener = TcpListener::bind(("127.0.0.1", broker + 1)).unwrap();
        let throttle = Self { address: listener.local_addr().unwrap().to_string(), rate: Arc::default() };
        let rate = throttle.rate.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let rate = rate.clone();
                thread::spawn(move || relay(client, TcpStream::connect(("127.0.0.1", broker))?, &rate));
            }
        });
        throttle
    }

    pub fn set_rate(&self, bytes_a_second: u64) {
        self.rate.store(bytes_a_second, Ordering::Relaxed);
    }
}

fn relay(mut client: TcpStream, mut broker: TcpStream, rate: &AtomicU64) -> io::Result<()> {
    client.set_nodelay(true).and(broker.set_nodelay(true))?;
    let mut responses = broker.try_clone()?;
    let mut back = client.try_clone()?;
    thread::spawn(move || io::copy(&mut responses, &mut back).and(back.shutdown(Shutdown::Both)));
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = client.read(&mut buffer) {
        let micros = (count as u64 * 1_000_000).checked_div(rate.load(Ordering::Relaxed));
        thread::sleep(Duration::from_micros(micros.unwrap_or(0)));
        broker.write_all(&buffer[..count])?;
    }
    broker.shutdown(Shutdown::Both)
}
