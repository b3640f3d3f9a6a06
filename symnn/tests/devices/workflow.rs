//! What a user asks of distilling: a law, a fidelity, or the best block to replace.

use burn::prelude::*;
use symcore::{Search, Stop};
use symnn::{Block, Candidate, Symbolic, SymbolicConfig, choose_by, rank};

use crate::net::{equations, values};
use crate::projections::{random, recorded};

/// A function of two columns.
#[derive(Module, Debug)]
struct Known {
    #[module(skip)]
    function: fn(Tensor<2>, Tensor<2>) -> Tensor<2>,
}

impl Block for Known {
    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        (self.function)(x.clone().narrow(1, 0, 1), x.narrow(1, 1, 1))
    }
}

fn known(function: fn(Tensor<2>, Tensor<2>) -> Tensor<2>) -> Symbolic<Known> {
    SymbolicConfig::new().init(Known { function })
}

fn rows(count: usize) -> Tensor<2> {
    random([count, 2], 0, &Device::flex())
}

fn quick() -> Search {
    Search::new().max_rounds(4)
}

#[test]
fn a_positive_input_keeps_its_reciprocal() {
    let [reach, middle] =
        [[1.95, 0.625], [4.1, 1.75]].map(|own| Tensor::<2>::from_floats([own], &Device::flex()));
    let mut block = known(|a, b| a.clone() / (a + b));
    let found = block.distill(&recorded(&block, &(rows(500) * reach + middle)), &quick()).unwrap();
    assert!(
        found.stop == Stop::Exact
            && found.verdict == symcore::Verdict::Law
            && found.refused.is_empty()
    );
    assert_eq!(equations(&block), ["x0/(x0 + x1)"]);
}

#[test]
fn a_law_that_the_margin_refuses_is_reported() {
    let mut block = known(|a, _| (a + 2.1).recip());
    let found = block.distill(&recorded(&block, &rows(300)), &quick()).unwrap();
    let said = found.refused[0].to_string();
    assert!(said.contains("/(x0 + 2.1)") && said.contains("margin"), "{said}");
}

#[test]
fn a_clipped_linear_map_is_found_as_one() {
    let mut block = known(|a, b| (a * 3.7 - b * 1.3).clamp(-2.5, 2.5));
    block.distill(&recorded(&block, &rows(300)), &quick()).unwrap();
    block.use_equations().unwrap();
    let far = values(
        block.forward(Tensor::<2>::from_floats([[90.0, 0.0], [0.0, 700.0]], &Device::flex())),
    );
    assert!((far[0] - 2.5).abs() < 1e-4 && (far[1] + 2.5).abs() < 1e-4, "{block}");
}

/// The second term has 5% of the variance.
fn two_terms() -> Symbolic<Known> {
    known(|a, b| a * 2.7 + b.square() * 0.6)
}

#[test]
fn a_wanted_fidelity_gets_the_shortest_equation_that_has_it() {
    let mut block = two_terms();
    let recording = recorded(&block, &rows(300));
    assert!(recording.clone().with_fidelity(1.5).is_err());
    let mut found = |wanted| {
        let found =
            block.distill(&recording.clone().with_fidelity(wanted).unwrap(), &quick()).unwrap();
        found.model.equation().expr().inputs().len()
    };
    assert_eq!([found(0.8), found(0.999)], [1, 2]);
}

#[test]
fn the_users_own_loss_chooses() {
    let (mut block, x) = (two_terms(), rows(300));
    block.distill(&recorded(&block, &x), &quick()).unwrap();
    let labels = block.forward(x.clone());
    let loss = |block: &Symbolic<Known>| {
        values((block.forward(x.clone()) - labels.clone()).square().mean())[0]
    };
    assert_eq!(choose_by(&mut block, |own| own, |own| loss(own).max(1.5)).unwrap(), 1.5);
    assert!(!equations(&block)[0].contains("x1") && !block.uses_equations());
    assert!(choose_by(&mut block, |own| own, loss).unwrap() < 1e-9);
    assert!(equations(&block)[0].contains("x1^2"));
}

#[test]
fn rows_without_weight_are_not_fitted() {
    let mut block = known(|a, b| a.clone() * b + a.clamp_min(0.0).powi_scalar(3).sin());
    let recording = recorded(&block, &rows(300));
    let weights =
        recording.data().inputs().column("x0").unwrap().iter().map(|a| f64::from(*a < 0.0));
    block
        .distill(&recording.clone().with_weights(Vec::from_iter(weights)).unwrap(), &quick())
        .unwrap();
    assert_eq!(equations(&block), ["x0*x1"]);
}

#[test]
fn a_block_without_a_law_is_approximated_and_says_so() {
    let mut block = known(|a, b| {
        let bump = |[x, y, height]: [f64; 3]| {
            (((a.clone() - x).square() + (b.clone() - y).square()) * -2.0).exp() * height
        };
        let bumps = [
            [-1.3, 0.2, 1.0],
            [0.4, 1.5, -0.8],
            [1.2, -1.1, 0.9],
            [-0.5, -1.4, -1.1],
            [1.5, 0.6, 0.7],
            [0.0, 0.0, -0.6],
        ];
        bumps.into_iter().map(bump).reduce(|sum, own| sum + own).unwrap()
    });
    let found = block.distill(&recorded(&block, &rows(1000)), &quick()).unwrap();
    assert!(
        found.verdict == symcore::Verdict::Approximation && found.fidelity.overall.r_squared > 0.8,
        "{}",
        found.fidelity
    );
}

#[test]
fn a_network_is_asked_where_its_rows_are_too_few() {
    let mut block = known(|a, b| (a * 2.3).sin() * b.exp());
    let few = recorded(&block, &rows(6));
    let more = block.ask(&few, 300).unwrap();
    for ((_, all), (_, known)) in more.data().inputs().iter().zip(few.data().inputs().iter()) {
        let is_within = |value: &f64| {
            known.iter().any(|own| own <= value) && known.iter().any(|own| own >= value)
        };
        assert!(all.len() == 306 && all.iter().all(is_within));
    }
    block.distill(&more, &Search::new()).unwrap();
    assert_eq!(equations(&block), ["exp(x1)*sin(2.3*x0)"]);
}

#[test]
fn blocks_are_ranked_by_what_their_replacements_lose() {
    let model = vec![known(|a, b| (a * b * 400.0).sin()), known(|a, b| a * 3.0 + b.square())];
    let x = rows(400);
    let sum =
        |model: &Vec<Symbolic<Known>>| model[0].forward(x.clone()) + model[1].forward(x.clone());
    let loss = |own: &Vec<_>| values((sum(own) - sum(&model)).square().mean())[0];
    let blocks = [("rough", 0), ("smooth", 1)]
        .map(|(name, place)| Candidate::new(name, move |own: &mut Vec<_>| &mut own[place]));
    let ranking = rank(&model, blocks, loss, &Search::new().max_rounds(1)).unwrap();
    let [best, worst] = &ranking.blocks[..] else { panic!("{ranking}") };
    // On (-2, 2), 3a has a variance of 12 and b² one of 64/45.
    assert!(
        best.name == "smooth" && best.equations.lost < 1e-9 && worst.equations.lost > 0.3,
        "{ranking}"
    );
    assert!(
        (best.mean.lost - 13.42).abs() < 1.5 && (best.linear.lost - 1.42).abs() < 0.2,
        "{ranking}"
    );
}
