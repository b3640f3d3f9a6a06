//! The standard curve that comes closest to a search's pick.

use rayon::prelude::*;

use crate::data::Dataset;
use crate::front::{Constant, Front, Member, Verdict};
use crate::search::driver::Search;
use crate::statistics::unexplained;
use crate::template::{Effort, Template, curves};

/// All curves are tried on this many rows at most, and the best few then on all.
const GLANCED_ROWS: usize = 64;
const FINALISTS: usize = 3;
/// With more rows, fitting those would take longer than the search did.
const MOST_ROWS: usize = 20_000;

/// The likeliest of the [standard curves](crate::registry::curves), beside a pick. Among themselves
/// their shapes are equally probable beforehand.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StandardCurve {
    /// Its name, such as `hill`.
    pub name: &'static str,
    /// The curve as it was fitted.
    pub member: Member,
    /// How many times as probable as the pick it is.
    pub odds: f64,
    /// Whether the pick is this same curve, written in another way.
    pub is_the_pick: bool,
}

impl Search {
    /// For a front that was found in `data`. `None` unless that has just one input, at most 20,000
    /// plain rows and a target of numbers, and some formula beats a constant.
    pub fn standard_curve(&self, data: &Dataset, front: &Front) -> Option<StandardCurve> {
        let (pick, rows) = (front.chosen(), data.counted_rows());
        let suits =
            data.usable().len() == 1 && rows.len() <= MOST_ROWS && !data.has_latent_values();
        if !suits || data.classes().is_some() || front.verdict() == Some(Verdict::None) {
            return None;
        }
        let data = &data.only(front.target()).ok()?;
        let x = &data.inputs().columns()[data.usable()[0]];
        // Multiples of the golden ratio spread evenly, and keep in step with no wave.
        let place =
            |k: usize| rows[((k as f64 * 0.618_033_988_75).fract() * rows.len() as f64) as usize];
        let mut few = Vec::from_iter((0..GLANCED_ROWS).map(place));
        few.sort_by(|&a, &b| x[a].total_cmp(&x[b]).then(a.cmp(&b)));
        few.dedup();
        let is_thinned = rows.len() > GLANCED_ROWS && data.groups().is_none();
        let few = &if is_thinned { data.select(&few).ok()? } else { data.clone() };

        let fit = |name: &'static str, effort: Effort, data: &Dataset| {
            let mut template = Template::new(name);
            (template.effort, template.has_even_odds) = (effort, true);
            let member = self.fit_aside(template, data).ok()?.chosen().clone();
            // A curve whose constants could run off only imitates a simpler one.
            let is_bounded = |own: &Constant| {
                own.interval.is_some_and(|ends| ends.iter().all(|end| end.abs() < f64::MAX))
            };
            (member.has_converged && member.constants.iter().all(is_bounded)
                || effort == Effort::Glance)
                .then_some((name, member))
        };
        let ranked = |mut all: Vec<(&'static str, Member)>| {
            all.sort_by(|a, b| a.1.description_length.total_cmp(&b.1.description_length));
            all
        };
        let glanced =
            curves().into_par_iter().filter_map(|(name, _)| fit(name, Effort::Glance, few));
        let mut finalists = ranked(glanced.collect());
        finalists.truncate(FINALISTS);
        let fitted =
            finalists.into_par_iter().filter_map(|(name, _)| fit(name, Effort::Thorough, data));
        let (name, member) = ranked(fitted.collect()).into_iter().next()?;
        // Against the pick, it pays for its shape as any formula does.
        let member = self.fit_aside(member.template(), data).ok()?.chosen().clone();

        let [own, picked] = [&member, pick].map(|own| own.equation.predict(data.inputs()).ok());
        let (own, picked) = own.zip(picked)?;
        let noise = unexplained(&picked, data.targets().column(front.target()).ok()?);
        let leeway = if member.constants.len() == pick.constants.len() {
            1e-3 * noise / rows.len() as f64
        } else {
            0.0
        };
        let is_the_pick = unexplained(&own, &picked) <= leeway.max(1e-20);
        let odds = match is_the_pick {
            true => 1.0,
            false => {
                let length =
                    self.fit_aside(pick.template(), data).ok()?.chosen().description_length;
                (length - member.description_length).exp().min(f64::MAX)
            }
        };
        Some(StandardCurve { name, member, odds, is_the_pick })
    }
}
