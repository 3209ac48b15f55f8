//! Arguments, addresses, the output directory and how a command ends.

use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Reply, Restest, Server, document};

pub fn ping() -> Value {
    document(json!({"/ping": {"get": {"responses": {"204": {"description": "Fine"}}}}}))
}

pub fn agreeable() -> Server {
    Server::start(|_| Reply::empty(204))
}

#[test]
fn no_command_lists_the_commands_and_exits_2() {
    let run = Restest::command(&[]).finish().exits(2);
    assert!(run.stderr.contains("demo") && run.stdout.is_empty(), "{run:?}");
}

#[test]
fn the_version_is_two_lines_however_it_is_asked_for() {
    for words in [&["version"][..], &["-V"], &["run", "--version"], &["version", "-V"]] {
        let said = Restest::command(words).finish().exits(0).stdout;
        assert!(said.starts_with("restest-rs 0.") && said.lines().count() == 2, "{said}");
    }
}

#[test]
fn help_for_a_command_is_its_long_help() {
    let [by_name, by_option] = [["help", "run"], ["run", "--help"]]
        .map(|words| Restest::command(&words).finish().exits(0).stdout);
    assert_eq!(by_name, by_option);
    assert!(by_name.contains("--budget"));
}

#[test]
fn the_completion_script_completes_an_option_in_bash() {
    let script = Restest::command(&["completions", "bash"]).finish().exits(0).stdout;
    let attempt = "COMP_WORDS=(restest run --budg); COMP_CWORD=2; _restest restest --budg run; echo $COMPREPLY";
    let bash = Command::new("bash").args(["-c", &format!("{script}\n{attempt}")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&bash.stdout), "--budget\n");
}

#[test]
fn a_closed_pipe_is_a_normal_end() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_restest"));
    let output = command
        .args(["run", "--print-campaign"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_bad_option_is_named_and_nothing_is_sent_or_written() {
    let server = agreeable();
    for (words, said) in [
        (&["--budgt", "1s"][..], "--budget"),
        (&["--budget", "0"], "above zero"),
        (&["--budget", "soon"], "such as 500ms"),
        (&["--seed", "1.5"], "whole number"),
        (&["--min-reach", "101"], "0 to 100"),
        (&["--report", "junit,pdf"], "sarif"),
        (&["--baseline", "none.json"], "none.json"),
        (&["--print-campaign", "--print-settings"], "cannot be used with"),
        (&["--settings", "a", "--settings", "b"], "multiple times"),
        (&["@."], "cannot be read"),
    ] {
        let run = Restest::run(&ping(), &server).args(words).finish().exits(2);
        assert!(run.stderr.contains(said), "{run:?}");
        assert!(run.stderr.lines().all(|line| line.starts_with("restest: ")), "{run:?}");
        assert!(!run.path("restest-out").exists());
    }
    assert!(server.seen().is_empty());
}

#[test]
fn a_misplaced_secret_is_never_repeated() {
    for (words, code) in [
        (&["--authSesame42"][..], 2),
        (&["--auth", "header:Authorization=Bearer", "Sesame42"], 2),
        (&["--auth", "--Sesame42"], 2),
        (&["--auth=", "Sesame42"], 2),
        (&["--header", "X-Key:", "Sesame42"], 2),
        (&["http://me:Sesame42@127.0.0.1:1"], 2),
        (&["--url", "http://me:Sesame42@127.0.0.1:1"], 3),
        (&["--url", "http://127.0.0.1:1/?key=Sesame42"], 3),
        (&["--url=-Sesame42"], 3),
        (&["--url", "--Sesame42"], 2),
    ] {
        let command = Restest::command(&["run", "api.json"]).file("api.json", ping().to_string());
        let run = command.args(words).finish().exits(code);
        assert!(!format!("{run:?}").contains("Sesame42"), "{run:?}");
    }
}

#[test]
fn argument_files_nest_and_read_the_same_in_utf_16() {
    let inner = "\u{feff}--set 'engine.userAgent=two words' # why\r\n".encode_utf16();
    let run = Restest::command(&["@outer"])
        .file("outer", "run\n--print-settings @inner")
        .file("inner", inner.flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .finish();
    assert!(run.exits(0).stdout.contains("userAgent: \"two words\""));
}

#[test]
fn an_argument_file_that_names_itself_is_refused() {
    let run = Restest::command(&["@again"]).file("again", "@again @again").finish().exits(2);
    assert!(run.stderr.contains("name itself"), "{run:?}");
}

#[test]
fn the_documents_server_is_used_unasked_only_on_loopback() {
    let server = agreeable();
    let with_server = |url: String| {
        let mut api = ping();
        api["servers"] = json!([{ "url": url }]);
        Restest::command(&["run", "api.json"]).file("api.json", api.to_string()).requests(3)
    };
    with_server(format!("{}/v1", server.url)).finish().exits(0);
    let refused = with_server("https://api.example.invalid/v2".into()).finish().exits(3);
    assert!(refused.stderr.contains("api.example.invalid") && refused.stderr.contains("--url"));
    assert!(!refused.path("restest-out").exists());
    with_server("https://api.example.invalid/v2".into())
        .args(&["--url", &server.url])
        .finish()
        .exits(0);

    let mut paths: Vec<_> = server.seen().iter().map(|seen| seen.path().to_owned()).collect();
    paths.dedup();
    assert_eq!(paths, ["/v1/ping", "/v2/ping"]);
}

#[test]
fn a_report_that_this_run_does_not_write_is_not_left_from_the_last() {
    let server = agreeable();
    let first = Restest::run(&ping(), &server).args(&["--report", "junit,sarif,har,markdown,wfc"]);
    let second =
        first.requests(2).finish().exits(0).then(&["run", "api.json", "--url", &server.url]);
    let run = second.requests(2).set("report.html=false").finish().exits(0);
    let left: Vec<_> =
        run.path("restest-out").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    assert_eq!(left, ["report.json"]);
}

#[test]
fn an_out_that_cannot_be_written_is_refused_before_anything_is_sent() {
    let server = agreeable();
    let run = Restest::run(&ping(), &server).args(&["--out", "api.json/below"]).finish().exits(3);
    assert!(run.stderr.contains("--out") && server.seen().is_empty(), "{run:?}");
}

#[test]
fn a_second_run_on_one_out_is_refused_and_the_first_goes_on() {
    let server = agreeable();
    let first = Restest::run(&ping(), &server)
        .args(&["--budget", "forever"])
        .set("engine.mostRequestsPerMinute=600");
    let child = first.spawn();
    server.wait_for(1);
    let out = first.path("restest-out");
    let second =
        Restest::run(&ping(), &server).args(&["--out", out.to_str().unwrap()]).requests(1).finish();
    let first = first.signal(child, libc::SIGTERM).exits(143);
    assert!(second.exits(3).stderr.contains("another run"));
    assert_eq!(first.report()["cutShort"], true);
}

#[test]
fn a_signal_while_the_document_is_read_writes_nothing_and_says_so() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/api.json", silent.local_addr().unwrap());
        let command = Restest::command(&["run", &address]);
        let child = command.spawn();
        let _connection = silent.accept().unwrap();
        let run = command.signal(child, signal).exits(128 + signal);
        assert!(run.stderr.contains("nothing was written") && !run.path("restest-out").exists());
    }
}

#[test]
fn waiting_for_the_api_covers_its_document_and_a_gateway_that_is_up_first() {
    let mut asked = 0;
    let server = Server::start(move |seen| {
        asked += 1;
        match (asked, seen.path()) {
            (1, _) => Reply::hang_up(),
            (2 | 4, _) => Reply::empty(503),
            (_, "/api.json") => Reply::json(200, ping()),
            (_, "/ping") => Reply::empty(204),
            _ => Reply::empty(404),
        }
    });
    let address = format!("{}/api.json", server.url);
    let run =
        Restest::command(&["run", &address, "--wait-for-api", "1m"]).requests(3).finish().exits(0);
    assert_eq!(run.report()["replies"]["byClass"], json!({"2xx": 3}));
}

#[test]
fn an_api_that_never_comes_up_ends_the_wait_on_time() {
    let silent = Server::raw(|mut stream| {
        let _ = std::io::copy(&mut stream, &mut std::io::sink());
    });
    let began = std::time::Instant::now();
    let run = Restest::run(&ping(), &silent).args(&["--wait-for-api", "300ms"]).finish().exits(3);
    assert!(run.stderr.contains("not up within 300ms"), "{run:?}");
    assert!(began.elapsed().as_secs() < 20);
}
