//! The released binary, which `scripts/released` builds from git history.

use std::process::Command;
use std::sync::LazyLock;

use super::process::Ledgertap;
use super::scripts::repository;

static BINARY: LazyLock<String> = LazyLock::new(|| {
    let output = Command::new(repository("scripts/released")).arg("--debug").output().unwrap();
    assert!(output.status.success(), "the upgrade cannot be tested: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
});

impl Ledgertap {
    /// The same command line, for the released binary.
    pub fn released(self) -> Self {
        let mut command = Command::new(&*BINARY);
        command.env_clear().envs(self.0.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.args(self.0.get_args()).current_dir(self.0.get_current_dir().unwrap_or(".".as_ref()));
        Self(command)
    }
}
