//! Users' native operators in the kernel.

use cubecl::frontend::switch_expand_expr;
use cubecl::prelude::*;
use symcore::{BackendError, Operator, inventory};

use super::layout::code;

/// What `#[cube]` makes of a `fn(f32, f32) -> f32`.
type Function = fn(&Scope, NativeExpand<f32>, NativeExpand<f32>) -> NativeExpand<f32>;

/// A native operator as CubeCL functions, which the kernel's switch takes in.
///
/// Each takes two arguments, and an operator of one ignores the second. Outside its domain the
/// value must be NaN.
///
/// ```
/// use cubecl::prelude::*;
///
/// #[cube]
/// fn value(x: f32, _unused: f32) -> f32 {
///     x.exp() - 1.0
/// }
///
/// #[cube]
/// fn slope(x: f32, _unused: f32) -> f32 {
///     x.exp()
/// }
///
/// symnn::register!(kernel: "expm1", value, [slope]);
/// # fn main() {}
/// ```
pub struct KernelForm {
    /// The name of the operator.
    pub operator: &'static str,
    /// Its value.
    pub value: Function,
    /// Its derivative by each argument.
    pub derivatives: &'static [Function],
}

inventory::collect!(KernelForm);

/// The names of the native operators in one kernel. It is compiled once for each such list.
pub(super) type Natives = Vec<&'static str>;

fn forms(name: &str) -> impl Iterator<Item = &'static KernelForm> {
    inventory::iter::<KernelForm>().filter(move |form| form.operator == name)
}

/// The operator's name, if it has just one form and that has a derivative for each argument.
pub(super) fn registered(operator: &dyn Operator) -> Result<&'static str, BackendError> {
    match forms(operator.name()).collect::<Vec<_>>()[..] {
        [form] if form.derivatives.len() == operator.arity().count() => Ok(form.operator),
        _ => Err(BackendError::Operator(operator.name().to_owned())),
    }
}

/// For `part` 0 the value of the native operator `op`, and for 1 and 2 its slopes.
pub(super) fn call(_op: u32, _a: f32, _b: f32, _part: usize, _natives: Natives) -> f32 {
    unreachable!("only its expansion runs")
}

/// CubeCL expands a call of `call` by this. The cases are known only at run time, so no macro can.
pub(super) mod call {
    use super::*;

    pub(in crate::gpu) fn expand(
        scope: &Scope,
        op: NativeExpand<u32>,
        a: NativeExpand<f32>,
        b: NativeExpand<f32>,
        part: usize,
        natives: Natives,
    ) -> NativeExpand<f32> {
        let mut switch = switch_expand_expr(scope, op, |scope| zero::expand(scope, a));
        for (code, form) in (code::NATIVE..).zip(natives.into_iter().flat_map(forms)) {
            if let Some(function) = [&form.value].into_iter().chain(form.derivatives).nth(part) {
                switch = switch.case(scope, code, |scope| function(scope, a, b));
            }
        }
        switch.finish(scope)
    }
}

#[cube]
fn zero(like: f32) -> f32 {
    like.clamp(0.0, 0.0)
}
