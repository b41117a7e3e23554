//! The CPU time of a first release build, without the downloads.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::Bench;
use crate::process::{children_cpu, released_path};

pub fn compare(bench: &Bench) -> Result<()> {
    let released = released_path(&["--source"])?;
    let minutes = |source: &Path| {
        let cargo = |words: &str| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(words.split_whitespace()).args(["--locked", "--quiet"]).current_dir(source);
            cargo
        };
        let target = tempfile::tempdir_in(&bench.scratch)?;
        ensure!(cargo("fetch").status()?.success(), "cannot fetch the dependencies of {}", source.display());
        let mut build = cargo(if bench.options.smoke { "build --release --package itoa" } else { "build --release" });
        let before = children_cpu()?;
        ensure!(build.arg("--target-dir").arg(target.path()).status()?.success(), "cannot build {}", source.display());
        Ok((children_cpu()? - before).as_secs_f64() / 60.0)
    };
    let [current, released] = [minutes(env!("CARGO_MANIFEST_DIR").as_ref())?, minutes(&released)?];
    println!("{:.2} of the released CPU; {current:.1} against {released:.1} minutes", current / released);
    Ok(())
}
