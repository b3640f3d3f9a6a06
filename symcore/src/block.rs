//! Blocks of rows, and the loops over them that everything else is built from.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::f64x8;
use fearless_simd::prelude::*;

/// Rows evaluated at a time: few enough that a formula's values and adjoints all stay in L1.
pub(crate) const BLOCK: usize = 64;

/// The fixed length lets loops over a block compile to straight vector code.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Block(pub [f64; BLOCK]);

impl Block {
    pub(crate) const ZERO: Self = Self([0.0; BLOCK]);
}

impl Deref for Block {
    type Target = [f64; BLOCK];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Rows that are all read before any is written, which saves a check that blocks do not overlap.
const RUN: usize = 8;

#[inline(always)]
pub(crate) fn fill(out: &mut Block, value: impl Fn(usize) -> f64) {
    update(out, |row, _| value(row));
}

#[inline(always)]
pub(crate) fn update(block: &mut Block, value: impl Fn(usize, f64) -> f64) {
    for (run, old) in block.as_chunks_mut::<RUN>().0.iter_mut().enumerate() {
        let mut new = *old;
        for (row, new) in new.iter_mut().enumerate() {
            *new = value(run * RUN + row, *new);
        }
        *old = new;
    }
}

#[inline(always)]
pub(crate) fn any(test: impl Fn(usize) -> bool) -> bool {
    // Without a short circuit, the loop vectorises.
    (0..BLOCK).fold(0, |found, row| found | u64::from(test(row))) != 0
}

/// The sum of products of two runs of blocks, added in the same order whatever the vector width.
///
/// The compiler does not vectorise a sum well by itself, so this one is explicit.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, a: &[Block], b: &[Block]) -> f64 {
    let [mut even, mut odd] = [f64x8::splat(simd, 0.0); 2];
    for (a, b) in a.iter().zip(b) {
        for at in (0..BLOCK).step_by(16) {
            even = f64x8::from_slice(simd, &a[at..at + 8])
                .mul_add(f64x8::from_slice(simd, &b[at..at + 8]), even);
            odd = f64x8::from_slice(simd, &a[at + 8..at + 16])
                .mul_add(f64x8::from_slice(simd, &b[at + 8..at + 16]), odd);
        }
    }
    let (low, high) = (even + odd).split();
    (low + high).reduce_sum()
}
