//! What the user says about a run: the plan, dictionaries, filters and hints.

mod dictionary;
mod links;
mod model;
mod operations;
mod plan;
mod refusal;
mod restler;
pub mod rules;
mod selector;
mod strategy;
mod targets;
mod values;
pub mod workflows;

use std::path::PathBuf;

use dictionary::Dictionary;
pub use dictionary::{DictionaryFile, Keying};
pub use links::LinkEntry;
pub use model::*;
pub use operations::OperationTable;
use operations::OperationTables;
use plan::Plan;
pub use plan::{BUILT_IN_PLAN, PlanFile};
use refusal::Refusal;
pub use selector::Selector;
use targets::Targets;
pub use values::{SAVED_DICTIONARY, may_name_a_resource};

use crate::document::{Api, Operation};
use crate::settings::file::{Problem, UserFile};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "What is tested")]
pub struct SteeringOptions {
    /// Test only these operations: a name, "METHOD /path" or tag:NAME, with * and ?. Repeatable
    #[arg(long, value_name = "OPERATIONS")]
    pub include: Vec<String>,
    /// Send nothing to these operations. Repeatable
    #[arg(long, value_name = "OPERATIONS")]
    pub exclude: Vec<String>,
    /// Send these operations although they name no resource, and could change any. Repeatable
    #[arg(long, value_name = "OPERATIONS")]
    pub allow: Vec<String>,
    /// Send only what changes nothing: GET and HEAD, unless the document says that they write
    #[arg(long)]
    pub read_only: bool,
    /// A plan: strategies, filters and hints. --print-campaign shows the built-in one
    #[arg(long, value_name = "FILE")]
    pub campaign: Option<PathBuf>,
    /// Values to send: a dictionary, ours or RESTler's, or a directory of them. Repeatable
    #[arg(long, value_name = "PATH")]
    pub dictionary: Vec<PathBuf>,
    /// Links between operations, as RESTler annotations. Repeatable
    #[arg(long, value_name = "FILE")]
    pub annotations: Vec<PathBuf>,
    /// A RESTler settings file, for its per_resource_settings
    #[arg(long, value_name = "FILE")]
    pub restler_settings: Option<PathBuf>,
    /// Only `run` and `replay` take these.
    #[arg(skip)]
    pub workflows: workflows::WorkflowOptions,
}

/// The tables of the project file that steer a run, each as a file of its own.
#[derive(Default)]
pub struct ProjectTables {
    pub operations: Option<UserFile>,
    pub links: Option<UserFile>,
    pub rules: Option<UserFile>,
    pub inputs: Option<UserFile>,
    /// Those of the run that is replayed or judged again.
    pub earlier_rules: Vec<rules::RuleText>,
    pub secrets: Vec<String>,
}

/// The user's files, checked as far as they can be without the document.
pub struct SteeringFiles {
    options: SteeringOptions,
    plan: Plan,
    operations: Option<OperationTables>,
    project: ProjectTables,
    dictionaries: Vec<Result<Dictionary, Refusal>>,
    annotations: Vec<restler::Annotations>,
    resources: Vec<restler::ResourceSettings>,
}

impl SteeringFiles {
    pub fn read(options: &SteeringOptions, project: ProjectTables) -> Result<Self, Problem> {
        let plan = match &options.campaign {
            Some(path) => UserFile::read(path)?,
            None => UserFile::parse("the built-in plan", BUILT_IN_PLAN)?,
        };
        let annotations = options.annotations.iter().map(|path| restler::Annotations::read(path));
        let resources = options.restler_settings.as_deref().map(restler::resources).transpose()?;
        let resources = resources.unwrap_or_default();
        let operations = project.operations.clone().map(OperationTables::new).transpose()?;
        // The project's is first, since a later dictionary's pins win.
        let own = operations.as_ref().map(OperationTables::dictionary).transpose()?;
        let mut dictionaries = Vec::from_iter(own.flatten().map(Ok));
        dictionaries.extend(dictionary::read_all(&options.dictionary));
        dictionaries.extend(resources.iter().filter_map(restler::ResourceSettings::dictionary));
        Ok(Self {
            options: options.clone(),
            plan: Plan::new(plan)?,
            operations,
            project,
            dictionaries,
            annotations: annotations.collect::<Result<_, _>>()?,
            resources,
        })
    }

    pub fn resolve(self, api: &Api) -> Result<Steering, Problem> {
        let targets = Targets::new(api);
        let mut steering = Steering {
            operations: api.operations.iter().map(|_| OperationSteering::default()).collect(),
            secrets: self.project.secrets,
            ..Steering::default()
        };
        let (mut dictionaries, mut refusals) = (Vec::new(), Vec::new());
        for dictionary in self.dictionaries {
            match dictionary {
                Ok(dictionary) => {
                    steering.dictionaries.push((dictionary.name.clone(), dictionary.file.clone()));
                    dictionaries.push(dictionary);
                }
                Err(refusal) => refusals.push(refusal),
            }
        }
        self.operations.iter().try_for_each(|tables| tables.apply(api, &mut steering))?;
        self.plan.apply(&targets, &mut steering)?;
        if let Some(file) = &self.project.links {
            steering.links.extend(links::of_file(file, &targets)?);
        }
        filter(&self.options, api, &mut steering)?;
        let writes = api.operations.iter().any(|operation| steering.may_write(operation));
        for refusal in refusals {
            refusal.check(writes)?;
            steering.refused_dictionaries.push((refusal.file, refusal.problem.to_string()));
        }
        values::apply(&dictionaries, &targets, &mut steering)?;
        if let Some(file) = &self.project.rules {
            steering.rules = rules::compile_all(file, api)?;
        }
        rules::add_earlier(self.project.earlier_rules, api, &mut steering);
        if !self.options.workflows.workflow.is_empty() {
            let read = workflows::read(&self.options.workflows, self.project.inputs.as_ref(), api)?;
            steering.workflows = read.into();
        }
        restler::link(&self.annotations, &targets, &mut steering);
        for resource in &self.resources {
            resource.apply(api, &mut steering);
        }
        Ok(steering)
    }
}

impl Steering {
    /// The built-in plan, and nothing from the user.
    pub fn built_in(api: &Api) -> Self {
        SteeringFiles::read(&SteeringOptions::default(), ProjectTables::default())
            .and_then(|files| files.resolve(api))
            .expect("the built-in plan is valid")
    }

    fn may_write(&self, operation: &Operation) -> bool {
        !operation.method.is_safe() && !self.operations[operation.id.0].left_alone
    }

    fn warn(&mut self, problem: Problem) {
        self.warnings.push(problem.to_string());
    }

    /// Leaves alone every operation that `allowed` turns down.
    fn keep(&mut self, api: &Api, allowed: impl Fn(&Operation) -> bool) {
        for (operation, steered) in api.operations.iter().zip(&mut self.operations) {
            steered.left_alone |= !allowed(operation);
        }
    }
}

fn filter(options: &SteeringOptions, api: &Api, steering: &mut Steering) -> Result<(), Problem> {
    // A misspelt exclusion would write where the user said not to, so each must match.
    let selectors = |option: &str, texts: &[String]| -> Result<Vec<Selector>, Problem> {
        let known =
            |text: &String| Selector::known(text, api).map_err(|why| Problem::new(option, why));
        texts.iter().map(known).collect()
    };
    let included = selectors("--include", &options.include)?;
    let excluded = selectors("--exclude", &options.exclude)?;
    for selector in selectors("--allow", &options.allow)? {
        selector
            .select(api)
            .for_each(|operation| steering.operations[operation.id.0].allowed = true);
    }
    steering.read_only = options.read_only;
    steering.keep(api, |operation| {
        let matches = |selector: &Selector| selector.matches(operation);
        (included.is_empty() || included.iter().any(matches))
            && !excluded.iter().any(matches)
            && (!options.read_only || operation.method.is_safe())
    });
    Ok(())
}
