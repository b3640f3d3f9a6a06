//! Splits the text of a formula into tokens.

use super::{Exact, ParseError, ParseProblem};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Integer(Exact),
    Real(f64),
    Name(String),
    /// A name in backticks, which is always an input.
    Quoted(String),
    Symbol(char),
    End,
}

/// Whether `name` can be written without backticks.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(starts_name) && name.chars().all(continues_name)
}

/// Each name that follows a square bracket. Unlike a parse, this needs no knowledge of the inputs.
pub(crate) fn category_names(text: &str) -> Vec<String> {
    let name = |pair: &[(usize, Token)]| match pair {
        [(_, Token::Symbol('[')), (_, Token::Name(name) | Token::Quoted(name))] => {
            Some(name.clone())
        }
        _ => None,
    };
    let mut names: Vec<String> =
        tokens(text).unwrap_or_default().windows(2).filter_map(name).collect();
    names.sort();
    names.dedup();
    names
}

/// A call such as `u(t - lag)` in the text of a formula.
#[cfg(feature = "dynamics")]
pub(crate) struct DelayedName {
    pub bytes: std::ops::Range<usize>,
    pub name: String,
    /// A name or a number, as it was written.
    pub delay: String,
}

/// Each name that is called with the `time` less a name or a number.
#[cfg(feature = "dynamics")]
pub(crate) fn delayed_names(text: &str, time: &str) -> Vec<DelayedName> {
    use Token::{Integer, Name, Quoted, Real, Symbol};
    let call = |tokens: &[(usize, Token); 6]| match tokens {
        [
            (start, Name(name) | Quoted(name)),
            (_, Symbol('(')),
            (_, Name(own) | Quoted(own)),
            (_, Symbol('-')),
            (delay, Name(_) | Integer(_) | Real(_)),
            (end, Symbol(')')),
        ] if own == time => {
            let delay = text[*delay..*end].trim_end().to_owned();
            Some(DelayedName { bytes: *start..end + 1, name: name.clone(), delay })
        }
        _ => None,
    };
    tokens(text).unwrap_or_default().array_windows().filter_map(call).collect()
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn continues_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of `text`, each with its byte offset. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token)>, ParseError> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let offset = text.len() - rest.len();
        let (token, length) = match first {
            '*' if rest.starts_with("**") => Ok((Token::Symbol('^'), 2)),
            '+' | '-' | '*' | '/' | '^' | '(' | ')' | '[' | ']' | ',' => {
                Ok((Token::Symbol(first), 1))
            }
            '0'..='9' | '.' => number(rest),
            '`' => quoted(rest),
            _ if starts_name(first) => {
                let length = rest.find(|c| !continues_name(c)).unwrap_or(rest.len());
                Ok((Token::Name(rest[..length].to_owned()), length))
            }
            '=' => Err(ParseProblem::Expected("only the right-hand side, without =")),
            _ => Err(ParseProblem::Character(first)),
        }
        .map_err(|problem| ParseError::new(text, offset, problem))?;
        tokens.push((offset, token));
        rest = rest[length..].trim_start();
    }
    tokens.push((text.len(), Token::End));
    Ok(tokens)
}

fn number(text: &str) -> Result<(Token, usize), ParseProblem> {
    let mut previous = ' ';
    let ends_number = |c: char| {
        let signs_exponent = matches!((previous, c), ('e' | 'E', '+' | '-'));
        previous = c;
        !(c.is_ascii_digit() || matches!(c, '.' | 'e' | 'E') || signs_exponent)
    };
    let digits = &text[..text.find(ends_number).unwrap_or(text.len())];
    let integer = digits.parse().ok().and_then(|n| Exact::new(n, 1, 0)).map(Token::Integer);
    let real = || digits.parse().ok().filter(|x: &f64| x.is_finite()).map(Token::Real);
    let token = integer.or_else(real).ok_or_else(|| ParseProblem::Number(digits.to_owned()))?;
    Ok((token, digits.len()))
}

/// Inside backticks, two backticks stand for one.
fn quoted(text: &str) -> Result<(Token, usize), ParseProblem> {
    let mut end = 0;
    while text[end..].starts_with('`') {
        end += text[end + 1..].find('`').ok_or(ParseProblem::Expected("a closing backtick"))? + 2;
    }
    Ok((Token::Quoted(text[1..end - 1].replace("``", "`")), end))
}
