//! Any text is refused, or is a model that can be saved again, evaluated and exported.

#![no_main]

use symcore::{Format, Model, Table};
use symops as _;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(model) = Model::from_json(text) {
        assert_eq!(Model::from_json(&model.to_json()).unwrap().to_json(), model.to_json());
        let table = Table::new(model.equation().inputs().iter().map(|name| (name, [0.5]))).unwrap();
        for equation in model.equations() {
            equation.predict(&table).unwrap();
        }
        for format in [Format::Text, Format::NumPy, Format::Rust, Format::Dot] {
            model.export(format);
        }
    }
});
