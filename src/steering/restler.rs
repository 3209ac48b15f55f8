//! RESTler's annotations, dictionary and per-resource settings, read as they are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::Steering;
use super::dictionary::{self, Dictionary, DictionaryEntry, Usage, Wanted};
use super::links::LinkEntry;
use super::refusal::Refusal;
use super::selector::Selector;
use super::targets::Targets;
use crate::document::{Api, Location, Method, Operation};
use crate::schema::Type;
use crate::settings::file::{Problem, UserFile};

const GLOBAL: &str = "x-restler-global-annotations";
const LOCAL: &str = "x-restler-annotations";

/// The links of one file, each with its place there.
pub struct Annotations(Vec<(String, LinkEntry)>);

#[derive(Deserialize)]
struct AnnotationFile {
    #[serde(rename = "x-restler-global-annotations")]
    annotations: Vec<Annotation>,
}

#[derive(Deserialize)]
struct Annotation {
    producer_endpoint: String,
    producer_method: String,
    producer_resource_name: Option<String>,
    consumer_param: Option<String>,
    consumer_endpoint: Option<String>,
    consumer_method: Option<String>,
    except: Option<Except>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected consumer_endpoint and consumer_method, or a list of such pairs"
)]
enum Except {
    Many(Vec<Consumer>),
    One(Consumer),
}

#[derive(Deserialize)]
struct Consumer {
    consumer_endpoint: String,
    consumer_method: String,
}

impl Annotations {
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let file = UserFile::read(path)?;
        let annotations = file.to::<AnnotationFile>()?.annotations.into_iter().enumerate();
        let place = |index: usize| file.place(file.node(&[GLOBAL, &index.to_string()]));
        Ok(Self(annotations.map(|(index, one)| (place(index), one.into_link(None))).collect()))
    }
}

impl Annotation {
    fn into_link(self, consumer: Option<&Operation>) -> LinkEntry {
        let route = |method: &str, endpoint: &str| format!("{} {endpoint}", method.to_uppercase());
        let named =
            (self.consumer_method.is_some() || self.consumer_endpoint.is_some()).then(|| {
                let [method, endpoint] = [&self.consumer_method, &self.consumer_endpoint]
                    .map(|part| part.as_deref().unwrap_or("*"));
                route(method, endpoint)
            });
        let except = match self.except {
            Some(Except::Many(all)) => all,
            Some(Except::One(one)) => vec![one],
            None => Vec::new(),
        };
        LinkEntry {
            from: route(&self.producer_method, &self.producer_endpoint),
            take: self.producer_resource_name.map(|name| name.replace("/[0]", "/0")),
            to: consumer.map(|operation| operation.name.to_string()).or(named),
            fill: self.consumer_param.as_deref().map(place),
            except: except
                .iter()
                .map(|one| route(&one.consumer_method, &one.consumer_endpoint))
                .collect(),
            forbid: false,
        }
    }
}

/// A name stays a name; `/cars/[0]/id` becomes `body.cars[].id`.
fn place(text: &str) -> String {
    if !text.starts_with('/') {
        return text.to_owned();
    }
    format!("body{}", text.replace("/[0]", "[]").replace('/', "."))
}

/// Adds the links of the given files and of the document. One that does not fit costs only itself.
pub fn link(files: &[Annotations], targets: &Targets, steering: &mut Steering) {
    let api = targets.api;
    let mut add = |place: &str, link: Result<&LinkEntry, String>| {
        let link = link.map_err(|message| Problem::new(place, message));
        match link.and_then(|link| link.resolve(place, targets)) {
            Ok(links) => steering.links.extend(links),
            Err(problem) => steering.warn(problem),
        }
    };
    for (place, link) in files.iter().flat_map(|file| &file.0) {
        add(place, Ok(link));
    }
    let local = api.operations.iter().map(|one| (one.extensions.get(LOCAL), Some(one)));
    for (list, consumer) in local.chain([(api.extensions.get(GLOBAL), None)]) {
        for (index, value) in list.and_then(Value::as_array).into_iter().flatten().enumerate() {
            let place = match consumer {
                Some(operation) => format!("{LOCAL}[{index}] of {}", operation.name),
                None => format!("{GLOBAL}[{index}]"),
            };
            let link = Annotation::deserialize(value).map(|one| one.into_link(consumer));
            add(&place, link.as_ref().map_err(ToString::to_string));
        }
    }
}

pub fn is_dictionary(file: &UserFile) -> bool {
    file.root.members().is_some_and(|members| members.keys().any(|key| key.starts_with("restler_")))
}

/// Reads a dictionary for the operations that the selector `operations` matches.
pub fn dictionary(file: &UserFile, operations: &str) -> Result<Dictionary, Problem> {
    let (mut entries, mut ignored) = (Vec::new(), Vec::new());
    for (key, node) in file.root.members().into_iter().flatten() {
        let mut add = |operations: &str, wanted, usage, list: &crate::yaml::Node| {
            let values = list.items().unwrap_or(std::slice::from_ref(list)).to_vec();
            entries.push(DictionaryEntry {
                line: list.line,
                operations: operations.to_owned(),
                wanted,
                values,
                usage,
            });
        };
        let section = key.trim_start_matches("restler_").trim_end_matches("_unquoted");
        if node.is_null() {
            continue;
        }
        if let Some((kind, format)) = section.strip_prefix("fuzzable_").and_then(fuzzable) {
            add(operations, Wanted::Typed(kind, format), Usage::Offered, node);
            continue;
        }
        let (location, usage) = match section {
            "custom_payload" => (None, Usage::Pinned),
            "custom_payload_header" => (Some(Location::Header), Usage::Pinned),
            "custom_payload_query" => (Some(Location::Query), Usage::Pinned),
            "custom_payload_uuid4_suffix" => (None, Usage::Unique),
            _ if strsim::damerau_levenshtein(section, "custom_payload") <= 2 => {
                let message = format!("{key} is unknown; did you mean restler_custom_payload?");
                return Err(file.problem(&[key], message));
            }
            _ => {
                ignored.push(file.problem(&[key], format!("{key} is not used")));
                continue;
            }
        };
        let names = node.members().ok_or_else(|| {
            file.problem(&[key], format!("{key} takes names, each with its values"))
        })?;
        for (name, list) in names {
            let (scope, field) = for_one_request(name).unwrap_or((operations.to_owned(), name));
            let wanted = match location {
                _ if field.eq_ignore_ascii_case("content-type") => {
                    let message =
                        "Content-Type is not replaced; the document's media types are sent";
                    ignored.push(file.problem(&[key, name], message));
                    continue;
                }
                Some(location) => Wanted::Parameter(location, field.to_owned()),
                None if field == "__body__" => Wanted::Place("body".to_owned()),
                None => Wanted::Place(place(field)),
            };
            add(&scope, wanted, usage, list);
        }
    }
    let name = Path::new(&file.name).file_stem().unwrap_or_default().to_string_lossy().into();
    Ok(Dictionary {
        is_the_projects: false,
        name,
        file: file.name.clone(),
        entries,
        untyped: true,
        ignored,
    })
}

fn fuzzable(kind: &str) -> Option<(Type, Option<&'static str>)> {
    Some(match kind {
        "string" => (Type::String, None),
        "date" => (Type::String, Some("date")),
        "datetime" => (Type::String, Some("date-time")),
        "uuid4" => (Type::String, Some("uuid")),
        "int" => (Type::Integer, None),
        "number" => (Type::Number, None),
        "bool" => (Type::Boolean, None),
        "object" => (Type::Object, None),
        _ => return None,
    })
}

/// Splits `/cars/{id}/put/name` into `PUT /cars/{id}` and `name`.
fn for_one_request(key: &str) -> Option<(String, &str)> {
    let (request, field) = key.rsplit_once('/')?;
    let (endpoint, method) = request.rsplit_once('/')?;
    let method: Method = serde_json::from_value(method.to_uppercase().into()).ok()?;
    endpoint.starts_with('/').then(|| (format!("{} {endpoint}", method.as_str()), field))
}

#[derive(Deserialize)]
struct SettingsFile {
    per_resource_settings: BTreeMap<String, ResourceSettings>,
}

/// The settings of one endpoint.
#[derive(Deserialize)]
pub struct ResourceSettings {
    #[serde(skip)]
    endpoint: String,
    #[serde(skip)]
    place: String,
    /// 1 or true.
    #[serde(default)]
    create_once: Value,
    /// In seconds.
    producer_timing_delay: Option<f64>,
    custom_dictionary: Option<PathBuf>,
}

pub fn resources(path: &Path) -> Result<Vec<ResourceSettings>, Problem> {
    let file = UserFile::read(path)?;
    let folder = path.parent().unwrap_or(path);
    let resources = file.to::<SettingsFile>()?.per_resource_settings.into_iter();
    let placed = resources.map(|(endpoint, resource)| ResourceSettings {
        place: file.place(file.node(&["per_resource_settings", &endpoint])),
        custom_dictionary: resource.custom_dictionary.map(|name| folder.join(name)),
        endpoint,
        ..resource
    });
    Ok(placed.collect())
}

impl ResourceSettings {
    pub fn dictionary(&self) -> Option<Result<Dictionary, Refusal>> {
        let path = self.custom_dictionary.as_ref()?;
        Some(dictionary::read(path, |file| dictionary(&file, &self.endpoint)))
    }

    pub fn apply(&self, api: &Api, steering: &mut Steering) {
        let selector = match Selector::known(&self.endpoint, api) {
            Ok(selector) => selector,
            Err(why) => return steering.warn(Problem::new(&self.place, why)),
        };
        let delay = self
            .producer_timing_delay
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        for operation in
            selector.select(api).filter(|one| matches!(one.method, Method::Post | Method::Put))
        {
            let steered = &mut steering.operations[operation.id.0];
            steered.create_once |= self.create_once == 1 || self.create_once == true;
            steered.delay_after_creating = steered.delay_after_creating.or(delay);
        }
    }
}
