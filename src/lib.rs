pub mod settings;
pub mod text;
