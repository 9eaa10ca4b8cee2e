use crate::xml::{Node, Read};
use crate::{Error, Refusal, Result, TaskId};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Task {
    pub(crate) id: TaskId,
    pub(crate) operation: String,
    pub(crate) state: TaskState,
    /// The href of what it works on.
    pub(crate) owner: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TaskState {
    /// Queued, held for approval, or running.
    Active,
    Succeeded,
    Failed(Refusal),
    Canceled,
    Aborted,
}

impl Task {
    /// `None` while the task is active. Only `success` is a success.
    pub(crate) fn outcome(&self) -> Option<Result<()>> {
        let operation = self.operation.clone();
        Some(match &self.state {
            TaskState::Active => return None,
            TaskState::Succeeded => Ok(()),
            TaskState::Failed(refusal) => Err(Error::TaskFailed { operation, refusal: refusal.clone() }),
            TaskState::Canceled => Err(Error::TaskStopped { operation, ending: "canceled" }),
            TaskState::Aborted => Err(Error::TaskStopped { operation, ending: "aborted" }),
        })
    }

    /// The active tasks of an entity, whose list also keeps old failures.
    pub(crate) fn active_in(entity: Node<'_, '_>) -> Result<Vec<Self>> {
        let mut tasks: Vec<Self> = entity.read_all("Tasks/Task")?;
        tasks.retain(|task| task.state == TaskState::Active);
        Ok(tasks)
    }

    /// Among those old failures, the one that made the vApp.
    pub(crate) fn failed_founding_in(vapp: Node<'_, '_>) -> Result<Option<Self>> {
        const FOUNDINGS: [&str; 3] = ["vdcComposeVapp", "vdcInstantiateVapp", "vdcCopyVapp"];
        let tasks: Vec<Self> = vapp.read_all("Tasks/Task")?;
        Ok(tasks
            .into_iter()
            .find(|task| FOUNDINGS.contains(&&*task.operation) && matches!(task.outcome(), Some(Err(_)))))
    }
}

impl Read for Task {
    const ROOT: &str = "Task";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let state = match node.require("@status", Some)? {
            "queued" | "preRunning" | "running" => TaskState::Active,
            "success" => TaskState::Succeeded,
            "canceled" => TaskState::Canceled,
            "aborted" => TaskState::Aborted,
            other => TaskState::Failed(match node.child("Error") {
                Some(error) => Refusal::read(error)?,
                None => Refusal { status: 500, code: other.into(), message: node.text("Details") },
            }),
        };
        Ok(Self {
            id: node.require("@id", TaskId::parse)?,
            operation: node.text("@operationName"),
            state,
            owner: node.text("Owner@href"),
        })
    }
}

impl Read for Refusal {
    const ROOT: &str = "Error";

    fn read(node: Node<'_, '_>) -> Result<Self> {
        let status = node.value("@majorErrorCode")?.unwrap_or(500);
        Ok(Self { status, code: node.text("@minorErrorCode"), message: node.text("@message") })
    }
}
