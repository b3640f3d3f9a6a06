//! Rows in steps of time: `lag`, `diff` and `--lags`.

use crate::desk::Desk;

/// A census of two islands, where `n` doubles and gains 1 each year. Nobody counted in 2005.
fn census() -> Vec<String> {
    let island = |(name, first): (&'static str, i32)| {
        let years = (0..10).filter(|year| *year != 5);
        years.map(move |year| format!("{name},{},{}", 2000 + year, ((first + 1) << year) - 1))
    };
    [("a", 2), ("b", 4)].into_iter().flat_map(island).collect()
}

fn desk(rows: &[String]) -> Desk {
    Desk::with(format!("island,year,n\n{}\n", rows.join("\n")))
}

#[test]
fn a_lag_crosses_no_gap_and_no_run_in_any_order_of_the_rows() {
    let (newest_first, mut by_year) = (Vec::from_iter(census().into_iter().rev()), census());
    by_year.sort_by_key(|row| row[2..6].to_owned());
    for (rows, options) in [(&census(), ""), (&newest_first, ""), (&by_year, " --run island")] {
        let (out, notes) =
            desk(rows).run(&format!("fit t.csv --target n --formula a*lag(n)+b{options}"), 0);
        assert!(
            out.contains("n = 2.0*lag(n, 1) + 1.0\n") && notes.contains("4 row(s)"),
            "{out}{notes}"
        );
    }
    let numbered =
        Vec::from_iter(newest_first.iter().map(|row| row.replace('a', "1").replace('b', "2")));
    let (out, _) = desk(&numbered).run("fit t.csv --target n --formula a*lag(n)+b --run island", 0);
    assert!(out.contains("n = 2.0*lag(n, 1) + 1.0"), "{out}");
    assert!(
        desk(&by_year)
            .run("fit t.csv --target n --lags 1", 2)
            .1
            .contains("name the column of runs")
    );
}

#[test]
fn predict_runs_forward_over_blank_targets_and_the_last_rows_are_held_out() {
    let desk = desk(&census());
    let options = "--target n --derive before=lag(n,1) --rounds 1 --validate 0.2 --output m.json";
    assert_eq!(desk.best(options), "2*Symbol('lag(n, 1)') + 1");
    // The latest counts are held out, on both islands.
    assert!(desk.read("m.json").replace([' ', '\n'], "").contains("\"lag(n,1)\":[2.0,383.0]"));
    desk.write("next.csv", "year,n\n2020,1\n2021,\n2022,\n2023,100\n2024,\n2026,\n");
    assert_eq!(desk.run("predict m.json next.csv", 0).0, "n\n\"\"\n3.0\n7.0\n15.0\n201.0\n\"\"\n");
}

#[test]
fn mistakes_are_named() {
    for (options, words) in [
        ("--derive d=diff(n)", "the target \"n\" of its own row"),
        ("--formula a*lag(n,0)", "a whole number of rows from 1"),
        ("--formula a*lag(m)", "no column \"m\""),
        ("--formula a*lag(n) --lags 2", "names its own lags"),
        ("--lags 5000", "may go back 1000 rows"),
        ("--time year", "--lags"),
    ] {
        let (_, error) = desk(&census()).run(&format!("fit t.csv --target n {options}"), 2);
        assert!(error.contains(words), "{error}");
    }
}
