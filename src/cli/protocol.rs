//! `firesteel shell --json`: one JSON object on a line in each direction.

use std::io::{self, BufRead};

use firesteel::{Error, Result, Rows, Session};
use firesteel_text::json::write_string;
use serde_json::{Value, json};

use super::{Failure, Outcome, print, print_warnings};

pub fn serve(session: &Session) -> Outcome {
    for line in io::stdin().lock().split(b'\n') {
        let line = line.map_err(|cause| Failure::Call(format!("Cannot read the next request: {cause}.")))?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let mut reply = match answer(session, &line) {
            Ok(rows) => encode(&rows),
            Err(error) => {
                json!({"error": {"class": error.class(), "message": error.render(false)}}).to_string().into_bytes()
            }
        };
        reply.push(b'\n');
        print_warnings(session);
        print(|out| out.write_all(&reply))?;
    }
    Ok(())
}

fn answer(session: &Session, line: &[u8]) -> Result<Rows> {
    let request: Value = serde_json::from_slice(line).unwrap_or_default();
    let sql = request["sql"]
        .as_str()
        .ok_or_else(|| Error::new("INVALID_REQUEST", r#"A request is one line such as {"sql": "SELECT 1"}."#))?;
    session.sql(sql)?.collect()
}

fn encode(rows: &Rows) -> Vec<u8> {
    let mut reply = br#"{"schema":"#.to_vec();
    write_string(&mut reply, rows.schema().as_bytes());
    reply.extend(br#","rows":["#);
    for (index, row) in rows.texts().enumerate() {
        reply.extend(if index == 0 { &b"["[..] } else { b",[" });
        for (column, text) in row.iter().enumerate() {
            reply.extend((column > 0).then_some(b','));
            write_string(&mut reply, text.as_bytes());
        }
        reply.push(b']');
    }
    reply.extend(b"]}");
    reply
}
