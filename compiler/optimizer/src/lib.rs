//! Named rules that rewrite logical plans.
