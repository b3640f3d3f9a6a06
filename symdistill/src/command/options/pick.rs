//! The option that chooses one equation from each front.

use crate::error::PickError;
use crate::{Model, Pick};

#[derive(clap::Args)]
pub struct PickOption {
    /// How to choose one equation: length, accuracy, score, best, held-out, a highest complexity, or an error such as 1%
    ///
    /// `length` is the shortest description of the data, which `fit` uses by default. `accuracy` is
    /// the lowest loss. `score` is the steepest fall in loss. `best` is the highest score within
    /// 1.5 times the lowest loss. `held-out` is the lowest loss on the rows of --validate. `1%` is
    /// the shortest equation whose errors are within 1% of the target's deviation. A saved model remembers its choice.
    #[arg(long = "pick", value_name = "RULE", value_parser = pick_rule)]
    pub rule: Option<Pick>,
}

impl PickOption {
    pub fn apply(&self, model: &mut Model) -> Result<(), PickError> {
        self.rule.map_or(Ok(()), |pick| model.choose(pick))
    }
}

/// Reads a rule as `--pick` does.
pub fn pick_rule(text: &str) -> Result<Pick, &'static str> {
    match text {
        "length" => Ok(Pick::DescriptionLength),
        "accuracy" => Ok(Pick::Accuracy),
        "score" => Ok(Pick::Score),
        "best" => Ok(Pick::Best),
        "held-out" => Ok(Pick::HeldOut),
        _ => {
            match (text.parse(), text.strip_suffix('%').map(|own| own.trim_end().parse::<f64>())) {
                (Ok(complexity @ 1..), _) => Ok(Pick::AtMost(complexity)),
                (_, Some(Ok(percent @ 0.0..=100.0))) => Ok(Pick::Within(percent / 100.0)),
                _ => Err(
                    "expected length, accuracy, score, best, held-out, a complexity from 1 up, or an error such as 1%",
                ),
            }
        }
    }
}
