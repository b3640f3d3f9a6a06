//! Payne and Hanek's reduction of huge angles, in whole numbers.

use std::f64::consts::PI;

/// The binary digits of 1/π, after 64 zeros.
#[rustfmt::skip]
const DIGITS: [u64; 21] = [
    0, 0x517c_c1b7_2722_0a94, 0xfe13_abe8_fa9a_6ee0, 0x6db1_4acc_9e21_c820,
    0xff28_b1d5_ef5d_e2b0, 0xdb92_371d_2126_e970, 0x0324_9775_04e8_c90e, 0x7f0e_f58e_5894_d39f,
    0x7441_1afa_975d_a242, 0x74ce_3813_5a2f_bf20, 0x9cc8_eb1c_c1a9_9cfa, 0x4e42_2fc5_defc_941d,
    0x8ffc_4bff_ef02_cc07, 0xf797_88c5_ad05_368f, 0xb69b_3f67_93e5_84db, 0xa7a3_1fb3_4f2f_f516,
    0xba93_dd63_f5f2_f8bd, 0x9e83_9cfb_c529_4975, 0x35fd_afd8_8fc6_ae84, 0x2b01_9823_7e3d_b5d5,
    0xf867_de10_4d7a_1b0e,
];
/// The digits that count for one angle. Earlier ones add whole turns, and later ones are lost.
const WINDOW: usize = 3;
const QUARTER_TURN: u128 = 1 << 126;

/// The angle within ±π/2 that has the sine of `angle` plus some quarter turns, if `angle` is at
/// least 1 in size.
pub(super) fn reduced(angle: f64, quarter_turns: u128) -> f64 {
    if !angle.is_finite() {
        return f64::NAN;
    }
    let bits = angle.abs().to_bits();
    let (mantissa, first) = (bits & ((1 << 52) - 1) | 1 << 52, (bits >> 52) as usize + 63 - 1075);
    let [high, middle, low]: [u128; WINDOW] = std::array::from_fn(|word| {
        let [left, right] = [0, 1].map(|next| u128::from(DIGITS[first / 64 + word + next]));
        u128::from(mantissa) * ((left << 64 | right) << (first % 64) >> 64)
    });
    // Turns are counted modulo 2¹²⁸.
    let size = (high << 64).wrapping_add(middle).wrapping_add(low >> 64);
    let turns = if angle < 0.0 { size.wrapping_neg() } else { size };
    let turns = turns.wrapping_add(quarter_turns * QUARTER_TURN);
    let is_behind = turns.wrapping_add(QUARTER_TURN) >= 2 * QUARTER_TURN;
    let turns = if is_behind { (2 * QUARTER_TURN).wrapping_sub(turns) } else { turns };
    turns as i128 as f64 * (0.5 * PI / QUARTER_TURN as f64)
}
