//! Whether the topics keep their rows. Retention would delete live entries, the checkpoint, or a backfill.

use anyhow::Result;

use super::Target;
use crate::error::fault;
use crate::kafka::topics::Settings;
use crate::kafka::{Client, Topic, setting_number};
use crate::state::Checkpoint;

/// Each topic that exists, with its settings. Those of one that may not be described are empty.
#[derive(Default)]
pub struct Policies(Vec<(Topic, Settings)>);

impl Policies {
    /// Some services describe no topic, and an outage is for the next call to report.
    pub fn of(client: &Client, target: &Target, present: &[Topic]) -> Result<Self> {
        let names = Vec::from_iter(present.iter().map(|&topic| target.topic(topic)));
        let settings = client.topic_settings(&names).or_else(|error| {
            client.shutdown.check()?;
            tracing::debug!("{error:#}");
            anyhow::Ok(vec![Settings::new(); names.len()])
        })?;
        Ok(Self(present.iter().copied().zip(settings).collect()))
    }

    /// The topics with their settings.
    pub fn iter(&self) -> impl Iterator<Item = &(Topic, Settings)> {
        self.0.iter()
    }

    /// Refuses to begin on a topic that deletes. To stop a pipeline that runs on one already would save nothing, so
    /// that gets a warning.
    pub fn judge(&self, target: &Target, stored: Option<&Checkpoint>) -> Result<Vec<String>> {
        let in_use = stored.filter(|stored| stored.ledger.is_some()).map_or(Ok(Vec::new()), Target::topics_of)?;
        let mut warnings = Vec::new();
        let mut refused = Vec::new();
        let mut hidden = Vec::new();
        for (topic, settings) in self.0.iter().filter(|(topic, _)| topic.is_compacted()) {
            let policy = settings.get("cleanup.policy");
            if policy.is_some_and(|policy| !policy.contains("delete")) {
                continue;
            }
            let name = target.topic(*topic);
            let finding = |policy| format!("{name} has cleanup.policy={policy}, which deletes rows that still count");
            match policy.map(finding) {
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
        warnings.extend(self.expiry(target));
        Ok(warnings)
    }

    /// Names the topics that would delete history which this run means to keep. They are not altered, since they were
    /// made by somebody else, or for a live stream that would then fill the disks.
    fn expiry(&self, target: &Target) -> Option<String> {
        let is_chosen = target.topics.settings.iter().any(|(key, _)| key.ends_with("retention.ms"));
        let expires = |(topic, settings): &&(Topic, Settings)| {
            !topic.is_compacted() && setting_number(settings, "retention.ms").is_some()
        };
        let names = Vec::from_iter(self.0.iter().filter(expires).map(|(topic, _)| topic.suffix()));
        (target.topics.keeps_history && !is_chosen && !names.is_empty()).then(|| {
            format!(
                "the topics of {} were made earlier, and delete their rows in time. To keep this run's, with all that a live \
                 stream adds, run: for topic in {}; do kafka-configs.sh --bootstrap-server {} --alter --topic {}.$topic \
                 --add-config retention.ms=-1; done",
                names.join(","),
                names.join(" "),
                target.config.brokers(),
                target.prefix
            )
        })
    }
}
