//! One login for all callers.

use std::sync::{Arc, Mutex};

use crate::{Memo, lock};

/// Holds the session of a process, and opens another when it expires.
#[derive(Debug)]
pub struct SharedLogin<S, E> {
    /// A refusal is kept too: trying a wrong password once for each resource would lock the account.
    outcome: Memo<(), Result<Arc<S>, E>, E>,
    /// The session that `outcome` holds, so that only the first of many callers discards it.
    current: Mutex<Option<Arc<S>>>,
}

impl<S, E> Default for SharedLogin<S, E> {
    fn default() -> Self {
        Self { outcome: Memo::default(), current: Mutex::default() }
    }
}

impl<S, E: Clone> SharedLogin<S, E> {
    /// The present session. After an error of `open` that `is_refusal`, no login is tried again.
    pub async fn session(
        &self,
        open: impl Future<Output = Result<S, E>>,
        is_refusal: fn(&E) -> bool,
    ) -> Result<Arc<S>, E> {
        let open = async {
            match open.await {
                Ok(session) => Ok(Ok(lock(&self.current).insert(Arc::new(session)).clone())),
                Err(error) if is_refusal(&error) => Ok(Err(error)),
                Err(error) => Err(error),
            }
        };
        self.outcome.get(&(), Box::pin(open)).await?
    }

    /// Discards a session that the server no longer takes, unless another caller has done so.
    pub fn expire(&self, session: &Arc<S>) {
        let mut current = lock(&self.current);
        if current.take_if(|current| Arc::ptr_eq(current, session)).is_some() {
            self.outcome.forget(&());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_session_is_renewed_once_and_a_refusal_is_final() {
        let login = SharedLogin::<u8, &str>::default();
        let open = async |outcome| login.session(async { outcome }, |error| *error == "refused").await;
        assert_eq!(open(Err("down")).await, Err("down"));
        let first = open(Ok(1)).await.unwrap();
        login.expire(&first);
        let second = open(Ok(2)).await.unwrap();
        login.expire(&first);
        assert_eq!(open(Ok(3)).await, Ok(Arc::new(2)));
        login.expire(&second);
        assert_eq!(open(Err("refused")).await, Err("refused"));
        assert_eq!(open(Ok(4)).await, Err("refused"));
    }
}
