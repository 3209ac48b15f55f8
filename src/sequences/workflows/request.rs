//! The request of a workflow's step.

use fastrand::Rng;
use serde_json::Value;

use crate::exchange::{CaseBody, Origin, Place, TestCase};
use crate::generate::{Generator, with_fresh_ending};
use crate::sequences::SequenceContext;
use crate::steering::workflows::{
    BodyTemplate, OperationCall, TracedValue, ValueTemplate, WorkflowInput, WorkflowScope,
    Workflows,
};
use crate::wire::Syntax;

pub fn input(input: &WorkflowInput, rng: &mut Rng) -> TracedValue {
    match input.is_unique {
        true => TracedValue::of(with_fresh_ending(&input.value, rng), Origin::FRESH),
        false => TracedValue::written(input.value.clone()),
    }
}

pub fn test_case(
    context: &SequenceContext,
    workflows: &Workflows,
    call: &OperationCall,
    scope: &WorkflowScope,
    rng: &mut Rng,
) -> Result<TestCase, String> {
    let (api, steering) = (&context.graph.api, &context.graph.steering);
    let written = if workflows.is_leave {
        Origin::given(Origin::WORKFLOW)
    } else {
        Origin::generated(Origin::WORKFLOW)
    };
    let mut case = TestCase::new(api.operation(call.op));
    for ((location, name), template) in &call.parameters {
        if let Some(value) = render(template, scope)? {
            value.fill(&mut case, &Place::parameter(*location, name), &written);
        }
    }
    if let Some(body) = &call.body
        && let Some(mut payload) = payload(body, scope)?
    {
        let sent_as = payload.value.as_str().filter(|_| body.is_text).map(str::to_owned);
        if let Some(form) =
            sent_as.as_ref().filter(|_| Syntax::of(&body.media_type) == Syntax::Form)
        {
            // The gate goes by the fields.
            let fields = url::form_urlencoded::parse(form.as_bytes());
            payload.value = fields.map(|(name, value)| (name.into_owned(), value)).collect();
        }
        let (media_type, value, origin) = (body.media_type.clone(), Value::Null, Origin::RANDOM);
        case.body = Some(CaseBody { media_type, value, origin, sent_as, sent_as_bytes: None });
        payload.fill(&mut case, &Place::body(), &written);
    }
    // A pin goes with every request, unless the step has its own value there.
    let pinned = steering.operations[call.op.0].values.iter().map(|pin| pin.place.clone());
    let own: Vec<_> = pinned.filter(|place| case.get(place).is_some()).collect();
    let generator =
        Generator::new(api.clone(), call.op, context.settings.clone(), steering.clone());
    generator.keep_pins(&mut case, &own, false, rng);
    Ok(case)
}

fn payload(body: &BodyTemplate, scope: &WorkflowScope) -> Result<Option<TracedValue>, String> {
    let Some(mut payload) = render(&body.payload, scope)? else { return Ok(None) };
    for (target, template) in &body.replacements {
        let Some(value) = render(template, scope)? else { continue };
        for pointer in target.pointers(&payload.value) {
            let is_put = payload.put(&pointer, value.clone());
            is_put
                .ok_or_else(|| format!("has nothing in its payload that could hold {pointer}"))?;
        }
    }
    Ok(Some(payload))
}

fn render(template: &ValueTemplate, scope: &WorkflowScope) -> Result<Option<TracedValue>, String> {
    template.render(scope, None).map_err(|it| format!("needs {}, which has no value", it.written))
}
