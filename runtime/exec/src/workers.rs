//! Running numbered tasks on a fixed set of threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use firesteel_diagnostic::{Error, Result};
use firesteel_physical::Flow;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub(crate) struct Workers {
    threads: usize,
    /// One thread short, because the caller works too.
    helpers: OnceLock<Result<ThreadPool>>,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), helpers: OnceLock::new() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Runs tasks `0..count`, with one thread for each of `states`.
    ///
    /// Tasks start in order and none starts after one fails or says to stop. So those that ran are a prefix, and the
    /// error reported, that of the earliest, is the same on every run.
    pub fn run<S: Send>(
        &self,
        states: &mut [S],
        count: usize,
        task: &(dyn Fn(&mut S, usize) -> Result<Flow> + Sync),
    ) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = |state: &mut S, failure: &mut Option<(usize, Error)>| {
            for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&n| n < count) {
                match task(state, number) {
                    Ok(Flow::Continue) => continue,
                    Ok(Flow::Stop) => {}
                    Err(error) => *failure = Some((number, error)),
                }
                next.fetch_max(count, Ordering::Relaxed);
            }
        };
        let mut failures = vec![None; states.len().min(count)];
        let mut threads = states.iter_mut().zip(&mut failures);
        let Some((own_state, own_failure)) = threads.next() else { return Ok(()) };
        if threads.len() == 0 {
            work(own_state, own_failure);
        } else {
            self.helpers()?.in_place_scope(|scope| {
                threads.for_each(|(state, failure)| scope.spawn(|_| work(state, failure)));
                work(own_state, own_failure);
            });
        }
        failures.into_iter().flatten().min_by_key(|&(number, _)| number).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// `items`, each converted, in their order.
    pub fn map<T: Send, U: Send>(&self, items: Vec<T>, convert: impl Fn(T) -> Result<U> + Sync) -> Result<Vec<U>> {
        let items: Vec<_> = items.into_iter().map(Claim::new).collect();
        let mut done: Vec<Vec<(usize, U)>> = (0..self.threads).map(|_| Vec::new()).collect();
        self.run(&mut done, items.len(), &|done, number| {
            done.push((number, convert(items[number].take()?)?));
            Ok(Flow::Continue)
        })?;
        let mut done: Vec<_> = done.into_iter().flatten().collect();
        done.sort_unstable_by_key(|&(number, _)| number);
        Ok(done.into_iter().map(|(_, converted)| converted).collect())
    }

    fn helpers(&self) -> Result<&ThreadPool> {
        let start = || {
            let pool = ThreadPoolBuilder::new().num_threads(self.threads - 1).build();
            pool.map_err(|cause| Error::new("CANNOT_START_THREADS", format!("Worker threads did not start: {cause}.")))
        };
        self.helpers.get_or_init(start).as_ref().map_err(Clone::clone)
    }
}

/// A piece of work that exactly one thread takes, and frees when it is done.
pub(crate) struct Claim<T>(Mutex<Option<T>>);

impl<T> Claim<T> {
    pub fn new(work: T) -> Self {
        Self(Mutex::new(Some(work)))
    }

    pub fn take(&self) -> Result<T> {
        let work = self.0.lock().ok().and_then(|mut work| work.take());
        work.ok_or_else(|| Error::internal("A piece of work was taken twice."))
    }
}
