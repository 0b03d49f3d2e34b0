//! Operators, and the scheduler that runs pipelines on all cores.
