//! Checks that the layers of the crate import in one direction only.

use std::fs;
use std::path::{Path, PathBuf};

/// The directories of `src`, lowest layer first.
const LAYERS: [&str; 9] =
    ["base", "simd", "tables", "analyze", "columns", "matrix", "search", "svd", "jobs"];

fn get_source_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn list_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path())
}

fn list_files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { list_entries(&path).flat_map(list_files).collect() } else { vec![path] }
}

/// Returns true if `line` has `layer` as a module in a path. A variable of that name is ignored.
fn names_layer(line: &str, layer: &str) -> bool {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    line.match_indices(layer).any(|(offset, _)| {
        let (before, after) = (&line[..offset], &line[offset + layer.len()..]);
        let is_word =
            !before.ends_with(is_identifier_char) && !after.starts_with(is_identifier_char);
        let is_path = before.ends_with("::")
            || after.starts_with("::")
            || after.starts_with(" as ") && before.contains("use ");
        is_word && is_path
    })
}

#[test]
fn every_module_belongs_to_a_layer() {
    for path in list_entries(&get_source_directory()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name == "lib.rs" || LAYERS.contains(&name), "src/{name} is not in LAYERS");
    }
}

#[test]
fn no_layer_names_a_higher_layer() {
    let mut violations = Vec::new();
    for (index, layer) in LAYERS.iter().enumerate() {
        for path in list_files(get_source_directory().join(layer)) {
            for (line_number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
                if LAYERS[index + 1..].iter().any(|higher| names_layer(line, higher)) {
                    violations.push(format!("{}:{line_number}: {line}", path.display()));
                }
            }
        }
    }
    assert!(violations.is_empty(), "references to a higher layer:\n{}", violations.join("\n"));
}

#[test]
fn names_layer_matches_only_paths() {
    assert!(names_layer("use crate::matrix;", "matrix"));
    assert!(names_layer("use crate::{Result, matrix::csr};", "matrix"));
    assert!(names_layer("use crate::{Result, matrix as output};", "matrix"));
    assert!(!names_layer("let matrix = builder.finish();", "matrix"));
    assert!(!names_layer("use fearless_simd::Simd;", "simd"));
}
