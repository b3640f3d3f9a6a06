//! The sections of a page about a table: its classes, and each front.

use symcore::{Classifier, Dataset, Front, Member, Model};

use super::analysis::Analysis;
use super::plot::{Plot, PlotError};
use super::quality::Quality;
use super::readable::Readable;
use super::{classes, contenders, escaped, figure, further_losses, groups};

/// `row_numbers` are what the page calls the rows.
pub(super) fn of_model(
    model: &Model,
    data: &Dataset,
    (row_numbers, analyses): (&[usize], &[Analysis]),
) -> Result<String, PlotError> {
    let (readable, mut html) = (Readable::new(data)?, String::new());
    if let Some(classifier) = model.classifier() {
        html += &of_classes(&classifier, data)?;
    }
    for (place, front) in model.fronts().iter().enumerate() {
        let quality = Quality::new(model, place, data)?;
        let analysis = &analyses.get(place).cloned().unwrap_or_default();
        let number = |row: usize| row_numbers.get(row).copied().unwrap_or(row + 1);
        let lines = quality.lines(front, analysis.shown(front), number);
        let plots = plots(front, &model.rows_for(place, data)?)?;
        let figures: Result<String, _> =
            plots.iter().map(|(caption, plot)| figure(caption, plot)).collect();
        html += &of_front(front, analysis, &lines.join(" "), &figures?, &readable);
    }
    Ok(html)
}

pub(super) fn first_plot(model: &Model, data: &Dataset) -> Result<Plot, PlotError> {
    let counted = data.select(&data.counted_rows())?;
    match model.classifier().map(|own| Plot::boundary(&own, &counted)).transpose()?.flatten() {
        Some(boundary) => Ok(boundary),
        None => Ok(plots(&model.fronts()[0], &model.rows_for(0, data)?)?.swap_remove(0).1),
    }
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

fn of_front(
    front: &Front,
    analysis: &Analysis,
    quality: &str,
    figures: &str,
    readable: &Readable,
) -> String {
    let (Member { complexity, loss, .. }, chosen) = (front.chosen(), analysis.shown(front));
    let (target, quality) = (escaped(front.target()), escaped(quality));
    let statement = readable.typeset(chosen);
    let notes = String::from_iter(
        analysis.details(front).map(|note| format!("<li>{}</li>", escaped(&note))),
    );
    let notes = match notes.is_empty() {
        true => notes,
        false => format!("<h3>Constants and derived inputs</h3>\n<ul>{notes}</ul>\n"),
    };
    format!(
        "<h2>{target}</h2>\n<div class=\"scrolls\">{statement}</div>\n\
         <p>Complexity {complexity}, loss {loss:.4e}. {quality}</p>\n{notes}{}{}{}\
         <div class=\"plots\">\n{figures}</div>\n<h3>The best equation of each size</h3>\n{}\n",
        grid(&groups::cells(chosen)),
        alternatives(front, readable),
        comparisons(analysis),
        table(front, readable),
    )
}

fn comparisons(analysis: &Analysis) -> String {
    let curve = analysis.other_curve().map(|(heading, lines)| {
        let items =
            String::from_iter(lines.iter().map(|line| format!("<li>{}</li>", escaped(line))));
        format!("<p>{}</p>\n<ul>{items}</ul>\n", escaped(&heading))
    });
    let rivals = grid(&analysis.rival_cells());
    let heading = if rivals.is_empty() { "" } else { "<h3>Rivals</h3>\n" };
    format!("{}{heading}{rivals}", curve.unwrap_or_default())
}

/// Each with its caption. The first says most.
fn plots(front: &Front, data: &Dataset) -> Result<Vec<(&'static str, Plot)>, PlotError> {
    let (equation, counted, kept) =
        (&front.chosen().equation, data.counted_rows(), front.kept_rows(data));
    let is_aside = |&place: &usize| kept.binary_search(&counted[place]).is_err();
    let (limits, strays): (Vec<usize>, Vec<usize>) = (0..counted.len())
        .filter(is_aside)
        .partition(|&place| data.limit(counted[place]).is_some());
    let data = &data.select(&counted)?;
    let marked = |plot: Plot| plot.marked([("set aside", &strays), ("limits", &limits)]);
    let plots = [
        Plot::banded_curve(front, data)?.map(|plot| ("The fitted curve", marked(plot))),
        Plot::curves(equation, data)?.map(|plot| ("The curves of the first groups", plot)),
        Some(("Predicted against actual", marked(Plot::predictions(equation, data)?))),
        Some(("Residuals", marked(Plot::residuals(equation, data)?))),
        (front.members().len() > 1).then(|| ("The front", Plot::front(front))),
    ];
    Ok(plots.into_iter().flatten().collect())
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
