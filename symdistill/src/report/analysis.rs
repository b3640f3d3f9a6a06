//! What was asked of a front beyond its own figures, in words and cells.

use symcore::analysis::{FTest, Population, Quantity, Rival, StandardCurve};
use symcore::{Front, Member};

use super::readable::{self, number, ranged};

/// The constants of a standard curve are not listed if its odds are below this.
const LEAST_ODDS: f64 = 1e-4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Analysis {
    pub standard: Option<StandardCurve>,
    pub rivals: Vec<Rival>,
    pub quantities: Vec<Quantity>,
    pub other_minima: Vec<Member>,
}

impl Analysis {
    fn as_the_pick(&self) -> Option<&StandardCurve> {
        self.standard.as_ref().filter(|curve| curve.is_the_pick)
    }

    /// The chosen equation, as the standard curve that it is, unless it is exact in other constants.
    pub(crate) fn shown<'a>(&'a self, front: &'a Front) -> &'a Member {
        let curve = self.as_the_pick().map(|curve| &curve.member);
        curve
            .filter(|own| own.constants.len() == front.chosen().constants.len())
            .unwrap_or(front.chosen())
    }

    /// The lines that go under that.
    pub(crate) fn details<'a>(&'a self, front: &'a Front) -> impl Iterator<Item = String> {
        let shown = self.shown(front);
        let name =
            self.as_the_pick().map(|curve| format!("This is the standard curve {}.", curve.name));
        let population = |Population { symbol, mean, spread, .. }| {
            format!(
                "{symbol} has a mean of {} over the groups, and a spread of {}",
                number(mean, 4),
                number(spread, 2)
            )
        };
        let quantity = |Quantity { name, value, interval, .. }: &Quantity| match interval {
            Some(ends) => format!("{name} = {}", ranged(*value, *ends, "95%: ")),
            None => format!("{name} = {} (no interval)", number(*value, 6)),
        };
        let minimum = |other: &Member| {
            let values = other
                .constants
                .iter()
                .map(|own| format!("{} = {}", own.label(), number(own.value, 4)));
            format!(
                "It fits as well with {}. A start near those chooses them.",
                Vec::from_iter(values).join(", ")
            )
        };
        let populations = shown.populations().into_iter().map(population);
        name.into_iter()
            .chain(readable::details(shown))
            .chain(populations)
            .chain(self.quantities.iter().map(quantity))
            .chain(self.other_minima.iter().map(minimum))
    }

    /// A sentence on the likeliest standard curve, unless it is the pick, and the lines under that.
    pub(crate) fn other_curve(&self) -> Option<(String, Vec<String>)> {
        let StandardCurve { name, member, odds, .. } =
            self.standard.as_ref().filter(|own| !own.is_the_pick)?;
        let ratio = Some(odds.max(odds.recip())).filter(|ratio| *ratio < 1e6);
        let ratio = ratio.map_or("over a million".to_owned(), |ratio| number(ratio, 2));
        let side = if *odds >= 1.0 { "more" } else { "less" };
        let heading = format!(
            "The likeliest standard curve is {name}, which is {ratio} times {side} probable than the pick."
        );
        Some((heading, readable::details(member).filter(|_| *odds >= LEAST_ODDS).collect()))
    }

    /// A heading, and a row for each rival, the likeliest first. It is empty if there are none.
    pub(crate) fn rival_cells(&self) -> Vec<Vec<String>> {
        let mut rivals = Vec::from_iter(&self.rivals);
        rivals.sort_by(|a, b| a.member.description_length.total_cmp(&b.member.description_length));
        let row = |Rival { name, member, weight, aicc, nested, .. }: &Rival| {
            let test =
                nested.as_ref().map(|(name, test)| format!("{} against {name}", f_test(test)));
            let mark = if member.has_converged { "" } else { " (no minimum)" };
            vec![
                format!("{name}{mark}"),
                member.constants.len().to_string(),
                format!("{weight:.3}"),
                aicc.map_or(String::new(), |aicc| format!("{aicc:.1}")),
                test.unwrap_or_default(),
            ]
        };
        let heading = ["rival", "constants", "weight", "AICc", "F test"].map(String::from).into();
        (!rivals.is_empty())
            .then_some(heading)
            .into_iter()
            .chain(rivals.into_iter().map(row))
            .collect()
    }
}

pub(super) fn f_test(FTest { f, degrees: [above, below], p, .. }: &FTest) -> String {
    format!("F({above}, {below}) = {}, p = {}", number(*f, 3), number(*p, 2))
}
