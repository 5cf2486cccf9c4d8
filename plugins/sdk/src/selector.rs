//! Kubernetes' label selector, as a spec field.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Selects objects by their labels. An empty selector selects all.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Selector {
    /// Labels that must all be present, with these values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<String, String>,
    /// Requirements that must all hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Requirement>,
}

impl Selector {
    /// Selects the objects of one Cluster.
    pub fn cluster(name: &str) -> Self {
        Self { match_labels: [("cluster.x-k8s.io/cluster-name".into(), name.into())].into(), ..Self::default() }
    }

    /// Whether it would select an object with these labels.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let holds = |it: &Requirement| match (labels.get(&it.key), &it.operator) {
            (value, Operator::In) => value.is_some_and(|value| it.values.contains(value)),
            (value, Operator::NotIn) => value.is_none_or(|value| !it.values.contains(value)),
            (value, Operator::Exists) => value.is_some(),
            (value, Operator::DoesNotExist) => value.is_none(),
        };
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}
