//! Statements, but for the bodies of `CREATE`, `ALTER` and `BEGIN`.

use firesteel_diagnostic::recurse;

use super::definition::{Change, database_clauses, if_exists, if_not_exists};
use super::{After, Dotted, If, Indented, Joined, Line, Parens, Print, Printer, Text, backquoted, names, put, text};
use crate::ast::{SetVariables as Assigned, *};

pub(super) fn partition(spec: &PartitionSpec) -> impl Print {
    After(" PARTITION ", Parens(Joined(", ", spec.iter().map(|part| (&part.column, After(" = ", &part.value))))))
}

fn assignments(assignments: &[(Name, Expr)]) -> impl Print {
    Joined(", ", assignments.iter().map(|(name, value)| (Dotted(name), " = ", value)))
}

fn setting_key(key: &str) -> String {
    if key.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c)) { key.into() } else { backquoted(key) }
}

impl Print for Statement {
    fn print(&self, out: &mut Printer) {
        use StatementKind::*;
        match &self.kind {
            Query(query) => put!(out, query),
            Insert(inserts) => {
                put!(out, inserts.with, inserts.source.as_ref().map(|source| ("FROM ", source, Line)));
                put!(
                    out,
                    Joined("", inserts.inserts.iter().enumerate().map(|(at, insert)| (If(at > 0, Line), insert)))
                );
            }
            Update(update) => {
                put!(out, update.with, "UPDATE ", update.table, " SET ", assignments(&update.assignments));
                put!(out, After(" WHERE ", &update.filter));
            }
            Delete(delete) => put!(out, delete.with, "DELETE FROM ", delete.table, After(" WHERE ", &delete.filter)),
            Merge(merge) => {
                put!(
                    out,
                    merge.with,
                    "MERGE ",
                    If(merge.evolve_schema, "WITH SCHEMA EVOLUTION "),
                    "INTO ",
                    merge.target
                );
                put!(out, Line, "USING ", merge.source, " ON ", merge.condition, Joined("", merge.clauses.iter()));
            }
            LoadData { local, path, overwrite, table, partition: spec } => {
                put!(out, "LOAD DATA ", If(*local, "LOCAL "), "INPATH ", Text(path), If(*overwrite, " OVERWRITE"));
                put!(out, " INTO TABLE ", table, partition(spec));
            }
            Truncate { table, partition: spec } => put!(out, "TRUNCATE TABLE ", table, partition(spec)),
            CreateDatabase { name, if_not_exists: may_exist, clauses } => {
                put!(out, "CREATE DATABASE", if_not_exists(*may_exist), " ", name, database_clauses(clauses));
            }
            CreateTable(table) => put!(out, table),
            CreateView(view) => put!(out, view),
            CreateFunction(function) => put!(out, function),
            Alter { kind, name, action } => put!(out, "ALTER ", kind, " ", name, Change(*kind, action)),
            Drop(drop) => {
                put!(
                    out,
                    "DROP ",
                    If(drop.temporary, "TEMPORARY "),
                    drop.kind,
                    if_exists(drop.if_exists),
                    " ",
                    drop.name
                );
                put!(out, If(drop.thorough, if drop.kind == ObjectKind::Database { " CASCADE" } else { " PURGE" }));
            }
            Comment { kind, name, text: comment } => {
                put!(out, "COMMENT ON ", kind, " ", name, " IS ", text(comment), If(comment.is_none(), "NULL"))
            }
            RepairTable { table, add, drop } => {
                put!(
                    out,
                    "MSCK REPAIR TABLE ",
                    table,
                    If(*drop, if *add { " SYNC PARTITIONS" } else { " DROP PARTITIONS" })
                );
            }
            AnalyzeTable { table, partition: spec, scope } => {
                put!(out, "ANALYZE TABLE ", table, partition(spec), " COMPUTE STATISTICS", scope)
            }
            AnalyzeTables { database, no_scan } => {
                put!(out, "ANALYZE TABLES", After(" IN ", database), " COMPUTE STATISTICS", If(*no_scan, " NOSCAN"));
            }
            DeclareVariable(declaration) => {
                put!(out, "DECLARE ", If(declaration.replace, "OR REPLACE VARIABLE "), declaration.names);
                put!(out, After(" ", &declaration.data_type), After(" DEFAULT ", &declaration.default));
            }
            SetVariables(Assigned::Each(each)) => put!(out, "SET VARIABLE ", assignments(each)),
            SetVariables(Assigned::FromQuery { names: variables, query }) => {
                put!(out, "SET VARIABLE ", Parens(names(variables)), " = ", Parens(Indented(query)));
            }
            ExecuteImmediate { sql, into, using } => {
                put!(out, "EXECUTE IMMEDIATE ", sql, After(" INTO ", names(into)));
                let is_one_row =
                    matches!(using.as_slice(), [NamedExpr { expr: Expr { kind: ExprKind::Struct { .. }, .. }, .. }]);
                put!(out, After(" USING ", (If(is_one_row, "("), using, If(is_one_row, ")"))));
            }
            Call { procedure, arguments } => put!(out, "CALL ", procedure, Parens(arguments)),
            Block(block) => recurse(|| put!(out, block)),
            Use { name, is_database } => put!(out, "USE ", If(*is_database, "DATABASE "), name),
            SetCatalog(name) => put!(out, "SET CATALOG ", name),
            Set { key, value } => {
                put!(out, "SET", After(" ", key.as_deref().map(setting_key).as_deref()));
                let is_bare =
                    |value: &str| value.trim() == value && !value.contains([';', '`']) && !value.contains("--");
                put!(
                    out,
                    value.as_deref().map(|value| ("=", If(!is_bare(value), "`"), (value, If(!is_bare(value), "`"))))
                );
            }
            SetTimeZone(zone) => put!(out, "SET TIME ZONE ", zone, If(zone.is_none(), "LOCAL")),
            Widget { name, default: Some(default) } => {
                put!(out, "CREATE WIDGET TEXT ", name, " DEFAULT ", Text(default))
            }
            Widget { name, default: None } => put!(out, "REMOVE WIDGET ", name),
            Reset(key) => put!(out, "RESET", After(" ", key.as_deref().map(setting_key).as_deref())),
            Cache(cache) => {
                put!(
                    out,
                    "CACHE ",
                    If(cache.lazy, "LAZY "),
                    "TABLE ",
                    cache.table,
                    After(" OPTIONS ", Parens(&cache.options))
                );
                put!(out, After((" AS", Line), &cache.query));
            }
            Uncache { table, if_exists: may_lack } => put!(out, "UNCACHE TABLE", if_exists(*may_lack), " ", table),
            ClearCache => put!(out, "CLEAR CACHE"),
            Refresh { kind, name } => put!(out, "REFRESH ", kind, " ", name),
            RefreshPath(path) => put!(out, "REFRESH ", Text(path)),
            Resource { add, kind, paths } => {
                put!(out, if *add { "ADD " } else { "LIST " }, kind, After(" ", Joined(" ", paths.iter().map(Text))));
            }
            Explain { mode, statement } => recurse(|| put!(out, "EXPLAIN ", mode, statement)),
            Show(show) => put!(out, "SHOW ", show),
            Describe(describe) => put!(out, "DESCRIBE ", describe),
        }
    }
}

impl Print for Insert {
    fn print(&self, out: &mut Printer) {
        match &self.target {
            InsertTarget::Directory { local, path, clauses } => {
                put!(out, "INSERT OVERWRITE ", If(*local, "LOCAL "), "DIRECTORY", After(" ", text(path)), clauses);
            }
            InsertTarget::Table(table) => {
                put!(out, if table.overwrite { "INSERT OVERWRITE TABLE " } else { "INSERT INTO TABLE " }, table.name);
                put!(
                    out,
                    After(" WITH ", Parens(&table.options)),
                    partition(&table.partition),
                    if_not_exists(table.if_not_exists)
                );
                put!(
                    out,
                    If(table.by_name, " BY NAME"),
                    After(" ", Parens(&table.columns)),
                    After(" REPLACE WHERE ", &table.replace_where)
                );
            }
        }
        put!(out, Line, self.query);
    }
}

impl Print for MergeClause {
    fn print(&self, out: &mut Printer) {
        let case = match self.when {
            MergeCase::Matched => "WHEN MATCHED",
            MergeCase::NotMatched => "WHEN NOT MATCHED",
            MergeCase::NotMatchedBySource => "WHEN NOT MATCHED BY SOURCE",
        };
        put!(out, Line, case, After(" AND ", &self.condition), " THEN ");
        match &self.action {
            MergeAction::Delete => put!(out, "DELETE"),
            MergeAction::UpdateAll => put!(out, "UPDATE SET *"),
            MergeAction::Update(each) => put!(out, "UPDATE SET ", assignments(each)),
            MergeAction::InsertAll => put!(out, "INSERT *"),
            MergeAction::Insert { columns, values } => {
                put!(out, "INSERT ", Parens(names(columns)), " VALUES ", Parens(values))
            }
        }
    }
}

impl Print for AnalyzeScope {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Table { no_scan } => put!(out, If(*no_scan, " NOSCAN")),
            Self::Columns(columns) => put!(out, " FOR COLUMNS ", names(columns)),
            Self::AllColumns => put!(out, " FOR ALL COLUMNS"),
        }
    }
}

impl Print for ExplainMode {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(match self {
            Self::Simple => "",
            Self::Extended => "EXTENDED ",
            Self::Formatted => "FORMATTED ",
            Self::Codegen => "CODEGEN ",
            Self::Cost => "COST ",
        });
    }
}

impl Print for Show {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Objects { listing, database, pattern } => {
                let objects = match listing {
                    Listing::Catalogs => "CATALOGS",
                    Listing::Databases => "DATABASES",
                    Listing::Tables => "TABLES",
                    Listing::Views => "VIEWS",
                    Listing::Functions => "FUNCTIONS",
                    Listing::UserFunctions => "USER FUNCTIONS",
                    Listing::SystemFunctions => "SYSTEM FUNCTIONS",
                    Listing::Procedures => "PROCEDURES",
                };
                put!(out, objects, After(" IN ", database), After(" LIKE ", text(pattern)));
            }
            Self::TableExtended { database, pattern, partition: spec } => {
                put!(out, "TABLE EXTENDED", After(" IN ", database), " LIKE ", Text(pattern), partition(spec));
            }
            Self::Properties { table, key } => put!(out, "TBLPROPERTIES ", table, After(" ", Parens(text(key)))),
            Self::Columns { table, database } => put!(out, "COLUMNS IN ", table, After(" IN ", database)),
            Self::Partitions { table, partition: spec } => put!(out, "PARTITIONS ", table, partition(spec)),
            Self::CreateTable { table, as_serde } => put!(out, "CREATE TABLE ", table, If(*as_serde, " AS SERDE")),
            Self::CurrentDatabase => put!(out, "CURRENT DATABASE"),
        }
    }
}

impl Print for Describe {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Object { kind, name, extended } => put!(out, kind, If(*extended, " EXTENDED"), " ", name),
            Self::Table { name, extended, partition: spec, column, as_json } => {
                put!(out, "TABLE ", If(*extended, "EXTENDED "), name, partition(spec));
                put!(out, After(" ", Dotted(column)), If(*as_json, " AS JSON"));
            }
            Self::Query(query) => put!(out, "QUERY ", query),
        }
    }
}
