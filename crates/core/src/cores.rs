use std::sync::LazyLock;

/// The number of threads that every method uses by default: one for each core.
pub fn cores() -> usize {
    // Asking the system takes as long as a small fit.
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}
