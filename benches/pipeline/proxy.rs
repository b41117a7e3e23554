//! A TCP proxy that makes a server seem far away. It delays bytes, and does not limit how many are on their way.

use std::time::Duration;

use anyhow::Result;
use bytes::BytesMut;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::time::Instant;

pub struct Proxy {
    _runtime: Runtime,
}

impl Proxy {
    /// Half of `round_trip` is added in each direction.
    pub fn start(address: &str, server: &str, round_trip: Duration) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind(address))?;
        let server = server.to_owned();
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let Ok(server) = TcpStream::connect(&server).await else { continue };
                let _ = client.set_nodelay(true).and(server.set_nodelay(true));
                let (from_client, to_client) = client.into_split();
                let (from_server, to_server) = server.into_split();
                relay(from_client, to_server, round_trip / 2);
                relay(from_server, to_client, round_trip / 2);
            }
        });
        Ok(Self { _runtime: runtime })
    }
}

fn relay(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, delay: Duration) {
    let (sender, mut on_the_way) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut buffer = BytesMut::with_capacity(256 << 10);
        while from.read_buf(&mut buffer).await.is_ok_and(|length| length > 0)
            && sender.send((Instant::now() + delay, buffer.split())).is_ok()
        {
            buffer.reserve(256 << 10);
        }
    });
    tokio::spawn(async move {
        while let Some((due, bytes)) = on_the_way.recv().await {
            // A timer rounds up to the next millisecond, even if it is due.
            if due > Instant::now() {
                tokio::time::sleep_until(due).await;
            }
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    });
}
