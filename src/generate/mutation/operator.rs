//! The ways to break a request.

use crate::settings::MutationSettings;

macro_rules! operators {
    ($($variant:ident $name:literal $switch:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Operator {
            $($variant,)*
        }

        impl Operator {
            pub fn enabled(settings: &MutationSettings) -> Vec<Self> {
                let all = [$((Self::$variant, settings.$switch),)*].into_iter();
                all.filter(|(_, on)| *on && settings.violations).map(|(operator, _)| operator).collect()
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

operators! {
    DropRequired "dropRequired" drop_required,
    WrongLocation "wrongLocation" wrong_location,
    WrongType "wrongType" wrong_type,
    OutsideABound "outsideABound" outside_a_bound,
    BreakAnEnumeration "breakAnEnumeration" break_an_enumeration,
    BreakAPattern "breakAPattern" break_a_pattern,
    BreakAFormat "breakAFormat" break_a_format,
    SendNull "sendNull" send_null,
    SendEmpty "sendEmpty" send_empty,
    Oversize "oversize" oversize,
    WrongRoot "wrongRoot" wrong_root,
    EmptyBody "emptyBody" empty_body,
    NotJson "notJson" not_json,
    WrongContentType "wrongContentType" wrong_content_type,
    BeyondItsWidth "beyondItsWidth" beyond_its_width,
}
