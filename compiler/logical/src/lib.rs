//! The typed logical plan.
