//! Checkpoints, and searches that are shared among processes. Threads stand in for those here.

use std::path::Path;
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use integration_tests::{NAMES, Rows, assert_near, members};
use symdistill::*;

/// Two noisy targets.
fn data() -> Dataset {
    let [y, z] = ["a*sin(2*b) + c", "exp(-a*b)/c"]
        .map(|law| Rows::random(law, vec![0.5..3.0; 3], 150).noisy(0.02));
    Dataset::new(NAMES.into_iter().zip(&y.inputs), [("y", &y.target), ("z", &z.target)]).unwrap()
}

fn search() -> Search {
    let grammar = Grammar::default().with("bump(x) = 1/(1 + x^2)".parse::<Formula>().unwrap());
    Search::new().grammar(grammar).islands(3).population(16)
}

fn saving(path: &Path) -> Search {
    search().checkpoint(path, Duration::ZERO)
}

#[test]
fn five_rounds_and_five_more_give_the_front_of_ten() {
    let folder = tempfile::tempdir().unwrap();
    let with_units = ["a", "b", "c", "y", "z"]
        .into_iter()
        .fold(data(), |data, name| data.with_unit(name, "m".parse().unwrap()).unwrap());
    for (name, data, template) in [
        ("plain", data(), None),
        ("units", with_units, None),
        ("template", data(), Some("k*f(a, b) + g(c)*k")),
    ] {
        let with = |search: Search| {
            template.into_iter().fold(search, |search, text| search.template(Template::new(text)))
        };
        let path = folder.path().join(name);
        assert_eq!(with(saving(&path)).max_rounds(5).run(&data).unwrap().rounds, 5);
        let mut rounds = Vec::new();
        let resumed = with(saving(&path))
            .max_rounds(10)
            .run_observed(&data, &mut |now: &Progress| rounds.push(now.rounds))
            .unwrap();
        assert_eq!(rounds, [5, 6, 7, 8, 9, 10]);
        assert_eq!(
            resumed.model,
            with(search()).max_rounds(10).run(&data).unwrap().model,
            "{name}"
        );
    }
}

#[test]
fn a_checkpoint_of_another_search_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    saving(&path).max_rounds(0).run(&data()).unwrap();
    let before = std::fs::read(&path).unwrap();
    let reordered = data().select(&Vec::from_iter((0..150).rev())).unwrap();
    for (search, data, cause) in [
        (saving(&path).seed(4), data(), "the seed: 0, against 4"),
        (saving(&path).grammar(Grammar::default()), data(), "the operators: [+, -,"),
        (saving(&path).loss(registry::loss("huber(2)").unwrap()), data(), "the loss: squared"),
        (saving(&path), reordered, "the values in the data"),
    ] {
        let message = search.max_rounds(1).run(&data).unwrap_err().to_string();
        assert!(message.contains(cause) && std::fs::read(&path).unwrap() == before, "{message}");
    }
    let newer = [&b"symdistill-checkpoint 3"[..], &before[23..]].concat();
    for (content, cause) in [
        (&before[..before.len() / 2], "damaged or cut short"),
        (&newer, "format version 3"),
        (b"a,b\n1,2\n", "some other kind of file"),
    ] {
        std::fs::write(&path, content).unwrap();
        let message = saving(&path).run(&data()).unwrap_err().to_string();
        assert!(message.contains(cause) && std::fs::read(&path).unwrap() == content, "{message}");
    }
}

/// It was written by the first release, after two rounds. Every later one must go on from it.
#[test]
fn a_checkpoint_of_version_1_resumes() {
    let (folder, x) = (tempfile::tempdir().unwrap(), Vec::from_iter((0..30).map(f64::from)));
    let data =
        Dataset::new([("x", &x)], [("y", Vec::from_iter(x.iter().map(|x| x * x + x * 7.0 % 5.0)))])
            .unwrap();
    let path = folder.path().join("state");
    let search = Search::new().islands(2).population(4).checkpoint(&path, Duration::ZERO);
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/files/checkpoint-v1.bin"), &path).unwrap();
    let outcome = search.clone().max_rounds(0).run(&data).unwrap();
    assert_eq!(outcome.rounds, 2);
    // The sizes and losses of the front that the first release gives for it.
    let held = [
        (1, 67538.0),
        (3, 9159.0),
        (5, 2.8413),
        (26, 0.68278),
        (32, 0.53656),
        (35, 0.41537),
        (46, 0.41021),
        (60, 0.19805),
    ];
    assert_eq!(members(&outcome).len(), held.len());
    for (member, (size, loss)) in members(&outcome).iter().zip(held) {
        assert_eq!(member.complexity, size);
        assert_near(member.loss, loss, 1e-3);
    }
    // It goes on under the loss that it began with, also once it has been saved again.
    for rounds in [3, 4] {
        let outcome = search.clone().max_rounds(rounds).run(&data).unwrap();
        assert_eq!((outcome.rounds, &*outcome.model.settings().unwrap().loss), (rounds, "squared"));
    }
}

struct Rank {
    rank: usize,
    table: Arc<(Mutex<Vec<Vec<u8>>>, Barrier)>,
}

impl Cluster for Rank {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.table.0.lock().unwrap().len()
    }

    fn all_gather(&self, message: &[u8]) -> Vec<Vec<u8>> {
        let (messages, barrier) = &*self.table;
        messages.lock().unwrap()[self.rank] = message.to_vec();
        barrier.wait();
        let all = messages.lock().unwrap().clone();
        barrier.wait();
        all
    }
}

fn on_ranks(size: usize, search: impl Fn(usize) -> Search + Sync) -> Vec<Result<Outcome, Error>> {
    let table = Arc::new((Mutex::new(vec![Vec::new(); size]), Barrier::new(size)));
    let run =
        |rank| search(rank).cluster(Arc::new(Rank { rank, table: table.clone() })).run(&data());
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..size).map(|rank| scope.spawn(move || run(rank))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[test]
fn any_number_of_ranks_gives_the_front_of_one_and_resumes_the_checkpoint_of_another() {
    let (folder, alone) =
        (tempfile::tempdir().unwrap(), search().max_rounds(6).run(&data()).unwrap().model);
    let path = folder.path().join("state");
    for (size, rounds) in [(2, 2), (7, 4)] {
        assert!(on_ranks(size, |_| saving(&path).max_rounds(rounds)).iter().all(Result::is_ok));
    }
    for outcome in on_ranks(3, |_| saving(&path).max_rounds(6)) {
        assert_eq!(outcome.unwrap().model, alone);
    }
}

#[test]
fn an_error_on_one_rank_ends_all_with_its_message() {
    for (odd_one, cause) in [
        (search().population(0), "the population is 0"),
        (search().seed(1), "the seed: 1, against 0"),
    ] {
        for result in on_ranks(3, |rank| if rank == 1 { odd_one.clone() } else { search() }) {
            assert!(result.unwrap_err().to_string().contains(cause));
        }
    }
}

#[test]
fn a_cancel_on_one_rank_ends_all() {
    let raised = Cancel::new();
    raised.cancel();
    for result in
        on_ranks(2, |rank| search().cancel(if rank == 1 { raised.clone() } else { Cancel::new() }))
    {
        assert_eq!(result.unwrap().stop, Stop::Cancelled);
    }
}

#[test]
fn an_outcome_says_whether_its_rounds_repeat_it() {
    let data = Rows::curve("sin(a)/a", 1.0..9.0, 60).noisy(0.05).data();
    let late = Search::new().max_time(std::time::Duration::from_nanos(1));
    assert!(!late.run(&data).unwrap().is_repeatable);

    let outcome = late.grace(std::time::Duration::from_secs(3600)).run(&data).unwrap();
    let again = Search::new().max_rounds(outcome.rounds).run(&data).unwrap();
    assert!(outcome.is_repeatable && again.is_repeatable);
    assert_eq!(outcome.model.fronts(), again.model.fronts());
}
