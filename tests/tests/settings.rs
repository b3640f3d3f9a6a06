//! Settings as data, and an observer that stops the search.

use integration_tests::{NAMES, Rows};
use symdistill::config::Move;
use symdistill::*;

fn data() -> Dataset {
    Rows::random("2*a*sin(b)", vec![0.5..3.0; 2], 60).noisy(0.05).data()
}

#[test]
fn the_settings_in_a_model_file_repeat_its_search() {
    let grammar = Grammar::named(["+", "*", "^", "sin", "square"])
        .unwrap()
        .with("bump(x) = 1/(1 + x^2)".parse::<Formula>().unwrap());
    let grammar = grammar
        .max_size(25)
        .cost("sin", 2)
        .argument_limits("^", [None, Some(1)])
        .nesting_limit("sin", "sin", 0);
    let search = Search::new()
        .grammar(grammar)
        .islands(3)
        .population(12)
        .weight(Move::Graft, 2.0)
        .seed(5)
        .threads(1)
        .max_rounds(2);
    let template = Template::new("k*a*f(b)").start("k", 1.0).bounds("k", 0.0..=f64::INFINITY);
    for search in [
        search.clone().loss(registry::loss("huber(0.25)").unwrap()).require("a").margin(0.1),
        search.clone().guesses([Equation::parse("y", "1.5*a*sin(b)", &NAMES).unwrap()]),
        search.template(template),
    ] {
        let model = search.run(&data()).unwrap().model;
        let settings = Model::from_json(&model.to_json()).unwrap().settings().unwrap().clone();
        assert_eq!(Search::from_settings(settings).unwrap().run(&data()).unwrap().model, model);
    }
}

#[test]
fn the_default_settings_are_those_of_a_new_search() {
    let search = Search::from_settings(Settings::default()).unwrap();
    let [named, built] = [search, Search::new()].map(|own| own.max_rounds(1).run(&data()).unwrap());
    assert_eq!(named.model, built.model);
}

#[test]
fn mistaken_settings_name_their_cause() {
    for (json, cause) in [
        (r#"{"loss": "cubic"}"#, "unknown loss \"cubic\""),
        (r#"{"grammar": {"operators": ["+", "sine"]}}"#, "unknown operator \"sine\""),
        (r#"{"grammar": {"costs": {"tanh": 2}}}"#, "not among the allowed operators"),
        (r#"{"evolution": {"population": 1}}"#, "the population is 1"),
        (r#"{"max-seconds": -1}"#, "the time limit is -1"),
        (r#"{"prior": {"guesses": [{"formula": "2*q"}]}}"#, "no column \"q\""),
    ] {
        let search = Search::from_settings(serde_json::from_str(json).unwrap());
        let error = search.map_err(Error::from).and_then(|own| own.run(&data())).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_observer_stops_the_search_and_leaves_it_usable() {
    let search = Search::new().max_rounds(4);
    let mut observer = |progress: &Progress| {
        if progress.rounds == 2 {
            progress.stop();
        }
    };
    let outcome = search.run_observed(&data(), &mut observer).unwrap();
    assert_eq!((outcome.stop, outcome.rounds), (Stop::Cancelled, 2));
    assert_eq!(search.run(&data()).unwrap().rounds, 4);
}
