//! The options that say which formulas a search may return.

use super::{Set, assignment};
use crate::{Formula, Grammar, Operator, PluginError};

#[derive(clap::Args)]
#[command(next_help_heading = "Formulas")]
pub struct GrammarOptions {
    /// The operators to use [default: +,-,*,/,^,sqrt,exp,log,sin,cos]
    ///
    /// There are also tan, tanh, asin, acos, atan, abs, step, min, max, square, cube, inv, ln, log10,
    /// sinh, cosh, relu and sigmoid.
    #[arg(long, value_name = "NAMES", value_delimiter = ',', allow_hyphen_values = true)]
    operators: Vec<String>,
    /// Define one more operator to use, such as 'gauss(x)=exp(-x^2)'
    #[arg(long, value_name = "DEFINITION")]
    define: Vec<Formula>,
    /// The highest complexity: the sum of the costs of a formula's nodes [default: 60]
    #[arg(long, value_name = "N")]
    max_size: Option<usize>,
    /// The most operators on a path from the root to a leaf
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most fitted constants
    #[arg(long, value_name = "N")]
    max_constants: Option<usize>,
    /// The cost of an operator, such as sin=3 [default: 1]
    #[arg(long, value_name = "NAME=N", value_parser = assignment::<usize>, allow_hyphen_values = true)]
    cost: Vec<(String, usize)>,
    /// The cost of a constant [default: 1]
    #[arg(long, value_name = "N")]
    constant_cost: Option<usize>,
    /// The cost of an input [default: 1]
    #[arg(long, value_name = "N")]
    variable_cost: Option<usize>,
    /// The highest complexity of each argument of an operator, -1 for any: sin=3, '^=-1,1'
    #[arg(long, value_name = "NAME=N[,N]", value_parser = limits, allow_hyphen_values = true)]
    limit: Vec<(String, Vec<Option<usize>>)>,
    /// How many times one operator may be stacked inside another: sin:sin=0
    #[arg(long, value_name = "OUTER:INNER=N", value_parser = nesting, allow_hyphen_values = true)]
    nest: Vec<(String, String, usize)>,
}

impl GrammarOptions {
    pub fn grammar(&self) -> Result<Grammar, PluginError> {
        let is_defined = |name: &&str| self.define.iter().any(|f| f.name() == *name);
        let names = self
            .operators
            .iter()
            .flat_map(|names| names.split_whitespace())
            .filter(|name| !is_defined(name));
        let grammar =
            if self.operators.is_empty() { Grammar::default() } else { Grammar::named(names)? };
        Ok(grammar
            .set(self.define.iter().cloned(), Grammar::with)
            .set(self.max_size, Grammar::max_size)
            .set(self.max_depth, Grammar::max_depth)
            .set(self.max_constants, Grammar::max_constants)
            .set(self.constant_cost, Grammar::constant_cost)
            .set(self.variable_cost, Grammar::variable_cost)
            .set(&self.cost, |grammar, (name, cost)| grammar.cost(name, *cost))
            .set(&self.limit, |grammar, (name, limits)| {
                grammar.argument_limits(name, limits.clone())
            })
            .set(&self.nest, |grammar, (outer, inner, most)| {
                grammar.nesting_limit(outer, inner, *most)
            }))
    }
}

fn limits(text: &str) -> Result<(String, Vec<Option<usize>>), String> {
    let (name, list) = assignment::<String>(text)?;
    let limit = |text: &str| match text.trim() {
        "-1" => Ok(None),
        number => {
            number.parse().map(Some).map_err(|_| format!("{number:?} is neither a size nor -1"))
        }
    };
    Ok((name, list.split(',').map(limit).collect::<Result<_, _>>()?))
}

fn nesting(text: &str) -> Result<(String, String, usize), String> {
    let (names, most) = assignment(text)?;
    let (outer, inner) = names.split_once(':').ok_or("expected two operators with : between")?;
    Ok((outer.trim().to_owned(), inner.trim().to_owned(), most))
}
