//! Cache format 1, as 0.1.0 wrote it. The types and the keys here are frozen.
//!
//! That release stored some results that may be false, so only a stack's success with a main
//! output is taken over.

use super::cache::{Cache, Format, Place, Section};
use super::identity::Identity;
use crate::outcome::{self, Blob, Ending, Produced};
use plan::format::v1::Recipe;
use plan::{Action, Digest, Source};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::time::Duration;

type Hash = [u8; 32];

#[derive(Deserialize)]
struct Record {
    status: Status,
    outputs: Vec<Output>,
    streams: Option<[Hash; 2]>,
    _error: Option<String>,
    warnings: Vec<String>,
    duration: Duration,
    _passed: Vec<Hash>,
}

#[derive(Deserialize, PartialEq)]
enum Status {
    Successful,
    Failed,
    Warning,
}

#[derive(Deserialize)]
struct Output {
    name: String,
    filename: String,
    main: bool,
    digest: Hash,
}

#[derive(Deserialize)]
struct Standing {
    _passed_as: Option<Hash>,
    failed: BTreeSet<String>,
}

pub fn failed_cases(cache: &Cache, suite: &str) -> BTreeSet<String> {
    let key = Digest::of_parts([&b"standing"[..], suite.as_bytes()]);
    let standing: Option<Standing> =
        cache.read_at(Place::Local, Format::V1, Section::History, &key);
    standing.map(|standing| standing.failed).unwrap_or_default()
}

/// `content` gives the bytes that each file argument stands for.
pub fn find(
    cache: &Cache,
    action: &Action,
    content: &dyn Fn(&Source) -> Option<Digest>,
    identity: &Identity,
) -> Option<Produced> {
    // It sent files in the order of their names, and another order can give another result.
    let files = action.arguments.iter().filter(|(_, value)| value.is_file());
    if !cache.may_hold_format_1() || !files.map(|(name, _)| name).is_sorted() {
        return None;
    }
    let key = Recipe::of(action, content).add("build", build(identity)?).digest();
    let at = |place| cache.read_at::<Record>(place, Format::V1, Section::Results, &key);
    let record = at(Place::Local).or_else(|| at(Place::Remote))?;
    if record.status != Status::Successful || !record.outputs.iter().any(|output| output.main) {
        return None;
    }
    let blob = |digest: Hash| -> Option<Blob> { cache.blob_of(Format::V1, &Digest(digest)) };
    let mut produced = Produced::new(Ending::Succeeded);
    if let Some([stdout, stderr]) = record.streams {
        produced = produced.with_streams(blob(stdout)?, blob(stderr)?);
    }
    for Output { name, filename, main, digest } in record.outputs {
        produced.add_output(&name, &filename, main, blob(digest)?);
    }
    produced.outcome = outcome::Outcome {
        warnings: record.warnings,
        duration: record.duration,
        ..produced.outcome
    };
    Some(produced)
}

fn build(identity: &Identity) -> Option<Digest> {
    let build = identity.likely_build()?.format_1.as_ref()?;
    let fingerprint = identity.reading.as_ref().map_or([0; 32], |reading| {
        let mut recipe = Recipe::default();
        for (path, digest) in &reading.listed {
            recipe.add(path, digest);
        }
        recipe.add("value", &reading.value);
        if let Some(printed) = reading.printed {
            recipe.add("command", printed);
        }
        recipe.digest().0
    });
    Some(Digest::of_parts([&build.interface.0[..], &fingerprint, build.instance.as_bytes()]))
}
