//! Whether two values count as equal, and how to show that they do not.

use super::keys::Key;
use super::names::Names;
use crate::check::contrast::if_subtle;
use crate::check::numbers::{approximate, decimal, uncertainty};
use crate::check::ranking::Gravity;
use crate::check::wording::shown;
use crate::outcome::Difference;
use cif::{BigDecimal, Column, Kind, Number, Value, elements, item_of};
use plan::{Comparison, Deviations};

/// A whole number under a name with one of these words counts or names something.
const COUNTING_WORDS: [&str; 16] = [
    "number",
    "num",
    "units",
    "multiplicity",
    "order",
    "code",
    "group",
    "assembly",
    "flag",
    "serial",
    "index",
    "limit",
    "type",
    "version",
    "year",
    "dimension",
];

/// What the values of a column are.
#[derive(Clone, Copy)]
pub enum Role {
    Key(Key),
    /// An `_su` item.
    Uncertainty,
    /// Only their uncertainties in brackets are selected.
    Brackets,
    Quantity {
        counts: bool,
        with_uncertainty: bool,
    },
}

impl Role {
    pub fn of(column: &Column, names: &Names) -> Role {
        let name = String::from_utf8_lossy(&item_of(column.name_bytes())).into_owned();
        match Key::of(column) {
            _ if name.ends_with("_su") => Role::Uncertainty,
            _ if !names.selects_values(column) => Role::Brackets,
            Some(key) => Role::Key(key),
            None => Role::Quantity {
                counts: name.split('_').any(|word| COUNTING_WORDS.contains(&word)),
                with_uncertainty: !names.ignores_uncertainty_of(column),
            },
        }
    }
}

pub struct Tolerance {
    absolute: Option<BigDecimal>,
    relative: Option<BigDecimal>,
    su_multiple: Option<BigDecimal>,
    /// The first two as floats, or 0.
    roughly: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Placeholder,
    Number,
    Text,
    List,
    Table,
}

fn class(value: &Value) -> Class {
    match value.kind() {
        Kind::Bare if value.is_placeholder() => Class::Placeholder,
        Kind::Bare if value.number().is_some() => Class::Number,
        Kind::Bare | Kind::Quoted | Kind::TextField => Class::Text,
        Kind::List if value.is_table() => Class::Table,
        Kind::List => Class::List,
    }
}

/// The check's own, and those of its entries of `tolerances`.
pub struct Tolerances {
    general: Tolerance,
    by_name: Vec<Tolerance>,
}

impl Tolerances {
    pub fn new(comparison: &Comparison) -> Self {
        let by_name = comparison.by_name.iter().map(|(_, own)| Tolerance::new(own)).collect();
        Tolerances { general: Tolerance::new(&comparison.deviations), by_name }
    }

    pub fn of(&self, column: &Column, names: &Names) -> &Tolerance {
        names.tolerance_of(column).map_or(&self.general, |index| &self.by_name[index])
    }
}

impl Tolerance {
    fn new(Deviations { absolute, relative, su }: &Deviations) -> Self {
        let read = |text: &Option<String>| text.as_deref().and_then(decimal);
        Tolerance {
            absolute: read(absolute),
            relative: read(relative),
            su_multiple: read(su),
            roughly: [absolute, relative].map(|text| {
                text.as_ref().and_then(|text| approximate(text.as_bytes())).unwrap_or(0.0)
            }),
        }
    }

    /// `None` if the two are equal, or else how much that matters. `su_item` is the reference's.
    #[inline]
    pub fn gravity(
        &self,
        role: Role,
        values: [&Value; 2],
        su_item: Option<&Value>,
    ) -> Option<Gravity> {
        if values[0].is_written_as(values[1]) {
            None
        } else {
            self.gravity_of_unlike(role, values, su_item)
        }
    }

    fn gravity_of_unlike(
        &self,
        role: Role,
        values: [&Value; 2],
        su_item: Option<&Value>,
    ) -> Option<Gravity> {
        let [expected, actual] = values;
        let unless = |is_equal: bool| (!is_equal).then_some(Gravity::ChangedText);
        match (role, expected.number().zip(actual.number())) {
            (Role::Key(key), _) if expected.kind() != Kind::List => unless(key.is_same(values)),
            (Role::Key(_), Some(_)) => Some(Gravity::ChangedText),
            (Role::Uncertainty, Some((wanted, got))) => {
                let is_equal = wanted == got
                    || wanted.exact().is_some()
                        && self.accepts_uncertainty(wanted.exact(), got.exact());
                (!is_equal).then_some(Gravity::ChangedUncertainty)
            }
            (Role::Quantity { counts, with_uncertainty }, Some((wanted, got))) => {
                if counts && wanted.is_plain_integer() && got.is_plain_integer() {
                    return unless(wanted == got);
                }
                self.gravity_of_numbers(values, [wanted, got], su_item).or_else(|| {
                    with_uncertainty.then(|| self.gravity_of_brackets([wanted, got]))?
                })
            }
            (Role::Brackets, Some((wanted, got))) => self.gravity_of_brackets([wanted, got]),
            (_, None) => match [class(expected), class(actual)] {
                [Class::List, Class::List] | [Class::Table, Class::Table] => {
                    self.gravity_of_elements(role, values, su_item)
                }
                [one, other] => unless(one == other && expected.content() == actual.content()),
            },
        }
    }

    fn gravity_of_brackets(&self, [wanted, got]: [Number; 2]) -> Option<Gravity> {
        let has_brackets = wanted.has_uncertainty() || got.has_uncertainty();
        let can_compare = wanted.is_within_limits() && got.is_within_limits();
        let are_equal =
            || can_compare && self.accepts_uncertainty(wanted.uncertainty(), got.uncertainty());
        (has_brackets && !are_equal()).then_some(Gravity::ChangedUncertainty)
    }

    fn gravity_of_numbers(
        &self,
        values: [&Value; 2],
        [wanted, got]: [Number; 2],
        su_item: Option<&Value>,
    ) -> Option<Gravity> {
        let rough = |value: &Value| approximate(&value.text()).unwrap_or(f64::NAN);
        let (theirs, ours) = (rough(values[0]), rough(values[1]));
        let distance = (ours - theirs).abs();
        // Exact arithmetic is slow. It is spared only far inside the tolerance, where rounding cannot matter.
        let rounding = 1e-12 * (theirs.abs() + ours.abs()) + 1e-300;
        if distance + rounding < 0.999 * self.roughly[0].max(self.roughly[1] * theirs.abs())
            || wanted == got
        {
            return None;
        }
        let Some((middle, value)) = wanted.exact().zip(got.exact()) else {
            return Some(Gravity::ChangedText);
        };
        let allowances = [
            self.absolute.clone(),
            self.relative.as_ref().map(|fraction| fraction * middle.abs()),
            self.su_multiple
                .as_ref()
                .and_then(|multiple| Some(multiple * uncertainty(&wanted, su_item)?)),
        ];
        let allowed = allowances.into_iter().flatten().max().unwrap_or_default();
        ((value - middle).abs() > allowed).then_some(Gravity::ChangedNumber)
    }

    /// Equal, or with a tolerance within a factor of 2.
    fn accepts_uncertainty(
        &self,
        expected: Option<BigDecimal>,
        actual: Option<BigDecimal>,
    ) -> bool {
        let is_tolerant = [&self.absolute, &self.relative, &self.su_multiple]
            .into_iter()
            .flatten()
            .any(|allowed| *allowed > BigDecimal::default());
        match (expected, actual) {
            (Some(expected), Some(actual)) if is_tolerant => {
                actual <= expected.double() && expected <= actual.double()
            }
            (expected, actual) => expected == actual,
        }
    }

    fn gravity_of_elements(
        &self,
        role: Role,
        values: [&Value; 2],
        su_item: Option<&Value>,
    ) -> Option<Gravity> {
        fn in_order<'a>(value: &Value<'a>) -> Box<dyn Iterator<Item = cif::Element<'a>> + 'a> {
            if !value.is_table() {
                return Box::new(elements(value));
            }
            let mut entries: Vec<_> = elements(value).collect();
            entries.sort_by_key(|(key, _)| key.map(|key| key.text()));
            Box::new(entries.into_iter())
        }
        let ([mut expected, mut actual], mut su_items) =
            (values.map(in_order), su_item.map(in_order));
        let mut worst: Option<Gravity> = None;
        loop {
            let su_item = su_items.as_mut().and_then(Iterator::next).map(|(_, su)| su);
            match (expected.next(), actual.next()) {
                (None, None) => return worst,
                (Some((key, one)), Some((other_key, other)))
                    if key.map(|key| key.text()) == other_key.map(|key| key.text()) =>
                {
                    worst = worst
                        .into_iter()
                        .chain(self.gravity(role, [&one, &other], su_item.as_ref()))
                        .min();
                }
                _ => return Some(Gravity::ChangedText),
            }
        }
    }
}

/// How far a number has moved: in its uncertainties if it has any, and else in per cent.
pub enum Movement {
    InSu(f64),
    InPerCent(f64),
}

impl Movement {
    /// `su_item` is the reference's.
    pub fn of(values: [&Value; 2], su_item: Option<&Value>) -> Option<Movement> {
        let (from, to) =
            (values[0].number()?.approximate(), values[1].number()?.approximate().value);
        let su = Some(from.su).filter(|su| *su > 0.0).or_else(|| approximate(&su_item?.text()));
        let (from, distance) = (from.value, (to - from.value).abs());
        Some(match su.map(|su| distance / su).filter(|times| times.is_finite() && *times > 0.0) {
            Some(times) => Movement::InSu(times),
            None => Movement::InPerCent(100.0 * distance / from.abs().max(to.abs())),
        })
    }
}

/// The two as a message shows them. Of long texts, that is the first line that differs.
pub fn contrast(name: &str, values: [&Value; 2]) -> Difference {
    let are_texts = values.iter().all(|value| class(value) == Class::Text);
    let subtle = are_texts.then(|| if_subtle(name, [&values[0].content(), &values[1].content()]));
    subtle
        .flatten()
        .unwrap_or_else(|| Difference::new(name, "", shown(values[0]), shown(values[1])))
}
