//! The Recorder: writes `run.sqlite` from a thread of its own.
//!
//! Its mailbox is on the caller's thread, where records gather into batches. Waking the other
//! thread for each one would cost more than storing it.

use std::collections::VecDeque;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use actix::{Actor, Addr, AsyncContext, Context, Handler, Recipient, ResponseFuture};
use tokio::sync::oneshot;

use super::messages::{CloseStore, Event, Notice, StoreExchange, Taught, guarded};
use crate::auth::{HELD_FOR, Redactor};
use crate::plugins::lessons::PluginLesson;
use crate::report::STORE;
use crate::run::Run;
use crate::steering::workflows::Workflows;
use crate::store::Store;

const LARGEST_BATCH: usize = 250;
const LONGEST_DELAY: Duration = Duration::from_millis(50);

pub struct Recorder {
    batch: Vec<StoreExchange>,
    batch_size: usize,
    is_timer_set: bool,
    jobs: mpsc::Sender<StoreTask>,
}

enum StoreTask {
    Add(Vec<StoreExchange>),
    Mask(Arc<Workflows>),
    Close(oneshot::Sender<Result<(), String>>),
}

impl Recorder {
    pub fn spawn(
        run: Arc<Run>,
        planner: Recipient<Event>,
        reporter: Recipient<Notice>,
    ) -> Addr<Self> {
        // Several batches must fit in what may pile up, or sending would wait for each.
        let allowed = run.settings.schedule.announcements_allowed_to_pile_up;
        let batch_size = (allowed / 4).clamp(1, LARGEST_BATCH);
        let (jobs, queue) = mpsc::channel();
        std::thread::spawn(move || work(&run, queue, &planner, &reporter));
        Self { batch: Vec::new(), batch_size, is_timer_set: false, jobs }.start()
    }

    fn hand_over(&mut self) {
        if !self.batch.is_empty() {
            let _ = self.jobs.send(StoreTask::Add(std::mem::take(&mut self.batch)));
        }
    }
}

fn work(
    run: &Run,
    queue: mpsc::Receiver<StoreTask>,
    planner: &Recipient<Event>,
    reporter: &Recipient<Notice>,
) {
    let most = run.settings.report.most_megabytes_stored as u64;
    let mut store = Store::create(&run.output.directory.join(STORE), most);
    let mut redactor = Redactor::new(&run.api, &run.steering, &run.credentials);
    let most_held = run.settings.schedule.announcements_allowed_to_pile_up;
    let (mut held, mut count) = (VecDeque::new(), 0);
    loop {
        let closing = match queue.recv_timeout(LONGEST_DELAY) {
            Ok(StoreTask::Add(batch)) => {
                let note = || batch.iter().for_each(|one| redactor.note(&one.exchange));
                guarded(planner, "Recorder", note);
                planner.do_send(Event::Recorded(batch.len()));
                count += batch.len();
                held.push_back((Instant::now(), batch));
                None
            }
            Ok(StoreTask::Mask(workflows)) => {
                redactor.note_inputs(&workflows);
                None
            }
            Ok(StoreTask::Close(answer)) => Some(answer),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        while let Some((_, batch)) = held.pop_front_if(|(since, _)| {
            closing.is_some() || count > most_held || since.elapsed() >= HELD_FOR
        }) {
            count -= batch.len();
            let rows = batch.iter().map(|one| (&one.exchange.interaction, one.has_fault));
            let rows: Vec<_> = rows.collect();
            if let Some(Some(notice)) = guarded(planner, "Recorder", || store.add(&rows, &redactor))
            {
                reporter.do_send(Notice(notice));
            }
        }
        if let Some(answer) = closing {
            let _ = answer.send(store.close());
        }
    }
}

impl Actor for Recorder {
    type Context = Context<Self>;
}

impl Handler<StoreExchange> for Recorder {
    type Result = ();
    fn handle(&mut self, record: StoreExchange, context: &mut Context<Self>) {
        self.batch.push(record);
        if self.batch.len() >= self.batch_size {
            self.hand_over();
        } else if !std::mem::replace(&mut self.is_timer_set, true) {
            context.run_later(LONGEST_DELAY, |recorder, _| {
                recorder.is_timer_set = false;
                recorder.hand_over();
            });
        }
    }
}

impl Handler<CloseStore> for Recorder {
    type Result = ResponseFuture<Result<(), String>>;
    fn handle(&mut self, _: CloseStore, _: &mut Context<Self>) -> Self::Result {
        self.hand_over();
        let (answer, answered) = oneshot::channel();
        let _ = self.jobs.send(StoreTask::Close(answer));
        let broke = |_| Err(format!("the Recorder stopped, so {STORE} may be incomplete"));
        Box::pin(async move { answered.await.unwrap_or_else(broke) })
    }
}

impl Handler<Taught> for Recorder {
    type Result = ();
    fn handle(&mut self, Taught(lesson): Taught, _: &mut Context<Self>) {
        if let PluginLesson::Workflows(workflows) = lesson {
            let _ = self.jobs.send(StoreTask::Mask(workflows));
        }
    }
}
