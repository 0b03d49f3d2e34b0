//! `CREATE` and `ALTER`.

use super::statement::partition;
use super::{After, Dotted, If, Indented, Joined, Line, Parens, Plain, Print, Printer, Text, names, put, text};
use crate::ast::*;

pub(super) fn if_exists(is_said: bool) -> impl Print {
    If(is_said, " IF EXISTS")
}

pub(super) fn if_not_exists(is_said: bool) -> impl Print {
    If(is_said, " IF NOT EXISTS")
}

/// `CREATE` up to the name. `object` is, say, `TEMPORARY VIEW`.
fn create(mode: CreateMode, object: impl Print, name: &ObjectName) -> impl Print {
    let verb = match mode {
        CreateMode::Create | CreateMode::IfNotExists => "CREATE ",
        CreateMode::OrReplace => "CREATE OR REPLACE ",
        CreateMode::Replace => "REPLACE ",
    };
    ((verb, object), if_not_exists(mode == CreateMode::IfNotExists), (" ", name))
}

impl Print for ObjectKind {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(match self {
            Self::Database => "DATABASE",
            Self::Table => "TABLE",
            Self::View => "VIEW",
            Self::Function => "FUNCTION",
            Self::Variable => "VARIABLE",
        });
    }
}

impl Print for ResourceKind {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(match self {
            Self::Jar => "JAR",
            Self::File => "FILE",
            Self::Archive => "ARCHIVE",
        });
    }
}

impl Print for Property {
    fn print(&self, out: &mut Printer) {
        put!(out, Text(&self.key), After(" = ", &self.value));
    }
}

impl Print for CreateTable {
    fn print(&self, out: &mut Printer) {
        let object = (If(self.temporary, "TEMPORARY "), If(self.external, "EXTERNAL "), "TABLE");
        put!(out, create(self.mode, object, &self.name), After(" LIKE ", &self.like));
        let elements = (&self.columns, After(If(!self.columns.is_empty(), ", "), &self.constraints));
        put!(out, If(self.columns.len() + self.constraints.len() > 0, (" ", Parens(Indented(elements)))));
        put!(out, self.clauses, After((" AS", Line), &self.query));
    }
}

impl Print for ColumnDefinition {
    fn print(&self, out: &mut Printer) {
        put!(
            out,
            Dotted(&self.name),
            " ",
            self.data_type,
            If(self.not_null, " NOT NULL"),
            After(" DEFAULT ", &self.default)
        );
        match &self.generated {
            Some(Generated::Expr(expr)) => put!(out, " GENERATED ALWAYS AS ", Parens(expr)),
            Some(Generated::Identity { always, start, step }) => {
                let step = After((If(start.is_some(), " "), "INCREMENT BY "), step.map(Plain));
                put!(out, " GENERATED ", if *always { "ALWAYS" } else { "BY DEFAULT" }, " AS IDENTITY");
                put!(out, After(" ", Parens((After("START WITH ", start.map(Plain)), step))));
            }
            None => {}
        }
        put!(
            out,
            After(" COMMENT ", text(&self.comment)),
            self.position,
            After(" ", Joined(" ", self.constraints.iter()))
        );
    }
}

impl Print for ColumnPosition {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::First => put!(out, " FIRST"),
            Self::After(column) => put!(out, " AFTER ", column),
        }
    }
}

impl Print for Constraint {
    fn print(&self, out: &mut Printer) {
        put!(out, self.name.as_ref().map(|name| ("CONSTRAINT ", name, " ")));
        match &self.kind {
            ConstraintKind::Check(condition) => put!(out, "CHECK ", Parens(condition)),
            ConstraintKind::Unique(columns) => put!(out, "UNIQUE", After(" ", Parens(columns))),
            ConstraintKind::PrimaryKey(columns) => put!(out, "PRIMARY KEY", After(" ", Parens(columns))),
            ConstraintKind::ForeignKey { columns, table, referenced } => {
                put!(out, If(!columns.is_empty(), ("FOREIGN KEY ", Parens(columns), " ")));
                put!(out, "REFERENCES ", Dotted(table), After(" ", Parens(referenced)));
            }
        }
        put!(out, self.enforced.map(|enforced| if enforced { " ENFORCED" } else { " NOT ENFORCED" }));
        put!(out, self.rely.map(|rely| if rely { " RELY" } else { " NORELY" }));
    }
}

/// The clauses, with the keyword that introduces their properties.
struct Clauses<'a>(&'a TableClauses, &'static str);

pub(super) fn database_clauses(clauses: &TableClauses) -> impl Print {
    Clauses(clauses, "WITH DBPROPERTIES ")
}

impl Print for TableClauses {
    fn print(&self, out: &mut Printer) {
        put!(out, Clauses(self, "TBLPROPERTIES "));
    }
}

impl Print for Clauses<'_> {
    fn print(&self, out: &mut Printer) {
        let Self(clauses, properties) = *self;
        let provider =
            clauses.provider.as_ref().map(|name| Joined(".", name.split('.').map(super::sql_name).map(Plain)));
        put!(out, After((Line, "USING "), provider), After((Line, "OPTIONS "), Parens(&clauses.options)));
        put!(out, After((Line, "PARTITIONED BY "), Parens(&clauses.partitioned_by)));
        put!(out, After((Line, "CLUSTER BY "), Parens(names(&clauses.cluster_by))), After(Line, &clauses.buckets));
        put!(out, After(Line, &clauses.row_format), After((Line, "STORED AS "), &clauses.stored_as));
        put!(
            out,
            After((Line, "LOCATION "), text(&clauses.location)),
            After((Line, "COMMENT "), text(&clauses.comment))
        );
        put!(
            out,
            After((Line, "DEFAULT COLLATION "), &clauses.collation),
            After((Line, properties), Parens(&clauses.properties))
        );
    }
}

impl Print for PartitionField {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Transform(expr) => put!(out, super::expr::primary(expr)),
            Self::Column(column) => put!(out, column),
        }
    }
}

impl Print for Buckets {
    fn print(&self, out: &mut Printer) {
        put!(out, "CLUSTERED BY ", Parens(&self.columns), After(" SORTED BY ", Parens(&self.sorted_by)));
        put!(out, " INTO ", Plain(self.count), " BUCKETS");
    }
}

impl Print for RowFormat {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Serde { class, properties } => {
                put!(out, "ROW FORMAT SERDE ", Text(class), After(" WITH SERDEPROPERTIES ", Parens(properties)));
            }
            Self::Delimited(Delimiters { fields, escape, collection_items, map_keys, lines, null }) => {
                put!(
                    out,
                    "ROW FORMAT DELIMITED",
                    After(" FIELDS TERMINATED BY ", text(fields)),
                    After(" ESCAPED BY ", text(escape))
                );
                put!(out, After(" COLLECTION ITEMS TERMINATED BY ", text(collection_items)));
                put!(
                    out,
                    After(" MAP KEYS TERMINATED BY ", text(map_keys)),
                    After(" LINES TERMINATED BY ", text(lines))
                );
                put!(out, After(" NULL DEFINED AS ", text(null)));
            }
        }
    }
}

impl Print for StoredAs {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Format(format) => put!(out, format),
            Self::Classes { input, output } => put!(out, "INPUTFORMAT ", Text(input), " OUTPUTFORMAT ", Text(output)),
        }
    }
}

impl Print for CreateView {
    fn print(&self, out: &mut Printer) {
        let object = match self.scope {
            ViewScope::Permanent => "VIEW",
            ViewScope::Temporary => "TEMPORARY VIEW",
            ViewScope::GlobalTemporary => "GLOBAL TEMPORARY VIEW",
        };
        put!(out, create(self.mode, object, &self.name));
        match &self.body {
            ViewBody::Files { columns } => put!(out, After(" ", Parens(columns)), self.clauses),
            ViewBody::Query { columns, binding, query } => {
                let columns = columns.iter().map(|column| (&column.name, After(" COMMENT ", text(&column.comment))));
                put!(out, After(" ", Parens(Joined(", ", columns))), self.clauses, binding, " AS", Line, query);
            }
        }
    }
}

impl Print for SchemaBinding {
    fn print(&self, out: &mut Printer) {
        out.text.push_str(match self {
            Self::Binding => " WITH SCHEMA BINDING",
            Self::Compensation => " WITH SCHEMA COMPENSATION",
            Self::TypeEvolution => " WITH SCHEMA TYPE EVOLUTION",
            Self::Evolution => " WITH SCHEMA EVOLUTION",
        });
    }
}

impl Print for CreateFunction {
    fn print(&self, out: &mut Printer) {
        put!(out, create(self.mode, (If(self.temporary, "TEMPORARY "), "FUNCTION"), &self.name));
        let function = match &self.body {
            FunctionBody::Sql(function) => function,
            FunctionBody::Class { class, returns, resources } => {
                let resources = Joined(", ", resources.iter().map(|(kind, path)| (kind, " ", Text(path))));
                return put!(out, " AS ", Text(class), After(" RETURNS ", returns), After(" USING ", resources));
            }
        };
        put!(out, Parens(&function.parameters));
        match &function.returns {
            Some(Returns::Scalar(data_type)) => put!(out, " RETURNS ", data_type),
            Some(Returns::Table(columns)) => put!(out, " RETURNS TABLE", After(" ", Parens(columns))),
            None => {}
        }
        put!(out, After(" COMMENT ", text(&function.comment)));
        put!(out, function.deterministic.map(|is_said| if is_said { " DETERMINISTIC" } else { " NOT DETERMINISTIC" }));
        put!(out, function.reads_data.map(|reads| if reads { " READS SQL DATA" } else { " CONTAINS SQL" }));
        put!(out, Line, "RETURN ", function.body);
    }
}

/// What follows the name in `ALTER`.
pub(super) struct Change<'a>(pub ObjectKind, pub &'a Alteration);

impl Print for Change<'_> {
    fn print(&self, out: &mut Printer) {
        let keyword = if self.0 == ObjectKind::Database { "DBPROPERTIES" } else { "TBLPROPERTIES" };
        match self.1 {
            Alteration::Rename(to) => put!(out, " RENAME TO ", to),
            Alteration::SetProperties(properties) => put!(out, " SET ", keyword, " ", Parens(properties)),
            Alteration::UnsetProperties { if_exists: may_lack, keys } => {
                put!(out, " UNSET ", keyword, if_exists(*may_lack), " ", Parens(keys))
            }
            Alteration::SetLocation { partition: spec, location } => {
                put!(out, partition(spec), " SET LOCATION ", Text(location))
            }
            Alteration::SetSerde { partition: spec, class: Some(class), properties } => {
                put!(
                    out,
                    partition(spec),
                    " SET SERDE ",
                    Text(class),
                    After(" WITH SERDEPROPERTIES ", Parens(properties))
                );
            }
            Alteration::SetSerde { partition: spec, properties, .. } => {
                put!(out, partition(spec), " SET SERDEPROPERTIES ", Parens(properties))
            }
            Alteration::SetCollation(collation) => put!(out, " DEFAULT COLLATION ", collation),
            Alteration::AddColumns(columns) => put!(out, " ADD COLUMNS ", Parens(columns)),
            Alteration::ReplaceColumns(columns) => put!(out, " REPLACE COLUMNS ", Parens(columns)),
            Alteration::DropColumns { if_exists: may_lack, columns } => {
                put!(out, " DROP COLUMNS", if_exists(*may_lack), " ", Parens(names(columns)))
            }
            Alteration::RenameColumn { from, to } => put!(out, " RENAME COLUMN ", Dotted(from), " TO ", to),
            Alteration::AlterColumns(changes) => {
                put!(out, " ALTER COLUMN ", Joined(", ", changes.iter().map(|(name, change)| (Dotted(name), change))));
            }
            Alteration::ChangeColumn { from, to } => put!(out, " CHANGE COLUMN ", Dotted(from), " ", to),
            Alteration::AddPartitions { if_not_exists: may_exist, partitions } => {
                let partitions =
                    partitions.iter().map(|(spec, location)| (partition(spec), After(" LOCATION ", text(location))));
                put!(out, " ADD", if_not_exists(*may_exist), Joined("", partitions));
            }
            Alteration::DropPartitions { if_exists: may_lack, partitions, purge } => {
                put!(
                    out,
                    " DROP",
                    if_exists(*may_lack),
                    Joined(",", partitions.iter().map(|tests| (" PARTITION ", Parens(tests)))),
                    If(*purge, " PURGE")
                );
            }
            Alteration::RenamePartition { from, to } => put!(out, partition(from), " RENAME TO", partition(to)),
            Alteration::RecoverPartitions => put!(out, " RECOVER PARTITIONS"),
            Alteration::ClusterBy(columns) if columns.is_empty() => put!(out, " CLUSTER BY NONE"),
            Alteration::ClusterBy(columns) => put!(out, " CLUSTER BY ", Parens(names(columns))),
            Alteration::AddConstraint(constraint) => put!(out, " ADD ", constraint),
            Alteration::DropConstraint { if_exists: may_lack, name, cascade } => {
                put!(out, " DROP CONSTRAINT", if_exists(*may_lack), " ", name, If(*cascade, " CASCADE"));
            }
            Alteration::Query(query) => put!(out, " AS", Line, query),
            Alteration::Binding(binding) => put!(out, binding),
        }
    }
}

impl Print for PartitionTest {
    fn print(&self, out: &mut Printer) {
        put!(out, self.column, " ", self.op.symbol(), " ", self.value);
    }
}

impl Print for ColumnChange {
    fn print(&self, out: &mut Printer) {
        match self {
            Self::Type(data_type) => put!(out, " TYPE ", data_type),
            Self::Comment(comment) => put!(out, " COMMENT ", Text(comment)),
            Self::Position(position) => put!(out, position),
            Self::NotNull(is_set) => put!(out, if *is_set { " SET NOT NULL" } else { " DROP NOT NULL" }),
            Self::Default(Some(default)) => put!(out, " SET DEFAULT ", default),
            Self::Default(None) => put!(out, " DROP DEFAULT"),
        }
    }
}
