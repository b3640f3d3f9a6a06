//! Saving and loading models.

use integration_tests::Rows;
use symdistill::error::ModelError;
use symdistill::{Formula, Grammar, Model, Pick, Search, Table};

/// Written by the first release. Every later one must read it to the same values.
const VERSION_1: &str = include_str!("../files/model-v1.json");

#[test]
fn a_file_of_version_1_loads() {
    let model = Model::from_json(VERSION_1).unwrap();
    let table = Table::new([("flow rate", [2.0]), ("x", [3.0])]).unwrap();
    let predictions =
        model.fronts().iter().map(|front| front.chosen().equation.predict(&table).unwrap()[0]);
    assert_eq!(
        predictions.collect::<Vec<_>>(),
        [1.0000001 * 3.0 - 3.0, 2.5 * (1.0 / (1.0 + 4.0)) + 1.0 / 3.0]
    );
    assert_eq!(model.fronts()[0].members().len(), 3);
    assert_eq!(model.to_json(), VERSION_1.replace("\"version\": 1", "\"version\": 3"));
}

#[test]
fn a_model_comes_back_bit_for_bit_with_its_choice_and_its_formulas() {
    let grammar = Grammar::default().with("bump(x) = 1/(1 + x^2)".parse::<Formula>().unwrap());
    let data = Rows::curve("1/(1 + a^2)", -3.0..3.0, 100).noisy(0.01).data();
    let mut model = Search::new().grammar(grammar).max_rounds(4).run(&data).unwrap().model;
    assert_eq!(model.equation().to_string(), "bump(a)");
    model.choose(Pick::Accuracy).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    std::fs::write(&path, "an older file").unwrap();
    model.save(&path).unwrap();
    assert_eq!(Model::load(&path).unwrap(), model);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_failed_save_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let occupied = folder.path().join("a folder");
    std::fs::create_dir(&occupied).unwrap();
    assert!(matches!(
        Model::from_json(VERSION_1).unwrap().save(&occupied),
        Err(ModelError::Io { .. })
    ));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_damaged_file_is_refused_with_the_cause() {
    for (from, to, cause) in [
        ("\"version\": 1", "\"version\": 4", "format version 4"),
        ("symdistill-model", "other", "its format is \"other\""),
        ("\"chosen\": 5", "\"chosen\": 4", "lacks its chosen member"),
        ("\"loss\": 0.25", "\"loss\": 99.0", "no better than a simpler one"),
        ("2.5*bump", "2.5*lump", "uses the operator \"lump\", which this program lacks"),
        ("*x - x", "*x - z", "\"z\" is not an input"),
    ] {
        let message = Model::from_json(&VERSION_1.replace(from, to)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    for length in 0..VERSION_1.trim_end().len() {
        assert!(matches!(Model::from_json(&VERSION_1[..length]), Err(ModelError::Invalid(_))));
    }
}
