//! Where to start looking for a period. The evidence has a narrow peak at the right one, which no
//! climb would find from afar.

use std::f64::consts::PI;

use posterity_math::simd::{Buffer, Lanes};
use posterity_math::sums::{mean, range};
use posterity_math::vectorize;

/// Points are first averaged in this many bins, if they are more.
const BINS: usize = 8192;
/// Frequencies tried for each cycle over the range of the data.
const OVERSAMPLING: usize = 5;
/// How far, as a share of that range, each of the smoothers that take the trend away reaches. At
/// uneven places a trend would otherwise pass for noise at every frequency.
const REACHES: [f64; 3] = [1.0, 0.08, 0.02];
const MOST: usize = 4;

struct Peak {
    stands_out: bool,
    amplitude: f64,
    cycles: f64,
}

/// The strongest peaks of a periodogram, those that stand well above their surroundings first. A
/// trend is strong at low frequencies too, but has no such peak.
pub(super) fn candidates(x: &[f64], y: &[f64]) -> Vec<f64> {
    let (low, high) = range(x);
    let mut series: Vec<(f64, f64)> =
        x.iter().zip(y).map(|(x, &y)| ((x - low) / (high - low), y)).collect();
    series.sort_by(|a, b| a.0.total_cmp(&b.0));
    let bin = |place: f64| if x.len() > BINS { (place * BINS as f64).floor() } else { place };
    let average = |bin: &[(f64, f64)]| {
        let (places, values): (Vec<f64>, Vec<f64>) = bin.iter().copied().unzip();
        (mean(&places), mean(&values))
    };
    let (places, values): (Vec<f64>, Vec<f64>) =
        series.chunk_by(|a, b| bin(a.0) == bin(b.0)).map(average).unzip();

    let spectra = spectra(&places, &REACHES.map(|reach| detrended(&places, &values, reach)));
    let mut peaks: Vec<Peak> = spectra.iter().flat_map(|spectrum| peaks(spectrum)).collect();
    peaks.sort_by(|a, b| b.stands_out.cmp(&a.stands_out).then(b.amplitude.total_cmp(&a.amplitude)));
    let mut found: Vec<f64> = Vec::new();
    for Peak { cycles, .. } in peaks {
        if found.len() < MOST && found.iter().all(|known| (known - cycles).abs() > 1.0) {
            found.push(cycles);
        }
    }
    // The strongest peak may be a harmonic.
    found.insert(found.len().min(2), found.first().map_or(2.0, |cycles| cycles / 2.0));
    found.into_iter().map(|cycles| (high - low) / cycles).collect()
}

/// What a straight line through its neighbours leaves of each value, tapered towards the ends.
fn detrended(places: &[f64], values: &[f64], reach: f64) -> Buffer {
    let (mut sums, level) = (vec![[0.0; 4]], mean(values));
    for (i, (&x, y)) in places.iter().zip(values).enumerate() {
        let terms = [x, y - level, x * x, x * (y - level)];
        sums.push(std::array::from_fn(|k| sums[i][k] + terms[k]));
    }
    let residual = |(&place, value): (&f64, &f64)| {
        let [start, end] =
            [-reach, reach].map(|side| places.partition_point(|&x| x <= place + side));
        let [x, y, xx, xy] =
            std::array::from_fn(|k| (sums[end][k] - sums[start][k]) / (end - start) as f64);
        let slope = (xy - x * y) / (xx - x * x).max(1e-6 * reach * reach);
        (value - level - y - slope * (place - x)) * (PI * place).sin()
    };
    Buffer::from(&places.iter().zip(values).map(residual).collect::<Vec<_>>()[..])
}

/// The amplitudes of each of `series`, up to half the usual rate of the `places`: regular data
/// cannot tell a higher frequency from a lower one.
fn spectra(places: &[f64], series: &[Buffer; 3]) -> [Vec<f64>; 3] {
    let mut gaps: Vec<f64> = places.array_windows().map(|[a, b]| b - a).collect();
    gaps.sort_by(f64::total_cmp);
    let cycles = gaps.get(gaps.len() / 2).map_or(1.0, |gap| (0.5 / gap).min(BINS as f64 / 2.0));
    let (places, mut spectra) = (Buffer::from(places), <[Vec<f64>; 3]>::default());
    let series = series.each_ref().map(Buffer::packs);
    vectorize!(simd => for step in 0..(cycles * OVERSAMPLING as f64) as usize + 2 {
        let mut sums = [[Lanes::splat(simd, 0.0); 2]; 3];
        for (i, &place) in places.packs().iter().enumerate() {
            let turns = Lanes::new(simd, place) * (step as f64 / OVERSAMPLING as f64);
            let (sine, cosine) = turns.sin_cos_of_turns();
            for (sums, values) in sums.iter_mut().zip(series) {
                let value = Lanes::new(simd, values[i]);
                *sums = [sums[0] + sine * value, sums[1] + cosine * value];
            }
        }
        for (spectrum, [sines, cosines]) in spectra.iter_mut().zip(sums) {
            spectrum.push(sines.sum().hypot(cosines.sum()));
        }
    });
    spectra
}

fn peaks(spectrum: &[f64]) -> impl Iterator<Item = Peak> {
    (OVERSAMPLING..spectrum.len() - 1).filter_map(|step| {
        let [before, amplitude, after] = [spectrum[step - 1], spectrum[step], spectrum[step + 1]];
        (amplitude > before && amplitude >= after).then(|| {
            let reach = (step / 2).min(20 * OVERSAMPLING);
            let mut near = spectrum[step - reach..spectrum.len().min(step + reach + 1)].to_vec();
            let middle = near.len() / 2;
            let stands_out =
                amplitude > 4.5 * *near.select_nth_unstable_by(middle, f64::total_cmp).1;
            let offset = 0.5 * (before - after) / (before - 2.0 * amplitude + after);
            Peak { stands_out, amplitude, cycles: (step as f64 + offset) / OVERSAMPLING as f64 }
        })
    })
}
