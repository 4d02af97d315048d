//! Arithmetic on `L` parameter values at once. Each lane is a separate point, so a table look-up
//! is one vector load. The compiler turns these loops into the instructions that pulp selects.

use std::f64::consts::{LN_2, LOG2_E};

use pulp::{Arch, Simd, WithSimd};

pub(crate) type Lanes<const L: usize> = [f64; L];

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

/// sum += a · b
#[inline(always)]
pub(crate) fn add_product<const L: usize>(sum: &mut Lanes<L>, a: Lanes<L>, b: Lanes<L>) {
    *sum = zip(*sum, mul(a, b), |sum, product| sum + product);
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
pub(crate) fn exp_in_place<S: Simd>(values: &mut [f64]) {
    // Each step waits for the one before, so several vectors go through the steps together.
    let (blocks, rest) = values.as_chunks_mut::<24>();
    for block in blocks {
        *block = exp::<S, 24>(*block);
    }
    for value in rest {
        [*value] = exp::<S, 1>([*value]);
    }
}

/// exp of values of at most 0. Those below −600 count as that.
pub fn exp_of_negatives(values: &mut [f64]) {
    struct Exp<'a>(&'a mut [f64]);
    impl WithSimd for Exp<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) {
            self.0.iter_mut().for_each(|value| *value = value.clamp(-MAX_EXPONENT, 0.0));
            exp_in_place::<S>(self.0);
        }
    }
    Arch::new().dispatch(Exp(values));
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

/// a·b + c. Every instruction set that pulp selects can fuse the two, but for its scalar fallback.
#[inline(always)]
fn fused<S: Simd, const L: usize>(mut a: Lanes<L>, b: Lanes<L>, c: Lanes<L>) -> Lanes<L> {
    for lane in 0..L {
        a[lane] = if S::IS_SCALAR {
            a[lane] * b[lane] + c[lane]
        } else {
            a[lane].mul_add(b[lane], c[lane])
        };
    }
    a
}

/// exp(x) = 2ⁿ·exp(r), with |r| ≤ ln 2 / 2 and exp(r) from its series.
#[inline(always)]
fn exp<S: Simd, const L: usize>(x: Lanes<L>) -> Lanes<L> {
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
    let shifted = fused::<S, L>(x, [LOG2_E; L], [ROUND; L]);
    let n = zip(shifted, [ROUND; L], |shifted, round| shifted - round);
    let r = fused::<S, L>(n, [-LN_2_LOW; L], fused::<S, L>(n, [-LN_2_HIGH; L], x));
    let mut series = [TAYLOR[12]; L];
    for k in (0..12).rev() {
        series = fused::<S, L>(series, r, [TAYLOR[k]; L]);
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
    fn exp_matches_the_standard_library_over_its_whole_range() {
        let xs: Vec<f64> = (-60_000..=60_000).map(|i| f64::from(i) * 0.009_999_7).collect();
        let mut values = xs.clone();
        exp_in_place::<pulp::Scalar>(&mut values);
        for (x, value) in xs.iter().zip(values) {
            assert!((value / x.exp() - 1.0).abs() < 1e-15, "exp({x}) = {value}");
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
