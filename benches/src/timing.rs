//! Peak memory, and CPU time, which a busy machine disturbs less than the wall clock.

use std::hint::black_box;

use cpu_time::ProcessTime;

/// What `work` returns, and the CPU seconds that all threads of this process spent meanwhile.
pub fn cpu_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = ProcessTime::now();
    let result = black_box(work());
    (result, start.elapsed().as_secs_f64())
}

/// The CPU seconds of one call: the median of five batches, each at least 20 ms long.
pub fn seconds_per_call<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut batch = |calls: u32| cpu_seconds(|| (0..calls).for_each(|_| drop(black_box(work())))).1;
    let mut calls = 1;
    while batch(calls) < 0.02 && calls < 1 << 30 {
        calls *= 2;
    }
    median((0..5).map(|_| batch(calls) / f64::from(calls)))
}

/// The process's peak resident memory so far; NaN where the system does not say.
pub fn peak_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kilobytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
    1024.0 * kilobytes.unwrap_or(f64::NAN)
}

/// The median; NaN for no values.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => values[(count - 1) / 2].midpoint(values[count / 2]),
    }
}

/// The geometric mean; NaN for no values.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn averages_match_their_definitions() {
        assert_eq!(median([5.0, 1.0, 2.0]), 2.0);
        assert_eq!(median([5.0, 1.0, 2.0, 3.0]), 2.5);
        assert!((geometric_mean([2.0, 8.0]) - 4.0).abs() < 1e-15);
    }
}
