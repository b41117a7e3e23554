//! What contracts say of themselves in their specs, and what users declare of them. It knows no table.

mod asset;
pub mod code;
mod declarations;
pub mod draft;
mod fit;
pub mod names;
mod spec;
pub mod syntax;
#[cfg(test)]
mod tests;
pub mod wasm;

pub use asset::ASSET;
pub use declarations::{Declarations, DeclaredEvent, Group, Interface, SpecSource};
pub use fit::{VOID, field, text};
pub use spec::{Definition, Event, Function, Parameter, Spec};
