//! The search, with its terms screened on the device.

use std::sync::Arc;

use burn::tensor::Device;
use symcore::rand::{RngExt, SeedableRng};
use symcore::{Dataset, Rng, Search, Stop, check_backend};
use symnn::Tensors;

pub fn it_conforms_and_finds_a_fast_wave(device: &Device) {
    check_backend(&Tensors::new(device), 1e-8).unwrap();

    let mut rng = Rng::seed_from_u64(0);
    let [a, b, c] =
        [(); 3].map(|()| Vec::from_iter((0..128).map(|_| rng.random_range(-9.0..9.0_f64))));
    let y = Vec::from_iter((0..128).map(|row| (a[row] * b[row] - c[row] + 0.3).sin()));
    let data = Dataset::new([("a", a), ("b", b), ("c", c)], [("y", y)]).unwrap();
    let search = Search::new().backend(Arc::new(Tensors::new(device))).max_rounds(4);
    assert_eq!(search.run(&data).unwrap().stop, Stop::Exact);
}
