//! A thread for work that may block for ever, such as writing to a pipe or a disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use tokio::sync::oneshot;

/// Does jobs in the order given. Unlike the runtime's blocking pool, it is not waited for at exit.
#[derive(Clone)]
pub struct BlockingThread(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl BlockingThread {
    pub fn start() -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        std::thread::spawn(move || {
            queue.into_iter().for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
        });
        Self(jobs)
    }

    /// The answer is an error if the job panicked.
    pub fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (answer, answered) = oneshot::channel();
        let _ = self.0.send(Box::new(move || drop(answer.send(job()))));
        answered
    }
}
