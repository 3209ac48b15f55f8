//! The rules of `docs/architecture.md`, checked against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// Any module but `names` may import these. Each of them imports only those before it.
const BASE: [&str; 8] =
    ["text", "yaml", "settings", "schema", "document", "exchange", "wire", "steering"];

/// Each module, and what else it may import. All of that stands above it.
const CORE: &[(&str, &str)] = &[
    ("names", ""),
    ("feedback", "names"),
    ("safety", "names"),
    ("dependencies", "names safety"),
    ("generate", "names feedback safety"),
    ("resources", "names feedback safety dependencies generate"),
    ("mutate", "names safety generate"),
    ("requests", "names feedback safety dependencies generate mutate"),
    ("auth", "names feedback safety dependencies generate mutate"),
    ("checks", "names feedback auth"),
    ("sequences", "names feedback safety dependencies generate mutate requests auth checks"),
    ("schedule", "feedback safety dependencies mutate checks"),
];
const EDGES: &[(&str, &str)] = &[
    ("jobs", "dependencies checks sequences schedule"),
    ("project", "auth"),
    ("plugins", "generate auth checks"),
    ("transport", "auth"),
    ("store", "auth"),
    ("baseline", ""),
    ("focus", "safety"),
    ("demo", ""),
    ("run", "safety auth checks plugins transport baseline focus"),
    ("report", "names feedback safety auth checks schedule project baseline focus run"),
    ("actors", "*"),
    ("cli", "*"),
];

struct SourceFile {
    path: String,
    module: String,
    /// Without comments and unit tests.
    code: String,
}

fn sources() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut to_read, mut found) = (vec![root.join("src"), root.join("actors")], Vec::new());
    while let Some(path) = to_read.pop() {
        let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
        if path.is_dir() {
            to_read.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if name.ends_with(".rs") && !name.contains("/tests") {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code: Vec<_> = lines.filter(|line| !line.trim().starts_with("//")).collect();
            let module = name.trim_start_matches("src/").split(['/', '.']).next().unwrap().into();
            found.push(SourceFile { path: name, module, code: code.join("\n") });
        }
    }
    found.retain(|file| !["lib", "main"].contains(&&*file.module));
    found
}

fn is_core(file: &SourceFile) -> bool {
    file.module != "auth" && CORE.iter().any(|(module, _)| *module == file.module)
}

/// For each name that the pattern captures, the files that have it.
fn files_with<'f>(pattern: &str, all: &'f [SourceFile]) -> BTreeMap<&'f str, Vec<&'f SourceFile>> {
    let (pattern, mut found) = (Regex::new(pattern).unwrap(), BTreeMap::<_, Vec<_>>::new());
    for file in all {
        let names = pattern.captures_iter(&file.code).map(|found| found.get(1).unwrap().as_str());
        for name in names.collect::<BTreeSet<_>>() {
            found.entry(name).or_default().push(file);
        }
    }
    found
}

fn repeated_in_the_core(pattern: &str) -> Vec<String> {
    let all = sources();
    let found = files_with(pattern, &all).into_iter();
    let repeated = found.filter(|(_, files)| files.len() > 1 && files.iter().any(|it| is_core(it)));
    repeated.map(|(name, _)| name.to_owned()).collect()
}

#[test]
fn imports_run_one_way() {
    let order: Vec<&str> =
        BASE.into_iter().chain(CORE.iter().chain(EDGES).map(|(module, _)| *module)).collect();
    let rank = |module: &str| order.iter().position(|one| *one == module).expect(module);
    let (all, mut wrong) = (sources(), Vec::new());
    for (imported, files) in files_with(r"\bcrate::(\w+|\{)", &all) {
        for file in files.into_iter().filter(|file| file.module != imported) {
            let row = CORE.iter().chain(EDGES).find(|(module, _)| *module == file.module);
            let is_named =
                row.is_some_and(|(_, it)| it.split(' ').any(|it| it == imported || it == "*"));
            let is_base = BASE.contains(&imported) && file.module != "names";
            if !(is_named || is_base) || rank(imported) > rank(&file.module) {
                wrong.push(format!("{} imports {imported}", file.path));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_other_type_has_the_name_of_one_in_the_core() {
    let repeated = repeated_in_the_core(r"(?m)^(?:pub\S* )?(?:struct|enum|trait|type) (\w+)");
    assert_eq!(repeated, [""; 0]);
}

#[test]
fn a_type_of_the_core_has_its_methods_in_one_file() {
    // What words say is asked beside each list of words.
    assert_eq!(repeated_in_the_core(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{"), ["Words"]);
}

#[test]
fn the_core_reads_no_clock_and_shares_no_state_between_actors() {
    let all = sources();
    let found = files_with(r"(actix|tokio|Instant::now|Timestamp::now|Mutex|RwLock|Atomic)", &all);
    let files = found.values().flatten().filter(|file| is_core(file) || file.module == "steering");
    assert_eq!(files.map(|file| &*file.path).collect::<Vec<_>>(), [""; 0]);
}
