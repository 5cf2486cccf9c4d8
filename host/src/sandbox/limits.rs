//! A plugin's limits, and the accounting of memory against them.

use crate::interface::Failure;
use anyhow::{Context, Result, bail};
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// So much of each call's memory is outside the shared budgets, so that small calls always run.
const UNCOUNTED: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub cpu_time: Duration,
    pub wall_time: Duration,
    pub memory: usize,
    /// Over all of the plugin's calls in progress.
    pub total_memory: usize,
    pub host_calls: usize,
    /// Of one message between plugin and host, in either direction.
    pub message_size: usize,
    /// Of one streamed reply.
    pub stream_size: usize,
    pub concurrency: usize,
    /// That the plugin has made, in one namespace.
    pub objects: usize,
    /// Of one object.
    pub jobs: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cpu_time: Duration::from_secs(2),
            wall_time: Duration::from_secs(120),
            memory: 64 << 20,
            total_memory: 256 << 20,
            host_calls: 1000,
            message_size: 16 << 20,
            stream_size: 256 << 20,
            concurrency: 128,
            objects: 10_000,
            jobs: 8,
        }
    }
}

impl Limits {
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let number = |units: &[(&str, usize)], example: &str| {
            let scaled = |&(unit, factor): &(&str, usize)| {
                let count: u32 = value.strip_suffix(unit)?.parse().ok().filter(|&count| count > 0)?;
                factor.checked_mul(count as usize)
            };
            units
                .iter()
                .find_map(scaled)
                .with_context(|| format!("limit {name} is {value:?}, and must be like {example}"))
        };
        let time = || {
            number(&[("ms", 1), ("s", 1000), ("m", 60_000)], "500ms, 30s or 5m")
                .map(|ms| Duration::from_millis(ms as u64))
        };
        let size = || number(&[("Ki", 1 << 10), ("Mi", 1 << 20), ("Gi", 1 << 30)], "512Ki, 64Mi or 1Gi");
        let count = || number(&[("", 1)], "100");
        match name {
            "cpuTime" => self.cpu_time = time()?,
            "wallTime" => self.wall_time = time()?,
            "memory" => self.memory = size()?,
            "totalMemory" => self.total_memory = size()?,
            "messageSize" => self.message_size = size()?,
            "streamSize" => self.stream_size = size()?,
            "hostCalls" => self.host_calls = count()?,
            "concurrency" => self.concurrency = count()?,
            "objects" => self.objects = count()?,
            "jobs" => self.jobs = count()?,
            _ => bail!(
                "{name:?} is no limit: there are cpuTime, wallTime, memory, totalMemory, messageSize, streamSize, hostCalls, concurrency, objects and jobs"
            ),
        }
        Ok(())
    }

    pub fn message_too_large(&self) -> Failure {
        Self::exceeded("messageSize", format!("{} KiB", self.message_size >> 10))
    }

    pub fn exceeded(limit: &str, value: impl Display) -> Failure {
        let message =
            format!("the plugin went past its limit {limit} ({value}): raise that in its limits, or have it mended");
        Failure::passing("LimitExceeded", message)
    }
}

/// Bytes that several calls share.
pub struct Budget {
    size: usize,
    used: AtomicUsize,
}

impl Budget {
    pub fn new(size: usize) -> Arc<Self> {
        Arc::new(Self { size, used: AtomicUsize::new(0) })
    }
}

/// Whether a call's memory has grown past what is uncounted.
#[derive(Clone, Default)]
pub struct Largeness(Arc<AtomicBool>);

impl Largeness {
    pub fn holds(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// One call's share of its plugin's budget and of the host's.
pub struct Memory {
    limit: usize,
    budgets: [Arc<Budget>; 2],
    counted: usize,
    pub size: usize,
    pub largeness: Largeness,
}

impl Memory {
    pub fn new(limit: usize, budgets: [Arc<Budget>; 2]) -> Self {
        Self { limit, budgets, counted: 0, size: 0, largeness: Largeness::default() }
    }
}

#[async_trait::async_trait]
impl wasmtime::ResourceLimiterAsync for Memory {
    async fn memory_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        if desired > self.limit {
            return Err(Limits::exceeded("memory", format!("{} KiB", self.limit >> 10)).into());
        }
        self.size = desired;
        let more = desired.saturating_sub(UNCOUNTED + self.counted);
        if more == 0 {
            return Ok(true);
        }
        self.counted += more;
        let [plugin_is_over, host_is_over] =
            self.budgets.each_ref().map(|it| it.used.fetch_add(more, Relaxed) + more > it.size);
        if plugin_is_over {
            return Err(Limits::exceeded("totalMemory", format!("{} KiB", self.budgets[0].size >> 10)).into());
        }
        if host_is_over {
            return Err(Failure::passing(
                "LimitExceeded",
                "the plugins together have used up the host's memory for guests",
            )
            .into());
        }
        // The meter must know before the guest touches its new memory.
        if !self.largeness.0.swap(true, Relaxed) {
            tokio::task::yield_now().await;
        }
        Ok(true)
    }

    /// The pool fixes how large a table can be.
    async fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        for budget in &self.budgets {
            budget.used.fetch_sub(self.counted, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wasmtime::ResourceLimiterAsync;

    #[tokio::test]
    async fn calls_share_a_budget_and_give_it_back() {
        let budgets = [Budget::new(10 << 20), Budget::new(100 << 20)];
        let call = || Memory::new(64 << 20, budgets.clone());
        let mut first = call();
        assert!(first.memory_growing(0, 10 << 20, None).await.unwrap());
        assert!(format!("{:?}", call().memory_growing(0, 10 << 20, None).await.unwrap_err()).contains("totalMemory"));
        assert!(call().memory_growing(0, UNCOUNTED, None).await.unwrap());
        assert!(first.largeness.holds() && !call().largeness.holds());
        drop(first);
        assert!(call().memory_growing(0, 10 << 20, None).await.unwrap());
    }

    #[test]
    fn a_limit_needs_a_known_name_and_a_positive_value_with_its_unit() {
        let mut limits = Limits::default();
        limits.set("cpuTime", "500ms").unwrap();
        limits.set("memory", "8Mi").unwrap();
        assert_eq!((limits.cpu_time, limits.memory), (Duration::from_millis(500), 8 << 20));
        for (name, value) in [("cpuTime", "5"), ("memory", "8MB"), ("concurrency", "0"), ("cpu", "1s")] {
            assert!(limits.set(name, value).unwrap_err().to_string().contains(name));
        }
    }
}
