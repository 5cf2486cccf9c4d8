//! A fake cloud to test against: `backend [PORT]`. It prints its URL, and takes the token `not-a-secret`.
//!
//! `GET /SORT?tag=T` lists things, `POST /SORT?tag=T` makes one, `DELETE /SORT/ID` removes one, and `GET /` has a line for each.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;

/// The last ID, and by ID each thing's `/SORT?tag=T`.
static CLOUD: Mutex<(u64, BTreeMap<u64, String>)> = Mutex::new((0, BTreeMap::new()));

fn answer(method: &str, target: &str, is_authorized: bool) -> (u16, String) {
    let (last, things) = &mut *CLOUD.lock().unwrap();
    let thing = |id: u64| format!(r#"{{"id": {id}, "address": "192.0.2.{}"}}"#, id % 250 + 1);
    match method {
        "GET" if target == "/" => (200, things.iter().map(|(id, place)| format!("{place} {id}\n")).collect()),
        _ if !is_authorized => (401, "the token is wrong".into()),
        "GET" => {
            let found: Vec<String> = things.iter().filter(|it| it.1 == target).map(|it| thing(*it.0)).collect();
            (200, format!("[{}]", found.join(",")))
        }
        "POST" => {
            *last += 1;
            things.insert(*last, target.into());
            (201, thing(*last))
        }
        "DELETE" => match target.rsplit('/').next().and_then(|id| things.remove(&id.parse().ok()?)) {
            Some(_) => (200, "{}".into()),
            None => (404, "no such thing".into()),
        },
        _ => (405, "no such method".into()),
    }
}

fn serve(mut stream: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let header =
            |name: &str| head.iter().find_map(|it| it.split_once(": ").filter(|it| it.0.eq_ignore_ascii_case(name)));
        let [method, target, _] = head.first().map_or(Vec::new(), |it| it.split(' ').collect())[..] else {
            return Ok(());
        };
        let length = header("content-length").and_then(|it| it.1.parse().ok()).unwrap_or(0);
        io::copy(&mut (&mut reader).take(length), &mut io::sink())?;
        let (status, body) =
            answer(method, target, header("authorization").is_some_and(|it| it.1 == "Bearer not-a-secret"));
        stream.write_all(format!("HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    }
}

fn main() -> io::Result<()> {
    let listener = TcpListener::bind(format!("127.0.0.1:{}", std::env::args().nth(1).unwrap_or("0".into())))?;
    println!("http://{}", listener.local_addr()?);
    for stream in listener.incoming().flatten() {
        std::thread::spawn(move || serve(&stream));
    }
    Ok(())
}
