//! Logical plans to pipelines.
