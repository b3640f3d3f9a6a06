//! Which formulas a search may return, and how complex each one is.

mod settings;

pub use settings::{GrammarSettings, NestingLimit};

use crate::expr::{Exact, Expr, Node};
use crate::operator::{Binary, Op, Unary};
use crate::plugin::PluginError;
use crate::settings_error::SettingsError;

/// The most that `max_size` can be set to.
const LARGEST_SIZE: usize = 1000;

/// The operators that formulas may use, their costs, and the limits that formulas must obey.
///
/// A formula's *complexity* is the sum of the costs of its nodes, and every size limit counts
/// complexity. The default is `+ - * / ^ sqrt exp log sin cos`, all costs 1, and a size of at most
/// 60. Unless that size is set, a search adds room for a sum over all inputs where it needs more.
///
/// ```
/// use symcore::{Expr, Grammar};
///
/// let grammar = Grammar::default().cost("sin", 3).argument_limits("sin", [Some(3)]);
/// let parse = |text| Expr::parse(text, &["x"]);
/// assert_eq!(grammar.complexity(&parse("sin(x + 1)")?), Some(6));
/// assert_eq!(grammar.complexity(&parse("sin(2*x + 1)")?), None);
/// # Ok::<(), symcore::ParseError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grammar {
    rules: Vec<Rule>,
    nesting: Vec<Nesting>,
    constant_cost: usize,
    variable_cost: usize,
    max_size: usize,
    /// Whether that is only the default, which a wide table raises.
    is_size_open: bool,
    max_depth: usize,
    max_constants: usize,
    /// The first setting that could not be applied, kept for [`Self::check`] to report.
    mistake: Option<SettingsError>,
}

#[derive(Clone, Debug)]
struct Rule {
    op: Op,
    cost: usize,
    argument_limits: [usize; 2],
    /// Set if the operator is a formula that only raises its argument to this power.
    power: Option<Exact>,
}

#[derive(Clone, Debug)]
struct Nesting {
    outer: Op,
    inner: Op,
    most: usize,
}

impl Default for Grammar {
    fn default() -> Self {
        let binary = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Pow];
        let unary = [Unary::Sqrt, Unary::Exp, Unary::Log, Unary::Sin, Unary::Cos];
        Self::new(binary.map(Op::from).into_iter().chain(unary.map(Op::from)))
    }
}

impl Grammar {
    /// These operators and no others, with the default costs and limits.
    pub fn new(operators: impl IntoIterator<Item = Op>) -> Self {
        let empty = Self {
            rules: Vec::new(),
            nesting: Vec::new(),
            constant_cost: 1,
            variable_cost: 1,
            max_size: 60,
            is_size_open: true,
            max_depth: usize::MAX,
            max_constants: usize::MAX,
            mistake: None,
        };
        operators.into_iter().fold(empty, Self::with)
    }

    /// The registered operators of these names and no others.
    pub fn named(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, PluginError> {
        let operators = names.into_iter().map(|name| Op::named(name.as_ref()));
        Ok(Self::new(operators.collect::<Result<Vec<_>, _>>()?))
    }

    /// Every primitive and these further operators, without limits.
    pub(crate) fn unlimited<'a>(operators: impl Iterator<Item = &'a Op>) -> Self {
        let primitives = Binary::ALL.map(Op::from).into_iter().chain(Unary::ALL.map(Op::from));
        Self::new(primitives.chain(operators.cloned())).max_size(usize::MAX)
    }

    /// Allows one more operator, which need not be registered.
    pub fn with(mut self, op: impl Into<Op>) -> Self {
        let op = spelled(&op.into()).clone();
        match self.rule(&op) {
            Some(rule) if is_same(&rule.op, &op) => {}
            Some(_) => self.note(duplicate(&op).into()),
            None => self.rules.push(Rule::new(op)),
        }
        self
    }

    /// Sets what an operator adds to the complexity: 1 or more.
    pub fn cost(mut self, operator: &str, cost: usize) -> Self {
        if let Some(rule) = self.rule_named(operator) {
            rule.cost = cost;
        }
        self
    }

    /// Sets what each constant adds to the complexity: 1 or more.
    pub fn constant_cost(self, constant_cost: usize) -> Self {
        Self { constant_cost, ..self }
    }

    /// Sets what each use of an input adds to the complexity: 1 or more.
    pub fn variable_cost(self, variable_cost: usize) -> Self {
        Self { variable_cost, ..self }
    }

    /// Limits a formula's complexity, to at most 1000.
    pub fn max_size(self, max_size: usize) -> Self {
        Self { max_size, is_size_open: false, ..self }
    }

    /// Limits the operators on any path from the root to a leaf: `x` has depth 0, `x + 1` depth 1.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Limits the number of fitted constants. Exact ones, such as the 2 in `x^2`, do not count.
    pub fn max_constants(self, max_constants: usize) -> Self {
        Self { max_constants, ..self }
    }

    /// Limits the complexity of each argument of an operator. `None` is no limit, so
    /// `("^", [None, Some(1)])` admits any base and only a leaf as the exponent.
    pub fn argument_limits(
        mut self,
        operator: &str,
        limits: impl IntoIterator<Item = Option<usize>>,
    ) -> Self {
        let limits: Vec<usize> =
            limits.into_iter().map(|most| most.unwrap_or(usize::MAX)).collect();
        let Some(rule) = self.rule_named(operator) else { return self };
        let expected = rule.op.arity().count();
        if limits.len() == expected {
            rule.argument_limits[..expected].copy_from_slice(&limits);
        } else {
            self.note(SettingsError::LimitCount { operator: operator.to_owned(), expected });
        }
        self
    }

    /// Limits how many times `inner` may be stacked inside the arguments of `outer`.
    ///
    /// `("sin", "cos", 0)` bans `sin(cos(x))`. With 1 it admits that and `sin(cos(x) + cos(y))`,
    /// but not `sin(cos(cos(x)))`.
    pub fn nesting_limit(mut self, outer: &str, inner: &str, most: usize) -> Self {
        let [outer, inner] = [outer, inner].map(|name| Some(self.rule_named(name)?.op.clone()));
        self.nesting.extend(outer.zip(inner).map(|(outer, inner)| Nesting { outer, inner, most }));
        self
    }

    /// The operators that are allowed. Where `-` is, so is a leading minus sign.
    pub fn operators(&self) -> impl ExactSizeIterator<Item = &Op> + Clone {
        self.rules.iter().map(|rule| &rule.op)
    }

    /// Whether formulas may use this operator.
    pub fn allows(&self, op: impl Into<Op>) -> bool {
        self.rule(&op.into()).is_some()
    }

    pub(crate) fn allows_any_argument(&self, op: impl Into<Op>) -> bool {
        self.rule(&op.into()).is_some_and(|rule| rule.argument_limits == [usize::MAX; 2])
    }

    /// The complexity of `expr`, or `None` if it uses another operator or breaks a limit.
    pub fn complexity(&self, expr: &Expr) -> Option<usize> {
        let (size, depth) = self.measure(expr)?;
        let fits = size <= self.max_size
            && depth <= self.max_depth
            && expr.parameters().len() <= self.max_constants;
        fits.then_some(size)
    }

    /// The complexity and depth of a part of a formula, if it obeys the limits on operators.
    pub(crate) fn measure(&self, expr: &Expr) -> Option<(usize, usize)> {
        let mut stack: Vec<(usize, usize)> = Vec::with_capacity(8);
        for node in expr.nodes() {
            let measured = match node {
                Node::Input(_) => (self.variable_cost, 0),
                Node::Exact(_) | Node::Parameter(_) => (self.constant_cost, 0),
                Node::Apply(op) => {
                    let rule = self.rule(op)?;
                    let (mut size, mut depth) = (rule.cost, 0);
                    // What follows a leading minus sign is limited like what follows any other.
                    let limits = &rule.argument_limits[..rule.op.arity().count()];
                    for &limit in limits.iter().rev().take(node.arity()) {
                        let (inner_size, inner_depth) = stack.pop()?;
                        if inner_size > limit {
                            return None;
                        }
                        (size, depth) =
                            (size.saturating_add(inner_size), depth.max(inner_depth + 1));
                    }
                    (size, depth)
                }
            };
            stack.push(measured);
        }
        stack.pop().filter(|_| self.nesting.iter().all(|limit| limit.admits(expr)))
    }

    /// The same, with only the operators that `keep` accepts and at most this complexity.
    pub(crate) fn narrowed(&self, keep: impl Fn(&Op) -> bool, max_size: usize) -> Self {
        let mut narrowed = self.clone().max_size(self.max_size.min(max_size));
        narrowed.rules.retain(|rule| keep(&rule.op));
        narrowed
    }

    /// With room for this many nodes and a little more, unless its size was set.
    pub(crate) fn with_room_for(&self, nodes: usize) -> Self {
        let room =
            self.typical_size(nodes + 20).clamp(self.max_size.min(LARGEST_SIZE), LARGEST_SIZE);
        if self.is_size_open { self.clone().max_size(room) } else { self.clone() }
    }

    /// The complexity of an expression of this many nodes, at the mean of the costs.
    pub(crate) fn typical_size(&self, nodes: usize) -> usize {
        let cheapest_leaf = self.variable_cost.min(self.constant_cost);
        let costs = [self.variable_cost, self.constant_cost]
            .map(|cost| if cost > self.max_size { cheapest_leaf } else { cost });
        let operators = self
            .rules
            .iter()
            .map(|rule| rule.cost.min(self.max_size))
            .sum::<usize>()
            .div_ceil(self.rules.len().max(1));
        nodes.saturating_mul(costs[0] + costs[1] + 2 * operators.max(1)) / 4
    }

    /// The operators that only raise their argument to a power, such as `square`, with that power.
    pub(crate) fn powers(&self) -> impl Iterator<Item = (&Op, Exact)> {
        self.rules.iter().filter_map(|rule| Some((&rule.op, rule.power?)))
    }

    pub(crate) fn admits_size(&self, size: usize) -> bool {
        size <= self.max_size
    }

    /// Each of its settings in words, for a checkpoint to compare.
    pub(crate) fn description(&self) -> [(&'static str, String); 6] {
        let limit =
            |most: usize| if most == usize::MAX { "any".to_owned() } else { most.to_string() };
        let rule = |Rule { op, cost, argument_limits: [first, second], .. }: &Rule| {
            let mut text = op.formula().map_or(op.name().to_owned(), ToString::to_string);
            text.extend((*cost != 1).then(|| format!(" cost {cost}")));
            text.extend(
                (first.min(second) != &usize::MAX)
                    .then(|| format!(" limit {},{}", limit(*first), limit(*second))),
            );
            text
        };
        let nesting =
            |Nesting { outer, inner, most }: &Nesting| format!("{outer:?}:{inner:?}={most}");
        [
            (
                "the operators",
                format!("[{}]", Vec::from_iter(self.rules.iter().map(rule)).join(", ")),
            ),
            (
                "the nesting limits",
                format!("[{}]", Vec::from_iter(self.nesting.iter().map(nesting)).join(", ")),
            ),
            (
                "the costs of constants and variables",
                format!("{} and {}", self.constant_cost, self.variable_cost),
            ),
            ("the maximum size", limit(self.max_size)),
            ("the maximum depth", limit(self.max_depth)),
            ("the maximum number of constants", limit(self.max_constants)),
        ]
    }

    /// Reports a setting that is mistaken, or that leaves no room for any formula.
    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone());
        }
        SettingsError::within("the cost of a constant", self.constant_cost, 1..=usize::MAX)?;
        SettingsError::within("the cost of a variable", self.variable_cost, 1..=usize::MAX)?;
        let has_constants = self.max_constants > 0;
        let leaf =
            self.variable_cost.min(if has_constants { self.constant_cost } else { usize::MAX });
        SettingsError::within("the maximum size", self.max_size, leaf..=LARGEST_SIZE)?;
        for Rule { op, cost, argument_limits, .. } in &self.rules {
            op.check_name()?;
            SettingsError::within(&format!("the cost of {op:?}"), *cost, 1..=usize::MAX)?;
            let tightest = argument_limits[0].min(argument_limits[1]);
            let setting = format!("the size limit on an argument of {op:?}");
            SettingsError::within(&setting, tightest, leaf..=usize::MAX)?;
            // A model file names a native operator and nothing more, so the name must be its own.
            match Op::stored_as(op.name()) {
                Ok(registered) if !is_same(&registered, op) => return Err(duplicate(op).into()),
                Ok(_) | Err(PluginError::Unknown { .. }) => {}
                Err(other) => return Err(other.into()),
            }
        }
        Ok(())
    }

    fn rule(&self, op: &Op) -> Option<&Rule> {
        let op = spelled(op);
        self.rules.iter().find(|rule| rule.op == *op)
    }

    fn rule_named(&mut self, name: &str) -> Option<&mut Rule> {
        let index = self.rules.iter().position(|rule| rule.op.name() == name);
        if index.is_none() {
            self.note(SettingsError::NotAllowed(name.to_owned()));
        }
        self.rules.get_mut(index?)
    }

    fn note(&mut self, mistake: SettingsError) {
        self.mistake.get_or_insert(mistake);
    }
}

impl Rule {
    fn new(op: Op) -> Self {
        Self {
            cost: if let Op::Custom(operator) = &op { operator.cost() } else { 1 },
            argument_limits: [usize::MAX; 2],
            power: op.formula().and_then(|formula| formula.as_power()),
            op,
        }
    }
}

impl Nesting {
    fn admits(&self, expr: &Expr) -> bool {
        let mut stacked: Vec<usize> = Vec::new();
        expr.nodes().iter().all(|node| {
            let inside = stacked.drain(stacked.len() - node.arity()..).max().unwrap_or(0);
            let is = |wanted: &Op| matches!(node, Node::Apply(op) if spelled(op) == wanted);
            stacked.push(inside + usize::from(is(&self.inner)));
            !is(&self.outer) || inside <= self.most
        })
    }
}

/// A leading minus sign counts as `-`.
fn spelled(op: &Op) -> &Op {
    if matches!(op, Op::Unary(Unary::Neg)) { &Op::Binary(Binary::Sub) } else { op }
}

/// Whether two operators of one name are the same operator.
fn is_same(a: &Op, b: &Op) -> bool {
    match (a, b, a.formula().zip(b.formula())) {
        (.., Some((a, b))) => a.means_the_same_as(b),
        (Op::Custom(a), Op::Custom(b), None) => {
            let arguments = &["a", "b"][..a.arity().count()];
            a.arity() == b.arity() && a.sympy(arguments) == b.sympy(arguments)
        }
        _ => a == b,
    }
}

fn duplicate(op: &Op) -> PluginError {
    PluginError::Duplicate { kind: "operator", name: op.name().to_owned() }
}
