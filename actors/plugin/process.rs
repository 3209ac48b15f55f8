//! A plugin's process, and its three pipes.

use std::process::Stdio;
use std::time::Duration;

use actix::Recipient;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;

use crate::actors::messages::PluginOutput;
use crate::plugins::PluginCommand;
use crate::text::decode_lossily;

const LONGEST_LINE: u64 = 16 << 20;
/// For its last words, and for it to end once its input has.
const GRACE: Duration = Duration::from_millis(500);

pub struct PluginProcess {
    child: Child,
    /// The credits bound what waits here.
    input: mpsc::UnboundedSender<String>,
}

impl PluginProcess {
    pub fn spawn(
        command: &PluginCommand,
        plugin: Recipient<PluginOutput>,
    ) -> std::io::Result<Self> {
        let mut child = Command::new(&command.program)
            .args(&command.arguments)
            .envs(command.variables.iter().cloned())
            .current_dir(&command.directory)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // Ctrl-C is for restest, which may still need a signer to put things back.
            .process_group(0)
            .spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all are piped")
        };
        let (input, mut lines) = mpsc::unbounded_channel::<String>();
        actix_rt::spawn(async move {
            while let Some(line) = lines.recv().await
                && stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        let log = actix_rt::spawn(forward(stderr, plugin.clone(), PluginOutput::Log));
        actix_rt::spawn(async move {
            forward(stdout, plugin.clone(), PluginOutput::Line).await;
            let _ = tokio::time::timeout(GRACE, log).await;
            plugin.do_send(PluginOutput::End);
        });
        Ok(Self { child, input })
    }

    /// A process that has closed its input will not answer, and is caught by that.
    pub fn write(&self, line: String) {
        let _ = self.input.send(line + "\n");
    }

    pub fn how_it_ended(&mut self) -> String {
        match self.child.try_wait() {
            Ok(Some(status)) => format!("ended ({status})"),
            _ => "closed its standard output".to_owned(),
        }
    }

    /// Closes its input, and then ends whatever is left of it and of its children.
    pub async fn end(self) {
        let Self { mut child, input } = self;
        let group = child.id().and_then(|id| i32::try_from(id).ok());
        drop(input);
        let _ = tokio::time::timeout(GRACE, child.wait()).await;
        if let Some(group) = group {
            // SAFETY: `killpg` takes plain numbers. A group's id is not reused while it has members.
            unsafe { libc::killpg(group, libc::SIGKILL) };
        }
    }
}

/// One line at a time, so that a flood waits in the pipe and not in a mailbox.
async fn forward(
    pipe: impl AsyncRead + Unpin,
    plugin: Recipient<PluginOutput>,
    output: fn(String) -> PluginOutput,
) {
    let mut pipe = BufReader::new(pipe);
    loop {
        let mut line = Vec::new();
        let read = (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await;
        if !matches!(read, Ok(1..))
            || plugin.send(output(decode_lossily(&line).into())).await.is_err()
        {
            return;
        }
    }
}
