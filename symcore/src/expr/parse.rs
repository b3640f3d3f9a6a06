//! Reads formulas from text.

use super::lex::{Token, tokens};
use super::{Exact, Expr, Lag, MOST_LAG, Node};
use crate::operator::{Binary, Op};
use crate::plugin::PluginError;

const MAX_BYTES: usize = 1_000_000;
/// Counted with formula operators and derived inputs written out.
pub(crate) const MAX_NODES: usize = 100_000;
/// Bounds the recursion of everything that walks a parsed formula.
const MAX_NESTING: usize = 200;

/// Text that is not a formula.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem} (at character {position})")]
pub struct ParseError {
    /// Where the problem is, in characters counted from 1.
    pub position: usize,
    /// What the problem is.
    pub problem: ParseProblem,
}

/// What is wrong with the text of a formula.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseProblem {
    /// A character that has no meaning in a formula.
    #[error("unexpected character {0:?}")]
    Character(char),
    /// Digits that do not spell a finite number.
    #[error("{0:?} is not a finite number")]
    Number(String),
    /// Something else had to come here.
    #[error("expected {0}")]
    Expected(&'static str),
    /// A name that is not one of the inputs.
    #[error("{0:?} is not an input")]
    UnknownInput(String),
    /// A function that could not be looked up.
    #[error(transparent)]
    Operator(Box<PluginError>),
    /// In a template, a call of something that is no operator has other arguments than inputs.
    #[error("{0:?} is not an operator, and a part to search for takes only the names of inputs")]
    Part(String),
    /// A power of `e`, which could be Euler's number or a constant to fit.
    #[error("write exp(x) for e^x, or give the constant another name than e")]
    Euler,
    /// A function called with the wrong number of arguments.
    #[error("{name} takes {expected} argument(s)")]
    Arity {
        /// The function.
        name: String,
        /// How many arguments it takes.
        expected: usize,
    },
    /// A `lag` or a `diff` that does not go back by a number of rows that it may.
    #[error("a lag is a whole number of rows from 1 to {MOST_LAG}, as in lag(y, 2)")]
    Lag,
    /// More text than a formula may have.
    #[error("a formula may have at most {MAX_BYTES} bytes, and {MAX_NODES} nodes once written out")]
    TooLong,
    /// More brackets, signs or powers inside one another than a formula may have.
    #[error("a formula may be nested at most {MAX_NESTING} deep")]
    TooDeep,
}

impl ParseError {
    pub(super) fn new(text: &str, offset: usize, problem: ParseProblem) -> Self {
        Self { position: text[..offset].chars().count() + 1, problem }
    }
}

impl Expr {
    /// Reads a formula whose inputs have the given names.
    ///
    /// It may use `+ - * / ^`, `pi`, the primitives and any registered operator. Whole numbers are
    /// exact, and numbers with a point or an exponent are parameters. A name that is not an
    /// identifier goes in backticks. `lag` and `diff` stand for inputs that are [lags](Lag).
    pub fn parse(text: &str, inputs: &[impl AsRef<str>]) -> Result<Self, ParseError> {
        Parser::parse(text, inputs, &Op::named)
    }
}

/// Finds the operator for a name that is not a primitive's.
pub(crate) type Lookup<'a> = &'a dyn Fn(&str) -> Result<Op, PluginError>;

/// A name in a template that is neither an input nor an operator.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Blank {
    /// `b`, or a [`Lag`] that is not among the inputs.
    Constant(String),
    /// `A[site]`
    PerLevel { name: String, category: String },
    /// `f(x, y)`
    Part { name: String, inputs: Vec<usize> },
}

impl Blank {
    pub(crate) fn name(&self) -> &str {
        let (Self::Constant(name) | Self::PerLevel { name, .. } | Self::Part { name, .. }) = self;
        name
    }
}

pub(crate) struct Parser<'a> {
    text: &'a str,
    inputs: Vec<&'a str>,
    lookup: Lookup<'a>,
    tokens: Vec<(usize, Token)>,
    next: usize,
    nesting: usize,
    /// How many rows earlier the columns are read, inside a `lag` or a `diff`.
    steps: usize,
    /// A `diff` reads its argument twice, so this may outgrow the text.
    atoms: usize,
    /// `None` where unknown names are errors.
    blanks: Option<Vec<Blank>>,
}

impl<'a> Parser<'a> {
    pub(crate) fn parse(
        text: &'a str,
        inputs: &'a [impl AsRef<str>],
        lookup: Lookup<'a>,
    ) -> Result<Expr, ParseError> {
        let (expr, _) = Self::run(text, inputs, lookup, None)?;
        // Printing adds brackets and spaces, and what is printed into a model file must load again.
        match Parser::run(&expr.text(inputs), inputs, lookup, None) {
            Ok(_) => Ok(expr),
            Err(error) => Err(ParseError { position: 1, ..error }),
        }
    }

    /// In the expression, the blanks are numbered as further inputs.
    pub(crate) fn parse_with_blanks(
        text: &'a str,
        inputs: &'a [impl AsRef<str>],
    ) -> Result<(Expr, Vec<Blank>), ParseError> {
        Self::run(text, inputs, &Op::named, Some(Vec::new()))
    }

    fn run(
        text: &'a str,
        inputs: &'a [impl AsRef<str>],
        lookup: Lookup<'a>,
        blanks: Option<Vec<Blank>>,
    ) -> Result<(Expr, Vec<Blank>), ParseError> {
        if text.len() > MAX_BYTES {
            return Err(ParseError::new(text, 0, ParseProblem::TooLong));
        }
        let inputs = inputs.iter().map(AsRef::as_ref).collect();
        let mut parser = Self {
            text,
            inputs,
            lookup,
            tokens: tokens(text)?,
            next: 0,
            nesting: 0,
            steps: 0,
            atoms: 0,
            blanks,
        };
        let expr = parser.sum()?;
        match parser.tokens[parser.next].1 {
            Token::End if expr.written_size() > MAX_NODES => {
                Err(parser.error(0, ParseProblem::TooLong))
            }
            Token::End => Ok((expr, parser.blanks.unwrap_or_default())),
            Token::Name(_) => Err(parser
                .expected("an operator such as *, or backticks around a name that has a space")),
            _ => Err(parser.expected("an operator")),
        }
    }

    fn sum(&mut self) -> Result<Expr, ParseError> {
        self.chain([('+', Binary::Add), ('-', Binary::Sub)], Self::product)
    }

    fn product(&mut self) -> Result<Expr, ParseError> {
        self.chain([('*', Binary::Mul), ('/', Binary::Div)], Self::signed)
    }

    fn chain(
        &mut self,
        operators: [(char, Binary); 2],
        operand: fn(&mut Self) -> Result<Expr, ParseError>,
    ) -> Result<Expr, ParseError> {
        let mut left = operand(self)?;
        while let Some((_, primitive)) = operators.into_iter().find(|(sign, _)| self.take(*sign)) {
            left = left.binary(primitive, operand(self)?);
        }
        Ok(left)
    }

    /// Every cycle of the grammar passes through here, so this is where nesting is counted.
    fn signed(&mut self) -> Result<Expr, ParseError> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.error(self.next, ParseProblem::TooDeep));
        }
        let expr = if self.take('-') {
            -self.signed()?
        } else if self.take('+') {
            self.signed()?
        } else {
            let base = self.atom()?;
            if self.take('^') { base.binary(Binary::Pow, self.signed()?) } else { base }
        };
        self.nesting -= 1;
        Ok(expr)
    }

    fn atom(&mut self) -> Result<Expr, ParseError> {
        let at = self.next;
        (self.next, self.atoms) = (at + 1, self.atoms + 1);
        match self.tokens[at].1.clone() {
            _ if self.atoms > MAX_BYTES => Err(self.error(at, ParseProblem::TooLong)),
            Token::Integer(exact) => Ok(exact.into()),
            Token::Real(value) => Ok(Expr::parameter(value)),
            Token::Symbol('(') => self.sum().and_then(|inner| self.close(inner)),
            Token::Name(name) if self.take('(') => self.call(at, name),
            Token::Name(name) if name == "pi" && !self.inputs.contains(&"pi") => {
                Ok(Exact::PI.into())
            }
            Token::Name(name) | Token::Quoted(name) if self.steps > 0 => {
                let name = Lag::of(&name, self.steps).to_string();
                Lag::named(&name).ok_or_else(|| self.error(at, ParseProblem::Lag))?;
                let input = self.input(at, name.clone()).map(Expr::input);
                input.or_else(|_| self.blank(at, Blank::Constant(name)))
            }
            Token::Name(name) if self.blanks.is_some() && self.take('[') => {
                let category = self.name()?;
                let blank = self.blank(at, Blank::PerLevel { name, category });
                if self.take(']') { blank } else { Err(self.expected("a closing square bracket")) }
            }
            Token::Name(name) => match self.input(at, name.clone()) {
                Err(_) if name == "e" && self.take('^') => Err(self.error(at, ParseProblem::Euler)),
                Err(_) => self.blank(at, Blank::Constant(name)),
                input => input.map(Expr::input),
            },
            Token::Quoted(name) => match self.input(at, name.clone()) {
                Err(_) if Lag::named(&name).is_some() => self.blank(at, Blank::Constant(name)),
                input => input.map(Expr::input),
            },
            _ => Err(self.error(at, ParseProblem::Expected("a number, a name or a bracket"))),
        }
    }

    fn input(&self, at: usize, name: String) -> Result<usize, ParseError> {
        let index = self.inputs.iter().position(|input| *input == name);
        index.ok_or_else(|| self.error(at, ParseProblem::UnknownInput(name)))
    }

    fn name(&mut self) -> Result<String, ParseError> {
        let (Token::Name(name) | Token::Quoted(name)) = self.tokens[self.next].1.clone() else {
            return Err(self.expected("the name of a column"));
        };
        self.next += 1;
        Ok(name)
    }

    fn blank(&mut self, at: usize, blank: Blank) -> Result<Expr, ParseError> {
        let Some(blanks) = &mut self.blanks else {
            return Err(self.error(at, ParseProblem::UnknownInput(blank.name().to_owned())));
        };
        let place = blanks.iter().position(|own| *own == blank).unwrap_or(blanks.len());
        blanks.extend((place == blanks.len()).then_some(blank));
        Ok(Expr::input(self.inputs.len() + place))
    }

    /// The rest of a call of something that is no operator.
    fn part(&mut self, at: usize, name: String) -> Result<Expr, ParseError> {
        let mut inputs = Vec::new();
        while inputs.is_empty() || self.take(',') {
            let input = match &self.tokens[self.next..] {
                [(_, Token::Name(lag)), (_, Token::Symbol('(')), ..] if lag == "lag" => {
                    match *self.atom()?.nodes() {
                        [Node::Input(input)] => Some(input),
                        _ => None,
                    }
                }
                _ => self.name().and_then(|input| self.input(self.next - 1, input)).ok(),
            };
            inputs.push(input.ok_or_else(|| self.error(at, ParseProblem::Part(name.clone())))?);
        }
        if !self.take(')') {
            return Err(self.error(at, ParseProblem::Part(name)));
        }
        self.blank(at, Blank::Part { name, inputs })
    }

    fn call(&mut self, at: usize, name: String) -> Result<Expr, ParseError> {
        // `pi()` is the constant even where an input has taken its name.
        if name == "pi" {
            return self.close(Exact::PI.into());
        }
        let op = Op::primitive(&name).map_or_else(|| (self.lookup)(&name), Ok);
        if matches!(op, Err(PluginError::Unknown { .. })) {
            match name.as_str() {
                "lag" => return self.lag(),
                "diff" => return self.diff(),
                _ if self.blanks.is_some() => return self.part(at, name),
                _ => {}
            }
        }
        let op = op.map_err(|error| self.error(at, ParseProblem::Operator(error.into())))?;
        let mut arguments = vec![self.sum()?];
        while self.take(',') {
            arguments.push(self.sum()?);
        }
        let arity = || self.error(at, ParseProblem::Arity { name, expected: op.arity().count() });
        let call = Expr::apply(&op, arguments).ok_or_else(arity)?;
        self.close(call)
    }

    /// The rest of `lag(f, k)`. The names in `f` depend on `k`, so that is read first.
    fn lag(&mut self) -> Result<Expr, ParseError> {
        let mut depth = 0;
        let ends_argument = |(_, token): &(usize, Token)| {
            depth +=
                i32::from(*token == Token::Symbol('(')) - i32::from(*token == Token::Symbol(')'));
            depth < 0 || depth == 0 && *token == Token::Symbol(',') || *token == Token::End
        };
        let end = self.next + self.tokens[self.next..].iter().position(ends_argument).unwrap_or(0);
        let steps = match &self.tokens[end..] {
            [(_, Token::Symbol(',')), (_, Token::Integer(steps)), ..] => steps.value() as usize,
            [(_, Token::Symbol(',')), ..] => 0,
            _ => 1,
        };
        if !(1..=MOST_LAG).contains(&steps) {
            return Err(self.error(end + 1, ParseProblem::Lag));
        }
        let earlier = self.earlier(steps)?;
        self.next += usize::from(self.take(','));
        self.close(earlier)
    }

    /// The rest of `diff(f)`.
    fn diff(&mut self) -> Result<Expr, ParseError> {
        let (start, now) = (self.next, self.sum()?);
        self.next = start;
        let earlier = self.earlier(1)?;
        self.close(now - earlier)
    }

    fn earlier(&mut self, steps: usize) -> Result<Expr, ParseError> {
        self.steps += steps;
        let expr = self.sum()?;
        self.steps -= steps;
        Ok(expr)
    }

    fn close(&mut self, inner: Expr) -> Result<Expr, ParseError> {
        if self.take(')') { Ok(inner) } else { Err(self.expected("a closing bracket")) }
    }

    fn take(&mut self, symbol: char) -> bool {
        let found = self.tokens[self.next].1 == Token::Symbol(symbol);
        self.next += usize::from(found);
        found
    }

    fn expected(&self, what: &'static str) -> ParseError {
        self.error(self.next, ParseProblem::Expected(what))
    }

    fn error(&self, token: usize, problem: ParseProblem) -> ParseError {
        ParseError::new(self.text, self.tokens[token].0, problem)
    }
}
