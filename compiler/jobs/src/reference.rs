//! The component reference and the JSON Schema, both made from the declarations.

use serde_json::{Map, Value, json};

use crate::components::{FAMILIES, kinds};
use crate::kind::{COMMON, Form, Kind, Property};
use crate::sql::list;

/// The text of `docs/components.md`.
pub fn component_reference() -> String {
    let mut page = String::from(
        "# Components\n\nThis page is generated from the declarations. [Jobs](jobs.md) explains the file around them.\n\n## Keys of every component\n",
    );
    page += &table(COMMON);
    page += "| | Spark connection | Not read, since no cluster is used. The job's `conf` holds Spark's settings, and the storage configuration components place its files. |\n";
    for (family, modules) in FAMILIES {
        page += &format!("\n## {family}\n");
        for kind in modules.iter().copied().flatten() {
            page += &format!("\n### {}\n\n{}\n", kind.names.join(", "), kind.doc);
            if !kind.outputs.is_empty() {
                page +=
                    &format!("\nOther outputs: {}.\n", list(kind.outputs.iter().map(|output| format!("`{output}`"))));
            }
            page += &table(kind.properties);
            page.extend(kind.keyless.iter().map(|(talend, doc)| format!("| | {talend} | {doc} |\n")));
        }
    }
    let names = |functions: &[(&str, &str)]| {
        let mut names: Vec<_> = functions
            .iter()
            .filter_map(|(signature, _)| signature.split('(').next())
            .map(|name| format!("`{name}`"))
            .collect();
        names.dedup();
        list(names)
    };
    page + &format!(
        "\n## Java routines and methods\n\n`globalMap.get`, `Numeric.sequence`, {}.\n",
        names(crate::java::ROUTINES)
    ) + &format!("\n## Rule functions\n\n`in`, `between`, `isOfType`, {}.\n", names(crate::rules::FUNCTIONS))
}

fn table(properties: &[Property]) -> String {
    fn rows(properties: &[Property], prefix: &str) -> String {
        let row = |property: &Property| {
            let (key, talend) = (format!("{prefix}{}", property.key), property.talend.replace('|', ", "));
            let inner = if let Form::Rows(columns) = property.form {
                rows(columns, &format!("{key}[]."))
            } else {
                String::new()
            };
            format!("| `{key}` | {talend} | {} |\n{inner}", property.doc.replace('|', "\\|"))
        };
        properties.iter().map(row).collect()
    }
    if properties.is_empty() {
        String::new()
    } else {
        format!("\n| Key | In Talend | Meaning |\n|---|---|---|\n{}", rows(properties, ""))
    }
}

/// The text of `docs/job.schema.json`.
pub fn json_schema() -> String {
    let of_kind = |kind: &Kind| {
        let mut then = object(COMMON.iter().chain(kind.properties));
        then["description"] = kind.doc.into();
        json!({ "if": { "properties": { "type": { "enum": kind.names } } }, "then": then })
    };
    let names: Vec<_> = kinds().flat_map(|kind| kind.names).collect();
    let component = json!({ "type": "object", "required": ["type"], "properties": { "type": { "enum": names } }, "allOf": kinds().map(of_kind).collect::<Vec<_>>() });
    let mut properties: Map<_, _> = crate::job::JOB_KEYS.iter().map(|key| ((*key).to_owned(), json!({}))).collect();
    properties.insert("framework".into(), json!({ "enum": ["batch", "standard", "streaming"] }));
    properties.insert("components".into(), json!({ "type": "object", "additionalProperties": component }));
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Firesteel job",
        "type": "object",
        "required": ["components"],
        "additionalProperties": false,
        "properties": properties,
    });
    format!("{schema}\n")
}

fn object<'a>(properties: impl Iterator<Item = &'a Property>) -> Value {
    let describe = |property: &Property| {
        let mut schema = match property.form {
            Form::Value | Form::Word => json!({ "type": ["string", "number", "boolean"] }),
            Form::Flag => json!({ "type": "boolean" }),
            Form::Rows(columns) => json!({ "type": "array", "items": object(columns.iter()) }),
            Form::Words(_) => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
            Form::Tree => json!({}),
        };
        schema["description"] = property.doc.into();
        (property.key.to_owned(), schema)
    };
    json!({ "type": "object", "additionalProperties": false, "properties": properties.map(describe).collect::<Map<_, _>>() })
}
