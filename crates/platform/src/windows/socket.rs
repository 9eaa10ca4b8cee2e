//! Engines and plugins meet on a loopback port here, and mutual TLS keeps other users out.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use tempfile::TempDir;
use tokio::net::TcpListener;
pub use tokio::net::TcpStream as Stream;

pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub fn bind(_parent: &Path) -> io::Result<Self> {
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket: TcpListener::from_std(socket)? })
    }

    pub fn address(&self) -> String {
        format!("tcp|{}", self.address)
    }

    pub async fn accept(&self) -> io::Result<Stream> {
        without_delay(self.socket.accept().await?.0)
    }
}

pub fn socket_folder(parent: &Path) -> io::Result<TempDir> {
    crate::private_temp_folder(parent, "vmuster-")
}

pub async fn connect(network: &str, address: &str) -> io::Result<Stream> {
    match address.parse::<SocketAddr>() {
        Ok(address) if network == "tcp" && address.ip().is_loopback() => without_delay(Stream::connect(address).await?),
        _ => Err(io::Error::other("it does not listen on a loopback port")),
    }
}

fn without_delay(stream: Stream) -> io::Result<Stream> {
    stream.set_nodelay(true).map(|()| stream)
}
