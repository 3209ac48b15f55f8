//! The address that a record in a reply gives for itself.

use serde_json::Value;

use super::Exchange;
use crate::document::pointer_step;

/// Members in which a record may give its own address, and the endings of others.
const SELF_LINKS: [&str; 7] = ["url", "href", "self", "@id", "uri", "selfLink", "name"];
const SELF_LINK_ENDINGS: [&str; 4] = ["_href", "Href", "_uri", "self_link"];
const NESTED: [&str; 3] = ["/_links/self/href", "/links/self", "/metadata/selfLink"];

impl Exchange {
    /// Its JSON Pointer within the record, and its text. Any member may hold some address, so it
    /// counts only if it is on the API's host, and in the collection that was asked.
    pub fn self_link<'j>(&self, record: &'j Value) -> Option<(String, &'j str)> {
        let asked = self.interaction.request.url.split('?').next()?;
        let host = asked.split('/').take(3);
        let is_ours = |link: &&str| {
            let mut segments = link.trim_end_matches('/').rsplit('/').skip(1);
            let collection = segments.next().filter(|it| !it.is_empty());
            collection.is_some_and(|name| {
                asked.trim_end_matches('/').rsplit('/').take(2).any(|it| it == name)
            }) && (!link.contains("//") || link.split('/').take(3).eq(host.clone()))
                && !link.contains(['?', '#', ' '])
        };
        let is_link = |name: &str| {
            SELF_LINKS.contains(&name) || SELF_LINK_ENDINGS.iter().any(|end| name.ends_with(end))
        };
        let mut members = record.as_object()?.iter().filter(|(name, _)| is_link(name));
        let direct = members.find_map(|(name, link)| {
            link.as_str().filter(is_ours).map(|link| (format!("/{}", pointer_step(name)), link))
        });
        let nested =
            |at: &str| record.pointer(at)?.as_str().filter(is_ours).map(|it| (at.into(), it));
        direct.or_else(|| NESTED.into_iter().find_map(nested))
    }
}
