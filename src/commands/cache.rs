//! `cache info` and `cache prune`.

use crate::cli::ConfigArg;
use crate::config::Config;
use crate::console;
use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::{Args, Subcommand};
use executor::report::Exit;
use executor::reuse::cache::{self, Usage};
use plan::text::count;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct CacheArgs {
    #[command(subcommand)]
    action: CacheAction,
}

#[derive(Args)]
struct Location {
    /// Where results are kept [default: build/cache beside the configuration]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigArg,
}

#[derive(Subcommand)]
enum CacheAction {
    /// Say where the cache is and how large
    #[command(after_help = "Example:\n  qcrbox-suite cache info")]
    Info(Location),
    /// Remove what was used longest ago; safe beside a running job
    #[command(after_help = "Example:\n  qcrbox-suite cache prune --max-size 500MB --max-age 30d")]
    Prune {
        /// Keep at most this much; 0 empties the cache [default: the cache's limit]
        #[arg(long, value_name = "SIZE")]
        max_size: Option<ByteSize>,
        /// Remove what has not been used for this long, such as 12h or 30d
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        max_age: Option<Duration>,
        #[command(flatten)]
        location: Location,
    },
}

pub fn cache(args: &CacheArgs) -> Result<Exit> {
    let (CacheAction::Info(location) | CacheAction::Prune { location, .. }) = &args.action;
    let config = Config::load(&location.config)?;
    let (folder, limit) =
        (config.cache_folder(location.cache_dir.as_deref()), config.cache_size()?);
    let tally = |usage: Usage| {
        format!(
            "{} and {}, {}",
            count(usage.results, "result"),
            count(usage.outputs, "output"),
            ByteSize(usage.bytes)
        )
    };
    console::data(&match args.action {
        CacheAction::Info(_) => {
            format!("{}: {} of at most {limit}\n", folder.display(), tally(cache::usage(&folder)))
        }
        CacheAction::Prune { max_size, max_age, .. } => {
            let pruned = cache::prune(
                &folder,
                max_size.unwrap_or(limit).as_u64(),
                max_age.unwrap_or(Duration::MAX),
            );
            let (removed, kept) =
                pruned.with_context(|| format!("cannot prune {}", folder.display()))?;
            format!("removed {}; kept {}\n", tally(removed), tally(kept))
        }
    })?;
    Ok(Exit::Passed)
}
