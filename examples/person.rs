//! A data frame as a temporary view: `cargo run --example person`. `person.sql` prints the same table.

use firesteel::{DataType, Field, Result, Session};

fn main() -> Result<()> {
    let session = Session::new();
    let fields = ["firstname", "lastname", "country", "state"].map(|name| Field::new(name, DataType::String, false));
    let rows = [
        ["James", "Smith", "USA", "CA"],
        ["Michael", "Rose", "USA", "NY"],
        ["Robert", "Williams", "USA", "CA"],
        ["Maria", "Jones", "USA", "FL"],
    ];
    session.create_data_frame(fields, rows)?.create_or_replace_temp_view("Person")?;
    session.sql("SELECT firstname, lastname FROM Person")?.show()
}
