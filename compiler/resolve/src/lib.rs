//! Name and type resolution: syntax trees to logical plans.
