//! Compares given formulas on the same rows.

use std::sync::Arc;

use crate::data::{DataError, Dataset};
use crate::error::Error;
use crate::front::Member;
use crate::loss::{Likelihood, SquaredError};
use crate::search::driver::Search;
use crate::statistics::{FTest, unexplained};
use crate::template::{Effort, Template};

/// A formula contains another if it can follow that to within this share of its variance.
const CONTAINED: f64 = 1e-9;

/// One of some formulas that were [compared](Search::compare).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rival {
    /// What it was called.
    pub name: String,
    /// The formula as it was fitted.
    pub member: Member,
    /// Its probability by description length, if one of the rivals is right.
    pub weight: f64,
    /// Akaike's criterion, corrected for few rows. A robust loss has none.
    pub aicc: Option<f64>,
    /// The name of the largest rival that is a special case of it, and the test of what it adds to that.
    pub nested: Option<(String, FTest)>,
}

impl Search {
    /// Fits each formula to one target, and weighs them by the score that a search picks by.
    ///
    /// Their shapes are equally probable beforehand. But a search's own pick can take part as its
    /// [`template`](Member::template), and since that was chosen among many, all then pay for their shapes.
    pub fn compare(
        &self,
        data: &Dataset,
        target: &str,
        formulas: impl IntoIterator<Item = (impl Into<String>, Template)>,
    ) -> Result<Vec<Rival>, Error> {
        if data.has_latent_values() {
            return Err(DataError::Latent("rivals").into());
        } else if data.classes().is_some() {
            return Err(DataError::Labels(target.to_owned()).into());
        }
        let (data, mut rivals, mut templates) = (&data.only(target)?, Vec::new(), Vec::new());
        let rows = data.counted_rows().len() as f64;
        let formulas = Vec::from_iter(formulas);
        let has_pick = self.settings.prior.template.is_none()
            && formulas.iter().any(|(_, template)| template.effort == Effort::Refit);
        for (name, mut template) in formulas {
            template.has_even_odds = !has_pick;
            let member = self.fit_aside(template.clone(), data)?.chosen().clone();
            let aicc = self.aicc(&member, rows);
            rivals.push(Rival { name: name.into(), member, weight: 0.0, aicc, nested: None });
            templates.push(template);
        }
        let lengths = Vec::from_iter(rivals.iter().map(|rival| rival.member.description_length));
        for (place, template) in templates.iter().enumerate() {
            let odds = lengths.iter().map(|other| (lengths[place] - other).exp());
            rivals[place].weight = odds.sum::<f64>().recip();
            rivals[place].nested = self.nested(data, (&rivals[place].member, template), &rivals);
        }
        Ok(rivals)
    }

    /// `−2·ln L + 2·K + 2·K·(K + 1)/(n − K − 1)`, where an unknown size of noise is among the K.
    fn aicc(&self, member: &Member, rows: f64) -> Option<f64> {
        let (deviance, sizes) = match self.loss.likelihood() {
            Likelihood::Absolute => (2.0 * rows * member.loss, 0.0),
            _ if self.loss.is_squared_error() => (rows * member.effective_loss.ln(), 1.0),
            _ => return None,
        };
        let count = member.free_constants() as f64 + sizes;
        let aicc = deviance + 2.0 * count * rows / (rows - count - 1.0);
        (rows > count + 1.0 && aicc.is_finite()).then_some(aicc)
    }

    fn nested(
        &self,
        data: &Dataset,
        (larger, template): (&Member, &Template),
        rivals: &[Rival],
    ) -> Option<(String, FTest)> {
        let count = |member: &Member| member.free_constants() as f64;
        let mut smaller =
            Vec::from_iter(rivals.iter().filter(|own| count(&own.member) < count(larger)));
        smaller.retain(|_| self.loss.is_squared_error());
        smaller.sort_by(|a, b| {
            let by_size = count(&b.member).total_cmp(&count(&a.member));
            by_size.then(a.member.effective_loss.total_cmp(&b.member.effective_loss))
        });
        let is_contained = |rival: &Rival| {
            let values = rival.member.equation.predict(data.inputs()).ok()?;
            let curve = data.clone().with_targets([(larger.equation.target(), &values)]).ok()?;
            let mut template = template.clone();
            template.effort = Effort::Thorough;
            let fit = self.clone().loss(Arc::new(SquaredError)).fit_aside(template, &curve).ok()?;
            Some(
                unexplained(&fit.chosen().equation.predict(data.inputs()).ok()?, &values)
                    < CONTAINED,
            )
        };
        let Rival { name, member, .. } =
            smaller.into_iter().find(|own| is_contained(own) == Some(true))?;
        let gain = (member.effective_loss - larger.effective_loss, count(larger) - count(member));
        let spare = data.counted_rows().len() as f64 - count(larger);
        Some((name.clone(), FTest::new([gain, (larger.effective_loss, spare)])?))
    }
}
