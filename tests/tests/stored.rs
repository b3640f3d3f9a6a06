//! Files that release 0.2.0 wrote in version 2, and the values that it gave for them. Every later
//! release must give the same.

use std::time::Duration;

use integration_tests::{assert_near, members};
use serde_json::Value;
use symdistill::dynamics::System;
use symdistill::{Dataset, Model, Search, Table};

fn file(name: &str) -> String {
    format!("{}/files/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Also checks that saving it again loses nothing.
fn load(name: &str) -> Model {
    let path = file(&format!("{name}-v2.json"));
    let model = Model::load(&path).unwrap();
    let [mut old, new] = [std::fs::read_to_string(path).unwrap(), model.to_json()]
        .map(|text| serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(old["version"], 2);
    old["version"] = new["version"].clone();
    new.get("systems").into_iter().for_each(|added| old["systems"] = added.clone());
    assert_eq!(old, new);
    model
}

#[track_caller]
fn assert_predicts(model: &Model, row: &Table, [value, low, high]: [f64; 3]) {
    assert_near(model.equation().predict(row).unwrap()[0], value, 1e-12);
    let interval = model.fronts()[0].intervals(row, 0.95).unwrap()[0];
    assert_near(interval[0], low, 1e-6);
    assert_near(interval[1], high, 1e-6);
}

#[test]
fn a_model_with_growing_noise_and_a_stray_row() {
    let (model, row) = (load("noise"), Table::new([("x", [2.5])]).unwrap());
    assert_predicts(&model, &row, [11.90791868490235, 11.385200521514914, 12.44421590151128]);
    assert_eq!(model.fronts()[0].stray_rows(), [8]);
}

#[test]
fn a_model_of_groups() {
    let row = Table::new([("x", [2.5])]).unwrap().with_labels("lab", &["q"]).unwrap();
    let expected = [3.7062450465659085, 3.676300087920741, 3.736190005211076];
    assert_predicts(&load("groups"), &row, expected);
}

#[test]
fn a_model_of_dates() {
    let (model, row) = (load("dates"), Table::new([("when", [10.5])]).unwrap());
    assert_predicts(&model, &row, [17.536772681365683, 17.270681301103963, 17.802864054911126]);
    assert_eq!(model.equation().time_scale("when"), Some("days since 2024-03-01T06:00:00"));
    assert_eq!(model.missing_cells(), ["-999"]);
}

#[test]
fn a_model_of_classes() {
    let names = ["sepal_length", "sepal_width", "petal_length", "petal_width"];
    let row = Table::new(names.into_iter().zip([[6.1], [2.9], [4.8], [1.7]])).unwrap();
    let classifier = load("classes").classifier().unwrap();
    assert_eq!(classifier.predict(&row).unwrap(), [Some("virginica")]);
    let expected = [8.394743152377171e-5, 0.3106897383948775, 0.6892263141735986];
    for (probability, expected) in classifier.probabilities().iter().zip(expected) {
        assert_near(probability.predict(&row).unwrap()[0], expected, 1e-12);
    }
}

#[test]
fn a_system() {
    let system = System::of(&load("system")).unwrap();
    let path = system.simulate([("hare", 30.0), ("lynx", 4.0)], &[0.0, 5.0]).unwrap();
    assert_near(path.column("hare").unwrap()[1], 22.541921977333065, 1e-7);
    assert_near(path.column("lynx").unwrap()[1], 51.22726650234492, 1e-7);
}

#[test]
fn a_checkpoint_after_two_rounds() {
    let (folder, x) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..30).map(f64::from)));
    let y = Vec::from_iter(x.iter().map(|x| x * x + x * 7.0 % 5.0));
    let (data, path) = (Dataset::new([("x", x)], [("y", y)]).unwrap(), folder.path().join("state"));
    std::fs::copy(file("checkpoint-v2.bin"), &path).unwrap();
    let search = Search::new().islands(2).population(4).checkpoint(&path, Duration::ZERO);

    let outcome = search.clone().max_rounds(0).run(&data).unwrap();
    let held = [(1, 67537.9389), (5, 2.0), (7, 1.98838173)];
    assert_eq!((outcome.rounds, members(&outcome).len()), (2, held.len()));
    for (member, (size, loss)) in members(&outcome).iter().zip(held) {
        assert_eq!(member.complexity, size);
        assert_near(member.loss, loss, 1e-6);
    }
    assert_eq!(search.max_rounds(3).run(&data).unwrap().rounds, 3);
}

#[test]
fn an_old_checkpoint_of_a_gpu_keeps_its_number_of_islands() {
    use symdistill::{Backend, BackendError, Cpu, Fitter, Task};
    struct Renamed;
    impl Backend for Renamed {
        fn name(&self) -> &str {
            "gpu"
        }
        fn prepare(&self, task: &Task) -> Result<Box<dyn Fitter>, BackendError> {
            Cpu.prepare(task)
        }
    }

    let stored = std::fs::read(file("checkpoint-v2.bin")).unwrap();
    let mut body = stored[stored.iter().position(|&byte| byte == b'\n').unwrap() + 1..].to_vec();
    let name = body.windows(3).position(|own| own == b"cpu").unwrap();
    body[name] = b'g';
    let fnv = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let header =
        format!("symdistill-checkpoint 2 {:016x}\n", body.iter().fold(0xcbf2_9ce4_8422_2325, fnv));
    let (folder, x) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..30).map(f64::from)));
    let y = Vec::from_iter(x.iter().map(|x| x * x + x * 7.0 % 5.0));
    let (data, path) = (Dataset::new([("x", x)], [("y", y)]).unwrap(), folder.path().join("state"));
    std::fs::write(&path, [header.as_bytes(), &body].concat()).unwrap();

    let search = Search::new().backend(std::sync::Arc::new(Renamed)).population(4);
    let outcome = search.checkpoint(&path, Duration::ZERO).max_rounds(0).run(&data).unwrap();
    assert_eq!((outcome.rounds, members(&outcome).len()), (2, 3));
}
