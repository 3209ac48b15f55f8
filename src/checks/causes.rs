//! The causes seen so far.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::nature::Nature;
use super::{BROKEN_RULE, Cause, FaultCode, FaultKind, INTERNAL_SERVER_ERROR, Signature};
use crate::document::{OpId, Operation};
use crate::text::printable;

/// Past these, further messages share one cause for each operation and kind.
const MOST_PER_OPERATION_AND_KIND: usize = 25;
/// Server errors apart, which a flood of lesser causes must not crowd out.
const MOST: usize = 2000;
const MOST_FINGERPRINTS: usize = 16_384;

type ByIdentity = FxHashMap<String, Arc<Cause>>;

#[derive(Default)]
pub struct Causes {
    count: usize,
    known: FxHashMap<(OpId, FaultCode), ByIdentity>,
    by_fingerprint: FxHashMap<(OpId, FaultCode, u64), Arc<Cause>>,
}

impl Causes {
    /// As [`Self::find`], but asks for the signature only if the fingerprint is new.
    pub fn recognise(
        &mut self,
        operation: &Operation,
        kind: &Arc<FaultKind>,
        fingerprint: u64,
        signature: impl FnOnce() -> Signature,
        nature: impl FnOnce(&Signature) -> Nature,
    ) -> (Arc<Cause>, bool) {
        let key = (operation.id, kind.code, fingerprint);
        if let Some(cause) = self.by_fingerprint.get(&key) {
            return (cause.clone(), false);
        }
        let (cause, is_new) = self.find(operation, kind, signature(), nature);
        if self.by_fingerprint.len() >= MOST_FINGERPRINTS {
            self.by_fingerprint.clear();
        }
        self.by_fingerprint.insert(key, cause.clone());
        (cause, is_new)
    }

    /// The cause with this signature, and whether it is new.
    pub fn find(
        &mut self,
        operation: &Operation,
        kind: &Arc<FaultKind>,
        signature: Signature,
        nature: impl FnOnce(&Signature) -> Nature,
    ) -> (Arc<Cause>, bool) {
        let known = self.known.entry((operation.id, kind.code)).or_default();
        // There are only so many rules, and each must keep its name.
        let is_full = kind.code != BROKEN_RULE
            && (known.len() >= MOST_PER_OPERATION_AND_KIND
                || self.count >= MOST && kind.code != INTERNAL_SERVER_ERROR);
        let overflow = Signature::of("Further messages, too many to tell apart");
        let shared = known.get(&overflow.identity).filter(|_| is_full);
        if let Some(cause) = known.get(&signature.identity).or(shared) {
            return (cause.clone(), false);
        }
        let nature = nature(&signature);
        // The message may show that the API only could not reach a made-up host.
        let summary = format!("{}, such as: {}", overflow.summary, signature.summary);
        let signature = if is_full { Signature { summary, ..overflow } } else { signature };
        let cause = Arc::new(Cause {
            number: self.count,
            id: id(operation, kind, &signature.identity),
            op: operation.id,
            kind: nature.kind,
            root: nature.root,
            may_be_load: nature.may_be_load,
            broken_rule: nature.broken_rule,
            summary: printable(&signature.summary).into_owned(),
        });
        self.count += 1;
        known.insert(signature.identity, cause.clone());
        (cause, true)
    }
}

/// Goes by method and path, so that it outlives a renamed operation. An API-wide fault has none.
fn id(operation: &Operation, kind: &FaultKind, identity: &str) -> String {
    let name = match kind.is_api_wide() {
        true => kind.id.clone(),
        false => format!("{} {}\n{identity}", operation.method.as_str(), operation.path),
    };
    format!("F{}-{:08x}", kind.code, crc32fast::hash(name.as_bytes()))
}
