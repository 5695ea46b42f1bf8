//! The live lines at the bottom of a terminal. Anywhere else they are left out.

use crate::outcome::Event;
use indicatif::{ProgressBar, ProgressStyle};
use plan::text::printable;
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::Duration;

const SLOTS_SHOWN: usize = 8;

#[derive(Default)]
pub struct Progress {
    cases: usize,
    is_shown: bool,
    /// Made when the first command starts, so that a cached run draws nothing.
    bar: Option<ProgressBar>,
    running: BTreeMap<String, String>,
}

impl Progress {
    pub fn observe(&mut self, event: &Event) {
        match *event {
            Event::Planned { cases } => {
                (self.cases, self.is_shown) = (cases, std::io::stderr().is_terminal());
            }
            Event::Started { slot, label } if self.is_shown => {
                self.running.insert(slot.into(), label.into());
                self.bar.get_or_insert_with(|| {
                    let style = ProgressStyle::with_template(
                        "{spinner} [{bar:30}] {pos}/{len} cases, {elapsed}{msg}",
                    );
                    let bar = ProgressBar::new(self.cases as u64)
                        .with_style(style.expect("the template is valid").progress_chars("=> "));
                    bar.enable_steady_tick(Duration::from_millis(120));
                    bar
                });
            }
            Event::Ended { slot } => drop(self.running.remove(slot)),
            Event::Progress { concluded } => {
                let Some(bar) = &self.bar else { return };
                let lines =
                    self.running.iter().take(SLOTS_SHOWN).map(|(slot, label)| {
                        format!("\n  {}: {}", printable(slot), printable(label))
                    });
                bar.set_message(lines.collect::<String>());
                bar.set_position(concluded as u64);
            }
            Event::Started { .. } | Event::Concluded(_) => {}
        }
    }

    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}
