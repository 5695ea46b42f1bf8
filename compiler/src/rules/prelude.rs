//! What most rules need.

pub(super) use super::{Example, Rule, Subject};
pub(super) use crate::ast::{Call, Case, Chain, Parameter, Suite};
pub(super) use crate::checks::{Body, Check};
pub(super) use crate::files::File;
pub(super) use crate::format::{Field, keys};
pub(super) use crate::mistake::{Mistake, Mistakes};
pub(super) use crate::parse::shape::{Object, Slot};
pub(super) use crate::yaml::{Entry, Node, Repeat, Text, Value, repeats};
pub(super) use plan::finding::{Severity, Span};
pub(super) use plan::text::{nearest, one_of, short, suggestion};
