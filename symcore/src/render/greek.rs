//! The Greek letters, by their names.

const SMALL: &str = "αβγδεζηθικλμνξοπρστυφχψω";
const NAMES: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi \
    omicron pi rho sigma tau upsilon phi chi psi omega";
/// Other shapes of the same letters, such as the micro sign, each before its usual one.
const VARIANTS: [(char, char); 6] =
    [('\u{b5}', 'μ'), ('ϵ', 'ε'), ('ϑ', 'θ'), ('ϕ', 'φ'), ('ς', 'σ'), ('∆', 'δ')];

/// Such as `theta`, or `Delta` for a capital.
pub(super) fn name(letter: char) -> Option<String> {
    let usual = VARIANTS.iter().find(|(own, _)| *own == letter).map_or(letter, |(_, usual)| *usual);
    let small = usual.to_lowercase().next()?;
    let name = NAMES.split_whitespace().nth(SMALL.chars().position(|own| own == small)?)?;
    let is_capital = letter.is_uppercase() || letter == '∆';
    Some(if is_capital { name[..1].to_uppercase() + &name[1..] } else { name.to_owned() })
}

/// The digit that a subscript such as that of `ω₀` shows, or else the character itself.
pub(super) fn unsubscripted(character: char) -> char {
    let digit = u32::from(character).checked_sub('₀'.into());
    digit.and_then(|digit| char::from_digit(digit, 10)).unwrap_or(character)
}
