//! What is counted, for each plugin and kind. No label holds anything that a tenant wrote.

use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge};
use prometheus_client::registry::{Metric, Registry};
use std::sync::{LazyLock, atomic::AtomicU64};
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct PluginLabels {
    plugin: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct KindLabels {
    plugin: String,
    kind: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct CapabilityLabels {
    pub plugin: String,
    pub kind: String,
    pub capability: &'static str,
}

type Histograms = Family<KindLabels, Histogram, fn() -> Histogram>;

pub struct Metrics {
    registry: Registry,
    pub leader: Gauge,
    plugin_ready: Family<PluginLabels, Gauge>,
    queue_depth: Family<PluginLabels, Gauge>,
    reconciles: Family<KindLabels, Counter>,
    errors: Family<KindLabels, Counter>,
    latency: Histograms,
    guest_cpu: Family<KindLabels, Counter<f64, AtomicU64>>,
    guest_memory: Histograms,
    pub capability_calls: Family<CapabilityLabels, Counter>,
    pub denials: Family<CapabilityLabels, Counter>,
}

pub static ALL: LazyLock<Metrics> = LazyLock::new(|| {
    fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
        registry.register(name, help, metric.clone());
        metric
    }
    let mut registry = Registry::with_prefix("capw");
    let to = &mut registry;
    let seconds = Histograms::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 10)));
    let bytes = Histograms::new_with_constructor(|| Histogram::new(exponential_buckets(2097152.0, 2.0, 7)));
    Metrics {
        leader: add(to, "leader", "1 while this replica acts", Gauge::default()),
        plugin_ready: add(to, "plugin_ready", "1 while the plugin serves as it is configured", Family::default()),
        queue_depth: add(to, "queue_depth", "Objects that wait for a pass", Family::default()),
        reconciles: add(to, "reconciles", "Passes", Family::default()),
        errors: add(to, "reconcile_errors", "Passes that failed", Family::default()),
        latency: add(to, "reconcile_seconds", "How long a pass takes", seconds),
        guest_cpu: add(to, "guest_cpu_seconds", "CPU time of the plugin's calls", Family::default()),
        guest_memory: add(to, "guest_memory_bytes", "The largest size of a call's memory", bytes),
        capability_calls: add(to, "capability_calls", "Calls from the plugin to the host", Family::default()),
        denials: add(to, "denials", "Calls that policy refused", Family::default()),
        registry,
    }
});

/// In OpenMetrics' text form.
pub fn encode() -> String {
    let mut encoded = String::new();
    text::encode(&mut encoded, &ALL.registry).expect("a String takes all");
    encoded
}

pub fn queue_depth(plugin: &str) -> Gauge {
    ALL.queue_depth.get_or_create(&PluginLabels { plugin: plugin.into() }).clone()
}

pub fn note_plugin(plugin: &str, is_ready: bool) {
    ALL.plugin_ready.get_or_create(&PluginLabels { plugin: plugin.into() }).set(is_ready.into());
}

/// Its counters stay, and its gauges would mislead.
pub fn forget_plugin(plugin: &str) {
    for gauges in [&ALL.plugin_ready, &ALL.queue_depth] {
        gauges.remove(&PluginLabels { plugin: plugin.into() });
    }
}

/// One kind's series, looked up once.
pub struct OfKind {
    reconciles: Counter,
    errors: Counter,
    latency: Histogram,
    guest_cpu: Counter<f64, AtomicU64>,
    guest_memory: Histogram,
}

impl OfKind {
    pub fn new(plugin: &str, kind: &str) -> Self {
        let labels = KindLabels { plugin: plugin.into(), kind: kind.into() };
        Self {
            reconciles: ALL.reconciles.get_or_create_owned(&labels),
            errors: ALL.errors.get_or_create_owned(&labels),
            latency: ALL.latency.get_or_create_owned(&labels),
            guest_cpu: ALL.guest_cpu.get_or_create_owned(&labels),
            guest_memory: ALL.guest_memory.get_or_create_owned(&labels),
        }
    }

    pub fn note_pass(&self, took: Duration, has_failed: bool) {
        self.reconciles.inc();
        self.errors.inc_by(has_failed.into());
        self.latency.observe(took.as_secs_f64());
    }

    pub fn note_call(&self, cpu_time: Duration, memory: usize) {
        self.guest_cpu.inc_by(cpu_time.as_secs_f64());
        self.guest_memory.observe(memory as f64);
    }
}
