use gawky::{Array, Cancellation, Dataset, ErrorKind, OpenOptions, Result, open, open_with, zip};

use super::server::{Manner, Server};
use super::{Scratch, assert_fails_with};

const ROWS: usize = 10_000;

fn column(seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..ROWS).map(|_| random.u32(..)).collect()
}

/// Eight columns, `c0` to `c7`, which do not compress.
fn file(name: &str) -> Result<Vec<u8>> {
    let scratch = Scratch::new();
    zip((0..8).map(|seed| (format!("c{seed}"), Array::from(column(seed))))).save(scratch.path(name))?;
    Ok(std::fs::read(scratch.path(name)).unwrap())
}

#[test]
fn only_the_columns_that_are_used_are_fetched_and_neighbours_together() -> Result<()> {
    for name in ["a.parquet", "a.arrow", "a.arrows"] {
        let server = Server::new(file(name)?, &[Manner::Sound]);
        let rows = open(server.url("", &format!("{name}?signature=x")))?;
        let before = server.state().requests.len();
        let size = server.state().file.len();
        assert_eq!(rows.field("c3").to_vec::<u32>()?, column(3));
        assert!(server.state().bytes_sent < size / 3, "{name}");
        gawky::eval(["c5", "c6", "c7"].map(|name| rows.field(name)))?;
        assert_eq!(server.state().requests.len() - before, 2, "{name}");
    }
    Ok(())
}

#[test]
fn a_server_that_misbehaves_within_bounds_gives_the_right_values() -> Result<()> {
    use Manner::*;
    let bytes = file("a.parquet")?;
    let busy = [Answers(503), Sound, BreaksOff, Sound, Answers(429), Sound];
    for manners in [&[IgnoresRanges][..], &[Sound, IgnoresRanges], &[SendsLess], &busy] {
        let server = Server::new(bytes.clone(), manners);
        assert_eq!(open(server.url("", "a.parquet"))?.field("c4").to_vec::<u32>()?, column(4), "{manners:?}");
    }
    Ok(())
}

#[test]
fn retries_are_bounded_and_only_for_what_may_pass() -> Result<()> {
    let bytes = file("a.parquet")?;
    for (manner, cause, requests) in [
        (Manner::Answers(404), "404", 1),
        (Manner::SendsAnotherRange, "another range", 1),
        (Manner::BreaksOff, "broke off", 4),
    ] {
        let server = Server::new(bytes.clone(), &[manner]);
        assert_fails_with(open(server.url("", "a.parquet")), cause);
        assert_eq!(server.state().requests.len(), requests);
    }
    Ok(())
}

#[test]
fn a_file_that_changes_on_the_server_is_an_error() -> Result<()> {
    let server = Server::new(file("a.arrow")?, &[Manner::Sound]);
    let rows = open(server.url("", "a.arrow"))?;
    server.state().tag += 1;
    assert_fails_with(rows.field("c4").eval(), "has changed");
    Ok(())
}

#[test]
fn credentials_are_sent_and_never_shown() -> Result<()> {
    let server = Server::new(file("a.parquet")?, &[Manner::Sound, Manner::Sound, Manner::Answers(403)]);
    let url = server.url("me:hunter2@", "a.parquet?token=swordfish");
    let late = open(&url)?.field("c4").eval().unwrap_err();
    assert!(server.state().requests[0].contains("Basic bWU6aHVudGVyMg=="));

    let dataset = Dataset::new([&url]);
    let shown = [format!("{dataset:?}"), dataset.reduce(Array::len, |a, b| Ok(a + b)).unwrap_err().to_string()];
    let malformed = open(server.url("me:hunter2/ @", "a.parquet?token=swordfish")).unwrap_err();
    for message in shown.into_iter().chain([late, malformed].map(|error| error.to_string())) {
        assert!(
            message.contains("a.parquet") && !message.contains("hunter2") && !message.contains("sword"),
            "{message}"
        );
    }
    Ok(())
}

#[test]
fn text_and_empty_files_come_whole() -> Result<()> {
    let server = Server::new(file("a.jsonl.gz")?, &[Manner::Sound]);
    let rows = open_with(server.url("", "a.jsonl.gz"), &OpenOptions::new().rows(2..4))?;
    assert_eq!(rows.field("c1").to_vec::<i64>()?, [2, 3].map(|row| i64::from(column(1)[row])));
    assert_eq!(open(Server::new(Vec::new(), &[Manner::Sound]).url("", "a.jsonl"))?.len()?, 0);
    Ok(())
}

#[test]
fn waiting_for_a_silent_server_can_be_cancelled() {
    let url = Server::new(vec![0], &[Manner::NeverAnswers]).url("", "a.parquet");
    assert_eq!(Cancellation::new().run_polling(|| true, || open(url)).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[cfg(feature = "cli")]
#[test]
fn a_silent_server_is_given_up() {
    let server = Server::new(vec![0], &[Manner::NeverAnswers]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gawky"));
    let output =
        command.args(["show", &server.url("", "a.parquet")]).env("GAWKY_HTTP_TIMEOUT", "0.2").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("did not answer in time"), "{output:?}");
}
