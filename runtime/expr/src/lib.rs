//! Vectorized expressions, and the contracts that functions fulfil.
