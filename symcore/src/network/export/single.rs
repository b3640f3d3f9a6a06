//! A block in f32 for a small device: one `forward`, in C or in Rust without `std`.

use super::{arrays, calls};
use crate::front::Front;
use crate::model::Model;
use crate::network::error::BlockError;
use crate::network::formulas::{Formulas, named};
use crate::render::Format;

/// What the two languages write differently.
#[derive(Clone, Copy)]
enum Language {
    C,
    Rust,
}

pub(super) fn forward(block: &Formulas, format: Format) -> Result<String, BlockError> {
    let language = if format == Format::CF32 { Language::C } else { Language::Rust };
    let block = &numbered(block)?;
    let model = Model::new(block.fronts.clone()).ok_or(BlockError::OtherBlock)?;
    let (mut code, mut body) = (model.export(format) + "\n\n", Vec::new());
    let (inputs, outputs) = (block.ports.inputs.len(), block.ports.outputs.len());
    let source =
        if block.maps.as_ref().is_some_and(|own| own.encoder.is_some()) { "z" } else { "x" };
    let values = calls(block, |place| format!("{source}[{place}]"), |value| language.number(value));
    let prefixed = |call: String| match language {
        Language::C => call.replace("equation_", "predict_equation_"),
        Language::Rust => call,
    };
    let values = Vec::from_iter(values.into_iter().map(prefixed));
    match &block.maps {
        None => {
            let off = (0..outputs).filter(|output| !block.outputs.contains(output));
            let off =
                off.map(|output| (output, language.number(block.ports.output_scale(output).mean)));
            let each = block.outputs.iter().copied().zip(values).chain(off);
            body.extend(each.map(|(output, value)| format!("y[{output}] = {value};")));
        }
        Some(maps) => {
            code.extend(arrays(maps).iter().map(|(name, rows)| language.table(name, rows)));
            code += "\n";
            let add = |sum: &str, (rows, columns), name: &str, terms: &str| {
                let each =
                    language.each("i", rows, &format!("{sum}[o] += {name}[o][i] * {terms}[i];"));
                language.each("o", columns, &each)
            };
            if let Some(encoder) = &maps.encoder {
                let count = encoder.weight.ncols();
                body.extend([
                    language.zeros("z", count),
                    add("z", encoder.weight.shape(), "ENCODER", "x"),
                    language.each("o", count, "z[o] += ENCODER_BIAS[0][o];"),
                    language.each("o", count, language.held()),
                ]);
            }
            body.push(language.zeros("h", values.len()));
            body.extend(
                values.iter().enumerate().map(|(own, value)| format!("h[{own}] = {value};")),
            );
            body.push(language.each("o", outputs, "y[o] = DECODER_BIAS[0][o];"));
            body.push(add("y", maps.decoder.weight.shape(), "DECODER", "h"));
            match &maps.bypass[..] {
                [] => {}
                [only] => body.push(add("y", only.shape(), "BYPASS_0", "x")),
                [first, .., last] => body.extend([
                    language.zeros("past", first.ncols()),
                    add("past", first.shape(), "BYPASS_0", "x"),
                    add("y", last.shape(), "BYPASS_1", "past"),
                ]),
            }
        }
    }
    let body = body.join("\n    ");
    Ok(code
        + &match language {
            Language::C => format!(
                "void forward(const float x[{inputs}], float y[{outputs}]) {{\n    {}\n    {body}\n}}\n",
                language.each("o", outputs, "y[o] = 0.0f;")
            ),
            Language::Rust => format!(
                "pub fn forward(x: &[f32; {inputs}]) -> [f32; {outputs}] {{\n    {}\n    {body}\n    y\n}}\n",
                language.zeros("y", outputs)
            ),
        })
}

/// Users' names may be no identifiers, or the same as ours, so functions and arguments are numbered.
fn numbered(block: &Formulas) -> Result<Formulas, BlockError> {
    let renamed = |(number, front): (usize, &Front)| {
        let own = front.chosen().equation.written_out();
        let inputs = Vec::from_iter((0..own.inputs().len()).map(|input| format!("x{input}")));
        named(&format!("equation_{number}"), own.expr().clone(), &inputs).map(Front::unscored)
    };
    let fronts = block.fronts.iter().enumerate().map(renamed).collect::<Result<_, _>>()?;
    Ok(Formulas { fronts, ..block.clone() })
}

impl Language {
    fn number(self, value: f64) -> String {
        match self {
            Self::C => format!("{:?}f", value as f32),
            Self::Rust => format!("{:?}", value as f32),
        }
    }

    fn table(self, name: &str, rows: &[Vec<f64>]) -> String {
        let list = |items: Vec<String>| match self {
            Self::C => format!("{{{}}}", items.join(", ")),
            Self::Rust => format!("[{}]", items.join(", ")),
        };
        let row = |own: &Vec<f64>| list(own.iter().map(|&value| self.number(value)).collect());
        let (values, count, width) =
            (list(rows.iter().map(row).collect()), rows.len(), rows[0].len());
        match self {
            Self::C => format!("static const float {name}[{count}][{width}] = {values};\n"),
            Self::Rust => format!("static {name}: [[f32; {width}]; {count}] = {values};\n"),
        }
    }

    fn zeros(self, name: &str, count: usize) -> String {
        match self {
            Self::C => format!("float {name}[{count}] = {{0}};"),
            Self::Rust => format!("let mut {name} = [0.0_f32; {count}];"),
        }
    }

    fn each(self, index: &str, count: usize, statement: &str) -> String {
        match self {
            Self::C => {
                format!("for (int {index} = 0; {index} < {count}; {index}++) {{ {statement} }}")
            }
            Self::Rust => format!("for {index} in 0..{count} {{ {statement} }}"),
        }
    }

    fn held(self) -> &'static str {
        match self {
            Self::C => {
                "z[o] = z[o] < LIMITS[o][0] ? LIMITS[o][0] : z[o] > LIMITS[o][1] ? LIMITS[o][1] : z[o];"
            }
            Self::Rust => "z[o] = z[o].clamp(LIMITS[o][0], LIMITS[o][1]);",
        }
    }
}
