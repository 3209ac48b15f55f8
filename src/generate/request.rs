//! Which parameters and which body a test case has.

use std::sync::Arc;

use serde_json::Value;

use super::brief::Declined;
use super::builder::{Made, ValueBuilder};
use super::field::SchemaField;
use super::idl::IdlRules;
use super::preset::{self, Chosen, Preset};
use super::{free_form, patch, prose, sources};
use crate::document::{Api, Location, Method, Operation, Parameter, SchemeKind};
use crate::exchange::{CaseBody, CaseParameter, Intent, Origin, RequestSize, Segment, TestCase};
use crate::schema::Schemas;
use crate::wire::{self, Syntax};

/// Headers that the client writes, or that carry a credential.
const NEVER_INVENTED: &str = "accept accept-encoding authorization connection content-length \
    content-type cookie expect host proxy-authorization te transfer-encoding upgrade";
/// Headers for which a made-up value only earns a refusal, or turns the request into another.
const INVENTED_IF_REQUIRED: &str = "content-encoding content-md5 content-range digest if-match \
    if-modified-since if-none-match if-range if-unmodified-since range x-http-method-override";

/// The fields of an operation.
pub struct Layout {
    /// One for each parameter.
    parameters: Vec<(SchemaField, Presence)>,
    /// One for each media type, with the name it is sent under.
    bodies: Vec<(SchemaField, Arc<str>, Syntax)>,
    /// What a neighbour takes or shows, for a body whose own schema says nothing.
    borrowed: Option<SchemaField>,
    pub rules: IdlRules,
    patch_target: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Always,
    Sometimes,
    /// Only with a value that the user or the memory has.
    IfKnown,
}

impl Layout {
    pub fn new(api: &Api, operation: &Operation) -> Self {
        let parameters = operation.parameters.iter().map(|one| {
            let description = one.description.as_deref();
            (
                SchemaField::described(&one.name, one.schema, description, &one.examples),
                presence(api, one),
            )
        });
        let first = operation.body.as_ref().map(|body| &body.content[0]);
        let is_free = first.is_some_and(|media| {
            let shape = api.schemas.shape(media.schema.unwrap_or(Schemas::ANY));
            Syntax::of(&media.media_type) == Syntax::Json
                && media.examples.is_empty()
                && shape.examples.is_empty()
                && free_form::is_free_form(shape)
        });
        let shown = operation.description.as_deref().filter(|_| is_free).and_then(prose::json_in);
        let borrowed =
            (is_free && shown.is_none()).then(|| free_form::sibling_schema(api, operation));
        let bodies = operation.body.iter().flat_map(|body| &body.content).map(|media| {
            let schema = media.schema.unwrap_or(Schemas::ANY);
            let media_type = wire::concrete_type(&api.schemas, media);
            let syntax = Syntax::of(&media_type);
            let examples = if shown.is_some() { shown.as_slice() } else { &media.examples };
            (SchemaField::described(&"".into(), schema, None, examples), media_type, syntax)
        });
        Self {
            parameters: parameters.collect(),
            bodies: bodies.collect(),
            borrowed: borrowed.flatten().map(|schema| SchemaField::new(&"".into(), schema)),
            rules: IdlRules::new(api, operation),
            patch_target: patch::target(api, operation),
        }
    }

    /// Sets a builder at the body, or at a member of it, if that is what the schema describes.
    /// Files and patches can be made only there.
    pub fn locate<'a>(
        &'a self,
        builder: &mut ValueBuilder<'a>,
        operation: &'a Operation,
        field: &SchemaField,
    ) {
        let (Some(body), Some((root, _, syntax))) = (&operation.body, self.bodies.first()) else {
            return;
        };
        let schemas = builder.schemas;
        let is_member = schemas.shape(root.schema).properties.iter().any(|one| {
            one.name == field.name
                && (one.schema == field.schema
                    || schemas.shape(one.schema).items == Some(field.schema))
        });
        if is_member {
            builder.path.push(Segment::Member(field.name.clone()));
            builder.depth = 1;
        } else if root.schema != field.schema || !field.name.is_empty() {
            return;
        }
        builder.media = Some((&body.content[0], *syntax));
        builder.patch_target = &self.patch_target;
    }
}

fn presence(api: &Api, parameter: &Parameter) -> Presence {
    let is_header = parameter.location == Location::Header;
    let among = |names: &str| {
        is_header && names.split(' ').any(|name| name.eq_ignore_ascii_case(&parameter.name))
    };
    let is_key = api.security_schemes.iter().any(|scheme| {
        matches!(&scheme.kind, SchemeKind::ApiKey { location, name }
            if *location == parameter.location && name.eq_ignore_ascii_case(&parameter.name))
    });
    match parameter.required {
        _ if parameter.location == Location::Path => Presence::Always,
        _ if among(NEVER_INVENTED) => Presence::IfKnown,
        _ if is_header && !wire::is_header_name(&parameter.name) => Presence::IfKnown,
        // A key that the user gave takes the place of the invented one.
        true => Presence::Always,
        false if is_key || among(INVENTED_IF_REQUIRED) => Presence::IfKnown,
        false => Presence::Sometimes,
    }
}

pub fn test_case<'a>(
    builder: &mut ValueBuilder<'a>,
    operation: &'a Operation,
    layout: &'a Layout,
    presets: &[Preset],
) -> Result<TestCase, Declined> {
    let mut case = TestCase::new(operation);
    builder.patch_target = &layout.patch_target;
    let is_optional = |(_, presence): &&(SchemaField, Presence)| *presence == Presence::Sometimes;
    let mut optional_left = layout.parameters.iter().filter(is_optional).count();
    let mut to_send = optional_parameter_count(builder, optional_left);
    for (parameter, (field, presence)) in operation.parameters.iter().zip(&layout.parameters) {
        let presets = preset::for_parameter(presets, parameter.location, &parameter.name);
        let drawn = match presence {
            Presence::Always => true,
            Presence::IfKnown => has_known_value(builder, parameter, &presets),
            Presence::Sometimes => {
                let drawn = to_send > 0 && builder.rng.usize(..optional_left) < to_send;
                optional_left -= 1;
                to_send -= usize::from(drawn);
                drawn
            }
        };
        let needed = *presence == Presence::Always || preset::insist(&presets);
        if !drawn && !needed {
            continue;
        }
        let mark = builder.mark();
        match parameter_value(builder, parameter, field, &presets) {
            Ok((value, origin))
                if needed
                    || builder.misfits == mark.misfits
                        && (*presence != Presence::IfKnown || origin.is_given()) =>
            {
                let (name, location) = (parameter.name.clone(), parameter.location);
                case.parameters.push(CaseParameter { name, location, value, origin });
            }
            Err(declined) if needed => return Err(declined),
            _ => builder.rewind(mark),
        }
    }
    case.body = body(builder, operation, layout, &preset::in_location(presets, Location::Body))?;
    case.pieces = std::mem::take(&mut builder.pieces);
    grant_the_rest(builder, &mut case, presets);
    if builder.is_fuzzed {
        case.intent = Intent::Pushing;
    } else if !builder.rehearsal && !layout.rules.is_empty() {
        layout.rules.keep(builder, &mut case, presets);
    }
    Ok(case)
}

fn has_known_value(builder: &mut ValueBuilder, parameter: &Parameter, presets: &[Preset]) -> bool {
    presets.iter().any(|preset| matches!(preset.wanted, Chosen::Given(_)))
        && (parameter.required || optional_parameter_count(builder, 1) > 0)
}

fn optional_parameter_count(builder: &mut ValueBuilder, declared: usize) -> usize {
    let settings = builder.settings;
    match builder.brief.size {
        RequestSize::Least | RequestSize::WholeBody => 0,
        RequestSize::Most => declared,
        RequestSize::Usual if settings.optional_parameters_by_size => (0..declared)
            .take_while(|_| builder.chance(settings.optional_parameter_continue_chance))
            .count(),
        RequestSize::Usual => {
            (0..declared).filter(|_| builder.chance(settings.optional_body_chance)).count()
        }
    }
}

fn parameter_value(
    builder: &mut ValueBuilder,
    parameter: &Parameter,
    field: &SchemaField,
    presets: &[Preset],
) -> Made {
    builder.location = parameter.location;
    builder.path.clear();
    builder.path.push(Segment::Member(parameter.name.clone()));
    let attempts = builder.settings.sendable_attempts;
    make_until(builder, field, presets, attempts, |value| {
        wire::can_travel(parameter.location, value)
    })?
    .ok_or_else(|| builder.decline("has no value that can be sent in its place"))
}

fn body<'a>(
    builder: &mut ValueBuilder<'a>,
    operation: &'a Operation,
    layout: &Layout,
    presets: &[Preset],
) -> Result<Option<CaseBody>, Declined> {
    let Some(described) = &operation.body else { return Ok(None) };
    let settings = builder.settings;
    let needed = described.required || preset::insist(presets);
    let may_be_ruled_in = !layout.rules.is_empty();
    let wanted = !builder.rehearsal
        && !matches!(operation.method, Method::Get | Method::Head)
        && (builder.brief.size != RequestSize::Usual
            || may_be_ruled_in
            || builder.chance(settings.optional_body_chance));
    if !needed && !wanted {
        return Ok(None);
    }
    let index = builder.brief.media % layout.bodies.len();
    let (field, media_type, syntax) = &layout.bodies[index];
    let borrowed = layout.borrowed.as_ref().filter(|_| index == 0 && !builder.rehearsal);
    let field = borrowed.filter(|_| builder.is_plain() || builder.rng.bool()).unwrap_or(field);
    builder.location = Location::Body;
    builder.path.clear();
    builder.media = Some((&described.content[index], *syntax));

    // A form has only members to carry. Some value is still better than none.
    let is_form =
        matches!(syntax, Syntax::Form | Syntax::Multipart) && builder.brief.fuzzer.is_none();
    let writable = |value: &Value| !is_form || value.is_object();
    let mark = builder.mark();
    let made = make_until(builder, field, presets, settings.writable_body_attempts, writable);
    match made.transpose().unwrap_or_else(|| builder.make(field, presets)) {
        Ok((value, origin)) => {
            let media_type = media_type.clone();
            Ok(Some(CaseBody { media_type, value, origin, sent_as: None, sent_as_bytes: None }))
        }
        Err(declined) if needed => Err(declined),
        Err(_) => {
            builder.rewind(mark);
            Ok(None)
        }
    }
}

fn make_until(
    builder: &mut ValueBuilder,
    field: &SchemaField,
    presets: &[Preset],
    attempts: usize,
    will_do: impl Fn(&Value) -> bool,
) -> Result<Option<(Value, Origin)>, Declined> {
    let mark = builder.mark();
    for _ in 0..attempts {
        let made = builder.make(field, presets)?;
        if will_do(&made.0) {
            return Ok(Some(made));
        }
        builder.rewind(mark);
    }
    Ok(None)
}

/// Grants the insistent presets that the walk did not come by: those for a place that the
/// document does not declare, or inside a value that was taken whole.
fn grant_the_rest(builder: &mut ValueBuilder, case: &mut TestCase, presets: &[Preset]) {
    for preset in presets {
        if preset.insists()
            && !builder.settled.contains(&preset.number)
            && let Some((value, origin)) =
                sources::insisted(builder, &[Preset { below: &[], ..*preset }])
        {
            case.set(preset.place(), value, origin);
        }
    }
}
