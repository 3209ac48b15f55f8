//! The options that say which operations the budget goes to.

use super::Failure;
use super::options::ApiOptions;
use crate::focus::{Changes, Focus, FocusRow, Shard};
use crate::project::Project;
use crate::run::Run;
use crate::safety::Eligibility;
use crate::steering::Selector;

#[derive(clap::Args)]
#[command(next_help_heading = "What is tested", about = None, long_about = None)]
pub struct FocusOptions {
    /// Spend the budget on these operations, and use the others to set them up. Repeatable
    #[arg(long, value_name = "OPERATIONS")]
    focus: Vec<String>,
    /// Focus on the operations that differ from this earlier version of the document
    #[arg(long, value_name = "OLD-DOCUMENT")]
    changed_since: Option<String>,
    /// Focus on one part of the operations, such as 2/4. `restest merge` joins the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl FocusOptions {
    /// What the user asked for, before [`Self::divide`]. `None` is all of the document.
    pub fn choose(
        &self,
        run: &Run,
        api: &ApiOptions,
        project: &Project,
    ) -> Result<Option<Focus>, Failure> {
        let is_narrowed = !self.focus.is_empty() || self.changed_since.is_some();
        if !is_narrowed && self.shard.is_none() {
            return Ok(None);
        }
        let mut chosen = vec![!is_narrowed; run.api.operations.len()];
        for pattern in &self.focus {
            let refuse = |why| Failure::usage(format!("--focus: {why}"));
            let selector = Selector::known(pattern, &run.api).map_err(refuse)?;
            let mut selected = selector.select(&run.api).peekable();
            selected.peek().ok_or_else(|| refuse(format!("\"{pattern}\" could not be read")))?;
            selected.for_each(|operation| chosen[operation.id.0] = true);
        }
        let old = self
            .changed_since
            .as_ref()
            .map(|old| api.load(old, &run.settings, project))
            .transpose();
        let old = old.map_err(|it| Failure::usage(format!("--changed-since: {}", it.message)))?;
        let changes = old.map(|old| Changes::between(&old, &run.api));
        let changed = changes.iter().flat_map(|it| &it.changed);
        // What the user has filtered out is not missed because it changed.
        for operation in changed.filter_map(|it| run.api.find(&it.operation)) {
            chosen[operation.id.0] |= run.eligibility[operation.id.0] != Eligibility::LeftAlone;
        }
        let asked = FocusRow { patterns: self.focus.clone(), changes, shard: self.shard.clone() };
        Ok(Some(Focus { chosen, asked }))
    }

    /// Leaves only this shard's part in focus, which may be nothing.
    pub fn divide(run: &mut Run) {
        if let Some(Focus { chosen, asked: FocusRow { shard: Some(shard), .. } }) = &mut run.focus {
            shard.narrow(&run.api, chosen, |op| run.eligibility[op.0].is_sent_to());
        }
    }
}
