//! Making a crate. Cargo checks its name, and gives it a repository or a place in a workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sparkrs_runtime::error::{Error, ErrorKind, Result};
use sparkrs_runtime::values::text::escaped;
use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::arguments::Dependency;
use crate::input::{Input, Source};
use crate::job;

/// Fails for what is plain before the input is read.
pub fn check(folder: &Path) -> Result<()> {
    let refuse = |kind, why| Err(Error::new(kind, why).at(folder.display()));
    if folder.symlink_metadata().is_ok() {
        refuse(ErrorKind::AlreadyExists, "it exists already; choose another name")
    } else if ["sparkrs", "sparkrs-macros", "sparkrs-runtime"].contains(&&*crate_name(folder)) {
        refuse(ErrorKind::InvalidArgument, "the crate's dependency has that name; choose another")
    } else {
        Ok(())
    }
}

fn crate_name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Makes the crate, and says what to do with it.
pub fn create(folder: &Path, input: &Input, dependency: Dependency) -> Result<String> {
    let (key, value) = origin(dependency)?;
    let origin = format!("{key} = {}", TomlStringBuilder::new(&value).as_basic().to_toml_value());
    let features = input.feature().map(|name| format!(", features = [\"{name}\"]"));
    let line = format!("sparkrs = {{ {origin}{} }}", features.unwrap_or_default());
    let program = job::source(&crate_name(folder), input)?;

    cargo_new(folder)?;
    let manifest = folder.join("Cargo.toml");
    let fill = || {
        let (before, section) = (fs::read_to_string(&manifest)?, "[dependencies]\n");
        fs::write(&manifest, before.replacen(section, &format!("{section}{line}\n"), 1))?;
        fs::write(folder.join("src/main.rs"), program)
    };
    fill().map_err(|error| Error::from(error).at(folder.display()))?;

    let folder = escaped(&folder.to_string_lossy());
    let url =
        if matches!(input.source, Source::Postgres { .. }) { "DATABASE_URL=… " } else { "" };
    // A git URL may hold a token.
    let origin =
        if key == "git" { "from git".to_owned() } else { format!("by {}", escaped(&origin)) };
    Ok(format!(
        "Made {folder}, which depends on sparkrs {origin}.\n\
         Its job is in src/main.rs. To run it, in that folder:\n\n    {url}cargo run --release\n"
    ))
}

/// Where the crate gets sparkrs, as a key of its manifest and that key's value.
fn origin(dependency: Dependency) -> Result<(&'static str, String)> {
    let is_checkout = |folder: &PathBuf| folder.join("sparkrs-runtime/Cargo.toml").is_file();
    let built_from = Path::new(env!("CARGO_MANIFEST_DIR")).parent().map(Path::to_owned);
    match (dependency.sparkrs_git, dependency.sparkrs_path.or(built_from.filter(is_checkout))) {
        (Some(url), _) => Ok(("git", url)),
        (None, None) => Ok(("version", env!("CARGO_PKG_VERSION").to_owned())),
        (None, Some(folder)) => {
            let found = folder.canonicalize().ok().filter(|path| path.join("Cargo.toml").is_file());
            let path = found.and_then(|path| path.into_os_string().into_string().ok());
            let message = "`--sparkrs-path` takes a folder with a Cargo.toml and a name in UTF-8";
            let wrong = || Error::new(ErrorKind::InvalidArgument, message).at(folder.display());
            Ok(("path", path.ok_or_else(wrong)?))
        }
    }
}

fn cargo_new(folder: &Path) -> Result<()> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["new", "--quiet", "--color", "never", "--bin", "--"]).arg(folder);
    let output = cargo.output().map_err(|error| Error::from(error).at("cannot run `cargo`"))?;
    if output.status.success() {
        return Ok(());
    }
    // What follows the cause advises options of Cargo's that this command does not have.
    let said = String::from_utf8_lossy(&output.stderr);
    let cause =
        said.lines().take_while(|line| !line.starts_with("help:") && !line.starts_with("note:"));
    let cause = cause.collect::<Vec<_>>().join(" ");
    let cause = cause.trim_start_matches("error: ");
    Err(Error::new(ErrorKind::InvalidArgument, cause).at("cannot make the crate"))
}
