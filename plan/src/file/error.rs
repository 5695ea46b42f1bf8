//! Why a plan cannot be used.

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("the plan cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("this is not a plan; `qcrbox-suite compile` makes one from suites")]
    NotAPlan,
    #[error(
        "the plan has format {0}, from a newer release; upgrade qcrbox-suite or compile it again"
    )]
    Newer(u32),
    #[error("the plan is truncated; copy or compile it again")]
    Truncated,
    #[error("the plan is damaged: {0}; copy or compile it again")]
    Damaged(&'static str),
    /// The plan is sound, and the place that a blob was copied to is at fault.
    #[error(transparent)]
    Unwritable(std::io::Error),
}

pub const BAD_CHECKSUM: PlanError = PlanError::Damaged("its checksum does not match");
pub const BAD_SUITE: PlanError = PlanError::Damaged("one of its suites cannot be decoded");
pub const LACKS_BLOB: PlanError = PlanError::Damaged("it lacks a file that it refers to");
