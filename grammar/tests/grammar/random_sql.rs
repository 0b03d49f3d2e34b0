//! Random statements, drawn from a small grammar of their own. `<rule>` stands for one of that rule's forms.

use fastrand::Rng;

/// The first form of each rule leads to no deeper one, so that drawing ends.
const RULES: &[(&str, &[&str])] = &[
    ("name", &["a", "b_1", "`x y`", "`a``b`", "1st", "date", "value", "`select`"]),
    ("table", &["t", "<name>.<name>", "IDENTIFIER('db.t')", "IDENTIFIER(<string> || 'x')"]),
    ("string", &["'s'", "''", "'it''s'", r"'\n\\\u0001'", r#""d" 'e'"#, r"r'\d'", "'é$\\{'", r"'\%'"]),
    ("literal", &["1", "-2", "3.5", ".5e-3", "4L", "-1.0BD", "NULL", "TRUE", "<string>", "X'0A'", "DATE '2026-01-01'"]),
    (
        "type",
        &[
            "INT",
            "DEC(9, 2)",
            "VARCHAR(3)",
            "INTERVAL DAY TO SECOND",
            "ARRAY< <type>>",
            "MAP< STRING, <type>>",
            "STRUCT< <name>: <type> NOT NULL>",
        ],
    ),
    (
        "operator",
        &["+", "-", "*", "/", "%", "div", "||", "<<", ">>", ">>>", "&", "^", "|", "=", "<=>", "<>", "<=", ">"],
    ),
    (
        "value",
        &[
            "<name>",
            "<literal>",
            "<name>.<name>",
            "(<expr>)",
            "(<expr>).<name>",
            "(<expr>)[<value>]",
            "(<expr>)::<type> ",
            "<value> <operator> <value>",
            "<value> <operator> <value>",
            "- <value>",
            "~ <value>",
            "(<expr>, <expr> AS <name>)",
            "CAST(<expr> AS <type>)",
            "CASE <name> WHEN <expr> THEN <expr> ELSE <expr> END",
            "f(DISTINCT <expr>) FILTER (WHERE <expr>)",
            "g(k => <expr>, (x, y) -> <expr>)",
            "h(<expr>) IGNORE NULLS OVER (<window>)",
            "position((<value>) IN <value>)",
            "position((<expr>), 1)",
            "trim(LEADING FROM <value>)",
            "(INTERVAL -1 DAY '2' HOURS)",
            "(INTERVAL -'1-2' YEAR TO MONTH)",
            "timestampadd(DAY, <value>, <value>)",
            "struct(<name>.*, <expr>)",
            "(<query>)",
            "(<expr>) COLLATE utf8_lcase",
        ],
    ),
    (
        "expr",
        &[
            "<value>",
            "<value>",
            "<expr> AND <expr>",
            "<expr> OR <expr>",
            "NOT <expr>",
            "<value> IS NOT NULL",
            "<value> IS DISTINCT FROM <value>",
            "<value> NOT BETWEEN <value> AND <value>",
            "<value> IN (<expr>, <expr>)",
            "<value> NOT IN (<query>)",
            "EXISTS (<query>)",
            "<value> ILIKE (<value>) ESCAPE '!'",
            "<value> LIKE SOME (<string>)",
            "<value> NOT REGEXP <value>",
        ],
    ),
    ("sort", &["<expr>", "<expr> DESC NULLS FIRST"]),
    (
        "window",
        &[
            "",
            "w",
            "PARTITION BY <expr> ORDER BY <sort> ROWS 1 PRECEDING",
            "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
        ],
    ),
    ("item", &["<expr>", "<expr> AS <name>", "* EXCEPT (<name>)", "f() AS (<name>, <name>)", "<item>, <item>"]),
    (
        "factor",
        &[
            "<table>",
            "<table> TABLESAMPLE (10 PERCENT) <name>",
            "(<query>) AS <name>(c)",
            "(<relation>)",
            "range(<expr>)",
            "VALUES (<expr>), (1, 2) AS v",
        ],
    ),
    (
        "relation",
        &[
            "<factor>",
            "<relation>, <factor>",
            "<relation> LEFT OUTER JOIN <factor> ON <expr>",
            "<relation> ANTI JOIN <factor> USING (<name>)",
            "<relation> NATURAL JOIN <factor>",
            "<relation> JOIN LATERAL (<query>)",
            "<factor> LATERAL VIEW OUTER explode(<expr>) e JOIN t",
            "<relation> PIVOT (sum(<expr>) FOR <name> IN (<literal> AS p))",
            "<relation> UNPIVOT INCLUDE NULLS (v FOR k IN (<name> AS n)) u",
        ],
    ),
    (
        "group",
        &[
            "<expr>",
            "<expr> WITH CUBE",
            "ROLLUP(<name>, (<expr>, 1)), 2",
            "GROUPING SETS ((), CUBE(<name>), <expr>)",
            "a GROUPING SETS ((a), ())",
        ],
    ),
    (
        "select",
        &[
            "SELECT <item>",
            "SELECT /*+ REPARTITION(3, <name>) */ DISTINCT <item> FROM <relation> WHERE <expr>",
            "SELECT <item> FROM <relation> GROUP BY <group> HAVING <expr>",
            "SELECT <item> FROM t WINDOW w AS (<window>) QUALIFY <expr>",
            "TABLE <table>",
            "(<query>)",
            "(FROM <factor> SELECT <item>)",
        ],
    ),
    (
        "term",
        &[
            "<select>",
            "<term> UNION ALL <select>",
            "<term> INTERSECT <select>",
            "<term> MINUS <select>",
            "(<term> |> <pipe> |> <pipe>)",
        ],
    ),
    (
        "pipe",
        &[
            "SELECT <item>",
            "WHERE <expr>",
            "SET <name> = <expr>",
            "AGGREGATE f(a) GROUP BY <expr> AS k",
            "CROSS JOIN <factor>",
            "ORDER BY <sort>",
            "UNION (<query>)",
        ],
    ),
    (
        "query",
        &[
            "<term>",
            "<term> ORDER BY <sort> LIMIT 1 OFFSET 2",
            "<term> DISTRIBUTE BY <expr> SORT BY <sort>",
            "WITH <name>(c) AS (<query>) <term>",
        ],
    ),
    ("column", &["<name> <type>", "<name> <type> NOT NULL DEFAULT (<expr>) COMMENT <string>", "<column>, <column>"]),
    (
        "statement",
        &[
            "<query>",
            "<query>",
            "<query>",
            "EXPLAIN EXTENDED <query>",
            "INSERT OVERWRITE TABLE <table> PARTITION (p = <literal>, q) <query>",
            "FROM <factor> INSERT INTO t SELECT <item> INSERT OVERWRITE LOCAL DIRECTORY <string> STORED AS orc SELECT <item> WHERE <expr>",
            "CREATE EXTERNAL TABLE <table> (<column>) PARTITIONED BY (<column>) ROW FORMAT DELIMITED FIELDS TERMINATED BY <string> LOCATION <string>",
            "CREATE TABLE IF NOT EXISTS <table> USING csv OPTIONS (a.b <literal>) CLUSTERED BY (<name>) INTO 4 BUCKETS AS <query>",
            "CREATE OR REPLACE GLOBAL TEMP VIEW <name> (<name> COMMENT <string>) AS <query>",
            "CREATE FUNCTION <table>(x <type> DEFAULT <literal>) RETURN <expr>",
            "ALTER TABLE <table> ADD COLUMNS (<column>)",
            "ALTER TABLE <table> DROP IF EXISTS PARTITION (p = <literal>), PARTITION (p >= 2, q != 3)",
            "MERGE INTO t USING <factor> ON <expr> WHEN MATCHED AND <expr> THEN UPDATE SET <name> = <expr> WHEN NOT MATCHED THEN INSERT *",
            "DECLARE OR REPLACE <name> <type> = <expr>",
            "EXECUTE IMMEDIATE <string> INTO <name> USING <literal> AS n",
            "BEGIN l: WHILE <expr> DO IF <expr> THEN LEAVE l; ELSE SET <name> = <expr>; END IF; END WHILE l; <query>; END",
        ],
    ),
];

pub fn statement(rng: &mut Rng) -> String {
    let mut text = String::new();
    draw("statement", rng, &mut 40, &mut text);
    text
}

/// `choices` counts down the free choices, after which every rule takes its first form.
fn draw(rule: &str, rng: &mut Rng, choices: &mut u32, text: &mut String) {
    let (_, forms) = RULES.iter().find(|(name, _)| *name == rule).expect("every rule is defined");
    let mut rest = if *choices == 0 { forms[0] } else { forms[rng.usize(..forms.len())] };
    *choices = choices.saturating_sub(1);
    while let Some((before, after)) = rest.split_once('<') {
        text.push_str(before);
        match after.split_once('>').filter(|_| after.starts_with(|c: char| c.is_ascii_lowercase())) {
            Some((inner, after)) => {
                draw(inner, rng, choices, text);
                rest = after;
            }
            None => {
                text.push('<');
                rest = after;
            }
        }
    }
    text.push_str(rest);
}
