//! Signals, failed writes and several processes.

use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;
use symdistill::Rng;
use symdistill::rand::{RngExt, SeedableRng};

use crate::desk::{Desk, noisy};

const PROGRAM: &str = env!("CARGO_BIN_EXE_symdistill");

/// A shell line, in which `$0` is the program.
fn spawn(desk: &Desk, line: &str) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", line, PROGRAM]).current_dir(&desk.0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn json(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn wait_for(desk: &Desk, file: &str) {
    assert!((0..60_000).any(|_| {
        sleep(Duration::from_millis(1));
        desk.0.path().join(file).exists()
    }));
}

#[test]
fn a_signal_keeps_the_front_and_the_state() {
    for signal in ["INT", "TERM"] {
        let desk = Desk::with(noisy());
        let child = spawn(
            &desk,
            "exec $0 fit t.csv --target y --max-seconds 600 --json --output m.json --checkpoint state",
        );
        wait_for(&desk, "state");
        sleep(Duration::from_millis(100));
        spawn(&desk, &format!("kill -{signal} {}", child.id())).wait().unwrap();
        let cancelled = json(child);
        assert_eq!(cancelled["stop"], "cancelled");
        assert_eq!(
            desk.run("export m.json --to sympy", 0).0.trim(),
            cancelled["outputs"][0]["best"]["sympy"]
        );
        let resumed = desk.json("--target y --rounds 0 --checkpoint state");
        assert_eq!(
            (&resumed["rounds"], &resumed["outputs"]),
            (&cancelled["rounds"], &cancelled["outputs"])
        );
    }
}

#[test]
fn a_run_that_is_killed_at_any_moment_resumes_to_the_same_front() {
    let (desk, options) = (Desk::with(noisy()), "--target y --rounds 12 --islands 2 --threads 1");
    let whole = desk.json(options);
    let (mut rng, mut were_running) = (Rng::seed_from_u64(0), 0);
    for trial in 0..20 {
        let options = format!("{options} --checkpoint state{trial} --checkpoint-every 0");
        let mut child = spawn(&desk, &format!("exec $0 fit t.csv {options}"));
        sleep(Duration::from_secs_f64(rng.random_range(0.0..whole["seconds"].as_f64().unwrap())));
        child.kill().unwrap();
        were_running += usize::from(!child.wait().unwrap().success());
        assert_eq!(desk.json(&options)["outputs"], whole["outputs"]);
    }
    assert!(were_running > 0);
}

/// A limit on the size of files stands in for a full disk.
#[test]
fn a_failed_write_leaves_the_previous_file_whole() {
    let desk = Desk::with(noisy());
    for option in ["--output", "--checkpoint"] {
        let fit = format!("$0 fit t.csv --target y {option} file{option} --rounds");
        assert!(spawn(&desk, &format!("{fit} 1")).wait_with_output().unwrap().status.success());
        let before = desk.read(&format!("file{option}"));
        let output = spawn(&desk, &format!("trap '' XFSZ; ulimit -f 1; {fit} 3"))
            .wait_with_output()
            .unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stdout).contains("y = "),
            "{output:?}"
        );
        assert_eq!(desk.read(&format!("file{option}")), before);
    }
}

#[cfg(feature = "mpi")]
mod mpi {
    use super::*;

    const MPIRUN: &str = "exec mpirun --allow-run-as-root --oversubscribe --mca btl self,tcp --mca btl_tcp_if_include lo";
    const FIT: &str = "$0 fit t.csv --target y,b --seed 2 --threads 1 --json";

    #[test]
    fn one_and_two_ranks_give_the_front_of_a_plain_run() {
        let desk = Desk::with(noisy());
        let alone = json(spawn(&desk, &format!("{FIT} --rounds 6")));
        for ranks in [1, 2] {
            assert_eq!(
                json(spawn(&desk, &format!("{MPIRUN} -n {ranks} {FIT} --rounds 6")))["outputs"],
                alone["outputs"]
            );
        }
    }

    #[test]
    fn a_killed_job_resumes_on_another_number_of_ranks() {
        let (desk, saving) = (Desk::with(noisy()), "--checkpoint state --checkpoint-every 0");
        let mut job = spawn(&desk, &format!("{MPIRUN} -n 2 {FIT} {saving} --rounds 100000"));
        wait_for(&desk, "state");
        sleep(Duration::from_millis(150));
        spawn(&desk, &format!("kill -KILL $(cat /proc/{0}/task/{0}/children)", job.id()))
            .wait()
            .unwrap();
        assert!(!job.wait().unwrap().success());
        let rounds =
            json(spawn(&desk, &format!("{FIT} {saving} --rounds 0")))["rounds"].as_u64().unwrap()
                + 3;
        let resumed =
            json(spawn(&desk, &format!("{MPIRUN} -n 3 {FIT} {saving} --rounds {rounds}")));
        assert_eq!(
            resumed["outputs"],
            json(spawn(&desk, &format!("{FIT} --rounds {rounds}")))["outputs"]
        );
    }

    /// It runs itself under `mpirun`, whose own time limit gives another exit code.
    #[test]
    fn a_panic_on_one_rank_ends_the_job() {
        use symdistill::{Cluster, World};
        if std::env::var_os("OMPI_COMM_WORLD_RANK").is_some() {
            let world = World::start().unwrap();
            assert_eq!(world.rank(), 0);
            world.all_gather(b"waiting");
            return;
        }
        let (desk, tests) = (Desk::with(""), std::env::current_exe().unwrap());
        let line = format!("{MPIRUN} --timeout 30 -n 2 {} a_panic_on_one_rank", tests.display());
        assert_eq!(spawn(&desk, &line).wait_with_output().unwrap().status.code(), Some(101));
    }

    /// `mpirun` kills soon after it has passed the signal on, and this round would take hours.
    #[test]
    fn a_signal_does_not_wait_for_the_round() {
        let desk = Desk::with(noisy());
        let fit = "$0 fit t.csv --target y --threads 1 --generations 10000 --islands 64";
        let options = "--mca odls_base_sigkill_timeout 3 -n 2";
        let job = spawn(&desk, &format!("{MPIRUN} {options} {fit} --output m.json"));
        let catches_term = |rank: &str| {
            let status =
                std::fs::read_to_string(format!("/proc/{rank}/status")).unwrap_or_default();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t"));
            mask.is_some_and(|mask| u64::from_str_radix(mask, 16).unwrap() & 1 << 14 != 0)
        };
        assert!((0..60_000).any(|_| {
            sleep(Duration::from_millis(1));
            let ranks = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", job.id()));
            ranks.unwrap().split_whitespace().filter(|rank| catches_term(rank)).count() == 2
        }));
        spawn(&desk, &format!("kill -INT {}", job.id())).wait().unwrap();
        job.wait_with_output().unwrap();
        assert!(desk.run("export m.json --to latex", 0).0.starts_with("y = "));
    }

    #[test]
    fn an_error_on_one_rank_ends_all_with_its_message() {
        let desk = Desk::with(noisy());
        let job = spawn(&desk, &format!("{MPIRUN} -n 1 {FIT} : -n 1 $0 fit lost.csv --target y"));
        let output = job.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && output.stdout.is_empty());
        assert_eq!(message.matches("error: rank 1: lost.csv").count(), 1, "{message}");
    }
}
