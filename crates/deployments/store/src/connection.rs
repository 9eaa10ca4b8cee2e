//! One way to run SQL on either database. Every parameter and every column is text.

use std::io;
use std::time::Duration;

use sqlx::{AssertSqlSafe, Connection as _, Executor, PgConnection, Postgres, Row, Sqlite, SqliteConnection};
use tokio::time::timeout;

use crate::{Error, Location, postgres, sqlite};

/// Rows in one statement, well under either database's limit on parameters.
const ROWS: usize = 1000;
/// How long a server has to answer a statement.
const PATIENCE: Duration = Duration::from_mins(5);
const PING_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(crate) enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

/// It is undone unless it is committed.
pub(crate) enum Transaction<'a> {
    Sqlite(sqlx::Transaction<'a, Sqlite>),
    Postgres(sqlx::Transaction<'a, Postgres>),
}

#[derive(Clone, Copy)]
pub(crate) enum Intent {
    /// Sees the store as it was at one moment.
    Read,
    Write,
}

/// The same expression for either kind of transaction.
macro_rules! either {
    ($transaction:expr, $inner:ident => $work:expr) => {
        match $transaction {
            Transaction::Sqlite($inner) => $work.await,
            Transaction::Postgres($inner) => answered($work).await,
        }
    };
}

impl Connection {
    pub(crate) async fn open(location: &Location, only_reads: bool) -> Result<Self, Error> {
        match location {
            Location::File(path) => sqlite::connect(path, only_reads).await,
            Location::Postgres(server) => postgres::connect(server, only_reads).await,
        }
    }

    pub(crate) async fn begin(&mut self, intent: Intent) -> Result<Transaction<'_>, Error> {
        let (on_sqlite, on_postgres) = match intent {
            Intent::Read => ("BEGIN", postgres::BEGIN_READING),
            Intent::Write => (sqlite::BEGIN_WRITING, postgres::BEGIN_WRITING),
        };
        Ok(match self {
            Self::Sqlite(connection) => Transaction::Sqlite(connection.begin_with(on_sqlite).await?),
            Self::Postgres(connection) => Transaction::Postgres(answered(connection.begin_with(on_postgres)).await?),
        })
    }

    /// Asking also sends the rollback of a dropped transaction, which sqlx only queues.
    pub(crate) async fn is_alive(&mut self) -> bool {
        match self {
            Self::Sqlite(_) => true,
            Self::Postgres(connection) => matches!(timeout(PING_PATIENCE, connection.ping()).await, Ok(Ok(()))),
        }
    }
}

impl Transaction<'_> {
    /// Runs one statement, whose parameters are `$1`, `$2` and so on.
    pub(crate) async fn rows<const COLUMNS: usize>(
        &mut self,
        sql: &str,
        parameters: &[&str],
    ) -> Result<Vec<[String; COLUMNS]>, Error> {
        let rows = either!(self, transaction => async {
            let query = sqlx::query(AssertSqlSafe(sql));
            let query = parameters.iter().fold(query, |query, &parameter| query.bind(parameter));
            let mut rows = Vec::new();
            for row in transaction.fetch_all(query).await? {
                let mut texts = [const { String::new() }; COLUMNS];
                for (column, text) in texts.iter_mut().enumerate() {
                    *text = row.try_get(column)?;
                }
                rows.push(texts);
            }
            Ok::<_, sqlx::Error>(rows)
        });
        Ok(rows?)
    }

    pub(crate) async fn run(&mut self, sql: &str, parameters: &[&str]) -> Result<(), Error> {
        self.rows::<0>(sql, parameters).await.map(drop)
    }

    /// Runs `before VALUES (..), (..) after` over all of `rows`, and collects the pairs that it returns.
    pub(crate) async fn for_rows<const COLUMNS: usize>(
        &mut self,
        before: &str,
        rows: &[[String; COLUMNS]],
        after: &str,
    ) -> Result<Vec<[String; 2]>, Error> {
        // SQLite takes quadratic time over numbered parameters.
        let is_numbered = matches!(self, Self::Postgres(_));
        let place = |number: usize| if is_numbered { format!("${number}") } else { "?".into() };
        let tuple = |row| std::array::from_fn::<_, COLUMNS, _>(|column| place(row * COLUMNS + column + 1)).join(", ");
        let mut returned = Vec::new();
        for rows in rows.chunks(ROWS) {
            let tuples = (0..rows.len()).map(tuple).collect::<Vec<_>>().join("), (");
            let values: Vec<&str> = rows.as_flattened().iter().map(String::as_str).collect();
            returned.extend(self.rows(&format!("{before} VALUES ({tuples}) {after}"), &values).await?);
        }
        Ok(returned)
    }

    /// Runs statements that hold no text of a user's.
    pub(crate) async fn script(&mut self, sql: String) -> Result<(), sqlx::Error> {
        either!(self, transaction => async { transaction.execute(AssertSqlSafe(sql)).await.map(drop) })
    }

    /// Waits until no other transaction that has called this is open. SQLite has one writer at a time anyway.
    pub(crate) async fn take_turn(&mut self) -> Result<(), Error> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(_) => self.run(postgres::TAKE_TURN, &[]).await,
        }
    }

    pub(crate) async fn table_names(&mut self) -> Result<Vec<String>, Error> {
        let sql = if matches!(self, Self::Sqlite(_)) { sqlite::TABLE_NAMES } else { postgres::TABLE_NAMES };
        Ok(self.rows::<1>(sql, &[]).await?.into_flattened())
    }

    pub(crate) async fn commit(self) -> Result<(), Error> {
        Ok(either!(self, transaction => transaction.commit())?)
    }
}

async fn answered<T>(request: impl Future<Output = Result<T, sqlx::Error>>) -> Result<T, sqlx::Error> {
    let silent = |_| io::Error::new(io::ErrorKind::TimedOut, "the server does not answer");
    timeout(PATIENCE, request).await.map_err(silent)?
}
