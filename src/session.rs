//! Sessions: a catalog and settings, over an engine that sessions can share.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use firesteel_catalog::Catalog;
use firesteel_diagnostic::{Error, Result, Source};
use firesteel_exec::{Config, Runtime};
use firesteel_grammar::StatementText;
use firesteel_grammar::ast::{Statement, StatementKind};
use firesteel_logical::{Plan, Query};
use firesteel_resolve::{Outcome, apply};
use firesteel_types::{DataType, Field, Settings};

use crate::engine::{Engine, guarded};
use crate::host::Running;
use crate::keeper::Keeper;
use crate::places::Places;
use crate::rows::Listing;
use crate::variables::parse;
use crate::{DataFrame, Dialect};

/// The way in, as Spark's `SparkSession` is. Clones are the same session.
#[derive(Clone)]
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    /// What a new session starts from.
    initial_settings: Settings,
    state: Arc<Mutex<State>>,
}

/// Clones share the lasting catalog, but not what is temporary.
#[derive(Clone)]
pub(crate) struct State {
    pub catalog: Catalog,
    pub settings: Settings,
    /// `None` for an overlay.
    keeper: Option<Keeper>,
}

impl State {
    /// A copy whose changes no session sees.
    pub(crate) fn overlay(&self) -> Self {
        Self { catalog: self.catalog.overlay(), settings: self.settings.clone(), keeper: None }
    }

    pub(crate) fn apply(&mut self, statement: &Statement, engine: &Engine) -> Result<Outcome> {
        let may_change = !matches!(statement.kind, StatementKind::Query(_));
        self.hosted(engine, may_change, |catalog, settings, host| apply(statement, catalog, settings, host))
    }

    /// Gives `work` a host that carries things out, and saves what it changes in the catalog.
    pub(crate) fn hosted<T>(
        &mut self,
        engine: &Engine,
        may_change: bool,
        work: impl FnOnce(&mut Catalog, &mut Settings, &Running<'_>) -> Result<T>,
    ) -> Result<T> {
        let Self { catalog, settings, keeper } = self;
        let keeper =
            keeper.as_ref().ok_or_else(|| Error::new("READ_ONLY_SESSION", "This session only checks and explains."))?;
        let host = Running { engine, transaction: RefCell::new(keeper.begin(catalog)?) };
        let outcome = guarded(|| work(catalog, settings, &host));
        // A block that fails keeps what its earlier statements did.
        if may_change {
            keeper.commit(host.transaction.into_inner(), catalog)?;
        }
        catalog.check_lookups().and(outcome)
    }
}

pub struct SessionBuilder {
    warehouse: PathBuf,
    mounts: Vec<(String, PathBuf)>,
    settings: Settings,
    dialect: Option<Dialect>,
    config: Config,
    optional_rules: bool,
    rehearses_java: bool,
}

impl Session {
    /// A session with the default of everything that [`SessionBuilder`] can set.
    pub fn new() -> Self {
        Self::builder().build()
    }

    pub fn builder() -> SessionBuilder {
        SessionBuilder {
            warehouse: "spark-warehouse".into(),
            mounts: Vec::new(),
            settings: Settings::default(),
            dialect: None,
            config: Config::default(),
            optional_rules: true,
            rehearses_java: false,
        }
    }

    /// Another session, which shares tables, global temporary views and threads with this one, but not temporary views,
    /// variables or later settings.
    pub fn new_session(&self) -> Self {
        let State { catalog, keeper, .. } = &*self.state();
        self.with_state(State {
            catalog: catalog.new_session(),
            settings: self.initial_settings.clone(),
            keeper: keeper.clone(),
        })
    }

    /// Takes one statement. As in Spark, a command is carried out now, and a query when its rows are asked for.
    pub fn sql(&self, statement: &str) -> Result<DataFrame> {
        let source = Source::new("<sql>", statement);
        let frame = self.execute(&StatementText::whole(&source), &source)?;
        Ok(frame.unwrap_or_else(|| DataFrame::new(self, Query::of(Plan::empty(Vec::new())), Vec::new())))
    }

    /// Takes what statements have had to say short of failing, such as how many malformed records they dropped.
    pub fn take_warnings(&self) -> Vec<String> {
        self.engine.warnings.take()
    }

    /// A session over `state`, which shares only the engine with this one.
    pub(crate) fn with_state(&self, state: State) -> Self {
        Self { state: Arc::new(Mutex::new(state)), ..self.clone() }
    }

    /// A copy of the session as it is now, whose changes nobody sees.
    pub(crate) fn overlay(&self) -> Result<State> {
        let state = &mut *self.state();
        state.keeper.as_ref().map_or(Ok(()), |keeper| keeper.refresh(&mut state.catalog))?;
        Ok(state.overlay())
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` for a command without a result.
    pub(crate) fn execute(&self, text: &StatementText<'_>, source: &Arc<Source>) -> Result<Option<DataFrame>> {
        let (statement, outcome) = guarded(|| {
            let state = &mut *self.state();
            let statement = parse(text, &state.settings)?;
            state.apply(&statement, &self.engine).map(|outcome| (statement, outcome))
        })
        .map_err(|error| error.at(text.span()))?;
        match outcome {
            Outcome::Done => Ok(None),
            Outcome::Query(query) => {
                let listing = Listing::of(&statement, &query.fields());
                Ok(Some(DataFrame { listing, ..DataFrame::new(self, query, vec![source.clone()]) }))
            }
            Outcome::Explain { mode, statement } => {
                let plan = self.explain_statement(&statement, mode)?;
                self.create_data_frame([Field::new("plan", DataType::String, false)], [[plan]]).map(Some)
            }
        }
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl SessionBuilder {
    /// The folder of managed tables, which is created on the first write. The default is `spark-warehouse`.
    pub fn warehouse(self, folder: impl Into<PathBuf>) -> Self {
        Self { warehouse: folder.into(), ..self }
    }

    /// Reads and writes the locations that start with `prefix`, such as `hdfs://cluster/data`, in `folder`.
    pub fn mount(mut self, prefix: impl Into<String>, folder: impl Into<PathBuf>) -> Self {
        self.mounts.push((prefix.into(), folder.into()));
        self
    }

    /// Sets one of Spark's settings, or the value of `${key}`.
    pub fn config(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.set(key, value);
        self
    }

    /// The default is Spark's, and Hive's for a script named `.hql`.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.config.threads = threads.max(1);
        self
    }

    /// The bytes that a statement's joins, aggregations and sorts may hold.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.config.memory = bytes;
        self
    }

    /// The rows in a batch. It changes no result, and tests make it tiny to prove that.
    pub fn batch_rows(mut self, rows: usize) -> Self {
        self.config.batch_rows = rows.clamp(1, 1 << 20);
        self
    }

    /// Whether the optimizer also applies the rules that only make a plan faster.
    pub fn optional_rules(self, optional_rules: bool) -> Self {
        Self { optional_rules, ..self }
    }

    /// Lets checking and explaining load Java functions to learn their types, which runs their code.
    pub fn load_jars(self, rehearses_java: bool) -> Self {
        Self { rehearses_java, ..self }
    }

    pub fn build(self) -> Session {
        let Self { warehouse, mounts, mut settings, dialect, config, optional_rules, rehearses_java } = self;
        dialect.inspect(|dialect| dialect.apply(&mut settings));
        settings.keep_as_initial();
        let places = Places::new(mounts, &warehouse);
        let runtime = Runtime::new(config);
        let engine = Arc::new(Engine {
            runtime,
            jvm: Default::default(),
            places,
            warnings: Default::default(),
            optional_rules,
            rehearses_java,
        });
        let (keeper, catalog) = Keeper::new(warehouse, &settings, &engine);
        let state = State { catalog, settings: settings.clone(), keeper: Some(keeper) };
        Session { engine, initial_settings: settings, state: Arc::new(Mutex::new(state)) }
    }
}
