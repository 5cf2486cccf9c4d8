//! A session whose every capability call has a span, is counted, and is audited if it is denied.

use super::Session;
use crate::interface::*;
use crate::metrics::{self, CapabilityLabels};
use tracing::Instrument;

pub struct Observed(pub Session);

impl Observed {
    fn note(&self, capability: &'static str, failure: Option<&Failure>) {
        let labels = CapabilityLabels {
            plugin: self.0.context.policy.plugin.clone(),
            kind: self.0.resource().kind.clone(),
            capability,
        };
        metrics::ALL.capability_calls.get_or_create(&labels).inc();
        let Some(failure) = failure else { return tracing::debug!("done") };
        let detail = || self.0.redactor.text(&failure.message);
        if matches!(&*failure.reason, "Denied" | "SecretNotLabelled" | "KubeconfigRefused") {
            metrics::ALL.denials.get_or_create(&labels).inc();
            tracing::warn!(target: "capw::audit", detail = detail(), "denied");
        } else {
            tracing::debug!(reason = failure.reason, detail = detail(), "failed");
        }
    }
}

macro_rules! observe {
    ($($interface:ident, backend: $backend:literal {$($function:ident($($name:ident: $type:ty),*) -> $result:ty;)*})*) => {$(
        impl $interface::Host for Observed {$(
            async fn $function(&mut self, $($name: $type),*) -> Result<$result, Failure> {
                let capability = concat!(stringify!($interface), ".", stringify!($function));
                let span = tracing::error_span!("call", capability);
                let result = $interface::Host::$function(&mut self.0, $($name),*).instrument(span.clone()).await;
                // Past its limit, a plugin in a loop would fill the log.
                if self.0.within_call_limit().is_ok() {
                    span.in_scope(|| self.note(capability, result.as_ref().err()));
                }
                result
            }
        )*}
    )*};
}
each_capability!(observe);
