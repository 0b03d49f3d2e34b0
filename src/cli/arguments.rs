//! The commands and their options. Those that `spark-sql` has keep its spelling.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use firesteel::{Dialect, JobArguments, OutputFormat, Session, Stage};

/// Compiles, checks, explains and runs Spark SQL and HiveQL scripts with no cluster.
#[derive(Parser)]
#[command(name = "firesteel", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub session: SessionOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Runs a script, and prints the rows of its queries.
    Run {
        #[command(flatten)]
        input: Input,
        #[arg(long, value_enum, default_value_t)]
        format: OutputFormat,
    },
    /// Reports every error in scripts, without running them.
    Check {
        /// Scripts, or folders to search for .sql and .hql files.
        #[arg(required_unless_present_any = ["sql", "file"])]
        paths: Vec<PathBuf>,
        /// Statements to check.
        #[arg(short = 'e', value_name = "SQL", allow_hyphen_values = true)]
        sql: Option<String>,
        #[arg(short = 'f', hide = true)]
        file: Option<PathBuf>,
        /// Parses the scripts, and resolves no name.
        #[arg(long)]
        syntax_only: bool,
        #[arg(long, value_enum, default_value_t)]
        format: ReportFormat,
    },
    /// Prints a script's plans, without running it.
    Explain {
        #[command(flatten)]
        input: Input,
        /// The stages to print [default: all].
        #[arg(long, value_enum, value_delimiter = ',')]
        stage: Vec<Stage>,
    },
    /// Reads statements from the terminal, and runs each as it ends.
    Shell {
        /// Reads {"sql": ...} on each line, and answers each with a line of JSON.
        #[arg(long)]
        json: bool,
        #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
        format: OutputFormat,
    },
    /// Manages libraries of data quality rules
    #[command(subcommand)]
    Rules(Rules),
}

#[derive(Subcommand)]
pub enum Rules {
    /// Fills a rule library from a rule service, with the token in FIRESTEEL_RULES_TOKEN
    Refresh {
        /// The service's address
        url: String,
        /// The library's file
        #[arg(short = 'o', value_name = "FILE", default_value = "rules.json")]
        library: PathBuf,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Input {
    /// A script: .sql, or .hql for Hive's dialect.
    #[arg(value_name = "FILE")]
    pub path: Option<PathBuf>,
    /// The same as FILE.
    #[arg(short = 'f')]
    pub file: Option<PathBuf>,
    /// Statements, in place of a file.
    #[arg(short = 'e', allow_hyphen_values = true)]
    pub sql: Option<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Session")]
pub struct SessionOptions {
    /// A script to go through first.
    #[arg(short = 'i', global = true, value_name = "FILE")]
    pub init: Vec<PathBuf>,
    /// A Spark setting, which is also the value of ${KEY}.
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair)]
    conf: Vec<(String, String)>,
    /// The value of ${KEY} and ${hivevar:KEY}.
    #[arg(long, short = 'd', visible_alias = "define", global = true, value_name = "KEY=VALUE", value_parser = pair)]
    hivevar: Vec<(String, String)>,
    /// A Hive setting, which is also the value of ${hiveconf:KEY}.
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair)]
    hiveconf: Vec<(String, String)>,
    /// The database to start in.
    #[arg(long, global = true, value_name = "NAME")]
    pub database: Option<String>,
    /// [default: hive for .hql files, and otherwise spark]
    #[arg(long, global = true, value_enum)]
    dialect: Option<Dialect>,
    /// The folder of managed tables, created on the first write [default: spark-warehouse].
    #[arg(long, global = true, value_name = "DIR")]
    warehouse: Option<PathBuf>,
    /// Finds the locations that start with PREFIX, such as hdfs://cluster/data, in DIR.
    #[arg(long, global = true, value_name = "PREFIX=DIR", value_parser = pair)]
    mount: Vec<(String, String)>,
    /// [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The most that joins, aggregations and sorts may hold, such as 512m or 8g.
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Jars with Java functions, separated by commas
    #[arg(long, global = true, value_name = "FILES")]
    jars: Option<String>,
    /// Lets check and explain load Java functions to learn their types, which runs their code
    #[arg(long, global = true)]
    load_jars: bool,
    /// Chooses one of a job's contexts
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// Sets a variable of a job's context
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair)]
    param: Vec<(String, String)>,
    /// Makes a job's random values the same on every run
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
}

impl SessionOptions {
    pub fn job_arguments(&self) -> JobArguments {
        JobArguments { context: self.context.clone(), parameters: self.param.clone(), seed: self.seed }
    }

    pub fn session(&self) -> Session {
        let hivevars = self.hivevar.iter().map(|(key, value)| (format!("hivevar:{key}"), value.clone()));
        let settings = self.hiveconf.iter().chain(&self.conf).cloned().chain(hivevars);
        let settings = settings.chain(self.jars.clone().map(|jars| ("spark.jars".into(), jars)));
        let mut builder = settings.fold(Session::builder(), |builder, (key, value)| builder.config(key, value));
        builder = self.mount.iter().fold(builder, |builder, (prefix, folder)| builder.mount(prefix, folder));
        let configured =
            self.conf.iter().rfind(|(key, _)| key == "spark.sql.warehouse.dir").map(|(_, folder)| folder.into());
        if let Some(folder) = self.warehouse.clone().or(configured) {
            builder = builder.warehouse(folder);
        }
        if let Some(dialect) = self.dialect {
            builder = builder.dialect(dialect);
        }
        if let Some(threads) = self.threads {
            builder = builder.threads(threads.get());
        }
        if let Some(bytes) = self.memory {
            builder = builder.memory(bytes);
        }
        builder.load_jars(self.load_jars).build()
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected a name, `=` and a value")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// Units are powers of 1024, as in Spark.
fn size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power =
        ["", "k", "m", "g", "t"].iter().position(|&prefix| unit.trim_end_matches('b').trim_end_matches('i') == prefix);
    let bytes =
        number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    bytes.filter(|&bytes| bytes >= 1.0).map(|bytes| bytes as usize).ok_or("expected a size such as 512m or 8g")
}
