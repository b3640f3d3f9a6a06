//! Other constants with which a formula fits as well.

use crate::data::Dataset;
use crate::front::{Constant, Member};
use crate::search::driver::Search;

/// Each pair costs a fit.
const MOST_CONSTANTS: usize = 6;
const MOST_ROWS: usize = 20_000;
/// A minimum fits as well if its errors are at most this many nats less likely.
const AS_WELL: f64 = 2.0;

impl Search {
    /// The member at other minima that fit as well, where two of its constants have changed places, as
    /// the rates of absorption and elimination can. A [start](crate::Template::start) chooses among them.
    pub fn other_minima(&self, data: &Dataset, member: &Member) -> Vec<Member> {
        let (constants, rows) = (&member.constants, data.counted_rows().len());
        let is_plain = |constant: &Constant| constant.group.is_none() && constant.error.is_some();
        let suits = constants.len() <= MOST_CONSTANTS
            && constants.iter().all(is_plain)
            && rows <= MOST_ROWS;
        let data = data.only(member.equation.target()).ok();
        let Some(data) =
            data.filter(|data| suits && !data.has_latent_values() && self.loss.is_squared_error())
        else {
            return Vec::new();
        };
        // A change of sign alone is no news.
        let differ = |a: &Member, b: &Member| {
            let is_moved = |(a, b): (&Constant, &Constant)| {
                (a.value.abs() - b.value.abs()).abs()
                    > a.error.unwrap_or(0.0).max(1e-3 * a.value.abs())
            };
            a.constants.iter().zip(&b.constants).any(is_moved)
        };
        let mut found: Vec<Member> = Vec::new();
        for (place, a) in constants.iter().enumerate() {
            for b in &constants[place + 1..] {
                let swapped = member.template().start(a.label(), b.value).start(b.label(), a.value);
                let Ok(front) = self.fit_aside(swapped, &data) else { continue };
                let other = front.chosen();
                let nats = 0.5 * rows as f64 * (other.effective_loss / member.effective_loss).ln();
                let is_new =
                    differ(member, other) && found.iter().all(|known| differ(known, other));
                if other.has_converged && nats < AS_WELL && is_new {
                    found.push(other.clone());
                }
            }
        }
        found
    }
}
