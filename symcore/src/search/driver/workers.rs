//! The threads and processes that share a search.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;

/// Processes that run one search together, each with the same data and settings.
///
/// Every process holds the whole front, and does its share of the islands and of the candidates
/// for the front. All of them return the model that one process alone would.
pub trait Cluster: Send + Sync {
    /// The number of this process, from 0.
    fn rank(&self) -> usize;

    /// How many processes there are.
    fn size(&self) -> usize;

    /// Waits until every process has called it, and gives all their messages in order of rank.
    ///
    /// It is called only on the thread that runs the search.
    fn all_gather(&self, message: &[u8]) -> Vec<Vec<u8>>;
}

pub(crate) struct Workers<'a> {
    /// The search's own threads, or else the caller's.
    pool: Option<rayon::ThreadPool>,
    cluster: Option<&'a dyn Cluster>,
    pub bytes: usize,
    /// The time spent on this process's own share of the work, and in waiting for the others.
    pub shared: Duration,
}

impl<'a> Workers<'a> {
    pub(crate) fn new(cluster: Option<&'a dyn Cluster>) -> Self {
        Self { pool: None, cluster, bytes: 0, shared: Duration::ZERO }
    }

    pub(crate) fn start_threads(&mut self, threads: Option<usize>) -> Result<(), Error> {
        let pool = threads.map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build());
        self.pool = pool.transpose().map_err(|error| Error::Threads(error.to_string()))?;
        Ok(())
    }

    pub(crate) fn rank(&self) -> usize {
        self.cluster.map_or(0, Cluster::rank)
    }

    pub(crate) fn size(&self) -> usize {
        self.cluster.map_or(1, Cluster::size)
    }

    /// Whether the item of this number falls to this process.
    pub(crate) fn owns(&self, item: usize) -> bool {
        item % self.size() == self.rank()
    }

    /// Does work on this process's threads.
    pub(crate) fn here<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Does this process's share of some work, and gives every process's result.
    pub(crate) fn share<T: Serialize + DeserializeOwned + Send>(
        &mut self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<Vec<T>, Error> {
        let start = Instant::now();
        let own = self.here(work);
        self.shared += start.elapsed();
        self.exchange(own)
    }

    /// Every process's result, in order of rank. If one has failed, all of them fail.
    pub(crate) fn exchange<T: Serialize + DeserializeOwned>(
        &mut self,
        own: Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let Some(cluster) = self.cluster else { return Ok(vec![own?]) };
        let start = Instant::now();
        let messages = cluster.all_gather(&encode(&own.as_ref().map_err(Error::to_string)));
        self.shared += start.elapsed();
        self.bytes += messages.iter().map(Vec::len).sum::<usize>();
        let mut own = Some(own?);
        let read = |(rank, message): (usize, &Vec<u8>)| {
            if let Some(own) = own.take_if(|_| rank == cluster.rank()) {
                return Ok(own);
            }
            let result: Result<T, String> = ciborium::from_reader(&message[..])
                .unwrap_or_else(|error| Err(format!("its message cannot be read: {error}")));
            result.map_err(|message| Error::Rank { rank, message })
        };
        messages.iter().enumerate().map(read).collect()
    }

    /// Applies `work` to each item of each list, and gives the results that there are, in order.
    pub(crate) fn filter_map<I: Sync, T: Serialize + DeserializeOwned + Send>(
        &mut self,
        lists: &[Vec<I>],
        work: impl Fn(usize, &I) -> Option<T> + Sync,
    ) -> Result<Vec<Vec<T>>, Error> {
        let items =
            lists.iter().enumerate().flat_map(|(list, all)| all.iter().map(move |i| (list, i)));
        let own: Vec<_> = items.enumerate().filter(|(place, _)| self.owns(*place)).collect();
        let done = |&(place, (list, item))| Some((place, list, work(list, item)?));
        let shares = self.share(|| Ok(own.par_iter().filter_map(done).collect::<Vec<_>>()))?;
        let mut all: Vec<(usize, usize, T)> = shares.into_iter().flatten().collect();
        all.sort_by_key(|(place, ..)| *place);
        let mut results: Vec<Vec<T>> = lists.iter().map(|_| Vec::new()).collect();
        all.into_iter().for_each(|(_, list, result)| results[list].push(result));
        Ok(results)
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("plain data can be written to memory");
    bytes
}
