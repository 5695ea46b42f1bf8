//! Whether two values count as equal, and how to show that they do not.

use super::differences::rank;
use super::keys::Key;
use super::names::Names;
use crate::check::numbers::{approximate, decimal, uncertainty};
use crate::check::wording::shown;
use cif::{BigDecimal, Column, Kind, Number, Value, elements, item_of};
use plan::text::short;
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

    pub fn uses_su(&self) -> bool {
        self.su_multiple.is_some()
    }

    /// `None` if the two are equal, or else how far apart they are. `su_item` is the reference's.
    #[inline]
    pub fn excess(&self, role: Role, values: [&Value; 2], su_item: Option<&Value>) -> Option<f64> {
        if values[0].is_written_as(values[1]) {
            None
        } else {
            self.excess_of_unlike(role, values, su_item)
        }
    }

    fn excess_of_unlike(
        &self,
        role: Role,
        values: [&Value; 2],
        su_item: Option<&Value>,
    ) -> Option<f64> {
        let [expected, actual] = values;
        let unless = |is_equal: bool| (!is_equal).then_some(rank::TEXT);
        match (role, expected.number().zip(actual.number())) {
            (Role::Key(key), _) if expected.kind() != Kind::List => unless(key.is_same(values)),
            (Role::Key(_), Some(_)) => Some(rank::TEXT),
            (Role::Uncertainty, Some((wanted, got))) => {
                let is_equal = wanted == got
                    || wanted.exact().is_some()
                        && self.accepts_uncertainty(wanted.exact(), got.exact());
                (!is_equal).then_some(rank::UNCERTAINTY)
            }
            (Role::Quantity { counts, with_uncertainty }, Some((wanted, got))) => {
                if counts && wanted.is_plain_integer() && got.is_plain_integer() {
                    return unless(wanted == got);
                }
                self.excess_of_numbers(values, [wanted, got], su_item)
                    .or_else(|| with_uncertainty.then(|| self.excess_of_brackets([wanted, got]))?)
            }
            (Role::Brackets, Some((wanted, got))) => self.excess_of_brackets([wanted, got]),
            (_, None) => match [class(expected), class(actual)] {
                [Class::List, Class::List] | [Class::Table, Class::Table] => {
                    self.excess_of_elements(role, values, su_item)
                }
                [one, other] => unless(one == other && expected.content() == actual.content()),
            },
        }
    }

    fn excess_of_brackets(&self, [wanted, got]: [Number; 2]) -> Option<f64> {
        let has_brackets = wanted.has_uncertainty() || got.has_uncertainty();
        let can_compare = wanted.is_within_limits() && got.is_within_limits();
        let are_equal =
            || can_compare && self.accepts_uncertainty(wanted.uncertainty(), got.uncertainty());
        (has_brackets && !are_equal()).then_some(rank::UNCERTAINTY)
    }

    fn excess_of_numbers(
        &self,
        values: [&Value; 2],
        [wanted, got]: [Number; 2],
        su_item: Option<&Value>,
    ) -> Option<f64> {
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
            return Some(rank::TEXT);
        };
        let allowances = [
            self.absolute.clone(),
            self.relative.as_ref().map(|fraction| fraction * middle.abs()),
            self.su_multiple
                .as_ref()
                .and_then(|multiple| Some(multiple * uncertainty(&wanted, su_item)?)),
        ];
        let allowed = allowances.into_iter().flatten().max().unwrap_or_default();
        if (value - middle).abs() <= allowed {
            return None;
        }
        // In units of what is allowed, or of the values where nothing is.
        let allowed = approximate(allowed.to_string().as_bytes()).filter(|allowed| *allowed > 0.0);
        Some((distance / allowed.unwrap_or(theirs.abs().max(ours.abs()))).min(rank::TEXT))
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

    fn excess_of_elements(
        &self,
        role: Role,
        values: [&Value; 2],
        su_item: Option<&Value>,
    ) -> Option<f64> {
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
        let mut worst: Option<f64> = None;
        loop {
            let su_item = su_items.as_mut().and_then(Iterator::next).map(|(_, su)| su);
            match (expected.next(), actual.next()) {
                (None, None) => return worst,
                (Some((key, one)), Some((other_key, other)))
                    if key.map(|key| key.text()) == other_key.map(|key| key.text()) =>
                {
                    worst = worst
                        .into_iter()
                        .chain(self.excess(role, [&one, &other], su_item.as_ref()))
                        .reduce(f64::max);
                }
                _ => return Some(rank::TEXT),
            }
        }
    }
}

/// The two as a message shows them. Of long texts, that is the first line that differs.
pub fn contrast(values: [&Value; 2]) -> (Option<String>, [String; 2]) {
    if values.iter().any(|value| class(value) != Class::Text) {
        return (None, values.map(shown));
    }
    let texts = values.map(Value::content);
    let same = texts[0].iter().zip(texts[1].iter()).take_while(|(one, other)| one == other).count();
    let has_lines = texts.iter().any(|text| text.contains(&b'\n'));
    let whole = values.map(shown);
    if !has_lines && whole[0] != whole[1] {
        return (None, whole);
    }
    // A text that ends where the other's line does lacks the next line.
    let ends_line = texts.iter().all(|text| text.get(same).is_none_or(|&byte| byte == b'\n'));
    let longer = texts.iter().max_by_key(|text| text.len()).expect("there are two");
    let differing = longer.len().min(same + usize::from(ends_line));
    let line_start = memchr::memrchr(b'\n', &longer[..differing]).map_or(0, |end| end + 1);
    let from = line_start.max(differing.saturating_sub(80));
    let line = |text: &[u8]| match text.get(from..) {
        None => "(no such line)".into(),
        Some(rest) => {
            let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len()).min(1000)];
            format!(
                "'{}{}'",
                if from > line_start { "…" } else { "" },
                short(&String::from_utf8_lossy(line))
            )
        }
    };
    let number = 1 + memchr::memchr_iter(b'\n', &longer[..line_start]).count();
    (has_lines.then(|| format!("line {number}")), [line(&texts[0]), line(&texts[1])])
}
