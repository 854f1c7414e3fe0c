//! The upstream dies, stalls or sends garbage; the client hangs up.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use super::*;

/// Gemini's calls come whole.
const PIECEMEAL: [Dialect; 3] = [Dialect::Anthropic, Dialect::Responses, Dialect::Chat];

/// A reply with a harmless call, up to the middle of that call.
fn half_a_call(dialect: Dialect) -> Vec<String> {
    let mut frames = dialect.frames(&[early_text(), shell("ls partial")]);
    frames.truncate(1 + frames.iter().position(|frame| frame.contains("command") || frame.contains("cmd")).unwrap());
    frames
}

#[track_caller]
fn assert_failed_without_the_call(raw: &str) {
    assert!(raw.contains(EARLY) && raw.contains("\"error\"") && raw.contains("ember-agent: "), "{raw}");
    assert!(!["partial", "tool_use", "function", "message_stop", "[DONE]"].iter().any(|it| raw.contains(it)), "{raw}");
}

#[test]
fn an_upstream_that_dies_inside_a_call_gives_an_error_and_no_part_of_the_call() {
    let rig = Rig::new("warn");
    for dialect in PIECEMEAL {
        for reply in [Raw::sse(half_a_call(dialect)).hang_up(), Raw::sse(half_a_call(dialect))] {
            rig.model.reply(reply);
            assert_failed_without_the_call(&rig.prompted(dialect).begin().text());
        }
    }
    rig.assert_still_guards();
}

#[test]
fn an_upstream_that_stalls_inside_a_call_is_given_up() {
    let rig = Rig::configured("stall_seconds = 1");
    let resume = Signal::default();
    rig.model.reply(Raw::sse(half_a_call(Dialect::Anthropic)).wait(&resume));
    let raw = rig.prompted(Dialect::Anthropic).begin().text();
    resume.raise();
    assert_failed_without_the_call(&raw);
    assert!(raw.contains("stalled for 1 s"), "{raw}");
}

#[test]
fn silence_outside_a_call_is_left_to_the_client() {
    let rig = Rig::configured("stall_seconds = 1");
    let thought = rig.model.say_and_pause([early_text()], "content_block_stop");
    let mut agent = rig.prompted(Dialect::Anthropic);
    let response = agent.begin();
    // The other reply's stall is the clock.
    let resume = Signal::default();
    rig.model.reply(Raw::sse(half_a_call(Dialect::Anthropic)).wait(&resume));
    assert!(rig.prompted(Dialect::Anthropic).begin().text().contains("stalled"));
    [resume, thought].iter().for_each(Signal::raise);
    assert_eq!(agent.finish(response).stop, "end_turn");
}

#[test]
fn garbage_inside_a_call_gives_an_error_and_no_part_of_the_call() {
    let rig = Rig::new("warn");
    for dialect in PIECEMEAL {
        rig.model.reply(Raw::sse(half_a_call(dialect)).chunk(b"data: {\"type\": \xff\x00\n\n"));
        assert_failed_without_the_call(&rig.prompted(dialect).begin().text());
    }
}

#[test]
fn a_reply_that_is_broken_from_its_start_is_a_502() {
    let rig = Rig::new("warn");
    let whole = Dialect::Anthropic.whole(&[shell("ls")], &json!({})).to_string();
    let half = &whole[..whole.len() - 20];
    for reply in
        [Raw::new(200).body(half), Raw::new(200).chunk(half).hang_up(), Raw::new(200).body("<html>Sign in</html>")]
    {
        rig.model.reply(reply);
        assert_fails(rig.post("/v1/messages", &[], hello()), 502, "unusable");
    }
}

#[test]
fn observe_passes_a_broken_stream_on_as_broken() {
    let rig = Rig::new("observe");
    let frames = half_a_call(Dialect::Anthropic);
    rig.model.reply(Raw::sse(&frames).hang_up());
    let response = rig.prompted(Dialect::Anthropic).begin();
    assert_eq!(response.finish(), (frames.concat().into_bytes(), false));
}

/// A daemon whose upstream is a bare socket.
fn before_a_socket(scratch: &Scratch) -> (Daemon, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let upstream = format!("http://{}", listener.local_addr().unwrap());
    (Daemon::spawn(Daemon::command(scratch, &upstream).arg("--listen=127.0.0.1:0")), listener)
}

#[test]
fn an_upstream_that_speaks_no_http_or_is_unreachable_is_named() {
    let scratch = Scratch::new();
    let (daemon, listener) = before_a_socket(&scratch);
    let address = listener.local_addr().unwrap().to_string();
    let server = std::thread::spawn(move || {
        let mut stream = listener.accept().unwrap().0;
        stream.write_all(b"SSH-2.0\r\n").unwrap();
        stream
    });
    let ask = || http::post(&(daemon.url() + "/v1/messages?key=hunter2"), &[], hello());
    assert_fails(ask(), 502, &address);
    // The open connection keeps other tests off the port, where nothing listens any more.
    let _held = server.join().unwrap();
    let error = assert_fails(ask(), 502, "refused");
    assert!(error["error"]["type"] == "api_error" && !error.to_string().contains("hunter2"), "{error}");
}

#[test]
fn a_request_that_gets_no_answer_is_recorded_all_the_same() {
    let mut rig = Rig::new("warn");
    rig.model.reply(Raw::new(529).body("{}"));
    assert_eq!(rig.prompted(Dialect::Anthropic).send().status, 529);
    rig.daemon.stop();
    assert!(rig.scratch.events().iter().any(|event| event["kind"] == "user_prompt"));
}

#[test]
fn a_client_that_hangs_up_cancels_the_request_upstream() {
    let scratch = Scratch::new();
    let (daemon, listener) = before_a_socket(&scratch);
    let stream = format!("HTTP/1.1 200 OK\r\n\r\n{}", half_a_call(Dialect::Anthropic).concat());
    for answer in ["", &stream] {
        let mut client = TcpStream::connect(daemon.address()).unwrap();
        let body = hello();
        write!(client, "POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        let mut upstream = listener.accept().unwrap().0;
        upstream.set_read_timeout(Some(PATIENCE)).unwrap();
        upstream.read_exact(&mut [0]).unwrap();
        upstream.write_all(answer.as_bytes()).unwrap();
        if !answer.is_empty() {
            client.read_exact(&mut [0]).unwrap();
        }
        drop(client);
        upstream.read_to_end(&mut Vec::new()).expect("the request was not cancelled");
    }
}

#[test]
fn a_result_that_went_upstream_is_taken_in_though_its_client_hangs_up() {
    let rig = Rig::new("warn");
    let mut agent = rig.reading(Dialect::Anthropic);
    agent.add_results(&[&"The widget turns.\n".repeat(50_000)]);
    let (body, signal) = (agent.body(), Signal::default());
    rig.model.reply(Raw::new(200).wait_to_start(&signal));
    let mut client = TcpStream::connect(rig.daemon.address()).unwrap();
    let head =
        format!("host: localhost\r\nx-claude-code-session-id: {}\r\ncontent-length: {}", agent.session, body.len());
    write!(client, "POST /v1/messages HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
    wait_until("the request", || rig.model.turns().len() == 2);
    drop(client);
    wait_until("the result's event", || rig.scratch.stored_text().contains("The widget turns."));
    signal.raise();
}

#[test]
fn a_turn_is_sent_again_only_if_its_connection_had_served_before() {
    let scratch = Scratch::new();
    let (daemon, listener) = before_a_socket(&scratch);
    let turn = || http::post(&format!("{}/v1/messages", daemon.url()), &[], hello()).status;
    let receive = |upstream: &TcpStream| {
        let mut reader = std::io::BufReader::new(upstream);
        http::read_head(&mut reader).unwrap();
        reader.read_exact(&mut vec![0; hello().len()]).unwrap();
    };
    let answer = |mut upstream: &TcpStream| {
        receive(upstream);
        upstream.write_all(b"HTTP/1.1 429 Too Many Requests\r\ncontent-length: 0\r\n\r\n").unwrap();
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            receive(&listener.accept().unwrap().0);
            let stale = listener.accept().unwrap().0;
            answer(&stale);
            receive(&stale);
            drop(stale);
            answer(&listener.accept().unwrap().0);
        });
        assert_eq!([turn(), turn(), turn()], [502, 429, 429]);
    });
}
