//! The error type of the crate.

pub type Result<T> = std::result::Result<T, Error>;

// The hottest loops return a `Result`, so no variant but `Surrogate` may exceed two words.
const _: () = assert!(size_of::<Result<()>>() <= 24);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("quickbag ran out of memory")]
    OutOfMemory,
    /// A worker stopped because another thread failed. The caller gets that other error.
    #[error("the task was cancelled")]
    Cancelled,
    /// A callback of the caller failed, or requested an interrupt.
    #[error("{0}")]
    Callback(Box<dyn std::error::Error + Send + Sync>),

    /// This term contains a lone surrogate, so it has no UTF-8 encoding to hash.
    #[error("a term contains a lone surrogate")]
    Surrogate(Vec<u8>),
    /// `index` is the index of the text in its batch.
    #[error("text {index} has invalid UTF-8 at byte offset {offset}")]
    InvalidUtf8 { index: usize, offset: usize },
    #[error("a document has invalid UTF-8 at byte offset {offset} of its normalized text")]
    InvalidNormalizedText { offset: usize },
    #[error(
        "a document is not valid UTF-8: it has the code point {code_point:#X}, but the limit is \
         0x10FFFF"
    )]
    InvalidCodePoint { code_point: u32 },

    #[error(
        "a document has {byte_count} bytes of text that cannot be split at whitespace, but the \
         limit is {limit}"
    )]
    TextTooLong { byte_count: usize, limit: usize },
    #[error("a document that cannot be split has {count} terms, but the limit is {limit}")]
    TooManyTermsInDocument { count: usize, limit: usize },
    #[error("a term has the count {count} in one document, but the limit is {limit}")]
    TermCountOverflow { count: i64, limit: i32 },
    #[error(
        "there are up to {count} distinct terms, but the limit is {limit}; use HashingVectorizer"
    )]
    TooManyTerms { count: usize, limit: usize },
    #[error("the vocabulary has more than {limit} terms, words and n-gram prefixes")]
    TooManyTrieNodes { limit: usize },
    #[error("one fit has {count} documents in memory, but the limit is {limit}")]
    TooManyDocuments { count: usize, limit: usize },
    /// `count` includes one end marker per document.
    #[error("one fit with word n-grams has {count} tokens, but the limit is {limit}")]
    TooManyTokens { count: usize, limit: usize },

    #[error(
        "Input contains infinity or NaN after weighting: a row has the norm {norm}. With \
         smooth_idf=False, a term that was in no document during fit has an infinite idf."
    )]
    NonFiniteValue { norm: f64 },
    #[error("the sparse matrix has an empty indptr")]
    EmptyIndptr,
    #[error(
        "the sparse matrix has indptr[{index}] = {value}, but indptr must start at 0 and never \
         decrease"
    )]
    UnsortedIndptr { index: usize, value: i64 },
    #[error(
        "the sparse matrix has the offset {value} in indptr, which is out of range for \
         {entry_count} entries"
    )]
    IndptrOutOfRange { value: i64, entry_count: usize },
    #[error(
        "the sparse matrix has the column index {column}, which is out of range for \
         {column_count} columns"
    )]
    ColumnOutOfRange { column: i64, column_count: usize },
    #[error("the sparse matrix contains NaN or infinity in row {row}, column {column}")]
    NonFiniteEntry { row: usize, column: usize },
    #[error("the sparse matrix has {count} rows or columns, but the limit is {limit}")]
    MatrixTooLarge { count: usize, limit: usize },
    #[error("the sparse matrix has {count} stored entries, but the limit is {limit}")]
    TooManyEntries { count: usize, limit: usize },
    #[error("the product with row {row} overflows the dtype; scale the values down")]
    ProductOverflow { row: usize },
    #[error("document {row} has a count or a term that is out of range or out of order")]
    InvalidCounts { row: usize },

    #[error("this CPU does not support the instruction set {name:?}")]
    UnsupportedSimdLevel { name: Box<str> },
}
