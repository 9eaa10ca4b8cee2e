//! All that is particular to PostgreSQL.

mod server;

use sqlx::{AssertSqlSafe, ConnectOptions, Executor};
use tokio::time::timeout;
use uuid::Uuid;

pub use server::Server;

use crate::connection::{Connection, Intent};
use crate::error::{Error, cause};

pub(crate) const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// Each statement must see what was committed while the transaction waited for its turn.
pub(crate) const BEGIN_WRITING: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
/// The key is `vmuster` in ASCII.
pub(crate) const TAKE_TURN: &str = "SELECT pg_advisory_xact_lock(33334398467466610)";
pub(crate) const TABLE_NAMES: &str = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()";
/// It stands for the lock files beside a SQLite store, and is no part of the format.
const HOLDERS: &str = "CREATE TABLE IF NOT EXISTS holders \
    (subject TEXT PRIMARY KEY NOT NULL, backend BIGINT NOT NULL, holder TEXT NOT NULL)";

const LOCK_NOT_AVAILABLE: &str = "55P03";

pub(crate) async fn connect(server: &Server, only_reads: bool) -> Result<Connection, Error> {
    // A client that vanishes within a transaction must not keep others waiting for longer than the lease.
    let lease = server.lease.as_millis();
    let settings = format!(
        "SET idle_in_transaction_session_timeout = {lease}; SET tcp_user_timeout = {lease}; \
        SET default_transaction_read_only = {only_reads}; \
        SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
    );
    let connecting = async {
        let mut connection = server.options.connect().await?;
        connection.execute(AssertSqlSafe(settings)).await?;
        Ok::<_, sqlx::Error>(Connection::Postgres(connection))
    };
    let failed = |cause| Error::Connect { server: server.to_string(), cause };
    let late = |_| failed(format!("no answer in {} s", server.connect_timeout.as_secs()));
    timeout(server.connect_timeout, connecting).await.map_err(late)?.map_err(|error| failed(cause(&error)))
}

/// A session that holds an advisory lock on `subject`, or else a refusal that names the holder.
///
/// The server ends the session, and the lock with it, when its socket closes or it has been silent for the lease.
pub(crate) async fn lock(server: &Server, store: Uuid, subject: &str, holder: &str) -> Result<Connection, Error> {
    let mut session = connect(server, false).await?;
    let mut transaction = session.begin(Intent::Write).await?;
    if !transaction.table_names().await?.iter().any(|table| table == "holders") {
        transaction.take_turn().await?;
        transaction.run(HOLDERS, &[]).await?;
    }
    transaction.commit().await?;

    let key = Uuid::new_v5(&store, subject.as_bytes()).as_u64_pair().0 >> 1;
    // It waits a moment, since the server may not yet have noticed that the last holder has ended.
    let take = format!(
        "SET idle_session_timeout = {}; SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock({key})",
        server.lease.as_millis()
    );
    let mut transaction = session.begin(Intent::Write).await?;
    match transaction.script(take).await {
        Ok(()) => {
            let sign = "INSERT INTO holders (subject, backend, holder) VALUES ($1, pg_backend_pid(), $2) \
                ON CONFLICT (subject) DO UPDATE SET backend = excluded.backend, holder = excluded.holder";
            transaction.run(sign, &[subject, holder]).await?;
            transaction.commit().await?;
        }
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some(LOCK_NOT_AVAILABLE) => {
            drop(transaction);
            let ask = "SELECT holder FROM holders JOIN pg_locks ON pid = backend \
                WHERE subject = $1 AND locktype = 'advisory' AND granted";
            let holder = session.begin(Intent::Read).await?.rows(ask, &[subject]).await?.pop();
            return Err(Error::locked(subject, holder.map(|[holder]| holder)));
        }
        Err(error) => return Err(error.into()),
    }
    Ok(session)
}
