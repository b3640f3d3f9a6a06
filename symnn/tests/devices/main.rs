//! One suite, run on every device that the features bring.
//!
//! The tests on wgpu need an adapter, so they run only with `--ignored`.

mod net;
mod projections;
mod pruning;
mod saving;
mod screening;
mod standing_in;
mod swapping;
mod tensors;
mod tuning;
mod workflow;

macro_rules! suite {
    ($device:ident, $open:expr $(, #[$attribute:meta])?) => {
        mod $device {
            suite!(@tests $open, [$(#[$attribute])?]
                tensors::values_and_domains_are_those_of_predict
                tensors::gradients_are_those_of_finite_differences
                tensors::gradients_stay_finite_where_values_do
                tensors::a_subtree_without_inputs_has_a_value_on_every_row
                screening::it_conforms_and_finds_a_fast_wave
                pruning::the_outputs_that_vary_least_go_and_stay_zero
                pruning::only_active_outputs_and_varying_inputs_are_searched
                swapping::switching_there_and_back_restores_the_outputs
                swapping::a_wide_linear_layer_is_distilled_whole_by_default
                swapping::gradients_reach_earlier_layers_and_the_constants
                swapping::a_tuned_constant_is_printed_exported_and_saved
                swapping::names_derived_inputs_and_original_units_carry_through
                standing_in::derived_inputs_and_derivatives_run_on_a_blocks_own_input
                projections::a_wide_block_is_projected_by_default_and_then_tuned_and_saved
                saving::burns_own_calls_restore_everything
                saving::a_dropped_network_stays_dropped
                saving::a_checkpoint_from_before_wrapping_loads
            );
        }
    };
    (@tests $open:expr, $attributes:tt $($module:ident::$test:ident)*) => {
        $(suite!(@test $open, $attributes $module $test);)*
    };
    (@test $open:expr, [$(#[$attribute:meta])?] $module:ident $test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            crate::$module::$test(&$open);
        }
    };
}

suite!(flex, burn::tensor::Device::flex());
#[cfg(feature = "ndarray")]
suite!(ndarray, burn::tensor::Device::ndarray(), #[expect(deprecated, reason = "projects still use it")]);
#[cfg(feature = "wgpu")]
suite!(wgpu, burn::tensor::Device::wgpu(Default::default()), #[ignore = "needs an adapter"]);
#[cfg(feature = "cuda")]
suite!(cuda, burn::tensor::Device::cuda(0), #[ignore = "needs a CUDA device"]);
