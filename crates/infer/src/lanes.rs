//! Arithmetic on `L` parameter values at once. Each lane is a separate point, so a table look-up
//! is one vector load. The compiler turns these loops into the instructions that pulp selects.

use std::f64::consts::{LN_2, LOG2_E};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use pulp::{Arch, Simd, WithSimd};

pub(crate) type Lanes<const L: usize> = [f64; L];

/// Lanes in one vector of AVX2, and in one of AVX-512.
pub(crate) const WIDTH: usize = 4;
pub(crate) const WIDE: usize = 8;

/// Those that this machine has, best first.
static INSTRUCTION_SETS: LazyLock<Vec<(&str, Arch)>> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    let vectors = [
        pulp::x86::V4::try_new().map(|simd| ("AVX-512", Arch::V4(simd))),
        pulp::x86::V3::try_new().map(|simd| ("AVX2", Arch::V3(simd))),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let vectors = [Some(("native", Arch::new()))];
    vectors.into_iter().flatten().chain([("baseline", Arch::Scalar)]).collect()
});
static IN_USE: AtomicUsize = AtomicUsize::new(0);

/// The names of the instruction sets that this machine has, best first.
pub fn instruction_sets() -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
    INSTRUCTION_SETS.iter().map(|set| set.0)
}

/// Has the whole process use one of those, to time it. The default is the first.
pub fn use_instruction_set(index: usize) {
    IN_USE.store(index.min(INSTRUCTION_SETS.len() - 1), Ordering::Relaxed);
}

/// Runs `work`, compiled for the instruction set in use. It must be inlined, with all that it
/// calls. It is told whether a multiplication and an addition can be fused.
pub(crate) fn vectorised<T>(work: impl FnOnce(bool) -> T) -> T {
    INSTRUCTION_SETS[IN_USE.load(Ordering::Relaxed)].1.dispatch(Work(work))
}

struct Work<F>(F);

impl<T, F: FnOnce(bool) -> T> WithSimd for Work<F> {
    type Output = T;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> T {
        // Every instruction set that pulp selects can fuse them, but for its scalar fallback.
        self.0(!S::IS_SCALAR)
    }
}

/// The same values in every lane.
pub(crate) fn splat<const L: usize>(values: &[f64]) -> Vec<Lanes<L>> {
    values.iter().map(|&value| [value; L]).collect()
}

pub(crate) fn lane<const L: usize>(values: &[Lanes<L>], lane: usize) -> Vec<f64> {
    values.iter().map(|lanes| lanes[lane]).collect()
}

/// Overwrites the lanes that are marked.
pub(crate) fn copy_lanes<const L: usize>(to: &mut [Lanes<L>], from: &[Lanes<L>], lanes: [bool; L]) {
    if lanes.contains(&true) {
        let masks = lanes.map(|is_marked| if is_marked { u64::MAX } else { 0 });
        for (to, from) in to.iter_mut().zip(from) {
            for lane in 0..L {
                to[lane] = f64::from_bits(
                    to[lane].to_bits() & !masks[lane] | from[lane].to_bits() & masks[lane],
                );
            }
        }
    }
}

#[inline(always)]
pub(crate) fn zip<const L: usize>(
    mut a: Lanes<L>,
    b: Lanes<L>,
    f: impl Fn(f64, f64) -> f64,
) -> Lanes<L> {
    for lane in 0..L {
        a[lane] = f(a[lane], b[lane]);
    }
    a
}

#[inline(always)]
pub(crate) fn mul<const L: usize>(a: Lanes<L>, b: Lanes<L>) -> Lanes<L> {
    zip(a, b, |a, b| a * b)
}

#[inline(always)]
pub(crate) fn add<const L: usize>(a: Lanes<L>, b: Lanes<L>) -> Lanes<L> {
    zip(a, b, |a, b| a + b)
}

#[inline(always)]
pub(crate) fn sub<const L: usize>(a: Lanes<L>, b: Lanes<L>) -> Lanes<L> {
    zip(a, b, |a, b| a - b)
}

/// The products of x with the start of each row. Several at once need not wait for each other.
#[inline(always)]
pub(crate) fn dots<const L: usize, const N: usize>(
    mut rows: [&[Lanes<L>]; N],
    x: &[Lanes<L>],
) -> [Lanes<L>; N] {
    for row in &mut rows {
        *row = &row[..x.len()];
    }
    let mut sums = [[0.0; L]; N];
    for (j, &value) in x.iter().enumerate() {
        for row in 0..N {
            add_product(&mut sums[row], rows[row][j], value);
        }
    }
    sums
}

/// sum += a · b
#[inline(always)]
pub(crate) fn add_product<const L: usize>(sum: &mut Lanes<L>, a: Lanes<L>, b: Lanes<L>) {
    *sum = zip(*sum, mul(a, b), |sum, product| sum + product);
}

/// With partial sums, an addition need not wait for the one before.
pub(crate) fn sum(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<WIDE>();
    chunks.iter().fold([0.0; WIDE], |sums, &chunk| add(sums, chunk)).iter().chain(rest).sum()
}

/// Of two slices of one length.
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<{ 2 * WIDE }>(), b.as_chunks());
    let [sums] = vectorised(
        #[inline(always)]
        |_| dots([a], b),
    );
    sum(&sums) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Zeroed lanes that start on a cache line, so that no vector load straddles two.
pub(crate) fn aligned_zeros<const L: usize>(store: &mut Vec<f64>, len: usize) -> &mut [Lanes<L>] {
    const LINE: usize = 64;
    *store = vec![0.0; len * L + LINE / size_of::<f64>()];
    let start = store.as_ptr().addr().wrapping_neg() % LINE / size_of::<f64>();
    store[start..start + len * L].as_chunks_mut().0
}

/// The largest |x| that [`exp_in_place`] and [`LogProduct`] are used for, well short of overflow at 709.
pub(crate) const MAX_EXPONENT: f64 = 600.0;

/// exp of values within ±[`MAX_EXPONENT`], to about one unit in the last place, without branches.
#[inline(always)]
pub(crate) fn exp_in_place(is_fused: bool, values: &mut [f64]) {
    // Each step waits for the one before, so several vectors go through the steps together.
    let (blocks, rest) = values.as_chunks_mut::<24>();
    for block in blocks {
        *block = exp(is_fused, *block);
    }
    for value in rest {
        [*value] = exp(is_fused, [*value]);
    }
}

/// exp of values of at most 0. Those below −600 count as that.
pub fn exp_of_negatives(values: &mut [f64]) {
    vectorised(
        #[inline(always)]
        |is_fused| {
            values.iter_mut().for_each(|value| *value = value.clamp(-MAX_EXPONENT, 0.0));
            exp_in_place(is_fused, values);
        },
    )
}

/// Subtracts the largest value from all, and gives it.
pub fn subtract_largest(values: &mut [f64]) -> f64 {
    let top =
        values.iter().fold(f64::NEG_INFINITY, |top, &value| if value > top { value } else { top });
    values.iter_mut().for_each(|value| *value -= top);
    top
}

pub fn log_sum_exp(terms: &[f64]) -> f64 {
    let mut relative = terms.to_vec();
    let top = subtract_largest(&mut relative);
    exp_of_negatives(&mut relative);
    top + relative.iter().sum::<f64>().ln()
}

/// a·b + c
#[inline(always)]
fn fused<const L: usize>(is_fused: bool, mut a: Lanes<L>, b: Lanes<L>, c: Lanes<L>) -> Lanes<L> {
    for lane in 0..L {
        a[lane] =
            if !is_fused { a[lane] * b[lane] + c[lane] } else { a[lane].mul_add(b[lane], c[lane]) };
    }
    a
}

/// exp(x) = 2ⁿ·exp(r), with |r| ≤ ln 2 / 2 and exp(r) from its series.
#[inline(always)]
fn exp<const L: usize>(is_fused: bool, x: Lanes<L>) -> Lanes<L> {
    // Adding 1.5·2⁵² rounds to a whole number, which lands in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    // ln 2 in two parts, the first short enough for n times it to be exact.
    const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
    const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    const TAYLOR: [f64; 13] = {
        let (mut terms, mut k) = ([1.0; 13], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = fused(is_fused, x, [LOG2_E; L], [ROUND; L]);
    let n = zip(shifted, [ROUND; L], |shifted, round| shifted - round);
    let r = fused(is_fused, n, [-LN_2_LOW; L], fused(is_fused, n, [-LN_2_HIGH; L], x));
    let mut series = [TAYLOR[12]; L];
    for k in (0..12).rev() {
        series = fused(is_fused, series, r, [TAYLOR[k]; L]);
    }
    zip(series, shifted, |series, shifted| {
        series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
    })
}

/// A sum of logs, kept as a product with its own binary exponent: one log serves all its factors.
pub(crate) struct LogProduct<const L: usize> {
    mantissa: Lanes<L>,
    exponent: [i64; L],
}

impl<const L: usize> LogProduct<L> {
    pub const ONE: Self = Self { mantissa: [1.0; L], exponent: [0; L] };

    /// `factor` must lie within e^±700.
    #[inline(always)]
    pub fn multiply(&mut self, factor: Lanes<L>) {
        const FRACTION: u64 = (1 << 52) - 1;
        let product = mul(self.mantissa, factor);
        for (lane, product) in product.into_iter().enumerate() {
            let bits = product.to_bits();
            self.exponent[lane] += (bits >> 52) as i64 - 1023;
            self.mantissa[lane] = f64::from_bits(bits & FRACTION | 1f64.to_bits());
        }
    }

    pub fn ln(&self) -> Lanes<L> {
        std::array::from_fn(|lane| self.mantissa[lane].ln() + self.exponent[lane] as f64 * LN_2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library_over_its_whole_range_on_every_instruction_set() {
        let xs: Vec<f64> = (-60_000..=60_000).map(|i| f64::from(i) * 0.009_999_7).collect();
        for &(name, arch) in INSTRUCTION_SETS.iter() {
            let mut values = xs.clone();
            arch.dispatch(Work(
                #[inline(always)]
                |is_fused| exp_in_place(is_fused, &mut values),
            ));
            for (x, value) in xs.iter().zip(values) {
                assert!((value / x.exp() - 1.0).abs() < 1e-15, "{name}: exp({x}) = {value}");
            }
        }
    }

    #[test]
    fn a_product_far_outside_the_range_of_floats_keeps_its_log() {
        let mut product = LogProduct::ONE;
        (0..1000).for_each(|_| product.multiply([1e300, 1e-300]));
        let [large, small] = product.ln();
        let expected = 300_000.0 * std::f64::consts::LN_10;
        assert!((large / expected - 1.0).abs() < 1e-14 && (small / expected + 1.0).abs() < 1e-14);
    }
}
