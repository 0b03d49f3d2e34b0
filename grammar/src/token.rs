//! The kinds of token, keywords among them.

use logos::Logos;

use crate::lexer;

macro_rules! kinds {
    ($($keyword:ident)*) => {
        /// Keywords are looked up after a word is lexed, which keeps the automaton small. Spark reserves none of them.
        #[derive(Logos, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[logos(skip r"[ \t\n\r\x0B\x0C\u{A0}\u{1680}\u{2000}-\u{200A}\u{2028}\u{202F}\u{205F}\u{3000}\u{FEFF}]+")]
        #[allow(clippy::upper_case_acronyms, non_camel_case_types)]
        pub(crate) enum Kind {
            #[token("(")] LeftParen,
            #[token(")")] RightParen,
            #[token("[")] LeftBracket,
            #[token("]")] RightBracket,
            #[token(",")] Comma,
            #[token(".", lexer::dot)] Dot,
            #[token(";")] Semicolon,
            #[token(":")] Colon,
            #[token("::")] DoubleColon,
            #[token("?")] Question,
            #[token("=")] #[token("==")] Equal,
            #[token("<=>")] NullSafeEqual,
            #[token("<>")] #[token("!=")] NotEqual,
            #[token("<")] Less,
            #[token("<=")] #[token("!>")] LessOrEqual,
            /// `>>` is two of these, because it may close two types.
            #[token(">")] Greater,
            #[token(">=")] #[token("!<")] GreaterOrEqual,
            #[token("<<")] ShiftLeft,
            #[token("+")] Plus,
            #[token("-")] Minus,
            #[token("*")] Asterisk,
            #[token("/")] Slash,
            #[token("%")] Percent,
            #[token("~")] Tilde,
            #[token("&")] Ampersand,
            #[token("|")] Bar,
            #[token("||")] DoubleBar,
            #[token("^")] Caret,
            #[token("!")] Bang,
            #[token("->")] Arrow,
            #[token("=>")] FatArrow,
            #[token("|>")] Pipe,
            #[token("/*+")] HintStart,
            #[token("*/")] HintEnd,
            #[token("--", lexer::line_comment)] #[token("/*", lexer::block_comment)] Comment,
            #[regex("[0-9]", lexer::number)] Number,
            #[token("'", lexer::quoted)] SingleQuoted,
            #[token("\"", lexer::quoted)] DoubleQuoted,
            #[regex("[rR]['\"]", lexer::raw_string)] RawString,
            UnclosedQuote,
            UnclosedComment,
            Unknown,
            End,
            #[token("`", lexer::quoted)] #[token("\\`", lexer::shell_quoted)] Backquoted,
            #[regex("[A-Za-z_][A-Za-z0-9_]*", lexer::word)] Word,
            $($keyword,)*
        }

        const KEYWORDS: &[(&str, Kind)] = &[$((stringify!($keyword), Kind::$keyword)),*];
    };
}

kinds! {
    ADD AFTER AGGREGATE ALL ALTER ALWAYS ANALYZE AND ANTI ANY ARCHIVE ARCHIVES ARRAY AS ASC ATOMIC BEGIN BETWEEN
    BINDING BOTH BUCKET BUCKETS BY CACHE CALL CALLED CASCADE CASE CAST CATALOG CATALOGS CHANGE CHECK CHOICES CLEAR
    CLUSTER CLUSTERED CODEGEN COLLATE COLLATION COLLECTION COLUMN COLUMNS COMMENT COMPACT COMPENSATION COMPUTE
    CONCATENATE CONDITION CONSTRAINT CONTAINS CONTINUE COST CREATE CROSS CUBE CURRENT DATA DATABASE DATABASES DATE
    DATEADD DATEDIFF DATE_ADD DATE_DIFF DAY DAYOFYEAR DAYS DBPROPERTIES DECLARE DEFAULT DEFINED DEFINER DELETE
    DELIMITED DESC DESCRIBE DETERMINISTIC DIRECTORY DISTINCT DISTRIBUTE DIV DO DROP ELSE ELSEIF END ENFORCED ESCAPE
    ESCAPED EVOLUTION EXCEPT EXCHANGE EXCLUDE EXECUTE EXISTS EXIT EXPLAIN EXTEND EXTENDED EXTERNAL EXTRACT FALSE
    FIELDS FILE FILEFORMAT FILES FILTER FIRST FLOW FOLLOWING FOR FOREIGN FORMAT FORMATTED FOUND FROM FULL FUNCTION
    FUNCTIONS GENERATED GLOBAL GROUP GROUPING HANDLER HAVING HOUR HOURS IDENTIFIER IDENTITY IF IGNORE ILIKE IMMEDIATE
    IN INCLUDE INCREMENT INDEX INNER INPATH INPUT INPUTFORMAT INSERT INTERSECT INTERVAL INTO IS ITEMS ITERATE JAR JARS
    JOIN JSON KEY KEYS LANGUAGE LAST LATERAL LAZY LEADING LEAVE LEFT LEVEL LIKE LIMIT LINES LIST LIVE LOAD LOCAL
    LOCATION LOOP MACRO MAP MATCHED MATERIALIZED MAX MERGE MICROSECOND MICROSECONDS MILLISECOND MILLISECONDS MINUS
    MINUTE MINUTES MONTH MONTHS MSCK NAME NAMESPACE NAMESPACES NANOSECOND NANOSECONDS NATURAL NONE NORELY NOSCAN NOT
    NULL NULLS OF OFFSET ON OPTIONS OR ORDER OUT OUTER OUTPUTFORMAT OVER OVERLAY OVERWRITE PARTITION PARTITIONED
    PARTITIONS PERCENT PIVOT PLACING POSITION PRECEDING PRECISION PRIMARY PROCEDURE PROCEDURES PROPERTIES PURGE
    QUALIFY QUARTER QUERY RANGE READS RECORDREADER RECORDWRITER RECOVER RECURSION RECURSIVE REDUCE REFERENCES REFRESH
    REGEXP RELY REMOVE RENAME REPAIR REPEAT REPEATABLE REPLACE RESET RESPECT RESTRICT RETURN RETURNS RIGHT RLIKE ROLE
    ROLLUP ROW ROWS SCHEMA SCHEMAS SECOND SECONDS SECURITY SELECT SEMI SERDE SERDEPROPERTIES SET SETS SHOW SINGLE
    SKEWED SOME SORT SORTED SOURCE SQL SQLEXCEPTION SQLSTATE START STATISTICS STORED STREAMING STRUCT SUBSTR SUBSTRING
    SYNC SYSTEM SYSTEM_TIME SYSTEM_VERSION TABLE TABLES TABLESAMPLE TARGET TBLPROPERTIES TEMP TEMPORARY TERMINATED
    THEN TIME TIMEDIFF TIMESTAMP TIMESTAMPADD TIMESTAMPDIFF TO TOUCH TRAILING TRANSFORM TRIM TRUE TRUNCATE TRY_CAST
    TYPE UNARCHIVE UNBOUNDED UNCACHE UNION UNIQUE UNKNOWN UNPIVOT UNSET UNTIL UPDATE USE USER USING VALUE VALUES VAR
    VARIABLE VERSION VIEW VIEWS WEEK WEEKS WHEN WHERE WHILE WIDGET WINDOW WITH WITHIN WITHOUT YEAR YEARS ZONE
}

const SLOTS: usize = 4096;

/// An open-addressed table of positions in `KEYWORDS`, counting from one.
static KEYWORD_SLOTS: [u16; SLOTS] = {
    let mut slots = [0; SLOTS];
    let mut index = 0;
    while index < KEYWORDS.len() {
        let mut slot = first_slot(KEYWORDS[index].0.as_bytes());
        while slots[slot] != 0 {
            slot = (slot + 1) % SLOTS;
        }
        index += 1;
        slots[slot] = index as u16;
    }
    slots
};

const fn first_slot(word: &[u8]) -> usize {
    let length = word.len();
    let sample = u32::from_le_bytes([word[0], word[length / 3], word[length * 2 / 3], word[length - 1]]);
    let folded = (sample | 0x2020_2020).wrapping_add(length as u32);
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}

impl Kind {
    /// `word` must not be empty.
    pub fn of_word(word: &str) -> Self {
        let mut slot = first_slot(word.as_bytes());
        while let Some(index) = KEYWORD_SLOTS[slot].checked_sub(1) {
            let (keyword, kind) = KEYWORDS[usize::from(index)];
            if keyword.eq_ignore_ascii_case(word) {
                return kind;
            }
            slot = (slot + 1) % SLOTS;
        }
        Self::Word
    }

    /// Whether a token of this kind can be a name.
    pub fn is_name(self) -> bool {
        self >= Self::Backquoted
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::SingleQuoted | Self::DoubleQuoted | Self::RawString)
    }

    /// What a message calls a token that was expected.
    pub fn describe(self) -> String {
        let symbol = match self {
            Self::LeftParen => "(",
            Self::RightParen => ")",
            Self::LeftBracket => "[",
            Self::RightBracket => "]",
            Self::Comma => ",",
            Self::Semicolon => ";",
            Self::Equal => "=",
            Self::Less => "<",
            Self::Greater => ">",
            Self::HintEnd => "*/",
            Self::End => return "the end of the statement".into(),
            keyword => return format!("{keyword:?}"),
        };
        format!("'{symbol}'")
    }
}
