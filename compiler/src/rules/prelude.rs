//! What most rules need.

pub(super) use super::{Example, Rule, Subject};
pub(super) use crate::mistake::{Mistake, Mistakes};
pub(super) use crate::suite::shape::{Field, Object};
pub(super) use crate::suite::view::{Call, Case, Chain, Check, File, Parameter, Suite};
pub(super) use crate::yaml::{Entry, Node, Repeat, Text, Value, repeats};
pub(super) use plan::finding::{Severity, Span};
pub(super) use plan::text::{nearest, one_of, short, suggestion};
