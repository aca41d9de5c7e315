//! `quickbag._native`: Python objects in, NumPy arrays out. `_native.pyi` documents each name.

mod counts;
mod delimited;
mod errors;
mod gil;
mod input;
mod jobs;
mod mappings;
mod output;
mod pipeline;
mod predict;
mod search;
mod shutdown;
mod svd;
mod vocabulary;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: quickbag_core::base::allocator::HugePageAllocator =
    quickbag_core::base::allocator::HugePageAllocator;

#[pyo3::pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;
    use quickbag_core::simd;

    #[pymodule_export]
    use crate::counts::TermCounts;
    #[pymodule_export]
    use crate::delimited::{count_lines, split_rows};
    use crate::errors::IntoPyResult;
    #[pymodule_export]
    use crate::input::{
        arrow::ArrowColumn,
        dict_keys::{watch_dict_items, watch_dict_keys},
        source::{Source, validate_source},
        token_lists::pack_tokens,
    };
    #[pymodule_export]
    use crate::jobs::{
        fit::{IndexedCorpus, TokenizationDiagnostics, TokenizedCorpus, count_terms},
        hashing::{FeatureHashing, HashedFeatures},
        sequences::Sequences,
        statistics::{count_character_classes, measure_terms},
        term_lists::list_terms,
        transform::transform,
    };
    #[pymodule_export]
    use crate::mappings::MappingSource;
    #[pymodule_export]
    use crate::output::{
        logarithm::apply_logarithm,
        matrix::{CsrArrays, OutputOptions, count_column_nonzeros},
        weights::{Weights, apply_weights},
    };
    #[pymodule_export]
    use crate::pipeline::{
        TextPipeline,
        filters::{Stemmer, StopWords},
        language::{get_data_versions, get_stop_list, has_stemmer},
        normalize::{Normalizer, Rewrite},
        tokenize::{Compounds, Tokenizer},
    };
    #[pymodule_export]
    use crate::predict::{decision::Decision, scorer::LinearScorer, short_texts::ShortTextModel};
    #[pymodule_export]
    use crate::search::{
        index::DocumentBatch, index::SearchIndex, product::find_groups, product::find_top_k,
        product::validate_csr,
    };
    #[pymodule_export]
    use crate::svd::{multiply_gram, multiply_sparse_dense, normalize_signs, transpose_csr};
    #[pymodule_export]
    use crate::vocabulary::TermList;

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const ABSENT: u32 = quickbag_core::tables::ABSENT;
    #[pymodule_export]
    const MAX_TRANSPOSE_LEN: usize = quickbag_core::matrix::transpose::MAX_TRANSPOSE_LEN;
    #[pymodule_export]
    const PAGE_LEN: usize = quickbag_core::analyze::normalize::PAGE_LEN;
    #[pymodule_export]
    const PLACEHOLDER_PREFIX: u8 = crate::vocabulary::PLACEHOLDER_PREFIX;
    #[pymodule_export]
    const SEPARATOR: u8 = quickbag_core::base::text::SEPARATOR;

    #[pymodule_init]
    fn initialize(module: &Bound<PyModule>) -> PyResult<()> {
        quickbag_core::initialize_globals();
        crate::output::array::initialize_numpy(module.py())?;
        crate::input::dict_keys::get_watcher_id(module.py());
        crate::shutdown::register_exit_handler(module)
    }

    /// zlib's CRC-32 takes longer than the rest of loading a model does.
    #[pyfunction]
    fn update_crc32(checksum: u32, data: numpy::PyReadonlyArray1<u8>) -> PyResult<u32> {
        let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
        hasher.update(data.as_slice()?);
        Ok(hasher.finalize())
    }

    /// A lookup in `os.environ` raises and catches an exception, which is a tenth of a small call.
    #[pyfunction]
    fn get_environment_variable(name: &str) -> Option<std::ffi::OsString> {
        std::env::var_os(name)
    }

    #[pyfunction]
    pub fn release_cached_pages() {
        #[cfg(target_os = "linux")]
        quickbag_core::base::allocator::release_cached_pages();
    }

    #[pyfunction]
    fn get_parallel_seconds() -> f64 {
        quickbag_core::base::parallel::get_parallel_time().as_secs_f64()
    }

    #[pyfunction]
    fn get_simd_level() -> &'static str {
        simd::get_level_name()
    }

    #[pyfunction]
    fn list_simd_levels() -> Vec<&'static str> {
        simd::list_level_names().collect()
    }

    #[pyfunction]
    fn set_simd_level(name: &str) -> PyResult<()> {
        simd::set_level(name).into_py_result()
    }
}
