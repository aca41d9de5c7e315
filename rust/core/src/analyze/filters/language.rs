//! Language data from third-party crates.

/// The data versions that determine the terms of an analyzer. Model files record them, so each must
/// change with its dependency.
pub const VERSIONS: [(&str, &str); 3] =
    [("icu", "2.4"), ("snowball", "2026-12-23"), ("stop_words", "0.10.2")];

/// NLTK's list for an ISO 639-1 code, or else that of Stopwords ISO.
pub fn get_stop_list(code: &str) -> Option<&'static [&'static str]> {
    stop_words::lookup(code)
}
