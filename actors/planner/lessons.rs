//! Passing on what a plugin teaches while the run goes on.

use actix::Context;

use super::Planner;
use crate::actors::messages::Taught;
use crate::plugins::lessons::PluginLesson;

/// The error is for the user.
pub fn pass_on(
    planner: &mut Planner,
    lesson: PluginLesson,
    context: &mut Context<Planner>,
) -> Result<(), String> {
    // A replay has the rules of its run, and a run that is ending could not try them.
    if planner.actors.finish.is_none() || planner.statistics.stop.is_some() {
        return Ok(());
    }
    let steering = &planner.run.steering;
    let own = steering.rules.iter().cloned().map(PluginLesson::Rule);
    let own = own.chain([PluginLesson::Workflows(steering.workflows.clone())]);
    planner.lesson_names.extend(own.flat_map(|lesson| lesson.names()));
    if let Some(name) =
        lesson.names().into_iter().find(|it| !planner.lesson_names.insert(it.clone()))
    {
        return Err(format!("a plugin sent the {name}, and the run has one of that name already"));
    }
    planner.actors.lessons.do_send(Taught(lesson.clone()));
    match &lesson {
        PluginLesson::Rule(_) => {
            planner.scheduler.rereads.is_on = true;
            planner.actors.oracle.do_send(Taught(lesson.clone()));
            planner.actors.scripts.do_send(Taught(lesson));
        }
        PluginLesson::Constraint(operations, _) => {
            for &op in operations {
                planner.worker(op, context).do_send(Taught(lesson.clone()));
            }
        }
        PluginLesson::Workflows(workflows) => {
            planner.actors.recorder.iter().for_each(|it| it.do_send(Taught(lesson.clone())));
            planner.scheduler.offer_workflows(workflows);
        }
    }
    Ok(())
}
