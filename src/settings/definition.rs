//! The macros that turn one entry into a field, a default, a range and a line of help.

use heck::ToLowerCamelCase;

use super::{Kind, Settings};

/// All that is known about one setting.
pub struct Definition {
    pub group: &'static str,
    pub(super) field: &'static str,
    pub(super) help: &'static str,
    pub kind: Kind,
    /// The accepted values in words, where the type alone does not say.
    pub range: fn() -> Option<String>,
    pub show: fn(&Settings) -> String,
    /// Sets the value from text, or says what was expected instead.
    pub set: fn(&mut Settings, &str) -> Result<(), String>,
}

impl Definition {
    /// Such as `maxConcurrency`.
    pub fn name(&self) -> String {
        self.field.to_lower_camel_case()
    }

    /// Such as `engine.maxConcurrency`.
    pub fn key(&self) -> String {
        format!("{}.{}", self.group, self.name())
    }

    /// Such as `RESTEST_ENGINE_MAX_CONCURRENCY`.
    pub fn variable(&self) -> String {
        format!("RESTEST_{}_{}", self.group, self.field).to_uppercase()
    }

    pub fn help(&self) -> &'static str {
        self.help.trim()
    }
}

/// Defines a group. An entry is a doc comment, which is its help, and then
/// `name: Type = default;` or `name: Type = default, lowest..=highest;`.
macro_rules! group {
    (
        $(#[doc = $about:literal])+
        $group:ident: $name:ident {
            $(
                $(#[doc = $help:literal])+
                $field:ident: $type:ty = $default:expr $(, $range:expr)?;
            )*
        }
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug)]
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $name {
            pub(super) const ABOUT: &str = concat!($($about),+);
            pub(super) const DEFINITIONS: &[super::Definition] = &[$(
                super::Definition {
                    group: stringify!($group),
                    field: stringify!($field),
                    help: concat!($($help),+),
                    kind: <$type as super::value::Value>::KIND,
                    range: || group!(@range $($range)?).as_ref().map(super::value::span::<$type>),
                    show: |settings| super::value::Value::show(&settings.$group.$field),
                    set: |settings, text| {
                        settings.$group.$field = super::value::read(text, group!(@range $($range)?))?;
                        Ok(())
                    },
                },
            )*];
        }
    };
    (@range) => { None };
    (@range $range:expr) => { Some($range) };
}

/// Gathers the groups into `Settings`, in print order.
macro_rules! groups {
    ($($group:ident: $name:ident,)*) => {
        $(pub use $group::$name;)*

        /// The settings in force.
        #[derive(Clone, Debug, Default)]
        pub struct Settings {
            $(pub $group: $name,)*
            /// Which layer set each key that is not at its default.
            pub origins: Origins,
        }

        impl Settings {
            /// Each group's name, what it is about, and its settings.
            pub const GROUPS: &[(&str, &str, &[Definition])] =
                &[$((stringify!($group), $name::ABOUT, $name::DEFINITIONS),)*];

            pub fn definitions() -> impl Iterator<Item = &'static Definition> {
                Self::GROUPS.iter().flat_map(|(_, _, definitions)| *definitions)
            }
        }
    };
}
