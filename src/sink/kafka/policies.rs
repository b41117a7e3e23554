//! Whether the compacted topics keep their rows. Retention would delete live entries, or the checkpoint.

use anyhow::Result;

use super::Target;
use crate::error::fault;
use crate::kafka::{Client, Topic};
use crate::state::Checkpoint;

/// The compacted topics whose `cleanup.policy` deletes, or is hidden.
#[derive(Default)]
pub struct Policies(Vec<(Topic, Option<String>)>);

impl Policies {
    /// Of those among `present`. Some services describe no topic, and an outage is for the next call to report.
    pub fn of(client: &Client, target: &Target, present: &[Topic]) -> Result<Self> {
        client.deleting_policies(&target.prefix, present).map(Self).or_else(|error| {
            client.shutdown.check()?;
            tracing::debug!("{error:#}");
            Ok(Self(present.iter().filter(|topic| topic.is_compacted()).map(|&topic| (topic, None)).collect()))
        })
    }

    /// Refuses to begin on a topic that deletes. To stop a pipeline that runs on one already would save nothing, so
    /// that gets a warning.
    pub fn judge(&self, target: &Target, stored: Option<&Checkpoint>) -> Result<Vec<String>> {
        let in_use = stored.filter(|stored| stored.ledger.is_some()).map_or(Ok(Vec::new()), Target::topics_of)?;
        let mut warnings = Vec::new();
        let mut refused = Vec::new();
        let mut hidden = Vec::new();
        for (topic, policy) in &self.0 {
            let name = target.topic(*topic);
            let finding = |policy| format!("{name} has cleanup.policy={policy}, which deletes rows that still count");
            match policy.as_ref().map(finding) {
                None => hidden.push(name),
                Some(finding) if in_use.contains(topic) => warnings.push(format!("{finding}: set it to compact")),
                Some(finding) => refused.push(finding),
            }
        }
        if !refused.is_empty() {
            fault!(Mismatch, "{}", refused.join("; "); "set it to compact");
        }
        if !hidden.is_empty() {
            warnings.push(format!(
                "cannot see the cleanup.policy of {}, which must be compact: grant DescribeConfigs to have it checked",
                hidden.join(", ")
            ));
        }
        Ok(warnings)
    }
}
