//! Packs jobs for the device, and runs the two kernels over them.

use cubecl::prelude::*;
use symcore::{BackendError, Cancel, Fit, Job};

use super::Gpu;
use super::descent::descend;
use super::interpreter::{Shape, sweep};
use super::layout::{MOST_FITTED, UNITS, equation_entries, job, state, tile};
use super::native::Natives;
use super::program::Program;
use super::resident::{Buffer, Resident};

/// The most rows in a tile. Longer runs would leave a large device idle, and sum less exactly.
const TILE_ROWS: usize = 32 * UNITS;
/// A long fit is asked this often whether it is done. The search's own are shorter.
const STEPS_BETWEEN_CHECKS: usize = 16;

/// A sample as the device takes it.
pub(super) struct Picked {
    /// For each page, two words for each row.
    pub picks: Vec<Vec<u32>>,
    /// What the weights have been multiplied by, to keep the loss within f32.
    pub factor: f64,
    pub floor: f64,
}

/// A job that is ready to be packed.
pub(super) struct Ready<'a> {
    pub job: &'a Job<'a>,
    pub program: Program,
    /// Its place among the samples.
    pub sample: usize,
    pub linear: Vec<usize>,
}

/// Jobs that fit in one set of buffers. Nothing in those is padding.
pub(super) struct Batch<'a> {
    samples: &'a [Picked],
    members: Vec<&'a Ready<'a>>,
    jobs: Vec<u32>,
    program: Vec<u32>,
    states: Vec<f32>,
    sums: usize,
    pages: Vec<PageWork>,
    /// For each sample that has been packed, its first pick in each page.
    first_picks: Vec<Option<Vec<usize>>>,
}

#[derive(Clone, Default)]
struct PageWork {
    picks: Vec<u32>,
    tiles: Vec<u32>,
    /// Instructions times rows, for each tile.
    work: Vec<usize>,
}

impl<'a> Batch<'a> {
    pub(super) fn new(samples: &'a [Picked], pages: usize) -> Self {
        Self {
            samples,
            members: Vec::new(),
            jobs: Vec::new(),
            program: Vec::new(),
            states: Vec::new(),
            sums: 0,
            pages: vec![PageWork::default(); pages],
            first_picks: vec![None; samples.len()],
        }
    }

    /// Whether no buffer would grow past `limit` values. An empty batch takes any job.
    pub(super) fn has_room_for(&self, ready: &Ready, limit: usize) -> bool {
        let (picks, is_packed) =
            (&self.samples[ready.sample].picks, self.first_picks[ready.sample].is_some());
        let tiles: usize = picks.iter().map(|picks| picks.len().div_ceil(2 * TILE_ROWS)).sum();
        let constants = ready.program.constant_scales.len();
        let entries = equation_entries(constants);
        let whole = [
            self.jobs.len() + job::WORDS,
            self.program.len() + ready.program.words.len(),
            self.states.len() + state::HEAD + constants * state::PER_CONSTANT + entries,
            self.sums + tiles * (entries + 1),
        ];
        let paged = self.pages.iter().zip(picks).flat_map(|(page, picks)| {
            [
                page.tiles.len() + tiles * tile::WORDS,
                page.picks.len() + if is_packed { 0 } else { picks.len() },
            ]
        });
        self.members.is_empty() || whole.into_iter().chain(paged).all(|length| length <= limit)
    }

    pub(super) fn push(&mut self, ready: &'a Ready<'a>) {
        let Ready { job: Job { max_steps, .. }, program, sample, .. } = ready;
        let (constants, length) = (program.constant_scales.len(), program.words.len() / 2);
        let picks = &self.samples[*sample].picks;
        let first_picks = self.first_picks[*sample].get_or_insert_with(|| {
            let append = |(page, picks): (&mut PageWork, &Vec<u32>)| {
                page.picks.extend(picks);
                (page.picks.len() - picks.len()) / 2
            };
            self.pages.iter_mut().zip(picks).map(append).collect()
        });
        let (first_sum, stride) = (self.sums, equation_entries(constants) + 1);
        for ((page, picks), first) in self.pages.iter_mut().zip(picks).zip(first_picks) {
            for start in (0..picks.len() / 2).step_by(TILE_ROWS) {
                let rows = TILE_ROWS.min(picks.len() / 2 - start);
                page.tiles.extend(
                    [self.members.len(), *first + start, rows, self.sums].map(|word| word as u32),
                );
                page.work.push(rows * (length + stride));
                self.sums += stride;
            }
        }
        let steps = if constants == 0 { 0 } else { (*max_steps).min(u32::MAX as usize) };
        self.jobs.extend([self.program.len() / 2, length].map(|word| word as u32));
        self.jobs.extend(program.results);
        let rest =
            [constants, steps, self.states.len(), first_sum, (self.sums - first_sum) / stride];
        self.jobs.extend(rest.map(|word| word as u32));
        self.program.extend(&program.words);
        self.push_state(ready);
        self.members.push(ready);
    }

    fn push_state(&mut self, Ready { job, program, sample, linear }: &Ready) {
        let Picked { factor, floor, .. } = self.samples[*sample];
        let floor = (floor * factor / program.loss_scale) as f32;
        self.states.extend([state::UNDEFINED, 0.0, 1e-3, 0.0, job.tolerance as f32, floor]);
        for (index, (value, scale)) in
            job.expr.parameters().iter().zip(&program.constant_scales).enumerate()
        {
            let bounds = job.bounds.get(index).unwrap_or(&Job::UNBOUNDED);
            let [value, low, high] = [value, bounds.start(), bounds.end()]
                .map(|value| ((value / scale) as f32).clamp(-state::UNDEFINED, state::UNDEFINED));
            let (value, is_linear) =
                (value.max(low).min(high), linear.contains(&index) && *bounds == Job::UNBOUNDED);
            self.states.extend([value, value, low, high, f32::from(is_linear)]);
        }
        self.states
            .extend(std::iter::repeat_n(0.0, equation_entries(program.constant_scales.len())));
    }

    /// A fit for each job, in the order in which they were pushed.
    pub(super) fn run(
        &self,
        gpu: &Gpu,
        data: &Resident,
        natives: &Natives,
        cancel: &Cancel,
    ) -> Result<Vec<Fit>, BackendError> {
        let (client, Some(shape)) = (&gpu.client, self.shape(natives)) else {
            return Ok(Vec::new());
        };
        let [jobs, program] = [&self.jobs, &self.program].map(|words| Buffer::new(client, words));
        let (states, sums) =
            (Buffer::new(client, &self.states), Buffer::uninitialised(client, self.sums));
        let pages = self.pages.iter().zip(&data.pages).filter(|(work, _)| !work.tiles.is_empty());
        let pages: Vec<_> = pages
            .map(|(work, page)| {
                (
                    page,
                    [&work.picks, &work.tiles].map(|words| Buffer::new(client, words)),
                    launches(&work.work, gpu),
                )
            })
            .collect();
        let read = || {
            let bytes = client
                .read_one(states.handle.clone())
                .map_err(|error| BackendError::Other(error.into()))?;
            Ok(f32::from_bytes(&bytes).to_vec())
        };
        let headers = || self.jobs.chunks(job::WORDS);
        let (count, units) = (self.members.len(), CubeDim::new_1d(UNITS as u32));
        let mut queue = Queue { work: 0, limit: gpu.limits.work };
        for step in 0..=headers().map(|header| header[job::STEPS]).max().unwrap_or(0) {
            for (page, [picks, tiles], launches) in &pages {
                for (tiles_now, work) in launches {
                    if queue.must_submit_before(*work) {
                        client.flush().map_err(|error| BackendError::Other(error.into()))?;
                    }
                    sweep::launch(
                        client,
                        CubeCount::Static(tiles_now.len() as u32, 1, 1),
                        units,
                        page.values.argument(),
                        picks.argument(),
                        tiles.argument(),
                        jobs.argument(),
                        program.argument(),
                        states.argument(),
                        sums.argument(),
                        page.rows as u32,
                        tiles_now.start as u32,
                        shape.clone(),
                    );
                }
            }
            let groups = CubeCount::Static(count.div_ceil(UNITS) as u32, 1, 1);
            descend::launch(
                client,
                groups,
                units,
                jobs.argument(),
                sums.argument(),
                states.argument(),
                count as u32,
                step,
                shape.constants,
            );
            let all_done = |states: Vec<f32>| {
                headers().all(|header| states[header[job::STATE] as usize + state::IS_DONE] != 0.0)
            };
            if cancel.is_cancelled()
                || ((step as usize + 1).is_multiple_of(STEPS_BETWEEN_CHECKS) && all_done(read()?))
            {
                break;
            }
        }
        let states = read()?;
        let fit = |(ready, header): (&&Ready, &[u32])| {
            self.fit(ready, &states[header[job::STATE] as usize..])
        };
        Ok(self.members.iter().zip(headers()).map(fit).collect())
    }

    /// Sizes are rounded up, so that few kernels are compiled.
    fn shape(&self, natives: &Natives) -> Option<Shape> {
        let instructions = self.members.iter().map(|ready| ready.program.words.len() / 2).max()?;
        let constants =
            self.members.iter().map(|ready| ready.program.constant_scales.len()).max()?;
        Some(Shape {
            instructions: instructions.next_power_of_two().max(32),
            constants: constants.next_power_of_two().clamp(8, MOST_FITTED),
            natives: natives.clone(),
        })
    }

    fn fit(&self, Ready { job, program, sample, .. }: &Ready, own: &[f32]) -> Fit {
        let mut parameters = job.expr.parameters().to_vec();
        if own[state::LOSS] >= state::UNDEFINED {
            return Fit { loss: f64::INFINITY, parameters };
        }
        let fitted = own[state::HEAD..].chunks(state::PER_CONSTANT).zip(&program.constant_scales);
        for (index, (value, (fields, scale))) in parameters.iter_mut().zip(fitted).enumerate() {
            let bounds = job.bounds.get(index).unwrap_or(&Job::UNBOUNDED);
            *value =
                (f64::from(fields[state::BEST]) * scale).max(*bounds.start()).min(*bounds.end());
        }
        Fit {
            loss: f64::from(own[state::LOSS]) * program.loss_scale / self.samples[*sample].factor,
            parameters,
        }
    }
}

/// Runs of tiles that each stay within the limits on one launch, with their work.
fn launches(work: &[usize], gpu: &Gpu) -> Vec<(std::ops::Range<usize>, usize)> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for (tile, work) in work.iter().enumerate() {
        if tile > start && (total + work > gpu.limits.work || tile - start == gpu.limits.workgroups)
        {
            runs.push((start..tile, total));
            (start, total) = (tile, 0);
        }
        total += work;
    }
    runs.push((start..work.len(), total));
    runs
}

/// The launches that CubeCL holds back. It submits up to 32 at once, under one time limit.
struct Queue {
    work: usize,
    limit: usize,
}

impl Queue {
    /// Counts in a launch, and tells whether those before it must go first.
    fn must_submit_before(&mut self, work: usize) -> bool {
        let is_full = self.work + work > self.limit;
        self.work = work + if is_full { 0 } else { self.work };
        is_full
    }
}

#[cfg(test)]
mod tests {
    use super::Queue;

    #[test]
    fn launches_that_are_each_within_the_limit_are_not_submitted_past_it() {
        let mut queue = Queue { work: 0, limit: 10 };
        let submits = [4, 4, 4, 6, 1, 10].map(|work| queue.must_submit_before(work));
        assert_eq!(submits, [false, false, true, false, true, true]);
    }
}
