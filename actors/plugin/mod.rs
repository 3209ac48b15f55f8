//! A Plugin: owns one process, and the questions that it has yet to answer.
//!
//! Whatever goes wrong with it stops the run, since the rest would be unsigned or unjudged.

mod hooks;
mod process;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{
    Actor, ActorFutureExt, AsyncContext, Context, Handler, Recipient, ResponseActFuture,
    ResponseFuture, WrapFuture,
};
use serde_json::{Map, Value};
use tokio::sync::oneshot;

pub use self::hooks::Plugins;
use self::process::PluginProcess;
use super::messages::{AskPlugin, ClosePlugin, Event, PluginOutput, RefuseAnswer};
use crate::auth::{Masker, text_for_output};
use crate::plugins::PluginCommand;
use crate::plugins::lessons::WrittenLesson;
use crate::run::Run;
use crate::settings::duration;
use crate::steering::rules::MOST_RULES;
use crate::text::shortened;

const TICK: Duration = Duration::from_millis(100);
const SLOW: Duration = Duration::from_millis(200);
const SLOW_ANSWERS_TO_TELL: usize = 2;

pub struct Plugin {
    run: Arc<Run>,
    command: PluginCommand,
    planner: Recipient<Event>,
    process: Option<PluginProcess>,
    /// By their ids. It answers them in order.
    questions: VecDeque<(u64, oneshot::Sender<Value>)>,
    last_id: u64,
    /// When the first of the questions became the first.
    waiting_since: Instant,
    /// Told once no question is open.
    closer: Option<oneshot::Sender<()>>,
    lessons: usize,
    slow_answers: usize,
    last_log: String,
    failure: Option<String>,
}

impl Plugin {
    fn new(run: Arc<Run>, command: PluginCommand, planner: Recipient<Event>) -> Self {
        let (process, questions, last_id, closer, lessons, last_log, failure) = Default::default();
        let waiting_since = Instant::now();
        Self {
            run,
            command,
            planner,
            process,
            questions,
            last_id,
            waiting_since,
            closer,
            lessons,
            slow_answers: 0,
            last_log,
            failure,
        }
    }

    fn fail(&mut self, what: &str) {
        if self.failure.is_none() {
            let log = if self.last_log.is_empty() { "" } else { "; its last words: " };
            let mut words = format!("{what}{log}{}", self.last_log);
            Masker::new(self.run.credentials.secrets()).text(&mut words);
            Masker::of_texts(&self.run.steering.secrets).text(&mut words);
            let words = shortened(&text_for_output(&words, None));
            let failure = format!("the plugin \"{}\" {words}", self.command.name);
            self.planner.do_send(Event::PluginFailed(failure.clone()));
            self.failure = Some(failure);
        }
        self.questions.clear();
        self.closer = None;
    }

    fn read(&mut self, line: &str) -> Result<(), String> {
        // The line is not repeated, since it may quote a request with its credentials.
        let mut members: Map<String, Value> = serde_json::from_str(line).map_err(
            |_| "wrote a line that is no JSON object of up to 16 MiB; logs go to standard error",
        )?;
        let Some(id) = members.shift_remove("id") else { return self.learn(members.into()) };
        let (_, asker) = (self.questions.pop_front_if(|(open, _)| id == *open))
            .ok_or("gave an answer whose id is not that of its oldest open question")?;
        if let Some(error) = members.get("error") {
            return Err(format!("reported an error: {}", crate::wire::plain(error)));
        }
        // Whoever asked may have been stopped since.
        let _ = asker.send(members.into());
        // The first answer is its greeting, and includes its start.
        let took = self.waiting_since.elapsed();
        if took > SLOW && id != 1 {
            self.slow_answers += 1;
            if self.slow_answers == SLOW_ANSWERS_TO_TELL {
                let (name, took) = (&self.command.name, took.as_millis());
                let words = format!(
                    "the plugin \"{name}\" takes {took} ms for an answer, so the run sends few requests"
                );
                self.planner.do_send(Event::PluginSlow(words));
            }
        }
        self.waiting_since = Instant::now();
        self.closer.take_if(|_| self.questions.is_empty());
        Ok(())
    }

    fn learn(&mut self, message: Value) -> Result<(), String> {
        self.lessons += 1;
        if self.lessons > MOST_RULES {
            return Err(format!("sent more than {MOST_RULES} rules, constraints and workflows"));
        }
        let written: WrittenLesson = serde_json::from_value(message)
            .map_err(|why| format!("sent a message with no id that cannot be read: {why}"))?;
        let lesson = written
            .resolve(&self.run.api)
            .map_err(|why| format!("sent what cannot be used: {why}"))?;
        self.planner.do_send(Event::Taught(lesson));
        Ok(())
    }
}

impl Actor for Plugin {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        match PluginProcess::spawn(&self.command, context.address().recipient()) {
            Ok(process) => self.process = Some(process),
            Err(error) => self
                .fail(&format!("cannot be started: {}: {error}", self.command.program.display())),
        }
        context.run_interval(TICK, |plugin, _| {
            if !plugin.questions.is_empty()
                && plugin.waiting_since.elapsed() > plugin.command.timeout
            {
                let timeout = duration::show(plugin.command.timeout);
                plugin.fail(&format!(
                    "gave no answer in {timeout} (its `timeout`); does it flush each line?"
                ));
            }
        });
    }
}

impl Handler<AskPlugin> for Plugin {
    type Result = ResponseFuture<Option<Value>>;
    fn handle(
        &mut self,
        AskPlugin(mut question): AskPlugin,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let (asker, answer) = oneshot::channel();
        if let Some(process) = self.process.as_ref().filter(|_| self.failure.is_none()) {
            if self.questions.is_empty() {
                self.waiting_since = Instant::now();
            }
            self.last_id += 1;
            question["id"] = self.last_id.into();
            process.write(question.to_string());
            self.questions.push_back((self.last_id, asker));
        }
        Box::pin(async { answer.await.ok() })
    }
}

impl Handler<PluginOutput> for Plugin {
    type Result = ();
    fn handle(&mut self, output: PluginOutput, _: &mut Context<Self>) {
        let Some(process) = self.process.as_mut().filter(|_| self.failure.is_none()) else {
            return;
        };
        let read = match output {
            PluginOutput::Line(line) | PluginOutput::Log(line) if line.trim().is_empty() => Ok(()),
            PluginOutput::Line(line) => self.read(&line),
            PluginOutput::Log(line) => return self.last_log = line,
            PluginOutput::End => Err(format!("{} before the run did", process.how_it_ended())),
        };
        read.unwrap_or_else(|what| self.fail(&what));
    }
}

impl Handler<RefuseAnswer> for Plugin {
    type Result = ();
    fn handle(&mut self, RefuseAnswer(why): RefuseAnswer, _: &mut Context<Self>) {
        self.fail(&format!("gave an answer that cannot be used: {why}"));
    }
}

impl Handler<ClosePlugin> for Plugin {
    type Result = ResponseActFuture<Self, Option<String>>;
    fn handle(
        &mut self,
        ClosePlugin { waits }: ClosePlugin,
        _: &mut Context<Self>,
    ) -> Self::Result {
        let (closer, is_idle) = oneshot::channel();
        self.closer = (waits && !self.questions.is_empty()).then_some(closer);
        Box::pin(is_idle.into_actor(self).then(|_, plugin, _| {
            let (process, failure) = (plugin.process.take(), plugin.failure.clone());
            let ended = async {
                if let Some(process) = process {
                    process.end().await;
                }
                failure
            };
            ended.into_actor(plugin)
        }))
    }
}
