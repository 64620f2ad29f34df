//! Takes people's questions to the engine's thread, and brings the answers back.

use std::sync::OnceLock;

use ebbtide_core::Engine;
use ebbtide_core::view::Chronicle;
use tokio::sync::{Mutex, mpsc, oneshot};

use super::driver::Input;

/// It runs on the engine's thread, between two steps.
pub type Question = Box<dyn FnOnce(&mut Engine, &Chronicle) + Send>;

#[derive(Default)]
pub struct QueryChannel {
    inputs: OnceLock<mpsc::WeakSender<Input>>,
    /// One question at a time, so that a crowd of them cannot keep the engine from its work.
    turn: Mutex<()>,
}

impl QueryChannel {
    /// A process leads at most once.
    pub fn open(&self, inputs: &mpsc::Sender<Input>) {
        self.inputs.get_or_init(|| inputs.downgrade());
    }

    /// `None` if no engine runs here.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Engine, &Chronicle) -> T + Send + 'static,
    ) -> Option<T> {
        let _turn = self.turn.lock().await;
        let (reply, answer) = oneshot::channel();
        let question: Question = Box::new(move |engine, chronicle| drop(reply.send(question(engine, chronicle))));
        self.inputs.get()?.upgrade()?.send(Input::Asked(question)).await.ok()?;
        answer.await.ok()
    }
}
