//! An HTTP server on the loopback address, which can be made to misbehave.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Sound,
    IgnoresRanges,
    /// Sends at most 5,000 bytes, and says so.
    SendsLess,
    /// Closes the connection halfway through the body.
    BreaksOff,
    SendsAnotherRange,
    Answers(u16),
    NeverAnswers,
}

#[derive(Default)]
pub struct State {
    pub file: Vec<u8>,
    pub tag: u32,
    /// How the next requests are answered. The last manner stays.
    pub manners: Vec<Manner>,
    pub requests: Vec<String>,
    pub bytes_sent: usize,
}

pub struct Server {
    port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn new(file: Vec<u8>, manners: &[Manner]) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { file, manners: manners.into(), ..State::default() }));
        let (port, shared) = (listener.local_addr().unwrap().port(), state.clone());
        std::thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                std::thread::spawn(move || while answer(&stream, &state).is_some() {});
            }
        });
        Server { port, state }
    }

    /// `credentials` is empty, or ends with `@`.
    pub fn url(&self, credentials: &str, path: &str) -> String {
        format!("http://{credentials}127.0.0.1:{}/{path}", self.port)
    }

    pub fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// `None` once the connection is to be closed.
fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let request = Vec::from_iter(lines).join("\n");
    let lower = request.to_lowercase();
    let (first, last) = lower.split_once("range: bytes=")?.1.lines().next()?.split_once('-')?;

    let mut state = state.lock().unwrap();
    let (size, first, last) = (state.file.len(), first.parse::<usize>().ok()?, last.parse::<usize>().ok()?);
    let manner = if state.manners.len() > 1 { state.manners.remove(0) } else { state.manners[0] };
    state.requests.push(request);
    let (status, Range { start, end }) = match manner {
        Manner::NeverAnswers => return Some(()),
        Manner::Answers(status) => (status, 0..0),
        Manner::IgnoresRanges => (200, 0..size),
        _ if first >= size => (416, 0..0),
        Manner::SendsLess => (206, first..size.min(last + 1).min(first + 5000)),
        Manner::SendsAnotherRange => (206, first + 1..size),
        Manner::Sound | Manner::BreaksOff => (206, first..size.min(last + 1)),
    };
    let range = if status == 206 { format!("Content-Range: bytes {start}-{}/{size}\r\n", end - 1) } else { "".into() };
    let head =
        format!("HTTP/1.1 {status} X\r\nETag: \"{}\"\r\nContent-Length: {}\r\n{range}\r\n", state.tag, end - start);
    let body = &state.file[start..if manner == Manner::BreaksOff { (start + end) / 2 } else { end }];
    let reply = [head.as_bytes(), body].concat();
    state.bytes_sent += reply.len();
    drop(state);
    stream.write_all(&reply).ok().filter(|()| manner != Manner::BreaksOff)
}
