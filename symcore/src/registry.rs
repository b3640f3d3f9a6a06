//! Finds plugins by name.
//!
//! [`register!`](crate::register) adds an operator, loss, initialization or back end to the
//! program's registry at link time. Look-up does not depend on link order: a name that two plugins
//! of one kind share is an error, unless one of them is a fallback.

pub use crate::backend::registered as backend;
use crate::cpu::Cpu;
pub use crate::loss::registered as loss;
use crate::loss::{Logistic, SquaredError};
use crate::operator::Binary;
pub use crate::operator::{Fallback, registered as operator};
pub use crate::plugin::{Plugin, PluginError};
pub use crate::search::propose::registered as initialization;
use crate::search::propose::{Full, Grow, Products, RampedHalfAndHalf, Sums};
use crate::sparse::SparseRegression;
pub use crate::template::{Curve, curves};

/// Registers a plugin, so that settings, formulas and model files can name it.
///
/// The kind is one of `operator`, `formula`, `fallback`, `loss`, `initialization`, `backend` and `curve`. A
/// `fallback` is a formula that gives way to any other operator of its name, as suits a library. A
/// `curve` is a standard curve in `x`, such as `"power = A*x^exponent"`.
///
/// ```
/// symcore::register!(formula: "gauss(x) = exp(-x^2)");
///
/// assert_eq!(symcore::Expr::parse("gauss(0)", &["x"])?.evaluate(&[]), 1.0);
/// # Ok::<(), symcore::ParseError>(())
/// ```
#[macro_export]
macro_rules! register {
    (operator: $value:expr) => {
        $crate::register!(@submit ::std::result::Result<$crate::Op, $crate::PluginError>, ::std::result::Result::Ok($crate::Op::from($value)));
    };
    (formula: $text:expr) => {
        $crate::register!(@submit ::std::result::Result<$crate::Op, $crate::PluginError>, $text.parse::<$crate::Formula>().map($crate::Op::from));
    };
    (fallback: $text:expr) => {
        $crate::inventory::submit!($crate::registry::Fallback($text));
    };
    (curve: $text:expr) => {
        $crate::inventory::submit!($crate::registry::Curve($text));
    };
    (loss: $value:expr) => {
        $crate::register!(@submit ::std::sync::Arc<dyn $crate::Loss>, ::std::sync::Arc::new($value));
    };
    (initialization: $value:expr) => {
        $crate::register!(@submit ::std::sync::Arc<dyn $crate::Initialization>, ::std::sync::Arc::new($value));
    };
    (backend: $value:expr) => {
        $crate::register!(@submit ::std::sync::Arc<dyn $crate::Backend>, ::std::sync::Arc::new($value));
    };
    (@submit $kind:ty, $make:expr) => {
        $crate::inventory::submit!($crate::registry::Plugin::<$kind>(|| $make));
    };
}

register!(operator: Binary::Add);
register!(operator: Binary::Sub);
register!(operator: Binary::Mul);
register!(operator: Binary::Div);
register!(operator: Binary::Pow);
register!(loss: SquaredError);
register!(loss: Logistic);
register!(initialization: Grow::default());
register!(initialization: Full::default());
register!(initialization: RampedHalfAndHalf::default());
register!(initialization: Products);
register!(initialization: Sums);
register!(initialization: SparseRegression::new());
register!(backend: Cpu);
