//! The sections of a page about a table: its classes, and each front.

use symcore::{Classifier, Dataset, Front, Member, Model};

use super::plot::{Plot, PlotError};
use super::quality::Quality;
use super::readable::{Readable, details};
use super::{classes, contenders, escaped, figure, further_losses, groups};

/// `row_numbers` are what the page calls the rows.
pub(super) fn of_model(
    model: &Model,
    data: &Dataset,
    row_numbers: &[usize],
) -> Result<String, PlotError> {
    let (readable, mut html) = (Readable::new(data)?, String::new());
    if let Some(classifier) = model.classifier() {
        html += &of_classes(&classifier, data)?;
    }
    for (place, front) in model.fronts().iter().enumerate() {
        let quality = Quality::new(model, place, data)?;
        let lines = quality.lines(front, |row| row_numbers.get(row).copied().unwrap_or(row + 1));
        let figures = figures(front, &model.rows_for(place, data)?, &quality.strays)?;
        html += &of_front(front, &lines.join(" "), &figures, &readable);
    }
    Ok(html)
}

fn of_classes(classifier: &Classifier, data: &Dataset) -> Result<String, PlotError> {
    let confusion = classifier.confusion(data)?;
    let boundary = Plot::boundary(classifier, &data.select(&data.counted_rows())?)?;
    Ok(format!(
        "<h2>Classes</h2>\n<p>{} {}</p>\n{}<div class=\"plots\">\n{}</div>\n",
        classes::accuracy(&confusion, "fitted"),
        escaped(&classes::reading(classifier)),
        grid(&classes::cells(classifier, &confusion)),
        boundary.map_or(Ok(String::new()), |plot| figure("The boundary", &plot))?,
    ))
}

fn of_front(front: &Front, quality: &str, figures: &str, readable: &Readable) -> String {
    let chosen @ Member { complexity, loss, .. } = front.chosen();
    let (target, quality) = (escaped(front.target()), escaped(quality));
    let statement = readable.typeset(chosen);
    let notes =
        String::from_iter(details(chosen).map(|note| format!("<li>{}</li>", escaped(&note))));
    let notes = match notes.is_empty() {
        true => notes,
        false => format!("<h3>Constants and derived inputs</h3>\n<ul>{notes}</ul>\n"),
    };
    format!(
        "<h2>{target}</h2>\n<div class=\"scrolls\">{statement}</div>\n\
         <p>Complexity {complexity}, loss {loss:.4e}. {quality}</p>\n{notes}{}{}\
         <div class=\"plots\">\n{figures}</div>\n<h3>The best equation of each size</h3>\n{}\n",
        grid(&groups::cells(chosen)),
        alternatives(front, readable),
        table(front, readable),
    )
}

fn figures(front: &Front, data: &Dataset, strays: &[usize]) -> Result<String, PlotError> {
    let (equation, counted) = (&front.chosen().equation, data.counted_rows());
    let strays = strays.iter().filter_map(|row| counted.binary_search(row).ok());
    let (data, strays) = (&data.select(&counted)?, &Vec::from_iter(strays));
    let plots = [
        Plot::banded_curve(front, data, strays)?.map(|plot| ("The fitted curve", plot)),
        Plot::curves(equation, data)?.map(|plot| ("The curves of the first groups", plot)),
        Some(("The front", Plot::front(front))),
        Some(("Predicted against actual", Plot::predictions(equation, data)?.marked(strays))),
        Some(("Residuals", Plot::residuals(equation, data)?.marked(strays))),
    ];
    plots.into_iter().flatten().map(|(caption, plot)| figure(caption, &plot)).collect()
}

/// A table whose first row is its heading, or nothing if there are no rows.
pub(super) fn grid(cells: &[Vec<String>]) -> String {
    let row = |(place, cells): (usize, &Vec<String>)| {
        let tag = if place == 0 { "th" } else { "td" };
        let cells = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell)));
        format!("<tr>{}</tr>\n", String::from_iter(cells))
    };
    let rows = String::from_iter(cells.iter().enumerate().map(row));
    if rows.is_empty() { rows } else { format!("<table>\n{rows}</table>\n") }
}

fn alternatives(front: &Front, readable: &Readable) -> String {
    let row = |member: &Member| {
        let formula = escaped(&readable.formula(member));
        format!("<tr><td>{:.3}</td><td><code>{formula}</code></td></tr>\n", front.weight(member))
    };
    let rows: String = contenders(front).map(row).collect();
    if rows.is_empty() {
        return rows;
    }
    format!(
        "<h3>The rows allow each of these</h3>\n<table>\n<tr><th>weight</th><th>equation</th></tr>\n{rows}</table>\n"
    )
}

fn table(front: &Front, readable: &Readable) -> String {
    let further = further_losses(front);
    let row = |member: &Member| {
        let losses =
            [member.loss].into_iter().chain(further.iter().filter_map(|(_, loss)| loss(member)));
        let losses: String = losses.map(|loss| format!("<td>{loss:.4e}</td>")).collect();
        let class = if member == front.chosen() { " class=\"chosen\"" } else { "" };
        let formula = escaped(&readable.formula(member));
        format!(
            "<tr{class}><td>{}</td>{losses}<td><code>{formula}</code></td></tr>\n",
            member.complexity
        )
    };
    let headings: String =
        further.iter().map(|(heading, _)| format!("<th>{heading}</th>")).collect();
    let rows: String = front.members().iter().map(row).collect();
    format!(
        "<table>\n<tr><th>size</th><th>loss</th>{headings}<th>equation</th></tr>\n{rows}</table>"
    )
}
