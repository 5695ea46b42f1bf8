//! Where in a project the examples of a rule belong.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Example {
    /// One entry of `expected_results`.
    Check,
    /// The same, where the application has a spec.
    CheckWithSpec,
    /// Several entries of `expected_results`.
    Checks,
    Parameters,
    /// Optional keys of a case.
    CaseKeys,
    /// A case's command and parameters, where the application has a spec.
    Call,
    /// The same, and its checks.
    Body,
    Cases,
    /// The application's slug and version, where it has a spec.
    Header,
    SpecCommands,
    SbmlSetting,
    SbmlTag,
}

impl Example {
    pub fn place(self) -> &'static str {
        match self {
            Example::Check | Example::CheckWithSpec => "in a check",
            Example::Checks => "under `expected_results`",
            Example::Parameters => "under `input_parameters`",
            Example::CaseKeys | Example::Call | Example::Body => "in a case",
            Example::Cases => "under `test_cases`",
            Example::Header => "at the top of a suite",
            Example::SpecCommands => "under a spec's `commands`",
            Example::SbmlSetting => "in a settings file",
            Example::SbmlTag => "after `--tag`",
        }
    }
}
