//! A whole block in another language, with its projections.

use crate::equation::Equation;
use crate::expr::Expr;
use crate::model::Model;
use crate::render::Format;

use crate::network::error::BlockError;
use crate::network::formulas::{Formulas, named};
use crate::network::matrix::{Affine, Matrix, columns};
use crate::network::projection::Maps;

mod single;

impl Formulas {
    /// The equations as they are now, in the original units, with any projections.
    ///
    /// Without projections, this is the [export](Model::export) of the model. With them, NumPy and
    /// Rust get the matrices as arrays and a function `forward`, from all inputs to all outputs.
    /// Any other format has a line for each direction, then each equation, then each output.
    ///
    /// [`Format::RustF32`] and [`Format::CF32`] always have a `forward`.
    pub fn export(&self, format: Format) -> Result<String, BlockError> {
        let model = Model::new(self.fronts.clone()).ok_or(BlockError::OtherBlock)?;
        let is_single = matches!(format, Format::RustF32 | Format::CF32);
        if self.maps.is_none() && !is_single {
            return Ok(model.export(format));
        }
        let mut block = self.clone();
        let is_off = |output: &usize| !block.outputs.contains(output);
        let off = Vec::from_iter((0..block.ports.outputs.len()).filter(is_off));
        if let Some(Maps { decoder, bypass, .. }) = &mut block.maps {
            for output in off {
                // The network sees 0.
                decoder.bias[output] = block.ports.output_scale(output).mean;
                let last = bypass.last_mut().into_iter().chain([&mut decoder.weight]);
                last.for_each(|weight| weight.column_mut(output).fill(0.0));
            }
        }
        match (format, &block.maps) {
            (Format::NumPy, Some(maps)) => Ok(numpy(&block, maps, &model)),
            (Format::Rust, Some(maps)) => Ok(rust(&block, maps, &model)),
            _ if is_single => single::forward(&block, format),
            _ => lines(&block, format),
        }
    }
}

fn lines(block: &Formulas, format: Format) -> Result<String, BlockError> {
    let own = Vec::from_iter(block.fronts.iter().map(|front| front.chosen().equation.clone()));
    let mut names = block.ports.input_names();
    names.extend(own.iter().map(|equation| equation.target().to_owned()));
    let mut inputs = Vec::from_iter((0..names.len()).map(Expr::input));
    let values = inputs.split_off(block.ports.inputs.len());

    let directions =
        own[0].inputs().iter().cloned().zip(block.directions(&inputs)?.unwrap_or_default());
    let outputs = block.outputs.iter().map(|&output| block.ports.output_name(output));
    let outputs = outputs.zip(block.decoded(values, &inputs)?);
    let equation = |(name, formula): (String, Expr)| named(&name, formula, &names);
    let all =
        directions.map(equation).chain(own.iter().cloned().map(Ok)).chain(outputs.map(equation));
    let line = |own: Equation| match format {
        Format::Text | Format::SymPy => format!("{} = {}\n", own.target(), own.export(format)),
        _ => own.export(format) + "\n",
    };
    all.map(|own| own.map(line)).collect()
}

fn numpy(block: &Formulas, maps: &Maps, model: &Model) -> String {
    let mut code = model.export(Format::NumPy) + "\n\n\n";
    for (name, rows) in arrays(maps) {
        code += &format!("{name} = np.array({rows:?})\n");
    }
    code += "\n\ndef forward(x):\n    x = np.asarray(x, dtype=float)\n";
    code += match maps.encoder {
        Some(_) => "    z = np.clip(x @ ENCODER.T + ENCODER_BIAS[0], *LIMITS.T)\n",
        None => "    z = x\n",
    };
    let calls = calls(block, |place| format!("z[..., {place}]"), double).join(", ");
    code += &format!("    h = np.stack(np.broadcast_arrays({calls}, z[..., 0])[:-1], axis=-1)\n");
    let factors = String::from_iter((0..maps.bypass.len()).map(|own| format!(" @ BYPASS_{own}.T")));
    let bypass = if factors.is_empty() { factors } else { format!(" + x{factors}") };
    code + &format!("    return h @ DECODER.T + DECODER_BIAS[0]{bypass}\n")
}

fn rust(block: &Formulas, maps: &Maps, model: &Model) -> String {
    let mut code = model.export(Format::Rust) + "\n\n";
    for (name, rows) in arrays(maps) {
        code += &format!("static {name}: [[f64; {}]; {}] = {rows:?};\n", rows[0].len(), rows.len());
    }
    code += "
fn times<const I: usize, const O: usize>(x: &[f64; I], weight: &[[f64; I]; O]) -> [f64; O] {
    std::array::from_fn(|o| x.iter().zip(&weight[o]).map(|(x, w)| x * w).sum())
}\n\n";
    let (inputs, outputs) = (block.ports.inputs.len(), block.ports.outputs.len());
    code += &format!("pub fn forward(x: &[f64; {inputs}]) -> [f64; {outputs}] {{\n");
    code += match maps.encoder {
        Some(_) => {
            "    let mut z = times(x, &ENCODER);
    for (i, z) in z.iter_mut().enumerate() {
        *z = (*z + ENCODER_BIAS[0][i]).clamp(LIMITS[i][0], LIMITS[i][1]);
    }\n"
        }
        None => "    let z = x;\n",
    };
    code += &format!(
        "    let y = times(&[{}], &DECODER);\n",
        calls(block, |place| format!("z[{place}]"), double).join(", ")
    );
    for factor in 0..maps.bypass.len() {
        let input = if factor == 0 { "x" } else { "&past" };
        code += &format!("    let past = times({input}, &BYPASS_{factor});\n");
    }
    let bypass = if maps.bypass.is_empty() { "" } else { " + past[o]" };
    code + &format!("    std::array::from_fn(|o| y[o] + DECODER_BIAS[0][o]{bypass})\n}}\n")
}

/// Each by name, with a row for each of its outputs. Both languages read their `Debug` form.
fn arrays(maps: &Maps) -> Vec<(String, Vec<Vec<f64>>)> {
    let rows = |weight: &Matrix| Vec::from_iter(columns(weight).map(<[f64]>::to_vec));
    let layer = |name: &str, Affine { weight, bias }: &Affine| {
        [(name.to_owned(), rows(weight)), (format!("{name}_BIAS"), vec![bias.as_slice().to_vec()])]
    };
    let mut arrays = Vec::new();
    if let Some(encoder) = &maps.encoder {
        arrays.extend(layer("ENCODER", encoder));
        arrays.push(("LIMITS".to_owned(), maps.limits.iter().map(Vec::from).collect()));
    }
    arrays.extend(layer("DECODER", &maps.decoder));
    arrays.extend(
        maps.bypass.iter().enumerate().map(|(own, factor)| (format!("BYPASS_{own}"), rows(factor))),
    );
    arrays
}

fn double(value: f64) -> String {
    format!("{value:?}")
}

/// A call of each equation's function, or its value if that needs no arguments.
fn calls(
    block: &Formulas,
    argument: impl Fn(usize) -> String,
    number: impl Fn(f64) -> String,
) -> Vec<String> {
    let call = |equation: Equation| {
        let places = equation.expr().inputs().into_iter().filter_map(|input| block.places[input]);
        match Vec::from_iter(places.map(&argument)).join(", ") {
            none if none.is_empty() => number(equation.expr().evaluate(&[])),
            arguments => format!("{}({arguments})", equation.target()),
        }
    };
    block.fronts.iter().map(|front| call(front.chosen().equation.written_out())).collect()
}
