//! A small HTTP server, which is also a proxy. It ends with the process.

use rustls::pki_types::PrivateKeyDer;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Clone)]
pub struct Request {
    /// Counts from 0.
    pub connection: usize,
    pub method: String,
    pub path: String,
    /// In lower case but for the values.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// The status line's code, more header lines, and the body.
pub type Reply = (u16, String, Vec<u8>);

pub struct Web {
    pub url: String,
    /// In PEM.
    pub authority: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl Web {
    pub fn start(tls: bool, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start_at("127.0.0.1:0", tls, handler)
    }

    pub fn start_at(address: &str, tls: bool, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind(address).unwrap();
        let url = format!("http{}://{}", if tls { "s" } else { "" }, listener.local_addr().unwrap());
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        let config = rustls::ServerConfig::builder_with_provider(capw::capability::tls_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![made.cert.der().clone()], key).unwrap());

        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let handler: Handler = Arc::new(move |request| {
            log.lock().unwrap().push(request.clone());
            handler(request)
        });
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let (handler, config) = (handler.clone(), config.clone());
                thread::spawn(move || {
                    stream.set_nodelay(true)?;
                    if tls {
                        let secured = rustls::StreamOwned::new(rustls::ServerConnection::new(config).unwrap(), stream);
                        return serve(secured, number, &handler).map(drop);
                    }
                    let Some(target) = serve(&stream, number, &handler)? else { return Ok(()) };
                    let upstream = TcpStream::connect(target)?;
                    thread::scope(|scope| {
                        scope.spawn(|| io::copy(&mut &upstream, &mut &stream));
                        io::copy(&mut &stream, &mut &upstream).map(drop)
                    })
                });
            }
        });
        Self { url, authority: made.cert.pem(), seen }
    }

    pub fn seen(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }
}

/// Returns where to, if the connection has become a tunnel.
fn serve(stream: impl Read + Write, connection: usize, handler: &Handler) -> io::Result<Option<String>> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<String> =
            (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some([method, path, _]) =
            head.first().and_then(|line| <[&str; 3]>::try_from(Vec::from_iter(line.split(' '))).ok())
        else {
            return Ok(None);
        };
        let headers = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.into()));
        let mut request = Request {
            connection,
            method: method.into(),
            path: path.into(),
            headers: headers.collect(),
            body: Vec::new(),
        };
        request.body.resize(request.header("content-length").map_or(0, |size| size.parse().unwrap()), 0);
        stream.read_exact(&mut request.body)?;
        let (status, more, body) = handler(&request);
        if method == "CONNECT" {
            return stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").map(|()| Some(request.path));
        }
        let head = format!("HTTP/1.1 {status} Reply\r\n{more}content-length: {}\r\n\r\n", body.len());
        stream.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
    }
}
