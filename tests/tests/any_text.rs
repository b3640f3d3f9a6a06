//! Whatever text they are given, the readers of formulas and model files return and do not panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use symdistill::*;

const MODEL: &str = include_str!("../files/model-v1.json");

fn formula() -> impl Strategy<Value = String> {
    let words =
        "a b pi sin max f k km ( ) ( ) [ ] , + - * / ^ ` = . 0 1 2 2147483647 1e308 1e-320 0.5 Δ";
    let word = prop::sample::select(Vec::from_iter(words.split(' ')));
    prop::collection::vec(word, 0..14).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_formula_is_refused_or_reads_back_from_its_own_text(text in formula()) {
        let _ = (text.parse::<Unit>(), text.parse::<Formula>(), Template::new(&text).names(&["a", "b"]));
        if let Ok(expr) = Expr::parse(&text, &["a", "b"]) {
            let _ = (expr.simplified(), expr.derivative(0));
            prop_assert_eq!(Expr::parse(&expr.text(&["a", "b"]), &["a", "b"]).unwrap(), expr);
        }
    }

    #[test]
    fn any_edit_of_a_model_file_is_refused_or_saves_again(at in 0..MODEL.len(), cut in 0..12usize, insert in formula()) {
        let edited = format!("{}{insert}{}", &MODEL[..at], &MODEL[(at + cut).min(MODEL.len())..]);
        if let Ok(model) = Model::from_json(&edited) {
            prop_assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
        }
    }
}
